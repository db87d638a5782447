"""A table of written figures: with their intervals, as numbers to sort by, and as LaTeX."""

import re
from collections.abc import Collection

import pandas as pd

from calibcore.core.numerals import MISSING, Writer, number, percent, with_interval
from calibcore.display.formats import cell

_NUMBER = re.compile(r"[-+−]?\d[\d,]*(\.\d+)?(e−\d+)?%?")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "−": "$-$", "×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$"}
    | {"±": r"$\pm$", "–": "--", "“": "``", "”": "''", "[": "{[}", "*": "{*}", "\n": " "}
    | {"|": r"\textbar{}", "′": "$'$", "≈": r"$\approx$", "∞": r"$\infty$"}
)
_MOST_UNWRAPPED = 50
_EM_PER_CHARACTER = 0.55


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
    texts = [text for text in dict.fromkeys(column.astype(str)) if text not in (MISSING, "")]
    if not texts or not all(isinstance(text, str) and _NUMBER.fullmatch(text) for text in texts):
        return None
    values = {text: float(re.sub("[,%]", "", text).replace("−", "-")) for text in texts}
    return values if len(set(values.values())) == len(values) else None


def latex_table(frame: pd.DataFrame, shares: Collection[str] = ()) -> str:
    """Numbers are set to the right and long text wraps. What is still too wide is scaled to fit.

    The columns in `shares` are written as percentages.
    """
    percentages = {name: frame[name].apply(percent, decimals=1) for name in shares}
    texts = frame.assign(**percentages).apply(_written)
    columns = "".join(_column_type(str(title), column) for title, column in texts.items())
    head, *rows = (
        " & ".join(str(text).translate(_LATEX) for text in row) + r" \\"
        for row in [list(texts.columns), *texts.to_numpy().tolist()]
    )
    lines = (
        r"% Needs \usepackage{array,booktabs,graphicx}",
        r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
    )
    return "\n".join([*lines, ""])


def _written(column: pd.Series) -> pd.Series:
    has_fractions = column.dtype.kind == "f" and (column.dropna() != column.dropna().round()).any()
    return (
        column.astype(object)
        .map(number if has_fractions else cell, na_action="ignore")
        .fillna(MISSING)
    )


def _column_type(title: str, texts: pd.Series) -> str:
    """As wide as its cells, up to a limit, and never narrower than a word."""
    words = " ".join([title, *texts]).split(" ")
    longest = max(map(len, texts), default=0)
    width = max(min(longest, _MOST_UNWRAPPED), *map(len, words))
    side, ragged = ("r", "raggedleft") if numbers_in(texts) else ("l", "raggedright")
    if max(longest, len(title)) <= width:
        return side
    return rf">{{\{ragged}\arraybackslash}}p{{{1 + width * _EM_PER_CHARACTER:.0f}em}}"
