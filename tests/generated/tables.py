"""Checks that tables follow from the results, at the precision that they are printed to."""

import numpy as np

from tests.generated.printed import (
    figures_in,
    interval_fault,
    intervals_in,
    sentences_in,
)
from tests.generated.surfaces import terminal_table

# A measure that is not named here may fit any one of the results.
_MEASURES = {
    "ECE": "ece",
    "MCE": "mce",
    "ICI": "ici",
    "AUROC": "auroc",
    "Accuracy": "accuracy",
    "Brier score": "brier",
    "Log loss": "log_loss",
    "Calibration slope": "slope",
    "Calibration intercept": "intercept",
    "Observed / expected": "observed_expected",
}
_BIN_COLUMNS = {
    "Bin": ["low", "high"],
    "Cases": ["count"],
    "Uncensored cases": ["count"],
    "Predicted": ["confidence"],
    "Observed": ["accuracy"],
    "95% interval": ["accuracy_low", "accuracy_high"],
    "Gap": ["gap"],
    "Of ECE": ["share_of_ece"],
}
_MEASURE_COLUMNS = {"Value": ["value"], "95% interval": ["low", "high"], "By chance": ["noise"]}
_METHOD_COLUMNS = {
    "Log loss": ["log_loss"],
    "Change": ["change"],
    "95% interval": ["change_low", "change_high"],
    "ECE (by chance)": ["ece", "ece_noise"],
    "MCE (by chance)": ["mce", "mce_noise"],
    "Classes changed (accuracy)": ["changed_classes", "accuracy_change"],
}


def _rows(table):
    return [dict(zip(table[0], row, strict=True)) for row in table[1:]]


def _tables(visit, section, heading):
    tables = visit.report[section].tables if section in visit.report else []
    return [table for table in tables if heading in table[0]]


def _misfits(row, columns, records):
    """Nothing, if each cell's figures are its own keys' values in one of `records`."""
    pairs = [
        pair
        for name in row.keys() & columns.keys()
        for pair in zip(figures_in(row[name], name == "Gap"), columns[name], strict=False)
    ]
    if not any(
        all(each[key] is not None and figure.fits(each[key]) for figure, key in pairs)
        for each in records
    ):
        yield f"no result gives the row {[row[name] for name in row if len(row[name]) < 40]}"


def tables_follow(visit):
    metrics = visit.model["metrics"]
    for table in [terminal_table(visit.terminal), *_tables(visit, "measures", "Value")]:
        for row in _rows(table):
            key = _MEASURES.get(row["Measure"])
            yield from _misfits(row, _MEASURE_COLUMNS, [metrics[key]] if key else metrics.values())
    (bins,) = _tables(visit, "bins", "Bin")
    for row in _rows(bins):
        yield from _misfits(row, _BIN_COLUMNS, visit.model["bins"])
    for table in _tables(visit, "recalibration", "Method"):
        for row in _rows(table):
            yield from _misfits(row, _METHOD_COLUMNS, visit.methods.to_dict("records"))


def groups_follow(visit):
    """Each region's counts and observed/expected are those of its rows in the file."""
    if "follow_up" in visit.file.options or "region" not in visit.file.table:
        return
    cases = visit.file.cases
    totals = (
        cases.assign(
            n=1, seen=cases["happened"] * cases["weight"], due=cases["score"] * cases["weight"]
        )
        .groupby(visit.file.table["region"])
        .sum()
    )
    totals["ratio"] = totals["seen"] / totals["due"]
    columns = {"Cases": ["n"], "O/E": ["ratio"]}
    if np.all(cases["weight"] == 1):
        columns |= {"Observed": ["seen"], "Expected": ["due"]}
    for table in _tables(visit, "groups", "Group"):
        for row in _rows(table):
            if row["Group"] in totals.index:
                yield from _misfits(row, columns, [totals.loc[row["Group"]]])


def intervals_are_sound(visit):
    """Everywhere, an interval as printed has width and holds its estimate as printed."""
    sections = visit.report.values()
    found = [
        pair
        for section in sections
        for text in section.texts
        for sentence in sentences_in(text)
        for pair in intervals_in(sentence)
    ]
    for heading, *rows in [
        terminal_table(visit.terminal),
        *(t for s in sections for t in s.tables),
    ]:
        for at in (index for index, name in enumerate(heading) if "95%" in name):
            found += [(f"{row[0]}: {row[at - 1]}", row[at]) for row in rows if " to " in row[at]]
    for estimate, interval in found:
        if fault := interval_fault(estimate, interval):
            yield f"{interval} {fault}, after {estimate[-90:]!r}"
