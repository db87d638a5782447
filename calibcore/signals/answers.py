"""What part of a model's text is its answer, and when two answers are the same."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibcore.core.phrases import counted
from calibcore.core.validation import class_name
from calibcore.numerics.arrays import Array, Floats
from calibcore.signals.ragged import Ragged

# Both are also run by Arrow, whose patterns have no look-around.
THINKING = (
    r"(?is)^.*(?:</think(?:ing)?>|\[/think\]|<\|channel\|>final<\|message\|>"
    r"|<channel\|>|<unused95>)\s*"
    r"|^\s*(?:<think(?:ing)?>|\[think\]|<\|channel>|<unused94>).*"
)
"""Up to the end of the reasoning; or all, where that was cut off."""
END_MARKS = r"(?:\s*(?:<[|｜][^|｜]*[|｜]>|</s>|<eos>|<end_of_turn>|<turn\|>))+\s*$"

_CUE_WORDS = "confiden", "certain", "sure", "scale", "probab", "likel", "chance"
_AMOUNT = r"\d+(?:[.,]\d+)? ?(?:%|percent|(?:/|out of) ?\d+)?"
_STATED = re.compile(
    r"<confidence>[^<]*</confidence>"
    rf"|(?:(?:\b(?:my|with) |[(\[])?\b(?:confidence|certainty)(?: level| score)?(?: \([^()]*\))?"
    rf"(?:(?: ?[:=-]| is| of)? ?{_AMOUNT}| ?[:=] ?[a-z ]+)"
    rf"|(?:\bi am |\bi'm |\bwith |[(\[])?(?<![\d.]){_AMOUNT}(?<=%)"
    r" (?:sure|confident|confidence|certain)\b(?! interval)"
    rf"|^probability: ?{_AMOUNT})[)\]]?\.?"
)
_LEAD_IN = re.compile(
    r"(?s)^(?:.*(?:\n|[.,!:] |\b(?:so|thus|therefore) ))? ?(?:the )?(?:final |exact |correct )?"
    r"(?:answer(?: is\b:?|:)|guess:|####(?=[^\n]*$))"
)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_JSON_FIELD = re.compile(r'"(?:final[_ ]?)?answer"\s*:\s*(?:"((?:[^"\\]|\\.)*)"|([\w.+-]+))')
_MARKUP = re.compile(r"\*\*(?!\d)|(?<![\w)])\*\*|</?answer>")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
# A space between digits is kept, since 1 2 is not 12.
_BETWEEN_DIGITS = re.compile(r" (?<=\d )(?=\d)")
_DECIMAL = re.compile(r"(-?)(\d*)\.(\d*?)0*")
_MOST_UNSURE = 0.1
_FEWEST_EXTRA_LETTERS = 4
"""So that 112 is not taken for a wordier 12."""


def without_thinking(text: str) -> str:
    return re.sub(THINKING, "", text) if "<" in text or "[" in text else text


def may_state_confidence(line: str) -> bool:
    """A quick screen of lower-case text, since the full patterns are slow on essays."""
    return any(map(line.__contains__, _CUE_WORDS))


def _marked_answer(text: str) -> str:
    """The last answer that is boxed, or is a field of JSON. Without one, all of the text."""
    found = _BOXED.findall(text) or list(map("".join, _JSON_FIELD.findall(text)))
    return str(found[-1]) if found else text


def plain_answer(answer: object) -> str:
    """As answers are compared: without reasoning, a stated confidence, or differences of form.

    >>> plain_answer(" New  York!"), plain_answer("Answer: 1,200.0 (confidence: 90%)")
    ('newyork', '1200')
    """
    text = unicodedata.normalize("NFKC", without_thinking(class_name(answer))).casefold()
    text = _marked_answer(text) if "{" in text else text
    text = _MARKUP.sub("", text) if "**" in text or "answer>" in text else text
    text = re.sub(END_MARKS, "", text) if text.rstrip().endswith(">") else text
    lines = [" ".join(line.split()) for line in text.splitlines()]
    unstated = [_STATED.sub("", line) if may_state_confidence(line) else line for line in lines]
    text = " ".join(_LEAD_IN.sub("", "\n".join(unstated).strip() or text).split())
    if re.search(r",\d{3}", text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    text = _BETWEEN_DIGITS.sub("\t", text).replace(" ", "").replace("\t", " ")
    text = text.rstrip(".,;:!?。") or text
    if text != "." and (parts := _DECIMAL.fullmatch(text)):
        return f"{parts[1]}{parts[2] or 0}.{parts[3]}".removesuffix(".")
    return text


def plain_answers(answers: Array) -> Array:
    """`plain_answer` of each, and "" for a missing one."""
    codes, distinct = pd.factorize(answers)
    return np.array([*map(plain_answer, distinct), ""], object)[codes]


def _is_part(truth: str, answer: str) -> bool:
    """Whether one stands in the other among more words. A short answer would do so by luck."""
    if len(truth) < len(answer):
        return len(answer) - _FEWEST_EXTRA_LETTERS >= len(truth) > 0 and truth in answer
    return len(answer) >= _FEWEST_EXTRA_LETTERS and answer in truth


@dataclass(frozen=True, eq=False)
class Matches:
    """Answers compared, as text, with each question's accepted ones."""

    right: Floats
    """1 where the answer is among the accepted ones; NaN where there are none."""
    n_unsure: int
    """Answers that count as wrong, but hold an accepted one or are part of one."""
    by_chance: float
    """How many would be right if the answers were dealt to the questions at random."""

    @classmethod
    def of(cls, answers: Array, accepted: Ragged) -> "Matches":
        given, truths = plain_answers(answers), plain_answers(accepted.values)
        said = given[accepted.owners]
        is_equal = np.where(truths == "", np.nan, truths == said)
        right = Ragged(is_equal, accepted.lengths).reduced(np.fmax)
        # Another question's answer, as "not toxic" is beside "toxic", is plainly wrong.
        known = set(truths)
        pairs = zip(truths, said, strict=True)
        is_inside = [answer not in known and _is_part(truth, answer) for truth, answer in pairs]
        is_unsure = Ragged(np.array(is_inside), accepted.lengths).reduced(np.fmax) > right
        shares = pd.Series(given).value_counts(normalize=True)
        return cls(right, int(is_unsure.sum()), float(shares.reindex(truths).sum()))

    @property
    def n_right(self) -> int:
        return int(np.nansum(self.right))

    @property
    def doubt(self) -> str:
        """Why these are no grades to go by; empty if they are."""
        if self.n_unsure > _MOST_UNSURE * len(self.right):
            return f"In {counted(self.n_unsure, 'row')}, one is only part of the other."
        return "" if self.n_right else "They are never the same."

    @property
    def agreement(self) -> int:
        """2 if more answers match than by chance, 1 if any do, and otherwise 0."""
        beats_chance = self.n_right > self.by_chance + 3 * np.sqrt(self.by_chance)
        return int(beats_chance) + (self.n_right > 0)
