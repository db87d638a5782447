"""What an estimate under shift says, and what it rests on."""

from collections.abc import Mapping, Sequence

from calibcore.analysis import Study
from calibcore.core.binning import Binning
from calibcore.core.filtering import described
from calibcore.core.numerals import apart, number, percent
from calibcore.core.phrases import counted, listed
from calibcore.display.glossary import tooltip
from calibcore.display.overview import measures
from calibcore.display.overview.measures import KeyNumber
from calibcore.display.recalibration.text import in_a_sentence, loss_cells
from calibcore.recalibration.datasets import model_like
from calibcore.recalibration.methods import METHODS, NONE
from calibcore.shift import Method, Repair, Shift

METHOD_NAMES: dict[Method, str] = {
    "classifier": "Domain classifier",
    "bins": "Confidence bins",
    "priors": "Class priors",
    "given": "Your column",
}
NEEDS_TARGET = (
    "This page needs a second file, the target: the same model's predictions on new cases. "
    "It needs no labels."
)
NEEDS_WEIGHTS = "For each source row, it says how much commoner such cases are in the target."
METHOD_NOTES: dict[Method, str] = {
    "bins": "Confidence bins cannot see a shift that leaves the scores alone.",
    "priors": "Label shift: the target's classes are commoner or rarer, but look the same.",
}

_MOST_NAMED = 3
_MOSTLY = 0.95
_ASSUMED: dict[Method, str] = {
    "classifier": "that outcomes depend on {columns} in the same way in both files",
    "bins": "that outcomes depend on the score in the same way in both files",
    "priors": "that each class gets the same scores in both files",
    "given": "that your weights cover every difference that bears on outcomes",
}
COLUMN_HELP = {
    "Estimated log loss": "On held-out source rows, weighted to resemble the target.",
    "Change": "Estimated log loss minus the original's. Below zero is better.",
    "95% interval": tooltip("interval"),
    "True log loss": "On the target's own labels, which no fit has seen.",
    "True, unweighted fit": "The same, for the method fitted without the importance weights.",
}


def key_numbers(shift: Shift, view: str, binning: Binning) -> list[KeyNumber]:
    estimates = {
        "Source ECE": (shift.source_ece(view, binning), "ece"),
        "Target ECE, estimated": (shift.estimate(view, binning), "importance_weights"),
        "Target ECE, true": (shift.truth(view, binning), "ece"),
    }
    shown = [
        measures.key_number("ece", estimate)._replace(label=label, term=term)
        for label, (estimate, term) in estimates.items()
        if estimate is not None and estimate.value is not None
    ]
    rows = (f"of {counted(shift.source.n, 'source row')}",)
    size = KeyNumber(
        "Effective size", f"{shift.effective_size:,.0f}", rows, "effective_sample_size"
    )
    covered = (f"of {counted(shift.target.n, 'target row')} are like source rows",)
    return [*shown, size, KeyNumber("Overlap", percent(shift.overlap), covered, "overlap")]


def filter_note(study: Study) -> str:
    """What the row filter does to the target; empty without a filter."""
    whole, target = study.second("target"), study.target
    if not study.analysis.where or whole is None or target is None:
        return ""
    where = f"The filter ({described(study.analysis.where)})"
    if target is whole:
        return f"{where} cuts only the source: the target has no such rows, so all of it is used."
    kept, read = (model_like(each, study.model, study.dataset).n for each in (target, whole))
    return f"{where} cuts the target too, to {kept:,} of its {counted(read, 'row')}."


def assumption(shift: Shift) -> str:
    names = [f"“{column.name}”" for column in shift.columns]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [counted(len(names) - _MOST_NAMED, "other column")]
    is_partial = shift.labelled is not None and shift.labelled.n < _MOSTLY * shift.target.n
    assumed = _ASSUMED[shift.method].format(columns=listed([*names, "the score"], show=str))
    return (
        f"The estimate assumes {assumed}. Only labels from the target can check this. "
        "The interval covers sampling noise alone, not a wrong assumption."
        + (" The true ECE is that of the labelled rows, which may not be typical." * is_partial)
    )


def left_out(kinds: Mapping[str, str | None], used: Sequence[str]) -> str:
    """The shared columns that were not used, where there was a reason."""
    names = [f"“{name}” ({kind})" for name, kind in kinds.items() if kind and name not in used]
    return f"Left out: {listed(names, 12, show=str)}." if names else ""


def harm(repair: Repair, name: str) -> str:
    """Why the map that suits the weighted source is not advised."""
    losses = [repair.true_log_loss(each) or 0 for each in (NONE, name)]
    before, after = apart(losses, number, 3)
    return (
        f"On the weighted source, {in_a_sentence(METHODS[name].title)} looks best. On the target's "
        f"{counted(repair.target.predictions.n, 'labelled row')} it raises the log loss, from "
        f"{before} to {after}. Fit a correction on the target's own labels instead."
    )


def repair_rows(repair: Repair) -> list[dict[str, str]]:
    """Each method's cells, keyed as in `COLUMN_HELP`."""
    rows = []
    for result in repair.weighted.ranked:
        cells = loss_cells(result)
        row = {"Method": cells["Method"], "Estimated log loss": cells["Log loss"]}
        row |= {name: cells[name] for name in ("Change", "95% interval")}
        if repair.target.predictions.labels is not None:
            name = result.method.name
            row["True log loss"] = number(repair.true_log_loss(name, True), 4)
            row["True, unweighted fit"] = number(repair.true_log_loss(name, False), 4)
        rows.append(row)
    return rows
