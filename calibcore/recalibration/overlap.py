"""Whether a calibration set holds the very rows that are meant to test it."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from calibcore.core.dataset import Dataset
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.table_columns import factorized
from calibcore.errors import InputError
from calibcore.metrics.scores import label_probabilities
from calibcore.numerics.arrays import Array

_BEYOND_CHANCE = 1e-6
_FEWEST_IN_A_COPY = 50
# Ids that name cases agree on nearly every row; ids that restart in each file agree by chance.
_NEARLY_ALL = 0.9


def checked_apart(
    calibration: Dataset, fitting: Predictions, dataset: Dataset, scored: Predictions
) -> list[str]:
    """Refuse rows that both files hold, and give a note on shared subjects."""
    if dataset.sources and _digests(dataset) == _digests(calibration):
        raise InputError(
            "The calibration file is the same as the data, which would leave nothing held out. "
            "To fit on some of its rows, use a split column."
        )

    def both(name: str) -> tuple[pd.Series, pd.Series]:
        sides = (calibration, fitting), (dataset, scored)
        first, second = (data.table[name].iloc[rows.table_rows] for data, rows in sides)
        return first, second

    time, subject = dataset.roles.time, dataset.roles.cluster
    # A subject whose score has not moved is still a new case in another period.
    if not (time and time in calibration.table and _are_other_dates(*both(time))):
        for name in filter(None, (subject, *dataset.roles.of_kind("id"))):
            if name in calibration.table:
                _refuse_shared_ids(fitting, scored, *both(name))
        refuse_identical_rows(fitting, scored)
    if subject and subject in calibration.table:
        theirs, ours = both(subject)
        if n_shared := ours[ours.isin(theirs.unique())].nunique():
            return [shared_subjects_note(n_shared, scored.sampling.unit)]
    return []


def shared_subjects_note(n_subjects: int, unit: str) -> str:
    verb = "is" if n_subjects == 1 else "are"
    return (
        f"{counted(n_subjects, unit)} {verb} on both sides of your split, so the gain may be "
        f"smaller on new {unit}s."
    )


def refuse_identical_rows(fitting: Predictions, scored: Predictions) -> None:
    """Refuse copied rows. Rounded scores coincide, so what counts is where a row's one twin is.

    In two samples of the same model, it is in the other sample no more often than in its own.
    """
    codes, distinct = pd.factorize(np.concatenate([_hashes(fitting), _hashes(scored)]))
    first, second = (
        np.bincount(part, minlength=len(distinct)) for part in np.split(codes, [len(fitting)])
    )
    is_whole = fitting.counts is None and len(fitting) >= _FEWEST_IN_A_COPY
    if is_whole and (first == second).all():
        raise _overlap(len(scored), "identical rows")
    twins, apart = (first + second == 2).sum(), ((first == 1) & (second == 1)).sum()
    by_chance = 2 * len(fitting) * len(scored) / len(codes) ** 2
    if apart and bdtrc(apart - 1, twins, by_chance) < _BEYOND_CHANCE:
        raise _overlap(int(second[first > 0].sum()), "identical rows")


def _refuse_shared_ids(
    fitting: Predictions, scored: Predictions, fitting_ids: pd.Series, scored_ids: pd.Series
) -> None:
    """Refuse ids that both sides hold, where their scores and outcomes agree too."""
    ids, _ = factorized(pd.concat([fitting_ids, scored_ids], ignore_index=True))
    rows = pd.factorize(np.concatenate([_hashes(fitting), _hashes(scored)]))[0]

    def is_in_fitting(codes: Array) -> Array:
        first, second = np.split(codes, [len(fitting)])
        return pd.Index(second).isin(first) & (ids[len(fitting) :] >= 0)

    shared, same = is_in_fitting(ids).sum(), is_in_fitting(ids * len(rows) + rows).sum()
    if same == 0 or same < _NEARLY_ALL * shared:
        return
    one_match = np.square(np.bincount(rows) / len(rows)).sum()
    by_chance = 1 - (1 - one_match) ** (len(fitting) / len(pd.unique(ids[: len(fitting)])))
    if bdtrc(same - 1, shared, by_chance) < _BEYOND_CHANCE:
        raise _overlap(int(same), f"the column {scored_ids.name!r}")


def _digests(dataset: Dataset) -> set[str]:
    return {source.sha256 for source in dataset.sources}


def _are_other_dates(first: pd.Series, second: pd.Series) -> bool:
    return not second.isin(first.unique()).any()


def _hashes(predictions: Predictions) -> Array:
    """Hash what a copied row keeps, whatever its class order and in single precision too."""
    outcomes = predictions.view().source.outcomes
    chance = label_probabilities(predictions).astype(np.float32).view(np.uint32).astype(np.uint64)
    if predictions.kind == "multiclass":
        chance |= predictions.confidence.astype(np.float32).view(np.uint32).astype(np.uint64) << 31
    return chance << 1 | outcomes


def _overlap(n_rows: int, sign: str) -> InputError:
    return InputError(
        f"The calibration file holds {counted(n_rows, 'row')} of the data, going by {sign}, so a "
        "map would be tested on rows that it was fitted on. Take them out of one file, or put all "
        "rows in one and use a split column."
    )
