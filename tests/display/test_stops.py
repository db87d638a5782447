import json

import pytest

import calibcore as cc
from calibcore.display.diagram.binning_dials import binning_dials, rebinned
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.display.overview.measures import key_number
from calibcore.display.stops import Dial, Stop, positions
from tests import simulated


def test_the_nearest_stops_come_first():
    dials = Dial("Bins", dict.fromkeys((5, 10, 15), ""), 15), Dial("Side", {"a": "", "b": ""}, "a")
    assert list(positions(dials)) == ["15|a", "10|a", "15|b", "5|a", "10|b", "5|b"]


def test_a_stop_is_one_line_that_cannot_end_a_script():
    note = "a\tb\nc</script>"
    written = Stop([], notes=[note]).to_json()
    assert not set("\t\n<") & set(written)
    assert json.loads(written)["notes"] == [note]


@pytest.mark.parametrize("seed", range(6))
def test_every_stop_can_be_drawn_on_awkward_data(seed):
    outcomes, scores = simulated.awkward(seed)
    evaluation = cc.evaluate(outcomes, scores, scheme="logit", closed="right")
    for n_bins, scheme in positions(binning_dials(evaluation.table, (1, 2, 200))).values():
        here = rebinned(evaluation, n_bins, scheme)
        alone = cc.bin_table(outcomes, scores, n_bins=n_bins, scheme=scheme, closed="right")
        stop = Stop([reliability_figure(here.table)], [key_number("ece", here.metric("ece"))])
        shown = json.loads(stop.to_json())["numbers"][0]["value"]
        assert float(shown.removesuffix("%")) == pytest.approx(100 * alone.ece, abs=0.006)
