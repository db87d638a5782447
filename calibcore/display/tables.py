"""A table of written figures: with their intervals, as numbers to sort by, and as LaTeX."""

import re

import pandas as pd

from calibcore.core.numerals import MISSING, Writer, percent, with_interval

_NUMBER = re.compile(r"[-+−]?\d[\d,]*(\.\d+)?(e−\d+)?%?")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$"}
    | {"±": r"$\pm$", "–": "--", "“": "``", "”": "''", "[": "{[}", "*": "{*}", "\n": " "}
)


def with_intervals(
    title: str, figures: pd.DataFrame, write: Writer = percent, decimals: int = 1
) -> dict[str, list[str]]:
    """`figures` has a column for the estimate, and one for each end of its interval."""
    rows = figures.to_numpy(float).tolist()
    cells = [with_interval(value, low, high, write, decimals) for value, low, high in rows]
    return {
        title: [value for value, _ in cells],
        f"{title}, 95%": [interval or MISSING for _, interval in cells],
    }


def numbers_in(column: pd.Series) -> dict[str, float] | None:
    """What each text is worth, if the column holds only written numbers, each written one way.

    >>> numbers_in(pd.Series(["9.5%", "−1,200", "–"]))
    {'9.5%': 9.5, '−1,200': -1200.0}
    """
    texts = [cell for cell in dict.fromkeys(column.astype(str)) if cell not in (MISSING, "")]
    if not texts or not all(isinstance(text, str) and _NUMBER.fullmatch(text) for text in texts):
        return None
    values = {text: float(re.sub("[,%]", "", text).replace("−", "-")) for text in texts}
    return values if len(set(values.values())) == len(values) else None


def latex_table(frame: pd.DataFrame) -> str:
    """For the booktabs package. Numbers are set to the right."""
    sides = "".join("r" if numbers_in(column) else "l" for _, column in frame.items())
    head, *rows = (
        " & ".join(str(cell).translate(_LATEX) for cell in row) + r" \\"
        for row in [list(frame.columns), *frame.to_numpy().tolist()]
    )
    lines = rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *rows
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
