"""Draw the simulated samples and write them beside this script.

python sample_data/make_simulated_samples.py
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from calibcore import bin_table
from calibcore.teaching.simulation import Simulation
from calibcore.teaching.simulators import Distortion, repeated_subjects

FOLDER = Path(__file__).parent
DRAWS = 101


def typical(draw: Callable[[Generator], Simulation]) -> pd.DataFrame:
    """The draw with the median ECE, since any one seed may be lucky or unlucky."""
    draws = [draw(np.random.default_rng(seed)) for seed in range(DRAWS)]
    draws.sort(key=lambda simulation: bin_table(simulation.predictions).ece)
    return draws[DRAWS // 2].to_frame().round(4)


def calibrated() -> pd.DataFrame:
    return typical(lambda rng: Distortion().simulate(1000, rng))


def repeats() -> pd.DataFrame:
    table = typical(lambda rng: repeated_subjects(300, 10, 0.8, rng))
    names = {"subject_id": "question_id", "probability": "confidence", "outcome": "correct"}
    return table[list(names)].rename(columns=names)


def drift() -> pd.DataFrame:
    """Loans, calibrated until the odds of default rise by four fifths in March 2024."""
    rng, n = np.random.default_rng(0), 6000
    date = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 731, n)), "D")
    log_odds = rng.normal(-2, 1, n)
    risk, truth = expit(log_odds).round(3), expit(log_odds + np.log(1.8) * (date >= "2024-03-01"))
    columns = {
        "date": date,
        "grade": pd.cut(risk, [0, 0.04, 0.08, 0.15, 0.3, 1], labels=list("ABCDE")),
        "region": rng.choice(["north", "south", "east", "west"], n),
        "probability": risk,
        "outcome": (rng.random(n) < truth).astype(int),
    }
    return pd.DataFrame(columns)


def cohort() -> pd.DataFrame:
    """Patients with a five-year risk that is right, except in a centre with twice the hazard."""
    rng, n = np.random.default_rng(1), 3000  # Seed 0 happens to put a fault in one sex too.
    centre = rng.choice(["A", "B", "C", "D", "E"], n)
    risk = expit(rng.normal(-1.4, 1, n)).round(3)
    hazard = -np.log1p(-risk) / 5 * np.where(centre == "D", 2, 1)
    event_at, leaves_at = rng.exponential(1 / hazard), rng.uniform(1, 15, n)
    columns = {
        "centre": centre,
        "sex": rng.choice(["female", "male"], n),
        "risk": risk,
        "years": np.minimum(event_at, leaves_at).round(3),
        "event": (event_at <= leaves_at).astype(int),
    }
    return pd.DataFrame(columns)


def questions() -> pd.DataFrame:
    """A decision model's log, with each question's gold label beside its answers."""
    rng = np.random.default_rng(0)
    teams, moods = ["billing", "sales", "technical"], ["calm", "annoyed", "angry"]

    def pick(options: list[str], sharpness: float) -> tuple[str, dict[str, object]]:
        chances = rng.dirichlet([1 / sharpness] * len(options))
        shares = dict(zip(options, chances.round(2).tolist(), strict=True))
        confidence = (max(shares.values()) - 1 / len(options)) / (1 - 1 / len(options))
        answer = {"probabilities": shares, "confidence": round(confidence, 2)}
        return str(rng.choice(options, p=chances)), answer

    def ticket(number: int) -> dict[str, object]:
        (team, by_team), (mood, by_mood) = pick(teams, 10), pick(["0", "1", "2"], 3)
        log_odds = rng.normal(-1, 3.5)
        legend = {"legend": dict(enumerate(moods))}
        answers = {
            "team": {"type": "choice", **by_team},
            "refund": {"type": "noul", "noul": round(float(expit(1.8 * log_odds)), 2)},
            "mood": {"type": "score", **legend, **by_mood},
        }
        if rng.random() < 0.02:
            answers["mood"] = {"type": "refusal"}
        label = {"team": team, "refund": bool(rng.random() < expit(log_odds)), "mood": int(mood)}
        channel = str(rng.choice(["chat", "email"]))
        return {"id": number, "channel": channel, "label": label, "answers": answers}

    return pd.DataFrame(map(ticket, range(1, 601)))


if __name__ == "__main__":
    questions().to_json(FOLDER / "simulated_questions.jsonl", orient="records", lines=True)
    for make in (calibrated, repeats, drift, cohort):
        path = FOLDER / f"simulated_{make.__name__}.csv"
        make().to_csv(path, index=False, lineterminator="\n")
