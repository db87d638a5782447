"""Numbers as a reader sees them: each stands for any value that rounds to it."""

import re
from numbers import Real
from typing import NamedTuple

_NUMBER = r"[-+−]?\d+(?:,\d{3})*(?:\.\d+)?"
_FIGURE = re.compile(rf"(?<![\w.])(< ?)?({_NUMBER})(%| points?\b| pts\b)?")
_RANGE = rf"{_NUMBER}%? to {_NUMBER}%?"
_INTERVAL = re.compile(rf"(?:\(|plausibly |95% interval,? (?:of |is )?)({_RANGE})")
# Names, dates and set phrases hold digits that are no result.
_NOT_A_FIGURE = re.compile(
    r"“[^”]*”|\"[^\"]*\"|age>=65|\d{4}-(\d\d(-\d\d)?|Q\d|W\d\d)|\d{4} Q\d|95% interval|Finding\s\d"
)


class Figure(NamedTuple):
    text: str
    value: float
    """As a share, where it was written in percent or in points."""
    margin: float
    is_size: bool
    """Whether it was written without its sign, as a gap in points is."""
    is_bound: bool

    def fits(self, value):
        """For one value, or for each of an array."""
        if self.is_bound:
            return value < self.value
        value = abs(value) if self.is_size else value
        return abs(value - self.value) <= self.margin * (1 + 1e-6)


def figures_in(text, in_points=False):
    figures = []
    for match in _FIGURE.finditer(_NOT_A_FIGURE.sub("", text)):
        bound, digits, unit = match.groups()
        scale = 100 if unit or in_points else 1
        value = float(digits.replace("−", "-").replace(",", "")) / scale
        margin = 0.5 * 10 ** -len(digits.partition(".")[2]) / scale
        is_size = unit not in (None, "%") and digits[0].isdigit()
        figures.append(Figure(match[0], value, margin, is_size, bool(bound)))
    return figures


def sentences_in(text):
    return re.split(r"(?<=\.) (?=[A-Z“])", text)


def values_in(results):
    """Every number in nested results."""
    if isinstance(results, dict):
        results = list(results.values())
    if isinstance(results, list | tuple):
        return [value for each in results for value in values_in(each)]
    return [results] if isinstance(results, Real) and not isinstance(results, bool) else []


def unexplained(figures, records):
    """The figures that the best of `records` leaves without a value. They must all fit one."""
    left = (
        [each.text for each in figures if not any(map(each.fits, values))]
        for values in map(values_in, records)
    )
    return min(left, key=len, default=[each.text for each in figures])


def intervals_in(sentence):
    """Each interval's text, after that of the words which lead up to it."""
    for match in _INTERVAL.finditer(sentence):
        yield sentence[: match.start()], match[1]


def interval_fault(estimate, interval):
    """What is wrong with an interval as printed, beside the last figure in `estimate`."""
    low, high = figures_in(interval)
    if low.value >= high.value:
        return "has no width"
    for figure in figures_in(estimate)[-1:]:
        if not low.value <= figure.value <= high.value:
            return f"does not hold {figure.text}"
    return None
