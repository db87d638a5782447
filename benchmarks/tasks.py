"""CPU seconds to open 50 tasks of 20,000 rows, against one task of a million.

python -m benchmarks.tasks
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

N_TASKS, N_ROWS, REPEATS = 50, 20_000, 3


def layouts() -> dict[str, tuple[pd.DataFrame, list[str]]]:
    rng = np.random.default_rng(0)
    scores = rng.beta(0.6, 0.6, (N_TASKS, N_ROWS)).round(4)
    labels = (rng.random(scores.shape) < scores).astype(int)
    names = [f"q{at}" for at in range(N_TASKS)]
    one = pd.DataFrame({"label": labels.ravel(), "prob": scores.ravel()})
    long = one.assign(task=np.repeat(names, N_ROWS))
    wide = {f"label.{name}": own for name, own in zip(names, labels, strict=True)}
    wide |= {f"{name}_p": own for name, own in zip(names, scores, strict=True)}
    regions = rng.choice(["north", "south", "east", "west"], len(one))
    return {
        "one task": (one, []),
        "a row for each task": (long, ["--task-by", "task"]),
        "columns for each task": (pd.DataFrame(wide), []),
        "one task, a group": (one.assign(region=regions), []),
        "rows, a group": (long.assign(region=regions), ["--task-by", "task"]),
    }


def cpu_seconds(*words: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "calibcore", *words], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "scores.csv")
        for title, (table, options) in layouts().items():
            table.to_csv(path, index=False)
            words = "evaluate", path, "--target-accuracy", "0.95", *options
            print(f"{title:24}{min(cpu_seconds(*words) for _ in range(REPEATS)):.2f}")
