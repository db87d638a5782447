"""Choose the outcome of some scores: the best named that the values support, if it has no rival."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from calibcore.core.phrases import listed
from calibcore.reading import vocabulary as names
from calibcore.reading.questions import MOST_OFFERED
from calibcore.reading.roles import per_class, status
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.pairing import Pairing
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust

_FEWEST_CUT_VALUES = 10
"""Fewer distinct scores can part real outcomes exactly, as in an example typed by hand."""


def paired(scores: Scores, labels: Sequence[Column], table: Candidates) -> list[Pairing]:
    """A pairing for each column. One that does not fit is kept only if its name calls for it."""
    pair, found = per_class.pair if scores.is_per_class else status.pair, []
    own = table.named_for(scores)
    for label in dict.fromkeys(labels):
        trust = max(table.trust(label), Trust.VAGUE if label in own else Trust.DOUBTFUL)
        if label in scores.columns or (trust < Trust.USUAL and label.is_constant):
            continue
        pairing = pair(scores, label, table)
        if pairing and (pairing.fits or trust >= Trust.VAGUE):
            found.append(replace(pairing, trust=max(trust, pairing.trust)))
    return found


def choose_outcome(scores: Scores, table: Candidates, *, is_thorough: bool) -> Pairing | None:
    """None if nothing can be offered. With `is_thorough`, columns of any name are tried."""
    named = [*table.named, *table.named_for(scores)]
    marks = per_class.with_one_hot(scores, table)
    in_marks = {table.columns[name] for pairing in marks for name in pairing.model.label}
    found = marks + paired(scores, [c for c in named if c not in in_marks], table)
    usual = (pairing.evidence for pairing in found if pairing.trust >= Trust.USUAL)
    if is_thorough and not any(own.is_related and not own.is_exact for own in usual):
        found += paired(scores, [c for c in table.unnamed if c not in {*named, *in_marks}], table)
    predictions = [pairing for pairing in found if is_prediction(pairing, found)]
    pool = [p for p in found if p not in predictions and (p.is_supported or p.trust >= Trust.VAGUE)]
    # Scores for a horizon need show no skill against a flag that ignores it and the censoring.
    timed = (p for p in pool if table.is_timed(table.columns[p.model.label[0]]))
    borne_out = (p for p in pool if p.evidence.skill > 0 or p.trust >= Trust.USUAL)
    if predictions and not any(chain(borne_out, timed)):
        label = listed(predictions[0].model.label)
        why = f"{label} follows from the scores in every row, as a prediction would."
        return asking_which_outcome(predictions[:1], why)
    if any(pairing.fits and pairing.trust >= Trust.VAGUE for pairing in pool):
        pool = [pairing for pairing in pool if pairing.fits]
    return _accepted_or_asked(_class_or_grade(_distinct(pool))) if pool else None


def asking_which_outcome(offered: Sequence[Pairing], why: str) -> Pairing:
    """The likeliest of them, with the question."""
    answers = {p.model.label: p.as_answer("label") for p in offered[:MOST_OFFERED]}
    return offered[0].asking(f"Which column holds the true outcome? {why}", answers.values())


def is_prediction(pairing: Pairing, others: Sequence[Pairing]) -> bool:
    """Whether the outcome is a cut-off on the scores, or their top class, and not by luck."""
    found, trust, first = pairing.evidence, pairing.trust, pairing.scores.columns[0]
    if not found.is_exact or trust is Trust.CERTAIN or (pairing.is_graded and trust is Trust.USUAL):
        return False
    if any(other.trust > max(trust, Trust.VAGUE) for other in others):
        return True
    if trust is Trust.USUAL:
        return found.is_too_exact and (first.is_list or first.n_values >= _FEWEST_CUT_VALUES)
    return found.is_too_exact or found.can_tell


def _accepted_or_asked(pool: list[Pairing]) -> Pairing:
    best, *others = sorted(pool, key=lambda p: (p.trust, p.is_supported, p.evidence.skill))[::-1]
    if rivals := [other for other in others if _is_rival(other, best)]:
        offered = sorted([best, *rivals], key=lambda pairing: not pairing.is_supported)
        why = f"{listed(pairing.model.label[0] for pairing in offered)} could each be it."
        return asking_which_outcome(offered, why)
    is_shown = best.is_shown if best.trust is Trust.NONE else best.is_supported
    if best.trust >= Trust.USUAL or not best.fits or (is_shown and best.trust >= Trust.NONE):
        return best
    label, scores = listed(best.model.label, 3), listed(best.model.scores, 3)
    why = f"Neither its name nor its values make it sure that {label} is what {scores} predicts."
    return asking_which_outcome([best], why)


def _is_rival(other: Pairing, best: Pairing) -> bool:
    """A column that is named as well needs only support. A worse named one must fit better."""
    if other.trust == best.trust:
        return other.is_supported or not best.is_supported
    if best.trust is Trust.CERTAIN or not (other.evidence.can_tell and other.is_supported):
        return False
    is_weak = not best.is_supported or best.evidence.is_exact
    return is_weak or other.evidence.skill > best.evidence.skill


def _class_or_grade(pool: list[Pairing]) -> list[Pairing]:
    """Beside both a true class and a grade, the score's name and range say which it is for."""
    scores = pool[0].scores
    is_confidence = names.is_confidence(scores.name) or scores.is_never_below_half
    suited = [p for p in pool if p.is_graded == is_confidence]
    return suited if any(p.trust >= Trust.USUAL and p.is_supported for p in suited) else pool


def _distinct(pairings: list[Pairing]) -> list[Pairing]:
    """Of those that give the same outcomes, the best named."""

    def order(pairing: Pairing) -> tuple[object, ...]:
        is_open, label = pairing.question is not None, pairing.model.label[0]
        # Pipelines call their prediction "label", so beside another class it is not the truth.
        is_pipelines = pairing.model.predicted is not None and names.key(label) == "label"
        by_name = -pairing.trust, not pairing.is_graded, is_pipelines, label
        return pairing.trust < Trust.USUAL, is_open, by_name

    kept: list[Pairing] = []
    for pairing in sorted(pairings, key=order):
        kept += [] if any(map(pairing.has_outcomes_of, kept)) else [pairing]
    return kept
