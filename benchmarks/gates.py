"""How often the manual's two recipes for gates fail: python -m benchmarks.gates"""

import numpy as np
from scipy.special import expit

import calibcore as cc
from calibcore.diagnostics.gate import Requirement, required

RUNS = 400
RULES = ("observed_expected=0.8..1.25", "slope=0.8..1.25", "auroc=0.7..")
# The intercept and the slope of the true log-odds on the model's, and the mean of the model's.
MODELS = {
    "perfect": (0, 1, -1.8),
    "perfect, 1% events": (0, 1, -5.4),
    "odds doubled": (np.log(2), 1, -1.8),
    "slope 0.6": (-0.6, 0.6, -1.8),
}


def failures(n: int, intercept: float, slope: float, centre: float) -> dict[str | None, float]:
    """The share of simulated files that fail any rule, under each setting of --unclear."""
    rng = np.random.default_rng(0)
    failed = dict.fromkeys((None, "pass", "fail"), 0)
    for _ in range(RUNS):
        z = rng.normal(centre, 1.3, n)
        result = cc.evaluate(rng.random(n) < expit(intercept + slope * z), expit(z))
        for unclear in failed:
            gates = (required(result, Requirement.parse(rule), unclear) for rule in RULES)
            failed[unclear] += not all(gate.passed for gate in gates)
    return {unclear: count / RUNS for unclear, count in failed.items()}


if __name__ == "__main__":
    print("| Model | Rows | Without `--unclear` | Monitoring | Release |\n|---|---|---|---|---|")
    for name, truth in MODELS.items():
        for n in (340, 2_000, 5_000):
            rates = " | ".join(f"{rate:.1%}" for rate in failures(n, *truth).values())
            print(f"| {name} | {n:,} | {rates} |", flush=True)
