import numpy as np
import pandas as pd
import pytest

import calibcore as cc
from calibcore.reading import Ambiguity
from calibcore.signals import stated_confidences
from calibcore.signals.answers import plain_answer

SAME = {
    "Paris": [
        "Paris\nConfidence: 90%",
        "Confidence: 0.9\nParis",
        "**Answer:** Paris\n**Confidence:** high",
        "Paris (confidence: 7/10)",
        "Paris, 85% sure",
        "Paris. I am 90% confident.",
        "The answer is Paris, with confidence 90%.",
        "Explanation: it is not Lyon.\nExact Answer: Paris\nConfidence (0-100): 80",
        "Guess: Paris\nProbability: 0.4",
        "<think>Lyon? Answer: no.</think>\n\nParis<|im_end|>",
        "<answer>Paris</answer><confidence>80</confidence>",
        "<|channel>thought\nLyon?<channel|>Paris<turn|>",
        "It lies on the Seine. The answer is Paris.",
        "It lies on the Seine, so the answer is Paris.",
        'Here: ```json\n{"why": "not \\"Lyon\\"", "answer": "Paris", "confidence": 0.9}\n```',
        "Not \\boxed{Lyon} but $\\boxed{Paris}$.",
    ],
    "\\frac{1}{2}": ["So \\boxed{\\frac{1}{2}}"],
    "1234": [
        '{"answer": 1234}',
        "Add them.\n#### 1,234",
        "1,234",
        "1,234.00",
        1234.0,
        "1,234\nConfidence: 90",
    ],
    "0.5": ["0.50", ".5", 0.5],
    "$1200000": ["$1,200,000"],
}
DIFFERENT = [
    ("1,2", "12"),
    ("The answer isn't 4", "n't 4"),
    ("0,123", "123"),
    ("100", "1"),
    ("10.0", "1"),
    ("-0.5", "0.5"),
    ("2**3", "23"),
    ("95% confidence interval", "interval"),
    ("a confidence interval", "a"),
    ("Probability: 0.4", "Probability: 0.5"),
]


@pytest.mark.parametrize(("answer", "form"), [(a, form) for a in SAME for form in SAME[a]])
def test_the_same_answer_in_another_form(answer, form):
    assert plain_answer(form) == plain_answer(answer)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_answers_stay_apart(one, other):
    assert plain_answer(one) != plain_answer(other)


def test_a_confidence_while_thinking_is_not_the_stated_one():
    text = "<think>Confidence: 40%? No.</think>Paris\nConfidence:\n90%"
    assert stated_confidences([text], needs_cue=True).tolist() == [0.9]


def test_bare_numbers_can_be_read_as_out_of_ten():
    found = stated_confidences(["Confidence: 8", "1", "10", "90%", "11"], out_of=10)
    np.testing.assert_array_equal(found, [0.8, 0.1, 1, 0.9, np.nan])


def test_an_unrelated_column_never_grades_the_votes_in_silence():
    rng = np.random.default_rng(0)
    truth, unrelated = rng.integers(10, 20, (2, 200))
    said = np.where(np.arange(200) % 2, truth, 0)
    frame = pd.DataFrame({"answer": truth, "samples": [[a, a, 1] for a in said.tolist()]})
    with pytest.raises(Ambiguity, match="--label answer"):
        cc.read(frame.assign(reference=unrelated))
    chosen = cc.read(frame.assign(reference=unrelated), label="answer")
    beside_its_own_answer = cc.read(frame.assign(gold=truth, answer=said))
    for dataset in chosen, beside_its_own_answer:
        assert dataset.models["vote-share"].labels.mean() == 0.5
