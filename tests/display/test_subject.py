import pandas as pd
import pytest

from calibcore.analysis import Study
from calibcore.display.subject import subject

GAMES = pd.DataFrame({"home": [3, 0, 4, 5], "away": [1, 2, 2, 5], "prob": [0.9, 0.2, 0.6, 0.7]})


@pytest.mark.parametrize(("positive", "said"), [(None, "home > away"), ("0", "not (home > away)")])
def test_an_outcome_that_is_a_comparison_is_named_as_one(positive, said):
    study = Study.of(GAMES, outcome="home > away", positive=positive)
    assert f"outcome: {said}" in subject(study)
