"""Time the app in Chromium, from 1,000 rows to 10 million, and watch the server's memory.

python -m benchmarks.browser [start] [slider] [sizes] [pages] [creep] [visitors]
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, sync_playwright

import calibcore as cc
from benchmarks import inputs
from tests.browser.driver import TIMEOUT_MS, App

SIZES = ("1,000", "1,000,000", "10,000,000", "50,000 × 1,000")
CLUSTERED = " from 100,000 patients"
PAGES = ("Bins", "Breakdown", "Recalibrate", "Decisions", "Shift", "Learn", "Report", "Overview")
PRODUCT = "calibcore", "--no-browser", "--port"
BARE = (
    *("streamlit", "run", str(Path(__file__).with_name("bare_app.py"))),
    *("--server.address=127.0.0.1", "--server.headless=true", "--logger.level=warning"),
    "--browser.gatherUsageStats=false",
)
STEP, JUMP = ("ArrowRight", "ArrowLeft"), ("PageUp", "PageDown")
SCRATCH = tempfile.TemporaryDirectory()

# Both clocks run inside the page, from the input event to the change that a person would see.
_NEXT_REDRAW = """() => { window.redrawn = new Promise(done => {
    let start;
    const bars = () => [...document.querySelectorAll('.js-plotly-plot .trace.bars path')]
        .map(bar => bar.getAttribute('d')).join();
    const before = bars();
    addEventListener('keydown', key => start = key.timeStamp, {once: true, capture: true});
    // A message sent from a frame's callback arrives once that frame has been painted.
    const {port1, port2} = new MessageChannel();
    port1.onmessage = () => done(performance.now() - start);
    const look = () =>
        bars() && bars() !== before ? port2.postMessage(0) : requestAnimationFrame(look);
    requestAnimationFrame(look);
}); }"""
_NEXT_ANSWER = """() => { window.answered = new Promise(done => {
    let start;
    const signs = '.answer, .sentence, h1, h2, h3, iframe,'
        + '[data-testid=stSpinner], [data-testid=stProgress]';
    const shown = () => [...document.querySelector('[data-testid=stMain]').querySelectorAll(signs)]
        .map(node => node.tagName + node.textContent);
    const before = shown();
    addEventListener('click', () => start = performance.now(), {once: true, capture: true});
    const watch = new MutationObserver(() => {
        if (shown().every(text => before.includes(text))) return;
        watch.disconnect();
        done(performance.now() - start);
    });
    watch.observe(document.body, {childList: true, subtree: true, characterData: true});
}); }"""


@cache
def file_of(size: str, seed: int = 0) -> Path:
    rows, *classes = map(int, size.removesuffix(CLUSTERED).replace(",", "").split(" × "))
    path = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / f"{rows}-{seed}.{'npz' if classes else 'csv'}"
    if classes:
        labels, logits = inputs.multiclass(rows, classes[0], seed)
        np.savez(path, labels=labels, logits=logits)
    else:
        ids = {"patient_id": np.arange(rows) // 10} if size.endswith(CLUSTERED) else {}
        inputs.write_csv(inputs.binary_table(rows, seed).assign(**ids), path)
    return path


@contextmanager
def serving(*command: str) -> Iterator[tuple[str, psutil.Process]]:
    """`command` ends in the option that takes a port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [*command, str(port)], cwd=SCRATCH.name, stdout=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(3_000):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}", psutil.Process(server.pid)
        finally:
            server.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-headless-shell")
        )


def visit(browser: Browser, url: str) -> App:
    return App(browser.new_page(viewport={"width": 1280, "height": 800}), url).open()


@contextmanager
def product() -> Iterator[tuple[App, psutil.Process]]:
    with serving(*PRODUCT) as (url, server), chromium() as browser:
        yield visit(browser, url), server


def upload(app: App, path: Path) -> float:
    start = time.perf_counter()
    app.upload(path)
    return time.perf_counter() - start


