"""The flags that `Analysis` and `ReadOptions` declare, and the study that typed ones describe.

No flag has a default of its own, so that only those that were typed win over a saved analysis.
"""

from __future__ import annotations

import argparse
from dataclasses import is_dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from calibcore.analysis.settings import SETTING_TYPES, SETTINGS, Analysis
from calibcore.analysis.text import Query, from_query
from calibcore.core import flags
from calibcore.core.read_options import ReadOptions
from calibcore.errors import InputError

if TYPE_CHECKING:
    from calibcore.analysis import Study
    from calibcore.core.dataset import Dataset
    from calibcore.core.predictions import Predictions

_FLAGS = flags.flags_of(Analysis) | flags.flags_of(ReadOptions)
_READING_GROUPS = {flag.group for flag in flags.flags_of(ReadOptions).values()}
_ABOUT = {
    "input": "Needed only where a file is ambiguous.",
    "structure": "An empty name turns an inferred one off.",
    "confidence signals": "Usual names need no option.",
}
EVERY_GROUP = tuple(dict.fromkeys(flag.group for flag in _FLAGS.values()))


def add_settings(parser: argparse.ArgumentParser, *wanted: str) -> None:
    """The flags of those groups, then the input options, which every command takes."""
    groups = {
        title: parser.add_argument_group(f"{title} options", _ABOUT.get(title))
        for title in EVERY_GROUP
        if title in wanted or title in _READING_GROUPS
    }
    if "analysis" in groups:
        groups["analysis"].add_argument(
            "--analysis", metavar="FILE.json", help="repeat a saved analysis; flags beside it win"
        )
    for name, flag in _FLAGS.items():
        if flag.group in groups:
            groups[flag.group].add_argument(flags.flag_name(name), **_definition(name, flag))


def _definition(name: str, flag: flags.Flag) -> dict[str, Any]:
    kind, text = SETTING_TYPES[name], flag.help.replace("%", "%%")
    if kind is bool:
        return {"action": "append_const", "const": "true", "help": text}
    item = flags.item_type(kind)
    first = flags.alternatives(item or kind)[0]
    if get_origin(first) is Literal:
        text += f": {', '.join(map(str, get_args(first)))}"
    if not flag.commas and (item or is_dataclass(kind)):
        text += "; may be repeated"
    elif default := isinstance(SETTINGS[name], str | float) and SETTINGS[name]:
        text += f" (default: {default})"
    metavar = flag.metavar or ("NAME,..." if item else "CHOICE")
    return {"action": "append", "metavar": metavar, "help": text}


def typed_settings(args: argparse.Namespace) -> dict[str, Any]:
    query: Query = {}
    for name, flag in _FLAGS.items():
        for given in getattr(args, name, None) or ():
            text = "--" if given == [] else given  # Older argparse swallows a value of two dashes.
            if is_dataclass(SETTING_TYPES[name]):
                option, _, value = text.partition("=")
                query.setdefault(f"{name}.{option.replace('-', '_')}", []).append(value)
            elif flag.commas:
                query[name] = list(flags.split_commas(text))
            else:
                query.setdefault(name, []).append(text)
    return from_query(query)


def study_from(args: argparse.Namespace) -> Study:
    """No file is opened yet, but for a saved analysis."""
    from calibcore.analysis import Study

    settings = typed_settings(args)
    if len(rivals := settings.keys() & {"split", "fit_where", "fit_file"}) > 1:
        raise InputError(f"Give only one of {' and '.join(map(flags.flag_name, sorted(rivals)))}.")
    return Study.of(*args.files, analysis=args.analysis).edited(**settings)


def read_options(args: argparse.Namespace, *, need_labels: bool = True) -> ReadOptions:
    return Analysis().edited(**typed_settings(args), need_labels=need_labels).reading


def chosen_model(dataset: Dataset, name: str | None) -> Predictions:
    if name is None and len(dataset.models) == 1:
        return next(iter(dataset.models.values()))
    if name is None or name not in dataset.models:
        problem = "A map is for one model" if name is None else f"There is no model {name!r}"
        raise InputError(f"{problem}. Choose with --model: {', '.join(dataset.models)}.")
    return dataset.models[name]
