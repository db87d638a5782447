"""Right-censored outcomes at a horizon, by inverse probability of censoring weighting (IPCW).

Follow-up often differs between centres, periods or levels of risk, and one curve of censoring then
makes each of them look miscalibrated. So a survival tree first divides the rows into strata in
which nothing predicts censoring, and each stratum gets a Kaplan–Meier curve of its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from calibcore.errors import InputError
from calibcore.numerics.arrays import Array, Bools, Floats, Ints, ratio

_FEWEST_ROWS = 10
_MOST_LEVELS, _RANGES = 2_000, 256
_CLEAR = 7.0
"""The deviance that a lone split must pass. Chance does so about once in 120 tries."""
_DISTINCT_CUTS = 12
"""Neighbouring cuts of an ordered column are so alike that all count as about this many tries."""
_LEAST_CHANCE = 0.1
"""With less chance of staying until the horizon, a few rows would stand for very many."""
_IMPLAUSIBLE_HAZARD_RATIO = 5
_PLAIN = 11.0
"""The deviance that sets a column aside. It is higher, as losing a true one skews the weights."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """Follow-up as far as the horizon. An event counts as earlier than a censoring at its time."""

    steps: Ints
    """The rank of each row's time, where all times from the horizon on are one."""
    has_ended: Bools
    """Whether the event, or one that competes with it, came by the horizon."""
    is_censored: Bools
    """Whether the row left before the horizon with no event."""
    mass: Floats

    @classmethod
    def at(
        cls, horizon: float, times: Floats, has_ended: Bools, mass: Floats | None = None
    ) -> "Cohort":
        if horizon > times.max() and not has_ended[times == times.max()].all():
            raise InputError(
                f"Nobody was followed as far as the horizon of {horizon:g}: the longest follow-up "
                f"is {times.max():g}. Give the horizon in the same unit."
            )
        steps = np.unique(times.clip(max=horizon), return_inverse=True)[1]
        mass = np.ones(len(times)) if mass is None else mass
        return cls(steps, has_ended & (times <= horizon), ~has_ended & (times < horizon), mass)

    def __getitem__(self, at: Array) -> "Cohort":
        steps = self.steps[at]
        if 20 * len(steps) < steps.max():  # Sums over every time would cost more than this sort.
            steps = np.unique(steps, return_inverse=True)[1]
        return Cohort(steps, self.has_ended[at], self.is_censored[at], self.mass[at])

    @property
    def reaches_horizon(self) -> bool:
        return bool(self.mass[~self.has_ended & ~self.is_censored].any())

    def _at_each_step(self, values: Floats) -> Floats:
        return np.bincount(self.steps, values).astype(np.float64, copy=False)

    def staying(self) -> Floats:
        """The Kaplan–Meier chance of no censoring before each step, and after the last."""
        censored = self._at_each_step(self.mass * self.is_censored)
        later = np.append(_from_each_on(self._at_each_step(self.mass))[1:], 0)
        return np.append(1, (1 - ratio(censored, later + censored, 0.0)).cumprod())

    def weights(self) -> Floats:
        """With these, the weighted rate of an event is the Aalen–Johansen estimate.

        That is Kaplan and Meier's where no other event competes.

        >>> Cohort.at(3, np.array([1.0, 2, 3, 4]), np.array([False, True, False, True])).weights()
        array([0.        , 1.33333333, 1.33333333, 1.33333333])
        """
        return ratio((~self.is_censored).astype(np.float64), self.staying()[self.steps], 0.0)

    def exits(self, leaves: Bools, hazard: Floats | float = 1.0) -> Floats:
        """(3, rows): 1, the mass that left in this way, and what a log-rank test expects of it."""
        observed, exposed = self.mass * leaves, self.mass * hazard
        at_risk = _from_each_on(self._at_each_step(exposed))
        cumulative = ratio(self._at_each_step(observed), at_risk, 0.0).cumsum()
        return np.array([np.ones(len(leaves)), observed, exposed * cumulative[self.steps]])


def _from_each_on(values: Floats) -> Floats:
    return values[::-1].cumsum()[::-1]


class Stratum(NamedTuple):
    rows: Ints
    columns: tuple[str, ...]
    """Those that set it apart."""
    weights: Floats
    """All 0 if it was not followed long enough."""


