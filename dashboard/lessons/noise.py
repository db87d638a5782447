from functools import lru_cache, partial

import numpy as np

from calibcore.core.numerals import percent
from calibcore.core.phrases import counted
from calibcore.display.theme import BLUE, ORANGE, band, line
from calibcore.inference.bins import bin_table
from calibcore.inference.uncertainty import chance, middle_range
from calibcore.numerics.arrays import Floats
from calibcore.teaching.simulators import Distortion
from dashboard.lessons.figures import KEY, PROBABILITIES, curves, diagram, dots, level, truth_curve
from dashboard.lessons.lesson import Control, Lesson, Readout, Run, Scene

ROW_COUNTS = (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 50_000)
_perfect = partial(Distortion().simulate, centre=1.5)


@lru_cache(maxsize=64)
def _luck(seed: int, rows: int, bins: int) -> dict[str, Floats]:
    """What chance gives, pooled over several sets of predictions where they are small."""
    rng = Run(seed).rng()
    models = (_perfect(rows, rng).predictions for _ in range(min(12, 1 + 10_000 // rows)))
    chances = [chance(bin_table(model, n_bins=bins), True) for model in models]
    return {
        "MCE": np.concatenate([each.mce for each in chances]),
        "ECE": np.concatenate([each.ece for each in chances]),
    }


def play(run: Run, rows: int, bins: int) -> Scene:
    model = _perfect(rows, run.rng(1))
    table = bin_table(model.predictions, n_bins=bins)
    luck = {count: _luck(run.seed, count, bins) for count in ROW_COUNTS}
    traces = [level(ROW_COUNTS, 0, "Truth")]
    for name, colour, now in (("MCE", ORANGE, table.mce), ("ECE", BLUE, table.ece)):
        by_rows = [each[name] for each in luck.values()]
        low, high = np.transpose([middle_range(draws) for draws in by_rows])
        traces += [
            band(ROW_COUNTS, low, high, colour),
            line(ROW_COUNTS, [each.mean() for each in by_rows], colour, name=f"Usual {name}"),
            dots([rows], [now], colour, size=13),
        ]
    worst = table.tally.count[table.ranked[0]]
    return Scene(
        [
            diagram(table, truth_curve(PROBABILITIES)),
            curves(traces, "Rows", "Error by luck alone", log_ticks=(100, 1000, 10_000)),
        ],
        f"A perfect model scores ECE {percent(table.ece, 1)} and MCE {percent(table.mce, 1)} here.",
        f"All of it is luck, which grows with more bins and fades with more rows. The largest gap "
        f"rests on {counted(worst, 'row')} of {rows:,}. Only the histogram shows that, so never "
        "read a diagram without it.",
        model.to_frame(),
        [
            Readout("ECE", table.ece, "ece"),
            Readout("MCE", table.mce, "mce"),
            Readout("Usual ECE", float(luck[rows]["ECE"].mean()), "noise"),
        ],
        binning=table.binning,
        key=KEY,
    )


LESSON = Lesson(
    order=4,
    name="Noise",
    question="What does a perfect model score?",
    introduction="Ten fair coins seldom land on exactly five heads. In the same way, this model's "
    "probabilities are **exactly true**, and its bars still miss the diagonal. On the right, the "
    "dots are this draw and the bands hold 95% of all draws.",
    controls=[
        Control("rows", "Rows", ROW_COUNTS, 200),
        Control("bins", "Bins", (2, 5, 10, 15, 20, 30, 50), 15),
    ],
    play=play,
)
