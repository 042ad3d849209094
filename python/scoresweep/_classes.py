"""Multiclass and multilabel evaluation."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import Importer
from ._columns import as_array, as_host_array, as_numbers, name_of
from ._core import Array, ClassJob
from ._devices import is_on_gpu
from ._inputs import frame_options, frame_source, import_others, name_lower, named_columns
from ._labels import Labels, classes_of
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
        pred: Predicted labels, in the form of `labels`, or a dict or frame of such models.
        classes: The class of each column, such as an estimator's `classes_`. By default, whole numbers that can be
            positions are; other labels are in sorted order.
        weight, by, group, curves: As for `evaluate`. A curve's slice says which class it is of.
        areas, micro_areas, confusion: False skips the work of all areas, of their micro average, or of that table.
        **options: The command's options, with underscores: `only`, `top`, `zero_division`, `at` and so on.
    """
    scored, predicted = _models(scores, "score"), _models(pred, "pred")
    if "lower" in options:
        name_lower(options, options.get("score") or list(scored))
    if "label" in options or (scores is None and pred is None):
        if scores is not None or classes is not None:
            raise TypeError("label names a column of a frame, so the scores and their classes are named by score")
        options = frame_options(options, pred=pred, weight=weight, by=by, group=group)
        return Report(ClassJob(options, areas, micro_areas, confusion, curves).on_frame(frame_source(labels)))

    job = ClassJob(options, areas, micro_areas, confusion, curves)
    job.check_for_arrays()
    importer = Importer()
    width = _width(labels)
    if width == 1:
        predicted = dict(named_columns(pred) or predicted)
    if classes is None:
        classes = _classes_of_frames([*([labels, *predicted.values()] if width > 1 else []), *scored.values()])
    models: list[Model] = [(name, _matrix(data, name, classes, importer), []) for name, data in scored.items()]
    columns = [("labels", labels), *predicted.items()]
    if width > 1:
        classes = range(width) if classes is None else classes
        truth, *guesses = (_matrix(data, name, classes, importer) for name, data in columns)
    else:
        classes, numbered = _number_classes(columns, classes, len(models[0][1]) if models else None, weight)
        truth, *guesses = ([importer.column(column, "labels")] for column in numbered)
    models = [(name, [], guess) for name, guess in zip(predicted, guesses, strict=True)] + models
    others = import_others(weight, by, group, importer)
    return Report(job.on_arrays([_as_text(name) for name in classes], truth, models, width > 1, others))


def _models(data: Any, name: str) -> dict[str, Any]:
    if isinstance(data, Mapping):
        return {str(key): model for key, model in data.items()}
    return {} if data is None else {name_of(data, name): data}


def _width(labels: Any) -> int:
    if (named := named_columns(labels)) is not None:
        return len(named)
    shape = labels.shape if hasattr(labels, "shape") else as_array(labels[:1]).shape
    return int(shape[1]) if len(shape) == 2 else 1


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
        order = {_as_text(name): position for position, name in enumerate(() if classes is None else classes)}
        if sorted(order) == sorted(name for name, _ in named):
            named.sort(key=lambda column: order[column[0]])
        return [importer.column(column, what) for _, column in named]
    matrix = as_numbers(data)
    if matrix.ndim != 2:
        raise ValueError(
            f"{what} has the shape {tuple(matrix.shape)}, but must be rows x classes\n"
            "give predicted classes as pred=, and several models as a dict; for one score a row, use evaluate"
        )
    return importer.columns(matrix, 1)


def _number_classes(
    columns: list[tuple[str, Any]], classes: Sequence[Any] | None, width: int | None, weight: Any
) -> tuple[Sequence[Any], list[Any]]:
    """The classes, and the columns as positions among them. `width` is that of the scores, if there are any."""
    by_position = classes is None or (isinstance(classes, range) and classes == range(len(classes)))
    if width and by_position and all(_are_positions_on_gpu(data, width) for _, data in columns):
        return range(width) if classes is None else classes, [data for _, data in columns]
    labelled = [Labels(_without_padding(data, weight), name) for name, data in columns]
    if any(column.multilabel for column in labelled):
        raise ValueError("pred is a matrix, but labels has one class for each row\ngive several models as a dict")
    present = classes_of(*labelled)
    if "" in present:
        raise ValueError("a class is empty text, which is a missing value\nleave out those rows, or name the class")
    count = (width or 0) if classes is None else len(classes)
    are_positions = all(type(label) is int and 0 <= label < count for label in present)
    if classes is None:
        classes = range(count) if are_positions else _in_sorted_order(present, width)
    by_text = {_as_text(label): label for label in present}
    order: Sequence[Any] = [by_text.pop(name, name) for name in map(_as_text, classes)]
    if are_positions and len(by_text) == len(present) and not any(str(name).lstrip("-").isdigit() for name in order):
        order = range(count)
    return classes, [column.positions(order) for column in labelled]


def _are_positions_on_gpu(labels: Any, width: int) -> bool:
    """Then they can stay there. Any others are numbered on the host."""
    if not is_on_gpu(labels) or "int" not in str(labels.dtype) or 0 in labels.shape:
        return False
    return not hasattr(labels, "min") or 0 <= int(labels.min()) <= int(labels.max()) < width


def _in_sorted_order(present: list[Any], width: int | None) -> list[Any]:
    if width == 2 and isinstance(present[0], bool):
        return [False, True]
    if width not in (None, len(present)):
        raise ValueError(f"the scores have {width} columns, but the labels are {present}\nname them with classes=")
    if width and all(str(label).isdecimal() for label in present) and present != sorted(present, key=int):
        raise ValueError("the labels are numbers as text, which sort in two ways\nname the columns with classes=")
    return present


def _without_padding(labels: Any, weight: Any) -> Any:
    """A row of weight zero is absent, so what it holds is no class. It takes the label of a row that is present."""
    if weight is None or not (absent := as_host_array(weight).ravel() == 0).any():
        return labels
    labels = as_host_array(labels).copy()
    if len(labels) == len(absent):
        labels[absent] = labels[absent.argmin()]
    return labels
