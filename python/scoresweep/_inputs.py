"""The shapes in which callers hand over models, slices and frames."""

from collections.abc import Mapping
from typing import Any

from ._arrays import Importer, as_array, name_of
from ._core import Array
from ._devices import is_device_array, is_from, to_numpy

Named = list[tuple[str, Any]]


def named_columns(data: Any) -> Named | None:
    """The columns of a dict or a frame."""
    if isinstance(data, Mapping) or is_from(data, "pandas", "DataFrame"):
        return [(str(name), column) for name, column in data.items()]
    if is_from(data, "polars", "DataFrame"):
        return [(column.name, column) for column in data]
    if hasattr(data, "column_names"):
        return [(name, data[name]) for name in data.column_names]
    return None


def named_models(scores: Any) -> Named | None:
    """Those of a dict, a frame or a list of arrays."""
    if isinstance(scores, list | tuple) and len(scores) > 0 and getattr(scores[0], "ndim", 0) > 0:
        return [(str(position), model) for position, model in enumerate(scores)]
    return named_columns(scores)


def import_models(scores: Any, rows: int, importer: Importer) -> list[tuple[str, Array]]:
    if getattr(scores, "ndim", 0) == 1:
        return [(name_of(scores, "score"), importer.column(scores, "scores"))]
    if (named := named_models(scores)) is not None:
        return [(name, importer.column(model, f"the model {name!r}")) for name, model in named]
    matrix = as_array(scores)
    if matrix.ndim != 2 or (matrix.shape[1] == 1 and rows > 1):
        return [(name_of(scores, "score"), importer.column(matrix, "scores"))]
    if matrix.shape[1] != rows:
        raise ValueError(
            f"there are {rows:,} labels, but scores has the shape {tuple(matrix.shape)}\n"
            "give models x rows; of predict_proba's two columns take [:, 1], and for more classes use evaluate_classes"
        )
    return [(str(i), model) for i, model in enumerate(importer.columns(matrix, 0))]


def crossings_of(by: Any) -> list[Named]:
    """One array, a dict or frame whose columns are crossed, or a list of such dicts."""
    if by is None:
        return []
    if isinstance(by, str):
        raise TypeError("with arrays, by takes the values and not a column's name, as in by={'country': countries}")
    is_several = isinstance(by, list | tuple) and all(named_columns(part) is not None for part in by)
    crossings = [named_columns(part) for part in (by if is_several else [by])]
    return [[(name_of(by, "by"), by)] if named is None else named for named in crossings if named != []]


def import_slices(by: Any, importer: Importer) -> list[list[tuple[str, Array]]]:
    return [[(name, importer.column(values, name)) for name, values in named] for named in crossings_of(by)]


def frame_source(frame: Any) -> object:
    """An Arrow stream's capsule, or else the names of the columns and a function from a position to its Array."""
    if isinstance(frame, Mapping) or is_from(frame, "pandas", "DataFrame"):
        named = named_columns(frame) or []
        return [name for name, _ in named], lambda at: Importer().column(_on_host(named[at][1]), named[at][0])
    if is_from(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if is_from(frame, "pyarrow.dataset", "Dataset"):
        frame = frame.scanner()
    if is_from(frame, "pyarrow.dataset", "Scanner"):
        frame = frame.to_reader()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(
            f"give scores beside the labels, or a frame or an Arrow stream in place of {type(frame).__name__}"
        )
    return frame.__arrow_c_stream__()


def _on_host(column: Any) -> Any:
    return to_numpy(column) if is_device_array(column) else column
