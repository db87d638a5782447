"""Tables with a row for each case and class, as UNNEST and pivot_longer leave them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.phrases import quoted
from calibcore.core.read_options import ReadOptions
from calibcore.reading import values
from calibcore.reading import vocabulary as names
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.roles.profile import Column, Profile, sums_to_one

_MOST_COLUMNS = 200


def one_row_a_case(sheet: Sheet, options: ReadOptions) -> Sheet:
    """With a column for each class, if that is what the table holds. Otherwise as it is."""
    if options.score or sheet.frame.shape[1] > _MOST_COLUMNS:
        return sheet
    columns = Profile.of(sheet, options)
    ids = [column for column in columns if names.is_id(column.name)]
    scores = [c for c in columns if ids and names.score_strength(c.name) and c.is_fractional]
    if len(scores) != 1 or scores[0].is_list:
        return sheet
    size = round(1 / max(float(np.nanmean(scores[0].numbers)), 1e-4))
    if size < 2 or len(sheet.frame) % size:
        return sheet
    discrete = [c for c in columns if c not in ids and 1 < c.n_values <= size and c.is_discrete]
    for classes in (column for column in discrete if column.n_values == size):
        # Without a true class beside them, the rows may be runners that each won or lost.
        if any(c is not classes and c.classes.keys() <= classes.classes.keys() for c in discrete):
            for case in ids:
                if (wide := _pivoted(sheet, case, classes, scores[0])) is not None:
                    return wide
    return sheet


def _pivoted(sheet: Sheet, case: Column, classes: Column, score: Column) -> Sheet | None:
    found = values.levels(classes.whole)
    if found.codes.min() < 0 or np.ptp(found.sizes):
        return None
    cases = pd.factorize(case.whole, use_na_sentinel=False)[0]
    if cases.max() + 1 != found.sizes[0]:
        return None
    matrix = np.full((len(found.names), found.sizes[0]), np.nan)
    matrix[found.codes, cases] = values.numbers(score.whole).fractions
    if np.isnan(matrix).any() or not sums_to_one(matrix.T):
        return None
    wide = sheet.take(np.unique(cases, return_index=True)[1]).without([classes.name, score.name])
    named = {f"{score.name}.{name}": name for name in sorted(found.names)}
    for column, name in named.items():
        wide = wide.with_column(column, matrix[found.names.index(name)])
    note = f"Each {quoted(case.name)} has a row for each class in {quoted(classes.name)}."
    wide = replace(wide, named_classes={score.name: named}, stacked=(classes.name, score.name))
    return replace(wide, written=None).noting(note)
