"""One table in, its roles out: by what the user said, then by names that the values bear out."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from calibcore.core.labels import label_key
from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ColumnRole, ModelColumns, Roles
from calibcore.errors import InputError
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.roles import lone_score, missing, per_class
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.model_choice import choose_models, looks_like_model, without_repeats
from calibcore.reading.roles.pairing import Pairing
from calibcore.reading.roles.profile import Profile
from calibcore.reading.roles.proposals import given_scores, proposed_scores
from calibcore.reading.roles.row_roles import ask_about_counts, row_roles
from calibcore.reading.roles.scales import infer_scale
from calibcore.reading.roles.scores import Scores
from calibcore.reading.roles.table import with_table
from calibcore.reading.signals.derived import SignalColumns
from calibcore.reading.signals.names import is_stated
from calibcore.reading.stated_outcome import ask_about_blank_labels
from calibcore.reading.tasks import has_answers, task_name
from calibcore.reading.vocabulary import Trust

_MOST_NAMED = 20
"""Many more columns between 0 and 1 are scaled features."""

Wanted = Literal["needed", "any", "named", "none"]


def infer_roles(sheet: Sheet, options: ReadOptions, wanted: Wanted = "needed") -> Roles:
    """`wanted` says which scores to look for: beside derived signals, a table need have none."""
    columns, roles = Profile.of(sheet, options), Roles()
    try:
        roles = row_roles(columns, options)
        if wanted == "none":
            return roles
        given = columns.named(options.score or options.classes)
        taken = [*roles.measured_columns, roles.model_by, *sheet.id_columns, *sheet.outcome_sources]
        taken += [options.id, options.cluster, options.time, options.follow_up]
        table = Candidates(columns, [c for c in columns.without(taken) if c not in given], options)
        found = proposed_scores(sheet, table)
        if given:
            models, _ = _chosen(given_scores(sheet, given, options), table, roles)
            others = [Pairing(scores, scores.model) for scores in found if scores.is_likely]
        else:
            choose = _beside_signals if wanted == "named" else _chosen
            models, others = choose(found, table, roles)
        # A question shows the roles so far, with its likeliest answer filled in.
        likeliest = [replace(pairing.model, scale=pairing.scores.scale) for pairing in models]
        roles = _with_unused(replace(roles, models=tuple(likeliest)), models, others)
        for pairing in models:
            _ask_what_is_open(pairing, table)
        if not models and wanted == "needed":
            likely = (ColumnRole(c.name, "outcome", "It is named like one.") for c in table.named)
            roles = roles.adding([*likely][:1])
            raise missing.without_scores(table)
        settled = _with_models(roles, models, options)
        ask_about_counts(columns, settled, options)
    except InputError as error:
        error.columns = with_table(roles, sheet, options).columns
        raise
    return _covering_models(sheet, settled, options)


def has_scores(sheet: Sheet, options: ReadOptions) -> bool:
    """Whether a table holds predictions, and not only labels or notes."""
    columns, plain = Profile.of(sheet, options), ReadOptions()
    if has_answers(sheet) or SignalColumns.find(columns, plain) or options.tokens in sheet.frame:
        return True
    if sheet.frame.shape[1] == 1:
        return any(column.is_fractional and not column.is_discrete for column in columns)
    try:
        if columns.named(options.score or options.classes):
            return True
    except InputError:
        return False
    found = proposed_scores(sheet, Candidates(columns, [*columns], plain))
    return any(scores.rank > Trust.DOUBTFUL or scores.has_score_word for scores in found)


def _chosen(
    found: list[Scores], table: Candidates, roles: Roles
) -> tuple[list[Pairing], list[Pairing]]:
    """The models and the other scores. With no outcome to go by, the best named are the models."""
    options = table.options
    rank = max((scores.rank for scores in found), default=Trust.DOUBTFUL)
    best = [scores for scores in found if scores.rank == rank > Trust.DOUBTFUL]
    if roles.events and any(scores.is_per_class for scores in best):
        raise InputError("Counts of events go with one score column, not with class columns.")
    if not roles.events:
        models, others = choose_models(found, table)
        is_settled = models and not any(pairing.question for pairing in models)
        if is_settled or (options.need_labels and (models or not best)):
            return models, others
    bare = [_unlabelled(scores, table) for scores in best]
    if options.need_labels and not roles.events:
        if rank is Trust.NONE and any(table.trust(c) >= Trust.USUAL for c in table.named):
            return [], bare
        return [replace(bare[0], question=missing.without_outcomes(best[0], table))], bare[1:]
    if not options.score:
        bare = without_repeats([p for p in bare if not p.scores.is_constant] or bare)
    return bare, [
        Pairing(scores, scores.model) for scores in found if scores.is_likely and scores not in best
    ]


def _unlabelled(scores: Scores, table: Candidates) -> Pairing:
    if scores.is_per_class:
        return Pairing(scores, per_class.with_positive(scores.model))
    return Pairing(scores, lone_score.unlabelled(scores, table))


def _beside_signals(
    found: list[Scores], table: Candidates, roles: Roles
) -> tuple[list[Pairing], list[Pairing]]:
    """The file can be read without any of these, so each is taken or left on its own merits."""
    tried = []
    for scores in found:
        is_share = scores.scale == "probability" and not scores.columns[0].is_indicator
        if scores.rank >= (Trust.VAGUE if is_share else Trust.USUAL) and not scores.is_constant:
            with suppress(InputError):
                tried += _chosen([scores], table, roles)[0]

    def is_about_the_answer(pairing: Pairing) -> bool:
        """A plain confidence is the model's own, but a retrieval_confidence need not be."""
        name, shown = pairing.scores.name, pairing.evidence
        is_own = not names.own_words(name) or names.has(name, "model") or is_stated(name)
        is_named = pairing.scores.rank is Trust.USUAL and (is_own or pairing.scores.is_per_class)
        return not pairing.question and (is_named or shown.is_related or not shown.can_tell)

    models = without_repeats(list(filter(is_about_the_answer, tried)))
    return models, [pairing for pairing in tried if pairing not in models]


