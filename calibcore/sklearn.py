"""A scikit-learn classifier whose probabilities are recalibrated. It needs scikit-learn."""

# mypy: disable-error-code="import-untyped, misc"

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from calibcore.core.predictions import Predictions
from calibcore.core.validation import checked_ids, checked_weights
from calibcore.errors import FitError, InputError
from calibcore.inference.estimate import effective_rarer_count
from calibcore.numerics.arrays import Array, Floats, by_class, take
from calibcore.recalibration import Recalibrator, compare_recalibrators, fit_recalibrator
from calibcore.recalibration.methods import NONE, method_named

__all__ = ["RecalibratedClassifier"]

# Nobody reads the caveats in a pipeline, so it asks for more evidence than a page does.
_FEWEST_RARER_OUTCOMES = 10
# It has a fit on any rows, and never says 0 or 1.
_CAUTIOUS = "venn-abers"


class RecalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Fit a classifier on all rows, and a recalibrator on its out-of-fold scores.

    Parameters
    ----------
    estimator : classifier, default LogisticRegression()
        Its `predict_proba` is used, or else its `decision_function`, with a value for each class.
        Wrap one that is already fitted in `sklearn.frozen.FrozenEstimator`, and fit on rows that
        it has not seen.
    method : str, default "auto"
        A method's name. "auto" takes the advice of `compare_recalibrators`, which leaves the
        probabilities alone unless a gain is clear of noise. With under ten cases of the rarer
        class or, of more classes, under ten mistakes, it leaves them alone and warns. Decision
        values are not probabilities, so they always get a map.
    cv : int, splitter or iterable of splits, default 5
        A number gives stratified folds, which keep each of `groups` whole.

    Attributes
    ----------
    estimator_ : classifier
        Fitted on all rows.
    recalibrator_ : Recalibrator
        To describe, save or export. Its `method` names the one that was used.
    classes_ : ndarray of shape (K,)

    References
    ----------
    Niculescu-Mizil and Caruana (2005). Predicting good probabilities with supervised learning.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = make_classification(500, n_redundant=15, random_state=0)
    >>> model = RecalibratedClassifier(GaussianNB(), method="platt").fit(X, y)
    >>> model.recalibrator_
    <Recalibrator: Platt scaling, fitted on 500 rows>
    >>> model.predict_proba(X).shape
    (500, 2)
    """

    # With metadata routing on, a search passes its groups here too, so that no inner fold leaks.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, estimator: Any = None, method: str = "auto", *, cv: Any = 5) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit both. `sample_weight` holds sampling weights, and `groups` each row's subject.

        With metadata routing on, the estimator gets whichever of these and `fit_params` it asked
        for. Otherwise it gets `fit_params`, and the weights if it takes any.
        """
        if self.method != "auto":
            method_named(self.method)
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        X, labels = indexable(X, labels)
        if sample_weight is not None and not np.any(np.asarray(sample_weight)):
            raise InputError("Every sample weight is zero.")
        weights = checked_weights(sample_weight, len(labels))
        subjects = None if groups is None else checked_ids(groups, len(labels))
        params = self._routed(fit_params, sample_weight=weights, groups=groups)
        self.estimator_ = clone(self._template).fit(X, labels, **params)
        self.classes_ = self.estimator_.classes_
        held_out = self._out_of_fold(X, labels, weights, subjects, params)
        self.recalibrator_ = self._recalibrator(held_out)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """It uses the weights and the groups itself, and passes on what its estimator asks for."""
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self._template, method_mapping=to_fit)

    def predict_proba(self, X: Any) -> Floats:
        """Recalibrated probabilities of shape (n, K), in the order of `classes_`."""
        check_is_fitted(self)
        new = self._predictions(None, self._scores(self.estimator_, X))
        return by_class(self.recalibrator_.apply(new).probabilities)

    def predict(self, X: Any) -> Array:
        """The likeliest class after recalibration, which may not be the estimator's own."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self._template).input_tags
        for name in ("sparse", "allow_nan", "positive_only"):
            setattr(tags.input_tags, name, getattr(inner, name))
        return tags

    @property
    def _template(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        default = LogisticRegression()
        return default.set_fit_request(sample_weight=True) if _is_routing() else default

    def _routed(self, params: dict[str, Any], **own: Any) -> dict[str, Any]:
        """The keywords of the estimator's `fit`."""
        given = {name: value for name, value in own.items() if value is not None}
        if _is_routing():
            return dict(process_routing(self, "fit", **params, **given).estimator.fit)
        if "sample_weight" not in given:
            return params
        if has_fit_parameter(self._template, "sample_weight"):
            return params | {"sample_weight": given["sample_weight"]}
        message = "The estimator takes no sample_weight, so only the recalibrator is weighted."
        warnings.warn(message, stacklevel=3)
        return params

    def _recalibrator(self, held_out: Predictions) -> Recalibrator:
        name, are_margins = self.method, held_out.scale == "logit"
        if are_margins and name == NONE:
            raise InputError("Decision values are not probabilities, so the method cannot be none.")
        try:
            if name == "auto":
                if effective_rarer_count(held_out.view()) < _FEWEST_RARER_OUTCOMES:
                    rarer = "mistakes" if held_out.kind == "multiclass" else "of the rarer class"
                    raise FitError(f"The rows hold under ten {rarer}, too few to choose a method.")
                name = compare_recalibrators(held_out).recommended
            is_raw = are_margins and name == NONE
            return fit_recalibrator("temperature" if is_raw else name, held_out)
        except FitError as error:
            instead = "Venn-Abers is used." if are_margins else "The scores are left alone."
            warnings.warn(f"{error} {instead}", ConvergenceWarning, stacklevel=3)
            return fit_recalibrator(_CAUTIOUS if are_margins else NONE, held_out)

    def _out_of_fold(
        self, X: Any, labels: Array, weights: Floats | None, groups: Array | None, params: Any
    ) -> Predictions:
        cv = self.cv
        if isinstance(cv, int | np.integer):
            cv = min(cv, max(int(np.unique(labels, return_counts=True)[1].max()), 2))
            cv = cv if groups is None else StratifiedGroupKFold(cv)
        scores, rows = [], []
        for train, test in check_cv(cv, labels, classifier=True).split(X, labels, groups):
            own = {name: _in_rows(value, train, len(labels)) for name, value in params.items()}
            estimator = clone(self._template).fit(_safe_indexing(X, train), labels[train], **own)
            scores.append(self._scores(estimator, _safe_indexing(X, test)))
            rows.append(test)
        at = np.concatenate(rows)
        # A splitter may hold a row out twice, which is not twice the evidence.
        clusters = at if groups is None else groups[at]
        return self._predictions(
            labels[at], np.concatenate(scores), weights=take(weights, at), clusters=clusters
        )

    def _scores(self, estimator: Any, X: Any) -> Floats:
        """(n,) for the second of two classes, or else a column for each of `classes_`."""
        is_seen = np.isin(self.classes_, estimator.classes_)
        if hasattr(estimator, "predict_proba"):
            seen = estimator.predict_proba(X)
            scores = np.zeros((len(seen), len(is_seen)))
            scores[:, is_seen] = seen
            return scores[:, 1] if len(is_seen) == 2 else scores
        if not is_seen.all():
            raise InputError(f"A fold lacks the class {self.classes_[~is_seen][0]} to train on.")
        if len(is_seen) > 2 and _is_one_against_one(estimator):
            raise InputError(
                "The estimator's decision values are for pairs of classes, and one for each class "
                'is needed. Give it decision_function_shape="ovr".'
            )
        return estimator.decision_function(X)

    def _predictions(self, labels: Array | None, scores: Floats, **sampling: Any) -> Predictions:
        has_probabilities = hasattr(self.estimator_, "predict_proba")
        build = Predictions.from_probabilities if has_probabilities else Predictions.from_logits
        return build(labels, scores, classes=self.classes_, positive=self.classes_[-1], **sampling)


def _is_routing() -> bool:
    return get_config()["enable_metadata_routing"]


def _in_rows(value: Any, rows: Array, n_rows: int) -> Any:
    """Metadata with an entry for each row follows the rows into a fold."""
    is_listed = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return _safe_indexing(value, rows) if is_listed and np.shape(value)[0] == n_rows else value


def _is_one_against_one(estimator: Any) -> bool:
    """Whether its values are for pairs. Three classes make three pairs, so no shape can tell."""
    for wrapped in ("best_estimator_", "_final_estimator", "final_estimator_", "estimator_"):
        if hasattr(estimator, wrapped):
            return _is_one_against_one(getattr(estimator, wrapped))
    return getattr(estimator, "decision_function_shape", None) == "ovo"
