"""Choose the outcome of some scores: the best named that the values support, if it has no rival."""

from collections.abc import Sequence
from dataclasses import replace

from calibcore.core.phrases import listed
from calibcore.reading import vocabulary as names
from calibcore.reading.questions import MOST_OFFERED, MissingRole
from calibcore.reading.roles import lone_score, per_class
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.class_columns import in_class_order, one_hot_columns
from calibcore.reading.roles.pairing import Pairing
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust

_RIVAL_SHARE = 0.6
"""Of two outcomes that are named equally well, the weaker is a rival with this much separation."""
_FEWEST_CUT_VALUES = 10
"""Fewer distinct scores can part real outcomes exactly, as in an example typed by hand."""


def paired(scores: Scores, labels: Sequence[Column], table: Candidates) -> list[Pairing]:
    """A pairing for each column. One that does not fit is kept only if its name calls for it."""
    pair, found = per_class.pair if scores.is_per_class else lone_score.pair, []
    own = table.named_for(scores)
    for label in labels:
        trust = max(table.trust(label), Trust.VAGUE if label in own else Trust.DOUBTFUL)
        if label in scores.columns or (trust < Trust.USUAL and label.is_constant):
            continue
        pairing = pair(scores, label, table)
        if pairing and (pairing.fits or trust >= Trust.VAGUE):
            # Labels that spell out the class columns' names speak for themselves.
            trust = max(trust, pairing.trust) if pairing.trust > Trust.NONE else trust
            found.append(replace(pairing, trust=trust))
    return found


def choose_outcome(scores: Scores, table: Candidates, *, is_thorough: bool) -> Pairing | None:
    """None if nothing can be offered. With `is_thorough`, columns of any name are tried."""
    named = [*dict.fromkeys([*table.named, *table.named_for(scores)])]
    marks = _one_hot(scores, table)
    found = marks if len(table.given) > 1 else [*marks, *paired(scores, named, table)]
    if is_thorough and not any(p.trust >= Trust.USUAL and p.evidence.is_borne_out for p in found):
        found += paired(scores, [c for c in table.unnamed(scores) if c not in named], table)
    if marks:
        found = [*marks, *(p for p in found if p.model.label[0] not in marks[0].model.label)]

    predictions = [pairing for pairing in found if is_prediction(pairing, found)]
    pool = _distinct([pairing for pairing in found if pairing not in predictions])
    if any(pairing.fits and pairing.trust >= Trust.VAGUE for pairing in pool):
        pool = _class_or_grade([pairing for pairing in pool if pairing.fits])
    pool = [pairing for pairing in pool if pairing.is_supported or pairing.trust >= Trust.VAGUE]
    if predictions and not any(p.evidence.beats_base_rate or p.trust >= Trust.USUAL for p in pool):
        label = listed(predictions[0].model.label)
        why = f"{label} follows from the scores in every row, as a prediction would."
        return asking_which_outcome(predictions[:1], why)
    return _the_only_one(pool) if pool else None


def asking_which_outcome(offered: Sequence[Pairing], why: str) -> Pairing:
    """The likeliest of them, with the question."""
    answers = {
        pairing.model.label: pairing.as_answer("label") for pairing in offered[:MOST_OFFERED]
    }
    return offered[0].asking(f"Which column holds the true outcome? {why}", answers.values())


def is_prediction(pairing: Pairing, others: Sequence[Pairing]) -> bool:
    """Whether the outcome is a cut-off on the scores, or their top class, and not by luck."""
    found, trust = pairing.evidence, pairing.trust
    if not found.is_exact or trust is Trust.CERTAIN or (pairing.is_graded and trust is Trust.USUAL):
        return False
    better = [other for other in others if other.trust > trust]
    if any(other.model.predicted in pairing.model.label for other in better):
        return True
    if trust is Trust.USUAL:
        first = pairing.scores.columns[0]
        return found.is_too_exact and (first.is_list or first.n_values >= _FEWEST_CUT_VALUES)
    return found.is_too_exact or found.can_tell or any(p.trust >= Trust.USUAL for p in better)


