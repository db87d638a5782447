"""The settings of a binning. They need no numpy, so that the command's help is instant."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

from calibcore.core.limits import MAX_BINS
from calibcore.errors import InputError

Scheme = Literal["equal-width", "equal-mass", "logit", "distinct", "edges"]
Closed = Literal["left", "right"]

DEFAULT_BINS = 15
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
COUNTED_SCHEMES: tuple[Scheme, ...] = ("equal-width", "equal-mass", "logit")


@dataclass(frozen=True)
class Binning:
    """How scores are cut into bins.

    Attributes
    ----------
    n_bins : int
        From 1 to 1,000. Equal scores share a bin, so equal mass may give fewer.
    scheme : {"equal-width", "equal-mass", "logit", "distinct", "edges"}
    closed : {"left", "right"}
        The side of a bin that holds its edge.
    edges : tuple of float
        Your own rising edges, for the scheme of that name.
    """

    n_bins: int = DEFAULT_BINS
    scheme: Scheme = "equal-width"
    closed: Closed = "left"
    edges: tuple[float, ...] = ()

    @classmethod
    def of(cls, n_bins: int, scheme: Scheme, closed: Closed, edges: Sequence[float]) -> "Binning":
        """From keyword arguments, where giving edges is enough to choose that scheme."""
        try:
            typed = tuple(map(float, edges))
        except (TypeError, ValueError, OverflowError):
            raise InputError("Bin edges are a list of numbers, like [0.1, 0.5, 0.9].") from None
        return cls(n_bins, "edges" if typed else scheme, closed, typed)

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise InputError(f"There is no scheme {self.scheme!r}. Choose: {', '.join(SCHEMES)}.")
        if self.closed not in ("left", "right"):
            raise InputError(f"The closed side is 'left' or 'right', not {self.closed!r}.")
        if self.n_bins not in range(1, MAX_BINS + 1) or len(self.edges) > MAX_BINS + 1:
            raise InputError(f"The number of bins must be a whole number from 1 to {MAX_BINS:,}.")
        if (self.scheme == "edges") != bool(self.edges):
            raise InputError("Typed edges and the scheme 'edges' go together.")
        rising = all(low < high for low, high in pairwise(self.edges))
        if not rising or not all(0 <= edge <= 1 for edge in self.edges):
            raise InputError("Bin edges must rise, and lie between 0 and 1.")


def parse_edges(text: str) -> tuple[float, ...]:
    """Edges as a person types them.

    >>> parse_edges("0.1, 0.5; 90%")
    (0.1, 0.5, 0.9)
    """
    words = text.replace(",", " ").replace(";", " ").split()
    try:
        return tuple(float(word.replace("%", "e-2")) for word in words)
    except ValueError:
        raise InputError("Bin edges are numbers with commas between, like 0.1, 0.5, 0.9.") from None
