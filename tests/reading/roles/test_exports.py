"""Whole readings are tested against the values, so nothing beside them changes the figures."""

import zlib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calibcore import InputError
from calibcore.reading import Ambiguity, read
from tests.reading.roles import exports as e
from tests.reading.roles.exports import LAYOUTS, briers, table

ORDINARY_NAMES = (
    "label target outcome y class status result response category correct address_match hit error "
    "score risk confidence p probability rate rain_prob credit_score pred prediction model id "
    "weight count events age group flag level type value grade answer actual observed default "
    "event logit output margin time fold rank percent estimate expected gold passed total member"
)


def same(expected):
    return pytest.approx(expected, abs=2e-4)


def unrelated(rng, n):
    return [
        rng.integers(2, size=n),
        rng.integers(3, size=n),
        rng.integers(18, 90, size=n),
        rng.random(n),
        0.5 + rng.random(n) / 2,
        rng.normal(size=n),
        rng.choice(["yes", "no"], n),
        rng.choice(["red", "green", "blue"], n),
        0,
        0.5,
    ][rng.integers(10)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_question_in_any_order_of_rows(layout):
    assert briers(table(layout)) == same(LAYOUTS[layout][1])
    assert briers(table(layout).sample(frac=1, random_state=0)) == same(LAYOUTS[layout][1])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reordered_or_added_columns_give_the_same_figures_or_a_question(layout):
    frame, expected = table(layout), LAYOUTS[layout][1]
    rng = np.random.default_rng(zlib.crc32(layout.encode()))
    variants = [frame[frame.columns[::-1]], frame[list(rng.permutation(frame.columns))]]
    for name in rng.choice([name for name in ORDINARY_NAMES.split() if name not in frame], 8):
        variants.append(wider := frame.copy())
        wider.insert(int(rng.integers(frame.shape[1] + 1)), str(name), unrelated(rng, len(frame)))
    unasked = 0
    for variant in variants:
        with suppress(Ambiguity):
            assert sorted(briers(variant)) == same(sorted(expected)), list(variant)
            unasked += 1
    assert unasked >= len(variants) / 2


@pytest.mark.parametrize(
    ("columns", "words", "expected"),
    [
        ({"label": 1 - e.y, "prob": e.p}, "more often '0'", e.BINARY),
        ({"label": e.sex[::-1], "died": e.y, "prob": e.p}, "chance that 'died' is '1'", e.BINARY),
        ({"label": e.y, "prob": e.noise, "mine": e.p}, "--score mine", e.BINARY),
        ({"label": e.names[e.k], "probs": list(e.probs)}, "--class-names dog,cat,fox", e.TOP),
        ({"label": (e.k + 1) % 3} | e.by_class("p_{}", e.probs), "0 is 'p_fox'", e.TOP),
        (
            {"label": e.y, "ext": (e.y + 2 * e.noise) / 9, "mine": e.p},
            "--score ext",
            e.BINARY,
        ),
        ({"outcome": e.y, "_LEVEL_": 0, "phat": 1 - e.p}, "more often '0'", e.BINARY),
        (
            {"result": e.worded(e.k, *"HDA")}
            | e.by_class("p_{}", e.probs, ["home", "draw", "away"]),
            "--class-names H,D,A",
            e.TOP,
        ),
        ({"correct": e.y, "confidence": 10 * e.p}, "out-of-10", e.BINARY),
        ({"label": e.y, "prob_%": e.p}, "0.635 means 0.635%", e.BINARY),
    ],
)
def test_the_first_answer_is_the_likeliest(columns, words, expected):
    with pytest.raises(Ambiguity) as asked:
        read(pd.DataFrame(columns))
    assert words in str(asked.value)
    assert briers(pd.DataFrame(columns), **asked.value.answers[0].changes) == same([expected])


@pytest.mark.parametrize(
    "columns",
    [
        {"label": e.hard, "score": e.p},
        {"label": e.hard, "score": e.confidence},
        {"labels": e.top} | e.by_class("{}", e.probs, range(3)),
        {"group": e.y, "prediction": e.p},
    ],
)
def test_predictions_and_features_do_not_stand_in_for_missing_labels(columns):
    with pytest.raises(Ambiguity, match=r"(?s)labels are in another file.*None of these"):
        read(pd.DataFrame(columns))


def test_neither_of_two_useless_scores_is_dropped_in_silence():
    with pytest.raises(Ambiguity, match="Which column has the scores"):
        read(pd.DataFrame({"label": e.y, "prob": 0.4, "logit": e.noise}))


@pytest.mark.parametrize("labels", [e.hard, 1 - e.y, e.sex[::-1]])
def test_names_that_can_mean_nothing_else_are_believed(labels):
    frame = pd.DataFrame({"y_true": labels, "y_prob": e.p, "died": e.y})
    assert briers(frame) == same([np.mean((e.p - labels) ** 2)])


def test_a_model_trained_on_balanced_classes_does_not_lose_its_label_to_a_feature():
    rng = np.random.default_rng(0)
    abroad, rest = rng.integers(2, size=4000), rng.normal(size=4000)
    risk = 1.5 * abroad + rest - 0.75
    frame = {"lapsed": rng.random(4000) < expit(risk - 3.5), "abroad": abroad, "prob": expit(risk)}
    with pytest.raises(Ambiguity, match=r"(?s)--label abroad.*--label lapsed"):
        read(pd.DataFrame(frame))


def test_a_likely_outcome_is_not_passed_over_for_a_feature_that_a_weak_model_uses():
    rng = np.random.default_rng(0)
    weak = np.where(rng.random(e.N) < 0.03, e.y, rng.integers(2, size=e.N))
    with pytest.raises(Ambiguity, match=r"(?s)--label class.*--label abroad"):
        read(pd.DataFrame({"class": weak, "abroad": e.y, "prob": e.p}))


def test_a_constant_with_a_sure_name_is_a_baseline():
    frame = pd.DataFrame({"y_true": e.y, "y_prob_base_rate": 0.4, "y_prob": e.p, "p": 0.9})
    assert list(read(frame).models) == ["y_prob", "y_prob_base_rate"]


def test_beside_token_signals_another_part_s_confidence_must_predict_the_grade():
    tokens = {"correct": e.y, "token_logprobs": list(np.log(e.p)[:, None])}
    others = {"retrieval_confidence": e.noise, "probe_score": e.other}
    dataset = read(pd.DataFrame(tokens | others))
    assert others.keys() & dataset.models.keys() == {"probe_score"}
    assert dataset.roles.unused_scores == ("retrieval_confidence",)


def test_lists_sorted_by_score_have_no_class_positions():
    with pytest.raises(InputError, match="sorted by score"):
        read(pd.DataFrame({"label": e.k, "probs": list(-np.sort(-e.probs))}))


@pytest.mark.parametrize("layout", ["multi-label columns", "multi-label lists"])
def test_independent_labels_are_named_after_themselves(layout):
    dataset = read(table(layout))
    assert list(dataset.tasks) in (list(e.names), ["0", "1", "2"])
    assert all(list(task.models) == [name] for name, task in dataset.tasks.items())


@pytest.mark.parametrize(
    "columns",
    [
        {"outcome": np.where(e.ids < 80, "Pending", e.worded(e.y, "No", "Yes"))},
        {"resolved_to": np.where(e.ids < 80, e.noise, e.y), "resolved": e.ids >= 80},
    ],
)
def test_outcomes_that_are_not_known_yet_are_left_out(columns):
    dataset = read(pd.DataFrame(columns | {"prob": e.p}))
    assert dataset.models["prob"].labels.tolist() == e.y[80:].tolist()
    assert any(note.startswith("80 rows left out: no outcome") for note in dataset.notes)


def test_a_long_table_is_never_pooled_or_split_in_silence():
    frame = pd.DataFrame({"model": np.arange(603) % 201, "label": 1, "prob": 0.7})
    with pytest.raises(Ambiguity, match=r"201 values.*limit of 200"):
        read(frame)
    assert len(read(frame[frame.model > 0]).models) == 200
    cars = pd.DataFrame({"model": e.worded(e.hard, "Fiesta", "Focus"), "label": e.y, "prob": e.p})
    with pytest.raises(Ambiguity, match="Is each of them a model"):
        read(cars)


def test_a_sample_of_a_long_sorted_table_still_finds_a_rare_class():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"label": ["ok"] * 59_999 + ["fraud"], "prob": rng.random(60_000)})
    with pytest.raises(Ambiguity, match="'fraud' and 'ok'"):
        read(frame)


def test_the_outcome_and_the_model_are_found_among_many_features():
    rng = np.random.default_rng(0)
    flags = {f"flag{at}": rng.integers(2, size=e.N) for at in range(100)}
    shares = {f"share{at}": rng.random(e.N) for at in range(250)}
    assert briers(pd.DataFrame(flags | {"Exited": e.y, "oof": e.p})) == same([e.BINARY])
    assert briers(pd.DataFrame(shares | {"label": e.y, "mine": e.p})) == same([e.BINARY])
