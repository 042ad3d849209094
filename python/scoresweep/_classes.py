"""Multiclass and multilabel evaluation."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Importer
from ._columns import as_array, as_host_array, name_of
from ._core import Array, ClassJob, ClassNames, refuse_scores_as_classes
from ._devices import is_on_gpu
from ._evaluate import EarlierReport, tables_of
from ._inputs import frame_options, import_others, name_lower, named_columns, run_on_table
from ._labels import ClassLabels
from ._matrices import Matrix, Names, align, class_name, labels_of_columns, marks_of_columns, positions, shortest_names
from ._options import ClassOptions, with_keywords
from ._report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Its name, and a column for each class of either scores or predictions.
Model = tuple[str, list[Array], list[Array]]


@with_keywords(ClassOptions)
def evaluate_classes(
    labels: Any,
    scores: Any = None,
    *,
    pred: Any = None,
    classes: Sequence[Any] | None = None,
    weight: Any = None,
    by: Any = None,
    group: Any = None,
    thresholds_from: EarlierReport | None = None,
    curves: bool = False,
    areas: bool = True,
    micro_areas: bool = True,
    confusion: bool = True,
    **keywords: "Unpack[ClassOptions]",
) -> Report:
    """Evaluates multiclass and multilabel classifiers, as `scoresweep classes` does.

    >>> evaluate_classes(labels, probabilities, top=3)
    >>> evaluate_classes(labels, pred={"v1": guesses_1, "v2": guesses_2})
    >>> evaluate_classes(frame, label="severity", score="p_*")

    Args:
        labels: Each row's class, or for multilabel data a matrix of 0 and 1. Or a frame or paths, with `label`
            naming columns.
        scores: A matrix of rows x classes, a frame whose columns are the classes, or a dict of such models.
        pred: Predicted labels, in the form of `labels`, or a dict or frame of such models.
        classes: The class of each column, such as an estimator's `classes_`. By default, whole numbers that can be
            positions are; other labels are in sorted order.
        weight, by, group, curves: As for `evaluate`. A curve's slice says which class it is of.
        thresholds_from: An earlier multilabel report, its `to_dict()` or its JSON file, with each label's threshold.
        areas, micro_areas, confusion: False skips the work of all areas, of their micro average, or of that table.
        **keywords: The command's options, with underscores: `only`, `top`, `zero_division`, `at` and so on.
    """
    options: dict[str, Any] = dict(keywords)
    scored, predicted = _models(scores, "score"), _models(pred, "pred")
    if "lower" in options:
        name_lower(options, options.get("score") or list(scored))
    if (only := options.get("only")) is not None:
        options["only"] = [*map(class_name, only if np.iterable(only) and not isinstance(only, str) else [only])]

    def make_job(own: dict[str, Any]) -> ClassJob:
        return ClassJob(own, tables_of(thresholds_from), areas, micro_areas, confusion, curves)

    if "label" in options or (scores is None and pred is None):
        if scores is not None or classes is not None:
            raise TypeError("label names a column of a frame, so the scores and their classes are named by score")
        options = frame_options(options, pred=pred, weight=weight, by=by, group=group)
        return Report(run_on_table(make_job, options, labels))

    job = make_job(options)
    job.check_for_arrays()
    importer = Importer()
    multilabel = _width(labels) > 1
    if not multilabel:
        predicted = dict(named_columns(pred) or predicted)
    names: Names | None = None if classes is None else [class_name(label) for label in classes]
    matrices = [Matrix(data, name, importer) for name, data in scored.items()]
    columns = [("labels", labels), *predicted.items()]
    if multilabel:
        marks = [Matrix(data, name, importer) for name, data in columns]
        names, order, aligned = align(marks + matrices, names, partial(marks_of_columns, marks[0]))
        names = names or positions(len(order))
    else:
        names, numbered, aligned = _number_classes(columns, names, matrices, weight)
        aligned = [[importer.column(column, "labels")] for column in numbered] + aligned
    models: list[Model] = [(name, [], guess) for name, guess in zip(predicted, aligned[1 : len(columns)], strict=True)]
    models += [(name, matrix, []) for name, matrix in zip(scored, aligned[len(columns) :], strict=True)]
    return Report(job.on_arrays(names, aligned[0], models, multilabel, import_others(weight, by, group, importer)))


def _models(data: Any, name: str) -> dict[str, Any]:
    if isinstance(data, Mapping):
        return {str(key): model for key, model in data.items()}
    return {} if data is None else {name_of(data, name): data}


def _width(labels: Any) -> int:
    if (named := named_columns(labels)) is not None:
        return len(named)
    shape = labels.shape if hasattr(labels, "shape") else as_array(labels[:1]).shape
    return int(shape[1]) if len(shape) == 2 else 1


def _number_classes(
    columns: list[tuple[str, Any]], names: Names | None, matrices: list[Matrix], weight: Any
) -> tuple[Names, list[Any], list[list[Array]]]:
    """The classes, the columns as positions among them, and the scores in their order."""
    plain = positions(len(matrices[0].columns)) if matrices else []
    by_position = plain and names in (None, plain) and not any(matrix.names for matrix in matrices)
    if by_position and all(_are_positions_on_gpu(data, len(plain)) for _, data in columns):
        return plain, [data for _, data in columns], [matrix.columns for matrix in matrices]
    labelled = [ClassLabels(_without_padding(data, weight), name) for name, data in columns]
    if any(column.multilabel for column in labelled):
        raise ValueError("pred is a matrix, but labels has one class for each row\ngive several models as a dict")
    spelled = [list(column.spellings.values()) for column in labelled]
    for (model, _), predicted in zip(columns[1:], spelled[1:], strict=True):
        if names is None and not matrices:
            refuse_scores_as_classes(spelled[0], predicted, model)
    present = ClassNames([text for texts in spelled for text in texts]).names
    if names is None and not matrices:
        return present, [column.positions(present) for column in labelled], []
    names, order, aligned = align(matrices, names, partial(labels_of_columns, labelled, present))
    numbered = [column.positions(order) for column in labelled]
    return shortest_names(names or order, present), numbered, aligned


def _are_positions_on_gpu(labels: Any, width: int) -> bool:
    """Then they can stay there. Any others are numbered on the host."""
    if not is_on_gpu(labels) or "int" not in str(labels.dtype) or 0 in labels.shape:
        return False
    return not hasattr(labels, "min") or 0 <= int(labels.min()) <= int(labels.max()) < width


def _without_padding(labels: Any, weight: Any) -> Any:
    """A row of weight zero is absent, so what it holds is no class. It takes the label of a row that is present."""
    if weight is None or not (absent := as_host_array(weight).ravel() == 0).any():
        return labels
    labels = as_host_array(labels).copy()
    if len(labels) == len(absent):
        labels[absent] = labels[absent.argmin()]
    return labels
