"""What is really so: the model is calibrated, or has one fault."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tests.generated.draft import Entry, Step


@dataclass(frozen=True)
class Truth(Entry):
    column: str | None = None
    """The column that a finding should name. Without one, no part differs from the rest."""


def _truth(name, share, log_odds, column=None, needs=()):
    """`log_odds` gives the true log-odds from the stated ones and the draft."""

    def plant(d, rng):
        d.chance = expit(log_odds(logit(d.risk), d))

    return Truth(name, share, {Step.FAULT: plant}, needs=needs, column=column)


def _is_late(d):
    return np.arange(d.n) > 0.7 * d.n


CALIBRATED = _truth("calibrated", 0.64, lambda z, d: z)
TRUTHS = (
    CALIBRATED,
    _truth("too high", 0.06, lambda z, d: z - 0.7),
    _truth("too low", 0.06, lambda z, d: z + 0.7),
    _truth("too extreme", 0.06, lambda z, d: 0.5 * z),
    _truth("too timid", 0.06, lambda z, d: 1.7 * z),
    _truth(
        "one group is off",
        0.06,
        lambda z, d: z + 1.2 * (d.columns["region"] == "north"),
        "region",
        needs=("region",),
    ),
    _truth("a step in time", 0.06, lambda z, d: z + 1.2 * _is_late(d), "date", needs=("dates",)),
)
