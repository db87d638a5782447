"""What a column's name says about the signals in it."""

from calibcore.reading import vocabulary as names


def is_token_logprobs(name: str) -> bool:
    found = set(names.words(name))
    is_per_token = bool(found & {"token", "tokens"}) and not found & {"top", "prompt", "input"}
    return is_per_token and names.has(name, "log-probability")


def truth_rank(name: str) -> int | None:
    """For the right answer's column: lower is surer."""
    if (rank := names.label_rank(name)) in (0, 1):
        return rank
    core = names.core_words(name) - {"right", "gold"}
    return 2 if core in ({"answer"}, {"answers"}, {"solution"}) else None


def is_grade(name: str) -> bool:
    """Whether its values, even those between 0 and 1, say how right an answer was."""
    is_judged = names.has(name, "judged") and not names.scale_hint(name)
    return is_judged or (names.is_correctness(name) and not names.score_strength(name))


def is_stated(name: str) -> bool:
    is_said = any(word.startswith(("stated", "verbal", "reported")) for word in names.words(name))
    return is_said and (names.is_confidence(name) or names.scale_hint(name) is not None)


def is_reference(name: str) -> bool:
    """An archive's train_features are more likely a model's inputs."""
    return names.has(name, "reference") and names.key(name) != "trainfeatures"


def is_doubt(name: str) -> bool:
    """As with entropy, a lower value means more confidence."""
    return names.ends_in(name, "doubt") or names.key(name) == "mutualinformation"
