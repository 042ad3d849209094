"""Times `evaluate_classes` against scikit-learn, and checks that the numbers agree."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import scoresweep as ss
from sklearn import metrics
from timing import timed


def race(title: str, ours: Callable[[], list[float]], theirs: Callable[[], list[float]]) -> None:
    our_seconds, got = timed(ours, 5)
    their_seconds, expected = timed(theirs, 1)
    np.testing.assert_allclose(got, expected, rtol=1e-9)
    ratio = their_seconds / our_seconds
    print(f"{title}: {1000 * our_seconds:,.1f} ms, scikit-learn {1000 * their_seconds:,.0f} ms, {ratio:,.0f}x")


def macro_areas(rows: int, classes: int, threads: int) -> None:
    random = np.random.default_rng(0)
    labels = random.permutation(np.arange(rows) % classes)
    scores = random.standard_normal((rows, classes), np.float32)
    scores[np.arange(rows), labels] += 3
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)

    def ours() -> list[Any]:
        report = ss.evaluate_classes(labels, scores, micro_areas=False, device="cpu", threads=threads)
        return [report.metric("roc_auc@macro"), report.metric("average_precision@macro")]

    def theirs() -> list[float]:
        roc_auc = metrics.roc_auc_score(labels, scores, multi_class="ovr")
        return [roc_auc, metrics.average_precision_score(labels, scores)]

    race(f"macro ROC-AUC and average precision, {rows:,} rows x {classes:,} classes", ours, theirs)


def predicted_labels(rows: int, classes: int, threads: int) -> None:
    random = np.random.default_rng(0)
    labels = random.integers(0, classes, rows)
    guesses = np.where(random.random(rows) < 0.8, labels, random.integers(0, classes, rows))

    def ours() -> list[Any]:
        report = ss.evaluate_classes(labels, pred=guesses, device="cpu", threads=threads)
        return [report.metric(name) for name in ("accuracy", "f1@macro", "precision@weighted")]

    def theirs() -> list[float]:
        report = metrics.classification_report(labels, guesses, output_dict=True)
        return [report["accuracy"], report["macro avg"]["f1-score"], report["weighted avg"]["precision"]]

    race(f"the report, {rows:,} predicted labels of {classes:,} classes", ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="of scores")
    parser.add_argument("--classes", type=int, default=1000, help="of scores")
    parser.add_argument("--labels", type=int, default=10_000_000, help="rows of predicted labels")
    parser.add_argument("--label-classes", type=int, nargs="+", default=[10, 1000, 100_000])
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    macro_areas(options.rows, options.classes, options.threads)
    for classes in options.label_classes:
        predicted_labels(options.labels, classes, options.threads)


if __name__ == "__main__":
    main()
