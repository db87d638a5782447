"""Censored outcomes against Kaplan–Meier, Aalen–Johansen and the peers, and their questions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.survfunc import CumIncidenceRight

import calibcore as cc
from benchmarks.censoring import alarms, cohort
from calibcore import decisions
from calibcore.analysis import Study
from calibcore.diagnostics.groups import group_parts
from calibcore.diagnostics.precision import precision
from calibcore.display.subject import subject
from calibcore.inference.estimate import Estimate
from calibcore.reading import Ambiguity

AT_FIVE = {"follow_up": "time", "horizon": 5}
PLAIN = ["time", "status", "risk"]


def kaplan_meier(table):
    times = stats.CensoredData.right_censored(table["time"], table["status"] == 0)
    return float(stats.ecdf(times).cdf.evaluate(5))


def model(table, **options):
    return next(iter(cc.read(table, **AT_FIVE, **options).models.values()))


def offered(table, **options):
    with pytest.raises(Ambiguity) as question:
        cc.read(table, **options)
    return [dict(answer.changes) for answer in question.value.answers]


@pytest.mark.parametrize("design", ["centre", "entry", "risk", "short centre"])
def test_each_part_agrees_with_its_own_kaplan_meier(design):
    table = cohort(0, design, n=12_000)
    found = model(table)
    # Where leaving depends on the risk, a Kaplan–Meier curve over mixed risks is itself biased.
    mixed = [] if design == "risk" else [table["centre"], table["entered"].dt.year]
    for by in (pd.qcut(table["risk"], 4), *mixed):
        for _, part in table.groupby(by, observed=True):
            own = found.subset(part.index.to_numpy())
            if own.sampling.headcount.is_followed:
                assert own.view().base_rate == pytest.approx(kaplan_meier(part), abs=0.035)


@pytest.mark.parametrize("design", ["centre", "entry"])
def test_only_a_centre_that_is_off_is_named(design):
    assert alarms(cohort(0, design)) == (False, False, False)
    assert alarms(cohort(0, design, "one centre", 8000))[2]


def test_ids_in_entry_order_stand_in_for_a_date():
    table = cohort(0, "entry").drop(columns="entered")
    assert alarms(table) == (False, False, False)
    assert alarms(table.assign(patient_id=table["patient_id"].map("P{:05}".format)))[:2] == (0, 0)


def test_a_large_cohort_is_cut_on_the_day_from_which_nobody_could_reach_the_horizon():
    study = Study.of(cohort(2, "entry", n=100_000), **AT_FIVE)
    assert study.evaluation.search.findings == ()


def test_the_order_of_the_rows_changes_no_weight():
    table = cohort(0, "entry")
    assert model(table[::-1]).weights[::-1] == pytest.approx(model(table).weights)


def test_columns_that_were_filled_in_afterwards_make_no_strata():
    table = cohort(0, "equal")
    later = table.assign(
        seen=table["entered"] + pd.to_timedelta((365 * table["time"]).round(), "D"),
        visits=(2 * table["time"]).round(),
        state=np.where(table["status"] == 1, "relapsed", "well"),
        moved=(table["status"] == 0) & (table["time"] < 2),
    )
    assert model(later, label="status").weights == pytest.approx(model(table).weights)


@pytest.mark.parametrize("name", ["cycles", "second_line", "seen", "death"])
def test_what_happened_during_follow_up_neither_skews_the_rate_nor_is_blamed(name):
    table, rng = cohort(0, "equal")[PLAIN], np.random.default_rng(0)
    last_day = 365 * (rng.uniform(0, 3, len(table)) + table["time"].to_numpy())
    later = {
        "cycles": rng.poisson(2 * table["time"]).clip(max=6),
        "second_line": 1 * (rng.exponential(15, len(table)) < table["time"]),
        "seen": np.datetime64("2010-01-01") + last_day.astype(int),
        "death": 1 * (rng.random(len(table)) < 0.15 + 0.35 * table["status"]),
    }
    study = Study.of(table.assign(**{name: later[name]}), label="status", **AT_FIVE)
    search = study.evaluation.search
    assert study.view.base_rate == pytest.approx(kaplan_meier(table))
    assert (search.findings, search.unclear + search.set_aside) == ((), (name,))


def test_a_column_that_the_user_chose_is_searched_whatever_it_tells():
    table = cohort(0, "equal")[PLAIN]
    study = Study.of(table.assign(visits=table["time"].round()), **AT_FIVE, group=["visits"])
    assert study.evaluation.search.columns == ("visits",)


def test_counts_without_the_censored_say_so_and_advice_counts_everyone():
    table = cohort(0, "equal", "one centre", 8000)
    study = Study.of(table, **AT_FIVE)
    known = ((table["status"] == 1) | (table["time"] >= 5)) & (table["centre"] == "B")
    assert f"{known.sum():,} uncensored cases" in study.evaluation.search.findings[0].text
    needed = precision(study.view, "slope", Estimate(1, 0.9, 1.1), 0.1)
    assert needed.rows_needed == pytest.approx(len(table), rel=0.02)


def test_periods_that_were_left_out_do_not_count_as_searched():
    study = Study.of(cohort(0, "entry"), **AT_FIVE, period="year")
    assert study.evaluation.search.n_periods == 5


def test_a_centre_that_never_reaches_the_horizon_is_named_and_gets_no_figure():
    table = cohort(0, "short centre")
    study, n = Study.of(table, **AT_FIVE), (table["centre"] == "A").sum()
    assert f"in no figure: {n} rows. They are where 'centre' is A." in " ".join(study.dataset.notes)
    parts = group_parts(study.dataset, "risk", "positive", "centre")
    assert (list(parts.views), parts.unfollowed) == (["B", "C", "D"], ["A"])
    assert f"{n} not followed long enough" in subject(study)
    with pytest.raises(cc.InputError, match="not followed long enough"):
        cc.audit(table, **AT_FIVE, where={"centre": "A"}).to_dict()


def test_counts_are_the_real_ones():
    table = cohort(0, "competing")
    censored, events, competing = np.bincount(table["status"][table["time"] < 5])
    assert subject(Study.of(table, **AT_FIVE, positive="1"))[2:] == [
        "outcome: status is 1 by 5 in time",
        "3,000 patients",
        f"{events} events, {competing} competing, {censored} censored",
    ]
    (result,) = cc.audit(table, **AT_FIVE, positive="1").to_dict()["models"]
    assert (result["n"], result["follow_up"]["censored"]) == (3000, censored)


@pytest.mark.parametrize("kept", [1, 0.02])
def test_the_rate_beside_a_competing_event_is_aalen_johansens(kept):
    table = cohort(0, "competing")[PLAIN].round({"time": 1})
    table.loc[(table["status"] == 2) & (table.index >= kept * len(table)), "status"] = 0
    curve = CumIncidenceRight(table["time"].clip(upper=6), table["status"] * (table["time"] < 6))
    expected = curve.cinc[0][curve.times <= 5][-1]
    assert model(table, positive="1").view().base_rate == pytest.approx(expected)
    assert offered(table, **AT_FIVE) == [{"positive": "1"}, {"positive": "2"}]


@pytest.mark.parametrize(
    ("codes", "event"), [((1, 2), "2"), (("Alive", "Dead"), "Dead"), ((1, 0), "0")]
)
def test_other_ways_to_write_a_status(codes, event):
    table = cohort(0, "equal")[PLAIN]
    written = table.assign(status=np.array(codes)[table["status"]])
    assert model(written, positive=event).view().base_rate == pytest.approx(kaplan_meier(table))


def test_risk_groups_that_were_cut_from_the_scores_are_not_taken_for_the_outcome():
    table = cohort(0, "centre")[PLAIN]
    table = table.assign(risk_group=pd.qcut(table["risk"], 3, ["low", "mid", "high"]).astype(str))
    assert offered(table)[0]["follow_up"] == "time"
    assert cc.read(table, **AT_FIVE).roles.label_columns == ("status",)


def test_a_flag_that_may_mark_censoring_is_asked_about():
    table = cohort(0, "equal")[PLAIN]
    adam = pd.DataFrame({"AVAL": table["time"], "CNSR": 1 - table["status"], "risk": table["risk"]})
    assert offered(adam)[0]["follow_up"] == "AVAL"
    assert offered(adam, horizon=5) == [{"positive": "0"}, {"positive": "1"}]
    found = cc.read(adam, horizon=5, positive="0").models["risk"]
    assert found.view().base_rate == pytest.approx(kaplan_meier(table))


@pytest.mark.parametrize("name", [".pred_survival", "surv_5y", "prob"])
def test_survival_probabilities_are_asked_about_and_give_the_risks_figures(name):
    table = cohort(0, "equal")[PLAIN]
    turned = table.assign(risk=1 - table["risk"]).rename(columns={"risk": name})
    assert {"positive": "0"} not in offered(turned)
    assert offered(turned, **AT_FIVE) == [{"survival": True}, {"meaning": "positive"}]
    ours, plain = cc.evaluate(model(turned, survival=True)), cc.evaluate(model(table))
    for key in ("observed_expected", "slope", "brier", "auroc", "ece", "log_loss"):
        assert ours.metric(key).value == pytest.approx(plain.metric(key).value)


def test_a_map_for_survival_takes_and_gives_survival():
    table = cohort(0, "equal", "everywhere")[PLAIN]
    turned = model(table.assign(risk=1 - table["risk"]), survival=True)
    for_risk, for_survival = (cc.fit_recalibrator("platt", m) for m in (model(table), turned))
    assert for_survival.apply([0.9, 0.6]) == pytest.approx(1 - for_risk.apply([0.1, 0.4]))


LIFELINES = {"centre": 0.365448, "competing": 0.287655}
"""Five-year risks from lifelines: Kaplan–Meier in centre A, and Aalen–Johansen in everyone."""


def peers_rows(design):
    table = cohort(0, design)[[*PLAIN, "centre"]]
    return table, table[table["centre"] == "A"] if design == "centre" else table


@pytest.mark.parametrize("design", LIFELINES)
def test_a_stratums_rate_is_lifelines(design):
    table, part = peers_rows(design)
    own = model(table, positive="1").subset(part.index.to_numpy())
    assert own.view().base_rate == pytest.approx(LIFELINES[design], abs=1e-5)


@pytest.mark.filterwarnings("ignore:Tied event times")
@pytest.mark.parametrize("design", LIFELINES)
def test_those_risks_are_what_lifelines_gives(design):
    fitter = pytest.importorskip("lifelines").AalenJohansenFitter(seed=0, calculate_variance=False)
    part = peers_rows(design)[1]
    risk = fitter.fit(part["time"], part["status"], event_of_interest=1).predict(5)
    assert risk == pytest.approx(LIFELINES[design], abs=1e-5)


THRESHOLDS = [0.1, 0.2, 0.3, 0.4, 0.5]
DCURVES = [0.2672, 0.191, 0.1286, 0.088, 0.0476]
"""From dcurves.dca, which fits a Kaplan–Meier curve to the treated at each threshold."""


def test_net_benefit_is_within_sampling_error_of_dcurves():
    ours = decisions.net_benefit(model(cohort(0, "equal")), thresholds=THRESHOLDS)
    assert ours == pytest.approx(DCURVES, abs=0.01)


def test_those_figures_are_what_dcurves_gives():
    dca = pytest.importorskip("dcurves").dca
    found = dca(
        cohort(0, "equal"), "status", ["risk"], THRESHOLDS, time=5, time_to_outcome_col="time"
    )
    assert found.query("model == 'risk'")["net_benefit"].tolist() == pytest.approx(
        DCURVES, abs=1e-4
    )


def test_the_outcomes_of_test_rows_leave_the_fitting_rows_weights_alone():
    table = cohort(0, "centre").assign(split=lambda t: np.where(t.index % 2, "test", "train"))
    is_train = table["split"] == "train"
    changed = table.assign(status=table["status"].where(is_train | (table.index % 3 > 0), 0))
    before, after = (model(each).sampling.weights[is_train] for each in (table, changed))
    assert np.array_equal(before, after)
