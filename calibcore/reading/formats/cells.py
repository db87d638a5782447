"""Numbers as people type them: decimal commas, thousands separators, stray spaces."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.reading import vocabulary as names

DecimalMark = Literal[".", ","]

MISSING = frozenset(
    {"", "na", "n/a", "nan", "-nan", "null", "none", "nil", "<na>", "#n/a", "\\n", "missing"}
    | {"-", "--", "–", "—", ".", "?", "n.a."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

NAME_BYTES = 100
_SPACES = " \u00a0\u202f\u2009"
_GROUPING = f"{_SPACES}'’"
_NOT_FINITE = r"(?i:[+\-−]?inf(?:inity)?)"


def _number_pattern(decimal: DecimalMark) -> str:
    thousands = "," if decimal == "." else "."
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_GROUPING}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"^(?:[+\-−]?{digits}(?:[eE][+\-]?[0-9]+)?|{_NOT_FINITE})$"


_NUMBER: dict[DecimalMark, str] = {".": _number_pattern("."), ",": _number_pattern(",")}
_WITH_POINT, _WITH_COMMA = re.compile(_NUMBER["."]), re.compile(_NUMBER[","])
_CODE = r"^(?:[+\-]?0[0-9]|\+[0-9]+$|-?[0-9]{16,}$|[0-9]+[eE][0-9]+$)"


def is_number(cell: str) -> bool:
    bare = cell.strip().removesuffix("%").strip()
    return bool(_WITH_POINT.match(bare) or _WITH_COMMA.match(bare))


def decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark that most of the unambiguous numbers use; None if there are none."""
    balance = 0
    for cell in cells:
        bare = cell.strip().removesuffix("%").strip()
        balance += bool(_WITH_POINT.match(bare)) - bool(_WITH_COMMA.match(bare))
    return None if balance == 0 else "." if balance > 0 else ","


def trimmed(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(text)
    # Quotes that follow a space after the separator are not seen as quotes by the parser.
    if pc.any(pc.starts_with(text, '"')).as_py():
        return pc.replace_substring_regex(text, r'^"([^"]*)"$', r"\1")
    return text


def is_missing(text: pa.Array, markers: Collection[str] = MISSING) -> pa.Array:
    return pc.or_(pc.is_null(text), pc.is_in(pc.ascii_lower(text), pa.array(markers, text.type)))


def parse_numbers(text: pa.Array, decimal: DecimalMark) -> pa.Array:
    """Trimmed text as float64, null wherever it is not a number written with this mark."""
    if decimal == ".":
        try:
            return text.cast(pa.float64())
        except pa.ArrowInvalid:
            pass
    text = pc.if_else(pc.match_substring_regex(text, _NUMBER[decimal]), text, None)
    text = pc.replace_substring_regex(text, f"[{',' if decimal == '.' else '.'}{_GROUPING}]", "")
    text = pc.replace_substring(pc.replace_substring(text, "−", "-"), ",", ".")
    return text.cast(pa.float64())


def _holds_dotted_codes(name: str, text: pa.Array) -> bool:
    """Whether 1.10 is not 1.1 here. Only the name can tell a version from a price."""
    if names.score_strength(name) or not names.is_code(name):
        return False
    return bool(pc.any(pc.match_substring_regex(text, r"[.,][0-9]+0$")).as_py())


def typed_column(
    name: str, column: pa.Array | pa.ChunkedArray, decimal: DecimalMark, markers: Collection[str]
) -> pa.Array | pa.ChunkedArray:
    """Text as numbers, if all of it is and nothing is lost; otherwise as trimmed text.

    Codes such as 007 stay text, so that no two of them become one.
    """
    if pa.types.is_floating(column.type):
        return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if not pa.types.is_dictionary(column.type):
        return _typed(name, column, decimal, markers)
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    values = _typed(name, column.dictionary, decimal, markers)
    if pa.types.is_string(values.type):
        values = values.dictionary_encode()
        if len(values) <= np.iinfo(np.int8).max:
            values = values.cast(pa.dictionary(pa.int8(), pa.string()))
    return values.take(column.indices)


def _typed(name: str, text: pa.Array, decimal: DecimalMark, markers: Collection[str]) -> pa.Array:
    if (whole := _plain_integers(text)) is not None:
        return whole
    text = trimmed(text)
    if text.nbytes < NAME_BYTES * len(text) and not pc.all(pc.string_is_ascii(text)).as_py():
        # Names that look the same are one group, however their accents and spaces were typed.
        # Older Arrow's own NFC takes accents apart.
        names = pc.unique(text).drop_null()
        composed = [unicodedata.normalize("NFC", name) for name in names.to_pylist()]
        text = pa.array(composed, text.type).take(pc.index_in(text, names))
        text = pc.replace_substring(text, "\u00a0", " ")
    text = pc.if_else(pc.equal(text, ""), None, text)
    head = (cell for cell in text.slice(0, 20).to_pylist() if cell and cell.lower() not in markers)
    if not all(map(is_number, head)) or pc.any(pc.match_substring_regex(text, _CODE)).as_py():
        return text
    present = pc.if_else(is_missing(text, markers), None, text)
    if (whole := _plain_integers(present)) is not None:
        return whole
    numbers = parse_numbers(present, decimal)
    has_words = numbers.null_count > present.null_count
    return text if has_words or _holds_dotted_codes(name, text) else numbers


def _plain_integers(text: pa.Array) -> pa.Array | None:
    try:
        text.slice(0, 20).cast(pa.int64())  # A cast that fails is slow on a long column.
        whole = text.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    is_padded = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
    if pc.any(is_padded).as_py() or whole.null_count == len(whole):
        return None
    bounds = pc.min_max(whole).as_py()
    is_small = bounds["min"] >= -1 and bounds["max"] < np.iinfo(np.int8).max
    return whole.cast(pa.int8()) if is_small else whole
