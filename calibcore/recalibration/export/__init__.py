"""A recalibrator as code that runs without calibcore.

Neither form repeats a method's arithmetic. Python is the map's own source, and SQL comes from
running the map on symbolic columns.
"""

from calibcore.errors import InputError
from calibcore.recalibration.export.python import to_python
from calibcore.recalibration.recalibrator import Recalibrator

__all__ = ["DIALECTS", "TESTED_DIALECTS", "to_python", "to_sql", "why_no_sql"]

DIALECTS = {
    "postgres": "PostgreSQL",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "mysql": "MySQL",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "spark": "Spark",
}
"""By sqlglot's names."""
TESTED_DIALECTS = ("postgres", "duckdb", "sqlite")


def why_no_sql(recalibrator: Recalibrator, dialect: str | None = None) -> str:
    """Say why the map has no SQL. The text is empty where it has some."""
    form = recalibrator.origin and recalibrator.origin.form
    if recalibrator.kind == "multiclass":
        return f"This map is for {len(recalibrator.classes):,} classes, and SQL is only for two."
    if form == "derived":
        return f"“{recalibrator.model}” is worked out from the file, so no column holds it for SQL."
    if form == "lists" and dialect in ("sqlite", "mysql"):
        return f"This map was fitted to a column of lists, and {DIALECTS[dialect]} has no arrays."
    return ""


def to_sql(recalibrator: Recalibrator, *others: Recalibrator, dialect: str | None = None) -> str:
    """One expression over the columns that the map was fitted on, as they stood in that file.

    It is NULL for a missing or impossible score, and in the rows of another model or task.
    `others` are the maps of a long table's other tasks. `dialect` is one of `DIALECTS`; the
    default runs on DuckDB and PostgreSQL.
    """
    from calibcore.recalibration.export.sql import expression  # sqlglot is slow to import.

    maps, dialect = (recalibrator, *others), dialect or "postgres"
    if dialect not in DIALECTS:
        raise InputError(f"There is no dialect {dialect!r}. Choose: {', '.join(DIALECTS)}.")
    for each in maps:
        if cause := why_no_sql(each, dialect):
            raise InputError(f"{cause} Export it to Python instead.")
    return expression(maps, dialect)
