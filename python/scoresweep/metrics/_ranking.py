"""Areas and curves of scores."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classes import evaluate_classes
from .._columns import as_numbers, fits_float64
from .._core import Curve
from .._evaluate import evaluate
from .._labels import Labels, classes_of
from ._conventions import check_choice, check_positive, column_classes, listed, or_nan, warn, warn_undefined

Area = float | NDArray[np.float64]
Points = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[Any]]

_AVERAGES = ("micro", "macro", "samples", "weighted", None)
_ROC_AUC, _AVERAGE_PRECISION = "roc_auc", "average_precision"


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Area:
    """The area under the ROC curve; with `max_fpr`, McClish's standardised part of it.

    Of two classes, the greater is positive. More need a column of scores each, and `multi_class` "ovr" or "ovo".
    """
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    max_fpr = None if max_fpr == 1 else max_fpr
    scores, _ = _rankable(y_score)
    if labels is None and (area := _area_of_plain_labels(_ROC_AUC, y_true, scores, sample_weight, max_fpr)) is not None:
        return area
    truth = Labels(y_true, "y_true")
    if truth.multilabel:
        return _multilabel_area(_ROC_AUC, truth.codes, scores, sample_weight, average, max_fpr)
    present = classes_of(truth)
    if len(present) <= 2 and (scores.ndim == 1 or scores.shape[1] <= 2):
        if labels is not None and not set(present) <= set(listed(labels)):
            raise ValueError("y_true has classes that labels lacks")
        return _binary_area(_ROC_AUC, truth.equals(present[-1]), scores, sample_weight, max_fpr)

    if multi_class == "raise" or max_fpr is not None:
        raise ValueError("with more than two classes, multi_class must be in ('ovo', 'ovr'), and max_fpr None")
    if labels is not None and listed(labels) != sorted(listed(labels)):
        raise ValueError("labels must be sorted, as the columns of y_score are")
    codes = truth.positions(column_classes(present, labels, _width(scores)))
    if multi_class == "ovr":
        return _class_areas(_ROC_AUC, codes, scores, sample_weight, average)
    check_choice("with multi_class='ovo', average", average, ("macro", "weighted"))
    if sample_weight is not None:
        raise ValueError("sample_weight is not supported with multi_class='ovo'")
    if average == "weighted":
        return _weighted_one_against_one(codes, scores)
    return or_nan(evaluate_classes(codes, scores, ovo=True, areas=False, confusion=False).metric("roc_auc_ovo"))


def average_precision_score(
    y_true: Any, y_score: Any, *, average: str | None = "macro", pos_label: Any = 1, sample_weight: Any = None
) -> Area:
    """The precision at each distinct score, weighted by the recall gained there; 0 without positives."""
    check_choice("average", average, _AVERAGES)
    scores, _ = _rankable(y_score)
    if (
        pos_label == 1
        and (area := _area_of_plain_labels(_AVERAGE_PRECISION, y_true, scores, sample_weight)) is not None
    ):
        return area
    truth = Labels(y_true, "y_true")
    present = [] if truth.multilabel else classes_of(truth)
    if 1 <= len(present) <= 2:
        check_positive(pos_label, present)
        return _binary_area(_AVERAGE_PRECISION, truth.equals(pos_label), scores, sample_weight)
    if pos_label != 1:
        raise ValueError("pos_label is for two classes; leave it at 1 for multiclass and multilabel data")
    if truth.multilabel:
        return _multilabel_area(_AVERAGE_PRECISION, truth.codes, scores, sample_weight, average)
    codes = truth.positions(column_classes(present, None, _width(scores)))
    return _class_areas(_AVERAGE_PRECISION, codes, scores, sample_weight, average)


def roc_curve(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = True
) -> Points:
    """The false and true positive rates at falling thresholds, of which the first is infinite."""
    scores, values = _rankable(y_score)
    curve = _curve(y_true, scores, pos_label, sample_weight)
    if drop_intermediate:
        curve = curve.without_even_steps()
    for counts, lacking in ((curve.fp, "negative"), (curve.tp, "positive")):
        if counts[-1] == 0:
            warn_undefined(f"No {lacking} samples in y_true, so their rate is NaN")
    fpr, recall = (np.concatenate([[0 * rates[-1]], rates]) for rates in (curve.fpr, curve.recall))
    return fpr, recall, np.concatenate([[np.inf], _thresholds(curve, values)])


def precision_recall_curve(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = False
) -> Points:
    """Precision and recall at rising thresholds, and then a last point of precision 1 and recall 0."""
    scores, values = _rankable(y_score)
    curve = _curve(y_true, scores, pos_label, sample_weight)
    if drop_intermediate:
        curve = curve.without_level_steps()
    recall = curve.recall
    if curve.tp[-1] == 0:
        warn("No positive class found in y_true, recall is set to one for all thresholds")
        recall = np.ones_like(recall)
    own_type = scores.dtype if isinstance(scores, np.ndarray) and scores.dtype.kind in "biuf" else np.float64
    thresholds = _thresholds(curve, values)[::-1].astype(own_type if values is None else values.dtype)
    return np.append(curve.precision[::-1], 1.0), np.append(recall[::-1], 0.0), thresholds


def _curve(y_true: Any, y_score: Any, pos_label: Any, weight: Any) -> Curve:
    truth = Labels(y_true, "y_true")
    if truth.multilabel:
        raise ValueError("a curve needs one class in each row: multilabel-indicator format is not supported")
    if pos_label is None and (present := classes_of(truth)) not in ([0, 1], [-1, 1], [0], [1], [-1]):
        raise ValueError(f"y_true has the classes {present}\nsay which is positive with pos_label")
    positive = truth.equals(1 if pos_label is None else pos_label)
    return evaluate(positive, {"y_score": y_score}, weight=weight, at=(), sketch=False, curves=True).curves[0]


def _rankable(y_score: Any) -> tuple[Any, NDArray[Any] | None]:
    """Integers that float64 would tie give way to their ranks. Then the second result is the score of each rank."""
    scores = as_numbers(y_score)
    if not isinstance(scores, np.ndarray) or scores.dtype.kind not in "iu" or np.ma.is_masked(scores):
        return scores, None
    if scores.size == 0 or fits_float64(scores):
        return scores, None
    values, ranks = np.unique(np.asarray(scores), return_inverse=True)
    return ranks.reshape(scores.shape), values


def _thresholds(curve: Curve, values: NDArray[Any] | None) -> NDArray[Any]:
    return curve.threshold if values is None else values[curve.threshold.astype(np.intp)]


def _width(scores: Any) -> int:
    if scores.ndim != 2:
        raise ValueError(f"y_score has the shape {tuple(scores.shape)}, but must be rows x classes")
    return int(scores.shape[1])


def _area_of_plain_labels(
    area: str, y_true: Any, scores: Any, weight: Any, max_fpr: float | None = None
) -> float | None:
    """Labels of 0 or -1 and 1 need no look beforehand, so they stay where they are. None for any others."""
    is_numbers = (
        hasattr(y_true, "__dlpack__") and hasattr(y_true, "ndim") and getattr(y_true.dtype, "kind", "i") in "biuf"
    )
    if not is_numbers or y_true.ndim != 1 or scores.ndim != 1:
        return None
    with contextlib.suppress(ValueError):
        return _binary_area(area, y_true, scores, weight, max_fpr)
    return None


def _binary_area(area: str, positive: Any, scores: Any, weight: Any, max_fpr: float | None = None) -> float:
    report = evaluate(positive, {"y_score": scores}, weight=weight, at=(), sketch=False, max_fpr=max_fpr)
    return _or_stand_in(area, report.metric(area) if max_fpr is None else report.partial_roc["mcclish"][0])


def _or_stand_in(area: str, value: float | None) -> float:
    if value is not None:
        return value
    if area == _ROC_AUC:
        warn_undefined("Only one class is present in y_true, so ROC AUC is not defined")
        return np.nan
    warn("No positive class found in y_true, so average precision is 0")
    return 0.0


def _multilabel_area(
    area: str, truth: NDArray[Any], scores: Any, weight: Any, average: str | None, max_fpr: float | None = None
) -> Area:
    if max_fpr is not None:
        raise ValueError("max_fpr is not supported for multilabel data\ncall roc_auc_score for each label")
    _width(scores)
    return _class_areas(area, truth, scores, weight, average)


def _class_areas(area: str, truth: NDArray[Any], scores: Any, weight: Any, average: str | None) -> Area:
    if average == "samples":
        raise ValueError("average='samples' is not supported for areas\nchoose 'micro', 'macro', 'weighted' or None")
    every = range(scores.shape[1])
    report = evaluate_classes(truth, scores, weight=weight, only=every, micro_areas=average == "micro", confusion=False)
    if average == "micro":
        return _or_stand_in(area, report.metric(f"{area}@micro"))
    areas = np.array([_or_stand_in(area, value) for value in report.classes[area]])
    if average is None:
        return areas
    # Unlike the report's own averages, scikit-learn's take in the stand-ins for undefined areas.
    weights = np.array(report.classes["support"]) if average == "weighted" else np.ones(len(areas))
    return float(np.average(areas[weights > 0], weights=weights[weights > 0])) if weights.any() else 0.0


def _weighted_one_against_one(codes: NDArray[Any], scores: Any) -> float:
    """Each pair of classes counts by its rows. For one class against all others, that is a weight on each other row."""
    sizes = np.bincount(codes.astype(np.intp))
    present = np.flatnonzero(sizes)
    areas, weights = [], []
    for own in present:
        row_weights = ((sizes[own] + sizes) / np.maximum(sizes, 1))[codes.astype(np.intp)]
        areas.append(_binary_area(_ROC_AUC, codes == own, scores[:, own], row_weights))
        weights.append(len(codes) + (len(present) - 2) * sizes[own])
    return float(np.average(areas, weights=weights))
