"""The confusion matrix, and the figures that sum it up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._columns import as_host_array
from ._conventions import Predictions, check_choice, listed, or_nan, total_weight, warn


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None, normalize: str | None = None
) -> NDArray[Any]:
    """A row for each true class and a column for each predicted one, sorted or in the order of `labels`."""
    axes = {"true": 1, "pred": 0, "all": None}
    check_choice("normalize", normalize, (*axes, None))
    wanted = [] if labels is None else listed(labels)
    data = Predictions(y_true, y_pred, wanted).refuse_multilabel("confusion_matrix")
    cells = data.evaluate(sample_weight, confusion=True).confusion
    actual, predicted = (cells.to_numpy(key).astype(np.intp) for key in ("actual", "predicted"))
    kept = data.positions(wanted or data.present)
    places = np.full(len(data.classes), -1)
    places[kept] = range(len(kept))
    if not (places[actual] >= 0).any():
        raise ValueError("at least one of labels must be in y_true")

    whole = sample_weight is None or as_host_array(sample_weight).dtype.kind in "biu"
    matrix = np.zeros((len(kept), len(kept)), np.int64 if whole else np.float64)
    shown = (places[actual] >= 0) & (places[predicted] >= 0)
    matrix[places[actual[shown]], places[predicted[shown]]] = cells.to_numpy("count")[shown]
    if len(kept) == 1:
        warn("there is only one class, so the confusion matrix is 1 x 1; list all classes in labels")
    if normalize is None:
        return matrix
    sums = matrix.sum(axes[normalize], keepdims=True)
    shares: NDArray[Any] = np.divide(matrix, sums, out=np.zeros(matrix.shape), where=sums > 0)
    return shares


def accuracy_score(y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None) -> float:
    """The share of the rows that are right, in all labels if there are several; without `normalize`, their number."""
    data = Predictions(y_true, y_pred, exact=False)
    accuracy = or_nan(data.evaluate(sample_weight).metric("accuracy"))
    if normalize:
        return accuracy
    right = accuracy * total_weight(sample_weight, data.rows)
    return float(round(right)) if sample_weight is None else right


def balanced_accuracy_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False) -> float:
    """The mean recall of the classes that have true rows. `adjusted` rescales it so that chance gives 0."""
    report = (
        Predictions(y_true, y_pred, exact=False).refuse_multilabel("balanced_accuracy_score").evaluate(sample_weight)
    )
    if None in report.classes["recall"]:
        warn("y_pred contains classes not in y_true")
    return or_nan(report.metric("balanced_accuracy_adjusted" if adjusted else "balanced_accuracy"))


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of true and predicted classes; 0 if either has only one."""
    data = Predictions(y_true, y_pred, exact=False).refuse_multilabel("matthews_corrcoef")
    return or_nan(data.evaluate(sample_weight).metric("mcc"))
