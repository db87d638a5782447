"""The settings that every page shares: model, view and bins."""

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.binning import COUNTED_SCHEMES, DEFAULT_BINS, Binning, Closed, parse_edges
from calibcore.display import formats
from calibcore.display.diagram.binning_dials import BIN_STOPS
from calibcore.errors import InputError
from dashboard import session, widgets

_SIDES: dict[Closed, str] = {"left": "Left", "right": "Right"}
_FIRST_EDGES = (0.1, 0.5, 0.9)
# Their diagrams have a slider and a switch of their own.
_WITH_DIALS = "Overview", "Bins"


def shared_settings() -> None:
    """Drawn even where a setting cannot be used, so that it can be put right."""
    study = session.current()
    is_one_task = _task(study)
    binning = _measuring(study) if is_one_task else study.analysis.binning(lambda: DEFAULT_BINS)
    has_dials = session.tab().page in _WITH_DIALS and binning.scheme in COUNTED_SCHEMES
    above, more = st.container(), st.expander("More settings")
    if is_one_task:
        with (more if has_dials else above).container(key="binning"):
            _bins(study, binning, has_dials)
    with more:
        widgets.number(
            "Tolerance, in points",
            "tolerance",
            0.0,
            100.0,
            "tolerance",
            default=study.tolerance and round(100 * study.tolerance, 8),
            write=lambda points: session.edit(
                tolerance=round(points / 100, 10) if points else None
            ),
            step=0.5,
            format="%g",
            placeholder="None",
        )
        widgets.toggle(
            "Choose the bin count for me",
            "auto_bins",
            default=study.analysis.bins == "auto",
            write=lambda is_on: session.edit(
                bins="auto" if is_on else binning.n_bins, scheme=binning.scheme
            ),
            disabled=binning.scheme not in COUNTED_SCHEMES,
            help="The most equal-mass bins that still give a curve that never falls.",
        )
        widgets.switch("Closed side", _SIDES, "closed", "closed")


def _task(study: Study) -> bool:
    """Whether one task is on show. Pages that cannot show them all are about the first."""
    tasks, chosen = {name: name for name in study.whole.tasks}, study.analysis.task
    page = session.tab().page
    if tasks or chosen not in (None, study.whole.task):
        offers_all = page in ("Overview", "Report") or not tasks
        default = chosen or ("" if offers_all and study.has_task_table else study.task)
        options = ({"": "All tasks"} if offers_all else {}) | tasks
        widgets.choice("Task", options, "task", default=default, write=choose_task)
    if chosen is None:
        return not (page == "Overview" and study.has_task_table)
    return chosen in (*tasks, study.whole.task)


def _measuring(study: Study) -> Binning:
    """Draws the model and the view, and returns the bins that they call for."""
    models = study.unfiltered.models
    view: str | None
    try:
        model, view, binning = study.model, study.view_name, study.binning
    except InputError:
        model, view = study.analysis.model or next(iter(models)), study.analysis.view
        binning = study.analysis.binning(lambda: DEFAULT_BINS)
    if len(models) > 1 or model not in models:
        widgets.choice("Model", list(models), "model", default=model, write=choose_model)
    if predictions := models.get(model):
        views = {name: formats.view_label(predictions, name) for name in predictions.view_names}
        task = study.unfiltered.task_among_several
        widgets.choice(
            "View",
            views,
            "view",
            "view",
            default=view,
            write=lambda new: session.edit(view=new, task=task),
        )
    return binning


def choose_task(name: str | None, model: str | None = None) -> None:
    """Each task has its own models and classes."""
    session.edit(task=name or None, model=model, abstain_by=None, view=None)


def choose_model(name: str) -> None:
    """The view is kept if that model has it."""
    study = session.current()
    view = study.analysis.view
    session.edit(
        task=study.unfiltered.task_among_several,
        model=name,
        abstain_by=None,
        view=view if view in study.unfiltered.models[name].view_names else None,
    )


def _bins(study: Study, binning: Binning, has_dials: bool) -> None:
    count = study.analysis.bins

    def choose_scheme(scheme: str) -> None:
        if scheme == "edges":
            session.edit(edges=_FIRST_EDGES)
        else:
            session.edit(scheme=scheme, bins=count)

    names = formats.SCHEME_NAMES
    widgets.choice(
        "Binning", names, "scheme", "scheme", default=binning.scheme, write=choose_scheme
    )
    if binning.scheme == "edges":
        typed = ", ".join(f"{edge:.12g}" for edge in binning.edges)
        widgets.text("Edges", "edges", default=typed, write=_type_edges)
    elif binning.scheme in COUNTED_SCHEMES and count == "auto":
        st.caption(f"Bins: {binning.n_bins}, chosen for you")
    elif binning.scheme in COUNTED_SCHEMES and not has_dials:
        widgets.slider(
            "Bins",
            BIN_STOPS,
            "bins",
            "bins",
            default=binning.n_bins,
            write=lambda new: session.edit(bins=new, scheme=binning.scheme),
        )


def _type_edges(text: str) -> None:
    try:
        session.edit(edges=parse_edges(text) or (0.0, 1.0))
    except InputError as error:
        session.tab().notice = str(error)
