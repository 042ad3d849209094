"""Simulates how often 95% intervals cover the truth, and how often equally good models are called different.

./dev python bench/coverage.py [--trials 2000] [--replicates 199] [--widths] [CASE ...]

The exit status is 1 if an interval covers less than 93%, or equal models differ more than 7% of the time, by more than
the chance of so many trials explains.
"""

import argparse
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import scoresweep as ss
from scipy.special import expit, log_softmax
from scipy.stats import norm

LEAST_COVERAGE = 0.93
MOST_REJECTIONS = 0.07
THRESHOLDS = np.arange(12, -10, -1 / 1024)

# By the title of a column: the metric, and its true value or how that follows from the report.
Truths = dict[str, tuple[str, float | Callable[[Any], float]]]


def average_precision(recall: np.ndarray, fpr: np.ndarray, prevalence: float) -> float:
    return float(np.diff(recall) @ precision_of(recall, fpr, prevalence)[1:])


def precision_of(recall: Any, fpr: Any, prevalence: float) -> Any:
    return prevalence * recall / (prevalence * recall + (1 - prevalence) * fpr)


def related_noise(random: np.random.Generator, correlation: float, draw: Any) -> dict[str, np.ndarray]:
    shared = draw(random)
    return {model: np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * draw(random) for model in "ab"}


@dataclass(frozen=True)
class Binary:
    """Two equally good models, whose scores are normal within each class."""

    positives: int
    negatives: int
    separation: float = 1.5  # the ROC-AUC is then 0.86
    threshold: float = 1
    fpr: float = 0.13
    correlation: float = 0.5  # between the models
    tie_width: float = 0
    weight_spread: float = 0  # of log-normal weights
    group_rows: int = 0  # a group shares half of its noise
    audited: float = 1  # the share of the rows that neither model flags which has a label
    scenario: float | None = None
    slice_share: float | None = None  # if set, it is that slice's intervals that count

    def evaluate(self, random: np.random.Generator, **options: Any) -> Any:
        rows = self.positives + self.negatives
        labels = random.random(rows) < self.positives / rows
        group = np.arange(rows) // max(self.group_rows, 1)

        def draw(random: np.random.Generator) -> np.ndarray:
            own = random.normal(size=rows)
            return (own + random.normal(size=rows)[group]) / np.sqrt(2) if self.group_rows else own

        scores = related_noise(random, self.correlation, draw)
        for values in scores.values():
            values += self.separation * labels
            if self.tie_width:
                values[:] = np.round(values / self.tie_width) * self.tie_width
        if self.weight_spread:
            options["weight"] = random.lognormal(0, self.weight_spread, rows)
        if self.audited < 1:
            flagged = np.maximum(*scores.values()) >= self.threshold
            kept = flagged | (random.random(rows) < self.audited)
            options["weight"] = np.where(flagged, 1, 1 / self.audited)[kept]
            labels, scores = labels[kept], {model: values[kept] for model, values in scores.items()}
        if self.group_rows:
            options["group"] = group
        if self.scenario:
            options["prevalence"] = self.scenario
        if self.slice_share:
            options["by"] = {"in": (random.random(rows) < self.slice_share).astype(int)}
        return ss.evaluate(labels, scores, at=self.rules(), **options)

    def rules(self) -> list[str]:
        return [f"threshold={self.threshold}", f"fpr={self.fpr}", "max-f1"]

    def prevalence(self) -> float:
        return self.scenario or self.positives / (self.positives + self.negatives)

    def counts(self, row: dict[str, Any]) -> bool:
        return (row["slice"], row.get("scenario")) == ({"in": "1"} if self.slice_share else {}, self.scenario)

    def truths(self) -> Truths:
        prevalence = self.prevalence()
        edges = np.arange(12, -10, -self.tie_width) - self.tie_width / 2 if self.tie_width else THRESHOLDS
        recall, fpr = norm.sf(edges - self.separation), norm.sf(edges)
        precision = precision_of(recall, fpr, prevalence)
        typed = self.threshold - self.tie_width / 2
        typed_recall, typed_fpr = norm.sf(typed - self.separation), norm.sf(typed)
        at = f"@threshold={self.threshold}"
        return {
            "ROC-AUC": ("roc_auc", np.trapezoid(recall, fpr)),
            "AP": ("average_precision", average_precision(recall, fpr, prevalence)),
            "recall": ("recall" + at, typed_recall),
            "FPR": ("fpr" + at, typed_fpr),
            "precision": ("precision" + at, precision_of(typed_recall, typed_fpr, prevalence)),
            "balanced": ("balanced_accuracy" + at, (typed_recall + 1 - typed_fpr) / 2),
            "recall at FPR": (f"recall@fpr={self.fpr}", recall[fpr <= self.fpr].max()),
            "best F1": ("f1@max-f1", np.max(2 * precision * recall / (precision + recall))),
        }


