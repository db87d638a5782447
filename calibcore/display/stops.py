"""A chart that follows its controls. Python draws every stop; `charts.js` only swaps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from plotly.io.json import to_json_plotly

from calibcore.display.glossary import GLOSSARY
from calibcore.display.overview.measures import KeyNumber
from calibcore.display.theme import Figure, Spec


@dataclass(frozen=True)
class Dial:
    """A control. `options` gives each value's label, and `value` is the one to start at."""

    label: str
    options: Mapping[Any, str]
    value: Any
    kind: Literal["slider", "switch"] = "slider"

    def to_dict(self) -> Spec:
        values, labels = list(map(str, self.options)), list(self.options.values())
        return {"label": self.label, "kind": self.kind, "values": values, "labels": labels}


@dataclass(frozen=True, eq=False)
class Stop:
    """Everything that one position of the dials shows. Its words are plain text."""

    figures: Sequence[Figure]
    numbers: Sequence[KeyNumber] = ()
    notes: Sequence[str] = ()
    headline: str = ""

    def to_json(self) -> str:
        """On one line, and safe inside a script element."""
        numbers = [
            each._asdict() | {"meaning": GLOSSARY[each.term].meaning if each.term else ""}
            for each in self.numbers
        ]
        figures = [figure.to_plotly_json() for figure in self.figures]
        return to_json_plotly(vars(self) | {"figures": figures, "numbers": numbers})


def position(values: Sequence[Any]) -> str:
    """The name by which the browser knows a stop."""
    return "|".join(map(str, values))


def positions(dials: Sequence[Dial]) -> dict[str, tuple[Any, ...]]:
    """The dials' values at every stop, starting where they stand and moving outwards."""

    def distance(values: tuple[Any, ...]) -> int:
        return sum(
            abs(list(dial.options).index(value) - list(dial.options).index(dial.value))
            for dial, value in zip(dials, values, strict=True)
        )

    every = product(*(dial.options for dial in dials))
    return {position(values): values for values in sorted(every, key=distance)}


def opening(dials: Sequence[Dial], stop: Stop) -> Spec:
    """What the browser opens a chart with. `stop` is the one at which the dials stand."""
    at = position([dial.value for dial in dials])
    return {"dials": [dial.to_dict() for dial in dials], "at": at, "stop": stop.to_json()}


def stock(drawn: Mapping[str, str]) -> str:
    """Each stop's JSON on a line after its position, so that the browser parses only one."""
    return "\n".join(f"{at}\t{stop}" for at, stop in drawn.items())
