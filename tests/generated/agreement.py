"""Checks that every surface gives one answer, and that nothing but the rows decides it."""

import json
import math
import shlex
from contextlib import chdir
from dataclasses import replace

import numpy as np

from tests.generated.surfaces import flags, plain, read_report, run
from tests.generated.user import opened


def differences(first, second, place=""):
    """Where two nested results differ by more than the order of a sum explains."""
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        for key in first:
            yield from differences(first[key], second[key], f"{place}.{key}")
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif isinstance(first, float) and isinstance(second, float):
        if not math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-9):
            yield f"{place}: {first} against {second}"
    elif first != second:
        yield f"{place}: {first!r} against {second!r}"


def figures_are_the_files(visit):
    """The file was read right: its plain figures are those of the rows that were generated."""
    if "follow_up" in visit.file.options:
        return  # The file does not show every outcome.
    score, happened, weight = visit.file.cases.to_numpy(float).T
    bins = [each for each in visit.model["bins"] if each["count"]]
    own = {"n": len(score), "cases in bins": len(score)}
    given = {"n": visit.model["n"], "cases in bins": sum(each["count"] for each in bins)}
    own["view_brier"] = float(np.average((score - happened) ** 2, weights=weight))
    own["observed_expected"] = float(weight @ happened / (weight @ score))
    given |= {key: each["value"] for key, each in visit.model["metrics"].items() if key in own}
    yield from differences(given, own)


def json_agrees(visit):
    yield from differences(visit.json["models"], visit.opened.results["models"])
    verdict = visit.model["verdict"]
    for key in ("standing", "headline", "action"):
        yield from differences(getattr(visit.evaluation.assessment, key), verdict[key], key)
    prefix = f"{visit.model['name']}/" if len(visit.json["models"]) > 1 else ""
    flat = visit.opened.audit.to_metrics()
    for key, estimate in visit.model["metrics"].items():
        yield from differences(flat.get(prefix + key), estimate["value"], f"to_metrics: {key}")


def words_agree(visit):
    """The terminal and page one quote the assessment, and the advice on a map does not cross it."""
    answer, verdict = visit.evaluation.assessment, visit.model["verdict"]
    quoted = [verdict["headline"], *answer.sentences, answer.advice]
    quoted += [each.text for each in answer.findings]
    surfaces = {"the terminal": visit.terminal, "page one": " ".join(visit.report["summary"].texts)}
    for name, text in surfaces.items():
        yield from (f"{name} lacks {each!r}" for each in quoted if plain(each) not in plain(text))
    if verdict["headline"] not in repr(visit.evaluation):
        yield "the repr lacks the headline"
    recommended = visit.opened.audit.recalibration.recommended
    if recommended != "none" and verdict["standing"] == "within tolerance":
        yield f"{recommended} is recommended for scores within the tolerance"


def recalibrate_agrees(visit):
    printed = json.loads(run("recalibrate", visit.path, *flags(visit.opened.options), "--json"))
    own = {key: visit.model["verdict"][key] for key in ("standing", "action")}
    own["recommended"] = visit.opened.audit.recalibration.recommended
    yield from differences({key: printed[key] for key in own}, own)


def row_order_changes_nothing(visit):
    table = visit.file.table.sample(frac=1, random_state=visit.file.seed)
    (folder := visit.folder / "shuffled").mkdir()
    shuffled = opened(replace(visit.file, table=table), folder / visit.path.name)
    first, second = (
        {
            "models": each.results["models"],
            "roles": {column["name"]: column["role"] for column in each.results["columns"]},
            "questions": len(each.questions),
            "recommended": each.audit.recalibration.recommended,
        }
        for each in (visit.opened, shuffled)
    )
    yield from differences(first, second)


def command_repeats_the_report(visit):
    (command,) = (text for text in visit.report["audit"].texts if text.startswith("calibcore "))
    words = shlex.split(command)[1:]
    with chdir(visit.folder):
        run(*words)
    again = read_report(visit.folder / words[words.index("-o") + 1])
    first, second = (
        {key: vars(part) for key, part in each.items()} for each in (visit.report, again)
    )
    yield from differences(first, second)
