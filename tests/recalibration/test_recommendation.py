import math

import numpy as np
import pytest
from scipy.special import expit

from calibcore import Predictions, read
from calibcore.display.recalibration import text as words
from calibcore.inference.estimate import Estimate
from calibcore.recalibration import METHODS, Result, compare_recalibrators, fit_recalibrator
from calibcore.recalibration.recommendation import choose
from calibcore.recalibration.splits import Cases, Split
from tests.recalibration.cases import binary_arrays, every_kind, multiclass_arrays

KINDS = every_kind()
CLEAR_OF_TWO = math.log(2 / 0.05)


def chosen(gains, rows=10_000, noise=0.0, events=None):
    """Gains are in total log loss, from 0.5 a row. Flexible methods' rows vary by `noise`."""
    labels = np.arange(rows) < (events or rows // 2)
    cases = Cases(Predictions.from_probabilities(labels, np.full(rows, 0.5)))

    def result(name, gain):
        method, loss = METHODS[name], 0.5 - gain / rows
        losses = loss + noise * (method.parameters > 2) * np.resize([1, -1], rows)
        change = Estimate(-gain / rows)
        return Result(method, losses, loss, change, gain, 0, 0, 0, method.parameters, None)

    tried = [result(name, gain) for name, gain in gains.items()]
    choice = choose(result("none", 0), tried, Split("column", cases, cases))
    return (
        choice.result.method.name,
        choice.ground,
        choice.runner_up and choice.runner_up.method.name,
    )


@pytest.mark.parametrize(
    ("gains", "settings", "expected"),
    [
        ({"platt": CLEAR_OF_TWO + 0.99, "beta": 0}, {}, ("none", "no clear gain", "platt")),
        ({"platt": CLEAR_OF_TWO + 1.01, "beta": 0}, {}, ("platt", "best", None)),
        ({"platt": -1}, {}, ("none", "no clear gain", None)),
        ({"temperature": 100, "platt": 104}, {}, ("temperature", "best", None)),
        ({"temperature": 100, "platt": 110}, {}, ("platt", "best", None)),
        ({"platt": 100, "blend": 130}, {}, ("platt", "too slight", "blend")),
        ({"platt": 100, "blend": 150}, {}, ("blend", "worth its complexity", "platt")),
        ({"platt": 100, "blend": 150}, {"noise": 0.30}, ("blend", "worth its complexity", "platt")),
        ({"platt": 100, "blend": 150}, {"noise": 0.31}, ("platt", "within noise", "blend")),
        ({"platt": 100, "features": 110}, {}, ("features", "worth its complexity", "platt")),
        ({"platt": 100, "isotonic": 900}, {"events": 29}, ("platt", "too few rows", "isotonic")),
        ({"platt": 100}, {"events": 5}, ("none", "too few rows", "platt")),
    ],
)
def test_the_choice_its_ground_and_its_runner_up(gains, settings, expected):
    assert chosen(gains, **settings) == expected


def test_the_default_sample_gets_a_temperature_and_hears_of_its_rival():
    found = compare_recalibrators(*read("sample_data/digits_network.csv").models.values())
    assert (found.recommended, found.recommendation.changed_classes) == ("temperature", 0)
    assert found.choice.runner_up.method.title.lower() in words.runner_up(found)


def test_eighty_rows_of_ten_classes_never_get_a_parameter_for_each(shared_data):
    stem = shared_data / "cifar10-logits-3models" / "cifar10_resnet-20"
    labels, logits = (np.load(f"{stem}_{part}.npy") for part in ("targets", "scores"))
    rows = np.random.RandomState(3).permutation(10_000)[:80]
    found = compare_recalibrators(Predictions.from_logits(labels[rows], logits[rows]))
    assert found.recommended in ("none", "temperature")


def test_a_bend_gets_a_flexible_method_and_the_cost_of_the_simple_one():
    y, z = binary_arrays(3_000, temperature=1)
    found = compare_recalibrators(y, expit(np.where(z > 0, 5 * z, z / 3)))
    assert found.choice.ground == "worth its complexity"
    assert "the best simple method, Platt scaling, the log loss is" in words.runner_up(found)


@pytest.mark.parametrize("arrays", [binary_arrays, multiclass_arrays])
def test_a_model_that_only_guesses_is_told_so_first(arrays):
    labels, logits = arrays()
    guessing, knowing = (
        compare_recalibrators(Predictions.from_logits(y, logits), methods=["temperature", "platt"])
        for y in (np.roll(labels, 1), labels)
    )
    assert words.headline(guessing) == "The model does no better than the base rate"
    assert "admit that it is guessing" in words.reason(guessing)
    rates = np.bincount(labels) / len(labels)
    assert guessing.choice.base_rate_loss == pytest.approx(-rates @ np.log(rates))
    assert not knowing.choice.is_guessing


@pytest.mark.parametrize("kind", KINDS)
def test_the_blend_is_the_mean_of_its_members(kind):
    old = KINDS[kind]
    members = ["beta", "venn-abers"]
    members = ["temperature", "spline-matrix"] if old.kind == "multiclass" else members
    blend, *parts = (fit_recalibrator(n, old).apply(old).scores for n in ["blend", *members])
    assert blend == pytest.approx(np.mean(parts, axis=0), abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_the_blend_keeps_the_order_of_two_classes(seed):
    labels, logits = binary_arrays(200, seed)
    bent = Predictions.from_logits(labels, np.where(logits > 0, logits**3, logits))
    grid = Predictions.from_logits(None, np.linspace(-10, 200, 1_000))
    assert (np.diff(fit_recalibrator("blend", bent).apply(grid).scores) >= 0).all()
