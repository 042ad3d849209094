"""From whatever holds a column to the native module's view of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _devices
from ._core import Array

_PLAIN_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQefd"))
# The readers work through a dictionary once for each piece of rows, so a long one would cost more than it saves.
_MOST_DICTIONARY_ENTRIES = 4096


def is_series(data: object) -> bool:
    return _devices.is_from(data, "pandas", "Series")


def name_of(data: object, otherwise: str) -> str:
    """A pandas or Polars series brings its name along."""
    name = getattr(data, "name", None)
    return name if isinstance(name, str) and name else otherwise


def as_array(data: Any) -> Any:
    """A GPU array as it is, and anything else in NumPy. Missing values are masked, NaN or None."""
    if type(data) is np.ndarray and data.dtype in _PLAIN_TYPES:
        return data
    if _devices.is_on_gpu(data):
        return data
    if is_series(data) and not (isinstance(data.dtype, np.dtype) and data.dtype.kind in "biuf"):
        missing = data.isna().to_numpy()
        numbers = getattr(data.dtype, "numpy_dtype", None)
        if numbers is None or numbers.kind not in "biuf":
            values = data.to_numpy(object)
            return np.where(missing, np.array(None), values) if missing.any() else values
        return np.ma.masked_array(data.to_numpy(numbers, na_value=numbers.type(0)), missing)
    array = _devices.to_numpy(data)
    # NumPy would turn a NaN among strings into "nan".
    return np.array(data, object) if array.dtype.kind in "US" and isinstance(data, list | tuple) else array


class Importer:
    """Views the arrays of one call. Those on a GPU are made ready for one stream: that of the first."""

    __slots__ = ("_is_torch_stream", "stream")

    def __init__(self) -> None:
        self.stream = 0

    def column(self, data: Any, what: str) -> Array:
        """One value for each row. A matrix of one column counts."""
        if type(data) is np.ndarray and data.ndim == 1 and data.dtype in _PLAIN_TYPES and data.flags.aligned:
            return Array(data)
        if is_series(data) and (encoded := self._dictionary_encoded(data)) is not None:
            return encoded
        array = as_array(data)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise ValueError(f"{what} must have one value for each row, but has the shape {tuple(array.shape)}")
        return self.view(array)

    def columns(self, matrix: Any, axis: int) -> list[Array]:
        """The columns that a matrix from `as_array` has at each position along `axis`."""
        if isinstance(matrix, np.ndarray) and (np.ma.is_masked(matrix) or matrix.dtype.kind not in "biufV"):
            return [self.view(column) for column in np.moveaxis(matrix, axis, 0)]
        return self.view(matrix).split(axis)

    def view(self, array: Any) -> Array:
        """All of an array from `as_array`."""
        if isinstance(array, np.ndarray):
            return _view_on_host(array)
        if not self.stream:
            self.stream, self._is_torch_stream = _devices.current_stream(array), _devices.is_tensor(array)
        return Array(_devices.export(array, self.stream, self._is_torch_stream))

    def _dictionary_encoded(self, series: Any) -> Array | None:
        """pandas finds the distinct texts, dates and categories without making an object of each row."""
        if series.dtype.kind in "biuf" or series.dtype == object:
            return None
        codes, values = series.factorize()
        if len(values) > _MOST_DICTIONARY_ENTRIES:
            return None
        return _with_mask(Array(codes), codes < 0).with_dictionary(Array.of_objects(values.tolist()))


def _with_mask(array: Array, missing: NDArray[np.bool_]) -> Array:
    return array.with_validity(np.packbits(~missing, bitorder="little")) if missing.any() else array


def _view_on_host(array: NDArray[Any]) -> Array:
    if isinstance(array, np.ma.MaskedArray):
        return _with_mask(_view_on_host(array.data), np.ma.getmaskarray(array))
    if array.dtype == _devices.BFLOAT16:
        return Array(np.require(array.view(np.uint16), requirements="A"), is_bfloat16=True)
    if array.dtype.kind == "M":
        return _with_mask(Array.of_objects(np.char.replace(array.astype(str), "T", " ").tolist()), np.isnat(array))
    if array.dtype.kind in "OSTU":
        return Array.of_objects(array.tolist())
    dtype = array.dtype.newbyteorder("=")
    if dtype not in _PLAIN_TYPES:
        raise ValueError(f"values of type {dtype} cannot be evaluated\nconvert them to float64, integers or text")
    return Array(np.require(array, dtype, ["A", "E"]))
