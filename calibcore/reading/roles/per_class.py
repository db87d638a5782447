"""Which class each label stands for, where there is a score for every class."""

import string
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from calibcore.core.labels import label_key
from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.roles import ModelColumns
from calibcore.errors import InputError
from calibcore.numerics.arrays import Ints
from calibcore.reading import outcomes, values
from calibcore.reading import vocabulary as names
from calibcore.reading.outcome_words import PAIRS, are_opposites, outcome_of, outcome_of_class
from calibcore.reading.questions import Answer, MissingRole
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.class_columns import coverage, in_class_order, one_hot_columns
from calibcore.reading.roles.evidence import Evidence, of_scores
from calibcore.reading.roles.pairing import Pairing, chance_that
from calibcore.reading.roles.profile import Column
from calibcore.reading.roles.scores import Scores
from calibcore.reading.values import Levels
from calibcore.reading.vocabulary import Trust

_MOST_REORDERED = 50
_MOSTLY_ONE_HOT = 0.9
_BEST_FIRST = "The first answer fits the scores best."

Order = tuple[int, ...]
"""For each label, the position of its score."""


def pair(scores: Scores, label: Column, table: Candidates) -> Pairing | None:
    if label.is_list:
        return of_marks(scores, [label], table.options)
    keys = [label_key(name) for name in scores.classes[:3]]
    if label.is_verdict and (not are_opposites(keys) or keys[0].isdigit()):
        return None  # Right or wrong says nothing about which class was true.
    is_shares = len(scores.columns) > 1 and scores.scale in ("probability", "percent")
    if table.options.outcome and is_shares and not are_opposites(keys):
        return _asking_for_event(scores, label)
    pairing = _of_label(scores, label, table)
    pairing = pairing if pairing.question else _with_neighbours(pairing, table)
    # Beside a score for each class or option, these vague names are the usual ones.
    is_usual = names.core_words(label.name) in ({"class"}, {"answer"}) and len(label.classes) > 1
    return replace(pairing, trust=Trust.USUAL) if is_usual and pairing.fits else pairing


def with_one_hot(scores: Scores, table: Candidates) -> list[Pairing]:
    """The pairing with a 0/1 column for each class, if the user chose or the table has them."""
    if len(table.given) > 1:
        if not scores.is_per_class:
            raise MissingRole("One-hot label columns need a score column for each class.")
        marks, trust = in_class_order(table.given, scores) or table.given, Trust.CERTAIN
    else:
        indicators = [] if table.given else [c for c in table.discrete if c.is_indicator]
        marks, trust = one_hot_columns(scores, indicators), Trust.USUAL
    return [replace(of_marks(scores, marks, table.options), trust=trust)] if marks else []


def _asking_for_event(scores: Scores, label: Column) -> Pairing:
    """A stated outcome holds or does not, so it is what one of the columns gives the chance of."""
    happened = np.nan_to_num(label.numbers, nan=-1).astype(np.int8)
    each = (Scores(column.name, [column], scores.trust) for column in scores.columns)
    found = {own: of_scores(own.probabilities, happened) for own in each}
    best, *others = sorted(found, key=lambda own: -found[own].z)
    answers = (
        Answer(chance_that(own, label.name), {"score": (own.name,), "classes": ()})
        for own in [best, *(own for own in others if found[own].is_unrefuted)]
    )
    question = f"Which of {listed(scores.model.scores)} is the probability that {label.name}?"
    model = replace(best.model, label=(label.name,))
    return Pairing(best, model, found[best], happened).asking(question, answers)


