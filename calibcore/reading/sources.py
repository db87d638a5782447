"""Which table of each file to read, and which file holds only the labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibcore.core.phrases import counted, listed, quoted
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.reading import vocabulary as names
from calibcore.reading.empty_columns import empty_among
from calibcore.reading.formats.sheet import LeftOutNote, ParsedFile, Sheet
from calibcore.reading.joining import with_labels
from calibcore.reading.questions import SKIP_INVALID, Ambiguity, Answer, InvalidRows, first_rows
from calibcore.reading.roles.inference import has_scores
from calibcore.reading.roles.profile import Profile
from calibcore.reading.signals.members import with_rows_to_match
from calibcore.reading.tasks import named_as_gold


@dataclass(frozen=True)
class Tables:
    scores: list[tuple[ParsedFile, Sheet]]
    """Each file of scores, and its table with any labels joined on."""
    options: ReadOptions
    """As given, but naming the labels file where that was inferred."""


def find_file(files: Sequence[ParsedFile], name: str) -> ParsedFile | None:
    exact = (file for file in files if file.name == name)
    return next(exact, None) or next((f for f in files if Path(f.name).name == name), None)


def is_labels_only(file: ParsedFile, options: ReadOptions) -> bool:
    return not any(has_scores(sheet, options) for sheet in file.sheets)


def belong_together(earlier: Sequence[ParsedFile], new: Sequence[ParsedFile]) -> bool:
    """Whether one side is scores that lack labels, and the other a file of labels that fits."""
    options = ReadOptions()
    try:
        tables = tables_to_read([*earlier, *new], options)
    except InputError as error:
        return isinstance(error, Ambiguity) and error.is_question
    labels = find_file([*earlier, *new], tables.options.labels or "")
    if labels is None or [labels] not in (list(earlier), list(new)):
        return False
    return not any(_has_label(file) for file, _ in tables.scores)


def tables_to_read(files: Sequence[ParsedFile], options: ReadOptions) -> Tables:
    if not files:
        raise InputError("Give at least one file.")
    labels = _labels_file(files, options)
    scored = [(file, _sheet_of(file, options)) for file in files if file is not labels]
    if not scored:
        raise InputError("The labels file needs a file of scores to go with it.")
    if labels is None:
        return Tables(scored, options)
    name = Path(labels.name).name
    named = [sheet for sheet in labels.sheets if sheet.name == options.sheet]
    table = _whole(labels, (named or labels.sheets)[0], options)
    table = named_as_gold(table, scored[0][1], options)
    try:
        joined = [
            with_labels(with_rows_to_match(sheet, len(table.frame)), table, name, options)
            for _, sheet in scored
        ]
    except InputError as error:
        if options.need_labels:
            raise
        sheets = [sheet.noting(f"The labels are not used. {error.cause}") for _, sheet in scored]
    else:
        sheets, options = [sheet for sheet, _ in joined], _naming_the_label(*joined[0], options)
    scored = [(file, sheet) for (file, _), sheet in zip(scored, sheets, strict=True)]
    is_distinct = find_file(files, name) is labels
    return Tables(scored, replace(options, labels=name if is_distinct else labels.name))


def _naming_the_label(joined: Sheet, added: list[str], options: ReadOptions) -> ReadOptions:
    """What a labels file has besides its ids is the label, whatever its name.

    That is one column; or, for lists of scores, a 0/1 column for each entry.
    """
    columns = Profile(joined)
    own = [columns[name] for name in added if not names.is_id(name)]
    if options.label or options.outcome or not own:
        return options
    titles = tuple(column.name for column in own)
    is_marks = all(column.is_indicator for column in own) and any(
        column.is_list and column.numbers.shape[1] == len(own) for column in columns
    )
    is_plain = len(own) == 1 and (names.label_rank(titles[0]) is None or own[0].n_values == 1)
    return replace(options, label=titles) if is_plain or is_marks else options


def _labels_file(files: Sequence[ParsedFile], options: ReadOptions) -> ParsedFile | None:
    if options.labels:
        return find_file(files, options.labels)
    if len(files) == 1 or options.labels == "":
        return None
    bare = [file for file in files if is_labels_only(file, options)]
    labelled = list(filter(_has_label, files))
    if len(labelled) == len(files):
        # Nothing lacks labels, so a file whose scores are empty is a model that failed.
        bare = [file for file in bare if not _has_empty_scores(file)]
    # A test set has labels and features, some of which may look like probabilities.
    if not bare and len(labelled) == 1 and not _has_column(labelled[0], names.score_strength):
        return labelled[0]
    if len(bare) > 1 and len(files) > len(bare):
        raise InputError(
            f"{listed(Path(file.name).name for file in bare)} hold no scores. Give one file of "
            "labels at a time, with the scores that it belongs to."
        )
    return bare[0] if len(bare) == 1 else None


def _has_empty_scores(file: ParsedFile) -> bool:
    frames = (sheet.frame for sheet in file.sheets)
    return any(empty_among(frame, filter(names.score_strength, frame.columns)) for frame in frames)


def _has_column(file: ParsedFile, test: Callable[[str], object]) -> bool:
    return any(test(name) for sheet in file.sheets for name in sheet.frame.columns)


def _has_label(file: ParsedFile) -> bool:
    return _has_column(file, lambda name: names.label_rank(name) is not None)


def _sheet_of(file: ParsedFile, options: ReadOptions) -> Sheet:
    sheets = list(file.sheets)
    if len(sheets) == 1:
        return _whole(file, sheets[0], options)
    titles = [sheet.name for sheet in sheets]
    if options.sheet is not None:
        found = [sheet for sheet in sheets if sheet.name.casefold() == options.sheet.casefold()]
        if not found:
            raise InputError(f"There is no sheet {quoted(options.sheet)}, only {listed(titles)}.")
    else:
        found = [sheet for sheet in sheets if has_scores(sheet, options)] or sheets
    if len(found) > 1:
        question = f"{Path(file.name).name} holds several tables. Which one should be read?"
        sizes = ((sheet.name, counted(len(sheet.frame), "row")) for sheet in found[:12])
        raise Ambiguity(question, (Answer(f"{name} ({n})", {"sheet": name}) for name, n in sizes))
    note = f"Used {quoted(found[0].name)}, of {listed(titles)}."
    return _whole(file, found[0].noting(note), options)


def _whole(file: ParsedFile, sheet: Sheet, options: ReadOptions) -> Sheet:
    """The sheet, if it has rows and none of them is broken."""
    name = Path(file.name).name
    if sheet.broken_rows:
        numbers = sorted(sheet.broken_rows)
        rows = first_rows(numbers, len(numbers))
        if not options.skip_invalid:
            raise InvalidRows(
                f"Row {numbers[0]} of {name} cannot be read: {sheet.broken_rows[numbers[0]]}. "
                f"{counted(len(numbers), 'row')} cannot be matched to the header ({rows}).",
                [SKIP_INVALID],
            )
        note = f"{counted(len(numbers), 'row')} left out: wrong number of fields ({rows})."
        sheet = sheet.noting(LeftOutNote(note))
    if sheet.frame.empty:
        raise InputError(f"Cannot read {name}: it has no rows.")
    return sheet
