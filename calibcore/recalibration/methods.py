"""The registry of methods. A new one needs a `Map`, a line here and a line in `saving`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from calibcore.errors import InputError
from calibcore.recalibration import affine, logistic_curves, step_curves
from calibcore.recalibration.blend import fit_blend
from calibcore.recalibration.contract import Curve, Examples, Identity, Map, Training
from calibcore.recalibration.feature_curve import fit_features
from calibcore.recalibration.per_class import for_any_classes
from calibcore.recalibration.temperature import fit_temperature
from calibcore.recalibration.venn_abers import fit_venn_abers

NONE = "none"
BLEND = "blend"


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    fit: Callable[[Training], Map]
    family: Literal["any", "curve", "multiclass"] = "any"
    """A curve answers one yes/no question. With two classes, "multiclass" adds nothing to Platt."""
    most_classes: int | None = None
    """Above this, a comparison's repeated fits would take too long."""


def _curve(name: str, title: str, fit: Callable[[Examples], Curve]) -> Method:
    return Method(name, title, for_any_classes(fit), "curve", most_classes=100)


# Simplest first: a comparison runs in this order, and settles near ties by it.
METHODS = {
    method.name: method
    for method in (
        Method(NONE, "Leave it alone", lambda training: Identity()),
        Method("temperature", "Temperature scaling", fit_temperature),
        _curve("intercept", "Intercept correction", logistic_curves.fit_intercept),
        _curve("platt", "Platt scaling", logistic_curves.fit_platt),
        Method("vector", "Vector scaling", affine.fit_vector, "multiclass"),
        Method("matrix", "Matrix scaling", affine.fit_matrix, "multiclass", 200),
        Method(
            "spline-matrix", "Spline-matrix scaling", affine.fit_spline_matrix, "multiclass", 200
        ),
        _curve("beta", "Beta calibration", logistic_curves.fit_beta),
        _curve("quadratic", "Quadratic scaling", logistic_curves.fit_quadratic),
        _curve("spline", "Monotone spline", logistic_curves.fit_spline),
        _curve("isotonic", "Isotonic regression", step_curves.fit_isotonic),
        _curve("venn-abers", "Venn-Abers", fit_venn_abers),
        _curve("histogram", "Histogram binning", step_curves.fit_histogram),
        _curve("bbq", "Bayesian binning (BBQ)", step_curves.fit_bbq),
        Method(BLEND, "Blended calibration", fit_blend, most_classes=200),
        _curve("features", "Feature-based calibration", fit_features),
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose: {', '.join(METHODS)}.")
    return METHODS[name]
