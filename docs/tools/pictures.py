"""Retake the manual's pictures from the running dashboard. It needs the `test` extra and Chromium.

python -m docs.tools.pictures
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.conftest import BROWSERS, FLAGS, serving
from tests.browser.driver import App

DOCS = Path(__file__).resolve().parents[1]
WIDTH = 1280
PICTURES = {
    "overview.png": ("?data=digits", 800),
    "guide/review.png": ("breakdown?data=digits&by=Findings", 700),
    "guide/language-model.png": ("decisions?data=llm&target_accuracy=0.8", 900),
    "guide/clinical-risk.png": (
        "decisions?data=cohort&follow_up=years&horizon=5&threshold=0.2",
        800,
    ),
    "guide/ship.png": ("recalibrate?data=drift&where=date%3D..2024-09", 700),
    "guide/teach.png": ("learn?lesson=Noise", 640),
}
"""Each file's address in the dashboard, and its height."""


def main() -> None:
    chromium = next(filter(None, map(shutil.which, BROWSERS)))
    command = [sys.executable, "-m", "calibcore"]
    with serving(DOCS.parent, command=command) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        for name, (address, height) in PICTURES.items():
            size = {"width": WIDTH, "height": height}
            page = browser.new_page(viewport=size, reduced_motion="reduce")
            App(page, url).open(address)
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            # A palette makes the file a third of the size.
            picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(
                DOCS / name, optimize=True
            )
            page.close()


if __name__ == "__main__":
    main()
