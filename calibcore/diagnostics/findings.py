"""What the average hides: a search of classes, groups, pairs of groups and periods.

A set of rows is a finding if it stands out from the model's own calibration curve as well as from
the diagonal, so a fault that all rows share gives none. Each finding is then allowed for before the
next is sought, so columns that go together give one. Bonferroni's correction covers every set.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.predictions import Predictions
from calibcore.core.view import View
from calibcore.diagnostics.finding import Finding, Search, SearchOptions
from calibcore.diagnostics.periods import period_starts
from calibcore.diagnostics.ranking import sharpest_p_value
from calibcore.diagnostics.search.axes import Axis
from calibcore.diagnostics.search.baseline import Baseline
from calibcore.diagnostics.search.classes import class_finding
from calibcore.diagnostics.search.plan import groups_of, plan
from calibcore.diagnostics.search.screen import FEWEST_CASES, Candidate, candidates
from calibcore.diagnostics.search.significance import matters, p_after_fit, rarest
from calibcore.diagnostics.search.wording import group_finding, time_finding
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.arrays import Bools
from calibcore.numerics.memo import memoised

MOST_FINDINGS = 3

_DEFAULTS = SearchOptions()
_MOST_CAREFUL_TESTS = 12
# A set must differ from the baseline at this level before any correction.
_STANDS_OUT = 0.01
# Where all other rows are calibrated, the corrected test against the baseline is this much looser.
_LENIENCY = 20


def search(
    dataset: Dataset, model: str, view_name: str | None = None, options: SearchOptions = _DEFAULTS
) -> Search:
    return _search(dataset, model, dataset.models[model].view_name(view_name), options)


@memoised()
def search_predictions(
    predictions: Predictions, view_name: str | None = None, options: SearchOptions = _DEFAULTS
) -> Search:
    """With no table, only the classes can be searched."""
    return search(Dataset({"": predictions}, pd.DataFrame()), "", view_name, options)


def drift(
    dataset: Dataset, model: str, view_name: str | None = None, options: SearchOptions = _DEFAULTS
) -> Finding | None:
    """The search's finding in time, even if others crowded it out or took the credit for it."""
    found = search(dataset, model, view_name, options).findings
    if found and all(finding.kind != "time" for finding in found):
        found = search(dataset, model, view_name, replace(options, columns=())).findings
    return next((finding for finding in found if finding.kind == "time"), None)


@memoised(keep=256)
def _search(dataset: Dataset, model: str, view_name: str, options: SearchOptions) -> Search:
    predictions, planned = dataset.models[model], plan(dataset, model, view_name, options)
    findings, axes = list[Finding](), planned.axes
    explained: Axis | None = None
    if planned.class_share and (
        found := class_finding(predictions, planned.class_share, options.tolerance)
    ):
        findings, explained = [found], axes[0]
    baseline = None
    while len(findings) < MOST_FINDINGS:
        axes = [axis for axis in axes if not (explained and axis.columns & explained.columns)]
        if not axes:
            break
        baseline = baseline or Baseline.of(predictions.view(view_name))
        if explained is not None:
            baseline = baseline.allowing_for(explained.codes())
        shortlist = candidates(baseline, axes, options.tolerance, is_first=not findings)
        for candidate in shortlist[:_MOST_CAREFUL_TESTS]:
            if (p_value := _corrected_p_value(candidate, baseline)) < ALPHA:
                break
        else:
            break
        explained = candidate.axis
        if explained.kind == "time" and candidate.start < explained.n_ordered:
            starts = period_starts(dataset, options.period)
            findings.append(time_finding(candidate, baseline, p_value, starts))
        else:
            others = _other_levels(candidate, baseline, options.tolerance)
            findings.append(group_finding(candidate, baseline, p_value, others))
    return replace(planned.scope, findings=tuple(findings))


def finding_rows(dataset: Dataset, model: str, finding: Finding) -> Bools:
    """For each row of the dataset's table, whether it lies in the finding's group or stretch."""
    predictions, inside = dataset.models[model], np.ones(len(dataset.table), np.bool_)
    for place in finding.places:
        if finding.kind == "class" and predictions.kind == "multiclass":
            inside[predictions.table_rows] = predictions.predicted == place.start
        else:
            codes = groups_of(dataset, place.column, place.reading).codes
            inside &= (codes >= place.start) & (codes < place.end)
    return inside


def finding_periods(dataset: Dataset, finding: Finding | None) -> tuple[str, ...]:
    """The names of the periods that a finding in time gives its figures for."""
    if finding is None:
        return ()
    (place,) = finding.places
    return groups_of(dataset, place.column, place.reading).labels[place.start : place.end]


@memoised(keep=MOST_FINDINGS)
def finding_view(dataset: Dataset, model: str, finding: Finding) -> View:
    """A view of all of the finding's rows, whatever their score."""
    predictions = dataset.models[model]
    view = predictions.view(finding.view_name)
    if not finding.places:
        return view
    inside = finding_rows(dataset, model, finding)[predictions.table_rows]
    return replace(view, source=view.source[inside]).compact()


def _corrected_p_value(found: Candidate, baseline: Baseline) -> float:
    """A set must be off both the baseline and the diagonal; the first is the corrected test.

    A large set drags the baseline after it. So where all the other rows are calibrated, the test
    against the diagonal may be the corrected one instead, and the other is more lenient.
    """
    codes = found.axis.codes()
    inside = ((codes >= found.start) & (codes < found.end)).astype(np.intp)
    plain, fitted = baseline.slope_views if found.is_slope else baseline.views
    against_curve = p_after_fit(Tally.by_group(fitted, inside, 2), found.variance_left)[1]
    if against_curve >= _STANDS_OUT:
        return 1.0
    against_diagonal = sharpest_p_value(Tally.by_group(plain, inside, 2))[1]
    if against_diagonal >= ALPHA:
        return 1.0
    is_alone = found.is_alone and against_curve * found.n_tests < _LENIENCY * ALPHA
    return float(min(against_curve, against_diagonal if is_alone else 1) * found.n_tests)


def _other_levels(found: Candidate, baseline: Baseline, tolerance: float | None) -> list[str]:
    """The column's other codes that are off too, worst first. They share its one finding."""
    axis = found.axis
    if axis.n_ordered or len(axis.factors) == 2 or axis.size <= 3:
        return []
    views = baseline.slope_views if found.is_slope else baseline.views
    plain, fitted = (Tally.by_group(view, axis.codes(), axis.size) for view in views)
    p_values = np.maximum(sharpest_p_value(plain), sharpest_p_value(fitted))
    is_off = (p_values * found.n_tests < ALPHA) & (plain.gap * fitted.gap > 0)
    is_off &= matters(plain.gap, rarest(plain.confidence, plain.accuracy), tolerance)
    is_off &= (plain.count >= FEWEST_CASES) & (np.arange(axis.size) != found.start)
    return [axis.factors[0].groups.labels[at] for at in np.argsort(p_values) if is_off[at]]
