"""Which column marks rows as train, validation or test."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.phrases import listed, quoted
from calibcore.core.roles import ColumnRole, SplitColumn
from calibcore.core.table_columns import factorized, probe
from calibcore.errors import InputError
from calibcore.reading.roles.profile import resolve
from calibcore.reading.vocabulary import words

_PARTS = (
    re.compile(r"train(ing)?"),
    re.compile(r"val(id(ation|ate)?)?|dev(elopment)?|cal(ib(ration|rate)?)?|tun(e|ing)"),
    re.compile(r"test(ing)?|eval(uation)?|h[eo]ld[-_ ]?out|oot"),
)
_SUFFIX = re.compile(r"[-_ ]?(set|split|data|\d+)$")
_MOSTLY = 0.8
_COMMONEST = 8


def with_split(dataset: Dataset) -> Dataset:
    """The column that was given, or the first whose values name at least two parts."""
    given, table = dataset.options.split_by, dataset.table
    if given:
        names = [resolve(table.columns, given)]
    else:
        names = [n for n in dataset.undecided if given is None and _is_mostly_parts(table[n])]
    for name in names:
        values = sorted(filter(None, map(str, factorized(table[name])[1])))
        parts = [tuple((name, v) for v in values if _part(v) is part) for part in _PARTS]
        if sum(map(bool, parts)) > 1:
            reason = "It marks the rows to fit a map on, and those to test it on."
            if strays := [value for value in values if not _part(value)]:
                reason += f" Rows with {listed(strays, 3, word='or')} are in neither."
            dataset = dataset.with_roles(ColumnRole(name, "split", reason))
            return replace(dataset, roles=replace(dataset.roles, split=SplitColumn(name, *parts)))
        if given and len(values) > 1:
            raise InputError(
                f"{quoted(name)} holds {listed(values, 4)}, and not parts such as train, val and "
                "test. Choose the rows to fit on by their values instead."
            )
    return dataset


def _is_mostly_parts(column: pd.Series) -> bool:
    """A few stray values do not matter, nor do many in a column that is called a split."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.ArrowDtype):
        return False
    codes, levels = factorized(probe(column))
    sizes = np.bincount(codes, minlength=len(levels)) * (np.asarray(levels, object) != "")
    commonest = np.argsort(-sizes, kind="stable")[:_COMMONEST]
    named = sum(sizes[at] for at in commonest if _part(str(levels[at]))) / max(sizes.sum(), 1)
    return bool(named > (0 if "split" in words(str(column.name)) else _MOSTLY))


def _part(value: str) -> re.Pattern[str] | None:
    word = _SUFFIX.sub("", value.strip().casefold())
    return next((part for part in _PARTS if part.fullmatch(word)), None)
