"""Which columns give the outcome away.

A column that was filled in after the outcome, such as a final score, splits any model into groups
that look badly miscalibrated. It predicts the outcome far better than the model does, but so does
a real group in which the model nearly always fails. The other rows tell the two apart: a leak
throws them off the opposite way, while a real fault leaves them as they were.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from calibcore.core import draws
from calibcore.core.dataset import Dataset
from calibcore.core.phrases import quoted
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ColumnRole, Kind
from calibcore.core.table_columns import factorized
from calibcore.core.view import Rows
from calibcore.diagnostics.groups import distinct_readings, grouping
from calibcore.numerics.arrays import Floats, Ints, ratio

_ROWS_FOR_COLUMNS, _ROWS_FOR_PAIRS, _ROWS_OF_EACH_OUTCOME = 20_000, 2_000, 100
_FEWEST_EVENTS = 5
# Each is a share of the model's own squared error that is left once the column is known.
_EXACT, _DETERMINES, _HINTS, _INFORMS = 0.01, 0.35, 0.85, 0.95
# Shares of the rows whose outcome the column settles.
_SOME_ROWS, _MOST_ROWS = 0.15, 0.7
_CLEAR_Z = 3
_THROWN_OFF = 0.03
"""The share of some rows' squared error that their common gap must make up."""
_REASONS: dict[Kind, str] = {
    "unclear": "says much more about the outcome than the model does. Either it was filled in "
    "afterwards, or the model fails in its groups.",
    "leak": "gives the outcome away, so a perfect model would look wrong in its groups.",
}


@dataclass(frozen=True, eq=False)
class _Trial:
    """A sample of one model's rows, cross-validated in two halves that no subject straddles."""

    rows: Rows
    sample: Dataset
    """The same rows of the table."""
    predicted: pd.Series
    halves: Floats
    """(2, 2, rows): each row's mass and events in each half."""

    @classmethod
    def of(cls, dataset: Dataset, model: Predictions, names: list[str], size: int) -> "_Trial":
        table = dataset.table[names]
        model = model.subset(draws.sample(model, size, table.iloc[model.table_rows]))
        table = table.iloc[model.table_rows].reset_index(drop=True)
        predicted = pd.Series(np.array(model.classes)[model.predicted])
        if dataset.predicted_column is not None:
            predicted = dataset.table[dataset.predicted_column].iloc[model.table_rows]
        rows, cases = model.view().source, model.sampling.cases(len(model)).astype(np.float64)
        first = ratio(draws.coin_split(model, table).astype(np.float64), cases, 0.0)
        mass = rows.sampling.weighted(np.ones(len(rows))) * np.array([first, 1 - first])
        halves = np.array([mass, mass * rows.outcomes])
        return cls(rows, Dataset({}, table, roles=dataset.roles), predicted, halves)

    @cached_property
    def tenths(self) -> Ints:
        return np.quantile(self.rows.scores, np.arange(1, 10) / 10).searchsorted(self.rows.scores)

    @cached_property
    def answers(self) -> Ints:
        return pd.factorize(self.predicted, use_na_sentinel=False)[0]

    @cached_property
    def own_error(self) -> float:
        """The model's, or less if recalibrating or ignoring its scores does better."""
        brier = self.halves[0].sum(axis=0) @ (self.rows.outcomes - self.rows.scores) ** 2
        return min(float(brier), self.error(self.tenths), self.error(self.tenths * 0))

    def error(self, cells: Ints) -> float:
        """The squared error of each cell's rate in the other half, or of the overall rate."""
        mass, events = np.array([[np.bincount(cells, h) for h in term] for term in self.halves])
        rate = ratio(events, mass, events.sum() / mass.sum())[::-1]
        return float((events * (1 - 2 * rate) + mass * rate**2).sum())

    def settled_shares(self, cells: Ints) -> Floats:
        """(2, cells): each cell's share of the rows if it has no events; if it has only events."""
        sizes, events = np.bincount(cells), np.bincount(cells, self.rows.outcomes)
        return np.array([events == 0, events == sizes]) * sizes / len(cells)

    def thrown_off(self, cells: Ints, strata: Ints) -> float:
        """How far the rest err the opposite way from each stratum's worst cells, as a z score.

        It is 0 if no cell is off, or if the rest are too near calibrated to matter.
        """
        sampling, scores = self.rows.sampling, self.rows.scores.astype(np.float64)
        errors, mass = self.rows.outcomes - scores, self.halves[0].sum(axis=0)
        noise = sampling.weighted((scores * (1 - scores)).clip(1e-3), 2)
        noise = noise * sampling.design_effect(errors - sampling.mean(errors))
        excess, size, variance = (
            np.bincount(cells, v)[cells] for v in (mass * errors, mass, noise)
        )
        z = excess / np.sqrt(variance.clip(1e-300))
        by_stratum = pd.Series(z).groupby(strata)
        side = np.where(by_stratum.transform("max") > -by_stratum.transform("min"), 1, -1)
        rest = (side * z < _CLEAR_Z) & (side * excess < size / 2) & (mass > 0)
        if np.abs(z).max() < _CLEAR_Z or not rest.any():
            return 0
        opposite = -(side * mass * errors)[rest].sum().clip(max=0)
        is_large = opposite**2 > _THROWN_OFF * mass[rest].sum() * (mass * errors**2)[rest].sum()
        # Rows that were given 100% cannot be too low, but being right every time is a sign too.
        is_settled = (self.rows.outcomes == (side < 0))[rest].all()
        return max(float(is_large * opposite / np.sqrt(noise[rest].sum())), float(is_settled))

    def judge(self, codes: Ints, strata: Ints, signs: int = 0) -> Kind | None:
        """Whether these groups, within each stratum, are a leak, are unclear, or are neither.

        One outward sign of an outcome makes a column suspect. It takes two to set it aside.
        """
        cells = _crossed(codes, strata)
        left = self.error(cells) / self.own_error
        if left < _EXACT or left >= _HINTS:
            return "leak" if left < _EXACT else None
        settled, by_one_value = self.settled_shares(cells), self.settled_shares(codes).max()
        if not (signs or left < _DETERMINES or max(settled.max(), by_one_value) > _SOME_ROWS):
            return None
        z = self.thrown_off(cells, strata)
        settles_most = settled.any(axis=1).all() and settled.sum() > _MOST_ROWS
        if z > _CLEAR_Z and (settles_most or signs > 1):
            return "leak"
        return "unclear" if z > 0 or signs + (by_one_value > 0) > 1 else None