def _the_only_one(pool: list[Pairing]) -> Pairing:
    def order(pairing: Pairing) -> tuple[Trust, bool, float]:
        return pairing.trust, pairing.is_supported, pairing.evidence.separation

    best, *others = sorted(pool, key=order, reverse=True)
    label, scores = listed(best.model.label, 3), listed(best.model.scores, 3)
    if rivals := [other for other in others if _is_rival(other, best)]:
        offered = sorted([best, *rivals], key=lambda pairing: not pairing.is_supported)
        if not best.is_supported and offered[0].is_supported:
            why = f"The scores predict {listed(offered[0].model.label, 3)}, but not {label}."
            return asking_which_outcome(offered, why)
        why = f"{listed(pairing.model.label[0] for pairing in offered)} could each be it."
        return asking_which_outcome(offered, why)
    is_shown = best.evidence.stands or (best.evidence.skill > 0 and not best.evidence.can_tell)
    needs = {Trust.DOUBTFUL: False, Trust.NONE: is_shown, Trust.VAGUE: best.is_supported}
    if needs.get(best.trust, True) or not best.fits:
        return best
    why = f"Neither its name nor its values make it sure that {label} is what {scores} predicts."
    return asking_which_outcome([best], why)


def _is_rival(other: Pairing, best: Pairing) -> bool:
    """The worse its name beside the best one's, the more a rival needs from the values."""
    behind, ours, theirs = best.trust - other.trust, best.evidence, other.evidence
    if behind and (best.trust is Trust.CERTAIN or not theirs.can_tell):
        return False
    if not (best.is_supported and best.fits) or ours.is_exact:
        return other.is_supported or not (behind or best.is_supported)
    if not behind:
        is_close = theirs.separation >= _RIVAL_SHARE * ours.separation or not ours.can_tell
        return other.is_supported and (is_close or best.trust >= Trust.USUAL)
    is_better = theirs.separation > ours.separation and theirs.skill > ours.skill
    return behind == 1 and other.is_supported and is_better


def _class_or_grade(pool: list[Pairing]) -> list[Pairing]:
    """Beside both a true class and a grade, the score's name and range say which it is for."""
    named = [pairing for pairing in pool if pairing.trust >= Trust.USUAL]
    grades = [pairing for pairing in named if pairing.is_graded]
    classes = [pairing for pairing in named if not pairing.is_graded]
    if not (grades and classes):
        return pool
    scores = pool[0].scores
    is_confidence = names.is_confidence(scores.name) or scores.is_never_below_half
    likely, unlikely = (grades, classes)
    if not is_confidence and any(pairing.model.meaning == "positive" for pairing in classes):
        likely, unlikely = unlikely, likely
    is_refuted = any(p.is_supported for p in unlikely) and not any(p.is_supported for p in likely)
    return [pairing for pairing in pool if pairing not in (likely if is_refuted else unlikely)]


def _distinct(pairings: list[Pairing]) -> list[Pairing]:
    """Of those that give the same outcomes, the best named."""

    def order(pairing: Pairing) -> tuple[object, ...]:
        label, model = pairing.model.label[0], pairing.model
        # Pipelines call their prediction "label", so beside another class it is not the truth.
        is_pipelines = model.predicted is not None and names.key(label) == "label"
        by_name = -pairing.trust, not pairing.is_graded, is_pipelines
        is_open = pairing.question is not None
        return pairing.trust < Trust.USUAL, is_open, by_name, -round(pairing.evidence.z, 6), label

    kept: list[Pairing] = []
    for pairing in sorted(pairings, key=order):
        kept += [] if any(map(pairing.has_outcomes_of, kept)) else [pairing]
    return kept


def _one_hot(scores: Scores, table: Candidates) -> list[Pairing]:
    """The pairing with a 0/1 column for each class, if the user chose or the table has them."""
    if len(table.given) > 1:
        if not scores.is_per_class:
            raise MissingRole("One-hot label columns need a score column for each class.")
        marks, trust = in_class_order(table.given, scores) or table.given, Trust.CERTAIN
    else:
        indicators = [] if table.given else [c for c in table.discrete if c.is_indicator]
        marks, trust = one_hot_columns(scores, indicators), Trust.USUAL
    return [replace(per_class.of_marks(scores, marks, table.options), trust=trust)] if marks else []
