"""The pages, in order, and the script in `views/` that draws each."""

from pathlib import Path

PAGES = ("Overview", "Bins", "Breakdown", "Recalibrate", "Decisions", "Shift", "Learn", "Report")
WITHOUT_DATA = "Learn"
"""The page that brings its own."""


def script_of(title: str) -> Path:
    folder = Path(__file__).with_name("views") / title.lower()
    return folder / "page.py" if folder.is_dir() else folder.with_suffix(".py")
