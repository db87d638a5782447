"""The sample files that ship with the dashboard."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def bundled(name: str) -> Path:
    """A folder from the project's root: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / name
    return packaged if packaged.exists() else _PACKAGE.parent / name


@dataclass(frozen=True)
class Sample:
    """Links hold the `key`. `target` is a second file, to compare with for shift."""

    key: str
    title: str
    description: str
    file: str
    target: str | None = None

    @property
    def path(self) -> Path:
        return bundled("sample_data") / self.file

    @property
    def target_path(self) -> Path | None:
        return None if self.target is None else self.path.with_name(self.target)


_IN_ORDER = (
    Sample(
        "digits",
        "Digits: an overconfident network",
        "A neural network's logits for 10 classes of noisy handwritten digits.",
        "digits_network.csv",
    ),
    Sample(
        "visits",
        "Doctor visits: two models",
        "Will a person see a doctor twice or more in a year? Logistic regression and naive Bayes.",
        "doctor_visits.csv",
    ),
    Sample(
        "shift",
        "Doctor visits: a shifted population",
        "A model that ignores price, with a second file of people who pay more of each bill.",
        "shift_source.csv",
        target="shift_target.csv",
    ),
    Sample(
        "llm",
        "Language model: six signals",
        "FLAN-T5-base on 480 graded questions, with token log-probabilities and sampled answers.",
        "language_model.jsonl",
    ),
    Sample(
        "questions",
        "Simulated: three questions",
        "A decision model answers three typed questions about each of 600 support tickets.",
        "simulated_questions.jsonl",
    ),
    Sample(
        "drift",
        "Simulated: loans that drift",
        "Default probabilities by rating grade over two years. Defaults rise from March 2024.",
        "simulated_drift.csv",
    ),
    Sample(
        "cohort",
        "Simulated: a five-year risk",
        "3,000 patients in five centres, some of whom left early. Choose the horizon of 5 years.",
        "simulated_cohort.csv",
    ),
    Sample(
        "repeats",
        "Simulated: repeated questions",
        "A calibrated model answers each of 300 questions 10 times, with related outcomes.",
        "simulated_repeats.csv",
    ),
    Sample(
        "calibrated",
        "Simulated: perfectly calibrated",
        "Outcomes drawn with exactly the stated probabilities: of 101 draws, the one with the "
        "middle ECE. Every gap is noise.",
        "simulated_calibrated.csv",
    ),
)

SAMPLES: dict[str, Sample] = {sample.key: sample for sample in _IN_ORDER}
"""By key. The first is the one that the dashboard opens on."""
