"""The quick part: every check on a few files. `benchmarks.generated_files` has the error rates."""

from itertools import count

import pytest

from tests.generated.checks import faults
from tests.generated.files import ENTRIES, generate
from tests.generated.truths import TRUTHS

FIRST_SEEDS = 10


def seeds():
    """The first few, and then each that brings a truth or an entry that those before it lack."""
    missing = ENTRIES.keys() | {each.name for each in TRUTHS}
    for seed in count():
        file = generate(seed, rows=20)
        held = {*file.entries, file.truth.name}
        if seed < FIRST_SEEDS or held & missing:
            missing -= held
            yield seed
        elif not missing:
            return


@pytest.mark.parametrize("seed", list(seeds()))
def test_every_surface_gives_one_answer(seed, tmp_path):
    file = generate(seed)
    assert list(faults(file, tmp_path)) == [], str(file)
