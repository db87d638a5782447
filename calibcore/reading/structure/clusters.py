"""Which column names the subject that several of one model's rows share.

A subject's rows err together, and they do so in subject after subject. In a column of groups, a
few values are off and the rest are not.
"""

from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.phrases import counted, listed
from calibcore.core.predictions import Predictions
from calibcore.core.roles import ColumnRole
from calibcore.core.sampling import FEW_CLUSTERS, PairSums, Sampling, cluster_codes
from calibcore.core.table_columns import combined, factorized, probe
from calibcore.core.view import Rows
from calibcore.diagnostics.search.screen import FEWEST_CASES
from calibcore.numerics.arrays import Bools, Floats, Ints
from calibcore.reading.roles.profile import resolve
from calibcore.reading.structure.dates import is_date_column
from calibcore.reading.vocabulary import is_id, word_set, words

_SAMPLED_ROWS = 50_000
_MOST_SEARCHED = 30
_MOST_GROUPS = 300
_CLEAR_Z, _FAIR_Z, _FAINT_Z = 3.5, 2, 1
_FEWEST_SUBJECTS = 4
_SUBJECTS = word_set(
    "patient pt mrn person participant subject customer client user account student number"
)
# Correlations of the errors within a value. Groups, such as clinics, seldom reach the second.
_SLIGHT, _CLOSE = 0.03, 0.15

_Source = TypeVar("_Source", Predictions, Rows)


class _Likeness(NamedTuple):
    """An intraclass correlation, and its standard error if the rows were independent."""

    correlation: float
    error: float

    def exceeds(self, least: float, z: float = _CLEAR_Z) -> bool:
        return self.correlation > max(least, z * self.error)


@dataclass(frozen=True, eq=False)
class _Sample:
    """Random rows of one model."""

    rows: Rows
    table_rows: Ints
    errors: Floats
    """Less what the model's overall calibration curve explains."""

    @classmethod
    def of(cls, model: Predictions) -> "_Sample":
        model = model.subset(model.sampling.sample(len(model), _SAMPLED_ROWS))
        sampling = Sampling(counts=model.counts)
        if model.labels is None:  # The scores are then all that can show which rows are alike.
            scores = model.confidence.astype(np.float64)
            return cls(Rows(scores, scores > 1, sampling), model.table_rows, scores)
        rows = replace(model.view().source, sampling=sampling)
        powers = np.vander(rows.scores.astype(np.float64), 4)
        curve = powers @ np.linalg.lstsq(powers, rows.outcomes, rcond=None)[0]
        return cls(rows, model.table_rows, rows.outcomes - curve)

    def likeness(self, values: Floats, codes: Ints, apart: Ints | None = None) -> _Likeness:
        """Of the rows that share a code; with `apart`, only of the pairs that differ in that."""
        sampling = self.rows.sampling
        pairs = replace(sampling, clusters=codes).pair_sums(values).sums
        if apart is not None:
            pairs -= replace(sampling, clusters=combined(codes, apart)).pair_sums(values).sums
        correlation = PairSums(pairs, np.ones(1)).correlation(sampling.mean(values))[0]
        return _Likeness(correlation, np.sqrt(2 / max(pairs[0, 0], 1e-9)))

    def without_worst(self, codes: Ints, one_in: int = 10) -> _Likeness:
        """Leaving out the values that are furthest off: `one_in` so many of the large ones."""
        sizes = np.bincount(codes, self.rows.sampling.cases(len(codes)))
        excess = self.rows.sampling.sum_by(codes, self.errors) ** 2 / sizes.clip(1)
        n_worst = np.count_nonzero(sizes >= FEWEST_CASES) // one_in + 1
        kept = ~np.isin(codes, np.argsort(-excess)[:n_worst])
        return replace(self, rows=self.rows[kept]).likeness(self.errors[kept], codes[kept])


class _Candidate(NamedTuple):
    columns: tuple[str, ...]
    """The id, then any column within which it restarts."""
    codes: Ints
    """For each table row."""


