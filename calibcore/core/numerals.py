"""The one way to print a number: alone, beside others, or with its confidence interval."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

MISSING = "–"

Writer = Callable[[float | None, int], str]
"""`number` or `percent`: writes a value with at least so many decimals."""

# Any smaller difference is taken for floating-point noise.
_MOST_DECIMALS = 12


def number(value: float | None, decimals: int = 3) -> str:
    """A figure such as a Brier score. A small one keeps two significant digits.

    >>> number(1234.5, 1), number(-0.25), number(0.0000123), number(None)
    ('1,234.5', '−0.250', '0.000012', '–')
    """
    if value is None or math.isnan(value):
        return MISSING
    if 10**-_MOST_DECIMALS < abs(value) < 1:
        decimals = max(decimals, _decimals_for(value))
    return _fixed(value, decimals)


def percent(share: float | None, decimals: int = 0) -> str:
    """A share, with more decimals only where they are needed to tell it from 0% or 100%.

    >>> percent(0.742), percent(0.742, 1), percent(0.00031), percent(0.9984), percent(1)
    ('74%', '74.2%', '0.031%', '99.84%', '100%')
    """
    if share is None or math.isnan(share):
        return MISSING
    from_end = 100 * min(abs(share), abs(1 - share))
    if 1e-5 < from_end < 1 and _decimals_for(from_end) > decimals + 1:
        decimals = _decimals_for(from_end)
    return _fixed(100 * share, decimals) + "%"


def rounded(value: float, digits: int = 2) -> str:
    """A rough figure, to so many significant digits and with no trailing zeros.

    >>> rounded(1234), rounded(0.8649), rounded(1.04), rounded(-0.000123456, 4)
    ('1,200', '0.86', '1', '−0.0001235')
    """
    text = f"{value:z.{digits}g}"
    # Only a figure too long to read keeps its exponent.
    return (f"{Decimal(text):,f}" if 1e-10 <= abs(value) < 1e15 else text).replace("-", "−")


def points(difference: float) -> str:
    """The size of a difference between two shares.

    >>> points(-0.123), points(0.0475), points(0.01)
    ('12 points', '4.8 points', '1 point')
    """
    size = rounded(round(100 * abs(difference), 10))
    return "1 point" if size == "1" else f"{size} points"


def signed_points(difference: float, decimals: int = 1) -> str:
    """A gap in percentage points, with its sign.

    >>> signed_points(0.123), signed_points(-0.00031)
    ('+12.3', '−0.031')
    """
    text = percent(difference, decimals).removesuffix("%")
    return text if text[0] in ("−", MISSING) else f"+{text}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {rounded(value)}"


def apart(values: Sequence[float], write: Writer = percent, decimals: int = 0) -> list[str]:
    """Figures that are compared, all with as many decimals as it takes to tell them apart.

    >>> apart([0.83, 0.672]), apart([0.12341, 0.12349], number, 3)
    (['83%', '67%'], ['0.1234', '0.1235'])
    """
    decimals = _decimals_apart(values, write, decimals)
    return [write(value, decimals) for value in values]


def with_interval(
    value: float | None,
    low: float | None,
    high: float | None,
    write: Writer = percent,
    decimals: int = 0,
) -> tuple[str, str]:
    """An estimate and its interval, with enough decimals to show the interval's width.

    All three are rounded alike, so the interval as written holds the estimate as written. It is
    empty where there is none.

    >>> with_interval(0.019, 0.0171, 0.0214), with_interval(1.04, None, None, number, 2)
    (('1.9%', '1.7% to 2.1%'), ('1.04', ''))
    """
    if low is None or high is None or math.isnan(low):
        return write(value, decimals), ""
    # Ends that merely differ may be a hair apart, as 1.49 and 1.51 are when written 1 and 2.
    decimals = _decimals_apart([low + (high - low) * k / 4 for k in range(5)], write, decimals)
    return write(value, decimals), f"{write(low, decimals)} to {write(high, decimals)}"


def trimmed(text: str) -> str:
    """A written number without the zeros that end its decimals.

    >>> trimmed("20.0%"), trimmed("0.250"), trimmed("100")
    ('20%', '0.25', '100')
    """
    digits = text.removesuffix("%")
    return digits.rstrip("0").rstrip(".") + text[len(digits) :] if "." in digits else text


def _decimals_apart(values: Sequence[float], write: Writer, fewest: int) -> int:
    def n_distinct(decimals: int) -> int:
        return len({write(value, decimals) for value in values})

    wanted = n_distinct(_MOST_DECIMALS - 2)
    return next((d for d in range(fewest, _MOST_DECIMALS) if n_distinct(d) >= wanted), fewest)


def _decimals_for(value: float) -> int:
    """How many decimals show two significant digits of it, once it is rounded to them."""
    return 1 - int(f"{value:.1e}".partition("e")[2])


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")
