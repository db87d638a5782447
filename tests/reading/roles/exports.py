"""One simulated set of predictions, in the layouts that common tools save."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from calibcore.reading import read

N = 300
rng = np.random.default_rng(0)
ids, noise, sex = np.arange(N), rng.random(N).round(3), rng.integers(2, size=N)
risk = 1.5 * rng.normal(size=N) + 0.6 * sex - 0.8
y = (rng.random(N) < expit(risk)).astype(int)
p = expit(1.2 * risk).round(4).clip(1e-4, 1 - 1e-4)
other = expit(risk + 0.5 * rng.normal(size=N)).round(4)
hard, confidence = (p > 0.5).astype(int), np.maximum(p, 1 - p).round(4)
feature = expit(risk + 1 + 2.2 * np.random.default_rng(1).normal(size=N))

names = np.array(["dog", "cat", "fox"])
logits = 2 * rng.normal(size=(N, 3))
probs = softmax(logits, axis=1).round(6)
k = (rng.random((N, 1)) > probs.cumsum(axis=1)).sum(axis=1).clip(0, 2)
top, top_prob = probs.argmax(axis=1), probs.max(axis=1)
right = (top == k).astype(int)
marks = (rng.random((N, 3)) < expit(logits)).astype(int)

BINARY, OTHER = np.mean((p - y) ** 2), np.mean((other - y) ** 2)
TOP = np.mean((top_prob - right) ** 2)
EACH_LABEL = list(np.mean((expit(logits) - marks) ** 2, axis=0))


def worded(codes, *words):
    return np.array(words)[codes]


def by_class(pattern, matrix, classes=names):
    return {pattern.format(name): matrix[:, at] for at, name in enumerate(classes)}


# Each layout's columns, and the Brier score of each of its models in the default view.
LAYOUTS = {
    "plain": ({"label": y, "prob": p, "is_male": sex, "ratio": noise}, [BINARY]),
    "features named like outcomes": (
        {"is_fraud": y, "address_match": sex[::-1], "status": right, "prob": p},
        [BINARY],
    ),
    "a feature named like a score": ({"credit_score": noise, "Exited": y, "oof": p}, [BINARY]),
    "two models": (
        {"isFraud": y, "oof_lgb": p, "oof_xgb": other, "fold": ids % 5},
        [BINARY, OTHER],
    ),
    "unnamed models": ({"obs": y, "EMOS": p, "EPC": other, "humidity": noise}, [BINARY, OTHER]),
    "a feature that the model uses": (
        {"label": y, "usage": expit(risk / 3 + 2 * rng.normal(size=N)), "mine": p},
        [BINARY],
    ),
    "a measure that predicts": ({"y": y, "debt_ratio": other, "risk_pct": 100 * p}, [BINARY]),
    "a flag that the model uses": ({"is_fraud": y, "abroad": feature > 0.5, "prob": p}, [BINARY]),
    "SPSS Modeler": ({"lapsed": y, "$R-lapsed": hard, "$RC-lapsed": confidence}, [BINARY]),
    "the prediction named Label": ({"Survived": y, "Label": hard, "Score": p}, [BINARY]),
    "its confidence": ({"target": y, "Label": hard, "Score": confidence}, [BINARY]),
    "reflected about 0.3": (
        {"target": y, "prediction_label": p > 0.3, "prediction_score": np.where(p > 0.3, p, 1 - p)},
        [BINARY],
    ),
    "a grade beside the class": (
        {"won": y, "pred": hard, "correct": y == hard, "confidence": p},
        [BINARY],
    ),
    "flags cut from the score": ({"bad": y, "score": p, "approved": p < 0.3}, [BINARY]),
    "a logit beside its probability": ({"low": y, "phat": p, "logit": logit(p)}, [BINARY]),
    "a cost beside the confidence": (
        {"CARD": y, "PREDICTION": hard, "PROBABILITY": confidence, "COST": 1 - confidence},
        [BINARY],
    ),
    "settings": (
        {"sick": y, "sick_1_PREDICTION": p, "sick_0_PREDICTION": 1 - p}
        | {"sick_PREDICTION": hard, "THRESHOLD": 0.5, "POSITIVE_CLASS": 1},
        [BINARY],
    ),
    "a prediction under the model's name": (
        {"kept": worded(y, "no", "yes"), "Tree": worded(hard, "no", "yes")}
        | {"Tree (no)": 1 - p, "Tree (yes)": p},
        [BINARY],
    ),
    "regression diagnostics": (
        {"y": y, ".fitted": logit(p), ".resid": y - p, ".hat": noise / 20},
        [BINARY],
    ),
    "a pipeline's labels": (
        {"true_label": y, "label": worded(hard, "NEGATIVE", "POSITIVE"), "score": confidence},
        [BINARY],
    ),
    "a row for each class": (
        {"id": ids.repeat(2), "churned": y.repeat(2), "label": [0, 1] * N}
        | {"prob": np.column_stack([1 - p, p]).ravel()},
        [BINARY],
    ),
    "letter grades": (
        {"target": names[k], "grade": worded(right, "I", "C"), "confidence": top_prob},
        [TOP],
    ),
    "a grade named score": ({"score": right, "confidence": top_prob}, [TOP]),
    "prefixed predictions": (
        {"label": names[k], "predicted": np.char.add("__label__", names[top]), "p": top_prob},
        [TOP],
    ),
    "nested predictions": (
        {"intent": names[k], "intent_prediction.name": names[top]}
        | {"intent_prediction.confidence": top_prob},
        [TOP],
    ),
    "quoted classes": (
        {"species": names[k], "Scored Labels": names[top]}
        | by_class('Scored Probabilities for Class "{}"', probs),
        [TOP],
    ),
    "numbers for named classes": ({"label": k} | by_class("p_{}", probs), [TOP]),
    "votes beside probabilities": (
        {"label": k, "rawPrediction": list(20 * probs), "probability": list(probs)},
        [TOP],
    ),
    "one model three times": (
        {"class": names[k], "class_predictions": names[top], "class_probability": top_prob}
        | {"class_probabilities": list(probs)}
        | by_class("class_probabilities_{}", probs),
        [TOP],
    ),
    "one-hot logits": (by_class("{}", np.eye(3)[k]) | by_class("logit_{}", logits), [TOP]),
    "multi-label columns": (by_class("{}", marks) | by_class("logit_{}", logits), EACH_LABEL),
    "multi-label lists": ({"labels": list(marks), "logits": list(logits)}, EACH_LABEL),
}


def table(layout):
    return pd.DataFrame(LAYOUTS[layout][0])


def briers(*files, **options):
    sources = (model.view().source for model in read(*files, **options).models.values())
    return [np.mean((rows.scores - rows.outcomes) ** 2) for rows in sources]
