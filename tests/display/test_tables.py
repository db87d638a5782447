import pandas as pd

from calibcore.display.tables import latex_table, numbers_in


def test_users_text_stays_text_in_latex():
    frame = pd.DataFrame({"Group": [r"\input{x}", "[a] & b_1"], "Gap": ["−4.2%", "–"]})
    assert latex_table(frame).splitlines()[2:] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Group & Gap \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} & $-$4.2\% \\",
        r"{[}a] \& b\_1 & -- \\",
        r"\bottomrule",
        r"\end{tabular}}",
    ]


def test_latex_rounds_fractions_and_wraps_long_text_and_headings():
    columns = {"Id": [1234567.0, 2.0], "Mean score": [1 / 3, None], "Meaning": ["word " * 20, ""]}
    latex = latex_table(pd.DataFrame(columns))
    assert r"{r>{\raggedleft\arraybackslash}p{4em}>{\raggedright\arraybackslash}p{2" in latex
    assert "1234567 & 0.333 & word" in latex and "2 & -- &" in latex
    assert r"1234567 & 33.3\% & word" in latex_table(pd.DataFrame(columns), ["Mean score"])


def test_names_that_are_one_number_stay_apart():
    assert numbers_in(pd.Series(["7", "007"])) is None
