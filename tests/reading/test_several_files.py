"""Labels go to their own scores, models are paired on the same cases, and a second file follows."""

import json

import numpy as np
import pandas as pd
import pytest

from calibcore import InputError
from calibcore.reading import Ambiguity, RawFile, belong_together, parse, read, read_like
from tests.reading.roles import exports as e
from tests.reading.roles.exports import briers, table


def csv(name, **columns):
    return parse(RawFile(name, pd.DataFrame(columns).to_csv(index=False).encode()))


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "is_paired"),
    [
        ({"label": e.y}, {"label": e.y}, True),
        ({"label": e.y}, {"label": e.y[::-1]}, False),
        ({"correct": e.y, "subject": "law"}, {"correct": e.right, "subject": "law"}, True),
        ({"correct": e.y, "subject": "law"}, {"correct": e.right, "subject": "art"}, False),
    ],
)
def test_files_are_paired_only_if_they_hold_the_same_cases(first, second, is_paired, has_ids):
    ids = {"id": e.ids} if has_ids else {}
    files = csv("a", **ids, **first, prob=e.p), csv("b", **ids, **second, prob=e.other)
    assert len(set(read(*files).case_ids)) == (e.N if is_paired else 2 * e.N)


def test_batch_output_is_matched_by_its_own_ids_and_never_by_row():
    def line(at):
        logprobs = {"content": [{"token": "A", "logprob": -at / 4}]}
        body = {"choices": [{"message": {"content": "A"}, "logprobs": logprobs}]}
        return json.dumps({"id": f"b{at}", "custom_id": f"q{at}", "response": {"body": body}})

    batch = RawFile("batch.jsonl", "\n".join(map(line, (3, 1, 2))).encode())
    models = read(batch, csv("grades", id=["q1", "q2", "q3"], correct=[1, 1, 0])).models
    assert models["sequence-probability"].labels.tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="any order"):
        read(batch, csv("grades", correct=[1, 1, 0]))


def test_a_shuffled_index_is_not_ignored():
    scores = pd.DataFrame({"prob": e.p, "noise": e.noise}).sample(frac=1, random_state=0)
    scores, labels = RawFile("scores", scores.to_csv().encode()), csv("labels", label=e.y)
    with pytest.raises(Ambiguity, match="index") as asked:
        read(scores, labels)
    assert briers(scores, labels, **asked.value.answers[0].changes) == pytest.approx([e.BINARY])


def test_lists_of_scores_take_a_file_with_a_column_for_each_label():
    scores, labels = pd.DataFrame({"logits": list(e.logits)}), e.by_class("{}", e.marks)
    assert briers(scores, csv("labels", **labels)) == pytest.approx(e.EACH_LABEL)
    assert list(read(scores, csv("labels", **labels)).models) == list(e.names)


def test_only_scores_and_labels_that_fit_belong_together():
    scores, labels = csv("scores", id=e.ids, prob=e.p), csv("labels", id=e.ids, label=e.y)
    assert belong_together([scores], [labels])
    assert belong_together([labels], [scores])
    assert not belong_together([scores], [csv("others", id=e.ids + e.N, label=e.y)])
    assert not belong_together([scores], [csv("whole", label=e.y, prob=e.p)])
    assert not belong_together([csv("whole", id=e.ids, label=e.y, prob=e.p)], [labels])


@pytest.mark.parametrize("layout", e.LAYOUTS)
@pytest.mark.parametrize("need_labels", [True, False])
def test_a_second_file_is_read_as_the_first_was(layout, need_labels):
    first = read(table(layout)).each_task[-1]
    second = read_like(first, [table(layout)], need_labels=need_labels)
    assert first.task or list(second.models) == list(first.models)
    for ours, theirs in zip(first.models.values(), second.models.values(), strict=True):
        np.testing.assert_array_equal(theirs.view().source.scores, ours.view().source.scores)
        np.testing.assert_array_equal(theirs.view().source.outcomes, ours.view().source.outcomes)


def test_independent_labels_stay_so_in_a_file_without_any():
    first = read(table("multi-label lists")).tasks["2"]
    second = read_like(first, [pd.DataFrame({"logits": list(e.logits)})], need_labels=False)
    np.testing.assert_array_equal(second.models["2"].probabilities, first.models["2"].probabilities)


def test_a_few_missing_labels_leave_the_others_usable():
    first = read(csv("source", label=e.y, prob=e.p))
    files = csv("scores", id=e.ids, prob=e.p), csv("labels", id=e.ids[1:], label=e.y[1:])
    target = read_like(first, files, need_labels=False)
    assert (target.models["prob"].n, target.models["prob"].labels) == (e.N, None)
    assert target.labelled["prob"].labels.tolist() == e.y[1:].tolist()
    assert target.restricted_to(e.ids < 5).labelled["prob"].table_rows.tolist() == [1, 2, 3, 4]
