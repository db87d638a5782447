"""What an auditor needs: the rows, the methods, the files, and how to get every number again."""

import shlex
from collections.abc import Iterator

import pandas as pd

from calibcore.analysis import Study
from calibcore.analysis.settings import SETTINGS
from calibcore.analysis.text import AUTHORED, to_arguments
from calibcore.core.dataset import Source
from calibcore.core.phrases import counted, points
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
    yield Text("Files", "heading")
    sources, names = _sources(study), study.file_names
    files = pd.DataFrame([(names[s.path], s.sha256) for s in sources], columns=["File", "SHA-256"])
    yield Table(files, prose=("SHA-256",))
    yield Text("To reproduce", "heading")
    yield Text(f"With calibcore {__version__}, in the folder that holds the files:")
    yield Text(command(study), "code")


def _sources(study: Study) -> list[Source]:
    given = study.dataset, study.second("fit_file"), study.second("target")
    return [source for data in given if data for source in data.sources]


def methods(study: Study) -> str:
    predictions, binning = study.predictions, study.binning
    event = study.view.event
    checked = (
        "the top label's probability against whether that label was right"
        if event is None
        else f"the probability of “{event}” against whether it happened"
    )
    evidence = formats.p_value(study.evaluation.verdict.p_value)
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
