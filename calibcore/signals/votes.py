"""Agreement among several sampled answers to one question."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr

from calibcore.numerics.arrays import Array, Floats, Ints
from calibcore.signals.answers import plain_answers
from calibcore.signals.ragged import Ragged


@dataclass(frozen=True, eq=False)
class Votes:
    """One entry for each question; "" or NaN where no sample gave an answer."""

    majority: Array
    """In the form of `plain_answer`. A tie goes to the answer that was sampled first."""
    share: Floats
    entropy: Floats
    """Of the answers' shares, in nats. It only ranks, and lower means more confident."""
    ballots: Ragged
    """For each sample, whether it gave the majority answer."""

    @property
    def first(self) -> Ints:
        """Among all samples, the first to give each majority answer; -1 where none did."""
        positions = np.where(self.ballots.values, np.arange(len(self.ballots.values)), np.nan)
        found = Ragged(positions, self.ballots.lengths).reduced(np.fmin)
        return np.nan_to_num(found, nan=-1).astype(np.intp)


def count_votes(samples: Ragged | Iterable[Iterable[object]]) -> Votes:
    """A blank sample counts towards the total, but cannot win.

    >>> count_votes([["Paris", "paris.", "Lyon", None]]).share
    array([0.5])
    """
    given = Ragged.of(samples, object)
    codes, answers = pd.factorize(plain_answers(given.values))
    width = max(len(answers), 1)
    # Codes are dealt in order of appearance, so each question's answers stay together.
    ballots, pairs = pd.factorize(given.owners * width + codes)
    question, answer = np.divmod(pairs, width)
    votes = np.bincount(ballots)
    valid = np.where(answers[answer] == "", 0, votes)
    ranked = np.lexsort((-valid, question))
    winners = ranked[np.diff(question[ranked], prepend=-1) > 0]
    winners = winners[valid[winners] > 0]

    n, shares = len(given.lengths), votes / given.lengths[question]
    majority, share = np.full(n, "", object), np.full(n, np.nan)
    majority[question[winners]], share[question[winners]] = (
        answers[answer[winners]],
        shares[winners],
    )
    # Summed in order of size, so that equal splits of the vote tie exactly.
    by_size = np.lexsort((votes, question))
    entropy = np.bincount(question[by_size], entr(shares[by_size]), n)
    won = Ragged(np.isin(ballots, winners), given.lengths)
    return Votes(majority, share, np.where(np.isnan(share), np.nan, entropy), won)


def shared_grade(chosen: Ragged, grades: Floats) -> Floats:
    """For each question, the grade of most of the chosen samples that have one. A tie is wrong.

    >>> shared_grade(Ragged.of([[1, 1, 1, 0], [0, 1]], bool), np.array([0, 1, 1, 0, 1, np.nan]))
    array([ 1., nan])
    """
    right, wrong = (
        np.bincount(chosen.owners, chosen.values & (grades == grade), len(chosen.lengths))
        for grade in (1, 0)
    )
    return np.where(right + wrong > 0, right > wrong, np.nan)
