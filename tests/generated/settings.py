"""What a user may choose, beside what the file needs."""

from tests.generated.draft import Entry, Step


def _choice(**choices):
    def choose(d, rng):
        d.options |= {name: values[rng.integers(len(values))] for name, values in choices.items()}

    return {Step.WRITING: choose}


def only_the_old(d, rng):
    d.judged = d.judged & (d.columns["age>=65"] == "y")
    d.options["where"] = {"age>=65": "y"}


SETTINGS = (
    Entry("a tolerance", 0.15, _choice(tolerance=[0.02, 0.05, 0.15])),
    Entry("other bins", 0.15, _choice(bins=[5, 10, 40], scheme=["equal-width", "equal-mass"])),
    Entry("a filter", 0.1, {Step.WRITING: only_the_old}, needs=("an awkward name",)),
)
