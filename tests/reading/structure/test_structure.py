"""Subjects, dates and follow-up times, as files hold them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import calibcore as cc
from calibcore.diagnostics.findings import search
from calibcore.reading import Ambiguity

QUESTION = np.arange(300).repeat(4)
TURN = np.tile(np.arange(4), 300)


def frame(shared=True, **columns):
    rng = np.random.default_rng(0)
    at = QUESTION if shared else np.arange(len(QUESTION))
    scores = rng.uniform(0.1, 0.9, len(at))
    outcomes = (rng.random(len(at)) < scores).astype(int)
    return pd.DataFrame({"y_true": outcomes[at], "y_prob": scores[at], **columns})


def sampling(table, **options):
    return next(iter(cc.read(table, **options).models.values())).sampling


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("question_id", "question"),
        ("PatientID", "patient"),
        ("customer", "customer"),
        ("id", "subject"),
        ("product_id", "product"),
        ("rowIndex", "subject"),
        ("race_id", "race"),
        ("policy_number", "subject"),
    ],
)
def test_an_id_that_repeats_is_the_cluster(name, unit):
    dataset = cc.read(frame(**{"sample_id": TURN, name: QUESTION}))
    assert dataset.roles.cluster == name
    assert f"1,200 rows from 300 {unit}s" in " ".join(dataset.notes)


@pytest.mark.parametrize(
    "columns",
    [
        {"hospital_id": QUESTION % 30},
        {"site": QUESTION % 30},
        {"subject": np.array(list("abcdefghijklmnopqrstuvwxyz"))[QUESTION % 26]},
        {"severity_index": QUESTION % 40},
        {"id": np.arange(1200)[::-1]},
        {"index": QUESTION},
        {"product_id": QUESTION % 3, "branch_id": QUESTION % 7},
        {"occupation": [f"job {at}" for at in QUESTION % 50]},
        {"benchmark": np.array(list("abcd"))[TURN], "question_id": QUESTION},
        {"ds_name": np.array(list("abcd"))[TURN], "id": QUESTION * 7 + 1000},
        {"exam": ["a"] * 500 + ["b"] * 700, "id": [*range(500), *range(700)]},
    ],
    ids=lambda columns: "+".join(columns),
)
def test_groups_measurements_and_ids_that_restart_are_not_clusters(columns):
    assert sampling(frame(shared=False, **columns)).clusters is None


def test_ids_restart_within_a_benchmark_but_not_where_their_rows_err_together():
    names = np.array(list("abcd"))
    restarting = frame(benchmark=names[QUESTION // 75], question_id=QUESTION % 75)
    assert sampling(restarting).n_clusters == 300
    assert sampling(frame(source=names[TURN], game_id=QUESTION)).n_clusters == 300


def test_text_under_any_name_is_the_cluster_if_its_rows_err_closely_together():
    assert cc.read(frame(slug=[f"will-{at}-win" for at in QUESTION])).roles.cluster == "slug"


def patients(seed=0, n=100, visits=10, spread=1.2):
    """A model that is right on average, though each patient has a risk of their own."""
    rng, who = np.random.default_rng(seed), np.arange(n).repeat(visits)
    logits = rng.normal(-0.5, 1, len(who))
    outcomes = rng.random(len(who)) < expit(logits + rng.normal(0, spread, n)[who])
    table = pd.DataFrame({"y_true": outcomes, "y_prob": expit(logits * 0.8)})
    return table, rng.choice(90_000, n, replace=False)[who]


@pytest.mark.parametrize("name", ["pt", "hospital_number", "LOAN"])
def test_numbers_under_any_name_are_the_cluster_if_their_rows_err_together(name):
    table, who = patients()
    assert cc.read(table.assign(**{name: who})).roles.named("subject") == (name,)
    assert cc.read(patients(spread=0)[0].assign(**{name: who})).roles.named("group") == (name,)


def test_a_small_file_needs_less_evidence_of_its_subjects():
    files = (patients(seed, n=8, spread=2.5) for seed in range(10))
    assert sum(cc.read(table.assign(pt=who)).roles.cluster == "pt" for table, who in files) >= 9


def test_rows_with_no_id_are_counted():
    table, who = patients()
    dataset = cc.read(table.assign(pt=np.where(np.arange(1000) < 30, np.nan, who)))
    assert "1,000 rows from 127 subjects" in (notes := " ".join(dataset.notes))
    assert "no id as one subject (30 rows)" in notes


def test_columns_that_follow_the_outcome_are_not_clusters():
    table, rng = frame(shared=False), np.random.default_rng(1)
    won, luck = table["y_true"].to_numpy(), rng.integers(1, 30, 1200)
    for column in (
        np.where(won, "matches the reference", [f"remark {at}" for at in QUESTION]),
        [f"stock phrase {each}" for each in luck + 30 * won],
        np.where(won, luck, -luck),
        luck + 10 * won,
    ):
        assert sampling(table.assign(remark=column)).clusters is None


@pytest.mark.parametrize("name", ["clinic", "clinic_id"])
def test_one_clinic_that_is_far_off_stays_a_finding(name):
    table, who = patients(n=1500, visits=4)
    clinic = who % 30
    table = table.assign(y_true=table["y_true"] | (clinic == 7), pt=who, **{name: clinic})
    dataset = cc.read(table)
    assert dataset.roles.cluster == "pt"
    assert [found.label for found in search(dataset, "y_prob").findings] == [f"{name}: 7"]
    assert cc.read(table.drop(columns="pt").iloc[::4]).roles.cluster is None


def test_a_panel_goes_by_its_subject_and_by_the_date_that_changes():
    days = pd.date_range("2024-01-01", periods=300).astype(str)
    table = frame(product_id=QUESTION % 25, loan_id=QUESTION, created=days[QUESTION], on=days[TURN])
    assert (cc.read(table).roles.cluster, cc.read(table).roles.time) == ("loan_id", "on")


def test_an_id_that_only_pairs_models_is_not_a_cluster():
    dataset = cc.read(frame(model=np.array(list("abcd"))[TURN], id=QUESTION))
    assert [model.sampling.clusters for model in dataset.models.values()] == [None] * 4


def test_the_user_sets_the_cluster_or_turns_it_off():
    table = frame(site=QUESTION % 30, patient_id=QUESTION)
    assert sampling(table, cluster="site").described(1200) == "1,200 rows from 30 sites"
    assert sampling(table, cluster="").clusters is None


def test_the_date_is_that_of_the_prediction():
    days = pd.date_range("2024-01-01", periods=1200).astype(str)
    table = frame(date_of_birth=days, resolved_at=days, visit=days)
    assert cc.read(table).roles.time == "visit"
    assert cc.read(table, time="").roles.time is None
    with pytest.raises(cc.InputError, match="no dates"):
        cc.read(frame(ward="east"), time="ward")


def cohort(n=4000):
    rng = np.random.default_rng(1)
    rate = rng.uniform(0.02, 0.3, n)
    event, leaving = rng.exponential(1 / rate), rng.uniform(1, 9, n)
    time = np.minimum(event, leaving).round(1)
    return pd.DataFrame(
        {"time": time, "status": 1 * (event < leaving), "risk": 1 - np.exp(-5 * rate)}
    )


def test_censored_outcomes_need_a_horizon_and_then_match_kaplan_meier():
    table = cohort()
    with pytest.raises(Ambiguity) as question:
        cc.read(table)
    labels = [answer.label for answer in question.value.answers]
    assert "By 5" in labels and labels[-1] == "The outcomes are complete"
    result = cc.evaluate(cc.read(table, follow_up="time", horizon=5).models["risk"])
    times = stats.CensoredData.right_censored(table["time"], table["status"] == 0)
    observed = stats.ecdf(times).cdf.evaluate(5)
    assert result.table.share @ np.nan_to_num(result.table.tally.accuracy) == pytest.approx(
        observed
    )
    assert not result.verdict.miscalibrated
    assert cc.evaluate(cc.read(table, follow_up="").models["risk"]).verdict.miscalibrated


@pytest.mark.parametrize(
    ("time", "status"),
    [("PFI.time", "PFI"), ("rtime", "recur"), ("duration", "y"), ("time_at_risk", "cvd")],
)
def test_follow_up_is_known_by_its_name_or_by_events_ending_it(time, status):
    with pytest.raises(Ambiguity, match="follow-up time"):
        cc.read(cohort(600).rename(columns={"time": time, "status": status}))


def test_a_latency_is_no_follow_up():
    table = frame(shared=False, time=np.random.default_rng(1).exponential(size=1200))
    assert cc.read(table).roles.follow_up is None


def test_complete_follow_up_is_not_asked_about():
    table = cohort()
    table.loc[table["status"] == 0, "time"] = 9
    assert cc.read(table).roles.follow_up is None


def test_a_horizon_that_nobody_reached_is_refused():
    with pytest.raises(cc.InputError, match="longest follow-up is 3"):
        cc.read(cohort().assign(time=3), follow_up="time", horizon=60)
