"""Whole files whose truth is known: a seed crosses a truth, designs and passenger columns."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.generated.designs import DESIGNS
from tests.generated.draft import Draft, Step
from tests.generated.passengers import PASSENGERS
from tests.generated.settings import SETTINGS
from tests.generated.truths import TRUTHS, Truth

FEWEST_ROWS, MOST_ROWS = 20, 20_000
ENTRIES = {entry.name: entry for entry in (*DESIGNS, *PASSENGERS, *SETTINGS)}


@dataclass(frozen=True, eq=False)
class GeneratedFile:
    seed: int
    truth: Truth
    entries: tuple[str, ...]
    table: pd.DataFrame
    cases: pd.DataFrame
    """The judged rows' `score`, `happened` and `weight`, with outcomes that censoring hides."""
    scores: tuple[str, ...]
    """The columns that the judged model's scores are in."""
    options: dict
    known: dict

    def __str__(self):
        rows = f"{len(self.table):,} rows"
        return f"seed {self.seed} ({'; '.join([self.truth.name, rows, *self.entries])})"


def generate(seed, *, entries=None, truth=None, rows=None):
    """The file of this seed. Each keyword fixes what would otherwise be drawn."""
    rng = _stream(seed, "file")
    drawn = TRUTHS[rng.choice(len(TRUTHS), p=[each.share for each in TRUTHS])]
    truth = next(each for each in TRUTHS if each.name == (truth or drawn.name))
    size = round(FEWEST_ROWS * (MOST_ROWS / FEWEST_ROWS) ** rng.random())
    names = {*(_drawn(seed) if entries is None else entries), *truth.needs}
    names |= {need for name in names for need in ENTRIES[name].needs}
    chosen = [entry for entry in ENTRIES.values() if entry.name in names]

    rows = rows or size
    d = _draft(seed, rows * max([1, *(entry.oversample for entry in chosen)]), [*chosen, truth])
    kept = np.sort(rng.permutation(np.flatnonzero(np.broadcast_to(d.kept, d.n)))[:rows])
    cases = pd.DataFrame({"score": d.stated, "happened": d.happened, "weight": d.weight})
    cases = cases.iloc[kept].reset_index(drop=True)[np.broadcast_to(d.judged, d.n)[kept]]
    table = pd.DataFrame(d.columns).iloc[kept].reset_index(drop=True)
    scores = tuple(d.known.get("classes", d.scores[:1]))
    names = tuple(entry.name for entry in chosen)
    return GeneratedFile(seed, truth, names, table, cases, scores, d.options, d.known)


def _stream(seed, name):
    """Each entry has its own random numbers, so a new entry leaves the others' as they were."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def _drawn(seed):
    """Of entries that clash, the one whose draw is lowest for its share stays."""
    draws = {name: _stream(seed, name).random() / entry.share for name, entry in ENTRIES.items()}
    claimed = set()
    for name in sorted(draws, key=draws.get):
        claims = set(ENTRIES[name].claims.split())
        if draws[name] < 1 and not claims & claimed:
            claimed |= claims
            yield name


def _draft(seed, n, entries):
    rng = _stream(seed, "draft")
    d = Draft(n, expit(rng.normal(rng.uniform(-1, 1), rng.uniform(1, 1.8), n)), rng.random(n))
    d.known = {"label": "label", "score": ["prob"], "positive": "1", "meaning": "positive"}
    d.known["scale"] = "probability"
    for step in Step:
        if step == Step.CHANCE:
            d.columns["prob"] = d.stated = d.risk
        if step == Step.OUTCOME:
            d.columns["label"] = d.happened.astype(int)
        for entry in entries:
            if step in entry.steps:
                entry.steps[step](d, _stream(seed, f"{entry.name}, {step.name}"))
    return d
