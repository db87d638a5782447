"""The command line and the report, run in this process and read as a user would read them."""

import io
import re
from collections import defaultdict
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from html.parser import HTMLParser

from calibcore.cli import main


class Refused(AssertionError):
    """A command ended with a status other than 0."""


def run(*words):
    """What the command prints."""
    printed, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(printed), redirect_stderr(errors):
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
    if status:
        raise Refused(f"`{words[0]}` ended with {status}: {errors.getvalue()[-400:]}")
    return printed.getvalue()


def flags(options, without=()):
    """The library's keywords as the manual writes them for the command line."""
    words = []
    for name, value in options.items():
        values = value if isinstance(value, list) else [value]
        if name == "classes":
            values = [",".join(value)]
        if name == "where":
            values = [column.replace("=", r"\=") + f"={value[column]}" for column in value]
        words += [f"--{name.replace('_', '-')}={each}" for each in values if name not in without]
    return words


def plain(text):
    """On one line, and with the marks that a terminal may simplify."""
    return " ".join(text.translate(str.maketrans("“”−–", '""--')).split())


@dataclass
class Section:
    texts: list[str] = field(default_factory=list)
    tables: list[list[list[str]]] = field(default_factory=list)
    """Each table's rows, with its heading first."""


class _ReportReader(HTMLParser):
    BLOCKS = ("p", "li", "h2", "h3", "dd", "figcaption")

    def __init__(self):
        super().__init__()
        self.sections, self.key, self.words = defaultdict(Section), "", []

    def handle_starttag(self, tag, attributes):
        if tag == "section":
            self.key = dict(attributes)["id"]
        elif tag == "table":
            self.sections[self.key].tables.append([])
        elif tag == "tr":
            self.sections[self.key].tables[-1].append([])
        elif tag in (*self.BLOCKS, "th", "td"):
            self.words = []

    def handle_data(self, data):
        self.words.append(data)

    def handle_endtag(self, tag):
        text = " ".join("".join(self.words).split())
        if tag in ("th", "td"):
            self.sections[self.key].tables[-1][-1].append(text)
        elif tag in self.BLOCKS:
            self.sections[self.key].texts.append(text)


def read_report(path):
    """Its sections by their ids, without the charts."""
    page = path.read_text(encoding="utf-8")
    reader = _ReportReader()
    reader.feed(re.sub(r"(?s)<script.*?</script>", "", page[: page.rindex("</section>", 0)]))
    return dict(reader.sections)


def terminal_table(text):
    """The rows of the first table of measures. Its figures end under the ends of their headings."""
    lines = re.search(r"(?ms)^ +Measure .*?(?=\n\n|\Z)", text)[0].splitlines()
    ends = [match.end() for match in re.finditer(r"\S+( \S+)*", lines[0])][1:]
    rows = []
    for line in lines:
        name = re.match(r" +\S+( \S+)*", line)
        starts = [name.end(), *ends[:-1]]
        rows.append(
            [name[0].strip(), *(line[a:b].strip() for a, b in zip(starts, ends, strict=True))]
        )
    return rows
