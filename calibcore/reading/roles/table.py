"""The lines of the table of roles for the scores, the outcome, and what stands in for either.

The columns that are left without a line may be subjects, dates or groups.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole, ModelColumns, Role, Roles
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.roles import evidence
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.roles.scales import PLURALS
from calibcore.reading.signals.names import truth_rank
from calibcore.reading.vocabulary import Trust

_MOST_GRADES = 12
"""A column with more values that each have one outcome is likelier to hold subjects."""


def with_table(roles: Roles, sheet: Sheet, options: ReadOptions) -> Roles:
    """Any lines that `roles` has already are for scores that were not taken."""
    columns = Profile.of(sheet, options)
    lines = [*_used(roles, sheet, options), *roles.columns]
    lines += [ColumnRole(name, "unused", "You set it aside.") for name in columns.ignored]
    taken = (options.cluster, options.time, options.follow_up, options.id)
    for column in columns.without([*taken, *(line.name for line in lines)]):
        if roles.models and column.is_discrete:
            lines += filter(None, [_stand_in(column, roles, columns)])
    return replace(roles, columns=()).adding(lines)


def scores_in_words(model: ModelColumns) -> str:
    scale = PLURALS[model.scale or "probability"]
    if model.item is not None:
        return f"{scale} of independent labels"
    if model.is_survival:
        return f"{scale} of no event by the horizon"
    if not model.is_per_class:
        event = f"class {model.positive!r}" if model.positive else "the event"
        return f"{scale} of {'the top label' if model.meaning == 'top-label' else event}"
    is_renormalised = model.scale == "log-probability"
    return scale + (", renormalised over the options" if is_renormalised else " of the classes")


def _used(roles: Roles, sheet: Sheet, options: ReadOptions) -> Iterator[ColumnRole]:
    for name in sheet.outcome_sources:
        yield ColumnRole(name, "outcome", "The outcome is worked out from it.")
    for model in roles.rankings:
        yield ColumnRole(model.name, "score", "It only ranks the answers by confidence.")
    for model in (*roles.models, *roles.rankings):
        yield from (ColumnRole(n, "outcome", _why_outcome(n, model, options)) for n in model.label)
        held = _why_score(model, options)
        yield from (ColumnRole(name, "score", held) for name in model.scores)
        if model.predicted:
            about = f"{listed(model.scores)} is the confidence in it."
            yield ColumnRole(model.predicted, "prediction", about)
        if model.resolved:
            yield ColumnRole(model.resolved, "unused", "It says which outcomes are known yet.")
    shared: list[tuple[str | None, Role, str]] = [
        (roles.events, "outcome", "It counts the events among each row's cases."),
        (roles.count, "weight", "It counts the cases that each row stands for."),
        (roles.weight, "weight", "It holds sampling weights."),
        (roles.model_by, "model", "Each of its values is a model."),
        (roles.member, "model", "It numbers the members of an ensemble."),
    ]
    yield from (ColumnRole(name, role, reason) for name, role, reason in shared if name)
    for name in sorted(roles.inputs):
        derived = [signal.name for signal in sheet.derivations if signal.source == name]
        reason = f"It gives {listed(derived, 2)}." if derived else "It is derived, and not chosen."
        yield ColumnRole(name, "score" if derived else "unused", reason)


def _why_score(model: ModelColumns, options: ReadOptions) -> str:
    why = "Its values fit a score"
    if model.scores[0] in (*options.score, *options.classes):
        why = "It was chosen as a score"
    elif names.score_strength(model.scores[0]):
        why = "It is named like a score"
    return f"{why}, and is read as {scores_in_words(model)}."


def _why_outcome(name: str, model: ModelColumns, options: ReadOptions) -> str:
    if name in options.label:
        return "It was chosen as the outcome."
    if model.meaning == "top-label" and not model.predicted:
        return "It says whether each answer was right."
    if names.label_trust(name) >= Trust.USUAL:
        return "It is named like the true outcome."
    return "The scores predict it, and no other column fits as well."


def _stand_in(column: Column, roles: Roles, columns: Profile) -> ColumnRole | None:
    """A prediction, or a label in another form. Grouping by either would only show the errors."""
    name, model = column.name, roles.models[0]
    is_top_label = model.meaning == "top-label" or len(model.classes) > 2
    is_answer = names.is_predicted(name) or names.is_called(name, "response")
    if is_answer and is_top_label:
        return ColumnRole(name, "prediction", "It holds a model's answers.")
    is_grade = column.is_verdict or (names.has(name, "right") and column.is_indicator)
    is_key = is_top_label and (is_grade or truth_rank(name) is not None)
    if is_key or names.label_trust(name) >= Trust.USUAL:
        return ColumnRole(name, "unused", "It is another label, grade or answer key.", "leak")
    if not 1 < column.n_values <= max(_MOST_GRADES, len(model.classes)):
        return None
    labels = [columns[label] for label in roles.label_columns[:_MOST_GRADES]]
    for label in (label for label in labels if label.is_discrete):
        if _follows_from(label, column) or _follows_from(column, label):
            return ColumnRole(
                name, "unused", f"It is {quoted(label.name)} in another form.", "leak"
            )
        # A feature can hold 0 and 1 too, but not the label's own words.
        is_worded = column.is_text and not column.share_of_outcomes
        is_model = is_worded or names.has(name, "model", "predicted")
        if is_model and column.is_among(label):
            return ColumnRole(name, "prediction", f"It predicts {quoted(label.name)}.")
    for score in (columns[score] for score in roles.score_columns[:_MOST_GRADES]):
        if _is_cut(column, score):
            return ColumnRole(name, "prediction", f"It is a cut-off on {quoted(score.name)}.")
    return None


def _follows_from(column: Column, other: Column) -> bool:
    """Whether the other column's value always gives this one's, in too many rows for luck."""
    ours, theirs = column.levels.codes, other.levels.codes
    is_known = (ours >= 0) & (theirs >= 0)
    ours, theirs = ours[is_known].astype(np.int64), theirs[is_known]
    n_values, sizes = len(np.unique(theirs)), np.bincount(ours, minlength=1)
    is_telling = len(ours) - sizes.max() >= max(5, n_values) and len(ours) >= 5 * n_values
    return is_telling and len(np.unique(ours * len(other.levels.names) + theirs)) == n_values


def _is_cut(column: Column, score: Column) -> bool:
    if not (score.is_numeric and column.n_values == 2):
        return False
    found = evidence.of_scores(evidence.ranks(score.numbers), column.levels.codes)
    return found.is_exact and (found.is_related or found.is_reversed)
