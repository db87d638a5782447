"""What to say where no column can be the scores, or none can be the outcome."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from calibcore.core.phrases import listed, quoted
from calibcore.numerics.arrays import Floats
from calibcore.reading import vocabulary as names
from calibcore.reading.empty_columns import is_empty
from calibcore.reading.questions import LABELS_ADVICE, Ambiguity, Answer, MissingRole
from calibcore.reading.roles import evidence
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.pairing import chance_that
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores

_MOST_COMPARED = 40
_MOST_STATEMENTS = 3
_ALMOST_EXACT = 0.45
"""The scores were worked out from a comparison that they separate with an AUROC above 0.95."""


def without_scores(table: Candidates) -> MissingRole:
    problem = "No column holds scores that can be read as probabilities of an outcome."
    for column in (column for column in table.free if names.is_meant_for_scores(column.name)):
        if is_empty(column.whole):
            problem = "No other column is named like a score."
        elif column.is_indicator:
            problem = f"{quoted(column.name)} holds only {listed(column.classes)}, as labels do."
        elif column.is_text and not column.is_numeric:
            problem = f"{quoted(column.name)} must hold numbers, not {listed(column.classes, 3)}."
    return MissingRole(f"{problem} {_shown(table)}")


def without_outcomes(scores: Scores, table: Candidates) -> Ambiguity:
    verdict = next((column for column in table.named if column.is_verdict), None)
    if verdict and scores.columns[0].is_list and names.has(scores.name, "log-probability"):
        return Ambiguity(
            f"Does {quoted(scores.name)} hold the log-probabilities of each answer's tokens? If "
            "they are for the options, add a column with the true class.",
            [Answer("Yes, one for each token", {"tokens": scores.name})],
        )
    if verdict and scores.is_per_class:
        return MissingRole(
            f"{quoted(verdict.name)} says whether an answer was right, but scores for each class "
            "need a column with the true class. Add one, or choose a score column with the "
            "confidence of the answer."
        )
    problem = f"No column holds true outcomes that {listed(scores.model.scores, 3)} could be for."
    if answers := _statements(scores, table):
        return Ambiguity(f"{problem} {_shown(table)} Is the event one of these?", answers)
    return MissingRole(f"{problem} {_shown(table)} {LABELS_ADVICE}")


def _shown(table: Candidates) -> str:
    return f"The columns are {listed((column.name for column in table.columns), 40)}."


def _statements(scores: Scores, table: Candidates) -> list[Answer]:
    """The comparisons that the scores predict, those that they fit best first."""
    if len(scores.columns) > 2 or scores.columns[0].is_list:
        return []
    first = Scores(scores.columns[0].name, scores.columns[:1], scores.trust)
    others = [c for c in table.free if c.is_numeric and c not in scores.columns]
    found = {
        text: evidence.of_scores(first.probabilities, np.where(np.isnan(lead), -1, lead > 0))
        for text, lead in _comparisons(others[:_MOST_COMPARED])
    }
    shown = [text for text, own in found.items() if own.is_related]
    shown = [text for text in shown if found[text].separation < _ALMOST_EXACT]
    return [
        Answer(chance_that(first, text), {"outcome": text, "score": (first.name,)})
        for text in sorted(shown, key=lambda text: found[text].misfit)[:_MOST_STATEMENTS]
    ]


def _comparisons(columns: list[Column]) -> Iterator[tuple[str, Floats]]:
    """Each statement, with numbers that are positive where it holds.

    It compares two counts that are named alike, as two teams' points are, or cuts partial credit.
    """
    for left, right in permutations([c for c in columns if not c.is_fractional], 2):
        ours, theirs = set(names.words(left.name)), set(names.words(right.name))
        if ours & theirs and len(ours ^ theirs) == 2 and not left.is_indicator:
            yield f"{left.name} > {right.name}", left.numbers - right.numbers
    for column in columns:
        is_other = names.has(column.name, "model") or names.scale_hint(column.name)
        if column.is_partial_credit and not is_other:
            yield f"{column.name} >= 0.5", column.numbers - np.nextafter(0.5, 0)
