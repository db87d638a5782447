"""What one column of scores is the probability of: one class, or a prediction's being right."""

from dataclasses import replace

import numpy as np

from calibcore.core.labels import label_key
from calibcore.core.phrases import listed, quoted
from calibcore.core.roles import ModelColumns
from calibcore.numerics.arrays import Floats
from calibcore.reading import outcomes
from calibcore.reading import vocabulary as names
from calibcore.reading.outcome_words import (
    LETTER_GRADES,
    PAIRS,
    are_opposites,
    outcome_of,
    outcome_of_class,
)
from calibcore.reading.questions import MOST_OFFERED, SKIP_INVALID, Answer, MissingRole
from calibcore.reading.roles import evidence
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.pairing import Pairing, chance_that
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores, is_numbered_model
from calibcore.reading.signals.grades import matches
from calibcore.reading.stated_outcome import cut_off_question
from calibcore.reading.vocabulary import Trust

_STRAY_SHARE = 0.05
_FEWEST_HIGH = 8
"""Fewer scores than this can all be above 0.5 by chance."""


def pair(scores: Scores, label: Column, table: Candidates) -> Pairing | None:
    """A class's probability, unless a grade or a predicted class shows it to be a confidence."""
    if label.is_list:
        return None
    options, positive = table.options, table.options.positive
    if positive is None and not options.outcome and not is_numbered_model(scores, table.columns):
        positive = _class_in_name(scores.name, label)
    meaning = options.meaning or ("positive" if positive and not options.predicted else None)
    if meaning != "positive" and not options.predicted and _is_grade(label, scores, table):
        graded = _of_grades(scores, label, table)
        return graded if meaning or table.given else _unless_cut(graded, table)
    plain = _of_one_class(scores, label, table, positive)
    if meaning == "positive":
        return plain
    is_open = bool(meaning) or plain.outcomes is None or scores.is_never_below_half
    columns = [c for c in table.predictions_of(label, scores) if is_open or c in table.predictions]
    guesses = {column: _of_predictions(scores, label, column, table) for column in columns}
    if not meaning and not plain.question and any(map(plain.has_outcomes_of, guesses.values())):
        return plain  # Every prediction is the positive class, so both readings are the same.
    named = [guesses[column] for column in columns if column in table.predictions]
    fitting = [guess for guess in named if is_open or _is_confidence(guess, plain, table)]
    # A column with no telling name is the prediction only if the values show it.
    if fitting := fitting or [g for g in guesses.values() if is_open and g.is_shown]:
        return _only_prediction(fitting)
    if meaning == "top-label":
        return _of_grades(scores, label, table)
    if scores.is_never_below_half and plain.outcomes is not None:
        return _asking_if_confidence(plain, table, [*guesses.values()])
    return _checked_for_reversal(plain, table)


def unlabelled(scores: Scores, table: Candidates) -> ModelColumns:
    """With no outcomes to go by, the score's name says what it is for."""
    options, negative = table.options, names.negative_in(scores.name)
    meaning = options.meaning or ("top-label" if names.is_confidence(scores.name) else "positive")
    model = replace(scores.model, meaning=meaning, positive=options.positive)
    is_other = meaning != "positive" or (options.positive and options.score)
    if negative in (None, "wrong", "incorrect") or is_other:
        return model
    positive = "0" if negative in ("neg", "negative") else negative
    return model if is_numbered_model(scores, table.columns) else replace(model, positive=positive)


def _of_one_class(scores: Scores, label: Column, table: Candidates, event: str | None) -> Pairing:
    """The scores as the probability of `event`, or else of 1, true or yes."""
    model = replace(
        scores.model, label=(label.name,), meaning="positive", resolved=table.resolved(label)
    )
    if label.is_partial_credit and not model.resolved:
        return Pairing(scores, model, question=cut_off_question(label.name))
    try:
        model = _with_classes(model, label, event, skips=table.options.skip_invalid)
    except MissingRole as problem:
        return Pairing(scores, model, question=problem)
    if not model.classes:
        return _asking_which_class(Pairing(scores, model), label, table)
    found = outcomes.of_one_score(label.levels, model).known
    if len(np.unique(found[found >= 0])) == 1 and not table.options.missing_label:
        # A column may mark only the events. What its blanks mean is asked once it is chosen.
        found = np.where(found < 0, 1 - found.max(), found)
    return Pairing(scores, model, evidence.of_scores(scores.probabilities, found), found)


