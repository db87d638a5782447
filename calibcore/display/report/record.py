"""What an auditor needs: the rows, the methods, the files, and how to get every number again."""

import shlex
from collections.abc import Iterator

import pandas as pd

from calibcore.analysis import Study
from calibcore.analysis.settings import SETTINGS
from calibcore.analysis.text import AUTHORED, to_arguments
from calibcore.core.numerals import p_value, points
from calibcore.core.phrases import counted, listed
from calibcore.display import formats
from calibcore.display.blocks import Block, Table, Text
from calibcore.display.recalibration.text import basis
from calibcore.display.subject import rows_measured
from calibcore.inference.estimate import MIN_OF_EACH_OUTCOME
from calibcore.version import __version__


def audit(study: Study) -> Iterator[Block]:
    dataset = study.dataset
    yield Text("Rows", "heading")
    used = f"“{study.model}” is evaluated on {rows_measured(study)}."
    yield Text(" ".join([*dataset.notes, used]))
    yield from map(
        Text, [*study.setup.notes, *(study.comparison.notes if study.comparison else ())]
    )
    yield Text("Methods", "heading")
    yield Text(methods(study))
    names, given = study.file_names, (dataset, study.second("fit_file"), study.second("target"))
    if files := [(names[s.path], s.sha256) for data in given if data for s in data.sources]:
        yield Text("Files", "heading")
        yield Table(pd.DataFrame(files, columns=["File", "SHA-256"]), prose=("SHA-256",))
    yield Text("To reproduce", "heading")
    if frames := [name for path, name in names.items() if study.files[path].source is None]:
        yield Text(f"First save what was given in memory as Parquet, named {listed(frames)}.")
    yield Text(f"With calibcore {__version__}, in the folder that holds the files:")
    yield Text(command(study), "code")


def methods(study: Study) -> str:
    predictions, binning = study.predictions, study.binning
    event = study.view.event
    checked = (
        "the top label's probability against whether that label was right"
        if event is None
        else f"the probability of “{event}” against whether it happened"
    )
    evidence = p_value(study.evaluation.verdict.p_value)
    sentences = [
        f"Calibration was assessed for {checked}.",
        "The verdict compares the differences between outcome and probability with those of "
        f"simulated calibrated outcomes ({evidence}), and does not depend on the bins.",
        f"The binning was: {formats.binning_label(binning)}; "
        f"{counted(study.table.tally.filled.sum(), 'bin')} held cases.",
        "The average error is ECE on 15 equal-width bins, or on equal-mass ones where those show "
        "errors that cancel.",
        "Chance levels are means over seeded draws of calibrated outcomes for each bin.",
        "The 95% interval for ECE allows for the upward bias that noise gives it.",
        "Each bin has a Clopper–Pearson interval and a binomial test, corrected for the number of "
        "bins by Bonferroni's method.",
        f"Large-sample intervals need at least {MIN_OF_EACH_OUTCOME} of each outcome.",
    ]
    if predictions.weights is not None:
        sentences.append(
            "Rows carry sampling weights, so variances use the squared weights and every interval "
            "and test is approximate."
        )
    if predictions.counts is not None:
        sentences.append("Each row stands for as many cases as its count.")
    if study.tolerance is not None:
        sentences.append(f"The tolerance for the average error was {points(study.tolerance)}.")
    sampling = predictions.sampling
    sentences.append(
        f"Rows of one {sampling.unit} were treated as a cluster in every interval, test and split."
        if sampling.n_clusters
        else "Cases were taken to be independent."
    )
    if (comparison := study.comparison) and comparison.n_tried:
        sentences.append(
            "Recalibration methods were ranked by held-out log loss, and one was recommended only "
            f"if its gain was clear of noise, allowing for the number tried. {basis(comparison)}"
        )
    return " ".join(sentences)


def command(study: Study) -> str:
    analysis = study.pinned.edited(**{name: SETTINGS[name] for name in AUTHORED})
    return shlex.join(["calibcore", "report", *to_arguments(analysis), "-o", "report.html"])
