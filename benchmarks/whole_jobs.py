"""Time whole commands against a script that a user might write, or against an easier shape.

    python -m benchmarks.whole_jobs [WORD]

WORD runs only the jobs whose name holds it. Each time is the best of three, from a cold start.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import inputs

SCRIPT = """
import sys, pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
table = pd.read_csv(sys.argv[1])
y, p = table["label"], table["prob"]
print(calibration_curve(y, p, n_bins=15))
print(brier_score_loss(y, p), log_loss(y, p), roc_auc_score(y, p))
"""


def _wide(n_columns: int) -> pd.DataFrame:
    others = np.random.default_rng(0).normal(size=(2_000, n_columns)).round(3)
    return inputs.binary_table(2_000).join(pd.DataFrame(others).add_prefix("x"))


def _dated(n: int) -> pd.DataFrame:
    days = pd.date_range("2024-01-01", periods=730).strftime("%Y-%m-%d")
    return inputs.binary_table(n).assign(
        date=pd.Categorical.from_codes(np.arange(n) * 730 // n, days)
    )


def _multi_label(n: int) -> pd.DataFrame:
    pairs = {label: inputs.binary(n, seed) for seed, label in enumerate("abcdefghij")}
    return pd.DataFrame(
        {f"{role}_{k}": v[at] for at, role in enumerate(("true", "prob")) for k, v in pairs.items()}
    )


def _models(n: int) -> pd.DataFrame:
    rows = np.arange(200 * n)
    table = inputs.binary_table(200 * n).rename(columns={"label": "correct", "prob": "confidence"})
    return table.assign(model="m" + pd.Series(rows // n).astype(str), id=rows % n)


def _long_tasks(n: int) -> pd.DataFrame:
    """50 tasks of n rows."""
    return inputs.binary_table(50 * n).assign(task=np.repeat([f"q{at}" for at in range(50)], n))


def _wide_tasks(n: int) -> pd.DataFrame:
    pairs = {f"q{seed}": inputs.binary(n, seed) for seed in range(50)}
    labels = {f"label.{name}": labels for name, (labels, _) in pairs.items()}
    return pd.DataFrame(labels | {f"{name}_p": scores for name, (_, scores) in pairs.items()})


TABLES: dict[str, Callable[[int], pd.DataFrame]] = {
    "plain": inputs.binary_table,
    "clustered": lambda n: inputs.binary_table(n).assign(patient_id=np.arange(n) // 10),
    "dated": _dated,
    "labels": _multi_label,
    "models": _models,
    "tasks": _long_tasks,
    "questions": _wide_tasks,
    "bare": lambda n: inputs.binary_table(n).drop(columns="site"),
    "bare_tasks": lambda n: _long_tasks(n).drop(columns="site"),
    "wide": _wide,
}

# A file is written from its name: a table and its size, or the shape of some logits.
JOBS = {
    "evaluate, 2M rows, against the script": (
        "evaluate plain-2000000.csv",
        "script plain-2000000.csv",
    ),
    "the same with --json": ("evaluate plain-2000000.csv --json", "script plain-2000000.csv"),
    "recalibrate, 2M rows, against the script": (
        "recalibrate plain-2000000.csv",
        "script plain-2000000.csv",
    ),
    "evaluate --json, 2,000 × 15,000 against 300,000 × 100": (
        "evaluate 2000-15000.npz --json",
        "evaluate 300000-100.npz --json",
    ),
    "apply, 5,000 other columns against 500": (
        "apply map.json wide-5000.csv -o out.csv",
        "apply map.json wide-500.csv -o out.csv",
    ),
    "report --target, 5,000 other columns against 500": (
        "report wide-5000.csv --target wide-5000.csv -o out.html",
        "report wide-500.csv --target wide-500.csv -o out.html",
    ),
    "evaluate, 10M rows against 1M": ("evaluate plain-10000000.csv", "evaluate plain-1000000.csv"),
    "clustered, 10M rows against 1M": (
        "evaluate clustered-10000000.csv",
        "evaluate clustered-1000000.csv",
    ),
    "dated, 10M rows against 1M": ("evaluate dated-10000000.csv", "evaluate dated-1000000.csv"),
    "ten labels, 1M rows against 100,000": (
        "evaluate labels-1000000.csv",
        "evaluate labels-100000.csv",
    ),
    "50 tasks of 20,000 rows against one of 1M": (
        "evaluate bare_tasks-20000.csv --task-by task",
        "evaluate bare-1000000.csv --target-accuracy 0.95",
    ),
    "the same tasks in columns": (
        "evaluate questions-20000.csv",
        "evaluate bare-1000000.csv --target-accuracy 0.95",
    ),
    "the same tasks in rows, with a column of groups": (
        "evaluate tasks-20000.csv --task-by task",
        "evaluate plain-1000000.csv --target-accuracy 0.95",
    ),
    "200 models, 10,000 rows each against 1,000": (
        "evaluate models-10000.csv",
        "evaluate models-1000.csv",
    ),
    "evaluate, 1,000 rows, against the script": (
        "evaluate plain-1000.csv",
        "script plain-1000.csv",
    ),
}


def _write(path: Path) -> None:
    kind, size = path.stem.split("-")
    if path.suffix == ".csv":
        inputs.write_csv(TABLES[kind](int(size)), path)
    else:
        labels, logits = inputs.multiclass(int(kind), int(size))
        np.savez(path, labels=labels, logits=logits)


def run(command: str, folder: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    words = command.split()
    if words[0] == "script":
        arguments = [sys.executable, "-c", SCRIPT, *words[1:]]
    else:
        arguments = [sys.executable, "-m", "calibcore", *words]
    for path in (
        folder / word for word in words if "-" in word and word.endswith((".csv", ".npz"))
    ):
        if not path.exists():
            # In another process, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(_write, path).result()
    start = time.perf_counter()
    process = subprocess.Popen(
        arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(word: str, folder: Path) -> None:
    run("recalibrate plain-1000.csv --method platt --save map.json", folder)
    print("| Job | Time, memory | Against | Ratio of times |\n|---|--:|--:|--:|")
    for name, commands in JOBS.items():
        if word in name:
            turns = [[run(command, folder) for command in commands] for _ in range(3)]
            best = np.min(turns, axis=0)
            cells = " | ".join(f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory in best)
            print(f"| {name} | {cells} | {best[0, 0] / best[1, 0]:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else "", Path(scratch))
