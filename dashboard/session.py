"""One browser tab: its `Analysis`, and how each page is laid out. Nothing else is state.

The address is read once, when the tab opens, and from then on only mirrors these. So Back changes
the page and keeps the settings.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import streamlit as st

from calibcore.analysis import Analysis, Study
from calibcore.analysis.settings import SETTINGS
from calibcore.analysis.text import AUTHORED, Query, as_texts, is_setting, to_query, with_query
from calibcore.errors import InputError
from calibcore.reading import RawFile, parse
from dashboard.navigation import WITHOUT_DATA, script_of
from dashboard.samples import SAMPLES
from dashboard.server import COOKIE
from dashboard.store import STORE, Project, Visitor, release_memory

OPENING = "opened"

_DATA = "data"


@dataclass
class Tab:
    token: str
    """The browser's cookie, which a link does not carry."""
    page: str
    data: str = ""
    """The key of a project, which may have been freed since."""
    previous: str | None = None
    analysis: Analysis = field(default_factory=Analysis)
    layouts: dict[tuple[str, str], Query] = field(default_factory=dict)
    """Open tabs, chosen rows and the like, by project and page."""
    notice: str = ""
    """Why the last change was not made."""
    news: list[str] = field(default_factory=list)
    """What the last upload did to the settings."""
    id: str = field(default_factory=lambda: secrets.token_hex(4))

    def layout(self, page: str | None = None) -> Query:
        page = page or self.page
        return self.layouts.setdefault(("" if page == WITHOUT_DATA else self.data, page), {})


def tab() -> Tab:
    return st.session_state["tab"]


def visitor() -> Visitor:
    return STORE.visitor(tab().token)


def project(key: str | None = None) -> Project | None:
    """The one on show, by default. None for an upload that this browser does not have."""
    key, projects = key or tab().data, visitor().projects
    if key not in projects and (bundled := _bundled(key)):
        # Results are remembered on a file, and one visitor's may refer to their uploads.
        files = {name: replace(file) for name, file in bundled.files.items()}
        projects[key] = Project(files, bundled.analysis, key, is_upload=False)
    return projects.get(key)


def _bundled(key: str) -> Study | None:
    if key not in SAMPLES:
        return STORE.opening if key == OPENING else None
    sample = SAMPLES[key]
    paths = list(filter(None, (sample.path, sample.target_path)))
    files = {p.name: parse(RawFile(p.name, p.read_bytes()), keep_text=True) for p in paths}
    return Study(_implied_by(key), files)


def _implied_by(key: str) -> Analysis:
    """What a link need not spell out."""
    if sample := SAMPLES.get(key):
        return Analysis((sample.file,), target=(sample.target,) if sample.target else ())
    return Analysis()


def current() -> Study:
    held = project()
    return held.study(tab().analysis) if held else Study(tab().analysis, {})


def edit(**changes: Any) -> None:
    """Set fields of the `Analysis`. Any other name is part of this page's layout."""
    _edit(tab().page, changes)


def _edit(page: str, changes: dict[str, Any]) -> None:
    settings = {name: value for name, value in changes.items() if name in SETTINGS}
    tab().layout(page).update({n: as_texts(v) for n, v in changes.items() if n not in settings})
    try:
        adopt(tab().analysis.edited(**settings))
    except InputError as error:
        tab().notice = str(error)


def adopt(analysis: Analysis) -> None:
    tab().analysis = analysis
    if held := project():
        held.analysis = analysis


def go_to(page: str, **changes: Any) -> NoReturn:
    """Open another page, after `edit` as if from there. Not for use in a callback."""
    _edit(page, changes)
    st.switch_page(script_of(page))


def show(key: str) -> None:
    """Turn to another sample or upload, with the settings that it was left with."""
    state, held = tab(), project(key)
    if key != state.data:
        state.previous, state.data = state.data, key
    state.analysis = held.analysis if held else Analysis()


def first_data() -> str:
    return OPENING if STORE.opening else next(iter(SAMPLES))


def forget_waiting() -> None:
    visitor().waiting = None


def remove_data() -> None:
    visitor().projects.clear()
    forget_waiting()
    tab().layouts.clear()
    show(first_data())
    release_memory()


def begin_run(page: str) -> None:
    if "tab" not in st.session_state:
        token = st.context.cookies.get(COOKIE)
        st.session_state["tab"] = Tab(
            token if isinstance(token, str) else secrets.token_hex(), page
        )
        _follow_link(_query())
    state = tab()
    state.page = page
    if held := project():
        held.used_at, visitor().latest = time.monotonic(), held.key
    own, implied = to_query(state.analysis), to_query(_implied_by(state.data))
    query = {_DATA: [state.data]} | {key: [""] for key in implied if key not in own}
    query |= {key: texts for key, texts in own.items() if texts != implied.get(key)}
    query = ({} if page == WITHOUT_DATA else query) | state.layout()
    if query != _query():
        st.query_params.from_dict(query)


def _query() -> Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _follow_link(query: Query) -> None:
    """A link that names no data opens on what this browser last looked at."""
    state, is_whole = tab(), _DATA in query
    latest = visitor().latest
    key = query.pop(_DATA)[-1] if is_whole else latest if latest and project(latest) else ""
    show(key or first_data())
    settings = {key: query.pop(key) for key in list(query) if is_setting(key)}
    state.layout().update(query)
    base = state.analysis
    if is_whole:
        base = _implied_by(key).edited(
            **{name: base.setting(name) for name in ("files", *AUTHORED)}
        )
    try:
        adopt(with_query(base, settings))
    except InputError as error:
        state.notice = f"The link's settings were not applied. {error}"


def weakly(key: str, callback: Callable[..., Any]) -> Callable[..., Any]:
    """A callback for Streamlit to hold, which does not keep the data alive."""
    held = project()
    if held is None or not held.is_upload:
        return callback
    screen, token, data = (tab().id, tab().page), tab().token, held.key
    held.callbacks_of(screen)[key] = callback

    def call(*args: Any) -> Any:
        holder = STORE.visitor(token).projects.get(data)
        found = holder.callbacks_of(screen).get(key) if holder else None
        return found(*args) if found else None

    return call
