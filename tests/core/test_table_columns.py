import numpy as np
import pandas as pd
import pytest

from calibcore.core.table_columns import commonest_levels


@pytest.mark.parametrize("dtype", ["string", "category", "float64"])
def test_the_commonest_levels_do_not_depend_on_row_order(dtype):
    column = pd.Series([4, 4, 4, 3, 3, 2, 2, 1, 1, None], dtype=object).astype(dtype)
    for seed in range(5):
        shuffled = column.sample(frac=1, random_state=seed)
        codes, levels = commonest_levels(shuffled, 2)
        assert levels.astype(int).tolist() == [4, 1]
        assert codes[np.argsort(shuffled.index)].tolist() == [0, 0, 0, 2, 2, 2, 2, 1, 1, -1]


def test_weights_decide_which_level_is_commonest():
    _, levels = commonest_levels(pd.Series(["a", "a", "b"]), 1, np.array([1.0, 1.0, 5.0]))
    assert levels.tolist() == ["b"]


def test_a_missing_value_can_be_a_level():
    column = pd.Series(["a", None, None])
    assert commonest_levels(column, None, code_missing=True)[0].tolist() == [1, 0, 0]
    assert commonest_levels(column[1:], 3)[0].tolist() == [-1, -1]
