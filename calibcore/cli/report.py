"""`calibcore report`: one offline HTML file."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from calibcore.cli.options import EVERY_GROUP, add_settings, study_from
from calibcore.errors import InputError

if TYPE_CHECKING:
    from calibcore.analysis import Study
    from calibcore.display.report.document import Report


def add_parser(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "write a report that opens offline and prints"
    parser = commands.add_parser("report", help=summary, description=summary.capitalize() + ".")
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="predictions; one or more models")
    add("-o", "--output", required=True, metavar="REPORT.html")
    add_settings(parser, *EVERY_GROUP)


def write_report(study: Study, output: str, other_inputs: Iterable[str | None] = ()) -> Report:
    from calibcore.cli.output import check_output, write_output
    from calibcore.decisions.benefit import check_threshold
    from calibcore.display.decisions.choices import abstaining_by
    from calibcore.display.report.document import Report
    from calibcore.recalibration.methods import method_named

    inputs = *study.analysis.inputs, *other_inputs
    check_output(output, inputs)
    if (suffix := Path(output).suffix).lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"The report is HTML, so it cannot be written as {suffix}. Name it .html; a browser "
            "can then print it to PDF."
        )
    if study.analysis.threshold is not None:
        check_threshold(study.analysis.threshold)
    if study.analysis.recalibrate_by:
        method_named(study.analysis.recalibrate_by)
    abstaining_by(study)
    report = Report.of(study)
    write_output(output, [report.to_html().encode(errors="replace")], inputs)
    return report


def run(args: argparse.Namespace) -> int:
    from calibcore.cli.output import print_beside
    from calibcore.display.blocks import Text

    report = write_report(study_from(args), args.output, [args.analysis])
    lead = report.tasks[0] if report.tasks else None
    headline = lead.text if isinstance(lead, Text) else f"{report.first_page.headline}."
    print_beside(args.output, f"{headline} Wrote {args.output}.")
    return 0
