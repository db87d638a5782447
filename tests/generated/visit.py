"""One generated file on every surface. Each is produced once, when a check first asks for it."""

import json
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import calibcore as cc
from tests.generated.files import GeneratedFile
from tests.generated.surfaces import Refused, flags, read_report, run
from tests.generated.user import opened

_REPORT_SETTINGS = {"threshold": 0.2, "target_accuracy": 0.9, "title": "Q3 'review' = done"}
_METHODS = ("temperature", "platt", "isotonic", "histogram")


@dataclass(eq=False)
class Visit:
    file: GeneratedFile
    folder: Path

    @property
    def path(self):
        return self.folder / "predictions.csv"

    @cached_property
    def opened(self):
        return opened(self.file, self.path)

    @property
    def model(self):
        """The judged model's entry in the library's results."""
        return self.opened.model

    @property
    def evaluation(self):
        return self.opened.audit.evaluations[self.model["name"]]

    @cached_property
    def methods(self):
        """The library's table of recalibrators."""
        binning = self.evaluation.table.binning
        return self.opened.audit.recalibration.to_frame(self.model["view"], binning)

    def evaluate(self, *words):
        return run("evaluate", self.path, *flags(self.opened.options, without=["model"]), *words)

    @cached_property
    def json(self):
        return json.loads(self.evaluate("--json"))

    @cached_property
    def terminal(self):
        """What `evaluate` prints, from the judged model's heading on."""
        text = "\n" + self.evaluate()
        return text[text.index(f"\n{self.model['name']} (") :]

    @cached_property
    def report(self):
        settings = _REPORT_SETTINGS if self.file.seed % 2 else {}
        with chdir(self.folder):
            audit = cc.audit(self.path.name, **self.opened.options, **settings)
            return read_report(audit.report("library.html"))

    @cached_property
    def map(self):
        """The recommended map or, where there is none, one of a method that the seed picks."""
        path = self.folder / "map.json"
        command = "recalibrate", self.path, *flags(self.opened.options), "--save", path
        if self.opened.audit.recalibration.recommended == "none":
            try:
                run(*command, "--method", _METHODS[self.file.seed % len(_METHODS)])
            except Refused:  # Few rows may have no finite optimum.
                run(*command)
        else:
            run(*command)
        return path