def with_clusters(dataset: Dataset) -> Dataset:
    if given := dataset.options.cluster:
        name = resolve(dataset.table.columns, given)
        found: _Candidate | None = _Candidate((name,), _codes(dataset.table[name]))
    else:
        found = _inferred(dataset) if given is None and dataset.models else None
    if found is None:
        return dataset
    (chosen, *_), codes = found
    column, unit = dataset.table[chosen], _unit(chosen)

    def clustered(source: _Source, rows: Ints) -> _Source:
        return replace(source, sampling=source.sampling.with_clusters(codes[rows], unit))

    models = {name: clustered(model, model.table_rows) for name, model in dataset.models.items()}
    first = next((model for model in models.values() if model.sampling.n_clusters), None)
    if first is None:
        return dataset
    signals = {
        name: replace(s, source=clustered(s.source, s.rows))
        for name, s in dataset.ranking_signals.items()
    }
    described = first.sampling.described(len(first))
    note = (
        f"{described}, by {listed(found.columns)}. Tests, intervals and splits allow for the rows "
        f"of one {unit} being alike."
    )
    if n_blank := int(_is_blank(column)[first.table_rows].sum()):
        note += f" That counts each row with no id as one {unit} ({counted(n_blank, 'row')})."
    reason = f"{described}. Rows with the same value count as less evidence than separate ones."
    roles = replace(dataset.roles, cluster=chosen)
    # Days can be the clusters and the dates at once.
    if not is_date_column(dataset, chosen):
        roles = roles.adding([ColumnRole(chosen, "subject", reason)])
    notes = (*dataset.notes, note)
    return replace(dataset, models=models, ranking_signals=signals, roles=roles, notes=notes)


def _inferred(dataset: Dataset) -> _Candidate | None:
    """Of the columns that could be subjects, the one whose rows most clearly err together."""
    table, model = dataset.table, max(dataset.models.values(), key=len)
    free = sorted(dataset.undecided, key=lambda name: not _is_named_as_id(name))
    usable = (name for name in free if _could_be_ids(dataset, name))
    if not (names := list(islice(usable, _MOST_SEARCHED))):
        return None
    sample, found = _Sample.of(model), []
    scopes = [name for name in names if table[name].dtype.kind == "O"]
    for name in names:
        is_open = _is_named_as_id(name) or (
            model.labels is not None and _errs_together(table[name], sample, len(model))
        )
        if is_open and (own := _repeating(table, name, scopes, model, sample)):
            found.append(own)
    if len(found) < 2:
        return next(iter(found), None)

    def clearness(candidate: _Candidate) -> tuple[bool, bool, float]:
        own = sample.likeness(sample.errors, candidate.codes[sample.table_rows])
        return own.exceeds(0), _is_named_as_id(candidate.columns[0]), own.correlation / own.error

    best, *rest = sorted(found, key=clearness, reverse=True)
    for other in rest:  # As a patient is, if separate visits of theirs err together too.
        wide, own_codes = other.codes[sample.table_rows], best.codes[sample.table_rows]
        size = _typical_size(other.codes[model.table_rows], model.sampling)
        least = _SLIGHT if size < FEWEST_CASES else _CLOSE
        is_wider = _n_distinct(wide) < _n_distinct(own_codes)
        if is_wider and sample.likeness(sample.errors, wide, own_codes).exceeds(least):
            best = other
    return best


def _is_named_as_id(name: str) -> bool:
    """An index or a key is often a row number or a measure, so it needs evidence."""
    return is_id(name) and words(name)[-1].endswith("id")


def _could_be_ids(dataset: Dataset, name: str) -> bool:
    """Text or whole numbers, other than dates."""
    column = dataset.table[name]
    if column.dtype.kind not in "iufO" or isinstance(column.dtype, pd.ArrowDtype):
        return False
    if column.dtype.kind == "f" and (np.modf(probe(column).to_numpy(float))[0] != 0).any():
        return False
    return name != dataset.options.time and not is_date_column(dataset, name)


def _errs_together(column: pd.Series, sample: _Sample, n_rows: int) -> bool:
    """Whether the values alone show that a column holds subjects."""
    values = column.iloc[sample.table_rows]
    codes = _codes(values)
    size = _typical_size(codes, sample.rows.sampling)
    # Many rows may share one stock phrase, as a grader's notes do, but not one subject.
    is_spread = sample.rows.sampling.n_cases(len(codes)) / size >= FEW_CLUSTERS / 2
    size = 1 + (size - 1) * n_rows / len(codes)
    if _n_distinct(codes) < _FEWEST_SUBJECTS or size < 1.2:
        return False
    is_named = not _SUBJECTS.isdisjoint(words(str(column.name))[-1:])
    if size < FEWEST_CASES and (is_named or column.dtype.kind == "O"):
        # Such values are too small to be groups, so little is lost by taking them.
        z = _FAINT_Z if is_named else _FAIR_Z
        is_shown = sample.likeness(sample.errors, codes).exceeds(_SLIGHT, z)
    else:
        is_many = is_spread and _n_distinct(codes) >= FEW_CLUSTERS
        is_shown = is_many and _differ_from_groups(values, codes, sample)
    if not is_shown:
        return False
    # Values that merely restate the outcome have nothing else in common, as subjects' scores have.
    outcomes, scores = sample.rows.outcomes, pd.Series(sample.rows.scores, dtype=np.float64)
    if not sample.likeness(outcomes.astype(np.float64), codes).exceeds(0.9):
        return True
    given_outcome = scores - scores.groupby(outcomes).transform("mean")
    return sample.likeness(given_outcome.to_numpy(), codes).exceeds(_SLIGHT)


