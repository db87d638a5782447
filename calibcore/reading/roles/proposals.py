"""The columns that may be a model's scores, each with the rank that its name gives it."""

from dataclasses import replace

import numpy as np

from calibcore.core.phrases import quoted
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.reading import vocabulary as names
from calibcore.reading.empty_columns import is_empty
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.class_columns import family_of, find_families
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust


def given_scores(sheet: Sheet, given: list[Column], options: ReadOptions) -> list[Scores]:
    if options.classes and len(given) == 1 and not given[0].is_list:
        raise InputError(
            f"{quoted(given[0].name)} does not hold lists, so it cannot be the only class column. "
            "Name a column for each class, or give it as a score."
        )
    if options.classes and len(given) > 1 and any(column.is_list for column in given):
        raise InputError("A column of lists holds every class, so it must be given alone.")
    for column in given:
        if column.is_list and column.numbers.shape[1] < 2:
            raise InputError(f"{quoted(column.name)} does not hold a score for each class.")
    groups = [given] if options.classes else [[column] for column in given]
    found = [family_of(group, sheet) for group in groups]
    return [_as_told(replace(s, trust=Trust.CERTAIN), sheet, options) for s in found]


def proposed_scores(sheet: Sheet, table: Candidates) -> list[Scores]:
    """Every group of class columns and every other column of numbers, in the order of the file."""
    free = [column for column in table.free if column not in table.given]
    families = find_families(free, table.class_labels, sheet)
    taken = {column for family in families for column in family.columns}
    numeric = [c for c in free if c not in taken and c.is_numeric and not names.is_id(c.name)]
    is_alone = sum(column.is_fractional for column in free) == 1
    ranked = ((column, _trust(column, is_alone=is_alone)) for column in numeric)
    lone = [Scores(column.name, [column], trust) for column, trust in ranked if trust is not None]
    usual = [scores for scores in lone if scores.trust >= Trust.USUAL]
    # Class probabilities rank as high as the top-label confidence that was taken from them.
    families = [
        replace(family, trust=Trust.USUAL) if any(s.repeats(family) for s in usual) else family
        for family in families
    ]
    found = _demoted([*families, *lone], free)
    place = {column: at for at, column in enumerate(free)}
    found.sort(key=lambda scores: place[scores.columns[0]])
    return [_as_told(scores, sheet, table.options) for scores in found]


def _trust(column: Column, *, is_alone: bool) -> Trust | None:
    """For one column of numbers. None if they are labels or predicted classes."""
    name, strength = column.name, names.score_strength(column.name)
    if column.is_indicator:
        return Trust.VAGUE if strength == 2 else None
    if column.is_discrete and strength < 2 and names.label_trust(name) >= Trust.VAGUE:
        return None if not strength else Trust.VAGUE
    if strength == 2:
        is_certain = names.words(name)[0] == "y"
        is_belied = names.scale_hint(name) == "probability" and np.mean(column.numbers < 0) > 0.2
        return Trust.CERTAIN if is_certain else Trust.VAGUE if is_belied else Trust.USUAL
    if names.is_predicted(name) and not column.is_fractional:
        return None
    is_share = column.is_fractional and column.share_in_unit >= 0.99
    is_model = names.has(name, "model", "predicted") and not names.has(name, "statistic")
    if strength and (not names.own_words(name) or names.has(name, "percent") or is_model):
        return Trust.VAGUE
    if names.key(name) == "decisionscore" or (is_share and is_model):
        return Trust.VAGUE
    if names.has(name, "statistic") or (names.has(name, "feature") and not strength):
        return Trust.DOUBTFUL
    is_bare = is_alone and column.is_fractional and names.is_unnamed(name)
    return Trust.NONE if is_share or is_bare else Trust.DOUBTFUL


def _demoted(found: list[Scores], free: list[Column]) -> list[Scores]:
    """The other columns can show that a good name means something else."""
    keys = {names.key(column.name) for column in free}
    has_empty = any(names.is_meant_for_scores(c.name) and is_empty(c.whole) for c in free)

    def is_doubtful(scores: Scores) -> bool:
        name, is_usual = scores.name, scores.trust >= Trust.USUAL
        return (
            (names.has(name, "statistic") and names.without_statistics(name) in keys)
            or _knows_the_answer(scores, found)
            or (scores.is_constant and not is_usual and len(found) > 1)
            or (has_empty and scores.trust < Trust.VAGUE)
        )

    return [replace(s, trust=Trust.DOUBTFUL) if is_doubtful(s) else s for s in found]


def _knows_the_answer(scores: Scores, found: list[Scores]) -> bool:
    """conf_true may be another score's probability for whichever label turned out true."""
    if scores.is_per_class or not names.has(scores.name, "truth", "right"):
        return False
    fair = (s for s in found if s.rank is Trust.USUAL and not names.has(s.name, "truth", "right"))
    own = scores.probabilities
    return any(
        scores.repeats(other)
        or (not other.is_per_class and np.mean(own == other.probabilities) > 0.1)
        for other in fair
    )


def _as_told(scores: Scores, sheet: Sheet, options: ReadOptions) -> Scores:
    """With what the user or the file's format says about them."""
    if options.class_names and scores.is_per_class:
        if len(options.class_names) == scores.size:
            scores = replace(scores, classes=options.class_names)
        elif scores.trust is Trust.CERTAIN:
            raise InputError(f"The scores are for {scores.size} classes, which need as many names.")
    # A worksheet's cell that shows 72% holds 0.72.
    is_shown = scores.columns[0].name in sheet.percent_columns
    is_fraction = is_shown and options.scale in (None, "percent")
    return replace(scores, given_scale="probability" if is_fraction else options.scale)
