"""The checks that are not yet on, each with its cause. Delete a line once the cause is gone."""

from typing import NamedTuple


class NotYet(NamedTuple):
    """Without a `check`, no file has these entries. With one, files that have any skip it.

    A check with no entries is skipped on every file.
    """

    cause: str
    entries: tuple[str, ...] = ()
    check: str | None = None


NOT_YET_ON = ()

NOT_DRAWN = frozenset(name for each in NOT_YET_ON if not each.check for name in each.entries)


def is_on(check, entries):
    return not any(
        each.check == check and (not each.entries or set(each.entries) & set(entries))
        for each in NOT_YET_ON
    )