def _differ_from_groups(values: pd.Series, codes: Ints, sample: _Sample) -> bool:
    """Whether the rows err together in value after value, and not just in a few or by range."""
    if values.dtype.kind != "O":
        # Amounts that are close err alike, so a value's rows must be clearly more alike than that.
        ranks = values.rank(method="dense", na_option="top").to_numpy().astype(np.intp)
        close = sample.likeness(sample.errors, ranks // 2, codes).correlation
        if sample.likeness(sample.errors, codes).correlation < close + min(close, _CLOSE):
            return False
    # Among words, such as languages or topics, many may be at fault and still be groups.
    is_worded = probe(values).astype(str).str.contains(r"\d").mean() < 0.9
    return sample.without_worst(codes, 3 if is_worded else 10).exceeds(2 * _SLIGHT)


def _repeating(
    table: pd.DataFrame, name: str, scopes: list[str], model: Predictions, sample: _Sample
) -> _Candidate | None:
    """None if the ids do not repeat, only restart in each part of the file, or name groups."""
    column = table[name]
    if column.dtype.kind in "iu" and model.counts is None and (column.diff().iloc[1:] > 0).all():
        return None  # At once, since many a large file numbers its rows.
    found, rows = _Candidate((name,), _codes(column)), model.table_rows
    n_rows, at = _n_distinct(rows), sample.table_rows
    if _n_distinct(found.codes[rows]) == n_rows and model.counts is None:
        return None
    for scope in (other for other in scopes if other != name):
        ids, parts = found.codes[at], factorized(table[scope].iloc[at], code_missing=True)[0]
        both = combined(ids, parts)
        if parts.max() >= _MOST_GROUPS or _n_distinct(both) == _n_distinct(ids):
            continue
        # Question 1 of one benchmark is not question 1 of the next, unless the two err together.
        across = sample.likeness(sample.errors, ids, parts)
        within = sample.likeness(sample.errors, both)
        is_unique = _n_distinct(both) == _n_distinct(at) and parts.max() < len(at) / FEWEST_CASES
        if not across.exceeds(0) and (is_unique or within.exceeds(_CLOSE + 3 * across.correlation)):
            codes = combined(found.codes, factorized(table[scope], code_missing=True)[0])
            found = _Candidate((*found.columns, scope), cluster_codes(codes))
    n_ids, size = _n_distinct(found.codes[rows]), _typical_size(found.codes[rows], model.sampling)
    if not _is_named_as_id(name):
        return found
    # Ids with too few rows to be groups need no evidence, since nothing is lost by taking them.
    is_small = size <= FEWEST_CASES and n_ids >= min(size, _FEWEST_SUBJECTS)
    if n_ids < n_rows and (is_small or n_ids > _MOST_GROUPS):
        return found
    least = _SLIGHT if n_ids >= FEW_CLUSTERS else _CLOSE
    is_shown = n_ids > 2 and sample.without_worst(found.codes[at]).exceeds(least)
    return found if is_shown else None


def _unit(name: str) -> str:
    """What the column identifies: "patient" for patient_id, PatientID and patient."""
    own = words(name.rpartition(".")[2])
    own = own[-2:-1] if _is_named_as_id(name) else own
    stem = own[0].removesuffix("id") if len(own) == 1 else ""
    has_plain_plural = stem.isalpha() and len(stem) > 3 and not stem.endswith(("s", "x", "h", "y"))
    return stem if has_plain_plural else "subject"


def _is_blank(column: pd.Series) -> Bools:
    is_text = column.dtype.kind == "O" and not isinstance(column.dtype, pd.ArrowDtype)
    return (column.isna() | (is_text and column == "")).to_numpy(bool)


def _codes(column: pd.Series) -> Ints:
    return cluster_codes(factorized(column)[0], _is_blank(column))


def _n_distinct(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _typical_size(codes: Ints, sampling: Sampling) -> float:
    """How many cases have the same code as a case taken at random."""
    sizes = np.bincount(codes, sampling.cases(len(codes)))
    return float(sizes @ sizes / sizes.sum())
