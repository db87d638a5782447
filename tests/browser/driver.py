"""What a person does in the app, for tests and benchmarks."""

import os
import time
from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from calibcore.display.escaping import code_span

TIMEOUT_MS = int(os.environ.get("BROWSER_TIMEOUT_MS", 60_000))

_IDLE = """() => document.querySelector('[data-testid="stApp"]')
    ?.getAttribute('data-test-script-state') === 'notRunning'
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
    && [...document.querySelectorAll('[class*="st-key-chart-"]')]
        .every(chart => chart.querySelector('.main-svg'))"""
_NEXT_FRAME = "new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))"


class App:
    """Follows the page's own messages, to know when the server has answered every request."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        page.set_default_timeout(TIMEOUT_MS)
        self.main, self.sidebar = page.get_by_test_id("stMain"), page.get_by_test_id("stSidebar")
        self._requests, self._stage = 0, "finished"
        page.on("websocket", self._follow)

    def _follow(self, socket):
        def sent(frame):
            if BackMsg.FromString(frame).HasField("rerun_script"):
                self._requests, self._stage = self._requests + 1, "asked"

        def received(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("new_session"):
                self._stage = "running"
            elif message.HasField("script_finished") and self._stage == "running":
                is_early = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
                self._stage = "asked" if is_early else "finished"

        socket.on("framesent", sent)
        socket.on("framereceived", received)

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not condition():
            assert time.monotonic() < deadline, "The page never got there."
            self.page.wait_for_timeout(25)

    @contextmanager
    def rerunning(self):
        """Around an action that must reach the server."""
        before = self._requests
        yield
        self.until(lambda: self._requests > before)
        self.settle()

    def open(self, path=""):
        with self.rerunning():
            self.page.goto(f"{self.url}/{path}")
        return self

    def reload(self):
        with self.rerunning():
            self.page.reload()
        return self

    def back(self):
        with self.rerunning():
            self.page.go_back()
        return self

    def leave(self):
        """Returns the page, as a stranger's."""
        page = self.page
        page.remove_listener("websocket", self._follow)
        page.evaluate("try { localStorage.clear(); sessionStorage.clear() } catch {}")
        page.goto("about:blank")
        page.emulate_media(color_scheme="light", media="null")
        page.context.clear_cookies()
        for other in set(page.context.pages) - {page}:
            other.close()
        return page

    def settle(self):
        self.page.evaluate(_NEXT_FRAME)
        self.until(lambda: self.page.evaluate(_IDLE) and self._stage == "finished")
        assert self.page.get_by_test_id("stException").count() == 0
        return self

    def go_to(self, title):
        with self.rerunning():
            self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        return self

    def tab(self, title):
        self.page.get_by_role("tab", name=title).click()
        return self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        return self.settle()

    def more_settings(self):
        """A list that is opened while the expander still grows is closed again."""
        expander = self.sidebar.locator("details").filter(has_text="More settings")
        expander.get_by_text("More settings").click()
        self.until(lambda: expander.evaluate("it => it.open && !it.style.height"))
        return self.settle()

    def upload(self, *paths, within=None):
        """Into the sidebar's drop zone, by default. It is replaced once its files are read."""
        zone = (within or self.sidebar).locator("input[type=file]").first.element_handle()
        with self.rerunning():
            zone.set_input_files(paths)
        self.until(lambda: not zone.evaluate("zone => zone.isConnected"))
        return self.settle()

    def choose(self, label, option):
        """In a list of one choice or of several."""
        boxes = self.page.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
        title = self.page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True)
        box = boxes.filter(has=title).first.locator("input")
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def role_of(self, column):
        return self.page.get_by_role("combobox", name=f"Role of {code_span(column)}", exact=True)

    def give_role(self, column, role):
        """In the table of columns, by keyboard."""
        with self.rerunning():
            self.role_of(column).fill(role)
            self.page.get_by_role("option", name=role, exact=True).wait_for()
            self.page.keyboard.press("Enter")
        return self

    def type_in(self, label, text):
        with self.rerunning():
            self.page.get_by_role("textbox", name=label).fill(text)
            self.page.keyboard.press("Enter")
        return self

    def filter_by(self, column, value):
        self.press("Filter").choose("Keep rows by", column)
        self.page.get_by_text("Keep rows by").click()
        self.choose(column, value).page.get_by_text("Keep rows by").click()
        return self.close_menu()

    def close_menu(self):
        self.page.keyboard.press("Escape")
        self.page.get_by_test_id("stPopoverBody").wait_for(state="hidden")
        return self.settle()

    def step_bins(self, key):
        with self.rerunning():
            self.page.get_by_role("slider", name="Bins").first.press(key)
        return self

    def equal_mass(self):
        with self.rerunning():
            self.page.get_by_role("radio", name="Equal mass").check()
        return self

    def click_mark(self, chart, trace, index):
        """Click the `index`th bar or dot of a chart's `trace`th trace of that type."""
        plot = self.page.locator(f".st-key-chart-{chart}")
        mark = plot.locator(".trace").nth(trace).locator(".point").nth(index)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x, y, steps=3)
        plot.locator(".hovertext").first.wait_for()
        with self.rerunning():
            self.page.mouse.click(x, y)
        return self

    def figure(self, label):
        metrics = self.page.locator("[data-testid=stMetric], .chart-numbers > div")
        metric = metrics.filter(has=self.page.get_by_text(label, exact=True)).first
        return metric.locator("[data-testid=stMetricValue], dt + dd").inner_text()

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path().read_bytes()

    def saved_analysis(self):
        return self.download(self.sidebar.get_by_role("button", name="Save analysis"))

    @property
    def subject(self):
        """The line at the top of the page."""
        return self.main.locator(".st-key-top .sentence").last.inner_text()

    @property
    def text(self):
        return self.main.inner_text()
