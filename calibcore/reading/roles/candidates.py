"""The columns of a table that may be outcomes or predicted classes, and their ranks."""

from collections import defaultdict
from functools import cached_property

from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.reading import vocabulary as names
from calibcore.reading.roles.follow_up_names import is_event_flag, is_follow_up
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust

_MOST_CLASSES = 2_000
_MOST_COMPARED = 12
_MOST_STATUSES = 8


class Candidates:
    def __init__(self, columns: Profile, free: list[Column], options: ReadOptions) -> None:
        """`free` are the columns that have no role yet."""
        self.columns, self.free, self.options = columns, free, options
        try:
            self.given = columns.named(options.label)
        except InputError:
            if options.need_labels:
                raise
            self.given = []

    def trust(self, column: Column) -> Trust:
        if column in self.given:
            return Trust.CERTAIN
        if self.options.follow_up and column.is_verdict:  # A follow-up time is for an event.
            return Trust.DOUBTFUL
        trust = names.label_trust(column.name)
        if column.holds_verdicts and not names.is_predicted(column.name):
            return max(trust, Trust.USUAL)
        if is_event_flag(column.name) and column.is_discrete and self.is_timed(column):
            return max(trust, Trust.VAGUE)
        is_grade = names.is_called(column.name, "grade")
        return Trust.NONE if is_grade and not column.is_indicator else trust

    def is_timed(self, label: Column) -> bool:
        """Whether a follow-up time goes with it, so that some of its values mean censored."""
        if self.options.follow_up is not None:
            return bool(self.options.follow_up)
        numbers = (c for c in self.free if is_follow_up(c.name, [label.name]) and c.is_numeric)
        return len(label.classes) <= _MOST_STATUSES and any(c.n_values > 2 for c in numbers)

    @cached_property
    def named(self) -> list[Column]:
        """The outcomes by their names or words, the surest first."""
        named = (c for c in self.free if self.trust(c) >= Trust.VAGUE)
        usable = (c for c in named if self.trust(c) >= Trust.USUAL or c.is_discrete or c.is_list)
        return self.given or sorted(usable, key=self.trust, reverse=True)

    def named_for(self, scores: Scores) -> list[Column]:
        """As toxic is for pred_toxic, and vit_correct for vit_conf."""
        alike = [] if scores.is_per_class else self._by_subject[names.subject_of(scores.name)]
        found = [c for c in alike if c.is_discrete and c.n_values <= 4]
        outputs = [c for c in found if self.given or names.score_strength(c.name)]
        return [column for column in found if column in self.given or column not in outputs]

    @cached_property
    def unnamed(self) -> list[Column]:
        """All the others. Where there may be no labels, a 0/1 column is as likely a feature."""
        if self.given or not self.options.need_labels:
            return []
        return [c for c in self.discrete if c not in self.named and c not in self.predictions]

    @cached_property
    def discrete(self) -> list[Column]:
        return [
            column
            for column in self.free
            if column.is_discrete and not names.is_id(column.name)
            if column.n_values <= min(_MOST_CLASSES, max(column.n_sampled * 0.7, 20))
        ]

    @cached_property
    def class_labels(self) -> list[Column]:
        """Columns whose values may name class columns."""
        named = [c for c in self.named if c.is_discrete and not c.is_verdict]
        if usual := [column for column in named if self.trust(column) >= Trust.USUAL]:
            return usual if len(self.given) < 2 else []
        others = [c for c in self.discrete if c not in named and not c.is_verdict]
        return named + sorted(others, key=lambda column: not column.is_text)[:_MOST_COMPARED]

    @cached_property
    def predictions(self) -> list[Column]:
        """Beside true_label, a pipeline's own "label" or "answer" is what it predicted."""
        if (given := self.options.predicted) is not None:
            return [self.columns[given]] if given else []
        has_truth = any(names.label_rank(column.name) == 0 for column in self.named)
        return [
            column
            for column in self.free
            if (names.is_predicted(column.name) and not names.scale_hint(column.name))
            or (has_truth and names.key(column.name) in ("label", "answer"))
            if column.is_discrete
        ]

    def predictions_of(self, label: Column, scores: Scores) -> list[Column]:
        """Those named as predictions, and any others that hold the label's classes."""
        found = self.predictions
        if self.options.predicted is not None:
            return found
        # Not every pair of a wide table's columns can be tried.
        others = self.discrete if len(self.discrete) <= _MOST_COMPARED else [*found, *self.named]
        found = [*found * (label in self.named), *(c for c in others if c.is_among(label))]
        found = [c for c in dict.fromkeys(found) if c not in (label, *scores.columns)]
        own = names.own_words(scores.name)
        return [c for c in found if own and names.own_words(c.name) == own] or found

    def resolved(self, label: Column) -> str | None:
        """Forecasting sites fill in a question's resolution before they flag it as resolved."""
        others = self.free if names.key(label.name) == "resolution" else []
        return next((c.name for c in others if names.is_called(c.name, "resolved")), None)

    @cached_property
    def _by_subject(self) -> dict[frozenset[str], list[Column]]:
        found = defaultdict(list)
        for column in self.free:
            if subject := names.subject_of(column.name):
                found[subject].append(column)
        return found
