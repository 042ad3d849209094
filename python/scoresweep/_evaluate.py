"""Binary evaluation."""

import json
import os
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ._arrays import Importer
from ._core import Array, BinaryJob
from ._inputs import frame_source, import_models, import_slices
from ._report import Report

EarlierReport = Report | Mapping[str, Any] | str | os.PathLike[str]
EarlierPoint = tuple[str, float | None, str, float | None, bool, bool | None]

_MOST_SKETCHED = 30


def evaluate(
    labels: Any,
    scores: Any = None,
    *,
    weight: Any = None,
    by: Any = None,
    group: Any = None,
    thresholds_from: EarlierReport | None = None,
    curves: bool = False,
    sketch: bool | None = None,
    **options: Any,
) -> Report:
    """Evaluates the scores of binary classifiers, as `scoresweep eval` does.

    >>> evaluate(labels, {"v1": v1, "v2": v2}, by={"country": countries}, at=["fpr=0.01"])
    >>> evaluate(frame, label="harmful", score="score_*", by="country", prevalence=[0.01])

    Args:
        labels: The truth for each row. Or, without `scores`, a frame, a dict of columns or an Arrow stream.
        scores: One model's array, a matrix of models x rows, or a dict, list or frame of models. Arrays are
            evaluated where they live, without a copy.
        weight: Sample weights. With a frame, this and the next two name columns.
        by: Slices: an array, a dict of arrays that are crossed, or a list of such dicts.
        group: Rows that belong together, such as a user's.
        thresholds_from: An earlier report, its `to_dict()`, or its JSON file.
        curves: Keeps a point for every distinct score, in `Report.curves`.
        sketch: Keeps the few points from which `Report.to_html` draws curves. That takes microseconds for each
            model, and is the default for a frame and for arrays of up to 30 models.
        **options: The command's options, with underscores: `at`, `grid`, `max_fpr`, `positive`, `device` and so on.

    Raises:
        ValueError: The data or an option is at fault.
        RuntimeError: The device or the system is.
    """
    earlier = None if thresholds_from is None else _overall_points(thresholds_from)
    if scores is None:
        job = BinaryJob({**options, "weight": weight, "by": by, "group": group}, earlier, curves, sketch is not False)
        return Report(job.on_frame(frame_source(labels)))

    if isinstance(options.get("lower"), bool):
        options["lower"] = "*" if options["lower"] else None
    importer = Importer()
    labels = importer.column(labels, "labels")
    models = import_models(scores, len(labels), importer)
    sketch = len(models) <= _MOST_SKETCHED if sketch is None else sketch
    weight = None if weight is None else importer.column(weight, "weight")
    by = () if by is None else import_slices(by, importer)
    group = None if group is None else importer.column(group, "group")
    if options.get("drop_missing") or options.get("where"):
        frame = ArraysAsFrame(importer.stream)
        named = {"score": [frame.add(*model) for model in models], "label": frame.add("label", labels)}
        job = BinaryJob({**named, **frame.add_others(weight, by, group), **options}, earlier, curves, sketch)
        return Report(job.on_frame(frame.source()))
    job = BinaryJob(options, earlier, curves, sketch)
    return Report(job.on_arrays(labels, models, (weight, by, group, importer.stream)))


class ArraysAsFrame:
    """Leaving rows out takes a copy of the rest, which is what becomes of a frame in any case."""

    def __init__(self, stream: int) -> None:
        self._stream = stream
        self._columns: dict[str, Array] = {}

    def add(self, name: str, array: Array) -> str:
        """Returns the name of the new column."""
        while name in self._columns:
            name += "_"
        self._columns[name] = array.on_host(self._stream)
        return name

    def add_others(self, weight: Array | None, by: Any, group: Array | None) -> dict[str, Any]:
        """Returns the options that name them."""
        names = {name: self.add(name, array) for name, array in dict(chain.from_iterable(by)).items()}
        return {
            "by": [[names[name] for name, _ in crossed] for crossed in by] or None,
            "weight": None if weight is None else self.add("weight", weight),
            "group": None if group is None else self.add("group", group),
        }

    def source(self) -> object:
        return list(self._columns), list(self._columns.values()).__getitem__


def _overall_points(report: EarlierReport) -> list[EarlierPoint]:
    tables: Any = report.tables if isinstance(report, Report) else report
    if isinstance(report, str | os.PathLike):
        tables = json.loads(Path(report).read_bytes())
    try:
        lower = {row["model"]: row.get("lower") for row in tables.get("summary", ())}
        return [
            (
                row["model"],
                row["scenario"],
                row["rule"],
                _number(row["threshold"]),
                row["tp"] is not None,
                lower.get(row["model"]),
            )
            for row in tables.get("points", ())
            if not row["slice"]
        ]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("thresholds_from is not a report\ngive a Report, its to_dict() or its JSON file") from error


def _number(cell: float | str | None) -> float | None:
    """JSON has infinities as text."""
    return None if cell is None else float(cell)
