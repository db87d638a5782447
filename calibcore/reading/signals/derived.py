"""Work out each signal as a new column, which is then read like any other score."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.table_columns import is_text, list_lengths, text_of
from calibcore.errors import InvalidValues
from calibcore.numerics.arrays import Array, Floats
from calibcore.reading import values
from calibcore.reading.formats import cells, lists
from calibcore.reading.formats.sheet import Derivation, LeftOutNote, Sheet
from calibcore.reading.questions import SKIP_INVALID, Ambiguity, Answer, InvalidRows, first_rows
from calibcore.reading.roles.evidence import likeness
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.signals import names
from calibcore.reading.signals.members import first_members, holds_members
from calibcore.reading.vocabulary import is_called, is_confidence
from calibcore.signals import count_votes, stated_confidences
from calibcore.signals.answers import are_right, plain_answers
from calibcore.signals.ensembles import SINGLE
from calibcore.signals.ragged import Ragged
from calibcore.signals.tokens import OFF_THE_LIST, answer_tokens, token_probabilities
from calibcore.signals.words import confidence_words

VOTE_SHARE, VOTE_ENTROPY = "vote-share", "vote-entropy"
MAJORITY_RIGHT, RESPONSE_RIGHT = "majority-correct", "response-correct"

_TRIED_ROWS = 200
_COMPARED = "ignoring case, spacing, end punctuation and any stated confidence"
_TOP_OF_SCALE: dict[str | None, float] = {"out-of-10": 10, "percent": 100}


@dataclass(frozen=True)
class SignalColumns:
    """The columns that signals can be derived from."""

    tokens: list[Column]
    samples: list[Column]
    stated: list[Column]
    members: list[Column]

    @classmethod
    def find(cls, columns: Profile, options: ReadOptions) -> "SignalColumns":
        def chosen(given: str | None, found: list[Column]) -> list[Column]:
            return found if given is None else [columns[given]] if given else []

        scores = {name.casefold() for name in options.score}
        nested = [column for column in columns if column.kind == "O"]
        tokens = [c for c in nested if names.is_token_logprobs(c.name)]
        samples = [
            c for c in nested if is_called(c.name, "samples") and lists.holds_sequences(c.whole)
        ]
        return cls(
            chosen(options.tokens, [c for c in tokens if c.name not in options.classes]),
            chosen(options.samples, [c for c in samples if _are_answers(c)])[:1],
            [c for c in nested if _states_confidence(c, options, c.name.casefold() in scores)],
            [column for column in nested if holds_members(column.name, column.whole)][:1],
        )

    def __bool__(self) -> bool:
        return bool(self.tokens or self.samples or self.stated or self.members)


def _are_answers(column: Column) -> bool:
    items, _ = lists.flattened(column.whole.dropna().head(1))
    return not isinstance(items.dtype, pd.ArrowDtype)


def _states_confidence(column: Column, options: ReadOptions, is_chosen: bool) -> bool:
    """Text that is more than numbers with a few slips, which are refused like any other's."""
    name = column.name
    is_named = is_chosen or is_confidence(name) or names.is_stated(name)
    if not (is_named or is_called(name, "response")) or column.is_list:
        return False
    texts = text_of(column.sample.dropna())
    if names.is_stated(name) and options.scale is None:
        return not all(text.lower() in cells.MISSING for text in texts)
    if not is_named:
        texts = texts.head(_TRIED_ROWS)
        return 2 * np.isfinite(stated_confidences(texts, needs_cue=True)).sum() > len(texts)
    worded = [text for text in texts.unique() if not cells.is_number(text)][:_TRIED_ROWS]
    return bool(np.isfinite(stated_confidences(worded, confidence_words(options.words))).any())


def with_signals(sheet: Sheet, options: ReadOptions) -> Sheet:
    columns = Profile.of(sheet, options)
    inputs = SignalColumns.find(columns, options)
    if not inputs:
        return sheet
    truth = _truth_column(columns, inputs.samples, options)
    label = None
    if inputs.tokens or inputs.stated:
        sheet, label = _with_grades(sheet, columns, truth, options)
    for column in inputs.tokens:
        prefix = f"{column.name} · " if len(inputs.tokens) > 1 else ""
        sheet = _with_tokens(sheet, column, prefix, label, options)
    for column in inputs.samples:
        sheet = _with_votes(sheet, column, truth)
    for column in inputs.stated:
        sheet = _with_stated(sheet, column, label, options)
    for column in inputs.members:
        found = Derivation(SINGLE, column.name, "members")
        sheet = sheet.deriving(found, first_members(column.whole))
    return sheet


