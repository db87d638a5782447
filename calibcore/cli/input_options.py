"""The flags that say how to read a file, shared by every subcommand."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from calibcore.core.dataset import Dataset
    from calibcore.core.predictions import Predictions
    from calibcore.core.read_options import ReadOptions


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input options", "Needed only where a file is ambiguous.")
    add = group.add_argument
    add("--labels", metavar="FILE", help="a second file of labels, matched by id or by row")
    add("--label", metavar="COL", help="the outcome column; a comma list for one-hot outcomes")
    add("--outcome")
    add("--missing-label")
    add("--ignore", action="append")
    add("--group", action="append")
    add("--split-by")
    add("--date-format")
    add("--score", metavar="COL", action="append", help="a score column; repeat for several models")
    add("--classes", metavar="COL,COL,...", help="a column for each class, or one column of lists")
    add("--class-names", metavar="NAME,...", help="the classes, in the order of their scores")
    add("--predicted", metavar="COL", help="the predicted class, beside its confidence")
    add(
        "--scale",
        choices=("probability", "percent", "out-of-10", "logit", "log-probability"),
        help="what the scores are",
    )
    add(
        "--meaning",
        choices=("positive", "top-label"),
        help="whether a lone score is for the positive class or for the predicted one",
    )
    add("--positive", metavar="VALUE", help="the label that counts as the event")
    add("--first-label", type=int, choices=(0, 1), help="the label of the first class column")
    add("--multi-label", action="store_true", help="each class is an independent label")
    add("--weight", metavar="COL", help="sampling weights")
    add("--count", metavar="COL", help="how many cases each row stands for")
    add("--events", metavar="COL", help="with --count: how many of those cases were events")
    add("--model-by", metavar="COL", help="the column that names each row's model")
    add("--id", metavar="COL", help="the column that identifies a case across files and models")
    add("--sheet", metavar="NAME", help="which sheet of a workbook, or part of an archive")
    add(
        "--where",
        metavar="COL=VALUE",
        action="append",
        type=_condition,
        help="keep only the matching rows; may be repeated",
    )
    add("--skip-invalid", action="store_true", help="leave out rows with impossible values")
    add("--renormalise", action="store_true", help="divide class probabilities by their row's sum")
    _add_structure_options(parser)
    _add_signal_options(parser)


def _add_structure_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "structure", "An empty name turns an inferred one off."
    ).add_argument
    add("--cluster", metavar="COL", help="the subject that several rows share")
    add("--time", metavar="COL", help="each row's date")
    add("--follow-up", metavar="COL", help="the time to the event, or to the end of observation")
    add(
        "--horizon", metavar="X", type=float, help="with --follow-up: the time that scores refer to"
    )


def _add_signal_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "confidence signals", "Usual names need no option."
    ).add_argument
    add("--tokens", metavar="COL", help="a list of token log-probabilities for each answer")
    add("--samples", metavar="COL", help="a list of sampled answers for each question")
    add("--member", metavar="COL", help="in a long table, each row's ensemble member or pass")
    add("--embeddings", metavar="COL|FILE", help="each case's embedding")
    add("--reference", metavar="FILE", help="reference embeddings, for the density")
    add(
        "--ranking", metavar="COL", action="append", help="a score that only ranks; higher is surer"
    )
    add("--uncertainty", metavar="COL", action="append", help="the same, where lower is surer")
    add(
        "--signals",
        metavar="NAME,...",
        help="add margin, entropy, or recalibrated (held-out probabilities for ranking signals)",
    )
    add(
        "--words",
        metavar="PHRASE=VALUE",
        action="append",
        type=_phrase,
        help="what a stated confidence such as likely is worth, or nothing to leave it unread",
    )


def read_options(args: argparse.Namespace, *, need_labels: bool = True) -> ReadOptions:
    from calibcore.core.read_options import ReadOptions

    given = {field.name: getattr(args, field.name, None) for field in fields(ReadOptions)}
    for name in ("label", "classes", "class_names", "signals"):
        if text := given[name]:
            given[name] = text.split(",")
    return ReadOptions.of(**given | {"need_labels": need_labels})


def side_files(args: argparse.Namespace) -> tuple[str | None, ...]:
    """The input options that may name a file, which no output may overwrite."""
    return args.labels, args.embeddings, args.reference


def chosen_model(dataset: Dataset, name: str | None) -> Predictions:
    from calibcore.errors import InputError

    if name is None and len(dataset.models) == 1:
        return next(iter(dataset.models.values()))
    if name is None or name not in dataset.models:
        problem = "A map is for one model" if name is None else f"There is no model {name!r}"
        raise InputError(f"{problem}. Choose with --model: {', '.join(dataset.models)}.")
    return dataset.models[name]


def _phrase(text: str) -> tuple[str, float | None]:
    try:
        phrase, value = text.split("=")
        return phrase, float(value) if value else None
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form likely=0.7") from None


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form COL=VALUE")
    return column, value