@dataclass(frozen=True)
class Budget(Binary):
    """The same models, where a share of the rows may be flagged."""

    flag_rate: float = 0.1

    def rules(self) -> list[str]:
        return [f"flag-rate={self.flag_rate}"]

    def flagged(self, threshold: Any) -> Any:
        return self.prevalence() * norm.sf(threshold - self.separation) + (1 - self.prevalence()) * norm.sf(threshold)

    def flagged_by_choice(self, report: Any) -> float:
        chosen = next(row["threshold"] for row in report.points if self.counts(row))
        return 0 if chosen is None else self.flagged(chosen)

    def truths(self) -> Truths:
        threshold = np.interp(self.flag_rate, self.flagged(THRESHOLDS), THRESHOLDS)
        recall, fpr = norm.sf(threshold - self.separation), norm.sf(threshold)
        at = f"@flag-rate={self.flag_rate}"
        return {
            "recall": ("recall" + at, recall),
            "FPR": ("fpr" + at, fpr),
            "precision": ("precision" + at, precision_of(recall, fpr, self.prevalence())),
            "flag rate": ("flag_rate" + at, self.flagged_by_choice),
        }


@dataclass(frozen=True)
class Classes:
    """Classes of one size. A row's score for its own class is higher by the separation."""

    rows: int
    classes: int
    separation: float = 2

    def evaluate(self, random: np.random.Generator, **options: Any) -> Any:
        labels = random.integers(0, self.classes, self.rows)
        noise = related_noise(random, 0.5, lambda random: random.normal(size=(self.rows, self.classes)))
        scores = {model: values + self.separation * np.eye(self.classes)[labels] for model, values in noise.items()}
        return ss.evaluate_classes(labels, scores, **options)

    def counts(self, row: dict[str, Any]) -> bool:
        return True

    def truths(self) -> Truths:
        recall, fpr = norm.sf(THRESHOLDS - self.separation), norm.sf(THRESHOLDS)
        accuracy = np.trapezoid((1 - fpr) ** (self.classes - 1), recall)
        area = average_precision(recall, fpr, 1 / self.classes)
        return {
            "accuracy": ("accuracy", accuracy),
            "macro F1": ("f1@macro", accuracy),
            "macro ROC-AUC": ("roc_auc@macro", np.trapezoid(recall, fpr)),
            "macro AP": ("average_precision@macro", area),
            "micro AP": ("average_precision@micro", area),
            "recall of a class": ("recall@class=0", accuracy),
            "AP of a class": ("average_precision@class=0", area),
        }


@dataclass(frozen=True)
class ClassLosses(Classes):
    """The same scores, read as logits."""

    def evaluate(self, random: np.random.Generator, **options: Any) -> Any:
        return super().evaluate(random, logits=True, **options)

    def truths(self) -> Truths:
        """From so many rows of the first class that their chance is a fiftieth of a test set's."""
        truth = np.eye(self.classes)[0]
        noise = np.random.default_rng(0).normal(size=(2500 * self.rows, self.classes))
        logs = log_softmax(noise + self.separation * truth, axis=1)
        return {
            "Brier": ("brier@all", np.square(np.exp(logs) - truth).sum(1).mean()),
            "log loss": ("log_loss@all", -logs[:, 0].mean()),
        }


