"""`calibcore apply`: add a saved map's probabilities to a file of predictions."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING

from calibcore.cli.options import add_settings, read_options
from calibcore.display.escaping import terminal_text

if TYPE_CHECKING:
    from calibcore.reading import ReadOptions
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
    add("--task", metavar="NAME", help="only this task's map, where the file holds several")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    from calibcore.analysis import Study
    from calibcore.analysis.applying import applications, calibrated_table
    from calibcore.cli.output import check_output, write_output
    from calibcore.core.phrases import counted
    from calibcore.display.applying import account
    from calibcore.display.csv_files import csv_chunks
    from calibcore.reading import parse
    from calibcore.recalibration.recalibrator import load_maps

    options = read_options(args, need_labels=False)
    inputs = args.map, args.file, options.labels, options.embeddings, options.reference
    check_output(args.output, inputs)
    maps = load_maps(sys.stdin.buffer.read() if args.map == "-" else args.map, args.task)
    needed = None if args.model or maps[1:] else partial(_needed, options, maps[0])
    study = Study.of(parse(args.file, keep_text=True, needed=needed))
    every = applications(study.edited(reading=options, model=args.model), maps)
    table = calibrated_table(every)
    write_output(args.output, csv_chunks(table), inputs)

    lines = account(maps, every, table)
    lines += [] if args.output == "-" else [f"Wrote {counted(len(table), 'row')} to {args.output}."]
    # Standard error, since the table itself may be going to standard output.
    print(terminal_text("\n".join(lines)), file=sys.stderr)
    return 0


def _needed(options: ReadOptions, recalibrator: Recalibrator, header: list[str]) -> list[str]:
    """The columns to parse. In a wide file with the fitted ones, the rest are only copied."""
    from calibcore.reading.structure.table import may_have_a_role

    origin = recalibrator.origin
    scores = origin.columns if origin else (recalibrator.model,)
    is_known = {*scores} <= {*header} and (scores if origin else recalibrator.kind != "multiclass")
    if len(header) <= _MOST_READ_COLUMNS or not is_known:
        return header
    rows = [own.column for own in origin.rows] if origin else []
    named = [*scores, *rows, *recalibrator.map.columns, *options.as_arguments()]
    given = " ".join(named).casefold()
    return [name for name in header if name.casefold() in given or may_have_a_role(name)]
