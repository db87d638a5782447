"""Verdicts, findings, the comparison of models and the report, from one table."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from calibcore.analysis import Study
from calibcore.analysis.settings import SETTING_TYPES
from calibcore.analysis.tasks import every_model, results, task_rows
from calibcore.core.result import Displayable
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.finding import Finding
from calibcore.diagnostics.opening import leading_measures
from calibcore.errors import InputError
from calibcore.reading import Ambiguity
from calibcore.reading.formats.detection import FileLike
from calibcore.recalibration import Comparison


class _KeywordAmbiguity(Ambiguity):
    """Its message gives each answer as keywords."""

    def __str__(self) -> str:
        lines = [self.question]
        for answer in self.answers:
            keywords = ", ".join(f"{name}={value!r}" for name, value in answer.changes.items())
            lines.append(f"  {keywords}  ({answer.label})")
        return "\n".join(lines)


@contextmanager
def _advising_keywords() -> Iterator[None]:
    """Refusals name the command line's flags, which are keywords here."""

    def as_keyword(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"{name}=" if name in SETTING_TYPES else flag[0]

    try:
        yield
    except InputError as error:
        cause = re.sub(r"(?<= )--([a-z-]+)", as_keyword, error.cause)
        if isinstance(error, Ambiguity):
            raise _KeywordAmbiguity(cause, error.answers) from None
        raise InputError(cause) from None


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Displayable):
    """Every model in a table, checked. Made by `audit`.

    Attributes
    ----------
    evaluations : dict of str to Evaluation
        By model or, where there are several tasks, by task and model.
    findings : dict of str to tuple of Finding
        The classes, groups and periods at fault, under the same names.
    recalibration : Comparison or None
        The recalibrators compared for the chosen or first model. None for a single case.
    """

    study: Study
    with_thresholds: bool = False
    """Whether a target accuracy was given."""

    @cached_property
    def evaluations(self) -> dict[str, Evaluation]:
        studies, is_mixed = every_model(self.study), self.study.has_task_table
        return {each.title if is_mixed else each.model: each.evaluation for each in studies}

    @property
    def findings(self) -> dict[str, tuple[Finding, ...]]:
        return {name: evaluation.findings for name, evaluation in self.evaluations.items()}

    @property
    @_advising_keywords()
    def recalibration(self) -> Comparison | None:
        return self.study.comparison

    @property
    def summary(self) -> str:
        if len(self.evaluations) == 1:
            return self.study.evaluation.summary
        standings = Counter(each.assessment.standing for each in self.evaluations.values())
        tally = ", ".join(f"{standing}: {count}" for standing, count in standings.items())
        chosen = f"{self.study.title}: {self.study.evaluation.assessment.headline}"
        return f"{len(self.evaluations)} models ({tally}). {chosen}"

    def plot(self) -> Any:
        """The reliability diagram, with every model on it."""
        from calibcore.display.diagram.reliability import overlay_figure

        if len(self.evaluations) == 1:
            return self.study.evaluation.plot()
        return overlay_figure({name: each.table for name, each in self.evaluations.items()})

    def _repr_html_(self) -> str:
        chosen = self.study.evaluation._repr_html_()
        if self.study.has_task_table:
            from calibcore.display.overview.tasks import tasks_table

            return tasks_table(task_rows(self.study)).to_html(index=False, border=0)
        if len(self.evaluations) == 1:
            return chosen
        return f"{super()._repr_html_()}<h4>{html.escape(self.study.title)}</h4>{chosen}"

    def to_frame(self) -> pd.DataFrame:
        """A row for each model: its assessment, and the measures that suit the data."""
        keys = leading_measures(self.study.view)
        rows = (
            {"model": name, "n": each.predictions.n, "verdict": each.assessment.headline}
            | {"standing": each.assessment.standing, "action": each.assessment.action}
            | {"findings": len(each.findings)}
            | {key: each.metric(key).value for key in keys}
            for name, each in self.evaluations.items()
        )
        return pd.DataFrame(rows).set_index("model")

    def to_dict(self) -> dict[str, Any]:
        """What `calibcore evaluate --json` prints."""
        return results(self.study, every_model(self.study), with_thresholds=self.with_thresholds)

    def to_metrics(self) -> dict[str, float]:
        """Flat numbers, as in ``mlflow.log_metrics(audit.to_metrics())``.

        `needs_action` is 0 where the action is "use". With several models, keys start "MODEL/".
        """
        numbers: dict[str, float] = {}
        for title, model in zip(self.evaluations, self.to_dict()["models"], strict=True):
            own = {"n": model["n"], "findings": len(model["findings"])}
            own |= {key: model["verdict"][key] for key in ("miscalibrated", "p_value")}
            own["needs_action"] = model["verdict"]["action"] != "use"
            for key, estimate in model["metrics"].items():
                own[key] = estimate["value"]
                own |= {f"{key}_{end}": estimate[end] for end in ("low", "high", "noise")}
            prefix = f"{title}/" if len(self.evaluations) > 1 else ""
            numbers |= {prefix + k: float(value) for k, value in own.items() if value is not None}
        return numbers

    @_advising_keywords()
    def report(self, path: str | Path) -> Path:
        """Write the HTML report, and return its path."""
        from calibcore.cli.report import write_report

        write_report(self.study, str(path))
        return Path(path)


@_advising_keywords()
def audit(
    *data: FileLike,
    label: str | None = None,
    score: str | list[str] | None = None,
    model: str | None = None,
    tolerance: float | None = None,
    cluster: str | None = None,
    time: str | None = None,
    analysis: str | Path | None = None,
    **options: Any,
) -> Audit:
    """Check every model in a table: its verdict, and the classes, groups and periods that it fails.

    Parameters
    ----------
    *data : data frame or path
        A row for each prediction, with its outcome and any other columns. Give several for
        several models.
    label, score : str, optional
        The columns of outcomes and of scores, where their names do not show it.
    model : str, optional
        The model that the report and `recalibration` are about. By default the first.
    tolerance : float, optional
        The average error that you accept, such as 0.02.
    cluster, time : str, optional
        The columns of subjects and of dates. They are inferred; "" turns that off.
    analysis : path, optional
        A saved analysis to repeat. The other keywords win over it.
    **options
        Any other option of the command line, with underscores: ``bins=10``,
        ``where={"site": "north"}``, ``target=frame``.

    Returns
    -------
    Audit
        With `evaluations`, `findings`, `recalibration`, `to_frame()`, `to_dict()`,
        `to_metrics()`, `plot()` and `report(path)`.

    References
    ----------
    Van Calster et al. (2016), "A calibration hierarchy for risk models was defined: from utopia
    to empirical data", Journal of Clinical Epidemiology 74.

    Examples
    --------
    >>> frame = pd.DataFrame({"y_true": [1] * 20 + [0] * 80, "y_prob": 0.6})
    >>> round(audit(frame).to_metrics()["ece"], 6)
    0.4
    """
    options |= {"label": label, "score": score, "model": model, "tolerance": tolerance}
    study = Study.of(*data, analysis=analysis, cluster=cluster, time=time, **options)
    _ = study.table  # A refusal belongs to this call, and not to the first use of its result.
    return Audit(study, options.get("target_accuracy") is not None)
