"""What a column's name says about the signals in it."""

from calibcore.reading.vocabulary import (
    core_words,
    is_confidence,
    key,
    label_rank,
    scale_hint,
    words,
)

_SAMPLES = {"samples", "sampledanswers", "sampleanswers", "sampledresponses", "generations"}
_SAMPLES |= {"completions", "responses", "votes"}
_RESPONSES = {"response", "completion", "output", "generation", "prediction", "pred", "predicted"}
_RESPONSES |= {"modelanswer", "modelresponse", "modeloutput", "predictedanswer", "rawresponse"}
_MEMBERS = {"member", "memberid", "ensemblemember", "pass", "mcpass", "dropoutpass", "mcsample"}
_EMBEDDINGS = {"embedding", "embeddings", "emb", "embs", "features", "feats", "vectors"}
_REFERENCES = {"reference", "references", "ref", "refs", "train", "training"}
_DOUBTS = {"entropy", "perplexity", "ppl", "uncertainty", "disagreement"}


def is_token_logprobs(name: str) -> bool:
    found = set(words(name))
    is_per_token = bool(found & {"token", "tokens"}) and not found & {"top", "prompt", "input"}
    return is_per_token and scale_hint(name) == "log-probability"


def is_samples(name: str) -> bool:
    return key(name) in _SAMPLES


def is_response(name: str) -> bool:
    return key(name) in _RESPONSES


def truth_rank(name: str) -> int | None:
    """For the right answer's column: lower is surer."""
    rank = label_rank(name)
    if rank is not None and rank < 2:
        return rank
    is_answer = core_words(name) - {"right", "gold"} in ({"answer"}, {"answers"}, {"solution"})
    return 2 if is_answer else None


def is_stated(name: str) -> bool:
    is_said = any(word.startswith(("stated", "verbal", "reported")) for word in words(name))
    return is_said and (is_confidence(name) or scale_hint(name) is not None)


def is_member(name: str) -> bool:
    return key(name) in _MEMBERS


def is_ensemble(name: str) -> bool:
    return not {"ensemble", "members", "passes", "mc", "dropout"}.isdisjoint(words(name))


def is_embedding(name: str) -> bool:
    return not _EMBEDDINGS.isdisjoint(words(name))


def is_reference(name: str) -> bool:
    """An archive's train_features are more likely a model's inputs."""
    return not _REFERENCES.isdisjoint(words(name)) and key(name) != "trainfeatures"


def is_doubt(name: str) -> bool:
    """As with entropy, a lower value means more confidence."""
    return words(name)[-1:] in {(word,) for word in _DOUBTS} or key(name) == "mutualinformation"


def only_ranks(name: str) -> bool:
    return is_doubt(name) or key(name) in ("margin", "density")