def _of_grades(scores: Scores, label: Column, table: Candidates) -> Pairing:
    """The scores as a confidence, beside a column that says whether each answer was right."""
    is_flag = names.is_mistake(label.name) and label.is_indicator and not label.is_verdict
    positive = table.options.positive or ("0" if is_flag and not table.options.outcome else None)
    pairing = _of_one_class(scores, label, table, positive)
    return replace(pairing, model=replace(pairing.model, meaning="top-label", positive=positive))


def _of_predictions(scores: Scores, label: Column, predicted: Column, table: Candidates) -> Pairing:
    """The scores as the confidence in a column of predicted classes."""
    model = replace(
        scores.model, label=(label.name,), predicted=predicted.name, meaning="top-label"
    )
    if _are_coded_apart(label, predicted):
        return Pairing(scores, model).asking(
            f"{quoted(label.name)} holds {listed(label.classes, 4)}, but {quoted(predicted.name)} "
            f"holds {listed(predicted.classes, 4)}. The true and predicted classes must be written "
            "in the same way."
        )
    is_free_text = label.is_text and predicted.n_values > max(predicted.n_sampled / 2, 30)
    if is_free_text and (doubt := matches(predicted.sample.to_numpy(object), label.sample).doubt):
        cause = f"Comparing text with {quoted(label.name)} cannot grade {quoted(predicted.name)}."
        return Pairing(scores, model).asking(f"{cause} {doubt} Add a column 'correct'.")
    right = outcomes.of_predictions(label.levels, predicted.levels).known
    true, guessed, classes = outcomes.shared_codes(label.levels, predicted.levels)
    # Any two related flags or counts agree beyond chance, so one of the two must be named.
    is_named = predicted in table.predictions or (label in table.named and len(classes) > 2)
    found = evidence.of_scores(scores.probabilities, right)
    return Pairing(
        scores, model, found, right, is_predicted_well=is_named and evidence.agree(true, guessed)
    )


def _is_grade(label: Column, scores: Scores, table: Candidates) -> bool:
    if table.options.outcome:  # The name of a stated outcome says nothing about its meaning.
        return names.is_confidence(scores.name)
    is_flag = names.is_mistake(label.name) or names.is_called(label.name, "grade")
    return label.is_verdict or (is_flag and label.is_indicator and names.is_confidence(scores.name))


def _class_in_name(score: str, label: Column) -> str | None:
    """The class that a name such as p_churn or prob_0 is for."""
    if names.is_confidence(score):
        return None
    if label.is_indicator or label.is_verdict:
        negative = names.negative_in(score, label.name)
        if negative and (label.is_verdict or negative not in ("wrong", "incorrect")):
            return next((key for key in label.classes if outcome_of(key) == 0), "0")
    if label.is_verdict or label.n_values > 2_000:
        return None
    # A stray line among 0s and 1s is no class to be named for.
    has_words = label.share_of_outcomes <= 0.8
    spellings = label.levels.spellings
    classes = (name for key, name in spellings.items() if has_words or outcome_of(key) is not None)
    return next((name for name in classes if names.is_named_for(score, name)), None)


def _is_confidence(guess: Pairing, plain: Pairing, table: Candidates) -> bool:
    """For scores that could as well be one class's: whether they are about the predicted class."""
    scores, found = guess.scores, guess.evidence
    predicted = table.columns[guess.model.predicted or ""]
    is_binary = predicted.is_indicator or len(table.columns[plain.model.label[0]].classes) <= 2
    if guess.question or (is_binary and _high_class(scores, predicted) is not None):
        return False
    # The confidence in whichever class a cut-off picks is p above it, and 1 - p below.
    lowest = sum(side.min() for side in _sides(scores, predicted).values() if side.size)
    is_stated = names.is_confidence(scores.name) or len(predicted.classes) > 2
    is_unrefuted = found.skill > plain.evidence.skill or not plain.evidence.is_related
    return (is_stated and is_unrefuted) or (lowest >= 0.999 and scores.scale != "logit")


