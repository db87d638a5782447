"""What MkDocs needs to build pages that are written to be read in the repository."""

import html
import posixpath
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
OUTSIDE_DOCS = (
    "README.md",
    "benchmarks/README.md",
    "examples/quickstart.ipynb",
    "sample_data/README.md",
)


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in OUTSIDE_DOCS:
        files.append(File.generated(config, path, abs_src_path=str(ROOT / path)))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """The site has no docs/ folder, so links into and out of it move by one level."""
    on_site = posixpath.dirname(page.file.src_uri) or "."
    in_repository = on_site if page.file.src_uri in OUTSIDE_DOCS else f"docs/{on_site}"

    def moved(link: re.Match[str]) -> str:
        target = posixpath.normpath(f"{in_repository}/{link[0]}").removeprefix("docs/")
        return posixpath.relpath(target, on_site)

    return re.sub(r"(?<=\]\()(?!http)[^)#]+", moved, markdown)


def on_page_content(content: str, **_: object) -> str:
    """Formulas become MathML, which browsers draw with no script or font from another host."""

    def as_mathml(formula: re.Match[str]) -> str:
        display = "block" if formula[1] == "div" else "inline"
        return convert(html.unescape(formula[2]), display=display)

    return re.sub(r'<(span|div) class="arithmatex">(.*?)</\1>', as_mathml, content, flags=re.S)
