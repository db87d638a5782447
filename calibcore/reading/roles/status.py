"""One column of scores beside a status that has a follow-up time: event, censored or competing."""

from dataclasses import replace

from calibcore.core.labels import label_key
from calibcore.core.phrases import listed, quoted
from calibcore.reading import outcomes
from calibcore.reading.outcome_words import outcome_of
from calibcore.reading.questions import MOST_OFFERED, Answer
from calibcore.reading.roles import evidence, lone_score
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.follow_up_names import is_censored_status, may_mark_censoring
from calibcore.reading.roles.pairing import Pairing
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores


def pair(scores: Scores, label: Column, table: Candidates) -> Pairing | None:
    """As `lone_score.pair`, which it is where there is no follow-up time."""
    options = table.options
    is_confidence = options.predicted or options.meaning == "top-label" or label.is_verdict
    if is_confidence or label.is_list or not table.is_timed(label):
        return lone_score.pair(scores, label, table)
    statuses = sorted(label.levels.spellings[key] for key in label.classes)
    events = [name for name in statuses if not is_censored_status(label_key(name))]
    is_coded = 2 < len(statuses) <= MOST_OFFERED and None in map(outcome_of, label.classes)
    if options.positive is not None or not is_coded or options.skip_invalid:
        event = options.positive or (events[0] if len(events) == 1 else None)
        return _of_event(scores, label, table, event, has_rivals=is_coded)
    answers = [Answer(quoted(name), {"positive": name}) for name in events]
    if may_mark_censoring(label.name) and "0" in statuses:
        answers.insert(0, Answer("'0', and the rest are censored", {"positive": "0"}))
    each = (_of_event(scores, label, table, name, has_rivals=True) for name in events or statuses)
    return max(each, key=lambda pairing: pairing.evidence.z).asking(
        f"{quoted(label.name)} holds {listed(statuses)}. Which is the event that "
        f"{quoted(scores.name)} is about? Any other but censoring is a competing event.",
        answers,
    )


def _of_event(
    scores: Scores, label: Column, table: Candidates, event: str | None, *, has_rivals: bool
) -> Pairing:
    """A third status is a competing event, however rare it is.

    Scores that run backwards support the column too. What they mean is asked with the horizon,
    since making the other class the positive one would swap the events with the censored.
    """
    stated = replace(table.options, meaning="positive", positive=event)
    pairing = lone_score.pair(scores, label, Candidates(table.columns, table.free, stated))
    assert pairing is not None
    if (found := pairing.outcomes) is None:
        return pairing
    model = replace(pairing.model, is_survival=table.options.survival)
    if has_rivals and event is not None:
        classes = f"not {model.classes[1]}", model.classes[1]
        model = replace(model, classes=classes, is_against_rest=True)
        found = outcomes.of_one_score(label.levels, model).known
    both = (evidence.of_scores(p, found) for p in (scores.probabilities, 1 - scores.probabilities))
    return replace(pairing, model=model, outcomes=found, evidence=max(both, key=lambda e: e.z))
