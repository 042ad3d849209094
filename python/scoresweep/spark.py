"""Evaluates a Spark DataFrame where it lies. The native module does the work; Spark carries its messages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type
from pyspark.sql.types import DataType

from . import _core
from ._evaluate import EarlierReport, tables_of
from ._inputs import name_lower
from ._report import Report

__all__ = ["evaluate"]

_MESSAGES = pa.schema([("part", pa.int64()), ("bytes", pa.binary())])

# Each task that counts for the bootstrap sends the driver a table of some megabytes.
_MOST_COUNTING_TASKS = 128

_Batches = Iterable[pa.RecordBatch]
_Send = Callable[[int, bytes], None]


def evaluate(
    df: DataFrame, *, thresholds_from: EarlierReport | None = None, curves: bool = False, **options: Any
) -> Report:
    """Gives the report of `scoresweep.evaluate` on the same rows, without bringing them to the driver.

    >>> evaluate(spark.read.parquet("logs"), label="harmful", score="score_*", by="country", at=["fpr=0.01"])

    Args:
        df: Computed once. The executors need scoresweep installed, in the driver's version.
        thresholds_from: An earlier report, its `to_dict()`, or its JSON file.
        curves: Refused, as are `group` and the other options that need all rows in one place.
        **options: Those of `scoresweep.evaluate` for a frame. `device`, `threads` and `memory_limit` are for each task.

    Raises:
        ValueError: The data or an option is at fault.
    """
    if not isinstance(df, DataFrame):
        raise TypeError(f"df is a {type(df).__name__}, not a Spark DataFrame: use scoresweep.evaluate")
    if "lower" in options:
        name_lower(options)
    job = _core.BinaryJob(options, tables_of(thresholds_from), curves, sketch=True)
    rows, names = _narrow(df, _core.columns_used(job, _header_of(df)))
    options["require"] = None  # only the driver checks gates, which may name the rules of `thresholds_from`
    with ExitStack() as cleanup:
        return Report(_core.coordinate(job, _header_of(df), _Cluster(rows, names, options, cleanup)))


def _header_of(df: DataFrame) -> object:
    fields = [(field.name, _arrow_type(field.dataType)) for field in df.schema]
    return pa.RecordBatchReader.from_batches(pa.schema(fields), []).__arrow_c_stream__()


def _arrow_type(spark_type: DataType) -> pa.DataType:
    """One that Arrow lacks passes for a map, which is refused only if an option names it."""
    try:
        return to_arrow_type(spark_type)
    except TypeError:
        return pa.map_(pa.string(), pa.string())


def _narrow(df: DataFrame, fields: list[str]) -> tuple[DataFrame, list[str]]:
    """The columns that hold these fields, and apart from them their names, since mapInArrow stumbles on a dot."""
    numbered = {f"_{at}": name for at, name in enumerate(df.columns)}
    kept = {
        number: name
        for number, name in numbered.items()
        if any(field == name or field.startswith(name + ".") for field in fields)
    }
    return df.toDF(*numbered).select(*kept), list(kept.values())


class _Cluster:
    """Runs the passes that the native coordinator calls for."""

    def __init__(self, rows: DataFrame, names: list[str], options: dict[str, Any], cleanup: ExitStack) -> None:
        self._current = self._blocks = rows
        self._names = names
        self._options = options
        self._cleanup = cleanup
        self._layout = b""

    def read(self) -> Iterator[bytes]:
        self._keep(self._run(_read, self._names))
        self._blocks = self._current
        return _collect(self._current.where(functions.col("part") == _core.SUMMARY))

    def shuffle(self, layout: bytes, tasks: int) -> None:
        self._layout = layout
        self._keep(self._run(_shuffle, layout).repartition(tasks, "part").sortWithinPartitions("part"))

    def ask(self, task: bytes) -> Iterator[bytes]:
        return _collect(self._run(_answer, self._layout, task))

    def count(self, request: bytes) -> Iterator[bytes]:
        return _collect(self._run(_count, self._layout, request, on=self._blocks.coalesce(_MOST_COUNTING_TASKS)))

    def _run(self, step: Callable[..., None], *arguments: object, on: DataFrame | None = None) -> DataFrame:
        run = partial(_task, step, self._options, arguments)
        return (self._current if on is None else on).mapInArrow(run, from_arrow_schema(_MESSAGES))

    def _keep(self, messages: DataFrame) -> None:
        """On disk, which leaves the executors' memory to the user's own job."""
        self._current = messages.persist(StorageLevel.DISK_ONLY)
        self._cleanup.callback(messages.unpersist)


def _collect(messages: DataFrame) -> Iterator[bytes]:
    return (bytes(row.bytes) for row in messages.collect())


def _task(
    step: Callable[..., None], options: dict[str, Any], arguments: tuple[object, ...], batches: _Batches
) -> Iterator[pa.RecordBatch]:
    """A step pushes its messages and Spark pulls them, so they wait in a file."""
    with TemporaryFile() as spool:
        with pa.ipc.new_stream(spool, _MESSAGES) as writer:

            def send(part: int, message: bytes) -> None:
                writer.write_batch(pa.record_batch([[part], [message]], _MESSAGES))

            step(_core.BinaryJob(options, None, curves=False, sketch=False), *arguments, batches, send)
        spool.seek(0)
        yield from pa.ipc.open_stream(spool)


def _messages(batches: _Batches) -> Iterator[tuple[int, bytes]]:
    for batch in batches:
        for part, message in zip(*batch.columns, strict=True):
            yield part.as_py(), message.as_py()


def _read(job: _core.BinaryJob, names: list[str], batches: _Batches, send: _Send) -> None:
    rest = (pa.record_batch(batch.columns, names=names) for batch in batches)
    if (first := next(rest, None)) is not None:
        reader = pa.RecordBatchReader.from_batches(first.schema, chain([first], rest))
        task = TaskContext.get()
        _core.read_partition(job, task.partitionId() if task else 0, reader.__arrow_c_stream__(), send)


def _shuffle(job: _core.BinaryJob, layout: bytes, batches: _Batches, send: _Send) -> None:
    _core.shuffle_partition(job, layout, _messages(batches), send)


def _answer(job: _core.BinaryJob, layout: bytes, task: bytes, batches: _Batches, send: _Send) -> None:
    _core.answer_parts(job, layout, task, groupby(_messages(batches), itemgetter(0)), send)


def _count(job: _core.BinaryJob, layout: bytes, request: bytes, batches: _Batches, send: _Send) -> None:
    _core.count_partitions(job, layout, request, _messages(batches), send)
