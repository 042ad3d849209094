"""Binary evaluation."""

import functools
import itertools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _devices
from ._arrays import Importer
from ._columns import Factors, as_array, as_numbers
from ._core import Array, BinaryJob
from ._inputs import (
    Others,
    crossings_of,
    each_model,
    frame_options,
    import_models,
    import_others,
    name_lower,
    named_models,
    run_on_table,
)
from ._messages import advise_on_labels, renumber_row
from ._options import BinaryOptions, with_keywords
from ._report import Report
from ._rows import RowLayout, are_maps, check_narrowed, squeezed

if TYPE_CHECKING:
    from typing_extensions import Unpack

EarlierReport = Report | Mapping[str, Any] | str | os.PathLike[str]

_MOST_SKETCHED = 30
_ON_LABELS = (
    "labels are 0/1, -1/1, true/false or no/yes; name others with positive= and negative=, "
    "and the label of rows that do not count with ignore_index="
)


@with_keywords(BinaryOptions)
def evaluate(
    labels: Any,
    scores: Any = None,
    *,
    weight: Any = None,
    by: Any = None,
    group: Any = None,
    ignore_index: int | str | None = None,
    thresholds_from: EarlierReport | None = None,
    curves: bool = False,
    sketch: bool | None = None,
    **options: "Unpack[BinaryOptions]",
) -> Report:
    """Evaluates the scores of binary classifiers, as `scoresweep eval` does.

    >>> evaluate(labels, {"v1": v1, "v2": v2}, by={"country": countries}, at=["fpr=0.01"])
    >>> evaluate(masks, maps, ignore_index=255)
    >>> evaluate(frame, label="harmful", score="score_*", by="country", prevalence=[0.01])
    >>> evaluate("logs/", label="harmful", score="score_*")

    Args:
        labels: The truth for each row, or maps of any shape, in which each element is a row. Or, without `scores`,
            a frame, a dict of columns, an Arrow stream, or one or more files, globs and folders.
        scores: One model's array, a matrix of models x rows, or a dict, list or frame of models. Arrays are
            evaluated where they live, without a copy. With `logits`, two columns stand for their difference.
        weight: Sample weights. With a frame, this and the next two name columns. With maps, each of the three has
            the maps' shape, or a value for each map.
        by: Slices: an array, a dict of arrays that are crossed, or a list of either.
        group: Rows that belong together, such as a user's.
        ignore_index: Rows with this label are left out.
        thresholds_from: An earlier report, its `to_dict()`, or its JSON file.
        curves: Keeps a point for every distinct score, in `Report.curves`.
        sketch: Keeps the few points from which `Report.plot` and `Report.to_html` draw curves. That takes
            microseconds for each model, and is the default for a frame and for arrays of up to 30 models.
        **options: The command's options, with underscores: `at`, `grid`, `max_fpr`, `positive`, `device` and so on.

    Raises:
        ValueError: The data or an option is at fault.
        RuntimeError: The device or the system is.
    """
    keywords: dict[str, Any] = options  # type: ignore[assignment]
    earlier = None if thresholds_from is None else tables_of(thresholds_from)
    if "lower" in keywords:
        name_lower(keywords)
    if scores is None:
        keywords = frame_options(keywords, weight=weight, by=by, group=group)
        if ignore_index is not None:
            keywords["where"] = _where_without(ignore_index, keywords)
        return Report(run_on_table(lambda own: BinaryJob(own, earlier, curves, sketch is not False), keywords, labels))

    layout = None
    is_column = type(labels) is np.ndarray and labels.ndim == 1  # the usual case, which a small call must find quickly
    if not is_column and isinstance(labels, list | tuple):
        labels = as_array(labels)
    if keywords.get("logits"):
        scores = each_model(scores, functools.partial(_as_one_logit, as_array(labels).shape))
    if ignore_index is not None or (not is_column and are_maps(getattr(labels, "shape", ()))):
        layout, labels, scores, weight, by, group = _as_rows(labels, scores, weight, by, group, ignore_index)
    try:
        return evaluate_arrays(labels, scores, keywords, weight, by, group, earlier, curves, sketch)
    except ValueError as error:
        if keywords.get("positive") is None:
            advise_on_labels(error, _ON_LABELS)
        if layout is not None:
            renumber_row(error, layout.row_as_given)
        raise


