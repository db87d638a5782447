"""The dashboard on a table, in a process of its own so that the notebook goes on."""

import atexit
import html
import io
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from calibcore.analysis import Study
from calibcore.analysis.text import to_arguments
from calibcore.core.table_columns import arrow_column
from calibcore.errors import InputError
from calibcore.reading.formats.detection import FileLike, parse

_GREETING = "calibcore is at "


@dataclass(frozen=True)
class Dashboard:
    """Made by `show`. It runs until `stop`, the end of a `with` block, or Python's own exit."""

    url: str
    process: "subprocess.Popen[bytes]" = field(repr=False)

    def stop(self) -> None:
        self.process.kill()  # It holds nothing that needs saving, and open tabs would delay it.
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        link = f'<a href="{url}" target="_blank">{url}</a>'
        return f"calibcore is at {link}. <code>.stop()</code> ends it."


def show(data: FileLike, *, port: int = 0, open_browser: bool = True, **options: Any) -> Dashboard:
    """Open the dashboard on a table, and return as soon as it is up.

    Parameters
    ----------
    data : data frame or path
        A data frame is handed over in memory, and never written to disk.
    port : int, default 0
        On this machine's loopback address. 0 takes a free one.
    open_browser : bool, default True
    **options
        As for `audit`. Any further files must be paths.

    Returns
    -------
    Dashboard
        With `stop()`, and `url`, which holds a secret: whoever has it can see the data.

    Examples
    --------
    >>> dashboard = show("predictions.csv")  # doctest: +SKIP
    >>> dashboard.stop()  # doctest: +SKIP
    """
    study = Study.of(**options)
    if study.files:
        raise InputError("Only the first table can be a data frame. Give the others as paths.")
    is_path = isinstance(data, str | Path)
    arguments = to_arguments(study.analysis.edited(files=()))
    arguments += [f"--port={port}", *([] if open_browser else ["--no-browser"])]
    table = b"" if is_path else _as_parquet(data)
    # -P keeps the working folder off the path, where it may hold a dashboard.py of the user's own.
    command = [sys.executable, "-P", "-m", "calibcore"]
    process = subprocess.Popen(
        [*command, str(Path(str(data)).absolute()) if is_path else "-", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    atexit.register(process.kill)
    return Dashboard(_address(process, table), process)


def _as_parquet(data: FileLike) -> bytes:
    frame, sink = parse(data).sheets[0].frame, pa.BufferOutputStream()
    pq.write_table(pa.table({name: arrow_column(frame[name]) for name in frame}), sink)
    return sink.getvalue().to_pybytes()


def _address(process: "subprocess.Popen[bytes]", table: bytes) -> str:
    assert process.stdin is not None and process.stdout is not None
    threading.Thread(target=_send, args=(process.stdin, table), daemon=True).start()
    output, said = io.TextIOWrapper(process.stdout, errors="replace"), []
    for line in output:
        if line.startswith(_GREETING):
            threading.Thread(target=_drain, args=(output,), daemon=True).start()
            return line.removeprefix(_GREETING).split()[0]
        said.append(line)
    output.close()
    process.wait()
    raise InputError(f"The dashboard did not start. {''.join(said[-5:]).strip()}")


def _send(stream: IO[bytes], table: bytes) -> None:
    with suppress(BrokenPipeError), stream:
        stream.write(table)


def _drain(stream: IO[str]) -> None:
    """A full pipe would stall the server."""
    with stream:
        deque(stream, maxlen=0)
