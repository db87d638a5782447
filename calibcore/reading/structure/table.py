"""Which columns of a very wide file are worth parsing, if only its scores are wanted."""

from calibcore.reading.vocabulary import is_called, is_familiar


def may_have_a_role(name: str) -> bool:
    return is_familiar(name) or is_called(name, "model", "member")
