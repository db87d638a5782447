"""How often the search finds a planted fault, how often it cries wolf, and how long it takes.

python benchmarks/finding_rates.py [power] [dating] [alarms] [tables] [speed] [--runs N]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

import calibcore as cc
from calibcore.core.read_options import ReadOptions
from calibcore.diagnostics.finding import Finding
from calibcore.diagnostics.findings import search
from calibcore.diagnostics.groups import group_parts
from calibcore.diagnostics.ranking import heterogeneity, ranked_parts
from calibcore.numerics.arrays import Array, Floats
from calibcore.reading.structure import with_structure

ROWS = 20_000
Rng = np.random.Generator


def context(rng: Rng, n: int) -> pd.DataFrame:
    """Ten unrelated columns, and a date in one of 24 months."""
    codes = {"sex": 2, "shift": 2, "region": 4, "product": 8, "state": 50}
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(rng.integers(0, k, n), [f"v{i}" for i in range(k)])
            for name, k in codes.items()
        }
        | {"hospital": rng.integers(1, 31, n), "age": rng.integers(18, 90, n)}
        | {"income": rng.lognormal(10, 1, n), "x": rng.normal(size=n), "u": rng.random(n)}
        | {"date": np.datetime64("2023-01-01") + rng.integers(0, 731, n)}
    )


def months(frame: pd.DataFrame) -> Array:
    return frame["date"].to_numpy().astype("M8[M]").astype(int) - (2023 - 1970) * 12


def dataset_of(frame: pd.DataFrame, **models: cc.Predictions) -> cc.Dataset:
    """Each design states its clusters, and the other roles are found as for a file."""
    return with_structure(cc.Dataset(models, frame, options=ReadOptions(cluster="")))


def findings(frame: pd.DataFrame, predictions: cc.Predictions) -> tuple[Finding, ...]:
    return search(dataset_of(frame, model=predictions), "model").findings


def planted(rng: Rng, scores: Floats, lever: Array, z: float) -> cc.Predictions:
    """Outcomes for which the best test along `lever` has an expected z of that size."""
    spread = scores * (1 - scores)
    truth = scores + z * lever * spread / np.sqrt(spread @ lever**2)
    return cc.Predictions.from_probabilities(rng.random(len(scores)) < truth, scores)


def three_classes(rng: Rng, n: int, z: float = 0, temperature: float = 1) -> cc.Predictions:
    logits = rng.normal([0, 0, -2], 1.5, (n, 3))
    third = softmax(logits, axis=1)[:, 2]
    shift = np.array([0, 0, z / np.sqrt(third @ (1 - third))])
    truth = softmax(logits / temperature + shift, axis=1).cumsum(axis=1)
    return cc.Predictions.from_logits((truth < rng.random((n, 1))).sum(axis=1).clip(0, 2), logits)


# For each kind, the columns that should be named and each row's lever.
FAULTS: dict[str, tuple[tuple[str, ...], Callable[[pd.DataFrame, Floats], object]]] = {
    "Half of the rows": (("sex",), lambda f, p: f["sex"] == "v0"),
    "Two groups that cancel": (("sex",), lambda f, p: (f["sex"] == "v0") - 0.5),
    "One numbered hospital in 30": (("hospital",), lambda f, p: f["hospital"] == 17),
    "One state in 50": (("state",), lambda f, p: f["state"] == "v7"),
    "Ages over 70": (("age",), lambda f, p: f["age"] > 70),
    "A pair of groups": (
        ("shift", "region"),
        lambda f, p: (f["shift"] == "v0") & (f["region"] == "v1"),
    ),
    "A group's slope": (("region",), lambda f, p: (f["region"] == "v1") * -logit(p)),
    "A step in time": (("date",), lambda f, p: months(f) >= 15),
    "A steady drift": (("date",), lambda f, p: months(f) - 11.5),
    "One bad month": (("date",), lambda f, p: months(f) == 9),
}


def power(runs: int) -> None:
    print("| Planted at z = 6 | Found, % | With a second finding, % |\n|---|---|---|")
    for name, (columns, lever) in FAULTS.items():
        hits = extras = 0
        for rng in map(np.random.default_rng, range(runs)):
            frame, scores = context(rng, ROWS // 2), expit(rng.normal(0, 1.5, ROWS // 2))
            found = findings(
                frame, planted(rng, scores, np.asarray(lever(frame, scores), float), 6)
            )
            hits += any(set(columns) <= set(finding.columns) for finding in found)
            extras += len(found) > 1
        print(f"| {name} | {100 * hits / runs:.0f} | {100 * extras / runs:.0f} |")
    hits = extras = 0
    for rng in map(np.random.default_rng, range(runs)):
        found = findings(context(rng, 4000), three_classes(rng, 4000, z=6))
        hits += any((finding.kind, finding.value) == ("class", "2") for finding in found)
        extras += len(found) > 1
    print(f"| One class of three | {100 * hits / runs:.0f} | {100 * extras / runs:.0f} |")


def dating(runs: int) -> None:
    print("| z of the step | Dated to within a month, % of those found |\n|---|---|")
    for z in (6, 8, 10, 15):
        errors = []
        for rng in map(np.random.default_rng, range(runs)):
            frame, scores = context(rng, 5000), expit(rng.normal(0, 1.5, 5000))
            step = rng.integers(6, 21)
            for finding in findings(frame, planted(rng, scores, 1.0 * (months(frame) >= step), z)):
                if finding.since:
                    errors.append(months(pd.DataFrame({"date": [finding.since]}))[0] - step)
        print(f"| {z} | {100 * np.mean(np.abs(errors) <= 1):.0f} |")


def calibrated(rng: Rng, design: str) -> tuple[pd.DataFrame, cc.Predictions]:
    """No group differs from another in any of these, though the last few are wrong overall."""
    n = {"500 rows": 500, "Rare events": ROWS, "Downsampled negatives": 2 * ROWS}.get(design, 5000)
    frame = context(rng, n)
    if "classes" in design:
        return frame, three_classes(rng, n, temperature=2 if "overconfident" in design else 1)
    logits = rng.normal(-5 if design in ("Rare events", "Downsampled negatives") else 0, 1.5, n)
    luck, sampling = rng.random(n), {}
    if "clusters" in design:
        ids = rng.integers(0, int(design.split()[0]), n)
        frame = frame.iloc[ids].reset_index(drop=True).assign(date=frame["date"], u=frame["u"])
        logits, luck, sampling = logits[ids] + rng.normal(0, 0.3, n), luck[ids], {"clusters": ids}
    truth = {"Overconfident everywhere": logits / 2, "Slightly too low everywhere": logits + 0.17}
    outcomes = luck < expit(truth.get(design, logits))
    if design in truth:
        frame["x"] = logits + rng.normal(0, 0.5, n)
    if design == "Uneven weights":
        sampling = {"weights": rng.lognormal(0, 1, n)}
    if design == "Downsampled negatives":
        kept = outcomes | (rng.random(n) < 0.05)
        frame, logits, outcomes = frame[kept].reset_index(drop=True), logits[kept], outcomes[kept]
        sampling = {"weights": np.where(outcomes, 1.0, 20.0)}
    return frame, cc.Predictions.from_logits(outcomes, logits, **sampling)


DESIGNS = (
    *("500 rows", "5,000 rows", "Rare events", "Uneven weights", "Downsampled negatives"),
    *("30 clusters", "500 clusters", "Three classes"),
    *("Overconfident everywhere", "Slightly too low everywhere", "Three overconfident classes"),
)


def alarms(runs: int) -> None:
    print("| No group differs | Any finding, % | A column left out, % |\n|---|---|---|")
    for design in DESIGNS:
        drawn = (calibrated(np.random.default_rng(seed), design) for seed in range(runs))
        results = [search(dataset_of(frame, model=model), "model") for frame, model in drawn]
        rates = 100 * np.mean(
            [(bool(r.findings), bool(r.set_aside + r.unclear)) for r in results], axis=0
        )
        print(f"| {design} | {rates[0]:.1f} | {rates[1]:.1f} |")


def tables(runs: int) -> None:
    print("| Eight calibrated groups | Any called off, % | Said to differ, % |\n|---|---|---|")
    for design in DESIGNS[:7]:
        alarmed = []
        for seed in range(runs):
            frame, model = calibrated(np.random.default_rng(seed), design)
            parts = group_parts(dataset_of(frame, model=model), "model", "positive", "product")
            ranked = ranked_parts(parts, cc.Binning())
            test = heterogeneity(ranked, "ratio")
            alarmed.append((ranked["significant"].any(), bool(test and test.p_value < 0.05)))
        print("| {} | {:.1f} | {:.1f} |".format(design, *100 * np.mean(alarmed, axis=0)))


def speed(_: int) -> None:
    def timed(name: str, dataset: cc.Dataset) -> None:
        for model in dataset.models.values():
            model.view().sorted  # noqa: B018 - the verdict has paid for the sort
        start = time.process_time()
        n_found = sum(len(search(dataset, model).findings) for model in dataset.models)
        print(f"| {name} | {n_found} | {time.process_time() - start:.2f} |", flush=True)

    print("| Input | Findings | CPU seconds |\n|---|---|---|")
    rng, n = np.random.default_rng(0), 1_000_000
    frame, scores = context(rng, n), expit(rng.normal(0, 1.5, n))
    fair, fault = planted(rng, scores, np.ones(n), 0), 1.0 * (frame["hospital"] == 17).to_numpy()
    timed("1M rows, ten columns and a date", dataset_of(frame, model=fair))
    timed("with one fault", dataset_of(frame, model=planted(rng, scores, fault, 30)))
    faults = fault + (months(frame) > 20) - (frame["age"] > 80).to_numpy()
    timed("with three", dataset_of(frame, model=planted(rng, scores, faults, 90)))
    clustered = planted(rng, scores, fault, 30).with_sampling(clusters=np.arange(n) // 10)
    timed("with one, in 100,000 clusters", dataset_of(frame, model=clustered))
    few = fair.subset(np.arange(5000))
    timed(
        "200 models of 5,000 rows",
        dataset_of(frame[:5000], **{str(i): replace(few) for i in range(200)}),
    )
    wide = pd.DataFrame(rng.random((5000, 5000))).add_prefix("x")
    timed("5,000 columns of 5,000 rows", dataset_of(wide, model=few))
    logits = rng.standard_normal((5000, 15_000), np.float32)
    many = cc.Predictions.from_probabilities(rng.integers(0, 15_000, 5000), softmax(logits, axis=1))
    timed("15,000 classes of 5,000 rows", dataset_of(frame[[]][:5000], model=many))


if __name__ == "__main__":
    steps = {step.__name__: step for step in (power, dating, alarms, tables, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=list(steps))
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    for step in arguments.steps:
        steps[step](arguments.runs)
        print()
