"""`calibcore export`: print a saved map as code that runs without calibcore."""

from __future__ import annotations

import argparse
import io
import sys

from calibcore.display.escaping import terminal_text


def add_parser(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "print a saved map as a Python module or a SQL expression"
    parser = commands.add_parser("export", help=summary, description=f"P{summary[1:]}.")
    add = parser.add_argument
    add("map", metavar="MAP.json", help="from `recalibrate --save` or the Recalibrate page")
    add(
        "--to",
        choices=("python", "sql"),
        required=True,
        help="python needs only numpy; sql is for two classes or a confidence",
    )
    add(
        "--dialect",
        metavar="NAME",
        help="postgres (the default, which DuckDB runs too), duckdb, sqlite, mysql, bigquery, "
        "snowflake or spark",
    )
    add("--task", metavar="NAME", help="whose map, where the file holds one for each task")


def run(args: argparse.Namespace) -> int:
    from calibcore.errors import InputError
    from calibcore.recalibration.export import DIALECTS, TESTED_DIALECTS, to_python, to_sql
    from calibcore.recalibration.recalibrator import load_maps

    if args.dialect and args.to != "sql":
        raise InputError("--dialect is for --to sql.")
    maps = load_maps(args.map, args.task)
    rows = [own for each in maps if each.origin for own in each.origin.rows if own.role == "task"]
    # Only the tasks of a long table share one column of results.
    if maps[1:] and (args.to == "python" or len(rows) < len(maps)):
        tasks = ", ".join(str(each.task) for each in maps)
        raise InputError(f"This file holds a map for each task. Choose with --task: {tasks}.")
    code = to_python(maps[0]) if args.to == "python" else to_sql(*maps, dialect=args.dialect) + "\n"
    if args.dialect not in (None, *TESTED_DIALECTS):
        name = DIALECTS[args.dialect]
        print(f"calibcore is not tested on {name}: check it against `apply`.", file=sys.stderr)
    if sys.stdout.isatty():
        code = terminal_text(code)
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A file must get every name exactly.
    sys.stdout.write(code)
    return 0
