"""False alarms and power for a five-year risk, where follow-up differs between the rows.

python -m benchmarks.censoring [--runs N] [--rows N]
"""

import argparse

import numpy as np
import pandas as pd

from calibcore.analysis import Study

HORIZON = 5
FOLLOW_UP = ("equal", "centre", "entry", "risk", "short centre", "competing")
FAULTS = {"none": (1, 1), "everywhere": (1.15, 1.15), "one centre": (1, 1.4)}
"""How many times the stated hazard the true one is: elsewhere, and in centre B."""


def cohort(seed, follow_up, fault="none", n=3000):
    """Four centres, eight years of entry, and ids that run in entry order."""
    rng = np.random.default_rng(seed)
    hazard, centre = rng.lognormal(-2.6, 0.7, n), rng.choice(list("ABCD"), n)
    entry = np.sort(rng.uniform(0, 8, n))
    rival = 0.08 if follow_up == "competing" else 1e-9
    event = rng.exponential(1 / (hazard * np.array(FAULTS[fault])[1 * (centre == "B")]))
    other = rng.exponential(1 / rival, n)
    leaving = {
        "centre": rng.exponential(np.where(centre == "A", 3.5, 30)),
        "entry": 10 - entry,
        "risk": rng.exponential(np.where(hazard > np.median(hazard), 4, 30)),
        "short centre": np.where(centre == "A", rng.uniform(1, 3, n), rng.exponential(30, n)),
    }.get(follow_up, rng.exponential(10, n))
    times = np.array([leaving, event, other])
    return pd.DataFrame(
        {
            "patient_id": np.arange(n),
            "centre": centre,
            "entered": np.datetime64("2010-01-01") + (365.25 * entry).astype(int),
            "age": rng.integers(40, 90, n),
            "time": times.min(axis=0).round(4),
            "status": times.argmin(axis=0),
            "risk": hazard / (hazard + rival) * -np.expm1(-HORIZON * (hazard + rival)),
        }
    )


def alarms(table):
    """Whether the verdict finds a fault, whether anything is named, and whether centre B is."""
    study = Study.of(table, label="status", positive="1", follow_up="time", horizon=HORIZON)
    named = [
        (each["column"], each["value"]) for each in study.evaluation.search.to_dict()["findings"]
    ]
    return study.evaluation.verdict.miscalibrated, bool(named), ("centre", "B") in named


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--rows", type=int, default=3000)
    args = parser.parse_args()
    print("| Follow-up | False verdicts | False findings | Fault everywhere | Fault in a centre |")
    print("|---|--:|--:|--:|--:|")
    for design in FOLLOW_UP:
        none, everywhere, centre = (
            np.mean([alarms(cohort(i, design, fault, args.rows)) for i in range(args.runs)], axis=0)
            for fault in FAULTS
        )
        rates = (f"{rate:.1%}" for rate in (*none[:2], everywhere[0], centre[2]))
        print(f"| {design.capitalize()} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