@dataclass(frozen=True)
class Labels:
    """Independent labels of one prevalence, each with normal scores."""

    rows: int
    labels: int
    prevalence: float
    separation: float
    threshold: float

    def evaluate(self, random: np.random.Generator, **options: Any) -> Any:
        marks = random.random((self.rows, self.labels)) < self.prevalence
        noise = related_noise(random, 0.5, lambda random: random.normal(size=marks.shape))
        scores = {model: values + self.separation * marks for model, values in noise.items()}
        return ss.evaluate_classes(marks, scores, threshold=self.threshold, **options)

    def counts(self, row: dict[str, Any]) -> bool:
        return True

    def truths(self) -> Truths:
        recall, fpr = norm.sf(self.threshold - self.separation), norm.sf(self.threshold)
        missed, alarms = self.prevalence * (1 - recall), (1 - self.prevalence) * fpr
        positive = 1 - (1 - self.prevalence) ** self.labels
        flagged = 1 - (1 - self.prevalence * recall - alarms) ** self.labels
        any_fpr = 1 - (1 - fpr) ** self.labels
        caught = flagged - (1 - positive) * any_fpr
        return {
            "any recall": ("any_recall", caught / positive),
            "any FPR": ("any_fpr", any_fpr),
            "any precision": ("any_precision", caught / flagged),
            "Hamming loss": ("hamming_loss", missed + alarms),
            "accuracy": ("accuracy", (1 - missed - alarms) ** self.labels),
        }


@dataclass(frozen=True)
class Calibrated:
    """Balanced classes, with logits that are too large by a factor."""

    rows: int
    overconfidence: float

    def evaluate(self, random: np.random.Generator, **options: Any) -> Any:
        labels = random.random(self.rows) < 0.5
        noise = related_noise(random, 0.5, lambda random: random.normal(size=self.rows))
        scores = {model: self.overconfidence * 2 * (values + 2 * labels - 1) for model, values in noise.items()}
        return ss.evaluate(labels, scores, calibration=True, logits=True, at=[], **options)

    def counts(self, row: dict[str, Any]) -> bool:
        return True

    def truths(self) -> Truths:
        share = (norm.pdf(THRESHOLDS - 1) + norm.pdf(THRESHOLDS + 1)) / 2 / 1024
        true, logit = expit(2 * THRESHOLDS), self.overconfidence * 2 * THRESHOLDS
        said = expit(logit)
        gaps = np.bincount(np.minimum(said * 10, 9).astype(int), share * (said - true))
        sizes = np.bincount(np.minimum(said * 10, 9).astype(int), share)
        return {
            "Brier": ("brier", share @ (true * (1 - said) ** 2 + (1 - true) * said**2)),
            "log loss": ("log_loss", share @ (np.logaddexp(0, logit) - true * logit)),
            "ECE": ("ece", np.abs(gaps).sum()),
            "MCE": ("mce", np.abs(gaps / sizes).max()),
        }