def _truth_column(columns: Profile, samples: list[Column], options: ReadOptions) -> Column | None:
    """The right answer itself, as against a grade."""
    given = [column for column in columns if column.name in options.label]
    if given and not given[0].is_verdict:
        return given[0]
    ranks = {c: rank for c in columns if (rank := names.truth_rank(c.name)) is not None}
    answers = [column for column in ranks if not column.is_verdict]
    # A 0/1 label beside the answer is a grade.
    answers.sort(key=lambda column: (column.is_indicator, ranks[column]))
    said = [*samples, *(column for column in columns if is_called(column.name, "response"))]
    if len(answers) > 1 and said:
        first, *others = (_agreement(column, said[0]) for column in answers)
        # The best match cannot simply win: it may be the model's own answer.
        rivals = [c for c, own in zip(answers[1:], others, strict=True) if own > first]
        if rivals:
            raise Ambiguity(
                f"{quoted(said[0].name)} agrees with {quoted(answers[0].name)} no more than by "
                "chance. Which column holds the right answers?",
                [Answer(c.name, {"label": (c.name,)}) for c in (*rivals, answers[0])],
            )
    return answers[0] if answers else None


def _agreement(truth: Column, said: Column) -> tuple[bool, bool]:
    """Whether a model's answers match a column more than other rows' answers do, and at all."""
    given, accepted = (_texts(column.sample.head(_TRIED_ROWS)) for column in (said, truth))
    answers = plain_answers(given.values)
    firsts = np.append(answers, "")[given.lengths.cumsum() - given.lengths]
    shares = pd.Series(firsts).value_counts(normalize=True)
    by_chance = shares.reindex(plain_answers(accepted.values)).sum()
    hits = np.nansum(are_right(firsts, accepted))
    return bool(hits > by_chance + 3 * np.sqrt(by_chance)), bool(hits)


def _texts(column: pd.Series) -> Ragged:
    """Each row's one answer, or its list of them."""
    is_list = isinstance(column.dtype, pd.ArrowDtype) or is_called(str(column.name), "samples")
    if is_list and lists.holds_sequences(column):
        items, lengths = lists.flattened(column)
        return Ragged(_objects(items), lengths)
    return Ragged(_objects(column), np.ones(len(column), np.intp))


def _objects(column: pd.Series) -> Array:
    return (text_of(column) if isinstance(column.dtype, pd.ArrowDtype) else column).to_numpy(object)


def _with_grades(
    sheet: Sheet, columns: Profile, truth: Column | None, options: ReadOptions
) -> tuple[Sheet, str | None]:
    """The column that says whether the model's own answer was right, if it is plain which."""
    verdicts = [column for column in columns if column.is_verdict and column.is_discrete]
    verdicts = [column for column in verdicts if column.name != MAJORITY_RIGHT]
    verdicts = verdicts or [c for c in columns if is_called(c.name, "grade") and c.is_indicator]
    is_given = truth is not None and truth.name in options.label
    if options.predicted or (options.label and not is_given):
        return sheet, None
    if verdicts and not is_given:
        return sheet, verdicts[0].name if len(verdicts) == 1 else None
    responses = [column for column in columns if is_called(column.name, "response")]
    responses = responses or [
        c for c in columns if names.truth_rank(c.name) == 2 and c is not truth
    ]
    if truth is None or not responses:
        return sheet, None
    right = are_right(plain_answers(_objects(responses[0].whole)), _texts(truth.whole))
    if not (right == 1).any():
        return sheet, None
    note = (
        f"{quoted(RESPONSE_RIGHT)} compares {quoted(responses[0].name)} with {quoted(truth.name)}, "
        f"{_COMPARED}."
    )
    return sheet.with_column(RESPONSE_RIGHT, right).noting(note), RESPONSE_RIGHT


