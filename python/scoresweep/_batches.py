"""Copying, joining and thinning the arrays of batches, on the device where they lie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices
from ._columns import as_array, as_host_array, as_numbers, factorize_array, fits_float64
from ._inputs import named_columns
from ._matrices import class_name

# On a GPU, stands for a label that a byte cannot hold. Looking for one at once would mean waiting for the device.
_UNFIT_LABEL = -128


def as_batch(data: Any, rows: int | None = None) -> Any:
    """On the GPU or in NumPy, and not yet copied. A single value is one row, and a matrix of one column that column."""
    array = as_array(data)
    if isinstance(array, np.ma.MaskedArray):
        missing = np.array(None, array.dtype if array.dtype.kind in "fMm" else object)  # NaN or NaT keeps the type
        array = np.where(array.mask, missing, array.data) if np.ma.is_masked(array) else array.data
    if array.ndim == 2 and array.shape[1] == 1 and rows in (None, len(array)):
        return array[:, 0]
    return array if array.ndim else array[None]


def as_class_batch(data: Any) -> Any:
    """A frame becomes a structured array, which keeps the names of its classes."""
    named = named_columns(data, class_name)
    if named is None or len(named) < 2:
        return as_batch(as_numbers(data))
    return np.asarray(np.rec.fromarrays([as_batch(column) for _, column in named], names=[name for name, _ in named]))


def narrow_labels(labels: Any) -> Any:
    """A copy in one byte a row, if they are numbers that fit. `check_narrowed` must pass before it is used."""
    if not isinstance(labels, np.ndarray):
        return _devices.to_int8(labels, _UNFIT_LABEL)
    if labels.dtype.kind in "biu":
        small = labels.astype(np.int8)
        return small if labels.dtype == bool or not np.count_nonzero(small != labels) else labels.copy()
    labels = _devices.widen_bfloat16(labels)
    is_whole = labels.dtype.kind == "f" and not np.count_nonzero(labels.clip(-127, 127).round() != labels)
    return labels.astype(np.int8) if is_whole else labels.copy()


def check_narrowed(labels: Any) -> None:
    if (not isinstance(labels, np.ndarray) or labels.dtype.kind in "if") and bool((labels == _UNFIT_LABEL).any()):
        raise ValueError(
            "a label is NaN, a fraction, or outside -127 to 127\ngive labels as 0 and 1, such as labels == positive"
        )


def join(arrays: Sequence[Any], axis: int) -> Any:
    """As objects where a common type would change a value, such as a large id, or a NaN beside text."""
    hosted = [array for array in arrays if isinstance(array, np.ndarray) and array.dtype.kind != "V"]
    kinds = {array.dtype.kind for array in hosted}
    if len(kinds) > 1 and not (kinds <= set("iuf") and all(map(fits_float64, hosted))):
        arrays = [_devices.widen_bfloat16(_devices.to_numpy(array)).astype(object) for array in arrays]
    return _devices.concatenate(arrays, axis)


def first_rows(ids: Any, labels: Any, weight: Any) -> NDArray[np.bool_] | None:
    """Which rows are the first with their id, or absent by a weight of zero. None if all are."""
    ids = _devices.to_numpy(ids)
    suspects = _rows_that_may_repeat(ids) if ids.dtype.kind in "iu" else np.arange(len(ids))
    if weight is not None:
        suspects = suspects[as_host_array(weight)[suspects] != 0]
    codes, distinct = factorize_array(ids[suspects] + 0 if ids.dtype.kind == "f" else ids[suspects])  # -0.0 is 0.0
    if ids.dtype.kind not in "iu" and any(one is None or one != one for one in distinct.tolist()):
        raise ValueError("an id is missing\ngive every row an id")
    if len(distinct) == len(suspects):
        return None
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0  # codes count up as ids first appear
    own = _devices.to_numpy(labels)[suspects]
    if (differs := (own != own[is_first][codes]) & (own == own)).any():
        raise ValueError(
            f"the id {distinct[codes[differs.nonzero()[0][0]]]} has two different labels\n"
            "an id names a row of the whole data set, not of its batch or rank"
        )
    kept = np.ones(len(ids), bool)
    kept[suspects] = is_first
    return kept


def _rows_that_may_repeat(ids: NDArray[Any]) -> NDArray[np.intp]:
    """Repeats are usually few, and sorting finds them faster than numbering every id."""
    ordered = np.sort(ids)
    return np.flatnonzero(np.isin(ids, ordered[1:][ordered[1:] == ordered[:-1]]))
