"""Losses of predicted probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Importer
from .._core import class_loss
from .._evaluate import evaluate
from .._labels import Labels, classes_of
from ._conventions import as_floats, check_choice, check_positive, column_classes, listed, or_nan, total_weight, warn


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared error of the probabilities, summed over the classes, and by default halved for two."""
    check_choice("scale_by_half", scale_by_half, (True, False, "auto"))
    chances = _probabilities(y_proba)
    if chances.ndim == 1:
        loss = 2 * _binary_loss("brier", _positives(y_true, pos_label, labels), chances, sample_weight)
    else:
        loss = _matrix_loss("brier", _codes(y_true, labels, chances), chances, sample_weight)
    halved = (chances.ndim == 1 or chances.shape[1] == 2) if scale_by_half == "auto" else scale_by_half
    return loss / 2 if halved else loss


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The mean of -log(the probability of the true class), or without `normalize` the sum.

    Probabilities are clipped at the epsilon of their type. `y_pred` is the older name of `y_proba`.
    """
    if isinstance(y_pred, str) == (y_proba is None):
        raise ValueError("give the probabilities once, as y_proba")
    chances = _probabilities(y_pred if y_proba is None else y_proba)
    truth = _codes(y_true, labels, chances)
    loss = (_binary_loss if chances.ndim == 1 else _matrix_loss)("log_loss", truth, chances, sample_weight)
    return loss if normalize else loss * total_weight(sample_weight, len(truth))


def _binary_loss(name: str, positive: NDArray[Any], chances: NDArray[Any], weight: Any) -> float:
    for extreme in (chances.min(), chances.max()):
        if not 0 <= extreme <= 1:
            raise ValueError(f"y_proba has {extreme}, but probabilities are from 0 to 1")
    if name == "log_loss" and (epsilon := np.finfo(chances.dtype).eps) > np.finfo(np.float64).eps:
        chances = chances.clip(epsilon, 1 - epsilon)
    return or_nan(evaluate(positive, {"y_proba": chances}, weight=weight, at=(), sketch=False, bins=1).metric(name))


def _matrix_loss(name: str, codes: NDArray[Any], chances: NDArray[Any], weight: Any) -> float:
    importer = Importer()
    weights = None if weight is None else importer.column(as_floats(weight), "sample_weight")
    loss, worst_total = class_loss(
        name == "log_loss", importer.column(codes, "y_true"), importer.view(chances), weights
    )
    if worst_total > np.sqrt(np.finfo(chances.dtype).eps):
        warn("the rows of y_proba do not sum to one: are they probabilities?")
    return loss


def _probabilities(y_proba: Any) -> NDArray[Any]:
    chances = as_floats(y_proba)
    if chances.ndim not in (1, 2) or chances.size == 0:
        raise ValueError(f"y_proba has the shape {chances.shape}, but must be rows, or rows x classes")
    return chances[:, 0] if chances.shape[1:] == (1,) else chances


def _positives(y_true: Any, pos_label: Any, labels: Any) -> NDArray[np.bool_]:
    truth = Labels(y_true, "y_true")
    present = classes_of(truth) if labels is None else classes_of(truth, Labels(labels, "labels"))
    if truth.multilabel or len(present) > 2:
        raise ValueError("there are more than two classes, so y_proba needs a column for each")
    if pos_label is not None:
        check_positive(pos_label, present)
    elif isinstance(present[0], str):
        raise ValueError(f"y_true has the classes {present}\nsay which is positive with pos_label")
    else:
        pos_label = 1 if present in ([0], [-1]) else present[-1]
    return truth.equals(pos_label)


def _codes(y_true: Any, labels: Any, chances: NDArray[Any]) -> NDArray[Any]:
    """The column of each row's class, as sorted. A single column is that of the second of two."""
    truth = Labels(y_true, "y_true")
    width = 2 if chances.ndim == 1 else chances.shape[1]
    if len(truth.codes) != len(chances):
        raise ValueError(f"y_true has {len(truth.codes):,} rows, but y_proba has {len(chances):,}")
    if truth.multilabel:
        if len(truth.names) != width or truth.codes.min() < 0 or (truth.codes.sum(axis=1) != 1).any():
            raise ValueError(f"a matrix in y_true must mark exactly one of {width} classes in each row")
        return np.asarray(truth.codes.argmax(axis=1))
    if labels is not None and listed(labels) != sorted(listed(labels)):
        warn("labels are not sorted, but the columns of y_proba are taken to be in sorted order")
    return truth.positions(column_classes(classes_of(truth), labels, width))
