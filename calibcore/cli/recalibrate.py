"""`calibcore recalibrate`: compare the methods or fit one, and save the map."""

from __future__ import annotations

import argparse
import json
import shlex
from dataclasses import asdict, replace
from textwrap import TextWrapper
from typing import TYPE_CHECKING

from calibcore.cli.options import add_settings, chosen_model, study_from

if TYPE_CHECKING:
    from calibcore.analysis import Study
    from calibcore.display.recalibration.text import Answer
    from calibcore.recalibration import Comparison, Recalibrator

_fill = TextWrapper(100, break_on_hyphens=False).fill


def add_parser(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "compare recalibration methods, and save the best"
    parser = commands.add_parser(
        "recalibrate", help=summary, description=summary.capitalize() + "."
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="labelled predictions")
    add("--method", metavar="NAME", help="fit this one on all rows, such as platt or isotonic")
    add("--save", metavar="MAP.json", help="write the map, for `apply` and `export`")
    add("--json", action="store_true", help="print strict JSON")
    add("--prevalence", type=float, metavar="X", help="shift the odds to this rate of events")
    add_settings(parser, "analysis", "findings", "recalibration")


def run(args: argparse.Namespace) -> int:
    from calibcore.cli.output import check_output, print_beside, write_output
    from calibcore.errors import CalibcoreError, InputError
    from calibcore.recalibration.saving import to_json

    study = study_from(args)
    if args.prevalence is not None:
        study, args.method = _with_any_labels(study), args.method or "intercept"
    inputs = *study.analysis.inputs, args.analysis
    if args.save:
        check_output(args.save, inputs)
    if args.method and (args.fit_where or args.score_where or args.fit_file or args.split):
        flag = "--method" if args.prevalence is None else "--prevalence"
        raise InputError(f"{flag} fits on every row of FILE. To fit on some of them, use --where.")
    maps, reports, paragraphs = [], [], []
    for each in (tasks := study.of_each_task):
        try:
            recalibrator, report, own = _fitted(each, args)
        except CalibcoreError as error:
            prefaced = InputError(f"For the task {each.task!r}: {error}")
            raise prefaced if tasks[1:] else error from None
        maps.append(recalibrator)
        reports.append(report)
        paragraphs += [f"Task: {each.task}", *own] if tasks[1:] else own

    if args.save:
        write_output(args.save, [to_json(maps).encode()], inputs)
        is_identity = maps[0].method == "none"
        what = "the identity map, which changes nothing," if is_identity else "the map"
        what = f"a map for each of {len(maps):,} tasks" if maps[1:] else what
        paragraphs.append(f"Saved {what} to {args.save}.")
    if args.json:
        whole = {"tasks": reports} if reports[1:] else reports[0]
        print_beside(args.save, json.dumps(whole, indent=2, allow_nan=False))
    else:
        print_beside(args.save, "\n\n".join(paragraphs))
    return 0


def _fitted(study: Study, args: argparse.Namespace) -> tuple[Recalibrator, object, list[str]]:
    """One task's map, its JSON and its paragraphs."""
    from calibcore.display.recalibration import text as words
    from calibcore.recalibration.applied import afterwards
    from calibcore.recalibration.datasets import feature_cases, offer
    from calibcore.recalibration.fitting import Fitter

    predictions = chosen_model(study.dataset, study.analysis.model)
    study = study.edited(model=predictions.name)
    dataset, binning, setup = study.dataset, study.binning, study.setup
    notes = [*dataset.notes, *setup.notes]
    report: dict[str, object] = {"task": study.task, "model": predictions.name, "notes": notes}
    if args.method:
        features = feature_cases(dataset, predictions, setup).features
        options = replace(setup.options, n_bins=binning.n_bins, closed=binning.closed)
        fitter = Fitter(predictions, features, replace(options, prevalence=args.prevalence))
        recalibrator = fitter.fit(args.method)
        paragraphs, described = [], recalibrator.describe()
        if (split := dataset.roles.split) and split.name not in dict(study.analysis.where):
            notes.append(f"Every part of {split.name!r} is fitted on. Choose one with --where.")
    else:
        assessment = study.evaluation.assessment
        comparison = study.compared()
        answer = words.answer(study, comparison)
        after = afterwards(comparison, dataset, study.view_name, setup.search)
        paragraphs = _summary(study, comparison, answer)
        if offered := offer(dataset, comparison, setup):
            flags = shlex.join(f"--feature={column}" for column in offered.columns)
            paragraphs.insert(2, f"{_fill(words.offer_question(offered))}\nIf so, add {flags}")
        notes += comparison.notes
        runner_up = comparison.choice.runner_up
        frame = comparison.to_frame(study.view_name, binning)
        report |= {
            "recommended": comparison.recommended,
            "standing": assessment.standing,
            "action": assessment.action,
            "reason": answer.reason,
            "runner_up": runner_up and runner_up.method.name,
            "no_better_than_base_rate": comparison.choice.is_guessing,
            "split": comparison.split.kind,
            "drift": comparison.drift and asdict(comparison.drift),
            "offer": offered and offered._asdict(),
            "afterwards": {
                "miscalibrated": after.verdict.miscalibrated,
                "p_value": after.verdict.p_value,
                "findings": [finding.to_dict() for finding in after.findings],
                "text": f"{answer.outlook} {answer.findings}".strip(),
            },
            "methods": json.loads(frame.to_json(orient="records", double_precision=15)),
            "not_fitted": {failure.method.name: failure.reason for failure in comparison.failures},
        }
        recalibrator = comparison.refit()
        described = words.fitted_map(recalibrator, assessment)

    recalibrator = replace(recalibrator, task=study.task)
    if recalibrator.method != "none":
        paragraphs.append(_fill(f"{recalibrator.summary}. {described}"))
    paragraphs.append("\n".join(["Notes", *(f"- {note}" for note in notes)]))
    return recalibrator, report | {"recalibrator": json.loads(recalibrator.to_json())}, paragraphs


def _with_any_labels(study: Study) -> Study:
    """Read the file as `evaluate` does, and do without labels only where it finds none."""
    from calibcore.reading.questions import MissingRole

    try:
        _ = study.dataset
    except MissingRole:
        return study.edited(need_labels=False)
    return study


def _summary(study: Study, comparison: Comparison, answer: Answer) -> list[str]:
    from calibcore.display.overview.terminal import aligned
    from calibcore.display.recalibration import text as words

    rows = words.leaderboard(comparison.ranked, study.view_name, study.binning, is_narrow=True)
    paragraphs = [
        _fill(f"{answer.headline}. {answer.reason} {words.runner_up(comparison)}"),
        _fill(f"{answer.outlook} {answer.findings}"),
        aligned([list(rows[0]), *(list(row.values()) for row in rows)]),
        _fill(words.basis(comparison)),
        "\n".join(f"- {failure.reason}" for failure in comparison.failures),
    ]
    return list(filter(None, paragraphs))
