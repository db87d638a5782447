"""What a lesson is made of. Nothing here knows of Streamlit, so a test can play any lesson."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from calibcore.core.binning import Binning
from calibcore.core.numerals import percent
from calibcore.display.theme import Figure

Progress = Callable[[float, str], object]


@dataclass(frozen=True)
class Control:
    """`name` is an argument of the lesson's `play`. A "list" has options in no order."""

    name: str
    label: str
    options: Sequence[Any]
    default: Any
    kind: Literal["slider", "list"] = "slider"


@dataclass(frozen=True)
class Run:
    """`progress` takes the share done, and what is being done."""

    seed: int = 0
    progress: Progress = lambda share, doing: None
    answer: str | None = None
    """The one of the lesson's `answers` that the student has given."""

    def rng(self, stream: int = 0) -> Generator:
        return np.random.default_rng([self.seed, stream])


class Readout(NamedTuple):
    """A large number beside the controls. `term` is a glossary key."""

    label: str
    value: float | None
    term: str | None = None
    written: Callable[[Any], str] = lambda value: percent(value, 1)


@dataclass(frozen=True, eq=False)
class Scene:
    """A lesson at one setting of its controls. The takeaway must be true at that setting."""

    panels: Sequence[Figure | pd.DataFrame]
    """Charts side by side, and at most one table after them."""
    takeaway: str
    because: str
    data: pd.DataFrame
    """The rows on show, to download or to send to the other pages."""
    readouts: Sequence[Readout] = ()
    formulas: Sequence[str] = ()
    """LaTeX, under the panels."""
    further: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Tables by title, one click down."""
    binning: Binning = field(default_factory=Binning)
    """Sent with `data`, so that the other pages give the same numbers."""
    key: str = ""
    """HTML, for panels that have no room for a legend."""
    answer_key: str = ""
    """Text to download, once the student has answered."""

    @property
    def settings(self) -> dict[str, Any]:
        """To open `data` with. Models are named, or a constant one would be passed over."""
        models = tuple(self.data.filter(regex="^prob_"))
        return {"bins": self.binning.n_bins, "scheme": self.binning.scheme, "score": models}


@dataclass(frozen=True)
class Lesson:
    order: float
    name: str
    """A word or two, for the list of lessons and for the link."""
    question: str
    introduction: str
    controls: Sequence[Control]
    play: Callable[..., Scene]
    """Takes a `Run`, then each control's value by name."""
    answers: Sequence[str] = ()
    """What the student chooses from, if the lesson is an exercise."""

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")

    def scene(self, run: Run, **settings: Any) -> Scene:
        """With the default for any control that is left out."""
        defaults = {control.name: control.default for control in self.controls}
        return self.play(run, **defaults | settings)
