"""How each row's follow-up ended, so that counts are the real ones whatever the weights."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from calibcore.numerics.arrays import Ints


class Ending(IntEnum):
    EVENT = 0
    COMPETING = 1
    EVENT_FREE = 2
    """It was still followed at the horizon."""
    CENSORED = 3


class Headcount(NamedTuple):
    """By the horizon. The first four add up to `subjects`, which includes the `unfollowed`."""

    events: int
    competing: int
    event_free: int
    censored: int
    unfollowed: int
    """Those in strata that were not followed long enough, which are in no figure."""

    @classmethod
    def of(cls, endings: Ints, counts: Ints | None) -> "Headcount":
        """`endings` holds each row's `Ending`, plus `UNFOLLOWED` if its stratum is left out."""
        sizes = np.bincount(endings, counts, 2 * UNFOLLOWED).astype(np.int64).reshape(2, -1)
        events, competing, event_free, censored = sizes.sum(axis=0).tolist()
        return cls(events, competing, event_free, censored, int(sizes[1].sum()))

    @property
    def subjects(self) -> int:
        return self.events + self.competing + self.event_free + self.censored

    @property
    def is_followed(self) -> bool:
        """Whether these rows can have a figure. If none reached the horizon, only events show."""
        is_seen = self.event_free > 0 or 2 * self.censored < self.subjects - self.censored
        return is_seen and self.unfollowed < 0.9 * self.subjects

    def __str__(self) -> str:
        """As in "285 events, 280 censored"."""
        counts = {
            "event" if self.events == 1 else "events": self.events,
            "competing": self.competing or None,
            "censored": self.censored,
        }
        return ", ".join(f"{n:,} {name}" for name, n in counts.items() if n is not None)


UNFOLLOWED = len(Ending)