def _high_class(scores: Scores, predicted: Column) -> str | None:
    """If a cut-off on the scores gives the predicted class, the class above it."""
    sides = _sides(scores, predicted)
    pairs = zip(sides, reversed(sides), strict=True)
    return next((high for high, low in pairs if evidence.is_above(sides[high], sides[low])), None)


def _sides(scores: Scores, predicted: Column) -> dict[str, Floats]:
    """The scores of each of two predicted classes."""
    found, p = predicted.levels, scores.probabilities
    return {
        key: p[(found.mapped([own == key for own in found.keys]) == 1) & np.isfinite(p)]
        for key in (predicted.classes if len(predicted.classes) == 2 else ())
    }


def _with_classes(
    model: ModelColumns, label: Column, positive: str | None, *, skips: bool
) -> ModelColumns:
    """With the negative and the positive class; with none if nothing says which is which."""
    sizes, spelling = label.classes, label.levels.spellings
    key = None if positive is None else label_key(positive)
    words = [name for name in sizes if outcome_of(name) is not None]
    if key is None and label.has_letter_grades:
        key, sizes = LETTER_GRADES[1], {grade: sizes[grade] for grade in LETTER_GRADES}
    elif key is None and len(words) < 2 and are_opposites([*sizes][:3]):
        key = max(sizes, key=lambda name: outcome_of_class(name) or 0)
    elif _are_outcomes(sizes, words, key, skips=skips):
        if {"0", "-1"} <= {*words}:
            words.remove(min(("-1", "0"), key=sizes.__getitem__))
        both = max(PAIRS, key=lambda both: sum(name in words for name in both))
        both = both[::-1] if key and outcome_of(key) == 0 else both
        return replace(model, classes=both, positive=both[1])
    if key is None:
        return model
    others = sorted(sizes.keys() - {key}, key=lambda name: (-sizes[name], name))
    if key not in label.levels.keys and len(others) > 1:
        raise MissingRole(
            f"The positive class {quoted(positive or '')} is not in {quoted(label.name)}, which "
            f"holds {listed(sorted(spelling.values()))}."
        )
    event = spelling.get(key) or positive or key
    # A rare third label is more likely a slip than a class.
    is_rest = sum(sizes[name] for name in others[1:]) >= _STRAY_SHARE * sum(sizes.values())
    is_rest = is_rest or not others
    negative = f"not {event}" if is_rest else spelling[others[0]]
    return replace(model, classes=(negative, event), positive=event, is_against_rest=is_rest)


def _are_outcomes(sizes: dict[str, int], words: list[str], key: str | None, *, skips: bool) -> bool:
    """Whether the labels are 0/1 or the like with some faults, and not other classes."""
    fractions = [name for name in sizes if "." in name and name.replace(".", "").isdigit()]
    others = [size for name, size in sizes.items() if name not in (*words, *fractions[:1_000])]
    share = sum(others) / max(sum(sizes.values()), 1)
    if (len(sizes) == 2 and others) or (key is not None and outcome_of(key) is None):
        return False
    if key is not None:
        return share < _STRAY_SHARE
    is_pair = set(map(outcome_of, words)) == {0, 1}
    return share <= 0.2 or (share <= 0.5 and sum(others) < 10) or (skips and is_pair)


def _asking_which_class(bare: Pairing, label: Column, table: Candidates) -> Pairing:
    shown = sorted(label.levels.spellings[key] for key in label.classes)
    problem = (
        f"{quoted(label.name)} holds {len(shown):,} different labels ({listed(shown)}), but each "
        "row has one score. That needs a column of predicted classes or of right and wrong, or a "
        "score column for each class."
    )
    if len(shown) > MOST_OFFERED:
        return bare.asking(problem)
    each = [_of_one_class(bare.scores, label, table, name) for name in shown]
    each.sort(key=lambda pairing: -pairing.evidence.z)
    answers = [p.as_answer("positive") for p in each if len(each) <= 2 or p.evidence.is_unrefuted]
    if len(shown) <= 2:
        question = f"{quoted(label.name)} holds {listed(shown)}. Which is the positive class, whose"
        return each[0].asking(f"{question} probability {quoted(bare.scores.name)} gives?", answers)
    if {0, 1} <= set(map(outcome_of, label.classes)):
        others = listed((name for name in shown if outcome_of(label_key(name)) is None), word="or")
        answers.append(replace(SKIP_INVALID, label=f"Leave out the rows with {others}"))
    problem += " Or is it for one class?" if answers else ""
    return replace(bare, evidence=each[0].evidence).asking(problem, answers)


