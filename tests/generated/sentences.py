"""Checks that the numbers in sentences follow from the results, or from the file's own rows.

The figures of one sentence must all come from one record, such as one bin or one finding.
"""

import re

import numpy as np

from calibcore.recalibration.datasets import offer
from tests.generated.printed import figures_in, sentences_in, unexplained

# Figures of a fixed phrase, and two rough ones that the results do not give.
_FIXED = re.compile(
    r"a coin would get 50%|a sound check needs \d+|almost 100%|worth only \S+|roughly .* settle"
    r"|50 points or more"
)
_RUN = re.compile(r"[Oo]f the ([\d,]+) (?:uncensored )?cases? given")


def _unexplained(text, records):
    if left := unexplained(figures_in(_FIXED.sub("", text)), records):
        yield f"no result gives {', '.join(left)} in {text!r}"


def _rows(visit):
    """Scores, outcomes and weights in order of score. Censoring's weights are the library's."""
    cases = visit.file.cases
    if "follow_up" in visit.file.options and visit.evaluation.predictions.weights is not None:
        cases = cases.assign(weight=visit.evaluation.predictions.weights).query("weight > 0")
    return cases.sort_values("score").to_numpy(float).T


def verdict_follows(visit):
    model, (score, happened, weight) = visit.model, _rows(visit)
    verdict, ratio = model["verdict"], model["metrics"]["observed_expected"]
    mean, rate = (float(np.average(each, weights=weight)) for each in (score, happened))
    ratios = [ratio[end] for end in ("value", "low", "high") if ratio[end] is not None]
    records = [
        [model["n"], len(score), model["clusters"], verdict["average_error"], verdict["tolerance"]],
        [model["metrics"]["auroc"]["value"]],
        [rate, 1 - rate, verdict["tolerance"]],
        [happened.sum(), len(score) - happened.sum()],
        [0, 1, np.isin(score, (0, 1)).sum(), (score == 1 - happened).sum()],
        ratios,
        [max(1 - each * mean, 0) / (1 - mean) for each in ratios],
    ]
    page_one = visit.report["summary"].texts
    examples = page_one[page_one.index("In counts") :] if "In counts" in page_one else []
    texts = [*visit.evaluation.assessment.sentences, *filter(_RUN.match, examples)]
    for sentence in sentences_in(" ".join(texts)):
        if run := _RUN.search(sentence):
            runs = _runs(score, happened, weight, int(run[1].replace(",", "")))
            fits = [each.fits(runs).any(axis=0) for each in figures_in(_FIXED.sub("", sentence))]
            if not np.all(fits, axis=0).any():
                yield f"no range of the file's scores gives {sentence!r}"
        else:
            yield from _unexplained(sentence, records)


def _runs(score, happened, weight, count):
    """For each range of scores with `count` cases: its ends, cases, events, mean and rate."""
    cuts = np.flatnonzero(np.diff(score, prepend=-1, append=2))
    start = cuts[np.isin(cuts + count, cuts)]
    totals = np.pad([happened, weight, weight * score, weight * happened], ((0, 0), (1, 0)))
    totals = totals.cumsum(axis=1)
    events, mass, due, seen = totals[:, start + count] - totals[:, start]
    ends = score[start], score[start + count - 1]
    return np.array([*ends, np.full(len(start), count), events, due / mass, seen / mass])


def findings_follow(visit):
    for finding in visit.model["findings"]:
        # The rest of the sentence is about other rows, which the results do not give.
        own = re.search(r"(\S+ points? too \w+ )?\([^(]*? predicted.*?\)", finding["text"])
        figures = [finding[key] for key in ("n", "predicted", "observed")]
        if own:
            yield from _unexplained(own[0], [[*figures, figures[2] - figures[1]]])
        else:
            yield from _unexplained(finding["text"], [[finding, figures[2] - figures[1]]])


def bins_follow(visit):
    filled = [each for each in visit.model["bins"] if each["count"]]
    records = [[each, each["count"] * each["accuracy"], len(filled)] for each in filled]
    for text in visit.report["bins"].texts[1:3]:
        yield from _unexplained(text, records)


def gains_follow(visit):
    """What is said of log loss is one method's beside the original's or the recommended one's."""
    study = visit.opened.audit.study
    comparison = study.comparison
    on_fitting_rows = {each.method.name: each.log_loss for each in comparison.choosing.ranked}
    records = [
        [loss, base, abs(1 - loss / base)]
        for losses in (dict(visit.methods.set_index("method")["log_loss"]), on_fitting_rows)
        for loss in losses.values()
        for base in (losses["none"], losses[comparison.recommended])
    ]
    if offered := offer(study.dataset, comparison, study.setup):
        records.append([offered.gain])
    texts = [*visit.report["summary"].texts, *visit.report["recalibration"].texts]
    for text in texts:
        for gain in re.findall(r"log loss\)? by \S+%(?:, from \S+ to [\d.]*\d)?", text):
            yield from _unexplained(gain, records)
