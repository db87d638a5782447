"""Sentences and tables about prediction sets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import number, percent
from calibcore.core.phrases import counted, listed
from calibcore.core.predictions import Predictions
from calibcore.decisions.conformal import PredictionSets
from calibcore.decisions.thresholds import exact_percent
from calibcore.display.decisions.tables import beside_own_columns
from calibcore.display.overview.measures import KeyNumber, Lead, estimated
from calibcore.numerics.arrays import Ints


def sets_answer(sets: PredictionSets) -> Lead:
    target, sampling = exact_percent(sets.target), sets.held_out.sampling
    unit = "case" if sampling.clusters is None else sampling.unit
    if sets.too_few.all():
        return (
            f"There are too few {unit}s for sets that are right {target} of the time",
            f"With {counted(sets.n_fitting, 'case')} to fit on, a safe set holds every class.",
        )
    if not sets.cut_offs.any():
        return (
            f"Only a set of every class is right {target} of the time",
            f"In {percent(sets.ruled_out, 1)} of the cases, the model gave the right class a "
            "probability of exactly 0, so no cut-off lets it in. Ask for a lower coverage, or use "
            "probabilities that were not rounded to 0.",
        )
    new = "" if sampling.clusters is None else f", and holds for new {unit}s"
    return (
        f"To hold the right class {target} of the time, sets need {number(sets.mean_size, 2)} "
        "classes on average",
        f"{_rule(sets, unit)} On {counted(sets.held_out.n, 'held-out case')}, the set held the "
        f"right class in {percent(sets.coverage.value, 1)}. That rate is an average over "
        f"cases, not a promise for each one{new}.",
    )


def _rule(sets: PredictionSets, unit: str) -> str:
    if not sets.per_class:
        return f"List every class given {exact_percent(sets.cut_offs[0])} or more."
    sentences = ["Each class has its own cut-off, so the rate holds for every class."]
    causes = {
        f"for lack of {unit}s": sets.too_few,
        "since they were too often right at a probability of 0": (sets.cut_offs == 0)
        & ~sets.too_few,
    }
    for cause, applies in causes.items():
        if names := [f"“{sets.held_out.classes[at]}”" for at in np.flatnonzero(applies)]:
            sentences.append(f"Classes in every set, {cause}: {listed(names, 3, show=str)}.")
    return " ".join(sentences)


def key_numbers(sets: PredictionSets) -> list[KeyNumber]:
    shares, n_classes = sets.by_size["share"], len(sets.cut_offs)
    return [
        estimated("Held-out coverage", sets.coverage, percent, 1)._replace(term="prediction_set"),
        KeyNumber("Mean size", number(sets.mean_size, 2), [f"Of {n_classes:,} classes"]),
        KeyNumber("One class", percent(shares.get(1, 0.0), 1), ["A single answer"]),
        KeyNumber("Empty", percent(shares.get(0, 0.0), 1), ["No class is likely enough"]),
    ]


def listed_sets(
    sets: PredictionSets, model: Predictions, dataset: Dataset, at: Ints
) -> pd.DataFrame:
    """The sets of some of the model's rows, the likeliest class first."""
    part, names = model.subset(at), pa.array(model.classes, pa.large_string())
    members = sets.members(part)
    rows, classes = np.nonzero(members)
    classes = classes[np.lexsort((-part.probabilities[rows, classes], rows))]
    sizes = np.count_nonzero(members, axis=1)
    lists = pa.LargeListArray.from_arrays(np.append(0, sizes.cumsum()), names.take(classes))
    columns = {
        "Set": pc.binary_join(lists, pa.scalar(" | ", names.type)).to_pandas(),
        "Size": sizes,
        "True class": names.take(part.known_labels).to_pandas(),
        "In the set": members[np.arange(len(part)), part.known_labels],
        "Held out": sets.fitting[at] == 0,
    }
    return beside_own_columns(columns, dataset, part.table_rows)
