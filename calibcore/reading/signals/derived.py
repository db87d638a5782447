"""Work out each signal as a new column, which is then read like any other score."""

from dataclasses import dataclass

import numpy as np

from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.core.table_columns import is_text, list_lengths, text_of
from calibcore.errors import InvalidValues
from calibcore.numerics.arrays import Array, Floats
from calibcore.reading import values
from calibcore.reading.formats import cells, lists
from calibcore.reading.formats.sheet import Derivation, LeftOutNote, Sheet
from calibcore.reading.questions import SKIP_INVALID, InvalidRows, first_rows
from calibcore.reading.roles.evidence import likeness
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.signals import names
from calibcore.reading.signals.grades import Grader, Grading
from calibcore.reading.signals.members import first_members, holds_members
from calibcore.reading.signals.samples import Samples
from calibcore.reading.vocabulary import is_called, is_confidence
from calibcore.signals import stated_confidences
from calibcore.signals.ensembles import SINGLE
from calibcore.signals.ragged import Ragged
from calibcore.signals.tokens import OFF_THE_LIST, answer_tokens, token_probabilities
from calibcore.signals.words import confidence_words

_TRIED_ROWS = 200
_TOP_OF_SCALE: dict[str | None, float] = {"out-of-10": 10, "percent": 100}


@dataclass(frozen=True)
class SignalColumns:
    """The columns that signals can be derived from."""

    tokens: list[Column]
    samples: Samples | None
    stated: list[Column]
    members: list[Column]

    @classmethod
    def find(cls, columns: Profile, options: ReadOptions) -> "SignalColumns":
        scores = {name.casefold() for name in options.score}
        nested = [column for column in columns if column.kind == "O"]
        tokens = [c for c in nested if names.is_token_logprobs(c.name)]
        tokens = [c for c in tokens if c.name not in options.classes]
        stated = [c for c in nested if _states_confidence(c, options, c.name.casefold() in scores)]
        return cls(
            tokens if options.tokens is None else columns.named([*filter(None, [options.tokens])]),
            Samples.find(columns, options, has_scores=bool(stated or options.tokens)),
            stated,
            [column for column in nested if holds_members(column.name, column.whole)][:1],
        )

    def __bool__(self) -> bool:
        return bool(self.tokens or self.samples or self.stated or self.members)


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
    grader, grading = Grader(columns, options, inputs.samples), Grading()
    if inputs.tokens or inputs.stated:
        sheet, grading = grader.of_responses(sheet)
    for column in inputs.tokens:
        prefix = f"{column.name} · " if len(inputs.tokens) > 1 else ""
        sheet = _with_tokens(sheet, column, prefix, grading, options)
    if inputs.samples:
        sheet = inputs.samples.with_votes(*grader.of_votes(sheet))
    for column in inputs.stated:
        sheet = _with_stated(sheet, column, grading, options)
    for column in inputs.members:
        found = Derivation(SINGLE, column.name, "members")
        sheet = sheet.deriving(found, first_members(column.whole))
    # Rows that are only to be mapped all stay, each with its question's vote.
    if inputs.samples and options.need_labels:
        return inputs.samples.one_row_a_question(sheet)
    return sheet


def _with_tokens(
    sheet: Sheet, column: Column, prefix: str, grading: Grading, options: ReadOptions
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
    for name, scores in found.items():
        sheet = sheet.deriving(
            Derivation(prefix + name, column.name, "probability", *grading), scores
        )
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


def _is_copy(column: Column, stated: Floats) -> bool:
    """Whether the file already has the confidences that its responses state, as numbers."""
    return likeness(values.numbers(column.whole).values, stated) > 0.95


def _with_stated(sheet: Sheet, column: Column, grading: Grading, options: ReadOptions) -> Sheet:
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
    found = Derivation(f"{column.name} (stated)", column.name, "stated", *grading)
    note = f"Read the confidence that {quoted(column.name)} states in figures or words."
    unread = column.whole[np.isnan(stated)].dropna().astype(str)
    if len(unread):
        commonest = listed(unread.value_counts().index[:3])
        unclear = counted(len(unread), "statement")
        note = LeftOutNote(f"{note} {unclear} had no clear value, such as {commonest}.")
    return sheet.deriving(found, stated).noting(note)
