"""Someone who knows a generated file: they open it, answer the reader, and judge the result."""

from dataclasses import dataclass
from typing import NamedTuple

import calibcore as cc
from calibcore.reading import Ambiguity
from tests.generated.files import GeneratedFile
from tests.generated.truths import CALIBRATED

_MOST_QUESTIONS = 4


class Score(NamedTuple):
    """Each is None where the file's truth gives no occasion for it."""

    false_verdict: bool | None
    false_finding: bool | None
    needless_advice: bool | None
    fault_found: bool | None


@dataclass(frozen=True, eq=False)
class Opened:
    file: GeneratedFile
    options: dict
    """Those given unasked, and the answers."""
    questions: tuple[str, ...]
    audit: cc.Audit
    results: dict

    @property
    def model(self):
        return judged_model(self.file, self.results)

    def score(self):
        truth, verdict = self.file.truth, self.model["verdict"]
        named = [(each["column"], *each["where"]) for each in self.model["findings"]]
        if truth is CALIBRATED:
            is_advised = self.audit.recalibration.recommended != "none"
            return Score(verdict["miscalibrated"], bool(named), is_advised, None)
        if truth.column is None:
            # A model that is wrong everywhere is also wrong for each class.
            parts = [each for each in self.model["findings"] if each["kind"] != "class"]
            return Score(None, bool(parts), None, verdict["miscalibrated"])
        return Score(None, None, None, any(truth.column in columns for columns in named))


def judged_model(file, results):
    """Its entry in the JSON. A model with a column for each class has a name of its own."""
    models = [each for each in results["models"] if each.get("task") == file.options.get("task")]
    return next(each for each in models if file.scores[1:] or each["name"] == file.scores[0])


def opened(file, path):
    """Save the file, and open it with only the options that no file can show."""
    file.table.to_csv(path, index=False)
    options, questions = dict(file.options), []
    if "several models" in file.entries:
        options["model"] = file.scores[0]
    while True:
        try:
            audit = cc.audit(path, **options)
            return Opened(file, options, tuple(questions), audit, audit.to_dict())
        except Ambiguity as question:
            questions.append(question.question)
            if len(questions) > _MOST_QUESTIONS:
                raise
            options |= _answer(question, file.known)


def _answer(question, known):
    """The offered answer that is true, or else everything that the user knows."""
    for answer in question.answers:
        if all(_texts(value) == _texts(known.get(key)) for key, value in answer.changes.items()):
            return {key: known[key] for key in answer.changes}
    return known


def _texts(value):
    return list(map(str, value if isinstance(value, list | tuple) else [value]))
