"""Choose the models: a lead, which settles the outcome, and the scores that stand beside it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from calibcore.core.phrases import listed
from calibcore.reading import vocabulary as names
from calibcore.reading.questions import MOST_OFFERED, Answer
from calibcore.reading.roles import evidence
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.outcome_choice import (
    asking_which_outcome,
    choose_outcome,
    is_prediction,
    paired,
)
from calibcore.reading.roles.pairing import Pairing
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust

_MOST_LEADS = 6
"""So many scores of one rank are tried against every column. The rest follow the best of them."""


def choose_models(proposed: list[Scores], table: Candidates) -> tuple[list[Pairing], list[Pairing]]:
    """The models, and the other scores beside the same outcome. Either may be empty.

    A model may still have a question, and is then the likeliest answer to it.
    """
    own = _own_outcomes(proposed, table)
    if (lead := _lead(proposed, own, table)) is None:
        return [], []
    own[lead.scores] = lead
    pairings = [own.get(s) or _beside(lead, s, table) for s in proposed if s.is_likely or s in own]
    if lead.question or table.options.score:
        return ([lead], [p for p in pairings if p is not lead]) if lead.question else (pairings, [])
    models = without_repeats([p for p in pairings if p is lead or _is_model(p, lead)])
    others = [pairing for pairing in pairings if pairing not in models]
    rivals = [p for p in pairings if _is_rival(p, lead, is_taken=p in models)]
    if rivals or not _is_shown(lead):
        likeliest = sorted({*models, *rivals}, key=lambda p: (-p.evidence.skill, p.scores.name))
        return [_asking_which_scores(likeliest)], others
    models.sort(
        key=lambda p: (not p.evidence.is_related, -p.scores.rank, not p.scores.is_per_class)
    )
    return models, others


def without_repeats(pairings: Sequence[Pairing]) -> list[Pairing]:
    """Two columns that are transforms of each other are one model: the fuller, plainer one."""

    def plainness(pairing: Pairing) -> tuple[object, ...]:
        scores = pairing.scores
        is_plain = pairing.model.meaning == "positive", scores.scale == "probability"
        return len(scores.columns), scores.is_per_class, is_plain, -len(scores.name), scores.name

    kept: list[Pairing] = []
    for pairing in sorted(pairings, key=plainness, reverse=True):
        if pairing.has_own_outcome or not any(pairing.scores.repeats(p.scores) for p in kept):
            kept.append(pairing)
    return [pairing for pairing in pairings if pairing in kept]


def looks_like_model(pairing: Pairing, lead: Pairing) -> bool:
    """With no telling name, a model is roughly calibrated, or ranks the cases as the lead does."""
    found, likeness = pairing.evidence, pairing.scores.likeness(lead.scores)
    return likeness >= 0.75 or (found.skill > 0 and found.misfit < 2 and likeness >= 0.4)


def _own_outcomes(proposed: list[Scores], table: Candidates) -> dict[Scores, Pairing]:
    """Where several scores have an outcome named for them, as the labels of one model do."""
    if len(proposed) < 2:
        return {}
    own = {
        scores: replace(pairing, has_own_outcome=True)
        for scores in proposed
        for pairing in paired(scores, table.named_for(scores), table)[::-1]
        if scores.trust >= Trust.NONE and pairing.fits
        if not is_prediction(pairing, paired(scores, table.named, table))
    }
    return own if len({pairing.model.label for pairing in own.values()}) > 1 else {}


def _lead(proposed: list[Scores], own: dict[Scores, Pairing], table: Candidates) -> Pairing | None:
    """Of the best named scores that have an outcome, those that the values bear out best."""
    labels = [column.levels.codes for column in table.named[:1] if column.is_discrete]

    def promise(scores: Scores) -> tuple[int, bool, float]:
        links = (abs(evidence.association(scores.columns[0].numbers, own)) for own in labels)
        return scores.rank, scores.is_per_class, 0 if scores.is_per_class else sum(links)

    def merit(pairing: Pairing) -> tuple[object, ...]:
        found, scores = pairing.evidence, pairing.scores
        is_sure = pairing.question is None, scores.trust, not scores.is_constant
        return pairing.fits, found.is_unrefuted, found.stands, is_sure, scores.is_per_class, found.z

    ranks = groupby(sorted(proposed, key=promise, reverse=True), lambda scores: scores.rank)
    for at, (_, alike) in enumerate(ranks):
        # Worse named scores could be a feature that predicts another, so they need a named outcome.
        tried = (
            own.get(scores) or choose_outcome(scores, table, is_thorough=at == 0)
            for scores in list(alike)[:_MOST_LEADS]
        )
        found = [p for p in tried if p and (at == 0 or p.trust >= Trust.USUAL) and _is_possible(p)]
        sure = [p for p in found if p.evidence.stands and not p.question]
        if not own and len({p.model.label for p in sure if p.trust < Trust.USUAL}) > 1:
            return asking_which_outcome(sure, "The scores do not agree on one.")
        if found:
            return max(found, key=merit)
    return None


def _beside(lead: Pairing, scores: Scores, table: Candidates) -> Pairing:
    """The scores against a well named outcome that suits them, or else against the lead's."""
    named = choose_outcome(scores, table, is_thorough=False) if scores.rank > Trust.NONE else None
    if named and named.trust >= Trust.USUAL and named.is_supported and not named.question:
        return named
    labels = [table.columns[name] for name in lead.model.label if len(lead.model.label) == 1]
    unpaired = Pairing(scores, scores.model).asking(
        f"{listed(scores.model.scores, 3)} cannot be scored against {listed(lead.model.label, 3)}."
    )
    return next(iter(paired(scores, labels, table)), unpaired)


