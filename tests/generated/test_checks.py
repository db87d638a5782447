"""The checks notice a fault: each case spoils one surface of a sound file."""

import copy
import re

import pytest

from tests.generated import agreement, sentences, shipping, tables
from tests.generated.files import generate
from tests.generated.printed import figures_in, interval_fault
from tests.generated.visit import Visit


@pytest.mark.parametrize(
    ("text", "fits", "does_not"),
    [
        ("12.3%", 0.12349, 0.1236),
        ("1,208 right", 1208, 1209),
        ("4.8 points too high", -0.0475, -0.0474),
        ("−0.0260", -0.02603, 0.02603),
        ("p < 0.001", 0.0005, 0.002),
        ("Since 2023-04, “17” is 30%", 0.3, 17),
    ],
)
def test_a_figure_stands_for_what_rounds_to_it(text, fits, does_not):
    (figure,) = figures_in(text)
    assert figure.fits(fits)
    assert not figure.fits(does_not)


def test_an_interval_needs_width_and_its_estimate():
    assert interval_fault("1.9% came true", "2% to 2%") == "has no width"
    assert interval_fault("1.9% came true", "2% to 3%") == "does not hold 1.9%"
    assert interval_fault("1.9% came true", "1.7% to 2.1%") is None


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    file = generate(0, entries=["region"], truth="one group is off", rows=3000)
    visit = Visit(file, tmp_path_factory.mktemp("sound"))
    _ = visit.report, visit.terminal, visit.json, visit.map
    return visit


def off_by_two(text):
    """With the last digit of the first figure changed."""
    return re.sub(
        r"(?<=[\d.])\d(?![\d.,])", lambda digit: str((int(digit[0]) + 2) % 10), text, count=1
    )


def spoil_cell(section, column):
    def spoil(visit):
        heading, row, *_ = visit.report[section].tables[0]
        row[heading.index(column)] = off_by_two(row[heading.index(column)])

    return spoil


def spoil_texts(section, spoiled):
    def spoil(visit):
        visit.report[section].texts = list(map(spoiled, visit.report[section].texts))

    return spoil


def spoil_outcomes(visit):
    visit.file.cases["happened"] = ~visit.file.cases["happened"]


@pytest.mark.parametrize(
    ("check", "spoil"),
    [
        (agreement.figures_are_the_files, spoil_outcomes),
        (agreement.json_agrees, lambda visit: visit.json["models"][0]["verdict"].update(action="")),
        (agreement.words_agree, spoil_texts("summary", off_by_two)),
        (agreement.command_repeats_the_report, spoil_cell("measures", "Value")),
        (tables.tables_follow, spoil_cell("measures", "Value")),
        (tables.tables_follow, spoil_cell("bins", "Observed")),
        (tables.tables_follow, spoil_cell("recalibration", "Log loss")),
        (tables.groups_follow, spoil_cell("groups", "Expected")),
        (tables.intervals_are_sound, spoil_texts("bins", lambda text: "It is 3% (1% to 2%).")),
        (sentences.verdict_follows, spoil_outcomes),
        (sentences.bins_follow, spoil_texts("bins", off_by_two)),
        (sentences.gains_follow, spoil_texts("summary", lambda text: "Its log loss by 77.7%.")),
        (shipping.sql_agrees, lambda visit: visit.file.table.update(visit.file.table["prob"] / 2)),
    ],
)
def test_a_check_notices(sound, check, spoil):
    assert list(check(sound)) == []
    visit = copy.copy(sound)
    visit.file, visit.report, visit.json = copy.deepcopy((sound.file, sound.report, sound.json))
    spoil(visit)
    assert list(check(visit))
