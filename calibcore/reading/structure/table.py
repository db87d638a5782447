"""Which columns of a very wide file are worth parsing, if only its scores are wanted."""

from calibcore.reading.signals.names import is_member
from calibcore.reading.vocabulary import is_familiar, is_model


def may_have_a_role(name: str) -> bool:
    return is_familiar(name) or is_model(name) or is_member(name)
