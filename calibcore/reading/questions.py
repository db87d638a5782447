"""Refusals that the user can settle with one choice."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError

MOST_OFFERED = 8
NONE_OF_THESE = "None of these"
LABELS_ELSEWHERE = "The labels are in another file"
LABELS_ADVICE = "If the labels are in another file, give that file too."

_ABOUT_LABELS = {"label", "meaning", "positive", "outcome"}
_COLUMNS = _ABOUT_LABELS | {"score", "classes", "class_names", "predicted", "count"}


@dataclass(frozen=True)
class Answer:
    label: str
    changes: Mapping[str, Any]
    """Fields of `ReadOptions`."""

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        # Several columns can be asked about in turn.
        added = {"ranking", "uncertainty"} & self.changes.keys()
        longer = {name: getattr(options, name) + self.changes[name] for name in added}
        return replace(options, **{**self.changes, **longer})


class Ambiguity(InputError):
    """The file can be read in more than one way. The message gives the flags for each answer."""

    is_question = True
    """False where the file is at fault, and the answers are ways around that."""
    options: ReadOptions | None = None
    """Those that the answers add to, where they are not simply the ones that were given."""

    def __init__(self, question: str, answers: Iterable[Answer]) -> None:
        self.question = question
        self.answers = tuple(answers)
        super().__init__(question, self.answers)

    def __str__(self) -> str:
        lines = {
            shlex.join(answer.applied_to(ReadOptions()).as_arguments()): answer.label
            for answer in self.answers
        }
        if may_lack_labels(self.answers):
            lines["--labels FILE"] = LABELS_ELSEWHERE
        if self.is_question and any(_COLUMNS & answer.changes.keys() for answer in self.answers):
            lines["--label COL --score COL"] = NONE_OF_THESE
        width = min(max(map(len, lines), default=0), 32)
        return "\n".join([self.question, *(f"  {f:{width}}  {text}" for f, text in lines.items())])

    @property
    def cause(self) -> str:
        return self.question

    def prefaced(self, text: str) -> Self:
        longer = type(self)(f"{text} {self.question}", self.answers)
        longer.columns = self.columns
        return longer


class MissingRole(Ambiguity):
    """No column can be the scores, or none the outcome, so there is no answer to offer."""

    is_question = False

    def __init__(self, question: str, answers: Iterable[Answer] = ()) -> None:
        super().__init__(question, answers)

    def __str__(self) -> str:
        return f"{self.question}\n  --label COL --score COL  Choose the columns"


class InvalidRows(Ambiguity):
    """Some rows hold impossible values. The answers leave them out or mend them."""

    is_question = False


class UnmatchedIds(Ambiguity):
    """A file of labels has none of the scores' ids."""

    is_question = False


SKIP_INVALID = Answer("Leave those rows out", {"skip_invalid": True})


def may_lack_labels(answers: Iterable[Answer]) -> bool:
    """Whether a question could have come up because the column taken for the label is not one."""
    return any(_ABOUT_LABELS & answer.changes.keys() for answer in answers)


def first_rows(numbers: Sequence[int], count: int) -> str:
    shown = ", ".join(map(str, numbers[:5]))
    return f"{'row' if count == 1 else 'rows' if count <= 5 else 'first rows'} {shown}"
