"""Some scores paired with one outcome: what they would then mean, and how well that holds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from calibcore.core.numerals import percent
from calibcore.core.phrases import listed, quoted
from calibcore.core.roles import ModelColumns
from calibcore.numerics.arrays import Ints
from calibcore.reading.questions import Ambiguity, Answer, MissingRole
from calibcore.reading.roles.evidence import Evidence
from calibcore.reading.roles.scores import Scores
from calibcore.reading.vocabulary import Trust

_NO_EVIDENCE = Evidence()


@dataclass(frozen=True, eq=False)
class Pairing:
    scores: Scores
    model: ModelColumns
    evidence: Evidence = _NO_EVIDENCE
    """Where there is a question, it is for the likeliest answer."""
    outcomes: Ints | None = None
    """Those of the sampled rows. None if these columns cannot be scored against each other."""
    question: Ambiguity | None = None
    """What has to be settled even if these are the right columns."""
    trust: Trust = Trust.DOUBTFUL
    """The rank of the outcome's name. Labels that spell out the class columns rank as usual."""
    has_own_outcome: bool = False
    """Whether each score in the table has an outcome named for it, as p_toxic has toxic."""
    is_multi_label: bool = False
    """Whether each of these class scores has a label of its own."""
    is_predicted_well: bool = False
    """Good predicted classes bear out the outcome, however poor the confidence in them."""

    @property
    def fits(self) -> bool:
        """Whether these columns can be scored against each other in most rows."""
        return self.outcomes is not None and self.evidence.n > 0

    @property
    def is_supported(self) -> bool:
        """Whether the values back this outcome. The worse its name, the more they must show."""
        found = self.evidence
        if self.trust is Trust.DOUBTFUL:
            return found.stands and found.misfit < 3
        is_backed = found.is_unrefuted and (found.is_strong or self.trust >= Trust.VAGUE)
        return is_backed or self.is_predicted_well

    @property
    def is_shown(self) -> bool:
        """Whether the values are enough where a name says nothing."""
        found = self.evidence
        return found.stands or (found.skill > 0 and not found.can_tell) or self.is_predicted_well

    @property
    def is_graded(self) -> bool:
        """Whether the outcome's column says that an answer was right or wrong."""
        return self.model.meaning == "top-label" and self.model.predicted is None

    def has_outcomes_of(self, other: "Pairing") -> bool:
        """Where it is still open which of two classes is positive, either way round will do."""
        ours, theirs = self.outcomes, other.outcomes
        if ours is None or theirs is None:
            return False
        is_open = bool(self.question or other.question)
        is_opposite = is_open and np.array_equal(np.where(ours < 0, ours, 1 - ours), theirs)
        return is_opposite or np.array_equal(ours, theirs)

    def asking(self, question: str, answers: Iterable[Answer] = ()) -> "Pairing":
        """With no answer to offer, the question is a refusal."""
        answers = tuple(answers)
        return replace(self, question=(Ambiguity if answers else MissingRole)(question, answers))

    def as_answer(self, option: str) -> Answer:
        """The answer that sets one option as this pairing has it."""
        return Answer(self.in_words(), {option: getattr(self.model, option)})

    def in_words(self) -> str:
        """As in "0.72 means a 72% chance that 'died' is 1"."""
        model, label = self.model, listed(self.model.label, 3)
        if model.is_per_class:
            return f"{label} has the true class"
        if model.predicted:
            return chance_that(self.scores, f"{quoted(model.predicted)} equals {label}")
        if not model.classes:
            return f"{label} has the true outcome"
        return chance_that(self.scores, f"{label} is {quoted(model.classes[1])}")


def chance_that(scores: Scores, event: str) -> str:
    """Its example is a high score from the file, which the order of the rows does not change."""
    known = np.flatnonzero(np.isfinite(scores.probabilities))
    if not len(known):
        return f"{quoted(scores.name)} is the chance that {event}"
    at = known[np.argsort(scores.probabilities[known])[len(known) * 3 // 4]]
    chance = percent(float(scores.probabilities[at]))
    article = "an" if chance.startswith(("8", "11%", "18%")) else "a"
    return f"{scores.written.values[at]:.3g} means {article} {chance} chance that {event}"
