"""What real files carry along. None of it says anything about the model's calibration."""

import numpy as np
from scipy.special import logit

from tests.generated.designs import CLASSES
from tests.generated.draft import Entry, Step, column

REGIONS = ["north", "south", "east", "west"]
_WORDS = np.array(["called", "back", "no answer", "see file, page 2", 'said "later"', "moved"])


def region(d, rng):
    return d.for_each_subject(rng.choice(REGIONS, d.n))


def amount(d, rng):
    """One of the model's inputs, so it goes with the score."""
    return np.exp(8 + 0.3 * logit(d.risk) + rng.normal(0, 0.8, d.n)).round(2)


def free_text(d, rng):
    words = rng.choice(_WORDS, (d.n, 3)).tolist()
    return np.array([f"{a} {b} {c} {rng.integers(1000)}" for a, b, c in words])


def hard_predictions(d, rng):
    if "classes" in d.known:
        d.columns["pred"] = CLASSES[np.argmax([d.columns[name] for name in d.scores], axis=0)]
    elif d.known["meaning"] == "positive":
        for name in d.scores:
            d.columns[name.replace("prob", "pred")] = (d.columns[name] > 0.5).astype(int)


def answer_key(d, rng):
    """Whether the prediction was right or, where that is the outcome, the answers behind it."""
    if "pred" in d.columns:
        d.columns["is_correct"] = (d.columns["pred"] == d.columns[d.label]).astype(int)
    else:
        key, letters = rng.integers(0, 4, d.n), np.array(list("ABCD"))
        given = np.where(d.happened, key, key + rng.integers(1, 4, d.n)) % 4
        d.columns |= {"answer": letters[key], "model_answer": letters[given]}


def amount_afterwards(d, rng):
    return (d.happened * rng.lognormal(6, 1, d.n)).round(2)


def status_afterwards(d, rng):
    """Mostly set by the outcome, and sometimes left open."""
    closed = np.where(d.happened, "escalated", "archived")
    return np.where(rng.random(d.n) < 0.15, "open", closed)


def split(d, rng):
    return d.for_each_subject(rng.choice(["val", "test"], d.n))


def percentages(d, rng):
    d.columns |= {name: (100 * d.columns[name]).round(10) for name in d.scores}
    d.known["scale"] = "percent"


PASSENGERS = (
    Entry("region", 0.6, column("region", region)),
    Entry("ids in entry order", 0.4, column("id", lambda d, rng: 1001 + np.arange(d.n))),
    Entry("amounts", 0.3, column("amount", amount)),
    Entry("free text", 0.2, column("comment", free_text)),
    Entry("an awkward name", 0.2, column("age>=65", lambda d, rng: rng.choice(["y", "n"], d.n))),
    Entry("a split column", 0.2, column("split", split)),
    Entry("hard predictions", 0.2, {Step.WRITING: hard_predictions}),
    Entry("answer keys", 0.2, {Step.WRITING: answer_key}, needs=("hard predictions",)),
    Entry("an amount filled in later", 0.15, column("recovered", amount_afterwards, Step.OUTCOME)),
    Entry("a status filled in later", 0.15, column("ticket", status_afterwards, Step.OUTCOME)),
    Entry("percentages", 0.2, {Step.WRITING: percentages}),
)
