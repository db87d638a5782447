import io

import numpy as np
import pandas as pd
import pytest

from calibcore import Predictions, load_recalibrator
from tests.recalibration.cases import binary_arrays


def save(path, n, seed):
    labels, logits = binary_arrays(n, seed)
    split = np.where(np.arange(n) < 400, "calibration", "test")
    pd.DataFrame({"label": labels, "logit": logits, "split": split}).to_csv(path, index=False)
    return path


@pytest.fixture
def page(new_visitor, tmp_path):
    return new_visitor().open("recalibrate").upload(save(tmp_path / "mine.csv", 1_000, 0))


def test_the_downloaded_map_gives_the_downloaded_predictions(page):
    page.page.get_by_role("button", name="Ship it").click()
    page.settle().choose("Method", "Platt scaling")
    saved, table = (
        page.download(page.page.get_by_role("button", name=name))
        for name in ("Recalibrator (JSON)", "Predictions (CSV)")
    )
    recalibrator, rows = load_recalibrator(saved), pd.read_csv(io.BytesIO(table))
    assert (recalibrator.method, recalibrator.n) == ("platt", 1_000)
    again = recalibrator.apply(Predictions.from_logits(None, rows["logit"]))
    assert rows["calibrated"].to_numpy() == pytest.approx(again.probabilities)


def test_a_split_column_or_a_calibration_file_replaces_the_folds(page, tmp_path):
    assert "5 held-out folds of 1,000 rows" in page.text
    page.page.get_by_role("button", name="Options").click()
    page.page.get_by_text("Split column", exact=True).click()
    assert "Fitted on 400 rows of your split, and scored on 600" in page.settle().text

    page.page.get_by_text("Calibration file", exact=True).click()
    assert "Add a calibration file" in page.settle().text
    page.main.locator("input[type=file]").set_input_files(save(tmp_path / "other.csv", 700, 1))
    page.main.get_by_text("Fitted on 700 rows of the calibration file").wait_for()
    assert "scored on 1,000 rows" in page.settle().text

    page.go_to("Report")
    report = page.download(page.page.locator(".st-key-download-report button")).decode()
    assert "Fitted on 700 rows of the calibration file" in report
    assert "--fit-file=other.csv" in report


def test_downloaded_rows_keep_their_cells_as_written(page, tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text("id,label,prob\n" + "007,1,0.50\n008,0,0.50\n009,1,0.90\n010,0,0.10\n" * 5)
    page.upload(path).page.get_by_role("button", name="Ship it").click()
    table = page.download(page.settle().page.get_by_role("button", name="Predictions (CSV)"))
    assert table.decode("utf-8-sig").splitlines()[1].startswith("007,1,0.50,")


def test_new_data_goes_back_to_folds(page, tmp_path):
    page.page.get_by_role("button", name="Options").click()
    page.page.get_by_text("Split column", exact=True).click()
    assert "fitted on the rows with split = calibration" in page.settle().text
    page.page.keyboard.press("Escape")
    page.go_to("Overview")
    page.upload(save(tmp_path / "next.csv", 800, 1)).go_to("Recalibrate")
    assert "5 held-out folds of 800 rows" in page.settle().text
