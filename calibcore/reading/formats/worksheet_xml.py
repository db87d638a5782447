"""What calamine does not tell about a worksheet, from a pass over its XML."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from string import ascii_uppercase, digits
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc

from calibcore.core import limits
from calibcore.errors import InputError

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3}[0-9]{1,9})"[^>/]*>')
_STYLED_NUMBER = re.compile(rb' r="([A-Z]{1,3})[0-9]+" (?:t="n" )?s="([0-9]+)"(?: t="n")?>')
_BLOCK_BYTES = 1 << 23


def survey(archive: zipfile.ZipFile, name: str) -> tuple[set[int], bool]:
    """The columns that are shown as percentages, and whether any cells are merged.

    Refuses a sheet too large to lay out as a grid.
    """
    styles, shown, has_merges = _percent_styles(archive), Counter[bytes](), False
    n_cells, filled, right, bottom = 0, 0, (0, ""), (0, "")
    for block in _blocks(archive, _path_of(archive, name)):
        # calamine takes memory for the rectangle around all cells, and aborts without it.
        limits.refuse_large_worksheet(n_cells := n_cells + block.count(b"c>"))
        has_merges |= b"mergeCell" in block
        if styles and not filled:
            shown.update(at for at, style in _STYLED_NUMBER.findall(block) if int(style) in styles)
        if cells := pa.array(_FILLED_CELL.findall(block), pa.string()):
            rows = pc.ascii_ltrim(cells, ascii_uppercase).cast(pa.int64()).to_numpy()
            letters = pc.ascii_rtrim(cells, digits)
            column, widest = max((_position(c), c) for c in letters.unique().to_pylist())
            right = max(right, (column + 1, cells[letters.index(widest).as_py()].as_py()))
            bottom = max(bottom, (int(rows.max()), cells[rows.argmax()].as_py()))
            filled += len(cells)
    if limits.is_mostly_padding(right[0] * bottom[0], filled, free=1_000_000):
        far = " and ".join(dict.fromkeys((right[1], bottom[1])))
        raise InputError(
            f"worksheet {name!r} has only {filled:,} filled cells, but they reach as far as {far}. "
            "Delete what lies far from the table"
        )
    return {_position(at.decode()) for at, count in shown.items() if count > 1}, has_merges


def refuse_far_rows(content: bytes) -> None:
    """The same for OpenDocument, which writes a run of blank rows as one with a count."""
    for table in content.split(b"</table:table>"):
        run = re.search(rb'number-rows-repeated="([0-9]{6,})"', table)
        if run and table.find(b"office:value-type", run.end()) >= 0:
            raise InputError(f"a cell lies {int(run[1]):,} rows below the table. Delete it")


def _blocks(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    with archive.open(path) as file:
        tail = b""
        while block := file.read(_BLOCK_BYTES):
            yield tail + block
            tail = block[-200:].rpartition(b">")[2]  # A tag may be cut in two.


def _position(letters: str) -> int:
    return reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters, 0) - 1


def _elements(archive: zipfile.ZipFile, path: str, pattern: str) -> list[dict[str, str]]:
    """The attributes of each, without their namespaces."""
    is_there = path in archive.namelist()
    found = ElementTree.fromstring(archive.read(path)).iterfind(pattern) if is_there else ()
    return [{key.rpartition("}")[2]: value for key, value in item.items()} for item in found]


def _path_of(archive: zipfile.ZipFile, name: str) -> str:
    sheets = _elements(archive, "xl/workbook.xml", "{*}sheets/*")
    links = {link["Id"]: link for link in _elements(archive, "xl/_rels/workbook.xml.rels", "*")}
    target = next(links[sheet["id"]]["Target"] for sheet in sheets if sheet["name"] == name)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    """Formats 9 and 10 are built in. A % in quotes or after a backslash does not scale."""
    percent = {"9", "10"} | {
        custom["numFmtId"]
        for custom in _elements(archive, "xl/styles.xml", "{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", custom.get("formatCode", ""))
    }
    styles = _elements(archive, "xl/styles.xml", "{*}cellXfs/*")
    return {at for at, style in enumerate(styles) if style.get("numFmtId") in percent}
