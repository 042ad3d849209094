"""How scikit-learn reads labels and says that a value is undefined."""

import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Importer
from .._columns import as_host_array
from .._core import ClassJob
from .._evaluate import evaluate_arrays
from .._labels import Labels, classes_of
from .._messages import advise_on_labels
from .._report import Report

# From here on, counting the cells of the confusion matrix takes longer than counting each class's hits and misses.
_MANY_CLASSES = 1024
_ARGUMENTS = {'"label"': "y_true", '"weight"': "sample_weight", '"y_score"': "y_score", '"y_proba"': "y_proba"}


class OwnTerms:
    """Within this, the engine's errors name scikit-learn's arguments, and advise no keyword of `evaluate`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, ValueError):
            return
        advise_on_labels(error, "one score in each row is for two classes, and labels of multilabel data are 0 or 1")
        cause, _, advice = str(error).partition("\n")
        cause = re.sub(f"(?:column )?({'|'.join(_ARGUMENTS)})", lambda found: _ARGUMENTS[found[1]], cause)
        error.args = (f"{cause}\n{advice}" if advice and not re.search(r"`|\w=", advice) else cause,)


def evaluate_binary(
    positive: Any, name: str, scores: Any, sample_weight: Any, curves: bool = False, **options: Any
) -> Report:
    """With no operating point unless one is asked for. `name` is that of the argument with the scores."""
    with OwnTerms():
        return evaluate_arrays(positive, {name: scores}, {"at": (), **options}, sample_weight, curves=curves)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Blames the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    """With scikit-learn's category if that is loaded, so that existing filters go on working."""
    warn(message, getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", UserWarning))


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")


def or_nan(value: float | None) -> float:
    return np.nan if value is None else float(value)


def listed(labels: Any) -> list[Any]:
    """The argument `labels`, as plain values."""
    given = Labels(labels, "labels")
    values = [given.names[code] for code in given.codes.ravel().tolist()]
    if len(set(values)) < len(values):
        raise ValueError(f"labels lists a class twice: {values}")
    return values


def total_weight(sample_weight: Any, rows: int) -> float:
    return float(rows if sample_weight is None else as_floats(sample_weight).sum(dtype=np.float64))


def checked_weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    """For the sums that are taken in NumPy, where the engine does not see the weights."""
    weights = as_floats(sample_weight).astype(np.float64, copy=False)
    if weights.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but y_true has {rows:,} rows")
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise ValueError("sample_weight must be finite and not negative, and not all zero")
    return weights.ravel()


def as_floats(data: Any) -> NDArray[Any]:
    """In host memory, and in their own type if they have one."""
    array = as_host_array(data)
    return np.ma.filled(array if array.dtype.kind == "f" else array.astype(float), np.nan)


def check_positive(pos_label: Any, present: list[Any]) -> None:
    if len(present) > 1 and pos_label not in present:
        raise ValueError(f"pos_label={pos_label!r} is not a valid label: it should be one of {present}")


def column_classes(present: list[Any], labels: Any, width: int) -> list[Any]:
    """The class of each column of a matrix of scores."""
    classes = present if labels is None else sorted(listed(labels))
    if len(classes) != width:
        source = "y_true" if labels is None else "labels"
        raise ValueError(f"the scores are for {width} classes, but {source} has {len(classes)}\nlist them in labels")
    return classes


class Predictions:
    """True and predicted labels. `classes` are those that occur, then any others in `labels`."""

    def __init__(self, y_true: Any, y_pred: Any, labels: Sequence[Any] = (), exact: bool = True) -> None:
        truth, guess = Labels(y_true, "y_true"), Labels(y_pred, "y_pred")
        if truth.codes.shape != guess.codes.shape:
            raise ValueError(f"y_true has the shape {truth.codes.shape}, but y_pred has {guess.codes.shape}")
        self.rows = len(truth.codes)
        self.multilabel = truth.multilabel
        self.present = classes_of(truth, guess, exact=exact)
        known = set(self.present)
        self.classes = self.present + [label for label in labels if label not in known]
        if self.multilabel and self.classes != self.present:
            raise ValueError(f"labels of multilabel data are positions of columns, from 0 to {self.present[-1]}")
        self.columns = [one.codes if self.multilabel else one.positions(self.classes) for one in (truth, guess)]

    def positions(self, labels: Sequence[Any]) -> list[int]:
        if labels == self.classes:
            return list(range(len(labels)))
        position_of = {label: position for position, label in enumerate(self.classes)}
        return [position_of[label] for label in labels]

    def refuse_multilabel(self, metric: str) -> "Predictions":
        if self.multilabel:
            raise ValueError(f"{metric} needs one class in each row: multilabel-indicator is not supported")
        return self

    def evaluate(self, sample_weight: Any, confusion: bool = False, **options: Any) -> Report:
        """The classes of the report are named by their positions."""
        columns, classes = self.columns, len(self.classes)
        has_many_classes = _MANY_CLASSES < classes < self.rows / 8 and not self.multilabel
        if has_many_classes and "only" in options and sample_weight is None:
            (*columns, sample_weight), classes = self._counted(), classes + 1
        importer = Importer()
        truth, guess = (importer.columns(data, 1) for data in columns)
        weight = None if sample_weight is None else importer.column(sample_weight, "sample_weight")
        names = list(map(str, range(classes)))
        job = ClassJob(options, None, areas=False, micro_areas=False, confusion=confusion, curves=False)
        models = [("y_pred", (), guess)]
        others = weight, (), None, importer.stream, importer.allocate
        with OwnTerms():
            return Report(job.on_arrays(names, truth, models, self.multilabel, others))

    def _counted(self) -> tuple[NDArray[Any], ...]:
        """True and predicted classes with weights, in three rows for each class, that give each class the same rates.

        Every mistake is made with one further class, which `only` must leave out.
        """
        truth, guess = (column.astype(np.intp, copy=False) for column in self.columns)
        count = len(self.classes)
        missed, hits = np.bincount(2 * truth + (truth == guess), minlength=2 * count).reshape(count, 2).T
        own, other = np.arange(count), np.full(count, count)
        weights = np.concatenate([hits, missed, np.bincount(guess, minlength=count) - hits])
        return np.concatenate([own, own, other]), np.concatenate([own, other, own]), weights
