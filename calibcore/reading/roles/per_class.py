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
from calibcore.reading.questions import Ambiguity, Answer, MissingRole
from calibcore.reading.roles.candidates import Candidates
from calibcore.reading.roles.class_columns import coverage
from calibcore.reading.roles.evidence import Evidence, of_scores
from calibcore.reading.roles.pairing import Pairing
from calibcore.reading.roles.profile import Column, Profile, stacked, sums_to_one
from calibcore.reading.roles.scores import Scores
from calibcore.reading.values import Levels
from calibcore.reading.vocabulary import Trust

_MOST_REORDERED = 50
_MOSTLY_ONE_HOT = 0.9
_BEST_FIRST = "The first answer fits the scores best."


def pair(scores: Scores, label: Column, table: Candidates) -> Pairing | None:
    if label.is_list:
        return of_marks(scores, [label], table.options)
    keys = [label_key(name) for name in scores.classes[:3]]
    if label.is_verdict and (not are_opposites(keys) or keys[0].isdigit()):
        return None  # Right or wrong says nothing about which class was true.
    pairing = _of_label(scores, label, table)
    # Beside a score for each class or option, these vague names are the usual ones.
    is_usual = names.core_words(label.name) in ({"class"}, {"answer"}) and len(label.classes) > 1
    return replace(pairing, trust=Trust.USUAL) if is_usual and pairing.fits else pairing


def _of_label(scores: Scores, label: Column, table: Candidates) -> Pairing:
    """By name if the labels name the classes, and otherwise by position."""
    model, found = replace(scores.model, label=(label.name,)), label.levels
    for choices in table.called("options") if label.is_text and not scores.classes else ():
        positions = values.levels(values.among_choices(choices.sample, label.sample))
        # Options can themselves be letters, so a few matches prove nothing.
        if positions.share(str.isdigit) > 0.8:
            model, found = replace(model, choices=choices.name), positions
    first = 0 if model.choices else table.options.first_label
    if first is None and (covered := coverage(scores, label)):
        if found.keys != [*map(label_key, scores.classes)] and _has_full_names(model, found):
            model = replace(model, classes=model.scores)
        pairing = _tested(scores, model, found)
        is_worded = label.is_text and covered > 0.5 and not label.is_indicator
        trust = Trust.USUAL if is_worded else Trust.NONE
        pairing = replace(pairing, question=_if_shifted(model, found), trust=trust)
        # Where many labels are no class, the rest say nothing for this column.
        return pairing if covered > 0.9 or is_worded else replace(pairing, evidence=Evidence())
    if found.share(str.isdigit) > 0.5 and not _is_signed(found, scores.size):
        return _by_number(scores, model, found, first)
    if spelled := _spelled_otherwise(scores, found):
        model = replace(model, classes=model.classes or spelled, label_values=spelled)
        return _tested(scores, model, found)
    where = f"the class columns, {listed(model.scores)}" if model.classes else "a position"
    problem = f"None of the labels in {quoted(label.name)} ({listed(found.names)}) matches {where}."
    if len(found.classes) == scores.size <= _MOST_REORDERED:
        return _asking_for_names(scores, model, found, problem)
    advice = "Name each column after its class, or give the labels as positions from 0."
    return Pairing(scores, model, question=MissingRole(f"{problem} {advice}"))


def of_marks(scores: Scores, marks: Sequence[Column], options: ReadOptions) -> Pairing:
    """For 0/1 columns, or lists of 0 and 1: one-hot, or else a label for each score."""
    classes = scores.classes or tuple(map(str, range(scores.size)))
    model = replace(scores.model, label=tuple(column.name for column in marks), classes=classes)
    matrix = values.matrix([column.sample.iloc[:: scores.step] for column in marks])
    try:
        found = outcomes.of_marks(matrix, classes)
    except InputError as error:
        return Pairing(scores, model, question=MissingRole(f"In {listed(model.label, 3)}: {error}"))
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


