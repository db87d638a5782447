"""Refusals. Each message is plain text that names the cause, fit to show to a user as it is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The command's help imports this module, and must not wait for numpy.
    from numpy.typing import NDArray


class CalibcoreError(ValueError):
    """Something that the user can put right. Anything else is a fault in the program."""


class InputError(CalibcoreError):
    """The data or a setting cannot be used."""

    columns: tuple[Any, ...] = ()
    """A file's `ColumnRole`s as far as they were decided, with any likeliest answer filled in."""

    @property
    def cause(self) -> str:
        """The message, without any list of flags that would settle it."""
        return str(self)

    def prefaced(self, text: str) -> InputError:
        longer = InputError(f"{text} {self}")
        longer.columns = self.columns
        return longer


class FitError(CalibcoreError):
    """A fit has no finite optimum, or cannot be done on these rows."""


class InvalidValues(InputError):
    """Some rows hold impossible values.

    It carries every such row, so that a reader can name the column or leave the rows out.
    `field` is "scores", "row sums", "labels", "weights" or "counts", and `column` is the class
    column of `value`, the first one at fault.
    """

    def __init__(
        self, field: str, rule: str, rows: NDArray[Any], value: object, column: int | None = None
    ) -> None:
        first = ", ".join(str(row) for row in rows[:5])
        super().__init__(
            f"Impossible {field} in {len(rows):,} of the rows, such as {value}: {rule}. "
            f"First positions: {first}."
        )
        self.field = field
        self.rule = rule
        self.rows = rows
        self.value = value
        self.column = column


class MaskedLabels(InvalidValues):
    """The labels are classes, but ones that their own rows rule out."""


def refuse_where(
    invalid: NDArray[Any],
    values: NDArray[Any],
    field: str,
    rule: str,
    kind: type[InvalidValues] = InvalidValues,
) -> None:
    """Raise `kind` if any of `values`, of shape (n,) or (n, K), is marked invalid."""
    if not invalid.any():
        return
    if invalid.ndim == 1:
        rows = invalid.nonzero()[0]
        raise kind(field, rule, rows, values[rows[0]])
    rows = invalid.max(axis=1).nonzero()[0]
    column = int(invalid[rows[0]].argmax())
    raise kind(field, rule, rows, values[rows[0], column], column)