def _of_label(scores: Scores, label: Column, table: Candidates) -> Pairing:
    """By name if the labels name the classes, and otherwise by position."""
    model, found = replace(scores.model, label=(label.name,)), label.levels
    listed_options = (c for c in table.free if names.is_called(c.name, "options"))
    for choices in listed_options if label.is_text and not scores.classes else ():
        positions = values.levels(values.among_choices(choices.sample, label.sample))
        # Options can themselves be letters, so a few matches prove nothing.
        if positions.share(str.isdigit) > 0.8:
            model, found = replace(model, choices=choices.name), positions
    if (given := 0 if model.choices else table.options.first_label) is not None:
        return _counting_from(given, scores, model, found)
    is_signed = scores.size == 2 and "-1" in found.classes and "0" not in found.classes
    counted = [found.share(set(_numbers(start, scores)).__contains__) for start in (0, 1)]
    named = coverage(scores, label)
    if found.share(str.isdigit) > 0.5 and not is_signed and max(counted) > named:
        first = int(counted[1] > counted[0])
        pairing = _counting_from(first, scores, model, found)
        if max(counted) < 0.7:
            return replace(pairing, evidence=Evidence())
        if counted[0] == counted[1] and not _counts_from_zero(pairing, found):
            question = f"Are the labels in {quoted(label.name)} numbered from 0 or from 1?"
            return pairing.asking(
                question, (Answer(f"From {n}", {"first_label": n}) for n in (0, 1))
            )
        return _checked_for_order(pairing, first, is_shifted=named > 0)
    if named:
        # Where the labels are class_0 and class_1, the whole names of the columns are the classes.
        is_whole = len(model.scores) > 1 and {*map(label_key, model.scores)} & {*found.keys}
        pairing = _tested(
            scores, replace(model, classes=model.scores) if is_whole else model, found
        )
        if label.is_text and named > 0.5 and not label.is_indicator:
            return replace(pairing, trust=Trust.USUAL)
        # Where many labels are no class, the rest say nothing for this column.
        return pairing if named > 0.9 else replace(pairing, evidence=Evidence())
    if not scores.classes and (spelled := _words_for_places(scores, found)):
        return _tested(scores, replace(model, classes=spelled, label_values=spelled), found)
    return _asking_for_names(scores, model, found)


def of_marks(scores: Scores, marks: Sequence[Column], options: ReadOptions) -> Pairing:
    """For 0/1 columns, or lists of 0 and 1: one-hot, or else a label for each score."""
    classes = scores.classes or tuple(map(str, range(scores.size)))
    model = replace(scores.model, label=tuple(column.name for column in marks), classes=classes)
    matrix = values.matrix([column.sample.iloc[:: scores.step] for column in marks])
    try:
        found = outcomes.of_marks(matrix, classes)
    except InputError as error:
        return Pairing(scores, model).asking(f"In {listed(model.label, 3)}: {error}")
    is_one_hot = np.mean(found.codes < len(classes)) >= _MOSTLY_ONE_HOT
    if options.multi_label or not (is_one_hot or len(found.codes) < 3):
        written = scores.written.values.astype(np.float64)
        each = written if scores.scale == "probability" else expit(written)
        labels = np.where(np.isin(matrix.values, (0, 1)), matrix.values, -1).astype(np.int8)
        pooled = of_scores(each.ravel(), labels.ravel())
        return Pairing(scores, model, pooled, labels, is_multi_label=True)
    tested = of_scores(scores.probabilities, found.known)
    return Pairing(scores, with_positive(model), tested, found.known)


def with_positive(model: ModelColumns) -> ModelColumns:
    """Of two classes such as neg and pos, the one that is the event wherever it stands."""
    keys = [label_key(name) for name in model.classes[:3]]
    if not are_opposites(keys):
        return model
    return replace(model, positive=model.classes[outcome_of_class(keys[1]) or 0])


def _with_neighbours(pairing: Pairing, table: Candidates) -> Pairing:
    """Logits under bare class names have no sum to show whether another column is one of them."""
    scores, own = pairing.scores, pairing.model.scores
    if scores.name or not scores.classes or scores.scale == "probability" or table.options.classes:
        return pairing
    others = (c for c in table.free if c.name not in own and not names.is_familiar(c.name))
    if not (logits := [c.name for c in others if c.is_fractional and c.share_in_unit < 1]):
        return pairing
    return pairing.asking(
        f"No label names {listed(logits)}, which could hold logits. Is it a class too?",
        [
            Answer("Yes, it is a class", {"classes": (*own, *logits)}),
            Answer("No", {"classes": own}),
        ],
    )


def _tested(scores: Scores, model: ModelColumns, found: Levels) -> Pairing:
    known = outcomes.of_classes(found, model).known[:: scores.step]
    tested = of_scores(scores.probabilities, known)
    return Pairing(scores, with_positive(model), tested, known)


def _numbers(first: int, scores: Scores) -> tuple[str, ...]:
    return tuple(str(first + at) for at in range(scores.size))


def _counting_from(first: int, scores: Scores, model: ModelColumns, found: Levels) -> Pairing:
    numbers = _numbers(first, scores)
    numbered = replace(model, classes=model.classes or numbers, label_values=numbers)
    return _tested(scores, numbered, found)


