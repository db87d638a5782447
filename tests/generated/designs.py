"""How the rows were gathered and written down. No design makes a calibrated model wrong."""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from tests.generated.draft import Entry, Step

HORIZON = 5
DAYS = 730
CLASSES = np.array(["cat", "dog", "fox"])


def subjects(d, rng):
    """A Gaussian copula ties a subject's outcomes together, and leaves each row's luck uniform."""
    d.subject = rng.integers(0, max(d.n // rng.integers(3, 12), 4), d.n)
    alike = rng.uniform(0.3, 0.95)
    d.luck = ndtr(alike**0.5 * rng.normal(size=d.n)[d.subject] + (1 - alike) ** 0.5 * ndtri(d.luck))
    d.risk = expit(0.8 * logit(d.risk[d.subject]) + 0.6 * logit(d.risk[::-1]))
    name = str(rng.choice(["patient_id", "customer", "pt", "hospital_number"]))
    d.columns[name], d.known["cluster"] = 40_000 + 7 * d.subject, name


def rare_events(d, rng):
    d.risk = expit(0.7 * logit(d.risk) - rng.uniform(3, 4.5))


def top_label(d, rng):
    d.risk = 0.5 + d.risk / 2


def ties(d, rng):
    """Outcomes are drawn from the tied values, as for rating grades."""
    grade = (d.risk.argsort().argsort() * rng.integers(4, 12)) // d.n
    d.risk = (np.bincount(grade, d.risk) / np.bincount(grade))[grade].round(4).clip(1e-4, 1 - 1e-4)


def dates(d, rng):
    d.columns["date"] = np.datetime64("2022-01-01") + np.sort(rng.integers(0, DAYS, d.n))
    d.known["time"] = "date"


def tasks(d, rng):
    d.columns["question"] = rng.choice(["refund", "urgent", "spam"], d.n)
    d.judged = d.columns["question"] == "refund"
    d.options |= {"task_by": "question", "task": "refund"}


def better_rival(d, rng):
    """The rival knows more. Its scores average to the first model's, so both are calibrated."""
    d.chance = rng.beta(12 * d.chance, 12 * (1 - d.chance)).clip(1e-9, 1 - 1e-9)
    d.columns["prob_rival"] = d.chance
    d.scores.append("prob_rival")
    d.known["score"] = d.scores


def class_columns(d, rng):
    """The other two classes share what is left, and are right in proportion to their shares."""
    top, share, rows = rng.integers(0, 3, d.n), rng.uniform(0.1, 0.9, d.n), np.arange(d.n)
    scores = np.empty((d.n, 3))
    for offset, values in enumerate([d.risk, (1 - d.risk) * share, (1 - d.risk) * (1 - share)]):
        scores[rows, (top + offset) % 3] = values
    wrong = np.where(rng.random(d.n) < share, top + 1, top + 2) % 3
    d.scores = [f"p_{name}" for name in CLASSES]
    del d.columns["prob"], d.known["score"], d.known["positive"], d.known["meaning"]
    d.columns |= dict(zip(d.scores, scores.T, strict=True))
    d.columns["label"] = CLASSES[np.where(d.happened, top, wrong)]
    d.known["classes"] = d.scores


def confidence(d, rng):
    d.label, d.scores = "correct", ["confidence"]
    d.columns |= {"confidence": d.columns.pop("prob"), "correct": d.columns.pop("label")}
    d.known |= {"label": d.label, "score": d.scores, "meaning": "top-label"}


def follow_up(leaves, competing=0.0):
    """Event times are exponential, and fall before the horizon just where the event happens.

    `leaves` gives the time at which each row is lost. It never depends on `luck`. A share
    `competing` of those with no event by the horizon meet another event that rules it out.
    """

    def observe(d, rng):
        time, status = HORIZON * np.log1p(-d.luck) / np.log1p(-d.chance), np.ones(d.n, int)
        other = ~d.happened & (rng.random(d.n) < competing)
        time[other], status[other] = rng.uniform(0, HORIZON, other.sum()), 2
        lost = np.minimum(leaves(d, rng), 2 * HORIZON)
        del d.columns["label"]
        d.columns["years"] = np.minimum(time, lost).round(4).clip(1e-4)
        d.columns["event"], d.label = np.where(time <= lost, status, 0), "event"
        d.known["label"] = d.label
        d.options |= {"follow_up": "years", "horizon": HORIZON}
        if competing:
            d.options["positive"] = "1"

    return {Step.OUTCOME: observe}


def at_random(d, rng):
    return rng.exponential(2 * HORIZON, d.n)


def by_group(d, rng):
    return rng.exponential(np.where(d.columns["region"] == "south", 0.7, 6) * HORIZON)


def by_entry(d, rng):
    """One closing date, which leaves the last to enter short of the horizon."""
    return np.linspace(2 * HORIZON, 0.5 * HORIZON, d.n)


def by_risk(d, rng):
    return rng.exponential(np.where(d.risk > np.median(d.risk), 0.8, 6) * HORIZON)


def weights(d, rng):
    d.weight = d.weight * d.for_each_subject(rng.lognormal(0, 0.7, d.n).round(3))
    _write_weights(d)


def down_sampled(d, rng):
    _drop_negatives(d, rng)
    _write_weights(d)


def negatives_kept(d, rng):
    _drop_negatives(d, rng)
    d.options["negatives_kept"] = 0.25


def _drop_negatives(d, rng):
    is_event = d.columns[d.label] == 1
    d.kept = is_event | (rng.random(d.n) < 0.25)
    d.weight = d.weight * np.where(is_event, 1, 4)


def _write_weights(d):
    d.columns["weight"], d.options["weight"] = d.weight, "weight"


def rounding(d, rng):
    """Outcomes were drawn from the unrounded scores, so a stated 0 can come true."""
    decimals = rng.choice([2, 2, 3])
    d.columns |= {name: d.columns[name].round(decimals) for name in d.scores}
    d.stated = d.stated.round(decimals)


DESIGNS = (
    Entry("subjects", 0.3, {Step.PEOPLE: subjects}),
    Entry("rare events", 0.25, {Step.RISK: rare_events}, "level"),
    Entry(
        "three classes",
        0.15,
        {Step.RISK: top_label, Step.OUTCOME: class_columns},
        "level outcome negatives rival",
    ),
    Entry(
        "confidence",
        0.12,
        {Step.RISK: top_label, Step.OUTCOME: confidence},
        "level outcome negatives rival",
    ),
    Entry("ties", 0.25, {Step.RISK: ties}),
    Entry("dates", 0.3, {Step.CONTEXT: dates}),
    Entry("several tasks", 0.15, {Step.CONTEXT: tasks}),
    Entry("several models", 0.25, {Step.CHANCE: better_rival}, "rival"),
    Entry("follow-up", 0.22, follow_up(at_random), "outcome"),
    Entry("follow-up by group", 0.1, follow_up(by_group), "outcome", needs=("region",)),
    Entry("follow-up by entry", 0.1, follow_up(by_entry), "outcome", needs=("dates",)),
    Entry("follow-up by risk", 0.1, follow_up(by_risk), "outcome"),
    Entry("competing events", 0.1, follow_up(at_random, competing=0.3), "outcome"),
    Entry("weights", 0.25, {Step.SAMPLE: weights}, "weight"),
    Entry("down-sampling", 0.25, {Step.SAMPLE: down_sampled}, "negatives", oversample=5),
    Entry(
        "negatives kept",
        0.15,
        {Step.SAMPLE: negatives_kept},
        "negatives weight outcome",
        oversample=5,
    ),
    Entry("rounding", 0.3, {Step.WRITING: rounding}),
)
