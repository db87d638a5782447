"""Files that keep every event and only a share of the other rows."""

from dataclasses import replace

import numpy as np

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import number, trimmed
from calibcore.core.phrases import quoted
from calibcore.core.predictions import Predictions
from calibcore.core.ranking_signal import RankingSignal
from calibcore.core.sampling import Sampling
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.vocabulary import key


def with_negatives_restored(dataset: Dataset) -> Dataset:
    """Weight each negative by the inverse of the share that was kept."""
    labelled = [model for model in dataset.models.values() if model.labels is not None]
    if labelled and dataset.options.weight is None and dataset.options.need_labels:
        _ask_about_class_weights(dataset, labelled[0])
    if (kept := dataset.options.negatives_kept) in (None, 1) or not (labelled or dataset.labelled):
        return dataset
    assert kept is not None
    if any(model.kind != "binary" for model in dataset.models.values()):
        raise InputError(
            "The share of negatives kept needs the probability of a yes/no outcome. For other "
            "scores, give a column of sampling weights."
        )

    def factors(model: Predictions) -> Floats:
        return np.where(model.known_labels == model.positive, 1, 1 / kept)

    def restored(model: Predictions) -> Predictions:
        if model.labels is None:
            return model
        return replace(model, sampling=_times(model.sampling, factors(model)))

    of_row = np.ones(len(dataset.table))
    for model in labelled if dataset.ranking_signals else ():
        of_row[model.table_rows] = factors(model)

    def restored_signal(signal: RankingSignal) -> RankingSignal:
        sampling = _times(signal.source.sampling, of_row[signal.rows])
        return replace(signal, source=replace(signal.source, sampling=sampling))

    note = f"Negatives were down-sampled, so each is weighted as {trimmed(number(1 / kept, 2))}."
    return replace(
        dataset,
        models={name: restored(model) for name, model in dataset.models.items()},
        labelled={name: restored(model) for name, model in dataset.labelled.items()},
        ranking_signals={name: restored_signal(s) for name, s in dataset.ranking_signals.items()},
        notes=(*dataset.notes, note),
    )


def _times(sampling: Sampling, factors: Floats) -> Sampling:
    weights = factors if sampling.weights is None else factors * sampling.weights
    return replace(sampling, weights=weights)


def _evens_out(model: Predictions) -> bool:
    """Whether the weights bring the classes' shares to within a tenth of each other."""
    totals = np.bincount(model.known_labels, model.sampling.mass)
    return bool(totals[totals > 0].min() > 0.9 * totals.max())


def _ask_about_class_weights(dataset: Dataset, model: Predictions) -> None:
    """One weight for each class either undoes a sampling, or is left over from training.

    A column that is used for its name is in doubt only where it would count a stated share of
    negatives twice, or where it evens out the classes, as weights for training do.
    """
    options, used = dataset.options, dataset.roles.weight
    if used or options.negatives_kept is not None:
        names = [used] if used and (options.negatives_kept or _evens_out(model)) else []
    else:
        settled = {name.casefold() for name in (*options.ignore, *options.group, *options.label)}
        free = [name for name in dataset.table.columns if name.casefold() not in settled]
        names = [name for name in free if key(name) in ("weight", "weights")]
    for name in names:
        values = dataset.table[name].iloc[model.table_rows]
        if values.dtype.kind not in "iuf" or not values.min() > 0 or values.nunique() < 2:
            continue
        by_class = values.groupby(model.known_labels)
        # With a row or two in each class, any column may have one value for each.
        if (by_class.nunique() == 1).all() and by_class.size().max() > 2:
            raise Ambiguity(
                f"{quoted(name)} has one value for each class. Does it say how many real cases "
                "each row stands for, as after down-sampling?",
                [
                    Answer("Yes, weight the rows by it", {"weight": name, "negatives_kept": None}),
                    Answer("No, it is a class weight from training", {"weight": ""}),
                ],
            )
