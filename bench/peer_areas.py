"""ROC-AUC plus average precision in each tool that peers.py times.

A tool takes labels and a matrix of models x rows, puts them in the form that suits it, and returns the call to time.
"""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import scoresweep
from file_peers import split_sort

Call = Callable[[], Any]  # gives both areas of each model
Tool = Callable[[Any, Any], Call]


def with_scoresweep(labels: Any, scores: Any, **options: Any) -> Call:
    def call() -> Any:
        summary = scoresweep.evaluate(labels, scores, at=(), sketch=False, **options).summary
        return list(zip(summary["roc_auc"], summary["average_precision"], strict=True))

    return call


def _each_model(roc_auc: Callable[..., Any], average_precision: Callable[..., Any], labels: Any, scores: Any) -> Call:
    return lambda: [(float(roc_auc(labels, model)), float(average_precision(labels, model))) for model in scores]


def with_sklearn(labels: Any, scores: Any) -> Call:
    from sklearn.metrics import average_precision_score, roc_auc_score

    return _each_model(roc_auc_score, average_precision_score, labels, scores)


def with_split_sort(labels: Any, scores: Any) -> Call:
    return lambda: [split_sort(labels, model) for model in scores]


def with_scors(labels: Any, scores: Any) -> Call:
    import scors

    return _each_model(scors.roc_auc, scors.average_precision, labels.view(np.uint8), scores)


def with_rapidstats(labels: Any, scores: Any) -> Call:
    from rapidstats.metrics import average_precision, roc_auc

    return _each_model(roc_auc, average_precision, labels, scores)


def with_polars_ds(labels: Any, scores: Any) -> Call:
    """It takes only float64, and is not charged for the conversion."""
    import polars
    import polars_ds

    models = {f"m{index}": model.astype(np.float64) for index, model in enumerate(scores)}
    frame = polars.DataFrame({"y": labels.astype(np.uint32), **models})
    queries = [polars_ds.query_binary_metrics("y", name).alias(name) for name in models]
    return lambda: [(found["roc_auc"], found["avg_precision"]) for found in frame.select(queries).row(0)]


def with_torchmetrics(labels: Any, scores: Any) -> Call:
    from torchmetrics.functional.classification import binary_auroc, binary_average_precision

    return _each_model(
        lambda truth, model: binary_auroc(model, truth, validate_args=False),
        lambda truth, model: binary_average_precision(model, truth, validate_args=False),
        labels.int(),
        scores,
    )


def with_torcheval(labels: Any, scores: Any) -> Call:
    from torcheval.metrics.functional import binary_auprc, binary_auroc

    return _each_model(
        lambda truth, model: binary_auroc(model, truth),
        lambda truth, model: binary_auprc(model, truth),
        labels.int(),
        scores,
    )


def with_cupy(labels: Any, scores: Any) -> Call:
    """NumPy hands each of its calls on to CuPy, which has no bfloat16."""
    import cupy

    return with_split_sort(cupy.asarray(labels), cupy.asarray(scores.float() if scores.element_size() == 2 else scores))


def with_batched_torch(labels: Any, scores: Any) -> Call:
    import torch

    def call() -> Any:
        positives, negatives = scores[:, labels].sort().values, scores[:, ~labels].sort().values
        below = torch.searchsorted(negatives, positives)
        not_above = torch.searchsorted(negatives, positives, right=True)
        tp = (positives.shape[1] - torch.searchsorted(positives, positives)).double()
        roc_auc = (below + not_above).sum(1).double() / (2 * positives.shape[1] * negatives.shape[1])
        return torch.stack([roc_auc, (tp / (tp + negatives.shape[1] - below)).mean(1)], 1).tolist()

    return call


def _installed(tools: dict[str, tuple[str, Tool]]) -> dict[str, Tool | None]:
    return {name: tool if find_spec(module) else None for name, (module, tool) in tools.items()}


ARRAY_TOOLS = _installed(
    {
        "scikit-learn": ("sklearn", with_sklearn),
        "NumPy split sort": ("numpy", with_split_sort),
        "scors": ("scors", with_scors),
        "rapidstats": ("rapidstats", with_rapidstats),
        "polars-ds": ("polars_ds", with_polars_ds),
    }
)
TENSOR_TOOLS = _installed(
    {
        "torchmetrics": ("torchmetrics", with_torchmetrics),
        "torcheval": ("torcheval", with_torcheval),
        "CuPy split sort": ("cupy", with_cupy),
        "batched PyTorch split sort": ("torch", with_batched_torch),
    }
)
