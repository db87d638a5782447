"""Sentences and tables about single bins, and about the choice of bins."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from calibcore.core.binning import Scheme
from calibcore.core.dataset import Dataset
from calibcore.core.numerals import (
    apart,
    number,
    p_value,
    percent,
    points,
    rounded,
    signed_points,
    with_interval,
)
from calibcore.core.phrases import counted, in_counts, sentence
from calibcore.diagnostics.bin_detail import BinDetail, bins_frame, most_wrong_first
from calibcore.diagnostics.sensitivity import BIN_COUNTS, Flip, Sweep, ece_on_other_side
from calibcore.diagnostics.verdict import average_error
from calibcore.display import formats
from calibcore.inference.bins import BinTable


def mce_headline(table: BinTable) -> str:
    worst = table.ranked[0]
    if table.mce == 0:
        return "No bin has a gap"
    finding = "is real" if table.significant[worst] else "could be chance"
    return f"The largest gap (MCE), in the bin {formats.bin_names(table)[worst]}, {finding}"


def bin_finding(table: BinTable, index: int) -> str:
    """One bin's gap, and whether chance can explain it."""
    tally, (low, high) = table.tally, table.accuracy_interval
    count = tally.count[index]
    test = "exact test"
    if table.view.is_weighted or table.view.is_clustered:
        sampling = table.view.source.sampling
        design = "the weights" if table.view.is_weighted else f"repeated {sampling.unit}s"
        test = f"approximate test that allows for {design}"
    evidence = (
        f"{test}, corrected for {counted(tally.filled.sum(), 'bin')}: "
        f"{p_value(table.p_value[index])}"
    )
    rate, interval = with_interval(tally.accuracy[index], low[index], high[index], percent, 1)
    seen = (
        f"It holds {counted(count, table.view.case)}, given {percent(tally.confidence[index], 1)} "
        f"on average; {rate} came true (plausibly {interval})."
    )
    if table.error[index] == 0:
        return seen
    gap = f"gap of {points(table.error[index])}"
    if table.significant[index]:
        return f"{seen} A {gap} is beyond chance ({evidence})."
    if table.view.rounding_step and abs(tally.unrounded().gap[index]) < table.error[index] / 2:
        return f"{seen} A {gap} may come from how the scores were rounded ({evidence})."
    return f"{seen} That is too few to tell a {gap} from chance ({evidence})."


def largest_real_gap(table: BinTable) -> str:
    real = table.ranked[table.significant[table.ranked]]
    if len(real) == 0:
        return "No single bin is off by more than chance allows."
    index, tally = real[0], table.tally
    counts = in_counts(
        table.view, tally.confidence[index], tally.accuracy[index], tally.count[index]
    )
    place = formats.bin_names(table)[index]
    return sentence(f"the largest gap beyond chance is in the bin {place}: {counts}")


def cancellation(detail: BinDetail) -> str:
    parts = detail.parts
    if len(parts.gap) == 1:
        return "Its scores are too alike to split, so no errors can cancel inside it."
    gaps = ", ".join(map(signed_points, parts.gap))
    split = f"from its lowest scores to its highest, the gaps are {gaps} points"
    if detail.cancels:
        hidden = f"Its parts are off by {points(detail.error_of_parts)} on average."
        return f"Opposite errors cancel inside this bin: {split}. {hidden}"
    return f"There is no clear sign of opposite errors cancelling inside it: {split}."


