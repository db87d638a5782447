"""Build one model's `Predictions` from its columns, accounting for every row that is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calibcore.core import validation
from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.predictions import Predictions
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.errors import InputError, InvalidValues, MaskedLabels, refuse_where
from calibcore.numerics.arrays import Array, Bools, Floats, Ints, map_blocks, take
from calibcore.reading import outcomes, values
from calibcore.reading.formats.sheet import LeftOutNote, Sheet
from calibcore.reading.outcome_words import outcome_of
from calibcore.reading.outcomes import MISSING, Outcomes
from calibcore.reading.questions import SKIP_INVALID, Answer, InvalidRows, first_rows

_RENORMALISE = Answer("Divide each row by its sum", {"renormalise": True})


@dataclass(frozen=True)
class BuiltModel:
    predictions: Predictions | None
    """None if every row is left out."""
    columns: ModelColumns
    """As they were used: without the label, if it is optional and some rows lack one."""
    notes: tuple[str, ...]
    labelled: Predictions | None = None
    """In that case, the rows that have one."""


def build_model(
    sheet: Sheet, roles: Roles, model: ModelColumns, options: ReadOptions
) -> BuiltModel:
    if options.need_labels or not (model.label or roles.events):
        return _Builder(sheet, roles, model, options).build()
    unlabelled = replace(model, label=(), predicted=None)
    bare = _Builder(sheet, replace(roles, events=None), unlabelled, options).build()
    try:
        built = _Builder(sheet, roles, model, options).build()
    except InputError as error:
        return replace(bare, notes=(*bare.notes, f"The labels are not used. {error.cause}"))
    some, every = built.predictions, bare.predictions
    if every is None or (some is not None and some.n == every.n):
        return built
    note = f"{some.n if some else 0:,} of the {counted(every.n, 'row')} have a label."
    return replace(bare, notes=(*bare.notes, note), labelled=some)


class _Builder:
    def __init__(
        self, sheet: Sheet, roles: Roles, model: ModelColumns, options: ReadOptions
    ) -> None:
        self.sheet, self.roles, self.model, self.options = sheet, roles, model, options
        self.notes: list[str] = []
        self.keep: Bools | None = None
        self.outcomes: Outcomes | None = None
        self.masked: Bools | None = None

    def build(self) -> BuiltModel:
        self.scores = self._scores()
        self.weights, self.counts, self.events = map(
            self._amounts, (self.roles.weight, self.roles.count, self.roles.events)
        )
        if self.model.label and self.model.resolved:
            found = values.levels(self.sheet.frame[self.model.resolved])
            is_open = found.mapped([outcome_of(key) == 0 for key in found.keys]) == 1
            self._leave_out(is_open, f"no outcome yet, as {quoted(self.model.resolved)} says")
        if self.model.label:
            self.outcomes = outcomes.of_table(self.sheet.frame, self.model)
            self.labels = self.outcomes.labels
            columns = (*self.model.label, *filter(None, [self.model.predicted]))
            self._leave_out(self.outcomes.codes == MISSING, _blank(columns, self.outcomes.pending))
        predictions = None
        while predictions is None and (self.keep is None or self.keep.any()):
            rows = None if self.keep is None else np.flatnonzero(self.keep)
            try:
                predictions = self._split_by_outcome(self._predictions(rows), rows)
            except InvalidValues as error:
                self._refuse_or_skip(error, error.rows if rows is None else rows[error.rows])
        if predictions is not None:
            self._note_clipping(predictions)
            if predictions.kind == "binary":
                self.model = replace(self.model, positive=predictions.classes[predictions.positive])
        return BuiltModel(predictions, self.model, tuple(self.notes))

    def _scores(self) -> Floats:
        found = values.matrix([self.sheet.frame[name] for name in self.model.scores])
        if found.values.shape[1:] == (1,):
            raise InputError(f"{listed(self.model.scores)} does not hold a score for each class.")
        self._refuse_text(found, self.model.scores)
        scale = self.model.scale
        assert scale is not None
        self.written = found.values
        scores = values.on_engine_scale(found, scale)
        self.is_logit = scale == "logit" or (scale == "log-probability" and scores.ndim == 2)
        scores = self._without_blanks(scores, found.lacking)
        if self.options.renormalise and scores.ndim == 2 and not self.is_logit:
            sums = scores.sum(axis=1, keepdims=True, dtype=np.float64)
            is_usable = np.isfinite(sums) & (sums > 0)
            scores = np.divide(scores, sums, out=scores.copy(), where=is_usable)
            self.notes.append("Divided each row's probabilities by their sum.")
        return scores

    def _without_blanks(self, scores: Floats, lacking: Bools | None) -> Floats:
        """Leaves out the rows with a missing score, and masks the options that a row lacks."""
        if scores.ndim == 1:
            self._leave_out(np.isnan(scores), _blank(self.model.scores))
            return scores
        if not any(map_blocks(lambda block: np.isnan(scores[block]).any(), *scores.shape)):
            return scores
        blanks = np.isnan(scores)
        if lacking is None and not self.is_logit:
            # Blank cells are options that the row lacks if the others already make up the whole.
            off = np.abs(np.nansum(scores.clip(-9, 9), axis=1) - 1)
            lacking = blanks & (off <= validation.ROW_SUM_TOLERANCE)[:, None]
        if lacking is not None and lacking.any():
            self.notes.append(
                f"{counted(lacking.any(axis=1).sum(), 'row')} with fewer options than others."
            )
            self.masked = None if self.is_logit else lacking
            scores = np.where(lacking, -np.inf if self.is_logit else 0, scores)
            blanks &= ~lacking
        self._leave_out(np.asarray(blanks.any(axis=1)), _blank(self.model.scores))
        return scores

    def _amounts(self, column: str | None) -> Floats | None:
        if column is None:
            return None
        found = values.numbers(self.sheet.frame[column])
        if found.values.ndim != 1:
            raise InputError(f"{quoted(column)} must hold one number for each row.")
        self._refuse_text(found, (column,))
        self._leave_out(np.isnan(found.values), _blank([column]))
        return found.values

    def _predictions(self, rows: Ints | None) -> Predictions:
        at: Array | slice = slice(None) if rows is None else rows
        labels = None if self.outcomes is None else self.labels[at]
        details: dict[str, Any] = {
            "weights": take(self.weights, at),
            "counts": take(self.counts, at),
            "rows": rows,
            "name": self.model.name,
        }
        scores = self.scores[at]
        classes = self.outcomes.classes if self.outcomes else self.model.classes or None
        if self.model.meaning == "top-label":
            correct = None
            if labels is not None and classes:
                correct = validation.named_label_codes(labels, len(scores), classes)
            details |= {"scale": "logit"} if self.is_logit else {}
            return Predictions.from_confidence(correct, scores, **details)
        positive = self.model.positive
        build = Predictions.from_logits if self.is_logit else Predictions.from_probabilities
        masked = take(self.masked, at)
        return build(labels, scores, classes=classes, positive=positive, masked=masked, **details)

    def _split_by_outcome(self, whole: Predictions, at: Ints | None) -> Predictions:
        """Each (score, rows, events) becomes a row for its events and one for its other cases."""
        if self.events is None or (counts := whole.counts) is None:
            return whole
        events = self.events if at is None else self.events[at]
        is_valid = (events >= 0) & (events <= counts) & (events == np.floor(events))
        refuse_where(~is_valid, events, "events", "events are a whole number, from 0 to the count")
        sizes = np.column_stack([counts - events, events]).astype(np.int64)
        is_kept = sizes > 0
        is_kept[counts == 0, 0] = True
        rows, labels = np.nonzero(is_kept)
        split = whole.subset(rows).with_sampling(counts=sizes[is_kept])
        return replace(split, labels=labels.astype(np.int8))

    def _leave_out(self, is_blank: Bools, reason: str) -> None:
        rows = np.flatnonzero(is_blank if self.keep is None else is_blank & self.keep)
        if len(rows):
            self._drop(rows, reason)

    def _drop(self, rows: Ints, reason: str) -> None:
        if self.keep is None:
            self.keep = np.ones(len(self.sheet.frame), bool)
        self.keep[rows] = False
        lost = counted(len(rows), "row")
        self.notes.append(LeftOutNote(f"{lost} left out: {reason} ({self._where(rows)})."))

    def _where(self, rows: Ints) -> str:
        return first_rows(self.sheet.row_numbers(rows[:5]), len(rows))

    def _refuse_text(self, found: values.Numbers, columns: tuple[str, ...]) -> None:
        if found.unreadable is None:
            return
        marks = found.unreadable.reshape(len(found.values), -1)
        rows = np.flatnonzero(marks.any(axis=1))
        column = columns[marks[rows[0]].argmax() if len(columns) > 1 else 0]
        value = quoted(str(self.sheet.frame[column].iloc[rows[0]]))
        self._settle(rows, quoted(column), f"holds {value}", "it must hold numbers", [])

    def _refuse_or_skip(self, error: InvalidValues, rows: Ints) -> None:
        model, rule, value = self.model, error.rule, error.value
        answers: list[Answer] = []
        if error.field == "row sums":
            answers += [] if self.options.renormalise else [_RENORMALISE]
            if len(model.scores) == 2 and len(rows) > len(self.scores) / 2:
                answers.append(
                    Answer("They are two models", {"score": model.scores, "classes": ()})
                )
            self._settle(rows, listed(model.scores, 3), f"sum to {value:g}", rule, answers)
            return
        if error.field == "scores":
            column = model.scores[(error.column or 0) if len(model.scores) > 1 else 0]
            value = self.written[rows[0] if error.column is None else (rows[0], error.column)]
            if model.scale == "probability" and 2 < float(value) <= 100:
                answers = [Answer("Read all as percentages", {"scale": "percent"})]
            elif model.scale == "probability" and -100 < float(value) < 0:
                answers = [Answer("Read all as logits", {"scale": "logit"})]
            rule = {"percent": "a percentage lies between 0 and 100"}.get(model.scale or "", rule)
            if model.scale == "log-probability" and not self.is_logit:
                rule = "a log-probability is 0 or less"
        elif error.field == "labels":
            column = ", ".join(model.label)
            if isinstance(value, str) and value.startswith("[") and model.is_per_class:
                answers = [Answer("Each class is an independent label", {"multi_label": True})]
            if self.outcomes is not None and not isinstance(error, MaskedLabels):
                rule = self.outcomes.rule
        else:
            amounts = {"weights": self.roles.weight, "counts": self.roles.count}
            column = amounts.get(error.field, self.roles.events) or ""
        shown = quoted(value.strip()) if isinstance(value, str) else validation.class_name(value)
        self._settle(rows, quoted(column), f"holds {shown}", rule, answers)

    def _settle(
        self, rows: Ints, columns: str, fault: str, rule: str, answers: list[Answer]
    ) -> None:
        remaining = len(self.sheet.frame) if self.keep is None else int(self.keep.sum())
        can_skip = len(rows) < remaining
        if self.options.skip_invalid and can_skip:
            # Without the value: the notes go into reports, which quote no single row.
            self._drop(rows, f"impossible values in {columns}, as {rule}")
            return
        skip = [SKIP_INVALID] if can_skip else []
        raise InvalidRows(
            f"{columns} {fault}, but {rule}. Impossible values are in "
            f"{counted(len(rows), 'row')} of {remaining:,} ({self._where(rows)}).",
            [*answers, *skip] if _RENORMALISE in answers else [*skip, *answers],
        )

    def _note_clipping(self, predictions: Predictions) -> None:
        if self.is_logit or np.may_share_memory(predictions.scores, self.scores):
            return
        kept = self.scores if self.keep is None else self.scores[self.keep]
        if clipped := int(np.count_nonzero((kept < 0) | (kept > 1))):
            self.notes.append(f"{counted(clipped, 'value')} just outside [0, 1] clipped to it.")


def _blank(columns: Sequence[str], pending: Sequence[str] = ()) -> str:
    where = listed(columns, 3, word="or")
    unknown = f"no outcome in {where}, which says {listed(pending, 3, word='or')}"
    return unknown if pending else f"no value in {where}"