def slider_ms(app: App, steps: int = 24, keys: Sequence[str] = STEP) -> float:
    """The median time from a key to the painted chart, on the way out and back."""
    slider, times = app.page.get_by_role("slider", name="Bins").first, []
    slider.focus()
    for step in range(steps):
        app.page.evaluate(_NEXT_REDRAW)
        with app.rerunning():
            app.page.keyboard.press(keys[2 * step // steps])
            times.append(app.page.evaluate("window.redrawn"))
    return statistics.median(times)


def peak_mb(server: psutil.Process) -> float:
    """From Linux's own high-water mark, which no sampling can miss."""
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def start() -> None:
    """From the command to the first bar on screen, in a browser that is open but has no cache.

    RELEASED names the folder of another version's source, to take its turns too.
    """
    commands = {"Bare": (*BARE, "--server.port"), "calibcore": PRODUCT}
    if folder := os.environ.get("RELEASED"):
        commands["Released"] = "env", f"PYTHONPATH={folder}", *PRODUCT
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    with chromium() as browser:
        for _ in range(7):
            for name, command in commands.items():
                with browser.new_page() as page:
                    page.set_default_timeout(TIMEOUT_MS)
                    began = time.perf_counter()
                    with serving(*command) as (url, _):
                        page.goto(url, wait_until="commit")
                        page.wait_for_function("document.querySelector('.trace.bars .point')")
                        seconds[name].append(time.perf_counter() - began)
    ours = seconds.pop("calibcore")
    print(f"calibcore: {np.median(ours):.2f} s to the first chart")
    for name, times in seconds.items():
        ratios = np.sort(np.divide(ours, times)).round(2)
        print(f"{name}: {np.median(times):.2f} s to the first chart. Ours to it, by turn:", *ratios)


def slider() -> None:
    """On a small and a large file, in turns with a bare app that also collects no garbage.

    A step finds its stop drawn ahead. A jump, like a quick drag, waits for Plotly.
    """
    command = *BARE, "--runner.postScriptGC=false", "--server.port"
    print("| Rows | Move | Bare | calibcore | Ratio | Range over the turns |\n" + "|---" * 6 + "|")
    with serving(*command) as (url, _), serving(*PRODUCT) as (ours, _), chromium() as browser:
        bare, app = visit(browser, url), visit(browser, ours)
        bare.page.wait_for_selector(".trace.bars .point", state="attached")
        for size in ("1,000", "10,000,000"):
            upload(app, file_of(size))
            turns = [
                (slider_ms(bare, 6), slider_ms(app, 6), slider_ms(app, 2, JUMP)) for _ in range(7)
            ]
            theirs, *moves = np.transpose(turns[1:])
            for move, ms in zip(("Step", "Jump"), moves, strict=True):
                low, ratio, high = np.quantile(ms / theirs, [0, 0.5, 1])
                times = f"{np.median(theirs):.0f} ms | {np.median(ms):.0f} ms"
                print(f"| {size} | {move} | {times} | {ratio:.2f} | {low:.2f} to {high:.2f} |")


def sizes() -> None:
    print("| Rows | Upload to page | Peak memory |\n" + "|---" * 3 + "|")
    for size in (*SIZES, f"1,000,000{CLUSTERED}"):
        with product() as (app, server):
            seconds = upload(app, file_of(size))
            print(f"| {size} | {seconds:.1f} s | {peak_mb(server):.0f} MB |")


def pages() -> None:
    print("| Answer or progress / done, s | " + " | ".join(PAGES) + " | Peak memory |")
    print("|---" * (len(PAGES) + 2) + "|")
    for size in SIZES:
        with product() as (app, server):
            upload(app, file_of(size))
            cells = []
            for title in PAGES:
                app.page.evaluate(_NEXT_ANSWER)
                start = time.perf_counter()
                app.go_to(title)
                done = time.perf_counter() - start
                cells.append(f"{app.page.evaluate('window.answered') / 1000:.1f} / {done:.1f}")
                for tab in app.main.get_by_role("tab").all_inner_texts():
                    app.tab(tab)
            print(f"| {size} | {' | '.join(cells)} | {peak_mb(server):.0f} MB |", flush=True)


def creep() -> None:
    with product() as (app, server):
        held = []
        for turn in range(20):
            upload(app, file_of("1,000,000", turn % 2))
            slider_ms(app, steps=10)
            held.append(f"{server.memory_info().rss / 2**20:.0f}")
        print("MB held after each upload of 1,000,000 rows and 10 slider moves:", *held)


def visitors() -> None:
    paths = [file_of("100,000", seed) for seed in range(5)]

    def sees_own_answers(path: Path) -> bool:
        (model,) = cc.read(path).models.values()
        with chromium() as browser:
            app = visit(browser, url)
            upload(app, path)
            seen = [app.step_bins("ArrowRight").figure("MCE") for _ in range(5)]
        return seen == [f"{cc.bin_table(model, n_bins=n).mce:.2%}" for n in range(16, 21)]

    with serving(*PRODUCT) as (url, _), ThreadPoolExecutor(5) as pool:
        print(
            f"{sum(pool.map(sees_own_answers, paths))} of 5 visitors at once saw their own answers."
        )


PARTS: dict[str, Callable[[], None]] = {
    f.__name__: f for f in (start, slider, sizes, pages, creep, visitors)
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
