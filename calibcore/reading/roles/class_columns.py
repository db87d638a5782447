"""Find the columns that hold one model's score for each class, and the class that each is for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import commonprefix

import numpy as np

from calibcore.core.column_names import word_spans
from calibcore.core.labels import label_key
from calibcore.reading import outcomes
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.roles.profile import Column, stacked, sums_to_one
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust

_SEPARATORS = " _.-:=/([{}])'\""
_MOST_SEARCHED = 60


def family_of(columns: Sequence[Column], sheet: Sheet | None = None) -> Scores:
    """From columns that are known to belong together."""
    titles = [column.name for column in columns]
    if len(columns) == 1:
        listed = sheet.class_names if sheet else ()
        classes = listed if len(listed) == columns[0].numbers.shape[-1] else ()
        return Scores(titles[0], columns, Trust.NONE, classes)
    for name, named in sheet.named_classes.items() if sheet else ():
        if named.keys() == set(titles):
            return Scores(name, columns, Trust.NONE, tuple(map(named.__getitem__, titles)), False)
    prefix = _shared_prefix(titles)
    suffix = _shared_suffix([title[len(prefix) :] for title in titles])
    classes = tuple(title[len(prefix) : len(title) - len(suffix)] for title in titles)
    if all(map(names.is_unnamed, titles)) and "0" not in classes:
        return Scores("", columns, Trust.NONE)
    return Scores((prefix + suffix).strip(_SEPARATORS), columns, Trust.NONE, classes)


def coverage(family: Scores, label: Column) -> float:
    """The share of a column's values that name one of the classes."""
    if not family.classes or not label.classes:
        return 0.0
    found = label.levels
    is_class = [at is not None for at in outcomes.class_positions(found, family.model)]
    return min(float(found.sizes[is_class].sum()) / sum(label.classes.values()), 1)


def find_families(columns: list[Column], labels: Sequence[Column], sheet: Sheet) -> list[Scores]:
    """Every model with a score for each class. `labels` are the columns that may name classes."""
    by_name = {column.name: column for column in columns}
    found = [family_of([c], sheet) for c in columns if _is_score_list(c, columns)]
    for named in sheet.named_classes.values():
        if len(named) > 1 and named.keys() <= by_name.keys():
            found.append(family_of([by_name[name] for name in named], sheet))
    taken = {column for family in found for column in family.columns}
    numeric = [
        column
        for column in columns
        if column.is_numeric and column not in taken and not names.is_id(column.name)
        if not (names.names_an_outcome(column.name) and column.is_indicator)
        if not (names.has(column.name, "feature") and column.n_values == 1)  # A learning rate.
    ]
    indicators = [column for column in columns if column.kind != "O" and column.is_indicator]
    groups = {tuple(group) for group in _groups(numeric, labels) if len(group) > 1}
    fits = {family: _fit(family, labels, indicators) for family in map(family_of, groups)}
    for family in sorted(filter(fits.get, fits), key=lambda f: (fits[f], f.model.scores))[::-1]:
        if taken.isdisjoint(family.columns):
            found.append(family)
            taken.update(family.columns)
    return [replace(family, trust=_trust(family, labels)) for family in found]


def one_hot_columns(family: Scores, indicators: Sequence[Column]) -> list[Column]:
    """The 0/1 columns that mark the true class, in the family's order; none if there are none."""
    others = [c for c in indicators if c not in family.columns and not names.is_predicted(c.name)]
    if len(family.columns) < 2 or len(others) < len(family.columns):
        return []
    by_words = {names.own_words(column.name): column for column in others}
    linked = [by_words.get(names.own_words(column.name)) for column in family.columns]
    by_key = {label_key(column.name): column for column in others}
    options = [linked, [by_key.get(label_key(name)) for name in family.classes]]
    options += [[*in_class_order(group, family)] for group in _affix_groups(others)]
    whole = ([*dict.fromkeys(filter(None, option))] for option in options)
    return next((o for o in whole if len(o) == family.size and sums_to_one(stacked(o))), [])