def bins_table(table: BinTable) -> pd.DataFrame:
    """For reading: rates in percent, and gaps and standard errors in points."""
    frame, names = bins_frame(table), formats.bin_names(table)
    findings = ["Real" if real else "Chance" for real in frame["significant"]]
    findings[0] += " · MCE"
    rates = frame[["accuracy", "accuracy_low", "accuracy_high"]].to_numpy()
    written = [with_interval(rate, low, high, percent, 1) for rate, low, high in rates]
    observed, intervals = zip(*written, strict=True)
    return pd.DataFrame(
        {
            "Bin": [names[index] for index in frame.index],
            "Finding": findings,
            f"{table.view.case}s".capitalize(): frame["count"].apply(number, decimals=0),
            "Gap": frame["gap"].map(signed_points),
            "Of ECE": frame["share_of_ece"].map(percent),
            "Predicted": frame["confidence"].apply(percent, decimals=1),
            "Observed": observed,
            "95% interval": intervals,
            "Std. err.": (100 * frame["standard_error"]).map(rounded),
            "Var. conf.": frame["confidence_variance"].map(rounded),
            "Var. out.": frame["outcome_variance"].map(rounded),
        }
    )


def rows_in_bin(
    dataset: Dataset, model: str, table: BinTable, index: int, limit: int | None = None
) -> pd.DataFrame:
    """The original columns, after the row's number in its file and the view's score and outcome."""
    at = most_wrong_first(table, index, limit)
    source, rows = table.view.source[at], dataset.models[model].rows
    in_table = at if rows is None else rows[at]
    original = dataset.table.iloc[in_table]
    numbers = in_table + 1 if dataset.row_numbers is None else dataset.row_numbers[in_table]
    names = pd.Index(formats.outcome_names(table.view))
    outcomes = pd.Categorical.from_codes(source.outcomes.astype(int), names)
    ours: dict[str, Any] = {
        "Row in file": np.asarray(numbers),
        "Score checked": source.scores.astype(float),
        "How it turned out": outcomes,
    }
    ours |= {} if source.sampling.counts is None else {"Cases": source.sampling.counts}
    clashes = [name for name in ours if name in original.columns]
    return pd.concat([pd.DataFrame(ours, original.index).drop(columns=clashes), original], axis=1)


def closed_side_warning(table: BinTable) -> str:
    """Empty unless scores on the edges make the closed side matter."""
    other = ece_on_other_side(table)
    if other is None:
        return ""
    here, (own, on_other) = table.binning.closed, apart([table.ece, other], percent, 2)
    return (
        f"Many scores sit exactly on bin edges, so the closed side matters: ECE is "
        f"{own} with bins closed on the {here}, and {on_other} "
        f"closed on the {'right' if here == 'left' else 'left'}."
    )


def crowding_hint(table: BinTable) -> str:
    """Empty unless nearly all rows share one equal-width bin, and could be parted."""
    fullest = table.share.argmax()
    first, last = table.view.sorted.scores[[table.cuts[fullest], table.cuts[fullest + 1] - 1]]
    if table.binning.scheme != "equal-width" or table.share[fullest] < 0.85 or first == last:
        return ""
    return (
        f"{percent(table.share[fullest])} of the cases share one bin. Binning by equal width in "
        "logit spreads them out."
    )


def other_ece_hint(table: BinTable) -> str:
    """Empty unless ECE on these bins reads differently from the verdict's average error."""
    if points(table.ece) == points(average_error(table.view).value):
        return ""
    return "ECE changes with the bins. The “average error” below does not, so the two differ."


def sensitivity_sentence(sweeps: Mapping[Scheme, Mapping[str, Sweep]]) -> str:
    ece, mce = (np.concatenate([s[key].values for s in sweeps.values()]) for key in ("ece", "mce"))
    return (
        f"From {BIN_COUNTS[0]} to {BIN_COUNTS[-1]} bins, ECE runs from {percent(ece.min(), 2)} to "
        f"{percent(ece.max(), 2)}, and MCE from {percent(mce.min())} to {percent(mce.max())}."
    )


def flips_sentence(flips: Sequence[Flip]) -> str:
    if not flips:
        return "The ranking of the models by ECE holds for every scheme, from 5 to 50 bins."
    first = flips[0]
    others = f" {counted(len(flips) - 1, 'other pair')} can swap too." if flips[1:] else ""
    return (
        f"The ranking of the models depends on the bins: “{first.ahead}” has a lower ECE than "
        f"“{first.behind}” here, but not with {formats.binning_label(first.binning)}.{others}"
    )
