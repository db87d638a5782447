"""The roles that a person can give a column, and the reading options that each one sets.

The choices are finer than the reader's roles: a weight may be a sampling weight or a count.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole, Roles


class Choice(NamedTuple):
    title: str
    option: str
    """The field of `ReadOptions` that names the columns with this role."""
    is_shared: bool = False
    """Whether a column joins the others with this role, or else takes their place."""


CHOICES = {
    "outcome": Choice("Outcome", "label"),
    "score": Choice("Score", "score", is_shared=True),
    "group": Choice("Group", "group", is_shared=True),
    "unused": Choice("Unused", "ignore", is_shared=True),
    "class-score": Choice("Class score", "classes", is_shared=True),
    "prediction": Choice("Predicted class", "predicted"),
    "task": Choice("Task name", "task_by"),
    "model": Choice("Model name", "model_by"),
    "subject": Choice("Subject", "cluster"),
    "date": Choice("Date", "time"),
    "follow-up": Choice("Follow-up time", "follow_up"),
    "split": Choice("Train or test", "split_by"),
    "weight": Choice("Sampling weight", "weight"),
    "count": Choice("Count of cases", "count"),
    "events": Choice("Count of events", "events"),
    "class-outcome": Choice("Outcome of one class", "label", is_shared=True),
    "id": Choice("Case id", "id"),
    "member": Choice("Ensemble member", "member"),
    "tokens": Choice("Token log-probabilities", "tokens"),
    "samples": Choice("Sampled answers", "samples"),
    "ranking": Choice("Rank, higher is surer", "ranking", is_shared=True),
    "uncertainty": Choice("Rank, lower is surer", "uncertainty", is_shared=True),
}
SCORES = ("score", "class-score")
OUTCOMES = ("outcome", "class-outcome")
CONTEXT = ("group", "unused")

_LEADING = 10
"""So many columns of each role come first, as a table may have a thousand scores."""
_UNSET = ReadOptions()
# What was said about an option's columns does not hold for others.
_ABOUT = {
    "label": ("outcome", "positive", "missing_label", "first_label"),
    "score": ("meaning", "survival"),
    "classes": ("class_names", "first_label", "multi_label"),
    "time": ("date_format",),
    "follow_up": ("horizon",),
}


class Line(NamedTuple):
    role: str | None = None
    """A key of `CHOICES`, "input" for what another was derived from, or None if undecided."""
    reason: str = ""


def lines_as_read(roles: Roles, options: ReadOptions) -> dict[str, Line]:
    """The table of roles of a file that was read."""
    finer: dict[str | None, str] = {}
    finer |= dict.fromkeys(roles.named("score") + roles.named("outcome"), "input")
    finer |= dict.fromkeys(roles.label_columns, "outcome")
    finer |= dict.fromkeys(roles.score_columns, "score")
    for model in roles.models:
        if model.is_per_class or model.item is not None:
            finer |= dict.fromkeys(model.scores, "class-score")
    if any(model.task or len(model.label) > 1 for model in roles.models):
        finer |= dict.fromkeys(roles.label_columns, "class-outcome")
    for signal in roles.rankings:
        finer[signal.scores[0]] = "uncertainty" if signal.is_negated else "ranking"
    finer |= {options.id: "id", options.tokens: "tokens", options.samples: "samples"}
    finer |= {roles.count: "count", roles.events: "events", roles.member: "member"}
    return {c.name: Line(finer.get(c.name, c.role), c.reason) for c in roles.columns}


def lines_so_far(
    names: Iterable[str], decided: Sequence[ColumnRole], options: ReadOptions
) -> dict[str, Line]:
    """The table of a file that was refused: the reader's roles, under those that were chosen."""
    lines = dict.fromkeys(names, Line())
    for column in decided:
        # A comparison is no column of the file, and those that it compares are only its inputs.
        if column.name != options.outcome:
            is_input = options.outcome and column.role == "outcome"
            lines[column.name] = Line("input" if is_input else column.role, column.reason)
    for role, choice in CHOICES.items():
        if role != "class-outcome" or len(options.label) > 1:
            stated = lines.keys() & _columns_in(options, choice.option)
            lines |= dict.fromkeys(stated, Line(role, "You chose this."))
    return lines


def leading_first(lines: Mapping[str, Line]) -> list[str]:
    """The outcome, the scores and whatever else shapes the figures, and then the rest.

    >>> leading_first({"age": Line("group"), "day": Line("date"), "p": Line("score")})
    ['p', 'day', 'age']
    """
    seen = Counter[str | None]()

    def rank(name: str) -> tuple[bool, bool]:
        seen[role := lines[name].role] += 1
        is_minor = role is None or role in CONTEXT or seen[role] > _LEADING
        return is_minor, not is_minor and role not in (*OUTCOMES, *SCORES)

    return sorted(lines, key=rank)


def with_role(
    options: ReadOptions, lines: Mapping[str, Line], names: Sequence[str], role: str
) -> ReadOptions:
    """The options under which the columns `names` have `role`, and give up those they had.

    >>> lines = {"y": Line("outcome"), "p": Line("score"), "q": Line("unused")}
    >>> with_role(ReadOptions(ignore=("q",)), lines, ["q"], "score").as_arguments()
    ['--score', 'p', '--score', 'q']
    """
    moved, changes = set(names), dict[str, Any]()
    left = {lines[name].role for name in names}

    def holders(*roles: str) -> set[str]:
        return {name for name, line in lines.items() if line.role in roles}

    def assign(option: str, columns: set[str]) -> None:
        ordered = tuple(name for name in lines if name in columns)
        is_list = getattr(_UNSET, option) == ()
        # An empty name keeps the reader from finding the column again.
        changes[option] = ordered if is_list else next(iter(ordered), "")

    def forget(option: str) -> None:
        changes.update({name: getattr(_UNSET, name) for name in _ABOUT.get(option, ())})

    def present(role: str) -> set[str]:
        """Groups and unused columns add to what the reader finds; other roles replace it."""
        stated = _columns_in(options, CHOICES[role].option)
        return stated if role in CONTEXT else holders(role) | stated

    for other, choice in CHOICES.items():
        if other != role and moved & (held := present(other)):
            assign(choice.option, held - moved)
            if held <= moved:
                forget(choice.option)
    choice = CHOICES[role]
    staying = present(role) if choice.is_shared else set()
    if role in SCORES:
        # Scores are all of one kind. A change to one of them turns the rest with it.
        rival = SCORES[1 - SCORES.index(role)]
        staying |= holders(rival) if rival in left else set()
        assign(CHOICES[rival].option, set())
        forget(CHOICES[rival].option)
    elif not choice.is_shared or not staying:
        forget(choice.option)
    assign(choice.option, staying | moved)
    return replace(options, **changes)


def _columns_in(options: ReadOptions, option: str) -> set[str]:
    value = getattr(options, option)
    return set(value) if isinstance(value, tuple) else {value} if value else set()
