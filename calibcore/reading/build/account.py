"""The roles that were used, in the plain sentences that open the account of an import."""

from collections import defaultdict
from collections.abc import Iterable

from calibcore.core.phrases import listed, quoted
from calibcore.core.roles import ModelColumns, Roles
from calibcore.reading import vocabulary as names
from calibcore.reading.outcome_words import outcome_of
from calibcore.reading.roles.table import scores_in_words


def role_notes(roles: Roles, columns: Iterable[str]) -> list[str]:
    alike: dict[str, list[str]] = defaultdict(list)
    for model in roles.models:
        reading = scores_in_words(model)
        alike[reading] += [model.members] if model.members else model.scores
    notes = [
        f"Read {listed(dict.fromkeys(scores), 4)} as {reading}."
        for reading, scores in alike.items()
    ]
    notes += dict.fromkeys(_outcome(model) for model in roles.models if model.label)
    if roles.unused_scores:
        unused = listed(roles.unused_scores, None)
        notes.append(f"Not used as a model unless you choose it: {unused}.")
    if roles.model_by:
        notes.append(f"Each value of {quoted(roles.model_by)} is a model.")
    if roles.count:
        events = f", of which {quoted(roles.events)} were events" if roles.events else ""
        notes.append(f"Each row stands for {quoted(roles.count)} cases{events}.")
    if roles.weight:
        notes.append(f"Rows are weighted by {quoted(roles.weight)}.")
    elif idle := [name for name in columns if names.key(name) in ("weight", "weights")]:
        notes.append(f"{listed(idle)} is not used as a sampling weight unless you choose it.")
    return [*notes, *roles.notes]


def _outcome(model: ModelColumns) -> str:
    label = listed(model.label, 4)
    if model.predicted:
        return f"A prediction is right where {quoted(model.predicted)} equals {label}."
    if model.meaning == "top-label":
        is_reversed = model.positive is not None and outcome_of(model.positive.casefold()) == 0
        return f"{label} says whether the prediction was {'wrong' if is_reversed else 'right'}."
    note = f"The true class is in {label}."
    if model.is_against_rest:
        return f"{note} Every class but {quoted(model.classes[1])} counts as negative."
    if model.label_values and (model.label_values != model.classes or model.classes[0] != "0"):
        first = quoted(model.scores[0]) if len(model.scores) > 1 else "the first score"
        return f"{note} The label {model.label_values[0]} stands for {first}, and so on."
    return note