def _counts_from_zero(from_zero: Pairing, found: Levels) -> bool:
    """With many classes, neither the first nor the last need occur, and only the scores tell."""
    from_one = _counting_from(1, from_zero.scores, from_zero.model, found)
    return from_zero.evidence.is_related and from_zero.evidence.z > 2 * from_one.evidence.z


def _words_for_places(scores: Scores, found: Levels) -> tuple[str, ...]:
    """Labels such as no and yes, or A to D, give the order of scores that have no names."""
    labels = found.classes
    if scores.size == 2 and labels and None not in map(outcome_of, labels):
        return max(PAIRS, key=lambda pair: sum(name in labels for name in pair))
    letters = tuple(string.ascii_uppercase[: scores.size])
    is_lettered = found.share(lambda key: key.upper() in letters) > 0.5
    return letters if is_lettered and len(letters) == scores.size else ()


def _checked_for_order(pairing: Pairing, first: int, *, is_shifted: bool) -> Pairing:
    """Numbers count named classes in the order written only if no other order fits better."""
    scores, model, labels = pairing.scores, pairing.model, pairing.outcomes
    assert labels is not None
    if len(model.scores) == 1 or not scores.classes:
        if pairing.evidence.can_tell and (np.diff(scores.probabilities, axis=1) <= 0).all():
            return pairing.asking(
                f"Every list in {listed(model.scores)} is sorted by score, so a position in it is "
                "not a class. Add the list of classes that goes with it."
            )
        return pairing
    orders = _likely_orders(scores, labels, tuple(np.argsort(scores.classes)))
    is_as_written = orders[0] == tuple(range(scores.size)) and scores.is_ordered and not is_shifted
    if is_as_written and pairing.evidence.is_unrefuted:
        return pairing

    def answer(order: Order) -> Answer:
        columns = tuple(model.scores[k] for k in order)
        meanings = (f"{first + at} is {quoted(name)}" for at, name in enumerate(columns))
        return Answer(listed(meanings, 4, show=str), {"classes": columns, "first_label": first})

    question = (
        f"{quoted(model.label[0])} holds the numbers {first} to {first + scores.size - 1}, which "
        f"do not name the class columns. Which is which? {_BEST_FIRST}"
    )
    tested = of_scores(scores.probabilities[:, orders[0]], labels)
    return replace(pairing, evidence=tested).asking(question, map(answer, orders))


def _asking_for_names(scores: Scores, model: ModelColumns, found: Levels) -> Pairing:
    """The classes are often in alphabetical order, but only the user can know."""
    where = f"the class columns, {listed(model.scores)}" if model.classes else "a position"
    problem = (
        f"None of the labels in {listed(model.label)} ({listed(found.names)}) matches {where}."
    )
    if not len(found.classes) == scores.size <= _MOST_REORDERED:
        advice = "Name each column after its class, or give the labels as positions from 0."
        return Pairing(scores, model).asking(f"{problem} {advice}")
    labels = tuple(sorted(found.spellings[key] for key in found.classes))
    codes = outcomes.of_classes(found, replace(model, classes=labels)).known[:: scores.step]
    orders = _likely_orders(scores, codes)
    named = (tuple(labels[at] for at in np.argsort(order)) for order in orders)
    answers = (Answer(f"{listed(own, 4)}, in that order", {"class_names": own}) for own in named)
    pairing = Pairing(scores, model, of_scores(scores.probabilities[:, orders[0]], codes), codes)
    return pairing.asking(f"{problem} Which classes are the scores for? {_BEST_FIRST}", answers)


def _likely_orders(scores: Scores, labels: Ints, *others: Order) -> list[Order]:
    """The order as written, any others, and the one that fits best, with the best first."""
    is_known = (labels >= 0) & np.isfinite(scores.probabilities[:, 0])
    # Row i holds the total score that each class got in the cases with label i.
    totals = np.zeros((scores.size, scores.size))
    np.add.at(totals, labels[is_known], scores.probabilities[is_known])
    written = tuple(range(scores.size))
    orders = [written, *others, *[written[::-1]] * (scores.size == 2)]
    if 2 < scores.size <= _MOST_REORDERED and tuple(totals.argmax(axis=1)) != written:
        from scipy.optimize import linear_sum_assignment

        orders.append(tuple(linear_sum_assignment(totals, maximize=True)[1]))
    return sorted(dict.fromkeys(orders), key=lambda order: -totals[written, order].sum().round(9))
