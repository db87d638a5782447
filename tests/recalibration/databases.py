"""Run an exported expression on a table, in each database that the tests can start."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pytest

_TYPES = {"f": "double precision", "i": "integer", "b": "boolean"}


def _definition(table, types):
    columns = {name: _TYPES.get(cells.dtype.kind, "text") for name, cells in table.items()} | types
    listed = ", ".join(f'"{name}" {kind}' for name, kind in columns.items())
    return f"CREATE TEMPORARY TABLE t ({listed}, position integer)"


def on_duckdb(expression, table, types):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("given", table.assign(position=range(len(table))))
        database.execute(f"{_definition(table, types)}; INSERT INTO t SELECT * FROM given")
        rows = database.execute(f"SELECT {expression} FROM t ORDER BY position").fetchall()
    return np.array(rows, float).ravel()


def on_sqlite(expression, table, types):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database, index=False)
        return np.array(database.execute(f"SELECT {expression} FROM t").fetchall(), float).ravel()


@contextmanager
def postgresql():
    """A server of its own, which listens only on a socket in a temporary folder."""
    installed = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not installed[0]:
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(installed[0]).resolve().parent, "nobody" if os.geteuid() == 0 else None

    # Not pytest's folder, which another user cannot enter, and whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *words, given=None):
            command = [programs / program, *words]
            done = subprocess.run(
                command, input=given, user=user, cwd=folder, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        def query(expression, table, types):
            rows = table.assign(position=range(len(table))).to_csv(index=False, header=False)
            script = (
                f"{_definition(table, types)};\nCOPY t FROM STDIN CSV;\n{rows}\\.\n"
                f"SELECT {expression} FROM t ORDER BY position;"
            )
            flags = "-XqAt", "-vON_ERROR_STOP=1", "-Pnull=nan", "-h", folder, "-p5432", "-Utest"
            return np.array(run("psql", *flags, "postgres", given=script).split(), float)

        if user:  # It refuses to run as root.
            shutil.chown(folder, user)
        run("initdb", "-Ddata", "-Utest", "-Atrust", "-EUTF8", "--no-locale", "--no-sync")
        settings = f"-k {folder} -p 5432 -c listen_addresses= -c jit=off -F"
        run("pg_ctl", "start", "-Ddata", "-llog", "-o", settings)
        try:
            yield query
        finally:
            run("pg_ctl", "stop", "-Ddata", "-mimmediate")