def _is_possible(pairing: Pairing) -> bool:
    """Whether the scores' name or values are enough to offer them."""
    found, scores = pairing.evidence, pairing.scores
    if scores.rank is Trust.DOUBTFUL:
        is_points = scores.has_score_word and scores.scale == "percent"
        return found.is_unrefuted and (found.is_strong if is_points else found.skill > 0)
    is_spelled = scores.is_per_class and pairing.trust >= Trust.USUAL
    return scores.has_score_word or scores.rank >= Trust.VAGUE or is_spelled or found.is_unrefuted


def _is_shown(lead: Pairing) -> bool:
    """Whether they are enough to take the scores unasked."""
    found, rank = lead.evidence, lead.scores.rank
    is_borne_out = found.is_unrefuted and (found.is_strong or not found.can_tell)
    return rank >= Trust.VAGUE or (rank is Trust.NONE and is_borne_out)


def _is_model(pairing: Pairing, lead: Pairing) -> bool:
    scores, found = pairing.scores, pairing.evidence
    if scores.rank is Trust.DOUBTFUL or pairing.question or not pairing.fits:
        return False
    if scores.trust is Trust.CERTAIN or (pairing.has_own_outcome and lead.has_own_outcome):
        return True
    is_peer = scores.rank == lead.scores.rank
    if not found.can_tell or (is_peer and scores.is_per_class and scores.rank is Trust.USUAL):
        return is_peer and not scores.is_constant
    if scores.rank is Trust.NONE:
        return not lead.scores.has_score_word and looks_like_model(pairing, lead)
    is_named = is_peer or (scores.scale == "probability" and not lead.scores.is_per_class)
    # A confidence is often poor, but a poor probability may be another event's. A weak model
    # shows little in a small file, yet it still moves with a better one.
    predicts = found.is_related and (found.is_strong or pairing.model.meaning == "top-label")
    return is_named and (predicts or scores.likeness(lead.scores) > 0.4)


def _is_rival(other: Pairing, lead: Pairing, *, is_taken: bool) -> bool:
    """Whether scores that are worse named, or were not taken, leave a doubt about the lead."""
    ours, theirs, rank = lead.evidence, other.evidence, lead.scores.rank
    is_peer = other.scores.rank == rank
    if lead.scores.trust is Trust.CERTAIN or not (ours.can_tell and other.fits):
        return False
    if (is_peer and is_taken) or other.scores.repeats(lead.scores):
        return False
    if is_peer:
        # Beside prob_forest, prob_other is either a very poor model or another event's.
        are_named = rank is Trust.USUAL and all(
            names.own_words(p.scores.name) for p in (lead, other)
        )
        is_open = are_named and not names.is_confidence(other.scores.name)
        return is_open or not ours.is_unrefuted or (theirs.is_related and rank < Trust.VAGUE)
    return other.scores.rank > Trust.DOUBTFUL and theirs.stands and not ours.is_related


def _asking_which_scores(offered: list[Pairing]) -> Pairing:
    answers = [
        Answer(
            f"In {listed(pairing.model.scores, 2)}, {pairing.in_words()}",
            {"classes" if pairing.model.is_per_class else "score": pairing.model.scores},
        )
        for pairing in offered[:MOST_OFFERED]
    ]
    lone = tuple(p.scores.name for p in offered if not p.scores.is_per_class)
    answers += [Answer(f"Each of {listed(lone, 3)} is a model", {"score": lone})] * (len(lone) > 1)
    label = listed(offered[0].model.label, 3)
    why = f"Their names and values leave a doubt about which columns predict {label}."
    return offered[0].asking(f"Which column has the scores? {why}", answers)