def strata(
    cohort: Cohort, columns: Mapping[str, Ints], dispersion: float = 1, apart: str | None = None
) -> Iterator[Stratum]:
    """Split again and again on whichever column most clearly predicts censoring.

    Each column is given as the ranks of its values, with -1 for none. `dispersion` is how many
    times sampling weights and repeated rows raise the variance of a count. The column
    `apart` is split on first, whatever it predicts.
    """
    # Where few of the whole cohort stay, a stratum is held only to half of that.
    least = min(_LEAST_CHANCE, cohort.staying()[-1] / 2)
    pending: list[tuple[Ints, tuple[str, ...]]] = [(np.arange(len(cohort.steps)), ())]
    if apart is not None:
        sides = columns[apart]
        pending = [(np.flatnonzero(sides == side), (apart,)) for side in np.unique(sides)]
    while pending:
        rows, path = pending.pop()
        part, best, chosen = cohort[rows], _CLEAR, None
        if part.is_censored.any() and (part.reaches_horizon or not path):
            exits = part.exits(part.is_censored)
            for name, ranks in columns.items():
                for split in _splits(_codes(ranks[rows]), exits):
                    if (clarity := split.clarity(dispersion)) > best:
                        best, chosen = clarity, (name, split.side)
        if chosen:
            name, side = chosen
            is_inside = side[_codes(columns[name][rows])]
            pending += [(rows[half], (*path, name)) for half in (is_inside, ~is_inside)]
            continue
        # A curve that nobody carries to the horizon is believed only if events ended most of it.
        is_followed = not path or part.staying()[-1] > (least if part.reaches_horizon else 0.5)
        yield Stratum(rows, path, part.weights() * is_followed)


def telling_exits(
    cohort: Cohort,
    leaves: Bools,
    columns: Mapping[str, Ints],
    hazard: Floats | float,
    dispersion: float,
    shares: Sequence[float],
) -> dict[str, Ints]:
    """The columns that say implausibly much about who leaves in this way, beyond `hazard`.

    Each is tried on the earliest of those exits, for each of `shares`. Among the first few, many
    codes have none by chance, so only a cut in the column's order is tried there.
    """
    if not (columns and leaves.any()):
        return {}
    windows = {
        share: cohort.exits(leaves & (cohort.steps <= last), hazard)
        for share, last in zip(shares, np.quantile(cohort.steps[leaves], shares), strict=True)
    }

    def tells(codes: Ints) -> bool:
        return any(
            split.clarity(dispersion) > _PLAIN and split.hazard_ratio > _IMPLAUSIBLE_HAZARD_RATIO
            for share, exits in windows.items()
            for split in islice(_splits(codes, exits), 1 if share < 1 else None)
        )

    return {name: ranks for name, ranks in columns.items() if tells(_codes(ranks))}


def _codes(ranks: Ints) -> Ints:
    """From 0, with the missing last. Many values are put in ranges, finer in each smaller part.

    A stratum can so end on the very day from which nobody could reach the horizon.
    """
    highest, is_known = int(ranks.max()), ranks >= 0
    lowest = int(ranks.min(where=is_known, initial=highest))
    codes, span = np.subtract(ranks, lowest, dtype=np.intp), highest - lowest + 1
    if span > _MOST_LEVELS:
        codes, span = codes * _RANGES // span, _RANGES
    codes[~is_known] = span
    return codes


class _Split(NamedTuple):
    side: Bools
    """For each code, which side it is on."""
    deviance: float
    penalty: float
    """What the choice among many such splits adds to the deviance by chance."""
    hazard_ratio: float
    """The higher side's over the lower's."""

    def clarity(self, dispersion: float) -> float:
        return self.deviance / dispersion - self.penalty


def _splits(codes: Ints, exits: Floats) -> Iterator[_Split]:
    """The best cut in the codes' order, the best lone code, and the best cut in order of hazard."""
    totals = np.array([np.bincount(codes, each) for each in exits], np.float64)
    every, is_large = np.arange(totals.shape[1]), totals[0] >= _FEWEST_ROWS
    n_present, n_large = int(np.count_nonzero(totals[0])), int(is_large.sum())
    if n_present < 2:
        return
    whole = totals.sum(axis=1, keepdims=True)
    at, deviance, times = _best(totals.cumsum(axis=1), whole)
    yield _Split(every <= at, deviance, 2 * np.log(min(n_present - 1, _DISTINCT_CUTS)), times)
    if n_large:
        at, deviance, times = _best(totals, whole)
        yield _Split(every == at, deviance, 2 * np.log(n_large), times)
    if n_large > 3:
        # A rare code's own hazard is mostly luck, so it is given the average.
        hazard = np.where(is_large, ratio(totals[1], totals[2], 1.0), 1)
        order = hazard.argsort(kind="stable")
        at, deviance, times = _best(totals[:, order].cumsum(axis=1), whole)
        yield _Split(np.isin(every, order[: at + 1]), deviance, n_large, times)


def _best(sides: Floats, whole: Floats) -> tuple[int, float, float]:
    """The side that differs most from the rest, with its Poisson deviance and hazard ratio."""
    sizes, observed, expected = np.stack([sides, (whole - sides).clip(0)], axis=1)
    rates = ratio(observed, expected, 1.0)
    deviance = 2 * xlogy(observed, rates).sum(axis=0) * (sizes.min(axis=0) >= _FEWEST_ROWS)
    at = int(deviance.argmax())
    return at, float(deviance[at]), float(rates[:, at].max() / max(rates[:, at].min(), 1e-9))
