from calibcore.core.binning import Binning, Scheme
from calibcore.core.numerals import percent
from calibcore.display.formats import SCHEME_NAMES
from calibcore.display.theme import BLUE, ORANGE, line
from calibcore.inference.bins import bin_table
from calibcore.metrics.classwise import ace, sce, tace
from calibcore.teaching.simulators import swapped_runners_up, wavy, wavy_truth
from dashboard.lessons.figures import (
    KEY,
    PROBABILITIES,
    Panel,
    curves,
    diagram,
    diagrams,
    dots,
    level,
    truth_curve,
    truth_points,
)
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

ROWS = 20_000
BIN_COUNTS = (3, 4, 5, 6, 8, 10, 15, 20, 30, 40)
_WAVES = truth_curve(wavy_truth(PROBABILITIES))


def _cancelling(run: Run, bins: int) -> Scene:
    model = wavy(ROWS, run.rng())
    table, truth = bin_table(model.predictions, n_bins=bins), model.true_error
    eces = [bin_table(model.predictions, n_bins=count).ece for count in BIN_COUNTS]
    by_bins = [
        level(BIN_COUNTS, truth, "True error"),
        line(BIN_COUNTS, eces, BLUE, name="ECE"),
        dots([bins], [table.ece], ORANGE, "Your bins", size=14),
    ]
    return Scene(
        [
            diagram(table, _WAVES),
            curves(by_bins, "Bins", "Error", log_ticks=(3, 5, 10, 20, 40)),
        ],
        "Opposite errors cancel inside a bin."
        if table.ece < 0.8 * truth
        else "These bins are narrow enough to keep most opposite errors apart.",
        f"The model is by turns too high and too low, by {percent(truth, 1)} on average. A bin "
        f"that holds both kinds of error reports only what is left over: {bins} bins find "
        f"{percent(table.ece, 1)}.",
        model.to_frame(),
        [Readout("ECE", table.ece, "ece"), Readout("True error", truth)],
        binning=table.binning,
        key=KEY,
    )


def _piled(run: Run, bins: int) -> Scene:
    model = wavy(ROWS, run.rng(), piled=0.85)
    schemes: tuple[Scheme, ...] = ("equal-width", "equal-mass")
    tables = {SCHEME_NAMES[s]: bin_table(model.predictions, n_bins=bins, scheme=s) for s in schemes}
    width, mass = tables.values()
    return Scene(
        diagrams({name: Panel(table, _WAVES) for name, table in tables.items()}),
        "Equal-mass bins look closely where the rows are."
        if width.ece < 0.6 * model.true_error
        else "Here equal-width bins cut through the pile too, and see most of the error.",
        f"Most scores are above 80%, as with many networks. The fullest equal-width bin pools "
        f"{percent(width.share.max())} of the rows, and errors inside it can cancel. Equal-mass "
        f"bins hold {percent(mass.share.max())} each.",
        model.to_frame(),
        [
            *(Readout(name, table.ece) for name, table in tables.items()),
            Readout("True error", model.true_error),
        ],
        binning=width.binning,
        key=KEY,
    )


def _other_classes(run: Run, bins: int) -> Scene:
    model = swapped_runners_up(ROWS, run.rng())
    seen, noiseless = model.predictions, model.noiseless
    panels = {
        title: Panel(
            bin_table(seen, n_bins=bins, view=view),
            truth_points(bin_table(noiseless, n_bins=bins, view=view)),
        )
        for title, view in (("The top label", "top-label"), ("Class 0 against the rest", "0"))
    }
    return Scene(
        diagrams(panels),
        "The top label can be calibrated while the other classes are not.",
        "This model of three classes has its second and third choices the wrong way round. ECE "
        "reads only the top probability, and sees nothing but noise. SCE, ACE and TACE check every "
        "class, and find the fault.",
        model.to_frame(),
        [
            Readout("ECE", panels["The top label"].table.ece, "ece"),
            Readout("SCE", sce(seen, bins).value, "sce"),
            Readout("ACE", ace(seen, bins).value, "ace"),
            Readout("TACE", tace(seen, bins).value, "tace"),
        ],
        binning=Binning(bins),
        key=KEY,
    )


CASES = {
    "Errors that cancel": _cancelling,
    "Scores in a pile": _piled,
    "Other classes": _other_classes,
}

LESSON = Lesson(
    order=5,
    name="Blind spots",
    question="What do bins hide?",
    introduction="Noise makes ECE too large. Pooling makes it too small: a bin shows only its "
    "average, and the usual diagram shows only the top label. Here are three models with real "
    f"faults, on {ROWS:,} rows so that noise stays small.",
    controls=[
        Control("case", "What is hidden", list(CASES), "Errors that cancel", "list"),
        Control("bins", "Bins", BIN_COUNTS, 5),
    ],
    play=lambda run, case, bins: CASES[case](run, bins),
)