CASES: dict[str, Binary | Classes | Labels | Calibrated] = {
    "50 positives": Binary(50, 200),
    "50, ties": Binary(50, 200, tie_width=0.5),
    "50, weights": Binary(50, 200, weight_spread=0.5),
    "50, groups of 5": Binary(50, 200, group_rows=5),
    "5,000 positives": Binary(5000, 20_000),
    "5,000, ties": Binary(5000, 20_000, tie_width=0.5),
    "5,000, weights": Binary(5000, 20_000, weight_spread=0.5),
    "5,000, groups of 5": Binary(5000, 20_000, group_rows=5),
    "prevalence 0.001": Binary(500, 2000, 2.5, 3, 0.01, scenario=0.001),
    "prevalence 0.0001": Binary(5000, 5000, 2.5, 3.5, 0.01, scenario=0.0001),
    "ROC-AUC 0.998, FPR 0.0001": Binary(100, 2000, 4, 3.5, 0.0001),
    "2% audit": Binary(200, 20_000, 3, 2.16, 0.01, audited=0.02),
    "10 groups": Binary(200, 800, group_rows=100),
    "slice of 10 positives": Binary(500, 2000, slice_share=0.02),
    "nearly identical": Binary(1000, 4000, correlation=0.999),
    "flag rate, 50 positives": Budget(50, 200),
    "flag rate, 5,000 positives": Budget(5000, 20_000),
    "flag rate, weights": Budget(50, 200, weight_spread=0.5),
    "flag rate, prevalence 0.001": Budget(500, 2000, 2.5, scenario=0.001, flag_rate=0.002),
    "5 classes of 50": Classes(250, 5),
    "20 classes of 20": Classes(400, 20, 3),
    "100 classes of 10": Classes(1000, 100, 3),
    "4 classes, 99% right": Classes(200, 4, 4),
    "losses over 5 classes": ClassLosses(500, 5),
    "4 labels": Labels(500, 4, 0.1, 2, 1.5),
    "4 labels, few mistakes": Labels(500, 4, 0.03, 5.5, 3.1),
    "calibrated": Calibrated(2000, 1),
    "overconfident": Calibrated(2000, 1.5),
}


@cache
def truths_of(name: str) -> Truths:
    return CASES[name].truths()


def run_trial(name: str, replicates: int, trial: int) -> np.ndarray:
    """By metric: whether the first model's interval covers, whether the two differ, and the widths of both intervals.

    Each is NaN where the report gives no interval.
    """
    case = CASES[name]
    random = np.random.default_rng([trial, *name.encode()])
    report = case.evaluate(random, baseline="a", bootstrap=replicates, seed=trial, device="cpu", threads=1)
    own = {row["metric"]: row for row in report.intervals if row["model"] == "a" and case.counts(row)}
    paired = {row["metric"]: row for row in report.comparisons if case.counts(row)}

    def covers_and_width(row: dict[str, Any] | None, truth: float) -> tuple[float, float]:
        if row is None or row["low"] is None:
            return np.nan, np.nan
        return row["low"] - 1e-9 <= truth <= row["high"] + 1e-9, row["high"] - row["low"]

    found = []
    for metric, truth in truths_of(name).values():
        covers, width = covers_and_width(own.get(metric), truth(report) if callable(truth) else truth)
        covers_zero, paired_width = covers_and_width(paired.get(metric), 0)
        found.append([covers, 1 - covers_zero, width, paired_width])
    return np.array(found)


def print_tables(title: str, figures: dict[str, np.ndarray], spec: str) -> None:
    print(f"\n{title}")
    columns: list[str] = []
    for name, row in figures.items():
        if columns != (columns := list(truths_of(name))):
            print(f"\n| case | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")
        print(f"| {name} |", " | ".join(format(figure, spec) for figure in row), "|")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="the start of a case's name; by default, all")
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--replicates", type=int, default=199)
    parser.add_argument("--widths", action="store_true", help="also print the mean widths")
    options = parser.parse_args()
    means = {}
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name in CASES:
            if name.startswith(tuple(options.cases or [""])):
                trials = pool.map(partial(run_trial, name, options.replicates), range(options.trials), chunksize=20)
                means[name] = np.nanmean(list(trials), axis=0).T
    covered, rejected, widths, paired_widths = ({name: own[i] for name, own in means.items()} for i in range(4))
    print_tables("95% intervals that cover the true value", covered, ".1%")
    print_tables("Equal models that are called different", rejected, ".1%")
    if options.widths:
        print_tables("Mean width of an interval", widths, ".3g")
        print_tables("Mean width of the interval of a difference", paired_widths, ".3g")
    chance = 2 * np.sqrt(LEAST_COVERAGE * (1 - LEAST_COVERAGE) / options.trials)
    return any(
        covered[name].min() < LEAST_COVERAGE - chance or rejected[name].max() > MOST_REJECTIONS + chance
        for name in means
    )


if __name__ == "__main__":
    sys.exit(main())
