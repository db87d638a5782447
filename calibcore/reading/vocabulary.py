"""What a column's name says about its role. Letter case and punctuation never matter."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from calibcore.core.column_names import split_name
from calibcore.core.read_options import FileScale

_TOOL_HEADERS = {
    r"^\$(?:XF|XS|KNN|[A-Z])[CP]-": "confidence ",  # SPSS Modeler, as in $RC-churn
    r"^\$(?:XF|XS|KNN|[A-Z])-": "predicted ",  # SPSS Modeler, as in $R-churn
    r"^Scored ": "predicted ",  # Azure Machine Learning
    r"^\.hat$": "leverage",  # broom
    r"^resolved_to$": "resolution",  # ForecastBench
    r"(?i)^decision[ _]?(function|value|score)$": "decision score",  # scikit-learn, LIBSVM
    r"(?i)(?<![a-z])(top|min)[ _]p$": r"\1p",  # The sampling settings of language models
    r"(?i)(?<![a-z])p[ _.-]val(ue)?$": "pvalue",  # Statistical tests
    r"(?i)(?<![a-z])top_?0*([2-9]|1\d)\d*": "rank",  # The runners-up in a top-k list
}
"""Headers whose own words would mislead, and the plain words that they stand for."""

_WORDS = {
    "truth": "true truth gold gt actual actuals real observed obs reference expected groundtruth",
    "label": "label labels target targets outcome outcomes y ytrue truelabel resolution",
    "result": "class answer result event response category status diagnosis default won",
    "event": "defaulted fraud churn churned exited attrition survived died death dead mortality "
    "readmitted clicked converted purchased spam malignant bad",
    "right": "correct iscorrect correctness right hit accurate acc accuracy match em",
    "wrong": "wrong incorrect error mistake misclassified hallucinated hallucination",
    "judged": "judge judged judgement judgment verdict grades corrects f1 rouge rougel",
    "filler": "ground test val valid idx index id ids name value key is was has flag",
    "predicted": "pred preds predict predicted prediction predictions ypred yhat hat guess argmax "
    "modelanswer",
    "confidence": "confidence confidences conf confs certainty msp maxprob",
    "probability": "p pr prob probs proba probas probability probabilities phat yprob softmax",
    "logit": "logit logits logodds",
    "log-probability": "logprob logprobs logp logproba logprobability logprobabilities "
    "loglikelihood loglikelihoods logsoftmax",
    "percent": "% pct percent percentage",
    "score": "score scores risk forecast likelihood chance output outputs estimate calibrated raw "
    "oof fitted sigmoid posterior propensity pd",
    "model": "model oof cv xgb xgboost lgb lgbm lightgbm catboost gbm rf forest tree boosting svm "
    "svc knn logistic logreg lr glm bayes nb nn net network mlp cnn resnet vit bert gpt llama "
    "claude gemini mistral qwen ens ensemble baseline champion challenger probe verifier",
    "statistic": "std sd se var variance entropy margin threshold lower upper rank loss error bin "
    "decile brier resid residual cutoff ci lcl ucl quantile weight weights pvalue pval topp minp",
    "feature": "group sex gender male female race smoker married fold split treatment arm cohort "
    "tp fp tn fn temperature seed penalty ratio rate share fraction frac pct proportion usage "
    "utilization utilisation humidity coverage similarity distance feature feat",
    "token": "token tokens",
    "embedding": "embedding embeddings emb embs features feats vectors",
    "reference": "reference references ref refs train training",
    "ensemble": "ensemble members passes mc dropout",
    "doubt": "entropy perplexity ppl uncertainty disagreement",
    "id": "id uid uuid guid qid idx key index filename path",
    "code": "id uid qid version code section",
    "repeat": "seed fold run epoch model member",
}
"""The kinds of word that a name can hold."""

_NAMES = {
    "model": "model modelname modelid llm classifier estimator forecaster",
    "weight": "sampleweight sampleweights samplingweight caseweight caseweights",
    "count": "rows n count counts total trials cases nrows freq frequency impressions",
    "events": "events nevents positives npos successes ncorrect clicks conversions",
    "grade": "score grade passed reward success",
    "clusters": "clusters clusterid clusterids semanticid semanticids semanticcluster "
    "semanticclusters semanticsetids",
    "extracted": "extractedanswer extractedanswers parsedanswer parsedanswers extracted",
    "question": "id idx qid question questionid questionidx questionindex problem problemid "
    "problemidx prompt promptid query queryid itemid exampleid docid taskid",
    "setting": "task dataset benchmark temperature",
    "item": "question prompt text item image case input problem sentence",
    "options": "choices options candidates",
    "classes": "classes classnames labelnames targetnames",
    "resolved": "resolved isresolved",
    "samples": "samples sampledanswers sampleanswers sampledresponses generations completions "
    "responses votes",
    "response": "response completion output generation prediction pred predicted modelanswer "
    "modelresponse modeloutput predictedanswer rawresponse",
    "member": "member memberid ensemblemember pass mcpass dropoutpass mcsample",
    "ranking": "margin density",
}
"""The names that count only as a whole."""


class Trust(IntEnum):
    """How well a column is named for a role. It ranks the candidates, and hides none."""

    DOUBTFUL = -1
    """It is named for something else, as sex and prob_std are. It is never taken unasked."""
    NONE = 0
    VAGUE = 1
    """It is often used for other things too, as status and score are."""
    USUAL = 2
    """It is believed unless the values favour a rival, as label and prob are."""
    CERTAIN = 3
    """It can mean nothing else, as y_true and y_prob cannot, or the user chose it."""


@lru_cache
def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache
def _of_kind(*kinds: str) -> frozenset[str]:
    return word_set(" ".join(_WORDS[kind] for kind in kinds))


_SCALES = ("log-probability", "logit", "probability", "confidence")
_SCORE_WORDS = _of_kind(*_SCALES, "score", "predicted")
ROLE_WORDS = _SCORE_WORDS | _of_kind("truth", "label", "right") | {"is", "class"}


@lru_cache(maxsize=1 << 15)
def words(name: str) -> tuple[str, ...]:
    """With a known tool's header put into plain words."""
    for header, meaning in _TOOL_HEADERS.items():
        name = re.sub(header, meaning, name)
    return split_name(name)


