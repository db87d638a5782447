"""Several sampled answers to each question: in a list in its row, or with a row for each."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.table_columns import combined, factorized, text_of
from calibcore.errors import InputError
from calibcore.numerics.arrays import Array, Ints
from calibcore.reading import vocabulary as names
from calibcore.reading.formats import lists
from calibcore.reading.formats.sheet import Derivation, Sheet
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.signals.names import is_grade
from calibcore.signals import Votes, count_votes
from calibcore.signals.ragged import Ragged


@dataclass(frozen=True, eq=False)
class Samples:
    ballots: Column
    """What decides which samples agree: cluster ids, extracted answers, or else their text."""
    texts: Column | None
    questions: list[Column]
    """With a row for each sample, the columns that say whose it is. Otherwise empty."""

    @classmethod
    def find(cls, columns: Profile, options: ReadOptions, *, has_scores: bool) -> "Samples | None":
        if options.samples == "":
            return None
        given = columns.named([options.samples] if options.samples else [])
        kinds = "clusters", "extracted", "samples", "response"
        found = [c for kind in kinds for c in columns if names.is_called(c.name, kind)]
        found = [c for c in found if not given or names.is_called(c.name, "clusters", "extracted")]
        listing = [c for c in found if not names.is_called(c.name, "response")] + given
        if usable := list(filter(holds_answers, listing)):
            questions = []
        else:
            usable = found + given
            # Rows that have scores of their own are cases, and not votes.
            may_vote = given or (found and not has_scores and not any(map(_may_score, columns)))
            questions = _questions(columns, options) if may_vote else []
            if not given and not questions:
                return None
            if not questions:
                raise InputError(
                    f"{quoted(given[0].name)} must hold lists, or have a row for each sample "
                    "beside a question's id that repeats. Choose that id with --id COL."
                )
        texts = next((c for c in usable if not names.is_called(c.name, "clusters")), None)
        return cls(usable[0], texts, questions)

    @cached_property
    def _question(self) -> Ints:
        return reduce(combined, (factorized(c.whole, code_missing=True)[0] for c in self.questions))

    @cached_property
    def _rows(self) -> Ints:
        """The table's rows, question by question."""
        return self._question.argsort(kind="stable")

    def items(self, column: Column) -> Ragged:
        """A column that has a value for each sample, question by question."""
        found = texts_in(column, are_lists=not self.questions)
        if self.questions:
            return Ragged(found.values[self._rows], np.bincount(self._question))
        return found

    def beside(self, column: Column) -> Array:
        """Its values, which must be one for each sample."""
        found = self.items(column)
        if len(uneven := np.flatnonzero(found.lengths != self.votes.ballots.lengths)):
            raise InputError(
                f"{quoted(column.name)} must have an entry for each in {quoted(self.ballots.name)}"
                f", but row {column.whole.index[uneven[0]]} does not."
            )
        return found.values

    @cached_property
    def votes(self) -> Votes:
        return count_votes(self.items(self.ballots))

    def by_row(self, of_questions: Array) -> Array:
        return of_questions[self._question] if self.questions else of_questions

    def with_votes(self, sheet: Sheet, grading: tuple[str | None, str]) -> Sheet:
        source, are_clusters = self.ballots.name, self.ballots is not self.texts
        entropy = "semantic-entropy" if are_clusters else "vote-entropy"
        share = Derivation("vote-share", source, "probability", *grading)
        doubt = Derivation(entropy, source, "uncertainty", *grading)
        sheet = sheet.deriving(share, self.by_row(self.votes.share))
        note = f"Samples agree, for {listed([share.name, entropy])}, where {quoted(source)} does."
        return sheet.deriving(doubt, self.by_row(self.votes.entropy)).noting(note)

    def one_row_a_question(self, sheet: Sheet) -> Sheet:
        if not self.questions:
            return sheet
        first, lengths = self.votes.first, self.votes.ballots.lengths
        kept = self._rows[np.where(first < 0, lengths.cumsum() - lengths, first)]
        return sheet.take(np.sort(kept)).noting(
            f"The rows are samples for {len(kept):,} questions, told apart by "
            f"{listed(c.name for c in self.questions)}. Each keeps the first row of its majority."
        )


def holds_answers(column: Column) -> bool:
    """Whether each cell is a list of plain values."""
    if not lists.holds_sequences(column.whole):
        return False
    items, _ = lists.flattened(column.whole.dropna().head(1))
    return not isinstance(items.dtype, pd.ArrowDtype)


def texts_in(column: Column, *, are_lists: bool) -> Ragged:
    """Each row's one value, or its list of them."""
    whole = column.whole
    items, lengths = lists.flattened(whole) if are_lists else (whole, np.ones(len(whole), np.intp))
    items = text_of(items) if isinstance(items.dtype, pd.ArrowDtype) else items
    return Ragged(items.to_numpy(object), lengths)


def _may_score(column: Column) -> bool:
    is_other = names.is_called(column.name, "setting") or is_grade(column.name)
    return bool(names.scale_hint(column.name)) or (column.is_fractional and not is_other)


def _questions(columns: Profile, options: ReadOptions) -> list[Column]:
    """The ids that repeat, and what else sets one question's samples apart, such as their model."""
    ids = [c for c in columns if names.is_id(c.name) or names.is_item(c.name)]
    ids = (
        [columns[options.id]] if options.id else [c for c in ids if not names.has(c.name, "sample")]
    )
    ids = [c for c in ids if not c.is_list and 1 < c.whole.nunique() <= len(c.whole) / 1.5]
    apart = [c for c in columns if names.is_called(c.name, "model", "setting")]
    return ids and ids + apart + columns.named([options.model_by] if options.model_by else [])
