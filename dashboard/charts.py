"""The one component that draws every chart, in place. Pages call `controls.chart` or `live`."""

import secrets
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from calibcore.analysis import Study
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.display.diagram.binning_dials import binning_dials, rebinned
from calibcore.display.stops import Dial, Stop, opening, positions, stock
from calibcore.display.theme import CHART_SCRIPT, Figure
from calibcore.numerics.memo import memoised
from dashboard import session
from dashboard.server import PLOTLY

# What one run may spend on stops. Later runs add the rest; until then the server draws them.
STOCKING_SECONDS = 2.0

_SCRIPT = CHART_SCRIPT + (Path(__file__).parent / "assets" / "chart.js").read_text("utf-8")


def plotly_loader() -> str:
    """A script that starts to load the installed plotly.js."""
    return f"""window.plotlyIsLoaded ??= new Promise((onload, onerror) => document.head.append(
        Object.assign(document.createElement("script"), {{ src: "{PLOTLY}", onload, onerror }})
    ));"""


def _mount(key: str, data: object, **more: Any) -> Any:
    component = st.components.v2.component("chart", js=_SCRIPT, isolate_styles=False)
    return component(key=key, data=data, **more)


def still(figure: Figure, name: str, on_click: Callable[[Any], object] | None) -> None:
    key = f"chart-{name}"

    def clicked() -> None:
        if on_click and (click := st.session_state[key].get("click")):
            on_click(click["mark"])

    data = {"name": name, "edition": "", "heard": 0, "isClickable": on_click is not None}
    data |= opening((), Stop([figure]))
    _mount(key, data, height=figure.layout.height, on_click_change=clicked)


@dataclass
class _Edition:
    """The stops drawn so far for one chart of one dataset, as JSON by position."""

    id: str = field(default_factory=lambda: secrets.token_hex(8))
    drawn: dict[str, str] = field(default_factory=dict)


@memoised(keep=3)
def _edition(owner: object, name: str, settings: Hashable) -> _Edition:
    return _Edition()


@dataclass(frozen=True)
class Live:
    """A chart on the page, which has only the stop on show until `send_stops` is called."""

    name: str
    dials: Sequence[Dial]
    draw: Callable[..., Stop]
    edition: _Edition
    clicked: Any
    """The `customdata` of the mark whose click caused this run, or None."""

    def send_stops(self) -> None:
        """Call this last, so that nothing else on the page waits for it."""
        if not self.dials:
            return
        drawn, deadline = self.edition.drawn, time.thread_time() + STOCKING_SECONDS
        for at, values in positions(self.dials).items():
            if at not in drawn and time.thread_time() < deadline:
                drawn[at] = self.draw(*values).to_json()
        # As bytes, which Streamlit does not parse, and sends again only if they have changed.
        text = "\n".join([self.name, self.edition.id, stock(dict(drawn))])
        _mount(f"stock-{self.name}", text.encode())


def live(
    name: str,
    dials: Sequence[Dial],
    draw: Callable[..., Stop],
    write: Callable[..., object],
    *,
    owner: object,
    settings: Hashable = (),
    is_clickable: bool = False,
) -> Live:
    """A chart that follows its dials in the browser.

    `draw` takes a value for each dial, and so does `write`, which is called when the hand stops.
    The stops are remembered on `owner`, the immutable thing that they are drawn from, by
    `settings`: everything else that `draw` depends on, apart from the dials.
    """
    key, edition = f"chart-{name}", _edition(owner, name, settings)
    store, offered = session.weakly(key, write), positions(dials)

    def last_move() -> dict[str, Any]:
        return st.session_state.get(key, {}).get("moved") or {"at": None, "time": 0}

    def moved() -> None:
        if values := offered.get(last_move()["at"]):
            store(*values)

    data = {"name": name, "edition": edition.id, "heard": last_move()["time"]}
    data |= {"isClickable": is_clickable} | opening(dials, draw(*(dial.value for dial in dials)))
    click = _mount(key, data, on_moved_change=moved, on_click_change=lambda: None).get("click")
    # A click can arrive together with a change that takes away what was clicked.
    is_on_show = click and (click["edition"], click["at"]) == (edition.id, data["at"])
    return Live(name, dials, draw, edition, click["mark"] if is_on_show else None)


def binned_chart(
    study: Study, name: str, draw: Callable[[Evaluation], Stop], settings: Hashable
) -> Live:
    """A chart of the study's bins, under the dials that change them for every page."""
    return live(
        name,
        binning_dials(study.table),
        lambda *position: draw(rebinned(study.evaluation, *position)),
        lambda n_bins, scheme: session.edit(bins=n_bins, scheme=scheme),
        owner=study.view,
        settings=(settings, study.binning.closed),
        is_clickable=True,
    )
