"""The names in a cohort's file: of follow-up times, their flags, and survival probabilities."""

import re
from collections.abc import Iterable

from calibcore.reading.outcome_words import outcome_of
from calibcore.reading.vocabulary import key, word_set, words

_UNIT = "(time|days?|weeks?|months?|years?|yrs|duration)"
_ENDPOINT = "(fu|surv|survival|os|pfs|dfs|rfs|efs|dss|event|censor|censoring|death|dead|person)"
_FOLLOW_UP = re.compile(
    rf".*followup.*|tte|lenfol|(overall)?{_ENDPOINT}{_UNIT}|(t|{_UNIT})(to{_ENDPOINT}|atrisk)"
)
_DURATION = re.compile(
    rf"t\d?|stop|aval|[a-z]time|(obs|observed|observation)?{_UNIT}((in)?{_UNIT}|observed)?"
)
_CENSORING_FLAG = word_set("cnsr cens censor censored censoring alive")
_OUTCOME = word_set("death dead died deceased relapse recur recurrence os pfs dfs rfs")
_EVENT_FLAG = _CENSORING_FLAG | _OUTCOME | word_set("status event e delta failure failed")
_OF_A_FLAG = _CENSORING_FLAG | word_set("status event flag ind")
_SURVIVAL = word_set("surv survival survive alive free")
_NO_EVENT = word_set("censored censor cens c alive living none noevent eventfree")


def _words_of(flags: Iterable[str]) -> list[str]:
    return [word for flag in flags for word in words(flag)]


def is_event_flag(name: str) -> bool:
    return not _EVENT_FLAG.isdisjoint(words(name))


def is_endpoint(name: str) -> bool:
    """Such as death or pfs_event, but not prior_relapse or smoking_status."""
    return bool(own := set(words(name)) - _OF_A_FLAG) and own <= _OUTCOME


def is_follow_up(name: str, flags: Iterable[str]) -> bool:
    """Whether the name alone marks a follow-up time, beside outcomes with those names."""
    is_duration = _DURATION.fullmatch(key(name)) or "tenure" in words(name)
    return bool(_FOLLOW_UP.fullmatch(key(name)) or (is_duration and any(map(is_event_flag, flags))))


def may_be_follow_up(name: str, flags: Iterable[str]) -> bool:
    """A plain duration, or one named after a flag, as time_to_relapse and PFI.time are."""
    paired = (f"{_UNIT}(to)?{flag}|{flag}{_UNIT}" for flag in map(re.escape, _words_of(flags)))
    return any(re.fullmatch(pattern, key(name)) for pattern in (_DURATION.pattern, *paired))


def may_mark_censoring(flag: str) -> bool:
    """In CDISC's CNSR a 1 is censored, but many a column called cens has 1 for the event."""
    return not _CENSORING_FLAG.isdisjoint(words(flag))


def is_survival(score: str) -> bool:
    return not _SURVIVAL.isdisjoint(words(score))


def is_censored_status(label: str) -> bool:
    """For a label's key: 0, no, censored, alive and the like."""
    return outcome_of(label) == 0 or key(label) in _NO_EVENT
