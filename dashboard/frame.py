"""What surrounds every page: navigation, the sidebar and the line at the top."""

from pathlib import Path

import streamlit as st

from calibcore.display.theme import CHART_STYLE
from calibcore.errors import CalibcoreError
from dashboard import charts, problems, session
from dashboard.data import panel
from dashboard.navigation import PAGES, WITHOUT_DATA, script_of
from dashboard.sidebar import shared_settings

ASSETS = Path(__file__).with_name("assets")


def draw() -> None:
    st.set_page_config(page_title="calibcore", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"))
    st.html(ASSETS / "app.css")
    st.html(f"<style>{CHART_STYLE}</style>")
    script = (ASSETS / "app.js").read_text(encoding="utf-8")
    st.html(f"<script>{script}\n{charts.plotly_loader()}</script>", unsafe_allow_javascript=True)
    pages = [st.Page(script_of(title), title=title, url_path=title.lower()) for title in PAGES]
    page = st.navigation(pages, position="top")
    session.begin_run(page.title)
    if page.title == WITHOUT_DATA:
        page.run()
        return

    with st.sidebar:
        if is_readable := panel.data_panel():
            shared_settings()
        panel.keeping()
    with st.container(key="top"):
        problems.notice()
        panel.top_line()
    if not is_readable:
        problems.unreadable()
        return
    try:
        page.run()
    except CalibcoreError as error:
        problems.cannot_show(error)
