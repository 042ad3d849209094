"""Metrics whose value is a whole Report."""

from dataclasses import replace
from typing import Any

from .._evaluate import evaluate
from .._report import Report
from ._evaluation import Rows
from ._metric import RowMetric
from ._tasks import Binary, Multiclass, Multilabel

# These options read scores as probabilities or give thresholds, which log-odds would not do for.
_OF_PROBABILITIES = ("at", "curves", "calibration", "bins", "logits")


class _WholeReport(RowMetric):
    """`compute` gives a Report, or None without rows. `options` holds the keywords of the evaluation.

    Lightning logs only tensors, so keep this out of a collection that is logged, and log the report's `scalars()`.
    """

    higher_is_better = None

    def __init__(self, *, options: dict[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options = options or {}

    def compute(self) -> Report | None:
        report: Report | None = self._evaluate_once(lambda rows: None if rows is None else self._report(rows), [])
        return report

    def _evaluates_alone(self) -> bool:
        return True

    def _report(self, rows: Rows) -> Report:
        return rows.evaluate(self._task, dict(self.options))


class BinaryReport(Binary, _WholeReport):
    """The Report of `scoresweep.evaluate`, with the keywords in `options`."""

    def _report(self, rows: Rows) -> Report:
        return evaluate(rows.target, rows.preds, weight=rows.weight, **self.options)


class MulticlassReport(Multiclass, _WholeReport):
    """The Report of `scoresweep.evaluate_classes`, with the keywords in `options`. Logits go through the softmax."""

    def _report(self, rows: Rows) -> Report:
        options = dict(self.options)
        if rows.are_logits(options.get("logits") or self.logits):
            rows = rows.with_log_odds()
            if any(map(options.get, _OF_PROBABILITIES)):
                rows = replace(rows, preds=rows.preds.sigmoid_())
            if options.pop("logits", None):
                options["calibration"] = True
        return rows.evaluate(self._task, options)


class MultilabelReport(Multilabel, _WholeReport):
    """The Report of `scoresweep.evaluate_classes`, with the keywords in `options`."""

    def __init__(self, num_labels: int, **kwargs: Any) -> None:
        if kwargs.get("ignore_index") is not None:
            raise ValueError("a report evaluates whole rows, so it cannot ignore single labels\nleave out ignore_index")
        super().__init__(num_labels, **kwargs)
