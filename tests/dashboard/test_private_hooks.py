"""What the libraries do not promise. Each would otherwise stop working without a sign."""

import asyncio
import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import plotly.graph_objects as go
import pytest
import streamlit
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser
from streamlit import config
from streamlit.testing.v1 import AppTest

import calibcore
from calibcore.display.theme import figure
from dashboard import app as entry
from dashboard import server
from dashboard.launcher import server_settings

PACKAGES = [Path(module.__file__).parent for module in (server, calibcore)]


def text_in(folders, *patterns):
    paths = (path for folder in folders for each in patterns for path in folder.rglob(each))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def test_no_upload_is_spooled_to_disk(monkeypatch):
    async def upload():
        async def body():
            yield b'--x\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\n'
            yield b"0" * 3_000_000 + b"\r\n--x--\r\n"

        async with entry.lifespan(None):
            headers = Headers({"content-type": "multipart/form-data; boundary=x"})
            form = await MultiPartParser(headers, body()).parse()
        with form["f"].file as file:
            return type(file._file)

    monkeypatch.setattr(entry, "_in_the_background", lambda: None)
    with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop running on this thread.
        assert apart.submit(asyncio.run, upload()).result() is io.BytesIO


def test_an_upload_is_freed_once_it_is_read():
    def page():
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from dashboard.data.uploader import uploader

        def held():
            return sum(map(len, get_script_run_ctx().uploaded_file_mgr.file_storage.values()))

        st.session_state.kept = held()
        uploader("Upload", "mine", lambda files: st.session_state.update(read=files[0].name))
        st.file_uploader("Streamlit's own, which keeps its file")

    app = AppTest.from_function(page).run()
    for zone in app.file_uploader:
        file = "mine.csv", b"label,prob", "text/csv"
        zone.set_value([file] if zone.accept_multiple_files else file)
    app.run()
    assert (app.session_state.read, app.session_state.kept) == ("mine.csv", 1)


def test_streamlit_knows_every_setting_including_the_hidden_ones():
    known = config.get_config_options()
    for name in server_settings("127.0.0.1", 8501):
        assert not known[name].deprecated, name


def test_streamlit_still_writes_the_names_that_our_styles_and_scripts_select():
    selectors = r'data-testid="?(\w+)|[ .(,"]\.(st[A-Z]\w+)'
    ours = {"".join(found) for found in re.findall(selectors, text_in(PACKAGES, "*.css", "*.js"))}
    ours |= {"data-test-script-state", "notRunning", "st-key-"}
    theirs = text_in([Path(streamlit.__file__).with_name("static")], "*.js")
    assert {"stMain", "stDownloadButton"} <= ours
    assert ours <= set(re.findall(r"st-key-|\bst[A-Z]\w+|data-test-[\w-]+|notRunning", theirs))


def test_plotly_can_still_be_spared_its_validation():
    trace = {"type": "scatter", "mode": "no such mode"}
    assert figure([trace]).to_plotly_json()["data"] == [trace]
    with pytest.raises(ValueError, match="no such mode"):
        go.Figure([trace])
