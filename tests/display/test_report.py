import hashlib
import json
import re
import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from calibcore.cli import main
from calibcore.display.report.document import SECTIONS
from dashboard.samples import SAMPLES
from tests import simulated
from tests.recalibration.cases import binary_arrays

MARKUP = '</script><img src=x onerror="document.title=1">'


class Parsed(HTMLParser):
    """What a reader without scripts gets, and each chart's data."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.sections, self.charts, self.inside = "", set(), [], [], None
        self.is_hidden = False
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.inside = dict(attrs).get("type", tag)
        self.is_hidden = "hidden" in dict(attrs) or (tag == "li" and self.is_hidden)
        if tag == "section":
            self.sections.append(dict(attrs)["id"])

    def handle_endtag(self, tag):
        self.inside = None

    def handle_data(self, data):
        if self.inside == "application/json":
            self.charts += json.loads(json.loads(data)["stop"])["figures"]
        elif self.inside not in ("script", "style") and not self.is_hidden:
            self.text += data + "\n"


def report(*arguments):
    assert main(["report", *map(str, arguments), "-o", "report.html"]) == 0
    return Parsed("report.html")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_section_appears_for_some_sample_with_valid_charts():
    shift = SAMPLES["shift"]
    reports = [report(SAMPLES[key].path) for key in ("digits", "visits")]
    reports.append(report(shift.path, "--target", shift.target_path, "--sections", "shift"))
    reports.append(report(SAMPLES["drift"].path, "--sections", "time"))
    assert {key for each in reports for key in each.sections} >= {*SECTIONS, "audit"}
    for chart in (chart for each in reports for chart in each.charts):
        assert go.Figure(chart).data


def test_page_one_has_no_jargon():
    text = first_page(SAMPLES["digits"].path)
    assert re.search(r"the [\d,]+ cases given \d+% on average, [\d,]+ \(\d+%\) were right", text)
    assert "correct them, or allow for the error." in text and "The best correction is" in text
    assert not re.search(r"ECE|MCE|Brier|\bbins?\b", text)


def first_page(*arguments):
    return " ".join(report(*arguments, "--sections=").text.split("For the record")[0].split())


def test_page_one_says_what_was_measured_and_states_no_more_cases_than_there_are():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.3, 0.9, 60).repeat(4).round(2)
    outcomes = rng.random(60).repeat(4) < scores
    ids, wards = np.arange(60).repeat(4), np.repeat(["a", "b"], 120)
    frame = pd.DataFrame({"patient_id": ids, "ward": wards, "label": outcomes * 1, "risk": scores})
    frame.to_csv("wards.csv", index=False)
    text = first_page("wards.csv", "--where=ward=a")
    for fact in ("File wards.csv", "Model risk", "Outcome label is 1", "Filter ward"):
        assert fact in text
    assert f"120 of 240 rows from 30 patients; {outcomes[:120].sum()} events" in text
    claims = re.findall(r"the (\d+) cases given [^,]+, it happened in (\d+)", text)
    assert claims and all(int(hits) <= int(count) <= 120 for count, hits in claims)


def test_page_one_warns_of_a_worse_target_and_gives_one_average_error():
    shift = SAMPLES["shift"]
    text = first_page(shift.path, "--target", shift.target_path, "--bins=5")
    assert "worse on the target" in text and "Leave the probabilities" not in text
    assert len(re.findall("average error", text)) == 1


def test_a_target_that_cannot_be_compared_leaves_page_one_its_answer():
    shift = SAMPLES["shift"]
    pd.read_csv(shift.target_path, nrows=5).to_csv("five.csv", index=False)
    assert "could not be compared. The target has 5 rows" in first_page(
        shift.path, "--target=five.csv"
    )


def test_page_one_of_a_sound_label_warns_of_the_others():
    sound, off = simulated.binary(600), simulated.binary(600, temperature=4, seed=1)
    columns = {
        "y_cat": sound.labels,
        "y_dog": off.labels,
        "p_cat": sound.scores,
        "p_dog": off.scores,
    }
    pd.DataFrame(columns).to_csv("tags.csv", index=False)
    text = first_page("tags.csv")
    assert "at fault in “dog”" in text


def test_a_finding_links_to_its_diagram():
    rng = np.random.default_rng(0)
    scores, is_old = rng.uniform(0.2, 0.8, 2000), np.arange(2000) % 2 == 0
    outcomes = rng.random(2000) < scores + np.where(is_old, 0.15, -0.15)
    ages = np.where(is_old, "old", "young")
    pd.DataFrame({"label": outcomes, "prob": scores, "age": ages}).to_csv("ages.csv", index=False)
    assert "finding-1" in report("ages.csv", "--sections=", "--tolerance=0.1").sections
    html = Path("report.html").read_text(encoding="utf-8")
    assert 'href="#finding-1"' in html and 'class="verdict problem"' in html


@pytest.mark.parametrize("name", ["x.pdf", "x.docx"])
def test_it_refuses_formats_that_it_does_not_write(name, capsys):
    assert main(["report", str(SAMPLES["calibrated"].path), "-o", name]) == 2
    assert "HTML" in capsys.readouterr().err and not Path(name).exists()


def test_the_printed_command_makes_the_same_report():
    source = Path(shutil.copy(SAMPLES["visits"].path, "my visits.csv"))
    settings = "--model naive_bayes --where health=good --bins 9 --scheme logit --tolerance 0.02"
    first = report(
        source.absolute(), *settings.split(), "--sections", "bins,decisions", "--threshold", 0.4
    )
    assert hashlib.sha256(source.read_bytes()).hexdigest() in first.text
    assert str(Path.cwd()) not in first.text
    command = next(line for line in first.text.splitlines() if line.startswith("calibcore report"))
    second = report(*shlex.split(command)[2:-2])
    assert (second.text, second.charts) == (first.text, first.charts)


@pytest.mark.parametrize(
    ("split", "basis"),
    [
        ("--fit-where=part=early", "Fitted on 150 rows of your split, and scored on 150"),
        ("--fit-file=all.csv", "Fitted on 300 rows of the calibration file, and scored on 300"),
    ],
)
def test_the_report_and_recalibrate_honour_the_same_split_and_filter(split, basis, capsys):
    columns = {"site": ["a", "b"] * 300, "part": ["early"] * 300 + ["late"] * 300}
    for seed, name in enumerate(["all.csv", "mine.csv"]):
        labels, logits = binary_arrays(600, seed)
        pd.DataFrame({"label": labels, "logit": logits, **columns}).to_csv(name, index=False)
    arguments = "mine.csv", "--where=site=a", split, "--feature=part"
    assert main(["recalibrate", *arguments]) == 0
    assert basis in " ".join(capsys.readouterr().out.split())
    first = report(*arguments, "--sections=recalibration,decisions")
    assert basis in first.text
    command = next(line for line in first.text.splitlines() if line.startswith("calibcore report"))
    assert split.replace("=", " ", 1) in command
    assert report(*shlex.split(command)[2:-2]).text == first.text


def test_rows_are_left_out_unless_asked_for():
    predictions = simulated.binary(400, temperature=3)
    names = [f"patient-{i}" for i in range(400)]
    sites = ["patient-0's own home"] + ["A", "B", "C"] * 133
    frame = pd.DataFrame(
        {"name": names, "site": sites, "label": predictions.labels, "prob": predictions.scores}
    )
    frame.to_csv("people.csv", index=False)
    report("people.csv")
    assert "patient-" not in Path("report.html").read_text(encoding="utf-8")
    assert "patient-" in report("people.csv", "--show-rows").text


def test_markup_stays_text():
    predictions = simulated.multiclass(600, n_classes=3, temperature=2)
    classes = [MARKUP, "<b>b</b>", "{{ 7 * 7 }}"]
    frame = pd.DataFrame(predictions.probabilities, columns=classes)
    frame.assign(label=[classes[i] for i in predictions.labels]).to_csv("<i>.csv", index=False)
    parsed = report("<i>.csv", "--title", MARKUP, "--notes", "<b>{{ 7 * 7 }}", "--view", MARKUP)
    assert not parsed.tags & {"img", "b", "i"}
    assert all(text in parsed.text for text in (*classes, "<i>.csv"))
    assert "<img" not in json.dumps(parsed.charts)


@pytest.mark.parametrize("seed", range(6))
def test_awkward_data_still_gives_a_report(seed):
    outcomes, scores = simulated.awkward(seed)
    pd.DataFrame({"y_true": outcomes, "y_prob": scores}).to_csv("few.csv", index=False)
    assert not re.search(r"\bnan\b", report("few.csv", "--positive=true").text)


def test_it_never_overwrites_its_input(capsys):
    shutil.copy(SAMPLES["calibrated"].path, "data.csv")
    assert main(["report", "data.csv", "-o", "./data.csv"]) == 2
    assert "input" in capsys.readouterr().err
    assert Path("data.csv").read_bytes() == SAMPLES["calibrated"].path.read_bytes()


def test_files_of_one_name_stay_apart_in_groups_and_in_the_command():
    for seed, folder in enumerate("ab"):
        Path(folder).mkdir()
        predictions = simulated.binary(300, seed=seed)
        columns = {
            "label": predictions.labels,
            "prob": predictions.scores,
            "ward": list("xyz") * 100,
        }
        pd.DataFrame(columns).to_csv(f"{folder}/preds.csv", index=False)
    parsed = report(*(Path(folder, "preds.csv").absolute() for folder in "ab"))
    assert "groups" in parsed.sections
    assert "calibcore report a/preds.csv b/preds.csv" in parsed.text


def test_no_single_answer_or_bad_cell_is_quoted():
    rows = [f"secret {i},secret {i % 50},0.{10 + i}" for i in range(80)]
    Path("answers.csv").write_text(
        "\n".join(["true_label,pred_label,confidence", *rows, "a,a,secret"])
    )
    assert "secret" not in report("answers.csv", "--skip-invalid").text


def test_the_authors_notes_are_on_page_one():
    parsed = report(SAMPLES["calibrated"].path, "--sections=", "--notes=From the 2025 cohort.")
    assert parsed.sections == ["summary", "audit"]
    assert parsed.text.index("From the 2025 cohort.") < parsed.text.index("Each dot shows")


def test_sections_that_say_nothing_are_left_out():
    pd.DataFrame({"y_true": [0, 0, 1] * 40, "y_prob": 0.3, "site": "a"}).to_csv(
        "flat.csv", index=False
    )
    sections = report("flat.csv", "--group-by=site").sections
    assert sections == ["summary", "measures", "recalibration", "audit"]


def test_a_single_case_still_gives_a_report():
    Path("one.csv").write_text("label,prob\n1,0.7\n")
    assert "too little data" in report("one.csv").text
