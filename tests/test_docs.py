"""The manual's examples run and print what it quotes, and its links lead somewhere."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import calibcore as cc
from calibcore.cli import build_parser, main

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "benchmarks" / "README.md", *MANUAL]


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    """Python blocks and `calibcore` commands, in the order that a reader meets them."""
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", text_of(page), re.M | re.S):
        if language == "python":
            yield language, block
        else:
            for line in re.findall(r"^calibcore .*", block.replace("\\\n", " "), re.M):
                yield language, line


def run(line, capsys):
    command, _, redirected = line.partition(" > ")
    status = main(shlex.split(command, comments=True)[1:])
    assert status == (1 if line.endswith("# exits with 1") else 0), line
    printed = capsys.readouterr().out
    if redirected:
        Path(redirected).write_text(printed, encoding="utf-8")
    return printed


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run_and_print_what_is_quoted(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    names, printed = {"__name__": "__main__"}, ""
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            printed += run(code, capsys)
    for quotation in re.findall(r"^> (.*)", text_of(page), re.M):
        assert quotation in " ".join(printed.split())


def test_the_saved_files_that_it_shows_open(tmp_path):
    def saved(name):
        shown = re.search(r"```json\n(.*?)```", text_of(ROOT / "docs/reference" / name), re.S)[1]
        (tmp_path / name).write_text(shown, encoding="utf-8")
        return tmp_path / name, json.loads(shown)

    path, fields = saved("shipping.md")
    assert cc.load_recalibrator(path).method == fields["method"]
    path, fields = saved("command-line.md")
    (tmp_path / "july.csv").write_text("site,label,prob\nnorth,churn,0.9\nnorth,stay,0.2\n")
    (model,) = cc.audit(tmp_path / "july.csv", analysis=path).to_dict()["models"]
    assert len(model["bins"]) == fields["bins"]


def test_it_names_every_flag_and_no_other(capsys):
    for command in ("evaluate", "recalibrate", "apply", "export", "report", "--help"):
        with pytest.raises(SystemExit):
            build_parser().parse_args([command, "--help"])
    flag = r"(?<![\w-])--[a-z][a-z_-]*[a-z]"
    offered = set(re.findall(rf"^  (?:-\w.*?, )?({flag})", capsys.readouterr().out, re.M))
    named = set(re.findall(flag, "".join(map(text_of, MANUAL))))
    assert offered - named == {"--output"}  # It is always written as -o.
    assert named - offered <= {"--log_samples", "--strict"}  # Those of other programs.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
