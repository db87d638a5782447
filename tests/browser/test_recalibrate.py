import io

import numpy as np
import pandas as pd
import pytest

from calibcore import Predictions, fit_recalibrator, load_recalibrator
from calibcore.recalibration.export import to_sql
from tests.browser.cases import visits
from tests.recalibration.cases import binary_arrays


def save(path, n, seed):
    labels, logits = binary_arrays(n, seed)
    split = np.where(np.arange(n) < 400, "calibration", "test")
    pd.DataFrame({"label": labels, "logit": logits, "split": split}).to_csv(path, index=False)
    return path


@pytest.fixture
def page(new_visitor, tmp_path):
    return (
        new_visitor()
        .open("recalibrate?data=calibrated")
        .upload(save(tmp_path / "mine.csv", 1_000, 0))
    )


def downloads(page, *names):
    return [page.download(page.page.get_by_role("button", name=name)) for name in names]


def test_every_download_and_the_code_shown_give_the_map_that_was_scored(
    page, tmp_path, monkeypatch
):
    page.press("Ship it").choose("Method", "Platt scaling")
    saved, module, sql, table = downloads(
        page, "Recalibrator (JSON)", "Python", "SQL", "Predictions (CSV)"
    )
    recalibrator, rows = load_recalibrator(saved), pd.read_csv(io.BytesIO(table))
    assert (recalibrator.method, recalibrator.n) == ("platt", 400)
    assert sql.decode() == to_sql(recalibrator)

    (tmp_path / "platt.json").write_bytes(saved)
    (tmp_path / "calibrator.py").write_bytes(module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for snippet in page.page.get_by_test_id("stCode").last.inner_text().split("\n\n"):
        names, (imports, call) = {"data_frame": rows}, snippet.splitlines()
        exec(imports, names)
        assert eval(call, names) == pytest.approx(rows["calibrated"].to_numpy())

    with page.rerunning():
        page.page.get_by_text("Refit on the scored rows too").click()
    assert load_recalibrator(*downloads(page, "Recalibrator (JSON)")).n == 1_000


def test_folds_or_a_calibration_file_replace_the_split_column(page, tmp_path):
    assert "Fitted on 400 rows of your split, and scored on 600" in page.text
    page.press("Options").page.get_by_text("Folds", exact=True).click()
    assert "Log loss is over 1,000 rows" in page.settle().text

    page.page.get_by_text("Calibration file", exact=True).click()
    assert "Add a calibration file" in page.settle().text
    page.page.keyboard.press("Escape")
    page.upload(save(tmp_path / "other.csv", 700, 1), within=page.main)
    assert "Fitted on 700 rows of the calibration file, and scored on 1,000" in page.text

    page.go_to("Report")
    report = page.download(page.page.locator(".st-key-download-report button")).decode()
    assert "Fitted on 700 rows of the calibration file" in report
    assert "--fit-file other.csv" in report


def test_downloaded_rows_keep_their_cells_and_blank_ones_are_announced(page, tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text("id,y_true,y_prob\n" + "007,1,0.50\n008,0,0.50\n009,0,0.20\n010,0,\n" * 5)
    page.upload(path).press("Ship it").page.get_by_text("blank in 5 of 20 rows").wait_for()
    (table,) = downloads(page, "Predictions (CSV)")
    assert table.decode("utf-8-sig").splitlines()[1].startswith("007,1,0.50,")


def test_a_method_picked_for_one_model_is_not_shipped_for_another(new_visitor, saved):
    page = new_visitor().open("recalibrate?data=calibrated")

    def shipped():
        return load_recalibrator(*downloads(page, "Recalibrator (JSON)")).method

    page.upload(saved("two.csv", visits())).press("Ship it").choose("Method", "Isotonic regression")
    assert shipped() == "isotonic"
    page.close_menu().choose("Model", "prob_b").press("Ship it")
    assert shipped() != "isotonic"


def test_a_saved_map_takes_the_place_of_the_comparison(page, tmp_path):
    path, fitted = tmp_path / "old.json", Predictions.from_logits(*binary_arrays(seed=2))
    fit_recalibrator("temperature", fitted).save(path)
    page.press("Saved map").upload(path, within=page.page.get_by_test_id("stPopoverBody"))
    assert "old.json improves these probabilities" in page.text
    page.page.keyboard.press("Escape")
    assert "Use " in page.press("Back to the comparison").text
