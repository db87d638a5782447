"""What a search was asked, and what it found."""

from dataclasses import dataclass
from typing import Any, Literal

from calibcore.core.phrases import counted, listed
from calibcore.diagnostics.groups import GroupedAs
from calibcore.diagnostics.periods import Period

FindingKind = Literal["class", "group", "time"]


@dataclass(frozen=True)
class SearchOptions:
    tolerance: float | None = None
    """The gap that is large enough to matter."""
    columns: tuple[str, ...] | None = None
    """None for every group of the table of roles."""
    as_codes: tuple[str, ...] = ()
    as_ranges: tuple[str, ...] = ()
    period: Period | None = None

    def reading(self, column: str) -> GroupedAs | None:
        if column in self.as_codes:
            return "codes"
        return "ranges" if column in self.as_ranges else None


@dataclass(frozen=True)
class Place:
    """The groups or periods of one column from `start` up to `end`."""

    column: str
    reading: GroupedAs | Period
    start: int
    end: int
    name: str


@dataclass(frozen=True)
class Finding:
    """A class, group or stretch of time whose error the average hides.

    Attributes
    ----------
    kind : {"class", "group", "time"}
    column, value : str
        Where the fault is. A class has no column.
    n : int
        The number of cases there.
    predicted, observed : float
        Their mean probability and their rate.
    p_value : float
        Corrected for the whole search.
    text : str
        The finding in one sentence.
    places : tuple of Place
        Its rows lie in all of these. A class against the rest has every row.
    since : str or None
        The date on which a fault in time began.
    scores : (float, float)
        The range of scores that the figures are for, which is half of them for a wrong slope.
    """

    kind: FindingKind
    value: str
    n: int
    predicted: float
    observed: float
    p_value: float
    text: str
    view_name: str
    places: tuple[Place, ...] = ()
    since: str | None = None
    scores: tuple[float, float] = (0.0, 1.0)

    @property
    def columns(self) -> tuple[str, ...]:
        return () if self.kind == "class" else tuple(place.column for place in self.places)

    @property
    def column(self) -> str | None:
        return " and ".join(self.columns) or None

    @property
    def label(self) -> str:
        names = (f"{place.column}: {place.name}" for place in self.places)
        return " and ".join(names) or f"class: {self.value}"

    def to_dict(self) -> dict[str, Any]:
        keys = ("kind", "column", "value", "n", "predicted", "observed", "p_value", "text")
        entry = {key: getattr(self, key) for key in keys}
        entry |= {"where": {place.column: place.name for place in self.places}}
        return entry | {"scores": list(self.scores)} | ({"since": self.since} if self.since else {})


@dataclass(frozen=True)
class Search:
    findings: tuple[Finding, ...] = ()
    """Strongest first, one for each cause."""
    n_classes: int = 0
    columns: tuple[str, ...] = ()
    n_pairs: int = 0
    n_periods: int = 0
    period: Period = "month"
    set_aside: tuple[str, ...] = ()
    """The columns that give the outcome away."""
    unclear: tuple[str, ...] = ()
    """Those that either do so or hold a real fault. They were not searched."""
    n_unexamined: int = 0

    @property
    def doubt(self) -> str:
        """What only the user can settle; empty if there is nothing."""
        if not self.unclear:
            return ""
        names = listed(self.unclear, 4, word="or", show="“{}”".format)
        return (
            f"The model looks far off in the groups of {names}. That is a real fault if the column "
            "was known beforehand: then set it as a “group”. If it was filled in afterwards, "
            "“ignore” it."
        )

    @property
    def text(self) -> str:
        """What was searched and what was not; empty if there was nothing to search."""
        columns = counted(len(self.columns), "column")
        columns += " (alone and in pairs)" if self.n_pairs else ""
        if len(self.columns) < 2:
            columns = "".join(f"the column “{name}”" for name in self.columns)
        searched = [
            f"{self.n_classes:,} classes" if self.n_classes else "",
            columns,
            counted(self.n_periods, self.period) if self.n_periods else "",
        ]
        sentences = []
        if scope := listed(filter(None, searched), show=str):
            result = "" if self.findings else ": nothing stands out"
            sentences.append(f"Searched {scope} for hidden faults{result}.")
        if self.set_aside:
            names = listed(self.set_aside, 4, show=lambda name: f"“{name}”")
            sentences.append(f"Left out, for giving the outcome away: {names}.")
        if self.unclear:
            names = listed(self.unclear, 4, show="“{}”".format)
            sentences.append(f"Left out, as it may give the outcome away: {names}.")
        if self.n_unexamined:
            sentences.append(f"Not searched: {counted(self.n_unexamined, 'more column')}.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        return {
            "findings": [finding.to_dict() for finding in self.findings],
            "searched": {
                "classes": self.n_classes,
                "columns": list(self.columns),
                "pairs": self.n_pairs,
                "periods": self.n_periods,
                "set_aside": list(self.set_aside),
                "unclear": list(self.unclear),
                "text": self.text,
            },
        }
