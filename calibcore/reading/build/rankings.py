"""Signals that only rank: read from columns, derived on request, or turned into probabilities."""

from dataclasses import replace

import numpy as np

from calibcore.core.dataset import Dataset
from calibcore.core.phrases import listed, quoted
from calibcore.core.predictions import Predictions
from calibcore.core.ranking_signal import RankingSignal
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.errors import FitError, InputError
from calibcore.reading import values
from calibcore.reading.build.model import build_model
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.vocabulary import is_confidence
from calibcore.signals.classes import about_top_label, entropy_signal, margin_signal

_OF_CLASSES = {"margin": margin_signal, "entropy": entropy_signal}


def build_ranking(
    sheet: Sheet,
    roles: Roles,
    columns: ModelColumns,
    first: Predictions | None,
    options: ReadOptions,
) -> tuple[RankingSignal | None, list[str]]:
    """With its notes. `first` gives the outcomes where `columns` has no label of its own."""
    found = values.numbers(sheet.frame[columns.name])
    if found.values.ndim != 1 or (found.unreadable is not None and not columns.label):
        raise InputError(f"{quoted(columns.name)} must hold one number for each row.")
    surer = "lower" if columns.is_negated else "higher"
    notes = [f"{quoted(columns.name)} only ranks: {surer} means more confident."]
    is_stated = is_confidence(columns.name)
    if is_stated and not columns.is_negated:  # A log may have one for each of many questions.
        notes = []
    if columns.label:
        built = build_model(sheet, roles, columns, options)
        first, notes = built.predictions, [*notes, *built.notes]
    if first is None:
        return None, notes
    scores = found.values[first.table_rows].astype(np.float64)
    signal = about_top_label(columns.name, first, scores, is_negated=columns.is_negated)
    if lost := len(first) - len(signal.rows):
        notes.append(f"{quoted(columns.name)} has no value in {lost:,} of the rows.")
    return (replace(signal, is_stated=is_stated) if len(signal.rows) else None), notes


def with_requested_signals(dataset: Dataset) -> Dataset:
    requested = dataset.options.signals
    signals, notes = dict(dataset.ranking_signals), list(dataset.notes)
    if kinds := [kind for kind in _OF_CLASSES if kind in requested]:
        models = [
            m for m in dataset.models.values() if m.kind != "confidence" and m.labels is not None
        ]
        if not models:
            wanted = listed(kinds, word="or", show=str)
            notes.append(f"No {wanted}: that needs labels and a score for each class.")
        for model in models:
            for kind in kinds:
                is_alone = len(models) == 1 and kind not in signals
                name = kind if is_alone else f"{model.name} · {kind}"
                signals[name] = replace(_OF_CLASSES[kind](model), name=name)
    dataset = replace(dataset, ranking_signals=signals, notes=tuple(notes))
    is_wanted = "recalibrated" in requested or not dataset.models
    return _with_probabilities(dataset) if is_wanted and signals else dataset


def _with_probabilities(dataset: Dataset) -> Dataset:
    from calibcore.recalibration import held_out_probabilities

    added, notes = {}, []
    for signal in dataset.ranking_signals.values():
        name = f"{signal.name} (recalibrated)"
        try:
            added[name] = replace(held_out_probabilities(signal), name=name)
        except FitError as error:
            notes.append(str(error))
    if not added and not dataset.models:
        raise InputError(f"There are only signals that rank. {' '.join(notes)}")
    if added:
        notes.append(f"The probabilities of {listed(added, 3)} come from fits on other rows.")
    return replace(dataset, models={**dataset.models, **added}, notes=(*dataset.notes, *notes))