def _with_tokens(
    sheet: Sheet, column: Column, prefix: str, label: str | None, options: ReadOptions
) -> Sheet:
    items, lengths = values.list_items(column.whole)
    tokens = Ragged(items.values.astype(np.float64), lengths)
    if items.unreadable is not None:
        rows = np.unique(tokens.owners[items.unreadable])
        sheet = _refuse_or_skip(sheet, rows, f"{quoted(column.name)} must hold numbers", options)
    sheet, tokens = _answers_alone(sheet, column.name, tokens)
    if unlisted := len(np.unique(tokens.owners[tokens.values == OFF_THE_LIST])):
        sheet = sheet.noting(
            f"In {counted(unlisted, 'answer')}, a token has the log-probability {OFF_THE_LIST}, "
            "which stands for too unlikely to report. It counts as probability 0."
        )
    try:
        found = token_probabilities(tokens)
    except InvalidValues as error:
        fault = f"{quoted(column.name)} holds {error.value:g}, but {error.rule}"
        sheet = _refuse_or_skip(sheet, error.rows, fault, options)
        tokens.values[np.isin(tokens.owners, error.rows)] = np.nan
        found = token_probabilities(tokens)
    if (tokens.lengths <= 1).all():  # For answers of one token, the signals are all the same.
        found = dict([next(iter(found.items()))])
    for name, scores in found.items():
        sheet = sheet.deriving(Derivation(prefix + name, column.name, label=label), scores)
    return sheet.noting(f"The token signals come from {quoted(column.name)}.")


def _answers_alone(sheet: Sheet, name: str, tokens: Ragged) -> tuple[Sheet, Ragged]:
    """Where the tokens' texts stand beside their log-probabilities, those of the answer alone."""
    beside = name[: name.rfind(".") + 1] + "tokens"
    if beside not in sheet.frame or not lists.holds_sequences(sheet.frame[beside]):
        return sheet, tokens
    texts = lists.nested(sheet.frame[beside])
    if not (is_text(texts.type.value_type) and np.array_equal(list_lengths(texts), tokens.lengths)):
        return sheet, tokens
    answers = answer_tokens(tokens, texts.flatten())
    if dropped := len(tokens.values) - len(answers.values):
        sheet = sheet.noting(
            f"The answers are taken without {counted(dropped, 'token')} of thinking or end marks."
        )
    return sheet, answers


def _refuse_or_skip(sheet: Sheet, rows: Array, fault: str, options: ReadOptions) -> Sheet:
    where = first_rows(sheet.row_numbers(rows[:5]), len(rows))
    can_skip = len(rows) < len(sheet.frame)
    if options.skip_invalid and can_skip:
        return sheet.noting(LeftOutNote(f"Impossible values count as missing ({where}): {fault}."))
    raise InvalidRows(
        f"{fault}. Impossible values are in {counted(len(rows), 'row')} of {len(sheet.frame):,} "
        f"({where}).",
        [SKIP_INVALID] * can_skip,
    )


def _with_votes(sheet: Sheet, column: Column, truth: Column | None) -> Sheet:
    items, lengths = lists.flattened(column.whole)
    votes = count_votes(Ragged(_objects(items), lengths))
    share = Derivation(VOTE_SHARE, column.name, is_optional=True)
    note = f"{quoted(column.name)} gives a vote, but no column has the right answer to grade it by."
    if truth is not None:
        share = replace(share, label=MAJORITY_RIGHT, is_optional=False)
        sheet = sheet.with_column(MAJORITY_RIGHT, are_right(votes.majority, _texts(truth.whole)))
        note = (
            f"Derived {listed([VOTE_SHARE, VOTE_ENTROPY])} from {quoted(column.name)}. "
            f"{quoted(MAJORITY_RIGHT)} compares the commonest sample with {quoted(truth.name)}, "
            f"{_COMPARED}."
        )
    entropy = replace(share, name=VOTE_ENTROPY, kind="uncertainty")
    return sheet.deriving(share, votes.share).deriving(entropy, votes.entropy).noting(note)


def _is_copy(column: Column, stated: Floats) -> bool:
    """Whether the file already has the confidences that its responses state, as numbers."""
    return likeness(values.numbers(column.whole).values, stated) > 0.95


def _with_stated(sheet: Sheet, column: Column, label: str | None, options: ReadOptions) -> Sheet:
    is_response = is_called(column.name, "response")
    stated: Floats = stated_confidences(
        column.whole,
        confidence_words(options.words),
        needs_cue=is_response,
        out_of=_TOP_OF_SCALE.get(options.scale),
    )
    parsed = (c for c in Profile.of(sheet, options) if is_confidence(c.name) and c.is_numeric)
    if is_response and not options.score and any(_is_copy(c, stated) for c in parsed):
        return sheet
    found = Derivation(f"{column.name} (stated)", column.name, "stated", label)
    note = f"Read the confidence that {quoted(column.name)} states in figures or words."
    unread = column.whole[np.isnan(stated)].dropna().astype(str)
    if len(unread):
        commonest = listed(unread.value_counts().index[:3])
        unclear = counted(len(unread), "statement")
        note = LeftOutNote(f"{note} {unclear} had no clear value, such as {commonest}.")
    return sheet.deriving(found, stated).noting(note)