def ask_about_neighbours(scores: Scores, columns: Profile) -> None:
    """Logits under bare class names have no sum to show whether another column is one of them."""
    if scores.name or not scores.classes:
        return
    logits = stacked(scores.columns)
    if sums_to_one(logits) or all(column.share_in_unit == 1 for column in scores.columns):
        return
    doubtful = [
        column
        for column in columns
        if column not in scores.columns and not names.is_familiar(column.name)
        if column.is_numeric and column.is_fractional and column.share_in_unit < 1
        # A class that is never the label is seldom the top one.
        if np.mean(column.numbers > logits.max(axis=1)) < 0.05
        if np.nanmedian(column.numbers) > np.nanmin(logits) - 3 * np.nanstd(logits)
    ]
    if not doubtful:
        return
    own = scores.model.scores
    raise Ambiguity(
        f"No label names {listed(c.name for c in doubtful)}, whose values are like those of the "
        "class columns. Is it a class too?",
        [
            Answer("Yes, it is a class", {"classes": (*own, *(c.name for c in doubtful))}),
            Answer("No", {"classes": own}),
        ],
    )


def _tested(scores: Scores, model: ModelColumns, found: Levels) -> Pairing:
    known = outcomes.of_classes(found, model).known[:: scores.step]
    tested = of_scores(scores.probabilities, known)
    return Pairing(scores, with_positive(model), tested, known)


def _has_full_names(model: ModelColumns, found: Levels) -> bool:
    """As where the labels are class_0 and class_1, and so are the columns."""
    unmatched = set(found.keys) - set(map(label_key, model.classes))
    return len(model.scores) > 1 and bool(unmatched & set(map(label_key, model.scores)))


def _is_signed(found: Levels, size: int) -> bool:
    return size == 2 and "-1" in found.classes and "0" not in found.classes


def _spelled_otherwise(scores: Scores, found: Levels) -> tuple[str, ...]:
    """For each class its label: an abbreviation of its name, or a word or letter for its place."""
    labels = found.classes
    if scores.classes:
        keys = [label_key(name) for name in scores.classes]
        owners = {label: [key for key in keys if key.startswith(label)] for label in labels}
        short = {own[0]: label for label, own in owners.items() if len(own) == 1}
        spelled = tuple(found.spellings[short[key]] if key in short else key for key in keys)
        return spelled if len(short) == len(labels) > 1 else ()
    if scores.size == 2 and labels and None not in map(outcome_of, labels):
        return max(PAIRS, key=lambda pair: sum(name in labels for name in pair))
    letters = tuple(string.ascii_uppercase[: scores.size])
    is_lettered = found.share(lambda key: key.upper() in letters) > 0.5
    return letters if is_lettered and len(letters) == scores.size else ()


def _if_shifted(model: ModelColumns, found: Levels) -> Ambiguity | None:
    """Columns p_0, p_1, p_2 beside the labels 1, 2, 3, or the other way round."""
    keys = [label_key(name) for name in model.classes]
    for first, other in ((0, 1), (1, 0)):
        extra, unused = (len(keys), 0) if first == 0 else (0, len(keys))
        is_numbered = keys == [str(first + at) for at in range(len(keys))]
        is_one_over = found.classes.keys() - keys == {str(extra)}
        if is_numbered and is_one_over and str(unused) not in found.classes:
            column = quoted(model.scores[0])
            return Ambiguity(
                f"The class columns are numbered from {first}, so the label {extra} in "
                f"{quoted(model.label[0])} has no column. Are the labels numbered from {other}?",
                [
                    Answer(f"Yes: label {other} is {column}", {"first_label": other}),
                    Answer(f"No: label {first} is {column}", {"first_label": first}),
                ],
            )
    return None


