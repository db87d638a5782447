"""Which model, class, group or period?"""

from dashboard import session, widgets
from dashboard.views.breakdown import findings, models, parts, periods

study = session.current()
dataset = study.dataset
has_rivals = len(dataset.models) > 1

tabs = {"Findings": findings.tab}
if has_rivals or dataset.ranking_signals:
    tabs["Models"] = models.tab
if parts.has_classes(study):
    tabs["Classes"] = parts.classes_tab
tabs["Groups"] = parts.groups_tab
if dataset.roles.time is not None:
    tabs["Time"] = periods.tab

# What only this page shows comes first.
first = next(name for name in ("Models", "Classes", "Time", "Groups") if name in tabs)
widgets.lazy_tabs(tabs, "by", first)
