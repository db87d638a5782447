"""The one table of terms, behind every tooltip, the report and the glossary on Learn."""

from typing import NamedTuple

from calibcore.metrics.registry import MEASURES


class Definition(NamedTuple):
    name: str
    meaning: str


GLOSSARY: dict[str, Definition] = {
    **{key: Definition(measure.title, measure.meaning) for key, measure in MEASURES.items()},
    "calibration": Definition(
        "Calibration",
        "Probabilities are calibrated when, of all the cases given 70%, about 70% come true, and "
        "likewise for every other value.",
    ),
    "view": Definition(
        "View",
        "Which probability is checked: that of one class against whether it happened, or that of "
        "the top label against whether it was right.",
    ),
    "reliability_diagram": Definition(
        "Reliability diagram",
        "What happened against what was predicted, bin by bin. A calibrated model follows the "
        "diagonal; the histogram below shows how many cases stand behind each bin.",
    ),
    "bins": Definition(
        "Bins",
        "Ranges of the predicted probability whose cases are pooled. Few bins hide errors that "
        "cancel; many bins add noise.",
    ),
    "scheme": Definition(
        "Binning scheme",
        "Equal width cuts 0 to 1 evenly. Equal mass gives each bin as many cases. Logit bins "
        "narrow towards 0 and 1, for rare events and scores piled near 1.",
    ),
    "closed": Definition(
        "Closed side",
        "Where a score exactly on an edge goes: closed on the left puts 0.3 in 0.3 to 0.4, and "
        "closed on the right puts it in 0.2 to 0.3.",
    ),
    "gap": Definition(
        "Gap",
        "The share that came true minus the mean predicted probability. Below zero, the "
        "probabilities were too high.",
    ),
    "noise": Definition(
        "Chance level",
        "What a perfectly calibrated model would score, on average, with these very predictions. "
        "It is above zero because outcomes are random.",
    ),
    "interval": Definition(
        "95% interval",
        "The values that the data cannot rule out. It covers sampling noise alone, with the rows "
        "of one subject counted together where the data names the subject.",
    ),
    "average_error": Definition(
        "Average error",
        "The figure that the verdict and the tolerance go by, whatever bins you choose: ECE on 15 "
        "equal-width bins, or on equal-mass ones where those show errors that cancel.",
    ),
    "tolerance": Definition(
        "Tolerance",
        "The largest average error that you can accept, in percentage points. The verdict then "
        "says within, outside, or how many rows it would take to tell.",
    ),
    "logit": Definition(
        "Logit", "The log of the odds, ln(p / (1 − p)). It spreads out values near 0 and 1."
    ),
    "isotonic_curve": Definition(
        "Isotonic curve", "The best-fitting curve that never falls (CORP). It needs no bins."
    ),
    "smooth_curve": Definition(
        "Smooth curve",
        "The flexible calibration curve: the observed share near each probability, by lowess, "
        "with its 95% interval. It needs no bins.",
    ),
    "recalibration": Definition(
        "Recalibration", "A map from old probabilities to better ones, fitted on labelled cases."
    ),
    "temperature": Definition(
        "Temperature",
        "One number that every logit is divided by. Above 1 it softens overconfident "
        "probabilities; below 1 it sharpens timid ones.",
    ),
    "held_out": Definition(
        "Held-out rows", "Rows that a fit did not see. Only these show how it will do on new cases."
    ),
    "shift": Definition("Shift", "New cases differ from those that the model was checked on."),
    "importance_weights": Definition(
        "Importance weights",
        "Weights that make the labelled source cases resemble the target, so that the target's "
        "calibration can be estimated without its labels.",
    ),
    "effective_sample_size": Definition(
        "Effective sample size", "About how many unweighted rows the weighted ones are worth."
    ),
    "overlap": Definition(
        "Overlap", "The share of the target's cases that resemble some case in the source."
    ),
    "abstention": Definition(
        "Abstention", "Answering only above a confidence threshold, and passing on the rest."
    ),
    "net_benefit": Definition(
        "Net benefit",
        "True positives minus false positives, per case. The threshold sets what a false one "
        "costs: at 20%, four false positives cancel one true one.",
    ),
    "prediction_set": Definition(
        "Prediction set", "A short list of classes that holds the right one at a chosen rate."
    ),
    "ranking_signal": Definition(
        "Ranking signal",
        "A score, such as entropy, that orders cases by confidence but is not a probability.",
    ),
}


def tooltip(key: str) -> str:
    return GLOSSARY[key].meaning
