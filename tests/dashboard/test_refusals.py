"""What stands in for a page when a file is refused."""

import pandas as pd

from tests.dashboard.test_pages import opened, text_of


def test_a_refusal_shows_the_roles_so_far_and_keeps_the_box_for_a_date_format():
    def date_box():
        return next(box for box in app.text_input if box.label == "Date format")

    days = [f"{day}~2024~{day % 12 + 1}" for day in range(1, 29)]
    app = opened(pd.DataFrame({"y_true": [0, 1] * 14, "y_prob": [0.2, 0.7] * 14, "date": days}))
    assert "give their date format" in text_of(app)
    assert [box.value for box in app.selectbox if "Role" in box.label] == [
        "outcome",
        "score",
        "date",
    ]
    date_box().set_value("%Q").run()
    assert "not a date format" in text_of(app)
    assert [box.value for box in app.selectbox if "Role" in box.label][:2] == ["outcome", "score"]
    date_box().set_value("%d~%Y~%m").run()
    assert "28 rows" in text_of(app)