def _asking_if_confidence(plain: Pairing, table: Candidates, guesses: list[Pairing]) -> Pairing:
    """For a score that is never below 0.5. `guesses` take some column for the predicted class."""
    scores, found, label = plain.scores, plain.evidence, table.columns[plain.model.label[0]]
    is_few = found.n < _FEWEST_HIGH or len(label.classes) < 2 or scores.is_constant
    is_shown = found.stands or (scores.trust is Trust.CERTAIN and found.is_related)
    is_sure = table.trust(label) is Trust.CERTAIN and is_shown
    if (is_few or is_sure) and not names.is_confidence(scores.name):
        return plain
    title = quoted(label.name)
    answers = [guess.as_answer("predicted") for guess in guesses if guess.evidence.is_related]
    if label.is_indicator:
        grade = chance_that(scores, f"the answer is right, which {title} records")
        answers.append(Answer(grade, {"meaning": "top-label"}))
    answers += plain.question.answers if plain.question else [plain.as_answer("meaning")]
    question = (
        f"{quoted(scores.name)} is never below 0.5, like the confidence in a predicted class. What "
        f"does it mean? If {title} holds that prediction, the true labels are missing."
    )
    return plain.asking(question, answers)


def _unless_cut(graded: Pairing, table: Candidates) -> Pairing:
    """Scores that a cut-off turns into the prediction are for one class, and not for a grade."""
    scores = graded.scores
    cut = next((column for column in table.predictions if _high_class(scores, column)), None)
    if cut is None or scores.is_never_below_half or not graded.evidence.can_tell:
        return graded
    question = (
        f"{quoted(cut.name)} follows from a cut-off on {quoted(scores.name)}, so that looks like "
        "one class's probability, which needs a column with the true class. Is it a confidence?"
    )
    return Pairing(scores, graded.model).asking(question, [graded.as_answer("meaning")])


def _only_prediction(guesses: list[Pairing]) -> Pairing:
    alike = [guess for guess in guesses if guess.is_predicted_well] or guesses
    alike = [guess for guess in alike if guess.evidence.is_related] or alike
    alike.sort(key=lambda guess: (not guess.fits, -guess.evidence.z, guess.model.predicted))
    best, alike = alike[0], [guess for guess in alike if guess.fits]
    if all(map(best.has_outcomes_of, alike)):
        return best
    question = f"Which column has the prediction that {quoted(best.scores.name)} is about?"
    return best.asking(question, (guess.as_answer("predicted") for guess in alike[:MOST_OFFERED]))


def _checked_for_reversal(plain: Pairing, table: Candidates) -> Pairing:
    """It is a common slip to save the first column of predict_proba."""
    scores, label = plain.scores, table.columns[plain.model.label[0]]
    if plain.question or plain.evidence.is_related:
        return plain
    signs = [
        f"{quoted(column.name)} is {quoted(high)}"
        for column in table.predictions
        if (high := _high_class(scores, column)) and outcome_of(high) == 0
    ]
    if plain.evidence.is_reversed and min(table.trust(label), scores.trust) < Trust.CERTAIN:
        signs.append(f"{quoted(label.name)} is more often {quoted(plain.model.classes[0])}")
    if not signs:
        return plain
    other = _of_one_class(scores, label, table, plain.model.classes[0])
    question = f"{signs[0]} where {quoted(scores.name)} is high. Which class is that score for?"
    return other.asking(question, (pairing.as_answer("positive") for pairing in (other, plain)))


def _are_coded_apart(label: Column, predicted: Column) -> bool:
    """As names beside numbers are, or numbers from 0 beside numbers from 1."""
    true, guessed, _ = outcomes.shared_codes(label.levels, predicted.levels)
    low, high = sorted(({*label.classes}, {*predicted.classes}), key=lambda own: "0" not in own)
    are_numbers = [all(map(str.isdigit, own)) for own in (low, high)]
    if all(are_numbers) and len(low) > 2 and "0" in low and {str(int(k) + 1) for k in low} == high:
        return True
    is_telling = bool(low and high) and (len(label.classes) > 1 or sum(are_numbers) == 1)
    return is_telling and not np.isin(true, guessed).any()
