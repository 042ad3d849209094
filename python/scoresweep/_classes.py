"""Multiclass and multilabel evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _labels
from ._arrays import Importer, as_array, name_of
from ._core import Array, ClassJob
from ._devices import is_on_gpu
from ._inputs import frame_source, import_slices, named_columns
from ._report import Report

# Its name, and a column for each class of either scores or predictions.
Model = tuple[str, list[Array], list[Array]]


def evaluate_classes(
    labels: Any,
    scores: Any = None,
    *,
    pred: Any = None,
    classes: Sequence[Any] | None = None,
    weight: Any = None,
    by: Any = None,
    group: Any = None,
    curves: bool = False,
    areas: bool = True,
    micro_areas: bool = True,
    confusion: bool = True,
    **options: Any,
) -> Report:
    """Evaluates multiclass and multilabel classifiers, as `scoresweep classes` does.

    >>> evaluate_classes(labels, probabilities, top=3)
    >>> evaluate_classes(labels, pred={"v1": guesses_1, "v2": guesses_2})
    >>> evaluate_classes(frame, label="severity", score="p_*")

    Args:
        labels: Each row's class, or for multilabel data a matrix of 0 and 1. Or a frame, with `label` naming columns.
        scores: A matrix of rows x classes, a frame whose columns are the classes, or a dict of such models.
        pred: Predicted labels, in the form of `labels`, or a dict of such models.
        classes: The class of each column, such as an estimator's `classes_`. By default, whole numbers that can be
            positions are; other labels are in sorted order.
        weight, by, group, curves: As for `evaluate`. A curve's slice says which class it is of.
        areas, micro_areas, confusion: False skips the work of all areas, of their micro average, or of that table.
        **options: The command's options, with underscores: `only`, `top`, `zero_division`, `at` and so on.
    """
    if "label" in options or (scores is None and pred is None):
        if scores is not None or classes is not None:
            raise TypeError("label names a column of a frame, so the scores and their classes are named by score")
        named = {"pred": pred, "weight": weight, "by": by, "group": group}
        return Report(ClassJob(options | named, areas, micro_areas, confusion, curves).on_frame(frame_source(labels)))

    scored, predicted = _models(scores, "score"), _models(pred, "pred")
    if isinstance(options.get("lower"), bool):
        options["lower"] = list(scored) if options["lower"] else None
    importer = Importer()
    multilabel = len(shape := _shape(labels)) == 2 and shape[1] > 1
    if classes is None:
        classes = _classes_of_frames([*([labels, *predicted.values()] if multilabel else []), *scored.values()])
    read = _read_multilabel if multilabel else _read_multiclass
    names, truth, models = read(labels, scored, predicted, classes, importer)
    weight = None if weight is None else importer.column(weight, "weight")
    group = None if group is None else importer.column(group, "group")
    others = weight, import_slices(by, importer), group, importer.stream
    job = ClassJob(options, areas, micro_areas, confusion, curves)
    return Report(job.on_arrays(list(map(_as_text, names)), truth, models, multilabel, others))


def _models(data: Any, name: str) -> dict[str, Any]:
    if isinstance(data, Mapping):
        return {str(key): model for key, model in data.items()}
    return {} if data is None else {name_of(data, name): data}


def _shape(data: Any) -> tuple[int, ...]:
    return tuple(data.shape if hasattr(data, "shape") else as_array(data).shape)


def _classes_of_frames(matrices: list[Any]) -> list[str] | None:
    """The names of their columns, unless those are only the positions."""
    headers = [[name for name, _ in named_columns(matrix) or []] for matrix in matrices]
    headers = [names for names in headers if names != list(map(str, range(len(names))))]
    for names in headers:
        if set(names) != set(headers[0]):
            raise ValueError(
                f"one frame has the columns {headers[0]}, and another {names}\n"
                "name them alike, or give classes= to pair them by position"
            )
    return headers[0] if headers else None


def _as_text(label: Any) -> str:
    """As the command reads it from a file."""
    label = label.item() if hasattr(label, "item") else label
    if isinstance(label, bool):
        return str(label).lower()
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _matrix(data: Any, what: str, classes: Sequence[Any] | None, importer: Importer) -> list[Array]:
    """A column for each class. Those of a frame are matched by name, if it has the classes' names."""
    if (named := named_columns(data)) is not None:
        order = list(map(_as_text, () if classes is None else classes))
        if sorted(order) == sorted(name for name, _ in named):
            named.sort(key=lambda column: order.index(column[0]))
        return [importer.column(column, what) for _, column in named]
    matrix = as_array(data.toarray() if hasattr(data, "toarray") else data)
    if matrix.ndim != 2:
        raise ValueError(
            f"{what} has the shape {tuple(matrix.shape)}, but must be rows x classes\n"
            "give predicted classes as pred=, and several models as a dict; for one score a row, use evaluate"
        )
    return importer.columns(matrix, 1)


def _read_multilabel(
    labels: Any, scored: dict[str, Any], predicted: dict[str, Any], classes: Sequence[Any] | None, importer: Importer
) -> tuple[Sequence[Any], list[Array], list[Model]]:
    if classes is None:
        classes = range(_shape(labels)[1])
    models: list[Model] = [(name, [], _matrix(data, name, classes, importer)) for name, data in predicted.items()]
    models += [(name, _matrix(data, name, classes, importer), []) for name, data in scored.items()]
    return classes, _matrix(labels, "labels", classes, importer), models


def _read_multiclass(
    labels: Any, scored: dict[str, Any], predicted: dict[str, Any], classes: Sequence[Any] | None, importer: Importer
) -> tuple[Sequence[Any], list[Array], list[Model]]:
    score_models: list[Model] = [(name, _matrix(data, name, classes, importer), []) for name, data in scored.items()]
    width = len(score_models[0][1]) if score_models else None
    columns = [labels, *predicted.values()]
    if classes is None and width and all(is_on_gpu(data) and "int" in str(data.dtype) for data in columns):
        classes = range(width)
    else:
        classes, columns = _number_classes(columns, classes, width)
    truth, *guesses = ([importer.column(column, "labels")] for column in columns)
    return classes, truth, [(name, [], guess) for name, guess in zip(predicted, guesses, strict=True)] + score_models


def _number_classes(
    columns: list[Any], classes: Sequence[Any] | None, width: int | None
) -> tuple[Sequence[Any], list[Any]]:
    """The classes, and the columns as positions among them."""
    columns = [_labels.as_labels(column, "pred" if at else "labels") for at, column in enumerate(columns)]
    if any(column.ndim > 1 for column in columns):
        raise ValueError("pred is a matrix, but labels has one class for each row")
    present = _labels.distinct(*columns)
    count = width if classes is None else len(classes)
    are_positions = columns[0].dtype.kind in "iu" and count is not None and present[0] >= 0 and present[-1] < count
    if classes is None:
        classes = range(count or 0) if are_positions else present
        if width not in (None, len(classes)):
            raise ValueError(f"the scores have {width} columns, but the labels are {present}\nname them with classes=")
    by_text = {_as_text(label): label for label in present}
    order = [by_text.pop(name, name) for name in map(_as_text, classes)]
    if are_positions and len(by_text) == len(present) and not any(str(name).lstrip("-").isdigit() for name in order):
        return classes, columns
    return classes, [_labels.positions(column, present, order) for column in columns]
