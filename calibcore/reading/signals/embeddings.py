"""Embeddings and their references, as arrays of one file or as files of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.numerics.arrays import Floats
from calibcore.reading import values
from calibcore.reading.formats.sheet import Derivation, ParsedFile, Sheet
from calibcore.reading.roles.profile import resolve
from calibcore.reading.signals import names
from calibcore.reading.sources import find_file
from calibcore.reading.vocabulary import has, is_id, is_unnamed, label_rank
from calibcore.signals.density import NEIGHBOURS, density

DENSITY = "density"


@dataclass(frozen=True, eq=False)
class Embeddings:
    references: Floats
    own: Floats | None
    """For the rows of the scores in order, where they came in a file of their own."""
    column: str | None

    def added_to(self, sheet: Sheet) -> Sheet:
        frame = sheet.frame
        columns = (
            [resolve(frame.columns, self.column)] if self.column else _embedding_columns(frame)
        )
        if self.own is None and not columns:
            raise InputError(
                "There are reference embeddings, but none for the cases. Add a column named "
                "'embedding', or a file with 'embeddings' in its name."
            )
        own = _matrix(frame[columns]) if self.own is None else self.own
        if len(own) != len(frame):
            raise InputError(
                f"There are {len(own):,} embeddings for {len(frame):,} rows of scores."
            )
        note = (
            f"{DENSITY!r} is one over the mean distance to the "
            f"{min(NEIGHBOURS, len(self.references))} nearest of {len(self.references):,} "
            "reference embeddings."
        )
        unwieldy = columns if len(columns) > 1 else []
        found = Derivation(DENSITY, columns[0] if len(columns) == 1 else DENSITY, "ranking")
        narrow = replace(sheet, frame=frame.drop(columns=unwieldy))
        return narrow.deriving(found, density(own, self.references)).noting(note)


def set_aside(
    files: Sequence[ParsedFile], options: ReadOptions
) -> tuple[list[ParsedFile], Embeddings | None]:
    """The files of scores and labels, and the embeddings if there are references for them."""
    rest = list(files)
    reference_file = _file(rest, options.reference, is_reference=True)
    own_file = _file(rest, options.embeddings, is_reference=False)
    if options.reference and reference_file is None:
        raise InputError(f"{options.reference} is not among the files given.")
    if reference_file is not None:
        references = _file_matrix(reference_file)
    elif options.reference == "" or (inner := _inner_references(rest, options)) is None:
        if options.embeddings:
            raise InputError("Embeddings give a density only together with reference embeddings.")
        return rest, None
    else:
        rest, references = inner
    aside = {file.name for file in (reference_file, own_file) if file}
    if reference_file and all(file.name in aside for file in rest):
        raise incomplete_embeddings(reference_file)
    own = None if own_file is None else _file_matrix(own_file)
    column = None if own_file else options.embeddings
    return [file for file in rest if file.name not in aside], Embeddings(references, own, column)


def _file(files: list[ParsedFile], given: str | None, *, is_reference: bool) -> ParsedFile | None:
    """By name, but only if it holds nothing else: reference.csv can be a period of scores."""
    if given is not None:
        return find_file(files, given) if given else None
    for file in files if len(files) > 1 else []:
        if is_embeddings_only(file) and names.is_reference(Path(file.name).stem) == is_reference:
            return file
    return None


def is_embeddings_only(file: ParsedFile) -> bool:
    stem, frame = Path(file.name).stem, file.sheets[0].frame
    is_bare = len(file.sheets) == 1 and all(
        is_unnamed(name) or name.isdigit() or is_id(name) or has(name, "embedding")
        for name in frame.columns
    )
    is_named = has(stem, "embedding") or stem.lower() in ("reference", "references")
    return is_bare and (is_named or bool(_embedding_columns(frame)))


def incomplete_embeddings(file: ParsedFile) -> InputError:
    return InputError(
        f"{Path(file.name).name} holds embeddings. They give a density only together with the "
        "scores, the cases' embeddings and reference embeddings, in files named like "
        "predictions.csv, test_embeddings.npy and train_embeddings.npy."
    )


def _inner_references(
    files: list[ParsedFile], options: ReadOptions
) -> tuple[list[ParsedFile], Floats] | None:
    """An array such as reference_embeddings in an archive, and the files without it."""
    found = (
        (file, sheet, name)
        for file in files
        for sheet in file.sheets
        for name in sheet.frame.columns
        if names.is_reference(name) and has(name, "embedding")
        if values.holds_lists(sheet.frame[name])
    )
    for file, sheet, name in found:
        frame = sheet.frame.drop(columns=name)
        is_spent = all(label_rank(other) is not None for other in frame.columns)
        kept = () if is_spent else (replace(sheet, frame=frame),)
        sheets = (*(other for other in file.sheets if other is not sheet), *kept)
        if sheets and (options.embeddings or any(_embedding_columns(s.frame) for s in sheets)):
            rest = [replace(file, sheets=sheets) if other is file else other for other in files]
            return rest, _matrix(sheet.frame[[name]])
    return None


def _embedding_columns(frame: pd.DataFrame) -> list[str]:
    """One column of lists, or a numbered column for each dimension."""
    named = [name for name in frame.columns if has(name, "embedding")]
    listed = [name for name in named if values.holds_lists(frame[name])]
    return listed[:1] or [name for name in named if name[-1].isdigit()]


def _file_matrix(file: ParsedFile) -> Floats:
    frame = file.sheets[0].frame
    return _matrix(frame[_embedding_columns(frame) or [n for n in frame.columns if not is_id(n)]])


def _matrix(frame: pd.DataFrame) -> Floats:
    parts = [column for _, column in frame.items()]
    if not parts or (len(parts) > 1 and any(map(values.holds_lists, parts))):
        raise InputError("Embeddings are one column of lists, or a column for each dimension.")
    found = values.matrix(parts)
    if found.unreadable is not None or found.lacking is not None:
        raise InputError("Embeddings must be numbers, with as many in every row.")
    return found.values.reshape(len(frame), -1)
