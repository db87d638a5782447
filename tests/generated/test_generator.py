"""The generator's own promises, checked from its files with no help from calibcore."""

from itertools import combinations

import numpy as np
import pytest

from tests.generated.designs import CLASSES, DESIGNS, HORIZON
from tests.generated.files import generate
from tests.generated.truths import CALIBRATED, TRUTHS

ROWS = 80_000


def aalen_johansen(part):
    """The risk of event 1 by the horizon. With no competing event, it is Kaplan and Meier's."""
    time, status, weight = part.sort_values("years")[["years", "event", "weight"]].to_numpy().T
    hazard = weight / weight[::-1].cumsum()[::-1]
    free = np.append(1, np.cumprod(1 - hazard * (status > 0))[:-1])
    return (free * hazard)[(status == 1) & (time <= HORIZON)].sum()


def gaps(file):
    """Observed less predicted, in binomial standard errors, in each region's low and high half."""
    table = file.table.copy()
    table["score"] = table[list(file.scores)].max(axis=1)
    if "three classes" in file.entries:
        table["label"] = table["label"] == CLASSES[table[list(file.scores)].to_numpy().argmax(1)]
    table = table.rename(columns={"correct": "label"})
    if "weight" not in table:
        kept = file.options.get("negatives_kept")
        table["weight"] = np.where(table["label"], 1, 1 / kept) if kept else 1.0

    def gap(part):
        predicted = np.average(part["score"], weights=part["weight"])
        if "years" in part:
            observed = aalen_johansen(part)
        else:
            observed = np.average(part["label"], weights=part["weight"])
        return (observed - predicted) / np.sqrt(predicted * (1 - predicted) / len(part))

    halves = table["score"] > table["score"].median()
    return np.array([gap(part) for _, part in table.groupby(["region", halves])])


@pytest.mark.parametrize(
    "designs",
    [
        *([each.name] for each in DESIGNS),
        ["subjects", "ties", "several models", "weights"],
        ["follow-up", "down-sampling"],
    ],
    ids=", ".join,
)
def test_no_design_makes_a_calibrated_model_wrong(designs):
    file = generate(0, entries=[*designs, "region"], truth="calibrated", rows=ROWS)
    # Subjects, weights and censoring can double the standard error.
    assert np.abs(gaps(file)).max() < 6


@pytest.mark.parametrize("truth", [each.name for each in TRUTHS if each is not CALIBRATED])
def test_each_fault_is_there(truth):
    assert np.abs(gaps(generate(0, entries=["region"], truth=truth, rows=ROWS))).max() > 12


def test_the_rival_is_calibrated_and_knows_more():
    table = generate(0, entries=["several models"], truth="calibrated", rows=ROWS).table
    means = table.groupby(table["prob_rival"].round(1))[["prob_rival", "label"]].mean()
    assert np.allclose(means["prob_rival"], means["label"], atol=0.02)
    errors = table[["prob", "prob_rival"]].sub(table["label"], axis=0).pow(2).mean()
    assert errors["prob_rival"] < errors["prob"] - 0.005


def test_rows_of_one_subject_err_together():
    file = generate(0, entries=["subjects"], truth="calibrated", rows=ROWS)
    errors = file.table["label"] - file.table["prob"]
    assert (
        errors.groupby(file.table[file.known["cluster"]]).sum() ** 2
    ).sum() > 1.3 * errors @ errors


def test_seeds_cross_every_pair_of_designs_that_can_meet():
    files = [generate(seed, rows=20) for seed in range(600)]
    met = {pair for file in files for pair in combinations(file.entries, 2)}
    for first, second in combinations(DESIGNS, 2):
        clash = set(first.claims.split()) & set(second.claims.split())
        assert ((first.name, second.name) in met) == (not clash), (first.name, second.name)


def test_a_seed_always_gives_the_same_file():
    assert generate(3).table.equals(generate(3).table)
