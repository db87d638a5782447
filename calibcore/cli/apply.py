"""`calibcore apply`: add a saved map's probabilities to a file of predictions."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from calibcore.cli.options import add_settings, chosen_model, read_options
from calibcore.display.escaping import terminal_text

if TYPE_CHECKING:
    import pandas as pd

    from calibcore.reading import ParsedFile, ReadOptions
    from calibcore.recalibration import Recalibrator

_MOST_READ_COLUMNS = 100


def add_parser(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "apply a saved map to predictions, which need no labels"
    parser = commands.add_parser("apply", help=summary, description=summary.capitalize() + ".")
    add = parser.add_argument
    add("map", metavar="MAP.json", help="from `recalibrate --save` or the Recalibrate page")
    add("file", metavar="FILE", help="the same model's predictions, on the same scale")
    add(
        "-o",
        "--output",
        metavar="OUT.csv",
        required=True,
        help="FILE with the new columns; - prints it",
    )
    add("--model", metavar="NAME", help="which model, if not the one that the map was fitted to")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    from calibcore.cli.output import check_output, write_output
    from calibcore.core.phrases import counted
    from calibcore.display.csv_files import csv_chunks
    from calibcore.display.recalibration.text import in_a_sentence
    from calibcore.reading import parse, read_files
    from calibcore.recalibration import METHODS, load_recalibrator, with_calibrated_columns

    options = read_options(args, need_labels=False)
    inputs = args.map, args.file, options.labels, options.embeddings, options.reference
    check_output(args.output, inputs)
    recalibrator = load_recalibrator(sys.stdin.buffer.read() if args.map == "-" else args.map)
    needed = None if args.model else partial(_needed, options, recalibrator)
    file = parse(args.file, keep_text=True, needed=needed)
    dataset = read_files([file], options if args.model else _as_fitted(options, file, recalibrator))
    fitted_to = recalibrator.model if recalibrator.model in dataset.models else None
    predictions = chosen_model(dataset, args.model or fitted_to)
    table = with_calibrated_columns(dataset, predictions, recalibrator)
    write_output(args.output, csv_chunks(dataset.with_written_cells(table)), inputs)

    method = METHODS[recalibrator.method]
    what = "the identity map" if method.name == "none" else in_a_sentence(method.title)
    blank = int(table.iloc[:, -1].isna().sum())
    where = "" if args.output == "-" else f" in {args.output}"
    lines = [f"Applied {what} to {predictions.name}: {counted(len(table), 'row')}{where}."]
    if recalibrator.kind == "binary" and predictions.scores.ndim == 1:
        is_named = predictions.classes[1] in recalibrator.classes
        event = (predictions.classes if is_named else recalibrator.classes)[1]
        lines.append(f"The scores were taken to be for the class {event!r}.")
    if predictions.scores.ndim == 1 and predictions.name != recalibrator.model:
        lines.append(f"The map was fitted to {recalibrator.model!r}.")
    if blank:
        lines.append(f"The new cells are blank in {counted(blank, 'row')}.")
    if blank or args.skip_invalid:
        lines += dataset.notes
    # Standard error, since the table itself may be going to standard output.
    print(terminal_text("\n".join(lines)), file=sys.stderr)
    return 0


def _needed(options: ReadOptions, recalibrator: Recalibrator, header: list[str]) -> list[str]:
    """In a wide file that has the fitted column, those with no role are only copied."""
    from calibcore.reading.structure.table import may_have_a_role

    is_wide = len(header) > _MOST_READ_COLUMNS
    if not (is_wide and recalibrator.model in header and recalibrator.kind != "multiclass"):
        return header
    given = " ".join([recalibrator.model, *recalibrator.map.columns, *options.as_arguments()])
    return [name for name in header if name.casefold() in given.casefold() or may_have_a_role(name)]


def _as_fitted(options: ReadOptions, file: ParsedFile, recalibrator: Recalibrator) -> ReadOptions:
    """Where the file has the very column that the map was fitted to, read it the same way."""
    has_column = any(_holds_scores(sheet.frame.get(recalibrator.model)) for sheet in file.sheets)
    if not has_column or options.classes or options.score not in ((), (recalibrator.model,)):
        return options
    options = replace(options, score=(recalibrator.model,))
    if recalibrator.kind == "binary":
        options = replace(options, positive=options.positive or recalibrator.classes[-1])
    if recalibrator.kind == "confidence":
        return replace(options, meaning=options.meaning or "top-label")
    return replace(options, meaning=options.meaning or "positive")


def _holds_scores(column: pd.Series | None) -> bool:
    """A model for one of several labels is named after its column of outcomes."""
    from calibcore.reading.values import numbers

    if column is None:
        return False
    magnitudes = abs(numbers(column).values)  # NaN for text.
    return bool(((magnitudes > 0) & (magnitudes != 1)).any())
