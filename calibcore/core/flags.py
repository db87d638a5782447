"""Settings declared once, as the annotated fields of a frozen dataclass.

A field's name and type are enough to check a value, to write it as text, and to read that back. So
its flag, its keyword, its key in a saved file and its key in a link all follow from the field.
"""

import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from calibcore.errors import InputError

_LARGEST = 1e18
_NUMBERS = {int: numbers.Integral, float: numbers.Real}
_IN_WORDS = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}


@dataclass(frozen=True)
class Flag:
    """How the command line offers a setting."""

    group: str
    metavar: str
    """Empty for a switch, or for a choice whose type lists the values."""
    help: str
    commas: bool = False
    """Whether a list is one word with commas, in place of a repeated flag."""


@cache
def setting_types(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner)


@cache
def flags_of(owner: Any) -> dict[str, Flag]:
    hints = get_type_hints(owner, include_extras=True).items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def changed(settings: Any) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    values = ((each, getattr(settings, each.name)) for each in fields(settings))
    return {each.name: value for each, value in values if value != each.default}


def alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def item_type(kind: Any) -> Any:
    """The type of each item of a list, or None if the setting is no list."""
    first = alternatives(kind)[0]
    return get_args(first)[0] if get_args(first)[-1:] == (...,) else None


def type_of(name: str, types: Mapping[str, Any]) -> Any:
    if name not in types:
        meant = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, types, 1))
        raise InputError(f"There is no setting {name[:60]!r} in this version of calibcore.{meant}")
    return types[name]


def checked(values: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """Each value as its setting's own type, from lists, dicts and plain numbers."""
    result = {}
    for name, value in values.items():
        kind = type_of(name, types)
        try:
            result[name] = _as_type(value, kind)
        except TypeError:
            raise InputError(
                f"The setting {name!r} cannot be {_shown(value)}. It takes {_in_words(kind)}."
            ) from None
    return result


def from_keywords(keywords: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """As `checked`, but None is left out, one item serves as a list, and a mapping as pairs."""
    given = ((name, value) for name, value in keywords.items() if value is not None)
    return checked({name: _loosened(value, type_of(name, types)) for name, value in given}, types)


def _as_type(value: Any, kind: Any) -> Any:
    for one in alternatives(kind):
        origin, parts = get_origin(one), get_args(one)
        if origin is tuple and isinstance(value, list | tuple):
            kinds = parts[:1] * len(value) if parts[-1] is ... else parts
            if len(kinds) == len(value):
                return tuple(map(_as_type, value, kinds))
        elif is_dataclass(one) and isinstance(one, type) and isinstance(value, dict):
            return one(**checked(value, setting_types(one)))
        elif one in _NUMBERS:
            is_number = isinstance(value, _NUMBERS[one]) and not isinstance(value, bool)
            if is_number and abs(value) < _LARGEST:
                return one(value)
        elif type(value) is one or (type(value) in map(type, parts) and value in parts):
            return value
    raise TypeError


def _loosened(value: Any, kind: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") and hasattr(value, "dtype") else value
    first = alternatives(kind)[0]
    if item := item_type(kind):
        if isinstance(value, Mapping):
            value = [(key, each) for key, given in value.items() for each in _several(given)]
        return [_loosened(each, item) for each in _several(value)]
    if get_origin(first) is tuple and isinstance(value, list | tuple) and len(value) == 2:
        return list(map(_loosened, value, get_args(first)))
    is_name = first is str and not isinstance(value, Iterable) and not _is_huge(value)
    return str(value) if is_name and value is not None else value


def _several(value: Any) -> list[Any]:
    is_many = isinstance(value, list | tuple | set | range) or getattr(value, "ndim", 0) == 1
    return list(value) if is_many else [value]


def _is_huge(value: Any) -> bool:
    """Python refuses to print an integer of some thousands of digits."""
    return isinstance(value, int) and value.bit_length() > 200


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = ("…" if isinstance(each, list | tuple) else _shown(each) for each in value[:4])
        return f"[{', '.join(items)}]"
    if isinstance(value, str | PurePath | numbers.Real | None) and not _is_huge(value):
        return repr(value)[:60]
    return "so large a number" if _is_huge(value) else f"a {type(value).__name__}"


def _in_words(kind: Any) -> str:
    words = []
    for one in alternatives(kind):
        if item := item_type(one):
            words.append(f"a list, each item {_in_words(item)}")
        elif get_origin(one) is Literal:
            words.append(f"one of {', '.join(map(repr, get_args(one)))}")
        elif get_origin(one) is tuple:
            words.append("a name with its value, as in site=north")
        elif one is not NoneType:
            words.append(_IN_WORDS.get(one, "input options"))
    return " or ".join(words)


def as_texts(value: Any) -> list[str]:
    """One for each item. No items at all are written as one empty text."""
    items = value if isinstance(value, tuple | list) else [value]
    return [_as_text(item) for item in items] or [""]


def _as_text(value: Any) -> str:
    if isinstance(value, tuple):
        name, text = map(_as_text, value)
        return f"{_escaped(name, '=')}={text}"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def from_texts(texts: Sequence[str], kind: Any) -> Any:
    """The inverse of `as_texts`. Text that is not of its type stays text, for `checked` to refuse.

    >>> from_texts([r"age>\\=65=yes", "rule=a=b"], tuple[tuple[str, str], ...])
    [['age>=65', 'yes'], ['rule', 'a=b']]
    """
    if item := item_type(kind):
        return [] if list(texts) == [""] else [from_texts([text], item) for text in texts]
    text, first = texts[-1], alternatives(kind)[0]
    if get_origin(first) is tuple:
        name, rest = split_once(text, "=")
        return text if rest is None else [name, from_texts([rest], get_args(first)[1])]
    if get_origin(first) is Literal or first is bool:
        choices = get_args(first) or (True, False)
        return next((each for each in choices if _as_text(each) == text.strip()), text or None)
    try:
        return (first(text.replace("%", "e-2")) if text else None) if first in _NUMBERS else text
    except ValueError:
        return text


def _escaped(text: str, separator: str) -> str:
    return text.replace("\\", "\\\\").replace(separator, f"\\{separator}")


def split_once(text: str, separator: str) -> tuple[str, str | None]:
    """The text before the first separator that has no backslash, and any text after it."""
    escape = rf"\\([\\{separator}])"
    match = re.match(rf"(?:{escape}|[^{separator}])*", text)
    end = match.end() if match else 0
    return re.sub(escape, r"\1", text[:end]), text[end + 1 :] if end < len(text) else None


def split_commas(text: str | None) -> Iterator[str]:
    while text is not None:
        item, text = split_once(text, ",")
        yield item


def to_flags(settings: Any) -> list[str]:
    """The flags that give these settings, not yet quoted for a shell."""
    words, flags = [], flags_of(settings.__class__)
    for name, value in changed(settings).items():
        if name not in flags:
            continue
        flag, texts = flag_name(name), as_texts(value)
        if value is True:
            words.append(flag)
            continue
        if is_dataclass(value):
            texts = [
                f"{key}={text}" for key, own in changed(value).items() for text in as_texts(own)
            ]
        elif flags[name].commas:
            texts = [",".join(_escaped(text, ",") for text in texts)]
        for text in texts:
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words
