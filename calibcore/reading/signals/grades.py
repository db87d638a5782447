"""Whether each answer was right: as the file grades it, or else as its text compares."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibcore.core.phrases import counted, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.numerics.arrays import Array, Floats
from calibcore.reading import values
from calibcore.reading.formats import lists
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.outcome_words import LETTER_GRADES, outcome_of
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.signals import names
from calibcore.reading.signals.samples import Samples, holds_answers, texts_in
from calibcore.reading.stated_outcome import cut_off_question
from calibcore.reading.vocabulary import is_called
from calibcore.signals.answers import Matches, plain_answers
from calibcore.signals.ragged import Ragged
from calibcore.signals.votes import shared_grade

MAJORITY_RIGHT, RESPONSE_RIGHT = "majority-correct", "response-correct"

_ADVICE = "Add a column 'correct' with a grade for each, or choose one with --label COL."


class Grading(NamedTuple):
    label: str | None = None
    """None, with no fault, leaves it to be looked for as any score's outcome is."""
    fault: str = ""


def grades_in(cells: Array | pd.Series) -> Floats:
    """1 for right and 0 for wrong, however they are written, and otherwise NaN."""
    found = values.levels(pd.Series(cells))
    grades = [LETTER_GRADES.index(k) if k in LETTER_GRADES else outcome_of(k) for k in found.keys]
    return np.array([*grades, None], float)[found.codes]


