"""Simulates how often 95% intervals cover the truth, and how often paired tests reject a true null.

./dev python bench/coverage.py [--trials 1000] [--positives 50 5000] [--kinds plain ties weights groups]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import scoresweep as ss
from scipy.stats import norm

KINDS = ["plain", "ties", "weights", "groups"]
PREVALENCE = 0.2
SEPARATION = 1.5  # between the classes' normal scores; the ROC-AUC is about 0.86
TIE_WIDTH = 0.5
GROUP_ROWS = 5
RULES = ["threshold=1", "fpr=0.13", "max-f1"]
METRICS = [
    "roc_auc",
    "average_precision",
    "recall@threshold=1",
    "precision@threshold=1",
    "balanced_accuracy@threshold=1",
    "recall@fpr=0.13",
    "f1@max-f1",
]


def true_values(kind: str) -> np.ndarray:
    """From the two normal distributions. Weights and groups change neither."""
    step = TIE_WIDTH if kind == "ties" else 1 / 2048
    thresholds = np.arange(10, -10, -step)
    edges = thresholds - (step / 2 if kind == "ties" else 0)
    recall, fpr = norm.sf(edges - SEPARATION), norm.sf(edges)
    precision = PREVALENCE * recall / (PREVALENCE * recall + (1 - PREVALENCE) * fpr)
    (fixed,) = np.flatnonzero(thresholds == 1)
    return np.array(
        [
            np.trapezoid(recall, fpr),
            np.diff(recall) @ precision[1:],
            recall[fixed],
            precision[fixed],
            (recall[fixed] + 1 - fpr[fixed]) / 2,
            recall[fpr <= 0.13].max(),
            np.max(2 * precision * recall / (precision + recall)),
        ]
    )


def run_trial(kind: str, positives: int, replicates: int, trial: int) -> np.ndarray:
    """Two equally good, related models. Returns, for each metric, the first one's limits and their p-value."""
    random = np.random.default_rng([KINDS.index(kind), positives, trial])
    rows = round(positives / PREVALENCE)
    labels = random.random(rows) < PREVALENCE
    group = np.arange(rows) // GROUP_ROWS

    def noise() -> np.ndarray:
        own = random.normal(size=rows)
        return (own + random.normal(size=rows)[group]) / np.sqrt(2) if kind == "groups" else own

    shared = noise()
    scores = {model: SEPARATION * labels + (shared + noise()) / np.sqrt(2) for model in "ab"}
    if kind == "ties":
        scores = {model: np.round(values / TIE_WIDTH) * TIE_WIDTH for model, values in scores.items()}
    report = ss.evaluate(
        labels,
        scores,
        weight=random.lognormal(0, 0.5, rows) if kind == "weights" else None,
        group=group if kind == "groups" else None,
        at=RULES,
        baseline="a",
        bootstrap=replicates,
        seed=trial,
        device="cpu",
        threads=1,
    )
    intervals = {row["metric"]: row for row in report.intervals if row["model"] == "a"}
    p_values = dict(zip(report.comparisons["metric"], report.comparisons["p"], strict=True))
    return np.array([[intervals[metric]["low"], intervals[metric]["high"], p_values[metric]] for metric in METRICS])


def print_table(title: str, shares: dict[str, np.ndarray]) -> None:
    print(f"\n{title}\n\n| metric | {' | '.join(shares)} |\n| --- |{' ---: |' * len(shares)}")
    for index, metric in enumerate(METRICS):
        print(f"| `{metric}` |", " | ".join(f"{100 * column[index]:.1f}" for column in shares.values()), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--replicates", type=int, default=499)
    parser.add_argument("--positives", type=int, nargs="+", default=[50, 5000], help="expected in a trial")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    covered, rejected = {}, {}
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for positives in options.positives:
            for kind in options.kinds:
                trials = pool.map(partial(run_trial, kind, positives, options.replicates), range(options.trials))
                low, high, p = np.array(list(trials)).transpose(2, 0, 1)
                truth, name = true_values(kind), f"{positives:,} {kind}"
                covered[name] = np.mean((low <= truth) & (truth <= high), axis=0)
                rejected[name] = np.mean(p <= 0.05, axis=0)
    print_table("95% intervals that cover the true value, in percent", covered)
    print_table("Paired tests of equal models with p ≤ 0.05, in percent", rejected)


if __name__ == "__main__":
    main()