def leaks(dataset: Dataset, model: Predictions, groups: list[ColumnRole]) -> list[ColumnRole]:
    """A new line for each of `groups` that gives the model's outcome away, or may do."""
    names, outcomes = [line.name for line in groups], model.view().source.outcomes
    if (rarer := min(outcomes.sum(), (~outcomes).sum())) < _FEWEST_EVENTS:
        return []
    # The samples are larger where an outcome is so rare that they would hardly hold it.
    # Several tasks share the rows that one would have.
    least = int(_ROWS_OF_EACH_OUTCOME * len(model) / rarer)
    size = max(_ROWS_FOR_COLUMNS // dataset.n_tasks, _ROWS_FOR_PAIRS, least)
    model = model.subset(model.sampling.sample(len(model), size))
    trial = _Trial.of(dataset, model, names, size)
    if trial.own_error <= 0:
        return []
    found = [_line(line.name, kind) for line in groups for kind in _alone(trial, line) if kind]
    certain = {line.name for line in found if line.kind == "leak"}
    if len(names := [name for name in names if name not in certain]) > 1:
        found += _in_pairs(_Trial.of(dataset, model, names, max(_ROWS_FOR_PAIRS, least)))
    # Of a column's lines, one that calls it a leak comes last, and so is kept.
    return list({f.name: f for f in sorted(found, key=lambda f: f.kind == "leak")}.values())


def _alone(trial: _Trial, line: ColumnRole) -> Iterator[Kind | None]:
    """An answer key or a row's own loss gives the outcome away only beside the model's answer."""
    values, outcomes = _comparable(trial.sample.table[line.name]), trial.rows.outcomes
    ranks, loss_ranks = (pd.Series(v).rank() for v in (values, abs(outcomes - trial.rows.scores)))
    if (ranks - loss_ranks).abs().mean() < len(values) / 100:
        yield "leak"
    whole = trial.tenths * 0
    yield trial.judge(_compared(values, _comparable(trial.predicted)), whole)
    is_named, is_near_copy = line.kind == "outcome", (values == outcomes).mean() > 0.8
    is_named_measure = is_named and trial.sample.table[line.name].dtype.kind in "biuf"
    signs = sum(map(int, (is_named, is_named_measure, is_near_copy)))
    for reading in distinct_readings(trial.sample, line.name):
        codes = grouping(trial.sample, line.name, reading).codes
        for strata in (whole, trial.answers, trial.tenths // 3):
            yield trial.judge(codes, strata, signs)


def _in_pairs(trial: _Trial) -> Iterator[ColumnRole]:
    """The outcome may compare two columns: an answer with its key, or two teams' goals."""
    table, whole = trial.sample.table, trial.tenths * 0
    codes = {name: grouping(trial.sample, name, "ranges").codes for name in table.columns}
    values = {name: _comparable(table[name]) for name in codes}
    alone, blind = {name: trial.error(codes[name]) for name in codes}, trial.error(whole)
    is_whole = {name: not np.nansum(np.modf(own)[0]) for name, own in values.items()}
    for a, b in combinations(codes, 2):
        if not (is_whole[a] and is_whole[b]) and max(alone[a], alone[b]) >= _INFORMS * blind:
            continue
        most = min(_DETERMINES * trial.own_error, alone[a] / 2, alone[b] / 2)
        compared = _compared(values[a], values[b])
        # Goals say who won, and so whether the top label was right only beside that label.
        tried = (compared, whole), (compared, trial.answers), (_crossed(codes[a], codes[b]), whole)
        for cells, strata in tried:
            if trial.error(_crossed(cells, strata)) < most and (kind := trial.judge(cells, strata)):
                yield from (_line(a, kind, b), _line(b, kind, a))


def _line(name: str, kind: Kind, partner: str = "") -> ColumnRole:
    subject = f"Beside {quoted(partner)}, it" if partner else "It"
    return ColumnRole(name, "unused", f"{subject} {_REASONS[kind]}", kind)


def _comparable(column: pd.Series) -> Floats:
    """Numbers as they are, and for text a number that only the same text has."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = factorized(column, code_missing=True)
    text = np.array([str(value).strip().casefold() for value in distinct.tolist()], object)
    numbers = pd.to_numeric(text, errors="coerce").astype(np.float64)
    hashes = pd.util.hash_array(text, categorize=False) >> 12
    return np.where(np.isnan(numbers), hashes, numbers)[codes]


def _crossed(first: Ints, second: Ints) -> Ints:
    """Unused codes do no harm here, and closing the gaps for every pair would be slow."""
    cells = first.astype(np.intp) * (int(second.max()) + 1) + second
    return cells if cells.max() < len(cells) else pd.factorize(cells)[0]


def _compared(first: Floats, second: Floats) -> Ints:
    return (first > second) + 2 * (first == second)
