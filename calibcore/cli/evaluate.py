"""`calibcore evaluate`: the verdict, the findings and the measures, and gates for pipelines."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Collection
from dataclasses import asdict
from typing import TYPE_CHECKING

from calibcore.cli.options import add_settings, study_from
from calibcore.display.escaping import terminal_text
from calibcore.errors import InputError

if TYPE_CHECKING:
    from calibcore.analysis import Study
    from calibcore.diagnostics.gate import Gate, Unclear

GATE_FAILED = 1


def add_parser(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "print the verdict, the findings and the main measures"
    parser = commands.add_parser("evaluate", help=summary, description=summary.capitalize() + ".")
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="predictions; one or more models")
    add("--all", action="store_true", help="print every measure")
    add("--json", action="store_true", help="print everything as strict JSON")
    add("--map", metavar="MAP.json", help="judge the scores after this saved map")
    add(
        "--target-accuracy",
        action="append",
        metavar="X",
        help="give the threshold from which answers are right this often, such as 0.95",
    )

    add = parser.add_argument_group(
        "gates", "The exit status is 1 if any model fails one."
    ).add_argument
    add("--max-ece", type=float, metavar="X", help="ECE must not be above X")
    add(
        "--require",
        action="append",
        default=[],
        metavar="KEY=LOW..HIGH",
        help="a range for any measure or for findings, such as auroc=0.7..; may be repeated",
    )
    add("--baseline", metavar="FILE", help="log loss must not be clearly worse than this model's")
    add(
        "--unclear",
        choices=("pass", "fail"),
        help="what a gate does with a result that is not clear of noise; without it, the estimate "
        "decides",
    )
    add_settings(parser, "analysis", "findings")


def run(args: argparse.Namespace) -> int:
    from calibcore.analysis.tasks import every_model, results
    from calibcore.diagnostics.gate import Requirement, required

    rules = [] if args.max_ece is None else [Requirement("ece", high=args.max_ece)]
    rules += map(Requirement.parse, args.require)
    study = study_from(args)
    is_gated = bool(rules or args.baseline)
    if args.map:
        tasks = studies = _after_maps(study, args.map, is_gated=is_gated)
        study = studies[0]
    else:
        _refuse_unjudged(study.whole.unscored if is_gated and study.has_task_table else ())
        tasks, studies = [*study.of_each_task], every_model(study, only_chosen=bool(args.model))
    with_thresholds = bool(args.target_accuracy)
    evaluations = {each.title: each.evaluation for each in studies}
    gates = {
        name: [required(each, rule, args.unclear) for rule in rules]
        for name, each in evaluations.items()
    }
    if args.baseline:
        by_task = (_against_baseline(task, args.baseline, args.unclear) for task in tasks)
        compared = {name: gate for own in by_task for name, gate in own.items()}
        gates = {name: [*own, compared[name]] for name, own in gates.items()}

    if args.json:
        found = results(study, studies, with_thresholds=with_thresholds)
        for model, own in zip(found["models"], gates.values(), strict=True):
            if own:
                model["gates"] = list(map(asdict, own))
            if args.max_ece is not None:
                model["gate"] = asdict(own[0]) | {"max_ece": args.max_ece}
        print(json.dumps(found, indent=2, allow_nan=False))
    else:
        from calibcore.display.overview.terminal import text_summary

        text = text_summary(study, studies, in_full=args.all, with_thresholds=with_thresholds)
        print(terminal_text(text))
    if lines := [f"{name}: {gate.text}" for name, own in gates.items() for gate in own]:
        print(terminal_text("\n" + "\n".join(lines)), file=sys.stderr if args.json else sys.stdout)
    return 0 if all(gate.passed for own in gates.values() for gate in own) else GATE_FAILED


def _after_maps(study: Study, path: str, *, is_gated: bool) -> list[Study]:
    from calibcore.analysis.applying import applications
    from calibcore.recalibration.recalibrator import load_maps

    maps = load_maps(path, study.analysis.task)
    every = applications(study, maps)
    used = [each.recalibrator for each in every]
    _refuse_unjudged([str(each.task) for each in maps if is_gated and each not in used])
    return [each.after for each in every]


def _refuse_unjudged(tasks: Collection[str]) -> None:
    from calibcore.core.phrases import listed

    if tasks:
        raise InputError(
            f"A gate cannot judge {listed(tasks)}, with no figures. Choose with --task."
        )


def _against_baseline(study: Study, path: str, unclear: Unclear) -> dict[str, Gate]:
    """The files are read together, so that their cases are paired as any models' are."""
    from calibcore.diagnostics.gate import against_baseline
    from calibcore.recalibration.datasets import model_like

    ours, baseline = study.unfiltered, study.edited(target=(path,)).second("target")
    assert baseline is not None
    both = study.edited(files=(*study.analysis.files, path))
    names = list(both.unfiltered.models)
    if len(names) != len(ours.models) + len(baseline.models):
        raise InputError("The baseline must hold scores for the same cases, in the same layout.")
    new = dict(zip(ours.models, names, strict=False))
    old = dict(zip(baseline.models, names[len(new) :], strict=True))
    return {
        each.title: against_baseline(
            each.evaluation,
            both.dataset,
            new[each.model],
            old[model_like(baseline, each.model, ours).name],
            unclear,
        )
        for each in study.of_each_model
    }
