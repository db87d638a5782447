"""From a finding to its diagram and to a table that can be filed."""

import re

import numpy as np
import pandas as pd


def test_a_finding_opens_by_its_link_and_the_time_tab_agrees(new_visitor):
    app = new_visitor().open("breakdown?data=drift&by=Findings&finding=1")
    assert "Since 2024-03, probabilities are" in app.text
    assert "Since 2024-03, probabilities are" in app.tab("Time").text
    assert "Since 2024-Q" in app.choose("Period", "Quarter").reload().text


def test_numbered_groups_switch_to_ranges_and_download(app, tmp_path):
    rng = np.random.default_rng(0)
    hospital, scores = rng.integers(1, 31, 9000), rng.uniform(0.2, 0.7, 9000)
    outcomes = rng.random(9000) < scores + 0.25 * (hospital == 17)
    frame = pd.DataFrame({"hospital": hospital, "y_true": outcomes * 1, "y_prob": scores})
    frame.to_csv(tmp_path / "wards.csv", index=False)
    app.upload(tmp_path / "wards.csv").go_to("Breakdown")
    assert "A group stands out from the rest" in app.text and "“17”, probabilities" in app.text
    latex = app.download(app.main.get_by_role("button", name="LaTeX").first).decode()
    assert f"17 & {(hospital == 17).sum()} & {outcomes[hospital == 17].sum()} &" in latex
    with app.rerunning():
        app.main.get_by_text("Ranges", exact=True).click()
    assert re.search("Where hospital is .?1[5-7] to 1[7-9]", app.text)
