"""Classes as numbers from 0, in the sorted order in which scikit-learn's estimators put their columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_array
from ._devices import to_numpy, widen_bfloat16

# Integers that span no more than this are looked up in a table, and need no sorting.
_WIDEST_TABLE = 1 << 16
_FEW_CLASSES = 256


def as_labels(data: Any, what: str) -> NDArray[Any]:
    """Booleans, integers or text in host memory: one for each row, or a matrix for multilabel data."""
    array = widen_bfloat16(to_numpy(as_array(data.toarray() if hasattr(data, "toarray") else data)))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"{what} has the shape {array.shape}, but needs a label for each of at least one row")
    if np.ma.is_masked(array):
        raise ValueError(f"{what} has a missing value")
    array = np.asarray(array)
    if array.dtype == object:
        array = _from_objects(array, what)
    if array.dtype.kind != "f":
        return array
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    if not np.array_equal(whole, array):
        raise ValueError(f"{what} has {array[whole != array][0]}, which is not a class\nare these scores?")
    return whole


def _from_objects(array: NDArray[Any], what: str) -> NDArray[Any]:
    distinct = set(array.ravel().tolist())
    if all(isinstance(value, str) for value in distinct):
        return array
    if any(value is None or value != value for value in distinct):
        raise ValueError(f"{what} has a missing value")
    if any(isinstance(value, str) for value in distinct):
        raise ValueError(f"{what} mixes text and numbers")
    return np.array(array.tolist())


def is_text(labels: NDArray[Any]) -> bool:
    return labels.dtype.kind not in "biu"


def distinct(*columns: NDArray[Any], exact: bool = True) -> list[Any]:
    """The classes of all columns, sorted. Unless `exact`, a few that do not occur may be among them, to save a pass."""
    if len({is_text(column) for column in columns}) > 1:
        raise ValueError("some labels are text and others are numbers")
    return sorted(set().union(*(_distinct(column, exact) for column in columns)))


def _distinct(column: NDArray[Any], exact: bool) -> list[Any]:
    if column.dtype == object:
        return list(set(column.tolist()))
    if not is_text(column):
        low, high = column.min().item(), column.max().item()
        if high - low <= 1:
            return [low, high]
        if not exact and low >= 0 and high < _FEW_CLASSES:
            return list(range(high + 1))
        if low >= 0 and high < _WIDEST_TABLE:
            return [int(value) for value in np.flatnonzero(np.bincount(column.astype(np.intp, copy=False)))]
    return list(np.unique(column).tolist())


def positions(column: NDArray[Any], present: Sequence[Any], classes: Sequence[Any]) -> NDArray[Any]:
    """Where each row's label is in `classes`. `present` is sorted, and has at least the labels of the column."""
    position_of = {label: position for position, label in enumerate(classes)}
    if len(position_of) < len(classes):
        raise ValueError(f"a class is listed twice in {list(classes)}")
    if unknown := [label for label in present if label not in position_of]:
        raise ValueError(f"the label {unknown[0]!r} is not among the classes {list(classes)}")
    if column.dtype == object:
        return np.fromiter(map(position_of.__getitem__, column.tolist()), np.int32, len(column))
    wanted: NDArray[np.int32] = np.array([position_of[label] for label in present], np.int32)
    if is_text(column):
        return wanted.take(np.searchsorted(np.array(present), column))
    if wanted.tolist() == list(present):
        return column
    if len(present) <= 2:
        return np.where(column == present[0], wanted[:1], wanted[-1:])
    if present[0] < 0 or present[-1] >= _WIDEST_TABLE:
        return wanted.take(np.searchsorted(np.array(present), column))
    table: NDArray[np.int32] = np.zeros(present[-1] + 1, np.int32)
    table[np.array(present, np.intp)] = wanted
    return table.take(column.astype(np.intp, copy=False))