def evaluate_arrays(
    labels: Any,
    scores: Any,
    options: dict[str, Any],
    weight: Any = None,
    by: Any = None,
    group: Any = None,
    earlier: object = None,
    curves: bool = False,
    sketch: bool | None = False,
) -> Report:
    """Of columns. They are read in place, unless rows must be left out, for which they are read as a frame is."""
    importer = Importer()
    truth = importer.column(labels, "labels", True)
    models = import_models(scores, len(truth), importer)
    others = import_others(weight, by, group, importer)
    if sketch is None:
        sketch = len(models) <= _MOST_SKETCHED
    leaves_rows_out = options.get("drop_missing") or options.get("where")
    if leaves_rows_out or (weight is not None and _may_have_padding(labels, scores, weight, group, options)):
        names, source = _as_frame(truth, models, others)
        return Report(BinaryJob(names | options, earlier, curves, sketch).on_frame(source))
    return Report(BinaryJob(options, earlier, curves, sketch).on_arrays(truth, models, others))


def _where_without(ignore_index: int | str, options: dict[str, Any]) -> list[str]:
    if options.get("label") is None:
        raise TypeError("ignore_index needs label, the column in which to look for it")
    where = options.get("where") or []
    return [*([where] if isinstance(where, str) else where), f"{options['label']}!={ignore_index}"]


def _as_one_logit(shape: tuple[int, ...], model: Any, _: str) -> Any:
    """The logits of two classes, along the second axis, as the log-odds of the second class."""
    array = as_array(model)
    is_pair = array.ndim > 1 and array.shape[1] == 2 and array.shape[0] == shape[0]
    if not is_pair or squeezed(array.shape[2:]) != squeezed(shape[1:]) or (array.ndim == 2 and shape[0] == 2):
        return array
    return _devices.to_float64(array[:, 1]) - _devices.to_float64(array[:, 0])


def _as_rows(
    labels: Any, scores: Any, weight: Any, by: Any, group: Any, ignore_index: int | str | None
) -> tuple[RowLayout, Any, Any, Any, Any, Any]:
    """The layout, and then the same arguments as columns."""
    labels = as_array(labels)
    layout = RowLayout.of_labels(labels, ignore_index)
    if layout.kept is None:
        labels = labels.reshape(-1)
    else:
        labels = layout.labels(labels)
        if not isinstance(labels, np.ndarray):
            check_narrowed(labels)
    if named_models(scores) is None and not are_maps(layout.shape) and are_maps((matrix := as_array(scores)).shape):
        scores = list(matrix) if matrix.shape[-1] == layout.rows else matrix
    return (
        layout,
        labels,
        each_model(scores, lambda model, what: layout.scores(as_array(model), what)),
        None if weight is None else layout.column(as_array(weight), "weight"),
        [{name: layout.categories(values, name) for name, values in named} for named in crossings_of(by)] or None,
        None if group is None else layout.categories(group, "group"),
    )


def _may_have_padding(labels: Any, scores: Any, weight: Any, group: Any, options: dict[str, Any]) -> bool:
    """A row of weight zero may hold any label, score or group, but the sweep takes only valid ones."""
    weights = _complete_numbers(weight)
    if weights is not None and weights.min() > 0:
        return False
    labels = _complete_numbers(labels)
    if weights is None or labels is None or options.get("positive") is not None:
        return True
    if not (((labels == 0) | (labels == 1)).all() or (abs(labels) == 1).all()):
        return True
    if group is not None and "int" not in str(getattr(_complete_numbers(group), "dtype", "")):
        return True
    models = (_complete_numbers(model) for _, model in named_models(scores) or [("", scores)])
    return any(one is None or "float" not in str(one.dtype) or (least := one.min()) != least for one in models)


def _complete_numbers(data: Any) -> Any:
    """The array, if it has at least one value and all are numbers; else None."""
    if isinstance(data, Factors):
        return None
    array = as_numbers(data)
    if isinstance(array, np.ndarray):
        array = _devices.widen_bfloat16(array)
        if array.dtype.kind not in "biuf" or np.ma.is_masked(array):
            return None
    return None if 0 in array.shape else array


def _as_frame(labels: Array, models: list[tuple[str, Array]], others: Others) -> tuple[dict[str, Any], object]:
    """The options that name the columns, and the frame. Leaving rows out takes a copy, as a frame does in any case."""
    weight, by, group, stream, _ = others
    columns = {name: array for crossed in by for name, array in crossed}
    for name, array in models:
        if columns.setdefault(name, array) is not array:
            raise ValueError(f"two columns of scores and by are named {name!r}\ngive each a name of its own")
    options: dict[str, Any] = {"score": list(dict(models)), "by": [list(dict(crossed)) for crossed in by] or None}
    for option, column in (("label", labels), ("weight", weight), ("group", group)):
        if column is not None:
            options[option] = next(name for count in itertools.count() if (name := option + "_" * count) not in columns)
            columns[options[option]] = column
    arrays = [array.on_host(stream) for array in columns.values()]
    return options, (list(columns), lambda position, *_: (arrays[position], 0))


def tables_of(report: EarlierReport | None) -> object:
    if isinstance(report, str | os.PathLike):
        return json.loads(Path(report).read_bytes())
    return report.tables if isinstance(report, Report) else report
