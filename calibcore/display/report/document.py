"""A study, turned into one HTML file or into JSON."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from calibcore.analysis import Study
from calibcore.analysis.tasks import every_model, results
from calibcore.display.bins.section import bins_section, sensitivity_section
from calibcore.display.blocks import Block, Blocks, Chart, Section, Table, Text
from calibcore.display.breakdown.section import (
    classes_section,
    groups_section,
    models_section,
    time_section,
)
from calibcore.display.decisions.section import decisions_section
from calibcore.display.diagram.binning_dials import binning_dials, rebinned
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.display.overview.measures import key_number
from calibcore.display.overview.section import distributions_section, measures_section
from calibcore.display.overview.tasks import tasks_section
from calibcore.display.recalibration.section import recalibration_section
from calibcore.display.report.first_page import FirstPage, finding_sections, first_page
from calibcore.display.report.record import audit, command
from calibcore.display.shift.section import shift_section
from calibcore.display.stops import Stop, opening, positions, stock
from calibcore.display.theme import CHART_SCRIPT, CHART_STYLE
from calibcore.inference.bins import BinTable

# Fewer than in the app, since each one adds to the file.
_BIN_STOPS = (2, 3, 5, 8, 10, 12, 15, 20, 25, 30, 40, 50)

# Each title with its writer, which gives nothing where the data does not allow it.
SECTIONS: dict[str, tuple[str, Callable[[Study], Blocks]]] = {
    "measures": ("The measures", measures_section),
    "bins": ("The worst bins", bins_section),
    "sensitivity": ("Sensitivity to binning", sensitivity_section),
    "models": ("Models", models_section),
    "classes": ("Classes", classes_section),
    "groups": ("Groups", groups_section),
    "time": ("Over time", time_section),
    "recalibration": ("Recalibration", recalibration_section),
    "distributions": ("Scores by outcome", distributions_section),
    "decisions": ("Decisions", decisions_section),
    "shift": ("Shift", shift_section),
}


@dataclass(frozen=True, eq=False)
class Report:
    study: Study
    first_page: FirstPage
    sections: tuple[Section, ...]
    """Each finding, then those that were asked for and that the data allows, then the record."""
    tasks: tuple[Block, ...]
    """A table of every task, to stand before page one; empty where there is only one."""

    @classmethod
    def of(cls, study: Study) -> "Report":
        page, chosen = first_page(study), study.analysis.sections
        sections = [
            *finding_sections(study, page.assessment),
            *(
                Section(key, title, tuple(write(study)))
                for key, (title, write) in SECTIONS.items()
                if chosen is None or key in chosen
            ),
            Section("audit", "For the record", tuple(audit(study))),
        ]
        return cls(study, page, tuple(s for s in sections if s.blocks), tuple(tasks_section(study)))

    def to_html(self) -> str:
        return _template().render(report=self, today=date.today().isoformat())

    def to_json(self) -> str:
        """What `evaluate --json` prints, and each section's tables and charts."""
        sections = {
            section.key: {
                "tables": [
                    b.frame.to_dict("records") for b in section.blocks if isinstance(b, Table)
                ],
                "charts": [_as_json(b.figure) for b in section.blocks if isinstance(b, Chart)],
            }
            for section in self.sections
        }
        found = results(self.study, every_model(self.study), with_thresholds=False)
        found |= {
            "command": command(self.study),
            "diagram": _as_json(self.first_page.diagram.figure),
        }
        return json.dumps(found | {"sections": sections}, allow_nan=False)


def _as_json(figure: go.Figure) -> dict[str, Any]:
    return json.loads(figure.to_json(validate=False))


def _still(chart: Chart) -> dict[str, Any]:
    """What `charts.js` opens a chart with."""
    return opening((), Stop([chart.figure]))


def _with_dials(study: Study) -> dict[str, Any]:
    """Page one's diagram. On screen it has dials, ECE and MCE; on paper it has none of them."""
    evaluation = replace(study.evaluation, table=BinTable.of(study.view, study.diagram_binning))
    dials = binning_dials(evaluation.table, _BIN_STOPS)

    def draw(*position: Any) -> Stop:
        here = rebinned(evaluation, *position)
        numbers = [key_number(key, here.metric(key)) for key in ("ece", "mce")]
        return Stop([reliability_figure(here.table)], numbers)

    drawn = {at: draw(*values).to_json() for at, values in positions(dials).items()}
    return opening(dials, draw(*(dial.value for dial in dials))) | {"stock": stock(drawn)}


def kept_together(blocks: Iterable[Block]) -> list[list[Block]]:
    """What a page break must not part: words, and the one or two charts or tables after them."""
    groups: list[list[Block]] = [[]]
    for block in blocks:
        n_shown = sum(not isinstance(each, Text) for each in groups[-1])
        if n_shown >= (1 if isinstance(block, Text) else 2):
            groups.append([])
        groups[-1].append(block)
    return groups


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("calibcore.display.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "still": _still,
        "with_dials": _with_dials,
        "kept_together": kept_together,
    }
    code = {"plotly_js": get_plotlyjs(), "chart_script": CHART_SCRIPT, "chart_style": CHART_STYLE}
    return environment.get_template("report.html", globals={k: Markup(v) for k, v in code.items()})
