"""torchmetrics.Metric classes that are exact, also over the ranks of torch.distributed.

Each takes `update(preds, target, weight=None, ids=None)`; rows with the same id count once. Scores are only ranked,
so logits and probabilities are both used as they are. An undefined value is NaN.
"""

from typing import Any, ClassVar

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from ._accumulator import Accumulator, ClassAccumulator, gather_from_ranks
from ._batches import narrow_labels
from ._report import Report

__all__ = [
    "BinaryAUROC",
    "BinaryAveragePrecision",
    "BinaryRecallAtFPR",
    "BinaryReport",
    "MulticlassAUROC",
    "MulticlassAveragePrecision",
    "MulticlassRecallAtFPR",
    "MulticlassReport",
    "MultilabelAUROC",
    "MultilabelAveragePrecision",
    "MultilabelRecallAtFPR",
    "MultilabelReport",
]

_STATES = ("preds", "target", "weight", "ids")


def _gather(own: Tensor, group: Any = None) -> list[Tensor]:
    """torchmetrics' own gathering needs one type and shape on all ranks, which a rank without rows cannot know."""
    return [part.to(own.device) for part in gather_from_ranks(own.cpu(), group) if len(part) > 0] or [own]


def _tensor(values: float | list[float | None] | None) -> Tensor:
    if isinstance(values, list):
        return torch.stack([_tensor(value) for value in values])
    return torch.tensor(torch.nan if values is None else values, dtype=torch.float64)


