"""The five-year validation of the Rotterdam model on the GBSG trial, beside the published figures.

python -m benchmarks.gbsg PATH/TO/gbsg.csv

The file is Data/gbsg.csv, and the model and figures are from 01_predsurv_minimal_RMD.md and
02_predsurv.md, in danielegiardiello/Prediction_performance_survival.
It exits with 1 if a figure has moved.
"""

import argparse
import sys

import numpy as np
import pandas as pd

import calibcore as cc
from calibcore import decisions

BASELINE_SURVIVAL = 0.804
PUBLISHED = {
    "auroc": (0.68, 0.005),
    "brier": (0.22, 0.005),
    "ici": (0.030, 0.0005),
    "observed_expected": (1.02, 0.025),
    "slope": (1.06, 0.08),
    "net benefit at 23%": (0.362, 0.0005),
}
"""Each with the gap allowed: rounding, or more where the manual says that the estimators differ."""


def five_year_risk(patients):
    """Tumour size, grade, and a restricted cubic spline of the nodes with knots at 0, 1 and 9."""
    nodes, size = patients["nodes"].clip(upper=19), patients["size"]
    first, second, third = ((nodes - knot).clip(lower=0) ** 3 for knot in (0, 1, 9))
    log_hazard_ratio = (
        0.34184 * size.between(21, 50)
        + 0.57355 * (size > 50)
        + 0.30397 * nodes
        - 0.81117 * (first - second * 9 / 8 + third / 8) / 81
        + 0.36171 * (patients["grade"] == 3)
    )
    return 1 - BASELINE_SURVIVAL ** np.exp(log_hazard_ratio)


def figures(table):
    (model,) = cc.read(table, follow_up="years", horizon=5).models.values()
    metrics = cc.evaluate(model).to_dict()["metrics"]
    benefit = decisions.net_benefit(model, thresholds=0.23)[0]
    return {key: each["value"] for key, each in metrics.items()} | {"net benefit at 23%": benefit}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path")
    table = pd.read_csv(parser.parse_args().path)
    table = table.assign(years=table.pop("rfstime") / 365.25, risk=five_year_risk(table))
    alone, whole = figures(table[["years", "status", "risk"]]), figures(table)
    print("| Measure | Published | Time, status and risk alone | With every column |")
    print("|---|--:|--:|--:|")
    for key, (published, _) in PUBLISHED.items():
        print(f"| {key} | {published} | {alone[key]:.3f} | {whole[key]:.3f} |")
    sys.exit(any(abs(alone[key] - value) > gap for key, (value, gap) in PUBLISHED.items()))


if __name__ == "__main__":
    main()
