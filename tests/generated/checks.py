"""Every check of one file. A check takes a `Visit`, and yields a sentence for each fault.

python -m tests.generated.checks FIRST [LAST] runs them on the files of those seeds.
"""

import argparse
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.generated import agreement, sentences, shipping, tables
from tests.generated.files import generate
from tests.generated.visit import Visit

CHECKS = (
    agreement.figures_are_the_files,
    agreement.json_agrees,
    agreement.words_agree,
    agreement.recalibrate_agrees,
    agreement.row_order_changes_nothing,
    agreement.command_repeats_the_report,
    tables.tables_follow,
    tables.groups_follow,
    tables.intervals_are_sound,
    sentences.verdict_follows,
    sentences.findings_follow,
    sentences.bins_follow,
    sentences.gains_follow,
    shipping.apply_agrees,
    shipping.app_agrees,
    shipping.arrays_agree,
    shipping.python_agrees,
    shipping.sql_agrees,
    shipping.map_needs_only_scores,
)


def faults(file, folder):
    """The first fault that each check finds. A refusal or a crash is one too."""
    visit = Visit(file, folder)
    try:
        _ = visit.opened
    except Exception as error:
        yield f"it does not open: {_described(error)}"
        return
    for check in CHECKS:
        try:
            fault = next(check(visit), None)
        except Exception as error:
            fault = _described(error)
        if fault:
            yield f"{check.__name__}: {fault}"


def _described(error):
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}: {error}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    args = parser.parse_args()
    for seed in range(args.seeds[0], args.seeds[-1] + 1):
        file = generate(seed)
        with TemporaryDirectory() as folder:
            if found := list(faults(file, Path(folder))):
                print(file, *found, sep="\n    ", flush=True)