def _ask_what_is_open(pairing: Pairing, table: Candidates) -> None:
    if pairing.question:
        raise pairing.question
    for name in pairing.model.label[:1]:
        if len(table.columns[name].classes) <= 3 and not pairing.scores.columns[0].is_list:
            ask_about_blank_labels(table.columns[name].whole, table.options)


def _with_unused(roles: Roles, models: list[Pairing], others: list[Pairing]) -> Roles:
    """Names every other column that could be a score. One that may be a feature stays a group."""
    named: list[str] = []
    lines = []
    for other in (other for other in others if other.scores.name not in roles.label_columns):
        scores, found = other.scores, other.evidence
        same = next((p.model.scores for p in models if scores.repeats(p.scores)), None)
        is_named = scores.rank >= Trust.VAGUE or names.scale_hint(scores.name) == "probability"
        is_model = any(found.stands and looks_like_model(other, lead) for lead in models[:1])
        reason = "It could be a score, but it does not clearly predict the outcome."
        if same:
            reason = f"It repeats {listed(same, 2)}, or is worked out from it."
        elif found.is_related or not found.can_tell:
            reason = "It could be a score, but another was chosen or suits better."
        if same or is_model or (is_named and scores.columns[0].is_fractional):
            lines += [ColumnRole(name, "unused", reason) for name in other.model.scores]
        is_share = scores.rank is Trust.NONE and len(others) <= _MOST_NAMED
        is_possible = is_share or scores.has_score_word or found.is_related
        if same or is_named or is_possible:
            named += other.model.scores
    return replace(roles, unused_scores=tuple(named), columns=tuple(lines))


def _with_models(roles: Roles, pairings: list[Pairing], options: ReadOptions) -> Roles:
    models = [model for pairing in pairings for model in _settled(pairing, options)]
    has_own_labels = len({model.label for model in models}) == len(models) > 1 and all(
        pairing.has_own_outcome and pairing.model.meaning == "positive" for pairing in pairings
    )
    if has_own_labels:
        models = [replace(m, name=(task := task_name(m.label[0])), task=task) for m in models]
    return replace(roles, models=tuple(models))


def _settled(pairing: Pairing, options: ReadOptions) -> list[ModelColumns]:
    """With its scale. The scores of independent labels become a task each."""
    scores, model = pairing.scores, pairing.model
    if not model.is_per_class:
        whole = scores.given_scale or infer_scale(values.numbers(scores.columns[0].whole), model)
        return [replace(model, scale=whole)]
    if not (pairing.is_multi_label or options.multi_label):
        scale = scores.given_scale or infer_scale(scores.written, model)
        asked = (name for name in model.classes if label_key(name) == label_key(options.positive))
        positive = options.positive and next(asked, options.positive)
        return [replace(model, scale=scale, positive=positive or model.positive)]
    lone = ModelColumns(model.name, model.scores, meaning="positive")
    lone = replace(lone, classes=("0", "1") if model.label else ())
    lone = replace(lone, scale=scores.given_scale or infer_scale(scores.written.flattened(), lone))
    titles = model.classes or tuple(map(str, range(scores.size)))
    if len(model.label) > 1 and not scores.classes:
        titles = tuple(map(task_name, model.label))
    return [
        replace(
            lone,
            name=title,
            task=title,
            scores=_nth(model.scores, at),
            label=_nth(model.label, at),
            item=at,
        )
        for at, title in enumerate(titles)
    ]


def _nth(columns: tuple[str, ...], at: int) -> tuple[str, ...]:
    """A column of lists serves every label."""
    return columns[at : at + 1] if len(columns) > 1 else columns


def _covering_models(sheet: Sheet, roles: Roles, options: ReadOptions) -> Roles:
    """In a long table, only the score columns that every model has, unless the user chose."""
    if not roles.model_by or len(roles.models) <= 1 or options.score:
        return roles
    firsts, frame = [*dict.fromkeys(model.scores[0] for model in roles.models)], sheet.frame
    has = frame[firsts].notna().groupby(frame[roles.model_by], observed=True).any().all()
    kept = tuple(model for model in roles.models if has[model.scores[0]]) or roles.models
    left = [name for model in roles.models if model not in kept for name in model.scores]
    reason = f"Some of the models in {quoted(roles.model_by)} have no such scores."
    roles = roles.adding(ColumnRole(name, "unused", reason) for name in left)
    return replace(roles, models=kept, unused_scores=(*roles.unused_scores, *left))
