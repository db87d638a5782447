"""Replies of OpenAI-style APIs (chat completions and Responses), alone or under a key."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core.table_columns import is_list, list_lengths
from calibcore.reading.formats import lists
from calibcore.reading.formats.sheet import Sheet
from calibcore.reading.signals.names import is_grade
from calibcore.reading.vocabulary import is_called

_LOGPROBS, _BATCH_ID = "token_logprobs", "custom_id"
_BOOKKEEPING = re.compile(
    r"(^|\.)(object|created|(created|completed)_at|system_fingerprint|service_tier|status_code"
    r"|request_id|parallel_tool_calls|background|store|truncation|tools|tool_choice|max_tool_calls"
    r"|(top_|prompt_)logprobs|prompt_cache_\w+|(usage|billing|text|tool_usage)\..+)$|^request\."
)


def from_completions(sheet: Sheet) -> Sheet:
    """The first answer's text and tokens, and several choices as samples."""
    alone: dict[str, dict[str, pa.Array | None]] = {}
    for name, column in sheet.frame.items() if _LOGPROBS not in sheet.frame else ():
        title, text = str(name), lists.first_text(column)
        if "struct" not in str(column.dtype) and not re.match(r"(?s)[\[{].*logprob", text):
            continue
        cells = lists.nested(column)
        if found := _chat(_under(cells, title, "choices")) or _responses(
            _under(cells, title, "output")
        ):
            return _with_answers(sheet, title, found)
        if "logprobs" in title and not re.search("top|prompt", title):
            alone[title] = _tokens(cells if is_list(cells.type) else _field(cells, "content"))
    for title, found in alone.items():
        if found[_LOGPROBS] is not None:
            return _with_answers(sheet, title, found)
    return _with_sample_fields(sheet)


def _with_sample_fields(sheet: Sheet) -> Sheet:
    """Where each sample is a record, its text, its grade and its cluster as a list each."""
    for name in [str(name) for name in sheet.frame if is_called(str(name), "samples")]:
        column = sheet.frame[name]
        are_records = "struct" in str(column.dtype) or lists.first_text(column).startswith("[{")
        records = lists.nested(column) if are_records else None
        texts = (_of_each(records, key) for key in ("text", "response", "content", "answer"))
        if records is not None and (text := next(filter(None, texts), None)):
            for key in records.type.value_type.names:
                if is_grade(key) or is_called(key, "clusters", "extracted"):
                    title = f"{name}.{key}" if key in sheet.frame else key
                    sheet = sheet.with_column(title, _of_each(records, key))
            sheet = sheet.with_column(name, text)
    return sheet


def _under(cells: pa.Array, title: str, key: str) -> pa.Array | None:
    """The lists of records under a key, whether that ends the column's name or is in its cells."""
    found = cells if title.rpartition(".")[2] == key and is_list(cells.type) else _field(cells, key)
    return found if found is not None and is_list(found.type) else None


def _field(values: pa.Array | None, *path: str) -> pa.Array | None:
    for name in path:
        if values is None or not pa.types.is_struct(values.type) or name not in values.type.names:
            return None
        values = pc.struct_field(values, name)
    return values


def _of_each(items: pa.Array | None, *path: str) -> pa.Array | None:
    """From lists of records, the lists of one field."""
    if items is None or not is_list(items.type):
        return None
    values = _field(items.flatten(), *path)
    offsets = np.append(0, list_lengths(items).cumsum())
    return None if values is None else pa.LargeListArray.from_arrays(offsets, values)


def _tokens(records: pa.Array | None) -> dict[str, pa.Array | None]:
    return {_LOGPROBS: _of_each(records, "logprob"), "tokens": _of_each(records, "token")}


def _chat(choices: pa.Array | None) -> dict[str, pa.Array | None]:
    if choices is None or all(_of_each(choices, key) is None for key in ("message", "logprobs")):
        return {}
    lengths = list_lengths(choices)
    first = choices.flatten().take(pa.array(lengths.cumsum() - lengths, mask=lengths == 0))
    tokens = _tokens(_field(first, "logprobs", "content"))
    path = ("text",) if _field(first, "message") is None else ("message", "content")
    return {key: found or _field(first, "logprobs", key) for key, found in tokens.items()} | {
        "completion": _field(first, *path),
        "finish_reason": _field(first, "finish_reason"),
        "samples": _of_each(choices, *path) if lengths.max() > 1 else None,
    }


def _responses(output: pa.Array | None) -> dict[str, pa.Array | None]:
    """The answer is the last text of the output, after any reasoning, commentary and tool calls."""
    content = None if output is None else _field(output.flatten(), "content")
    if output is None or content is None or (kinds := _of_each(content, "type")) is None:
        return {}
    owners = np.arange(len(output)).repeat(list_lengths(output)).repeat(list_lengths(content))
    texts = np.flatnonzero(kinds.flatten().to_numpy(False) == "output_text")
    last = np.full(len(output), -1)
    np.maximum.at(last, owners[texts], texts)
    answer = content.flatten().take(pa.array(last, mask=last < 0))
    found = _tokens(_field(answer, "logprobs")) | {"completion": _field(answer, "text")}
    return found if len(texts) else {}


def _with_answers(sheet: Sheet, source: str, found: dict[str, pa.Array | None]) -> Sheet:
    frame, prefix = sheet.frame, source[: source.rfind(".") + 1]
    renamed = {f"{prefix}model": "model", f"{prefix}status": "finish_reason"}
    if not frame.get(f"{prefix}object", pd.Series()).isin(["response"]).any():
        del renamed[f"{prefix}status"]
    frame = frame.rename(columns={old: new for old, new in renamed.items() if new not in frame})
    # A reply has a field for each of the API's features, null where it was not used.
    unused = [n for n in frame.columns if _BOOKKEEPING.search(n) or frame[n].isna().all()]
    sheet = replace(sheet, frame=frame.drop(columns=[source, *unused]))
    if _BATCH_ID in frame:
        sheet = sheet.without(["id", f"{prefix}id"] if prefix else [])
        sheet = replace(sheet, id_columns=(_BATCH_ID,), is_unordered=True)
    for title, values in found.items():
        if values is not None and title not in sheet.frame:
            sheet = sheet.with_column(title, values)
    if found[_LOGPROBS] is None:
        return sheet.with_column("logprobs", np.nan)  # It is then pointed out as empty.
    return sheet.noting(f"{_LOGPROBS!r} is from the first answer of each reply.")
