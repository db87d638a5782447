from calibcore.inference.bins import bin_table
from calibcore.inference.tally import Tally
from calibcore.inference.uncertainty import chance
from calibcore.teaching.simulators import repeated_subjects
from dashboard.lessons.figures import KEY, PROBABILITIES, Panel, diagrams, truth_curve
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

SUBJECTS = 300
BINS = 10
_ALIKE = {"The same": 1.0, "Related": 0.6, "Independent": 0.0}


def play(run: Run, repeats: int, outcomes: str) -> Scene:
    world = repeated_subjects(SUBJECTS, repeats, _ALIKE[outcomes], run.rng())
    by_subject = bin_table(world.predictions, n_bins=BINS)
    by_row = bin_table(world.predictions.with_sampling(clusters=None), n_bins=BINS)
    whole, rows = Tally.whole(by_subject.view), SUBJECTS * repeats
    worth = float(f"{whole.trials(whole.confidence)[0]:.2g}")
    if repeats == 1:
        takeaway = "With one row for each subject, there is nothing to allow for."
    elif outcomes == "Independent":
        takeaway = "Where a subject's rows share no luck, allowing for it costs little."
    else:
        takeaway = f"These {rows:,} rows are worth about {worth:,.0f} separate ones."
    tables = {"Rows taken as separate": by_row, "Subjects allowed for": by_subject}
    return Scene(
        diagrams(
            {name: Panel(table, truth_curve(PROBABILITIES)) for name, table in tables.items()}
        ),
        takeaway,
        "The model is exactly calibrated, so every orange gap is a false alarm. Taking the rows "
        f"as separate raises {by_row.significant.sum() or 'none'}, and allowing for subjects "
        f"raises {by_subject.significant.sum() or 'none'}. The other pages allow for them wherever "
        "an id repeats.",
        world.to_frame(),
        [
            Readout("ECE", by_subject.ece, "ece"),
            Readout("Luck, by row", float(chance(by_row).ece.mean()), "noise"),
            Readout("Luck, by subject", float(chance(by_subject).ece.mean())),
        ],
        binning=by_subject.binning,
        key=KEY,
    )


LESSON = Lesson(
    order=4.5,
    name="Repeats",
    question="What if subjects repeat?",
    introduction=f"Ask {SUBJECTS} questions ten times each, or score the same patients every "
    "month. A subject that is unlucky once is likely to be unlucky again, so its rows form a "
    "**cluster** and say less than separate rows would. Both diagrams show the same rows.",
    controls=[
        Control("repeats", "Rows for each subject", (1, 2, 5, 10, 20, 50), 10),
        Control("outcomes", "A subject's outcomes are", list(_ALIKE), "The same", "list"),
    ],
    play=play,
)
