"""Which classes, columns, pairs and periods a model's search covers."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from calibcore.core.dataset import Dataset
from calibcore.core.roles import Roles
from calibcore.core.view import TOP_LABEL
from calibcore.diagnostics.finding import FindingKind, Search, SearchOptions
from calibcore.diagnostics.groups import (
    GroupedAs,
    Grouping,
    distinct_readings,
    group_codes,
    group_columns,
    grouping,
)
from calibcore.diagnostics.periods import Period, chosen_period, periods
from calibcore.diagnostics.search.axes import Axis, Factor

_MOST_PAIRED_COLUMNS = 12
_MOST_PAIR_CELLS = 600


@dataclass(frozen=True, eq=False)
class Plan:
    axes: list[Axis]
    """The predicted class first, if there is one."""
    class_share: float
    """The share of the false-alarm rate for the tests of each class against the rest, if any."""
    scope: Search


def groups_of(dataset: Dataset, column: str, reading: GroupedAs | Period) -> Grouping:
    if reading in ("codes", "ranges"):
        return grouping(dataset, column, reading)
    groups = periods(dataset, reading)
    assert groups is not None
    return groups


def plan(dataset: Dataset, model: str, view_name: str, options: SearchOptions) -> Plan:
    def factor(column: str, reading: GroupedAs | Period) -> Factor:
        groups = groups_of(dataset, column, reading)
        return Factor(column, reading, groups, group_codes(dataset, model, groups))

    def n_present(factor: Factor) -> int:
        """How many of its groups have rows that count, the missing aside."""
        mass = np.bincount(factor.codes, predictions.mass)
        return int(np.count_nonzero(mass[: len(factor.groups.labels) - 1]))

    predictions, columns = dataset.models[model], _columns(dataset, model, options)
    roles = dataset.roles if options.columns is None else Roles()
    classes, times = list[Factor](), list[Factor]()
    period: Period = "month"
    has_every_class = predictions.kind == "multiclass" and view_name == TOP_LABEL
    if has_every_class:
        groups = Grouping.of(predictions.predicted, list(predictions.classes), [])
        classes = [Factor("predicted class", "codes", groups, groups.codes)]
    elif predictions.kind == "confidence" and dataset.predicted_column is not None:
        classes = [factor(dataset.predicted_column, "codes")]
    if dataset.roles.time is not None:
        period = chosen_period(dataset, options.period)
        times = [time] if n_present(time := factor(dataset.roles.time, period)) > 1 else []
    ways = [[factor(name, way) for way in _readings(dataset, name, options)] for name in columns]
    pairs = [
        pair
        for pair in combinations([column[0] for column in ways[:_MOST_PAIRED_COLUMNS]], 2)
        if len(pair[0].coarse_cuts) * len(pair[1].coarse_cuts) <= _MOST_PAIR_CELLS
    ]
    # The false-alarm rate is shared in these proportions, and evenly among tasks and in a family.
    families: list[tuple[FindingKind, float, list[tuple[Factor, ...]]]] = [
        ("class", 2, [(each,) for each in classes]),
        ("time", 5, [(each,) for each in times]),
        ("group", 9, [(way,) for column in ways for way in column]),
        ("group", 4, list(pairs)),
    ]
    total = has_every_class + sum(share for _, share, members in families if members)
    total *= dataset.n_tasks
    axes = [
        Axis(kind, factors, share / total / len(members))
        for kind, share, members in families
        for factors in members
    ]
    scope = Search(
        n_classes=len(predictions.classes) if has_every_class else sum(map(n_present, classes)),
        columns=columns,
        n_pairs=len(pairs),
        n_periods=sum(map(n_present, times)),
        period=period,
        set_aside=roles.of_kind("leak"),
        unclear=roles.of_kind("unclear"),
        n_unexamined=len(roles.of_kind("unexamined")),
    )
    return Plan(axes, 1 / total if has_every_class else 0.0, scope)


def _columns(dataset: Dataset, model: str, options: SearchOptions) -> tuple[str, ...]:
    """In a long table, a column may have one value for each model."""
    if options.columns is not None:
        return tuple(dict.fromkeys(options.columns))
    names = group_columns(dataset)
    return tuple(n for n in names if np.ptp(group_codes(dataset, model, grouping(dataset, n))))


def _readings(dataset: Dataset, column: str, options: SearchOptions) -> tuple[GroupedAs, ...]:
    """Whole numbers are searched both ways, unless the user chose."""
    chosen = options.reading(column)
    return (chosen,) if chosen else distinct_readings(dataset, column)