class _Rows(Metric):
    """Keeps the rows as torchmetrics' states, so that the metrics of a MetricCollection can share them."""

    is_differentiable = False
    higher_is_better: bool | None = True
    full_state_update = False
    _accumulator: ClassVar[type[Accumulator | ClassAccumulator]]

    def __init__(
        self, ignore_index: int | None = None, *, thresholds: Any = None, validate_args: bool = True, **kwargs: Any
    ) -> None:
        """With or without `validate_args`, `compute` checks the values, which then costs nothing."""
        if thresholds is not None:
            raise ValueError("thresholds would bin the scores, and these metrics are exact\nleave it out")
        super().__init__(**{"dist_sync_fn": _gather, **kwargs})
        self.ignore_index = ignore_index
        for state in _STATES:
            self.add_state(state, [], dist_reduce_fx="cat")

    def update(self, preds: Tensor, target: Tensor, weight: Tensor | None = None, ids: Tensor | None = None) -> None:
        preds, target = self._as_rows(preds.detach(), target.detach())
        for state, values in zip(_STATES, (preds, target, weight, ids), strict=True):
            if values is None:
                continue
            values = values if values is preds or values is target else values.detach().flatten()
            if len(values) != len(target):
                raise ValueError(f"{state} has {len(values):,} rows, but target has {len(target):,}")
            getattr(self, state).append(values.clone())

    def _as_rows(self, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def _report(self, **options: Any) -> Report | None:
        """None without rows."""
        rows = {state: dim_zero_cat(getattr(self, state)) for state in _STATES if len(getattr(self, state)) > 0}
        if "target" not in rows:
            return None
        if any(len(values) != len(rows["target"]) for values in rows.values()):
            raise ValueError("only some batches have weight or ids\ngive every batch the same arguments")
        if self.ignore_index is not None:
            kept = rows["target"].long() != self.ignore_index
            rows = {state: values[kept] for state, values in rows.items()}
        seen = self._accumulator()
        seen.update(rows["target"], rows["preds"], weight=rows.get("weight"), ids=rows.get("ids"))
        return seen.compute(**options) if len(seen) > 0 else None

    def _value(self, metric: str, **options: Any) -> Tensor:
        report = self._report(**options)
        return _tensor(None if report is None else report.metric(metric))


class _Binary(_Rows):
    _accumulator = Accumulator

    def _as_rows(self, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        fits_a_byte = self.ignore_index is None or abs(self.ignore_index) <= 127
        return preds.flatten(), narrow_labels(target.flatten()) if fits_a_byte else target.flatten()


class BinaryAUROC(_Binary):
    """The area under the ROC curve; with `max_fpr`, the part up to there, standardised as McClish does."""

    def __init__(self, max_fpr: float | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_fpr = max_fpr

    def compute(self) -> Tensor:
        metric = "roc_auc" if self.max_fpr is None else f"mcclish@{self.max_fpr}"
        return self._value(metric, at=[], max_fpr=self.max_fpr)


class BinaryAveragePrecision(_Binary):
    def compute(self) -> Tensor:
        return self._value("average_precision", at=[])


class BinaryRecallAtFPR(_Binary):
    """The highest recall with a false positive rate of at most `fpr`."""

    def __init__(self, fpr: float = 0.01, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rule = f"fpr={fpr}"

    def compute(self) -> Tensor:
        return self._value(f"recall@{self.rule}", at=self.rule)


class _Classes(_Rows):
    """`preds` has the classes in its second dimension. Further dimensions are more rows."""

    _accumulator = ClassAccumulator

    def __init__(self, classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes

    def _matrix(self, values: Tensor, name: str) -> Tensor:
        if values.ndim < 2 or values.shape[1] != self.classes:
            raise ValueError(f"{name} has the shape {tuple(values.shape)}, but must be rows x {self.classes}")
        return values.movedim(1, -1).flatten(end_dim=-2)

    def _report(self, **options: Any) -> Report | None:
        return super()._report(**{"classes": range(self.classes), **options})

    def _for_each_class(self, table: str, column: str, **options: Any) -> Tensor:
        report = self._report(only=range(self.classes), micro_areas=False, confusion=False, **options)
        return _tensor([None] * self.classes if report is None else report.tables[table][column])


class _Multiclass(_Classes):
    def __init__(self, num_classes: int, **kwargs: Any) -> None:
        super().__init__(num_classes, **kwargs)

    def _as_rows(self, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return self._matrix(preds, "preds"), target.flatten()


class _Multilabel(_Classes):
    def __init__(self, num_labels: int, **kwargs: Any) -> None:
        if kwargs.get("ignore_index") is not None:
            raise ValueError("ignore_index is not supported for multilabel data\nuse a binary metric for each label")
        super().__init__(num_labels, **kwargs)

    def _as_rows(self, preds: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return self._matrix(preds, "preds"), narrow_labels(self._matrix(target, "target"))


class _ClassArea(_Classes):
    """`average` is "macro", "weighted", "micro", or None for a value for each class."""

    _column: ClassVar[str]

    def __init__(self, *args: int, average: str | None = "macro", **kwargs: Any) -> None:
        if average not in ("macro", "weighted", "micro", "none", None):
            raise ValueError(f"average is {average!r}, but must be 'macro', 'weighted', 'micro' or None")
        super().__init__(*args, **kwargs)
        self.average = average

    def compute(self) -> Tensor:
        if self.average in ("none", None):
            return self._for_each_class("classes", self._column)
        metric = f"{self._column}@{self.average}"
        return self._value(metric, micro_areas=self.average == "micro", confusion=False, only=range(self.classes))


class _ClassRecall(_Classes):
    """For each class against the rest, the highest recall with a false positive rate of at most `fpr`."""

    def __init__(self, *args: int, fpr: float = 0.01, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.rule = f"fpr={fpr}"

    def compute(self) -> Tensor:
        return self._for_each_class("points", "recall", at=self.rule)


class _WholeReport(_Rows):
    """`compute` gives a Report, or None without rows. `options` holds the keywords of the evaluation."""

    higher_is_better = None

    def __init__(self, *args: int, options: dict[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, compute_with_cache=False, **kwargs)
        self.options = options or {}

    def compute(self) -> Report | None:
        return self._report(**self.options)


class BinaryReport(_WholeReport, _Binary):
    pass


class MulticlassAUROC(_ClassArea, _Multiclass):
    _column = "roc_auc"


class MulticlassAveragePrecision(_ClassArea, _Multiclass):
    _column = "average_precision"


class MulticlassRecallAtFPR(_ClassRecall, _Multiclass):
    pass


class MulticlassReport(_WholeReport, _Multiclass):
    pass


class MultilabelAUROC(_ClassArea, _Multilabel):
    _column = "roc_auc"


class MultilabelAveragePrecision(_ClassArea, _Multilabel):
    _column = "average_precision"


class MultilabelRecallAtFPR(_ClassRecall, _Multilabel):
    pass


class MultilabelReport(_WholeReport, _Multilabel):
    pass
