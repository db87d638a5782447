"""False verdicts, false findings, needless advice and faults found, on whole generated files.

python -m benchmarks.generated_files [--files N] [--jobs N] [--first-seed N] [--list]
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from scipy.stats import binom

from tests.generated.designs import DESIGNS
from tests.generated.files import ENTRIES, generate
from tests.generated.truths import TRUTHS
from tests.generated.user import opened

LIMIT = 0.05
ERRORS = ["false_verdict", "false_finding", "needless_advice"]
HEADINGS = {
    "false_verdict": "False verdicts",
    "false_finding": "False findings",
    "needless_advice": "Needless advice",
    "fault_found": "Faults found",
    "asked": "Asked a question",
}


def run(seed):
    start, file = time.process_time(), generate(seed)
    row = {name: name in file.entries for name in ENTRIES} | dict.fromkeys(HEADINGS)
    row |= {"file": str(file), "truth": file.truth.name, "rows": len(file.table), "failure": None}
    with TemporaryDirectory() as folder:
        try:
            result = opened(file, Path(folder, "predictions.csv"))
            row |= result.score()._asdict() | {"asked": bool(result.questions)}
        except Exception as error:  # One file's refusal or crash is reported, and the rest go on.
            row["failure"] = f"{type(error).__name__}: {error}".splitlines()[0]
    return row | {"seconds": time.process_time() - start}


def tables_of(files):
    """The files behind each row of each table."""
    drawn = [name for name in ENTRIES if files[name].any()]
    designs = [each.name for each in DESIGNS if each.name in drawn]
    sizes = pd.cut(files["rows"], [0, 200, 2000, 20_000])
    pairs = {f"{a} and {b}": files[files[a] & files[b]] for a, b in combinations(designs, 2)}
    return {
        "Design": {"all files": files} | {name: files[files[name]] for name in designs},
        "Carried along, or chosen": {
            name: files[files[name]] for name in drawn if name not in designs
        },
        "Rows": {
            f"up to {size.right:,}": part for size, part in files.groupby(sizes, observed=True)
        },
        "Truth": {each.name: files[files["truth"] == each.name] for each in TRUTHS},
        "Pair of designs": {name: part for name, part in pairs.items() if len(part)},
    }


def is_too_high(outcomes, n_cells):
    """An exact one-sided binomial test against `LIMIT`, at 5% over all cells by Bonferroni."""
    return binom.sf(outcomes.sum() - 1, outcomes.count(), LIMIT) < 0.05 / n_cells


def cell(outcomes, n_cells):
    if not outcomes.count():
        return "–"
    text = f"{100 * outcomes.mean():.1f}% of {outcomes.count():,}"
    return f"**{text}** ▲" if outcomes.name in ERRORS and is_too_high(outcomes, n_cells) else text


def markdown(files):
    tables = tables_of(files)
    rates = [part[key] for table in tables.values() for part in table.values() for key in ERRORS]
    rates = [outcomes for outcomes in rates if outcomes.count()]
    n_flagged = sum(is_too_high(outcomes, len(rates)) for outcomes in rates)
    failed = files.dropna(subset="failure")
    yield (
        f"{len(files):,} files in {files['seconds'].sum():.0f} CPU seconds. The reader asked a "
        f"question of {files['asked'].sum():,.0f}, and {len(failed):,} gave no result. Of "
        f"{len(rates)} error rates, those above 5% beyond sampling error (▲) number {n_flagged}."
    )
    for title, table in tables.items():
        yield f"\n| {' | '.join([title, *HEADINGS.values()])} |\n|---|{'--:|' * len(HEADINGS)}"
        for name, part in table.items():
            cells = (cell(part[key], len(rates)) for key in HEADINGS)
            yield f"| {' | '.join([name.capitalize(), *cells])} |"
    if len(failed):
        yield "\nNo result:\n"
        yield from (f"- {row.file}: {row.failure}" for row in failed.itertuples())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--files", type=int, default=2000)
    add("--jobs", type=int, default=1)
    add("--first-seed", type=int, default=0)
    add("--list", action="store_true", help="name each file with a false alarm")
    args = parser.parse_args()

    with ProcessPoolExecutor(args.jobs) as pool:
        rows = list(pool.map(run, range(args.first_seed, args.first_seed + args.files)))
    files = pd.DataFrame(rows).astype(dict.fromkeys(HEADINGS, float))
    print("\n".join(markdown(files)))
    for key in ERRORS if args.list else ():
        print(f"\n{HEADINGS[key]}:", *files["file"][files[key] == 1], sep="\n- ")


if __name__ == "__main__":
    main()
