"""From parsed files to a `Dataset`: pick the sheet, join the labels, filter, and build models."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from calibcore.core.dataset import Dataset, merged_notes, short_paths
from calibcore.core.phrases import quoted
from calibcore.core.predictions import Predictions
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError
from calibcore.reading.build.cases import case_ids
from calibcore.reading.build.part import Part, read_parts
from calibcore.reading.build.rankings import with_requested_signals
from calibcore.reading.formats.long_integers import end_to_end
from calibcore.reading.formats.sheet import ParsedFile, distinct_names
from calibcore.reading.formats.written import written_table
from calibcore.reading.questions import LABELS_ADVICE, MissingRole
from calibcore.reading.roles.row_roles import MAX_MODELS
from calibcore.reading.signals.embeddings import (
    incomplete_embeddings,
    is_embeddings_only,
    set_aside,
)
from calibcore.reading.sources import Tables, tables_to_read
from calibcore.reading.structure import with_structure

_EXTENSIONS = re.compile(
    r"(\.(csv|tsv|txt|dat|gz|zip|xls[xmb]?|ods|parquet|jsonl?|np[yz]))+$", re.I
)


def assemble(files: Sequence[ParsedFile], options: ReadOptions) -> Dataset:
    scored, embeddings = set_aside(files, options)
    tables = tables_to_read(scored, options)
    stems = _stems([file.name for file, _ in tables.scores])
    by_task: dict[str | None, list[tuple[str, Part]]] = {}
    for stem, (file, sheet) in zip(stems, tables.scores, strict=True):
        try:
            sheet = sheet if embeddings is None else embeddings.added_to(sheet)
            for part in read_parts(sheet, stem, tables.options, is_alone=len(stems) == 1):
                by_task.setdefault(part.task.name, []).append((stem, part))
        except InputError as error:
            if isinstance(error, MissingRole) and is_embeddings_only(file):
                raise incomplete_embeddings(file) from error
            if len(stems) == 1:
                raise
            raise error.prefaced(f"In {stem}:") from error
    datasets, unscored, notes = [], {}, []
    for name, found in by_task.items():
        problems = {stem: part.task.problem for stem, part in found if part.task.problem}
        notes += [
            f"{quoted(str(name))} has no figures in {s}. {why}" for s, why in problems.items()
        ]
        if parts := {stem: part for stem, part in found if stem not in problems}:
            datasets.append(_dataset([*parts.values()], [*parts], tables, files))
        else:
            unscored[str(name)] = next(iter(problems.values()))
    if not datasets:
        raise MissingRole(f"{notes[0]} {LABELS_ADVICE}")
    shared = partial(replace, n_tasks=len(datasets), unscored=unscored)
    tasks = [_finished(shared(each, notes=(*each.notes, *notes))) for each in datasets]
    return tasks[0] if len(by_task) == 1 else Dataset.of_tasks({str(t.task): t for t in tasks})


def _finished(task: Dataset) -> Dataset:
    """Beside other tasks, a file that names none is called after its model."""
    if task.task is None and (task.n_tasks > 1 or task.unscored):
        task = replace(task, task=next(iter((*task.models, *task.ranking_signals))))
    try:
        return with_requested_signals(with_structure(task))
    except InputError as error:
        raise error.prefaced(f"In {quoted(task.task)}:") if task.task else error from None


def _stems(paths: list[str]) -> list[str]:
    """Each file's name, with as much of its path as tells it from the others."""
    stems = [_EXTENSIONS.sub("", Path(path).name) or "model" for path in paths]
    if len(set(stems)) < len(stems):
        stems = list(map(short_paths(paths).__getitem__, paths))
    return distinct_names(stems)


def _dataset(
    parts: list[Part], stems: list[str], tables: Tables, files: Sequence[ParsedFile]
) -> Dataset:
    frames = [part.sheet.frame for part in parts]
    table = end_to_end(frames)
    starts = np.cumsum([0, *map(len, frames)])
    found: list[Predictions] = []
    labelled, signals, refused = [], [], []
    for part, start in zip(parts, starts, strict=False):
        signals += [replace(signal, rows=signal.rows + start) for signal in part.signals]
        own = {model.name: model for model in part.labelled}
        for model in part.models:
            found.append(replace(model, rows=model.table_rows + start) if parts[1:] else model)
            refused.append(part.refusals(model) + start)
            some = own.get(model.name)
            labelled.append(some and replace(some, rows=some.table_rows + start))
    titles = distinct_names(model.name for model in found)
    common, own_notes = merged_notes({s: p.notes for s, p in zip(stems, parts, strict=True)})
    notes = [*(f"Each file: {note}" if parts[1:] else note for note in common), *own_notes]
    roles, ids = parts[0].roles, None
    if len(parts) > 1 or (roles.model_by and len(found) > len(roles.models) > 0):
        groups = np.concatenate(
            [part.groups.astype(np.int64) + at * (MAX_MODELS + 1) for at, part in enumerate(parts)]
        )
        shared = [n for n in table if n != roles.model_by and all(n in f for f in frames)]
        certain = parts[0].sheet.id_columns
        ids, note = case_ids(table[shared], groups, roles, tables.options.id, certain)
        notes.append(note)
    texts = [(part.sheet.frame, part.sheet.written) for part in parts]
    return Dataset(
        models={title: _named(m, title) for title, m in zip(titles, found, strict=True)},
        table=table,
        ranking_signals={signal.name: signal for signal in signals},
        labelled={t: _named(m, t) for t, m in zip(titles, labelled, strict=True) if m},
        notes=tuple(notes),
        sources=tuple(file.source for file in files if file.source),
        case_ids=ids,
        roles=roles.adding(line for part in parts for line in part.roles.columns),
        options=tables.options,
        rows_read=sum(len(part.task.sheet.frame) for part in parts)
        if tables.options.task_by
        else sum(len(sheet.frame) for _, sheet in tables.scores),
        task=parts[0].task.name,
        refused=dict(zip(titles, refused, strict=True)),
        row_numbers=frames[0].index.append([frame.index for frame in frames[1:]]),
        read_written=partial(written_table, texts) if any(text for _, text in texts) else None,
    )


def _named(model: Predictions, name: str) -> Predictions:
    return model if model.name == name else replace(model, name=name)
