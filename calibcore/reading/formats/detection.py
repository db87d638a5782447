"""Tell a file's format from its first bytes, whatever its name, and parse it."""

import codecs
import gzip
import hashlib
import io
import re
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from calibcore.core import limits
from calibcore.core.dataset import Source
from calibcore.errors import InputError
from calibcore.reading.formats.answers import with_answer_columns
from calibcore.reading.formats.class_lists import with_class_columns
from calibcore.reading.formats.completions import from_completions
from calibcore.reading.formats.delimited import Needed, parse_delimited
from calibcore.reading.formats.frames import Frame, frame_sheet, parquet_parts, parse_parquet
from calibcore.reading.formats.harness import from_harness_log, is_harness_log
from calibcore.reading.formats.json_records import parse_json
from calibcore.reading.formats.numpy_files import parse_npy, parse_npz
from calibcore.reading.formats.sheet import STANDARD_STREAM, ParsedFile, RawFile, Sheet
from calibcore.reading.formats.workbook import parse_workbook

FileLike = str | Path | RawFile | Frame | ParsedFile

_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
# Under a comment or a code fence it is damaged JSON, which would make no sense as a table.
_JSON = re.compile(
    rb'\s*((#|//|```).*\n\s*){0,9}(\{\s*["}]|\[\s*([\[\]{"\-0-9]|true|false|null|NaN))'
)
_FORMATS = "CSV or other delimited text, Excel, Parquet, JSON, JSON Lines, .npy or .npz"
_PICKLE = "a pickle, which is never loaded because it can run code"
_OTHER_KINDS = {
    rb"\x80[\x02-\x05]": _PICKLE,
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format": "a database",
    rb"ARROW1": "a Feather file",
    rb"RD[XA][23]\n|X\n\x00": "an R data file",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "compressed, but not by gzip or zip",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, not the file that it points to",
}


def parse(file: FileLike, *, keep_text: bool = False, needed: Needed | None = None) -> ParsedFile:
    """Find the tables in a file. Pass the result to `read_files` as often as needed.

    `keep_text` holds on to the cells of delimited text and worksheets, for `Dataset.as_written`.
    Of delimited text, only the `needed` columns are then read into the table.
    """
    if isinstance(file, ParsedFile):
        return file
    if not isinstance(file, str | Path | RawFile):
        return ParsedFile("table", None, _unwrapped("the table", lambda: [frame_sheet(file)]))
    raw = file if isinstance(file, RawFile) else RawFile.open(file)
    name = "standard input" if raw.name == STANDARD_STREAM else Path(raw.name).name
    limits.refuse_large_file(name, len(raw.data))
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(hashlib.sha256, raw.data)
        sheets = _unwrapped(name, lambda: _sheets(_unpacked(raw.data), needed))
    if not keep_text:
        sheets = tuple(replace(sheet, written=None) for sheet in sheets)
    pa.default_memory_pool().release_unused()
    return ParsedFile(raw.name, Source(name, digest.result().hexdigest(), raw.name), sheets)


def _unwrapped(name: str, read: Callable[[], list[Sheet]]) -> tuple[Sheet, ...]:
    """The tables, with what a tool nests in them as plain columns."""
    try:
        return tuple(
            from_harness_log(sheet)
            if is_harness_log(sheet)
            else with_class_columns(with_answer_columns(from_completions(sheet)))
            for sheet in read()
        )
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}.") from error
    except RecursionError as error:
        raise InputError(f"Cannot read {name}: {limits.deep_nesting()}.") from error
    except MemoryError as error:
        raise InputError(f"Cannot read {name}: there is not enough memory.") from error
    except Exception as error:
        # Each library has its own errors for a damaged file, and documents few of them.
        detail = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot read {name}: it is damaged or cut off ({detail}).") from error


def _unpacked(data: bytes) -> bytes:
    """What gzip holds. Its trailer's size wraps at 4 GiB, so the bytes are counted as they come."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    with gzip.open(io.BytesIO(data)) as file, io.BytesIO() as contents:
        while contents.write(file.read(1 << 24)):
            limits.refuse_large_contents(contents.tell())
        return contents.getvalue()


def _sheets(data: bytes, needed: Needed | None, *, is_zipped: bool = False) -> list[Sheet]:
    if data.startswith(b"PK\x03\x04"):
        return _zipped(data, needed, is_zipped=is_zipped)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return parse_workbook(data)
    if data.startswith(b"PAR1"):
        return [parse_parquet({"": data})]
    if data.startswith(b"\x93NUMPY"):
        return [parse_npy(data)]
    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, data):
            raise InputError(f"it is {kind}. Save the predictions as {_FORMATS}")
    text = _utf8(data)
    if not text or text.isspace():
        raise InputError("it is empty")
    if b"\n" * 1_000 in text or b"\r\n" * 1_000 in text:  # Each blank line would cost a row.
        text = re.sub(rb"[\r\n]{1000,}+", b"\n", text)
    return parse_json(text) if _JSON.match(text) else [parse_delimited(text, needed)]


def _utf8(data: bytes) -> bytes:
    from charset_normalizer import from_bytes

    # A table does not read like prose, so none of it is sampled: the first that decodes it wins.
    match = from_bytes(data, steps=1, chunk_size=1, threshold=99, cp_isolation=_ENCODINGS).best()
    text = b"\0" if match is None else data if match.encoding == "utf_8" else str(match).encode()
    if b"\0" in text[:4096].partition(b"\n")[0]:
        raise InputError(
            "it is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark. "
            f"Save the predictions as {_FORMATS}"
        )
    return text.removeprefix(codecs.BOM_UTF8)


def _zipped(data: bytes, needed: Needed | None, *, is_zipped: bool) -> list[Sheet]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.refuse_large_contents(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX", name)]
        if any(name.startswith("xl/") or name == "content.xml" for name in names):
            return parse_workbook(data, archive)
        if all(name.endswith(".npy") for name in names):
            return parse_npz(archive)
        if any(name.endswith("data.pkl") for name in names):
            raise InputError(f"it is a PyTorch file, and so {_PICKLE}. Save it with numpy.save")
        if parts := parquet_parts(names):
            return [parse_parquet({name: archive.read(name) for name in parts})]
        if len(names) == 1 and not is_zipped:
            return _sheets(archive.read(names[0]), needed, is_zipped=True)
    raise InputError(f"it is a zip archive of several files, or a document. Use {_FORMATS}")