def _by_number(scores: Scores, model: ModelColumns, found: Levels, given: int | None) -> Pairing:
    size, label = scores.size, quoted(model.label[0])

    def counting_from(first: int) -> Pairing:
        numbers = tuple(str(first + at) for at in range(size))
        numbered = replace(model, classes=model.classes or numbers, label_values=numbers)
        return _tested(scores, numbered, found)

    if given is not None:
        return counting_from(given)
    first = int("0" not in found.classes and str(size) in found.classes)
    pairing = counting_from(first)
    assert pairing.outcomes is not None
    if np.mean(pairing.outcomes >= 0) < 0.7 * np.mean(found.codes >= 0):
        return replace(pairing, evidence=Evidence())
    if not {"0", str(size)} & found.classes.keys():
        other = counting_from(1)
        if _hits(pairing) <= 2 * _hits(other):
            question = (
                f"The labels in {label} include neither 0 nor {size}. Are the {size} classes "
                "numbered from 0 or from 1?"
            )
            answers = (Answer(f"From {start}", {"first_label": start}) for start in (0, 1))
            return replace(other, question=Ambiguity(question, answers))
    if len(model.scores) > 1 and model.classes:
        return _asking_about_order(pairing, first)
    if pairing.evidence.can_tell and (np.diff(scores.probabilities, axis=1) <= 0).all():
        problem = (
            f"Every list in {listed(model.scores)} is sorted by score, so a position in it is not "
            "a class. Add the list of classes that goes with it."
        )
        return replace(pairing, question=MissingRole(problem))
    return pairing


def _hits(pairing: Pairing) -> int:
    return int(np.count_nonzero(pairing.scores.probabilities.argmax(axis=1) == pairing.outcomes))


def _asking_about_order(pairing: Pairing, first: int) -> Pairing:
    """Numbers count named classes in the order written only if no other order fits better."""
    scores, labels = pairing.scores, pairing.outcomes
    assert labels is not None
    written = np.arange(scores.size)
    orders = _best_first(scores, labels, [written, np.argsort(scores.classes)])
    if orders[0] is written and scores.is_ordered and pairing.evidence.is_unrefuted:
        return pairing

    def answer(order: Ints) -> Answer:
        meanings = (f"{first + at} is {quoted(scores.classes[k])}" for at, k in enumerate(order))
        columns = tuple(pairing.model.scores[k] for k in order)
        return Answer(listed(meanings, 4, show=str), {"classes": columns, "first_label": first})

    question = (
        f"{quoted(pairing.model.label[0])} holds numbers, but the classes have names, and nothing "
        f"says which is which. {_BEST_FIRST}"
    )
    tested = of_scores(scores.probabilities[:, orders[0]], labels)
    return replace(pairing, evidence=tested, question=Ambiguity(question, map(answer, orders)))


def _asking_for_names(scores: Scores, model: ModelColumns, found: Levels, problem: str) -> Pairing:
    """The classes are often in alphabetical order, but only the user can know."""
    labels = tuple(sorted(found.spellings[key] for key in found.classes))
    codes = outcomes.of_classes(found, replace(model, classes=labels)).known[:: scores.step]
    orders = _best_first(scores, codes, [np.arange(scores.size)])
    named = (tuple(labels[at] for at in np.argsort(order)) for order in orders)
    answers = (Answer(f"{listed(own, 4)}, in that order", {"class_names": own}) for own in named)
    asked = Ambiguity(f"{problem} Which classes are the scores for? {_BEST_FIRST}", answers)
    tested = of_scores(scores.probabilities[:, orders[0]], codes)
    return Pairing(scores, model, tested, codes, asked)


def _best_first(scores: Scores, labels: Ints, orders: list[Ints]) -> list[Ints]:
    """Some orders, each of which gives every label a score's position, and the best of all."""
    is_known = (labels >= 0) & np.isfinite(scores.probabilities[:, 0])
    # Row i holds the total score that each class got in the cases with label i.
    totals = np.zeros((scores.size, scores.size))
    np.add.at(totals, labels[is_known], scores.probabilities[is_known])
    each = np.arange(scores.size)
    if scores.size == 2:
        orders = [*orders, each[::-1]]
    elif scores.size <= _MOST_REORDERED and (totals.argmax(axis=1) != each).any():
        from scipy.optimize import linear_sum_assignment

        orders = [*orders, linear_sum_assignment(totals, maximize=True)[1]]
    distinct = {tuple(order): order for order in reversed(orders)}
    kept = (order for order in orders if distinct[tuple(order)] is order)
    return sorted(kept, key=lambda order: -totals[each, order].sum().round(9))