def key(name: str) -> str:
    return "".join(words(name))


@lru_cache(maxsize=1 << 15)
def _terms(name: str) -> frozenset[str]:
    """Its words, each two in a row, and all of them, since logprob is also written log_prob."""
    return frozenset((*words(name), *map("".join, pairwise(words(name))), key(name)))


def has(name: str, *kinds: str) -> bool:
    """Whether the name has a word of any of these kinds."""
    return not _of_kind(*kinds).isdisjoint(_terms(name))


def ends_in(name: str, kind: str) -> bool:
    return not _of_kind(kind).isdisjoint(words(name)[-1:])


def core_words(name: str) -> set[str]:
    """Its words without fillers such as "is" and "test", or the number of a repeated header."""
    return set(words(re.sub(r" \(\d+\)$", "", name))) - _of_kind("filler")


def says_only(name: str, *kinds: str) -> bool:
    return bool(core := core_words(name)) and core <= _of_kind(*kinds)


def is_called(name: str, *kinds: str) -> bool:
    """Whether the whole name is a usual one for such a column."""
    return any(key(name) in word_set(_NAMES[kind]) for kind in kinds)


def own_words(name: str) -> frozenset[str]:
    """The words that tell resnet_correct from vit_correct."""
    return frozenset(words(name)) - ROLE_WORDS


def subject_of(name: str) -> frozenset[str]:
    """What pairs a score with an outcome of its own: toxic for p_toxic, target for pred_target."""
    return own_words(name) or frozenset(words(name)) - _SCORE_WORDS


@lru_cache(maxsize=1 << 15)
def label_rank(name: str) -> int | None:
    """0 for the truth, 1 for a label, 2 for a grade, 3 for vaguer names, and None for others."""
    if has(name, *_SCALES, "predicted", "percent", "statistic"):
        return None
    if is_correctness(name):
        return 2
    plain = re.sub("(?i)correct", "true", name)
    if says_only(plain, "truth", "label", "result"):
        return 0 if has(plain, "truth") else 1 if has(name, "label") else 3
    return 3 if names_an_outcome(name) or {"result", "class"} & _terms(name) else None


