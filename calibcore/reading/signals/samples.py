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

        def called(*kinds: str) -> list[Column]:
            return [c for kind in kinds for c in columns if names.is_called(c.name, kind)]

        found = called("clusters", "extracted") + (given or called("samples"))
        usable, questions = list(filter(holds_answers, found)), []
        if not usable:
            said = given or [c for c in called("samples", "response") if c.is_text]
            usable = called("clusters", "extracted") + said
            # Rows that have scores of their own are cases, and not votes.
            has_answers = said or called("extracted")
            if given or (has_answers and not has_scores and not any(map(_may_score, columns))):
                questions = _questions(columns, options)
            if given and not questions:
                raise InputError(
                    f"{quoted(given[0].name)} must hold lists, or have a row for each sample "
                    "beside a question's id that repeats. Choose that id with --id COL."
                )
            if not questions:
                return None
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
        found = texts_in(column.whole, are_lists=not self.questions)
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
        note = f"For {listed([share.name, entropy])}, samples agree if {quoted(source)} is the same"
        note += "." if are_clusters else ". A column 'cluster_ids' can join other wordings."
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


def texts_in(whole: pd.Series, *, are_lists: bool = False) -> Ragged:
    """Each row's one value, or its list of them."""
    items, lengths = lists.flattened(whole) if are_lists else (whole, np.ones(len(whole), np.intp))
    items = text_of(items) if isinstance(items.dtype, pd.ArrowDtype) else items
    return Ragged(items.to_numpy(object), lengths)


def _may_score(column: Column) -> bool:
    if names.is_called(column.name, "setting", "extracted") or is_grade(column.name):
        return False
    is_reply = names.is_called(column.name, "response") and not column.is_numeric
    return column.is_fractional or (names.is_meant_for_scores(column.name) and not is_reply)


def _questions(columns: Profile, options: ReadOptions) -> list[Column]:
    """The ids that repeat, and what else sets one question's samples apart, such as their model."""
    ids = [c for c in columns if names.is_called(c.name, "question") or c.name == options.id]
    ids = [c for c in ids if c.is_discrete and c.whole.nunique() <= len(c.whole) / 1.5]
    apart = [c for c in columns if names.is_called(c.name, "model", "setting")]
    return ids and ids + apart + columns.named([options.model_by] if options.model_by else [])
