"""Rows that arrive in batches, kept until they are evaluated together."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _devices
from ._arrays import as_array, name_of
from ._classes import evaluate_classes
from ._evaluate import evaluate
from ._inputs import crossings_of, named_models
from ._report import Report

_FORMAT_VERSION = 1
# This many batches are joined into one, so that small ones do not cost more in objects than in data.
_MOST_LOOSE_BATCHES = 256
# On a GPU, stands for a label that a byte cannot hold. Looking for one at once would mean waiting for the device.
_UNFIT_LABEL = -128

# ("labels",), ("scores",), ("scores", model), ("weight",), ("by", slicing, column), ("group",) or ("ids",)
Key = tuple[str | int, ...]
Batch = dict[Key, Any]
Self = TypeVar("Self", bound="_BatchStore")
T = TypeVar("T")


def gather_from_ranks(own: T, group: Any = None) -> list[T]:
    """What each process of a torch.distributed group gives, in the order of their ranks."""
    import torch.distributed as distributed

    if not (distributed.is_available() and distributed.is_initialized()):
        return [own]
    gathered = [own] * distributed.get_world_size(group)
    distributed.all_gather_object(gathered, own, group=group)
    return gathered


def narrow_labels(labels: Any) -> Any:
    """A copy in one byte a row, if they are numbers that fit. `check_narrowed` must pass before it is used."""
    if _devices.is_device_array(labels):
        return _devices.to_int8(labels, _UNFIT_LABEL)
    labels = _devices.widen_bfloat16(labels)
    if labels.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            small = labels.astype(np.int8)
        if np.array_equal(small, labels):
            return small
    return labels.copy()


def check_narrowed(labels: Any) -> None:
    if (not isinstance(labels, np.ndarray) or labels.dtype.kind in "if") and bool((labels == _UNFIT_LABEL).any()):
        raise ValueError(
            "a label is NaN, a fraction, or outside -127 to 127\ngive labels as 0 and 1, such as labels == positive"
        )


class _BatchStore:
    _row_axis: ClassVar[int]
    _evaluate: ClassVar[Callable[..., Report]]

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forgets every row."""
        self._batches: list[Batch] = []  # their arrays never change, so accumulators can share them
        self._loose = 0

    def __len__(self) -> int:
        """The rows so far, those with a repeated id included."""
        return sum(len(batch["labels",]) for batch in self._batches)

    def update(
        self, labels: Any, scores: Any, weight: Any = None, by: Any = None, group: Any = None, ids: Any = None
    ) -> None:
        """Copies a batch, on its device and without waiting for it. Values are checked by `compute`.

        The arguments are those of an evaluation of arrays, and every batch must have the same ones. Rows with the
        same one of `ids` count once, as when a distributed sampler pads its last batch.
        """
        first = _owned(labels, self._copy_labels)
        rows = len(first)
        batch: Batch = {("labels",): first} | self._copy_scores(scores, rows)
        for name, values in (("weight", weight), ("group", group), ("ids", ids)):
            if values is not None:
                batch[name,] = _owned(values)
        for slicing, crossed in enumerate(crossings_of(by)):
            batch |= {("by", slicing, name): _owned(values) for name, values in crossed}
        for key, array in batch.items():
            if array.shape[self._row_axis] != rows:
                raise ValueError(f"there are {rows:,} labels, but {_describe(key)} has the shape {tuple(array.shape)}")
        if rows > 0:
            self._add([batch])

    def merge(self: Self, other: Self) -> Self:
        """Adds the rows of another, which stays as it is. Returns this one."""
        if type(other) is not type(self):
            raise TypeError(f"a {type(other).__name__} cannot be merged into a {type(self).__name__}")
        self._add(list(other._batches))
        return self

    def compute(self, *, distributed: bool = False, **options: Any) -> Report:
        """Evaluates all rows so far, which are kept. The keywords are those of an evaluation.

        With `distributed`, every torch.distributed rank must call this, and each gets the report on the rows of all.
        """
        if distributed:
            everyone = type(self)()
            for rank in gather_from_ranks(self):
                everyone.merge(rank)
            return everyone.compute(**options)
        if not self._batches:
            raise ValueError("there are no rows to evaluate\ncall update first")
        rows = self._join(len(self._batches))
        check_narrowed(rows["labels",])
        if ("ids",) in rows:
            rows = self._without_repeats(rows)
        models = {key[1]: array for key, array in rows.items() if key[0] == "scores" and len(key) > 1}
        by: dict[object, dict[object, Any]] = {}
        for key in (key for key in rows if key[0] == "by"):
            by.setdefault(key[1], {})[key[2]] = rows[key]
        others = {name: rows.get((name,)) for name in ("weight", "group")}
        return type(self)._evaluate(
            rows["labels",], models or rows["scores",], by=list(by.values()), **others, **options
        )

    def __getstate__(self) -> dict[str, Any]:
        rows = self._join(len(self._batches)) if self._batches else {}
        return {"version": _FORMAT_VERSION, "columns": {key: _devices.to_numpy(array) for key, array in rows.items()}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _FORMAT_VERSION:
            raise ValueError(
                f"the accumulator was saved in format {state['version']}, but this scoresweep reads format "
                f"{_FORMAT_VERSION}\nupgrade scoresweep"
            )
        self.reset()
        self._add([state["columns"]] if state["columns"] else [])

    def _copy_labels(self, labels: Any) -> Any:
        return _devices.copy_of(labels)

    def _copy_scores(self, scores: Any, rows: int) -> Batch:
        raise NotImplementedError

    def _add(self, batches: list[Batch]) -> None:
        if batches and self._batches and (own := self._layout(self._batches[0])) != (new := self._layout(batches[0])):
            raise ValueError(
                f"these rows have {_list(new)}, but the earlier ones have {_list(own)}\n"
                "give every batch the same arguments"
            )
        self._batches += batches
        self._loose += len(batches)
        if self._loose >= _MOST_LOOSE_BATCHES:
            self._join(self._loose)

    def _layout(self, batch: Batch) -> dict[Key, tuple[int, ...]]:
        """Each array's shape, apart from its rows."""
        return {
            key: tuple(array.shape[1:] if self._row_axis == 0 else array.shape[:-1]) for key, array in batch.items()
        }

    def _join(self, count: int) -> Batch:
        """Makes one batch of the last `count`."""
        last = self._batches[-count:]
        if count > 1:
            joined = {key: _devices.concatenate([batch[key] for batch in last], self._row_axis) for key in last[0]}
            self._batches[-count:] = [joined]
        self._loose = 0
        return self._batches[-1]

    def _without_repeats(self, rows: Batch) -> Batch:
        ids = _devices.to_numpy(rows["ids",])
        if np.any(ids != ids) or (ids.dtype == object and None in ids):
            raise ValueError("an id is missing\ngive every row an id")
        _, firsts, codes = np.unique(ids, return_index=True, return_inverse=True)
        if len(firsts) == len(ids):
            return rows
        labels = _devices.to_numpy(rows["labels",])
        differs = (labels != labels[firsts[codes]]) & (labels == labels)
        if differs.any():
            raise ValueError(
                f"the id {ids[differs.nonzero()[0][0]]} has two different labels\n"
                "an id names a row of the whole data set, not of its batch or rank"
            )
        kept = np.sort(firsts)
        return {key: array[kept] if self._row_axis == 0 else array[..., kept] for key, array in rows.items()}


class Accumulator(_BatchStore):
    """Collects batches for `evaluate`, exactly. A row takes the bytes of its scores, and one for its label."""

    __module__ = "scoresweep"  # as pickles name it
    _row_axis = -1
    _evaluate = evaluate

    def _copy_labels(self, labels: Any) -> Any:
        if labels.ndim != 1:
            raise ValueError(f"labels must have one value for each row, but has the shape {tuple(labels.shape)}")
        return narrow_labels(labels)

    def _copy_scores(self, scores: Any, rows: int) -> Batch:
        if (named := named_models(scores)) is not None:
            return {("scores", name): _owned(model) for name, model in named}
        name = name_of(scores, "")
        return {("scores", name) if name else ("scores",): _owned(scores, rows=rows)}


class ClassAccumulator(_BatchStore):
    """Collects batches for `evaluate_classes`: scores of rows x classes, predicted labels, or a dict of either."""

    __module__ = "scoresweep"
    _row_axis = 0
    _evaluate = evaluate_classes

    def _copy_scores(self, scores: Any, rows: int) -> Batch:
        if isinstance(scores, dict):
            return {("scores", str(name)): _owned(model) for name, model in scores.items()}
        return {("scores",): _owned(scores)}


def _owned(data: Any, copy: Callable[[Any], Any] = _devices.copy_of, rows: int | None = None) -> Any:
    """A copy, on the GPU or in NumPy, that holds no autograd graph. A matrix of one column becomes that column."""
    array = as_array(data)
    if isinstance(array, np.ma.MaskedArray):
        array = _unmasked(array)
    if array.ndim == 0:
        raise ValueError("a batch needs a value for each row, not a single value")
    return copy(array[:, 0] if array.shape[1:] == (1,) and rows in (None, len(array)) else array)


def _unmasked(array: "np.ma.MaskedArray[Any, Any]") -> NDArray[Any]:
    return np.where(array.mask, np.array(None), array.data) if np.ma.is_masked(array) else array.data


def _describe(key: Key) -> str:
    return f"{key[0]}[{key[-1]!r}]" if len(key) > 1 else str(key[0])


def _list(layout: dict[Key, tuple[int, ...]]) -> str:
    return ", ".join(_describe(key) + "".join(f" x {size}" for size in shape) for key, shape in layout.items())