def in_class_order(columns: Sequence[Column], family: Scores) -> list[Column]:
    """Columns that are named for a family's classes, in its order; none if they are not."""
    if len(columns) != len(family.classes):
        return []
    by_class = dict(zip(_telling_words([c.name for c in columns]), columns, strict=True))
    wanted = _telling_words(family.classes)
    is_whole = len(by_class) == len(columns) and set(wanted) == set(by_class)
    return [by_class[words] for words in wanted] if is_whole else []


def _telling_words(titles: Sequence[str]) -> list[frozenset[str]]:
    words = [frozenset(names.words(title)) for title in titles]
    shared = frozenset.intersection(*words)
    return [own - shared for own in words]


def _trust(family: Scores, labels: Sequence[Column]) -> Trust:
    """Features can be shares that sum to 1, too."""
    strength = names.score_strength(family.name)
    is_worded = not all(name.isdigit() for name in family.classes)
    is_whole = sums_to_one(stacked(family.columns))
    if is_worded and any(label.is_text and coverage(family, label) > 0.5 for label in labels):
        return Trust.USUAL if strength or is_whole or not family.name else Trust.NONE
    if strength == 2 or (strength and is_whole):
        return Trust.USUAL
    is_bare = not is_worded and (not family.name or names.is_unnamed(family.columns[0].name))
    return Trust.VAGUE if strength or is_bare or not family.is_ordered else Trust.NONE


def _is_score_list(column: Column, columns: list[Column]) -> bool:
    name = column.name
    if (
        not column.is_list
        or names.has(name, "token", "embedding")
        or names.label_rank(name) is not None
    ):
        return False
    if not column.has_numbers or column.numbers.shape[1] < 2:
        return False
    if not column.is_fractional:
        return names.score_strength(name) == 2 or name == "scores"
    if names.score_strength(name) or sums_to_one(column.numbers):
        return True
    return not any(other.is_fractional for other in columns if other is not column)


def _affix_groups(columns: Sequence[Column]) -> list[list[Column]]:
    groups: dict[tuple[str, str], list[Column]] = defaultdict(list)
    for column in columns:
        for cut, _ in word_spans(column.name):
            groups[column.name[:cut], ""].append(column)
            groups["", column.name[cut:]].append(column)
    return [group for affix, group in groups.items() if any(affix) and len(group) > 1]


def _groups(numeric: list[Column], labels: Sequence[Column]) -> Iterator[list[Column]]:
    """Columns that share a part of their names, are named as the labels are, or sum to 1."""
    levels = {key for label in labels for key in label.levels.keys}
    fractions = [column for column in numeric if column.is_fractional]
    yield from ([c for c in fractions if test(c.name)] for test in (str.isdigit, names.is_unnamed))
    yield [c for c in numeric if label_key(c.name) in levels and c not in labels]
    # A class that a model is always sure about has only 0 and 1 in its column.
    usable = [c for c in numeric if c.is_fractional or c.is_indicator or names.scale_hint(c.name)]
    for group in _affix_groups(usable):
        pairs = zip(group, family_of(group).classes or [""] * len(group), strict=True)
        kept = [column for column, rest in pairs if label_key(rest) in levels or _is_class(rest)]
        yield from (kept, [column for column in kept if column.is_fractional])
    shares = [column for column in fractions if column.share_in_unit > 0.9]
    with_certain = [c for c in numeric if c in shares or (c.is_indicator and c not in labels)]
    summing = (fractions, shares, *map(_making_a_whole, (shares, with_certain)))
    yield from (group for group in summing if group and sums_to_one(stacked(group)))


def _making_a_whole(pool: list[Column]) -> list[Column]:
    """Least squares finds the columns that sum to 1, whatever their names."""
    if not 2 < len(pool) <= _MOST_SEARCHED:
        return []
    matrix = np.nan_to_num(stacked(pool)).clip(0, 1).astype(np.float64)
    weights = np.linalg.lstsq(matrix, np.ones(len(matrix)))[0]
    return [column for column, weight in zip(pool, weights, strict=True) if weight > 0.3]


