"""The installed `calibcore` command, served on loopback and driven by Chromium."""

import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager

import pytest

from tests.browser.driver import TIMEOUT_MS, App

BROWSERS = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Pages live too briefly to repay these.
    "--disable-gpu",
    "--js-flags=--no-turbofan --no-maglev",
]
_WITHOUT_STOPS = """
from calibcore.cli import main
from dashboard import charts
charts.STOCKING_SECONDS = 0
main()
"""


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def serving(folder, *arguments, command=None, **pipes):
    """CALIBCORE names another install's command to test instead."""
    command = command or [shutil.which("calibcore", path=sysconfig.get_path("scripts"))]
    command = [os.environ["CALIBCORE"]] if "CALIBCORE" in os.environ else command
    words = [*command, "--port", "0", "--no-browser", *arguments]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True, **pipes) as server:
        try:
            yield next(word for line in server.stdout for word in line.split() if "://" in word)
        finally:
            server.kill()


@pytest.fixture(scope="session")
def installed_command(browser, tmp_path_factory):
    """Its address, started in an empty folder. A test that asks for this gets its visitors here."""
    with serving(tmp_path_factory.mktemp("elsewhere")) as url:
        yield url


@pytest.fixture(scope="session")
def quick_server(browser, tmp_path_factory):
    """It draws no stops ahead of a slider, which would add a second to most steps of a test."""
    command = [sys.executable, "-c", _WITHOUT_STOPS]
    with serving(tmp_path_factory.mktemp("elsewhere"), command=command) as url:
        yield url


@pytest.fixture
def server_url(request):
    is_asked_for = "installed_command" in request.fixturenames
    return request.getfixturevalue("installed_command" if is_asked_for else "quick_server")


@pytest.fixture
def saved(tmp_path):
    """Writes text or a data frame to a file of that name."""

    def save(name, content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def spare_pages():
    """Kept between tests, as a new page takes three times as long to compile the app's scripts."""
    return []


@pytest.fixture
def new_visitor(browser, server_url, spare_pages):
    """Each call gives a separate visitor. None of them may ask for anything off this machine.

    Options are those of Playwright's `new_context`, and cost a page of their own.
    """
    apps, outside = [], []

    def note(request):
        if request.url.startswith("http") and not request.url.startswith("http://127.0.0.1:"):
            outside.append(request.url)

    def new_page(**options):
        return browser.new_context(reduced_motion="reduce", **options).new_page()

    def visitor(width=1280, height=800, **options):
        page = spare_pages.pop() if spare_pages and not options else new_page(**options)
        page.set_viewport_size({"width": width, "height": height})
        page.on("requestfailed", note)
        apps.append((App(page, server_url), options))
        return apps[-1][0]

    yield visitor
    for app, options in reversed(apps):
        if options:
            app.page.context.close()
        else:
            app.page.remove_listener("requestfailed", note)
            spare_pages.append(app.leave())
    assert not outside


@pytest.fixture
def app(new_visitor):
    return new_visitor().open()
