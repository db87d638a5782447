"""Whole numbers too long for a float. They are ids, and become text rather than be rounded."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def has_long_integers(numbers: pa.Array | pa.ChunkedArray) -> bool:
    """Whether any is so large that a float cannot tell it from the next whole number."""
    return any(abs(end or 0) >= 2**53 for end in pc.min_max(numbers).as_py().values())


def is_long(column: pd.Series) -> bool:
    return column.dtype.kind in "iu" and has_long_integers(pa.array(column))


def end_to_end(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat`, which rounds integers that meet floats, blanks or integers of another sign."""
    if not frames[1:]:
        return frames[0].reset_index(drop=True)
    table = pd.concat(frames, ignore_index=True)
    floats = table.columns[[kind.kind == "f" for kind in table.dtypes]]
    for name in floats:
        if any(is_long(frame[name]) for frame in frames if name in frame):
            parts = [frame.filter([name]).astype("str") for frame in frames]
            table[name] = pd.concat(parts, ignore_index=True)[name]
    return table