class Grader:
    def __init__(self, columns: Profile, options: ReadOptions, samples: Samples | None) -> None:
        self.samples, self.options = samples, options
        free = [c for c in columns if c.name not in (MAJORITY_RIGHT, RESPONSE_RIGHT)]
        given = [c for c in free if c.name in options.label]
        ranks = {c: rank for c in free if (rank := names.truth_rank(c.name)) is not None}
        is_stated = options.outcome or any(c.is_list and c.share_in_unit == 1 for c in given)
        self.grades = given if is_stated else _grades(given or free)
        keys = [c for c in given or ranks if c not in self.grades and not c.is_verdict]
        # A 0/1 label beside the answer may be a grade.
        self.keys = sorted(keys, key=lambda column: (column.is_indicator, ranks.get(column)))
        said = [c for c in free if is_called(c.name, "response")]
        said += [c for c, rank in ranks.items() if rank == 2 and c not in self.keys[:1]]
        self.response = next(iter(said), None)

    @property
    def judge(self) -> Column | None:
        """The one grade of answers in free text, which comparing them with a key would miss."""
        said = self.response
        is_free = said and said.is_text and said.n_values > max(said.n_sampled / 2, 30)
        judges = [c for c in self.grades if names.is_grade(c.name) and not c.is_list]
        return judges[0] if is_free and len(judges) == 1 else None

    def of_responses(self, sheet: Sheet) -> tuple[Sheet, Grading]:
        if self.options.predicted:
            return sheet, Grading()
        if single := [c for c in self.grades if not holds_answers(c)]:
            return sheet, Grading(single[0].name if len(single) == 1 else None)
        if self.response is None:
            return sheet, Grading()
        said = texts_in(self.response.whole).values
        if self.grades and self.samples and self.samples.texts:
            each = self.samples.items(self.samples.texts)
            is_same = plain_answers(each.values) == plain_answers(said)[each.owners]
            return self._by_samples(sheet, RESPONSE_RIGHT, Ragged(is_same, each.lengths))
        return self._by_text(sheet, RESPONSE_RIGHT, said, quoted(self.response.name))

    def of_votes(self, sheet: Sheet) -> tuple[Sheet, Grading]:
        samples = self.samples
        assert samples is not None
        if self._of_each_sample:
            return self._by_samples(sheet, MAJORITY_RIGHT, samples.votes.ballots)
        if self.grades and not (samples.texts and self._is_graded_by_text()):
            note = "The samples have no grades of their own, so the row's grade judges their vote."
            return sheet.noting(note), self.of_responses(sheet)[1]
        subject = f"the majority of {quoted((samples.texts or samples.ballots).name)}"
        if not (self.keys and samples.texts):
            lack = "a right answer" if samples.texts else "the samples' text"
            return sheet, Grading(fault=f"Nothing can grade {subject} without {lack}. {_ADVICE}")
        majority = np.append(samples.beside(samples.texts), [""])[samples.votes.first]
        return self._by_text(sheet, MAJORITY_RIGHT, samples.by_row(majority), subject)

    @cached_property
    def _of_each_sample(self) -> list[Column]:
        is_long = self.samples and self.samples.questions
        return [column for column in self.grades if is_long or holds_answers(column)]

    def _is_graded_by_text(self) -> bool:
        """Whether comparing texts gives the file's very grades, and so can grade other answers."""
        if not (self.response and self.keys):
            return False
        found = matches(texts_in(self.response.whole).values, self.keys[0].whole)
        return all(np.array_equal(found.right, grades_in(c.whole), True) for c in self.grades)

    def _by_samples(self, sheet: Sheet, name: str, chosen: Ragged) -> tuple[Sheet, Grading]:
        assert self.samples is not None
        column, *rivals = self._of_each_sample
        if rivals:
            answers = (Answer(quoted(c.name), {"label": (c.name,)}) for c in (column, *rivals))
            raise Ambiguity("Which column holds the samples' grades?", answers)
        cells = self.samples.beside(column)
        if (pd.to_numeric(cells, errors="coerce") % 1 > 0).any():
            raise cut_off_question(column.name)
        right = self.samples.by_row(shared_grade(chosen, grades_in(cells)))
        note = f"{quoted(name)} is from {quoted(column.name)}, for the samples with that answer."
        return sheet.with_column(name, right).noting(note), Grading(name)

    def _by_text(self, sheet: Sheet, name: str, said: Array, subject: str) -> tuple[Sheet, Grading]:
        if not self.keys:
            return sheet, Grading()
        found = {key: matches(said, key.whole) for key in self.keys}
        key, match = next(iter(found.items()))
        # The best match cannot simply win: it may be the model's own answer.
        others = (c for c in found if c is not self.response or name == MAJORITY_RIGHT)
        if rivals := [c for c in others if found[c].agreement > match.agreement]:
            raise Ambiguity(
                f"{quoted(key.name)} agrees with {subject} no more than by chance. Which column "
                "holds the right answers?",
                [Answer(c.name, {"label": (c.name,)}) for c in (*rivals, key)],
            )
        if key.is_indicator and np.isnan(grades_in(plain_answers(said))).mean() > 0.5:
            return sheet, Grading()  # The answers are not yes and no, so this may be their grade.
        if match.doubt and not (match.n_right and (self.options.label or self.grades)):
            fault = f"Comparing text with {quoted(key.name)} cannot grade {subject}."
            return sheet, Grading(fault=f"{fault} {match.doubt} {_ADVICE}")
        note = f"{quoted(name)} compares the text of {subject} with {quoted(key.name)}."
        if match.n_unsure:
            note += f" Partial matches count as wrong: {counted(match.n_unsure, 'row')}."
        return sheet.with_column(name, match.right).noting(note), Grading(name)


def _grades(columns: list[Column]) -> list[Column]:
    """Those that say right or wrong; or else those named like grades, which may be partial."""
    verdicts = [c for c in columns if c.is_verdict and c.is_discrete]
    marks = [c for c in columns if names.is_grade(c.name) or is_called(c.name, "grade")]
    partial = (c for c in marks if names.is_grade(c.name) and c.is_partial_credit)
    single = verdicts or [c for c in marks if c.is_indicator] or list(partial)
    return [*filter(holds_answers, marks), *single]


def matches(said: Array, key: pd.Series) -> Matches:
    are_lists = isinstance(key.dtype, pd.ArrowDtype) and lists.holds_sequences(key)
    return Matches.of(said, texts_in(key, are_lists=are_lists))