def _is_class(rest: str) -> bool:
    """Whether what follows a prefix such as prob_ may name a class, as max and std do not."""
    first = "".join(names.words(rest)[:1])
    is_summary = first in ("max", "min", "top", "mean", "sum", "label", "class", "true", "correct")
    return not (
        is_summary or names.has(first, "statistic", "confidence", "probability", "predicted")
    )


def _fit(
    family: Scores, labels: Sequence[Column], indicators: Sequence[Column]
) -> tuple[bool, float, float, int] | None:
    """How well a group fits as class columns, for choosing among overlapping ones."""
    columns, strength = family.columns, names.score_strength(family.name)
    # A lone column of fractions beside columns of 0 and 1 cannot make up a whole.
    is_fractional = sum(column.is_fractional for column in columns) > 1
    counts_other_things = "top" in names.words(family.name) or names.ends_in(family.name, "repeat")
    if counts_other_things or not (is_fractional or strength == 2):
        return None
    label = max(labels, key=lambda label: coverage(family, label), default=None)
    covered = coverage(family, label) if label else 0.0
    if sums_to_one(matrix := stacked(columns)):
        # Where a tiny column is within the tolerance either way, the exact sum decides.
        exact = float(np.mean(abs(np.nansum(matrix, axis=1) % 99 - 1) < 1e-3))
        is_plausible = strength or covered or len(matrix) > 8 or exact == 1
        # A cost or an error rate that is 1 minus the score is not the other class.
        is_mixed = len({names.score_strength(column.name) > 0 for column in columns}) > 1
        is_plausible = is_plausible and (covered or len(columns) > 2 or not is_mixed)
        return (True, covered, exact, len(columns)) if is_plausible else None
    is_bare = family.name.lower() in ("", "class")
    is_spelled = label and label.is_text and covered > 0.99 and len(label.classes) == len(columns)
    fits = (strength or is_bare or is_spelled) and _are_classes(family, labels, indicators, covered)
    return (False, covered, 0, len(columns)) if fits else None


def _are_classes(
    family: Scores, labels: Sequence[Column], indicators: Sequence[Column], covered: float
) -> bool:
    """For columns that do not sum to 1, which may as well be several models or labels."""
    size, is_in_unit = len(family.columns), all(c.share_in_unit == 1 for c in family.columns)
    marked = {names.own_words(column.name) for column in indicators} - {frozenset()}
    if all(names.own_words(column.name) in marked for column in family.columns):
        return not is_in_unit and bool(one_hot_columns(family, indicators))
    # Features are numbered too, but there are seldom about as many labels as features.
    has_many = any(len(label.classes) > max(min(size / 2, 10), 2) for label in labels)
    if covered > 0.5:
        return has_many or (covered > 0.99 and (size == 2 or not is_in_unit))
    is_logit = names.scale_hint(family.name) in ("logit", "log-probability")
    is_named = names.score_strength(family.name) == 2 and not names.is_confidence(family.name)
    if has_many:
        return size > 2 and (is_named or not family.classes)
    is_bare = not family.classes and not is_in_unit and (size == 2 or not labels)
    return is_bare or (is_logit and ({"0", "1"} <= {*family.classes} or not labels))


def _shared_prefix(titles: list[str]) -> str:
    common = commonprefix(titles)  # noqa: RUF071
    for size in range(min(len(common), min(map(len, titles)) - 1), 0, -1):
        is_role = names.key(common[:size]) in names.ROLE_WORDS and size > 3
        is_cut = all(size in dict(word_spans(title)) for title in titles)
        if is_cut or (is_role and common[size - 1].isalpha()):
            return common[:size]
    return ""


def _shared_suffix(titles: list[str]) -> str:
    common = commonprefix([title[::-1] for title in titles])[::-1]  # noqa: RUF071
    common = common[max(len(common) - min(map(len, titles)) + 1, 0) :]
    starts = [at for at, character in enumerate(common) if character in _SEPARATORS]
    suffix = common[starts[0] :] if starts else ""
    # In top_left and bottom_left, the ending is part of the class's name.
    is_role = names.score_strength(suffix) or names.names_an_outcome(suffix)
    return suffix if is_role or names.scale_hint(suffix) or not names.words(suffix) else ""