def label_trust(name: str) -> Trust:
    rank = label_rank(name)
    if rank == 0:
        is_only_truth = len(words(name)) > 1 or key(name) in ("truth", "groundtruth", "ytrue")
        is_vague = {*words(name)} & {"status", "category", "event", "id", "name", "value", "key"}
        return Trust.CERTAIN if is_only_truth and not is_vague else Trust.USUAL
    if rank == 1 or (rank == 2 and "correct" in key(name)):
        return Trust.USUAL
    if rank or says_only(name, "event") or is_mistake(name) or is_called(name, "grade"):
        return Trust.VAGUE
    return Trust.DOUBTFUL if has(name, "feature") or score_strength(name) else Trust.NONE


def names_an_outcome(name: str) -> bool:
    return not _of_kind("truth", "label").isdisjoint(_terms(name) - {"y"})


def is_correctness(name: str) -> bool:
    """As answer_correct is, but not correct_answer."""
    is_answer = has(name, "label", "result") or {"option", "choice"} & _terms(name)
    return words(name)[-1:] == ("correct",) or (has(name, "right") and not is_answer)


def is_mistake(name: str) -> bool:
    """Whether a 1 in the column says that the answer was wrong."""
    return has(name, "wrong") and says_only(name, "wrong", "result")


def is_predicted(name: str) -> bool:
    return has(name, "predicted")


def is_confidence(name: str) -> bool:
    is_top = not {"max", "top"}.isdisjoint(words(name)) and has(name, "probability", "score")
    return is_top or has(name, "confidence")


def scale_hint(name: str) -> FileScale | None:
    scales: tuple[FileScale, ...] = ("log-probability", "logit", "percent", "probability")
    found = (scale for scale in scales if has(name, scale))
    return next(found, "probability" if has(name, "confidence") else None)


def score_strength(name: str) -> int:
    """2 for names such as prob or logit, 1 for those such as score, and 0 for the rest.

    prob_std is a statistic of a score, but prob_focal_loss is a model's.
    """
    strength = 2 if has(name, *_SCALES) else int(has(name, "score", "predicted"))
    has_subject = strength == 2 and any(map(str.isalpha, own_words(name) - _of_kind("statistic")))
    return 0 if has(name, "statistic") and not has_subject else strength


def without_statistics(name: str) -> str:
    """The key of the column that prob_xgb_lower would be a statistic of."""
    return "".join(word for word in words(name) if word not in _of_kind("statistic"))


def is_meant_for_scores(name: str) -> bool:
    """A column named for predictions may as well hold classes."""
    return score_strength(name) > is_predicted(name)


def is_named_for(column: str, class_name: str) -> bool:
    """Whether a column's name is the class's, with only words such as "prob" at one end."""
    found, own = words(column), words(class_name)
    if not own or class_name.casefold() in ("-1", "y"):
        return False
    ends = (found[: -len(own)], found[-len(own) :]), (found[len(own) :], found[: len(own)])
    return any(part == own and set(rest) <= ROLE_WORDS | {"of"} for rest, part in ends)


def negative_in(score: str, label: str = "") -> str | None:
    """The word by which a name such as p_neg or prob_0 is for the outcome that is not the event."""
    own = own_words(score) - {"of"}
    # Beside is_negative, p_negative is the probability of a 1.
    negatives = word_set("0 neg negative false no wrong incorrect") - {*words(label)}
    return min(own) if len(own) == 1 and own <= negatives and score_strength(score) else None


def is_id(name: str) -> bool:
    return ends_in(name, "id") and label_rank(name) is None and not is_predicted(name)


def is_code(name: str) -> bool:
    """Whether digits in the column name a thing and do not measure it, as body_mass_index does."""
    return ends_in(name, "code")


def is_unnamed(name: str) -> bool:
    """Whether a name is one that this reader, R or NumPy makes up."""
    return bool(re.fullmatch(r"(column |V|X|arr_)\d+|values|scores", name))


def is_familiar(name: str) -> bool:
    """Whether a cell reads like the name of a column with a role, and not like a sentence."""
    has_role = label_rank(name) is not None or score_strength(name) or is_id(name)
    return bool(has_role) and len(words(name)) <= 4


def is_item(name: str) -> bool:
    return is_called(name, "item")


def is_model(name: str) -> bool:
    return is_called(name, "model")


def is_class_list(name: str) -> bool:
    return is_called(name, "classes")
