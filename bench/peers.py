"""Times scoresweep's Python package beside other tools, in one process and on the same data.

./dev peers bench/peers.py [--jobs cpu gpu drop-ins extras] [--threads 1 2] [--sizes 1e7 16x1e6] [--prevalence 0.05]
                           [--types float32] [--shapes probabilities]

A time is the least of several runs, a ratio is that time over scoresweep's, and an error is the largest difference
from scoresweep's numbers. The gpu job needs PyTorch with CUDA, and times those of its peers that are installed.
"""

import argparse
import inspect
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
import scoresweep
import scoresweep.metrics
from peer_areas import ARRAY_TOOLS, TENSOR_TOOLS, Call, Tool, with_scoresweep

THREAD_VARIABLES = ("POLARS_MAX_THREADS", "RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
SHAPES: dict[str, Callable[[Any, Any], Any]] = {
    "probabilities": lambda noise, labels: 1 / (1 + np.exp(3 - 1.5 * (noise + 2 * labels))),
    "exponential": lambda noise, labels: np.random.default_rng(9).exponential(1 + 2 * labels),
    "logits": lambda noise, labels: noise + 2 * labels,
    "useless": lambda noise, labels: noise,
    "saturated": lambda noise, labels: (noise + 2 * labels).clip(-1, 1),
    "rounded": lambda noise, labels: (noise + 2 * labels).round(2),
    "sorted": lambda noise, labels: np.sort(noise),
    "constant": lambda noise, labels: np.zeros_like(noise),
}


class Case(NamedTuple):
    size: str
    prevalence: float = 0.05
    type: str = "float32"
    shape: str = "probabilities"

    def make(self) -> tuple[Any, Any]:
        """Labels, and models x rows. NumPy has no bfloat16, so those scores are float32 here."""
        models, rows = (int(float(number)) for number in f"1x{self.size}".split("x")[-2:])
        random = np.random.default_rng(7)
        labels = random.random(rows) < self.prevalence
        scores = np.empty((models, rows), "float32" if self.type == "bfloat16" else self.type)
        for model in scores:
            model[:] = SHAPES[self.shape](random.standard_normal(rows), labels)
        return labels, scores

    def __str__(self) -> str:
        return f"{self.size} rows, {self.prevalence:.0%} positive, {self.type} {self.shape}"


CPU_CASES = [
    Case("1e3"),
    Case("1e7"),
    Case("1e7", 0.03, shape="exponential"),
    Case("1e7", 0.5),
    Case("1e7", type="float64"),
]
GPU_CASES = [Case(size) for size in ("1e4", "1e6", "1e8", "16x1e7", "64x1e6")]


def measure(call: Call, seconds: float) -> tuple[float, Any]:
    """The least time and the result. Every call brings its result to the host, so none returns before its work ends."""
    least, end = float("inf"), time.perf_counter() + seconds
    for run in itertools.count():
        start = time.perf_counter()
        result = call()
        least = min(least, time.perf_counter() - start)
        if run > 0 and time.perf_counter() > end:
            break
    return least, result


def show(name: str, seconds: float, ours: float, remark: str = "") -> None:
    print(f"  {name:52}{1e3 * seconds:12.3f} ms {seconds / ours:9.2f}x  {remark}", flush=True)


def largest_difference(found: Any, expected: Any) -> float:
    if isinstance(expected, str):
        return 0 if found == expected else np.inf
    if isinstance(expected, tuple):
        return max(map(largest_difference, found, expected))
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    differ = found != expected
    return float(np.abs(found[differ] - expected[differ]).max(initial=0))


def compare_areas(tools: dict[str, Tool | None], ours: Call, data: tuple[Any, Any], seconds: float) -> None:
    our_time, exact = measure(ours, seconds)
    show("scoresweep", our_time, our_time)
    for name, tool in tools.items():
        if tool is None:
            print(f"  {name:52}not installed")
            continue
        try:
            their_time, found = measure(tool(*data), seconds)
        except Exception as error:  # such as a type that the peer refuses, or a GPU that is too small for it
            print(f"  {name:52}failed: {str(error).splitlines()[0][:60]}")
            continue
        difference = largest_difference(found, exact)
        show(name, their_time, our_time, f"error {difference:.1e}")
        if "split sort" in name and not difference < 1e-9:
            sys.exit(f"scoresweep disagrees with {name}, which is exact")


def cases(options: argparse.Namespace, defaults: list[Case]) -> list[Case]:
    chosen = options.sizes, options.prevalence, options.types, options.shapes
    if not any(chosen):
        return defaults
    choices = [values or [default] for values, default in zip(chosen, Case("1e7"), strict=True)]
    return list(itertools.starmap(Case, itertools.product(*choices)))


def run_cpu(options: argparse.Namespace) -> None:
    for case in cases(options, CPU_CASES):
        if case.type != "bfloat16":
            print(f"ROC-AUC and average precision on the CPU: {case}")
            data = case.make()
            compare_areas(ARRAY_TOOLS, with_scoresweep(*data, device="cpu"), data, options.seconds)


def run_gpu(options: argparse.Namespace) -> None:
    if not find_spec("torch") or not __import__("torch").cuda.is_available():
        print("No GPU that PyTorch can use, so the gpu job is left out")
        return
    import torch

    for case in cases(options, GPU_CASES):
        print(f"ROC-AUC and average precision on the {torch.cuda.get_device_name()}: {case}")
        labels, scores = (torch.from_numpy(array).cuda() for array in case.make())
        data = labels, scores.to(getattr(torch, case.type))
        compare_areas(TENSOR_TOOLS, with_scoresweep(*data), data, options.seconds)


def drop_in_calls(rows: int) -> Iterator[tuple[str, str, tuple[Any, Any], dict[str, Any]]]:
    """Each function on two classes and, where it takes them, on ten and on 20,000; the few also as NumPy's text."""
    random = np.random.default_rng(7)
    labels, (scores,) = Case(str(rows), type="float64").make()
    classes = random.integers(0, 10, rows)
    chances = random.random((rows, 10)) + np.eye(10)[classes] / 2
    chances /= chances.sum(axis=1, keepdims=True)
    many = random.integers(0, 20_000, rows)
    guesses = np.where(random.random(rows) < 0.8, many, random.permutation(many))
    spellings = {"": np.arange(10), " of text": np.array([f"class_{at}" for at in range(10)])}
    for name in sorted({*scoresweep.metrics.__all__} - {"auc", "recall_at_fpr"}):
        takes_scores = name.endswith(("curve", "loss")) or name.startswith(("roc_auc", "average_precision", "top_k"))
        parameters = inspect.signature(getattr(scoresweep.metrics, name)).parameters
        shared: dict[str, Any] = {key: value for key, value in {"beta": 2, "k": 1}.items() if key in parameters}
        averaged = shared | {
            key: value for key, value in {"average": "macro", "multi_class": "ovr"}.items() if key in parameters
        }
        for kind, names in spellings.items():
            positive = {"pos_label": names[1].item()} if "pos_label" in parameters and "fscore" not in name else {}
            binary = names[labels.astype(int)], scores if takes_scores else names[(scores > 0.3).astype(int)]
            yield name, f"2 classes{kind}", binary, shared | positive
            if not name.endswith("curve"):
                predicted = chances if takes_scores else names[chances.argmax(axis=1)]
                yield name, f"10 classes{kind}", (names[classes], predicted), averaged
        # For these three, scikit-learn would make a matrix of 3 GB.
        if not takes_scores and not name.startswith(("confusion", "balanced", "matthews")):
            yield name, "20,000 classes", (many, guesses), averaged


def run_drop_ins(options: argparse.Namespace) -> None:
    import sklearn.metrics

    print(f"scikit-learn's time for {options.drop_in_rows:,} rows, and its ratio to that of scoresweep.metrics")
    for name, kind, data, arguments in drop_in_calls(options.drop_in_rows):
        (our_time, found), (their_time, expected) = (
            measure(partial(getattr(module, name), *data, **arguments), options.seconds / 3)
            for module in (scoresweep.metrics, sklearn.metrics)
        )
        difference = largest_difference(found, expected)
        show(f"{name}, {kind}", their_time, our_time, f"error {difference:.1e}")
        if not difference < 1e-9:
            sys.exit(f"{name} disagrees with scikit-learn")


def run_extras(options: argparse.Namespace) -> None:
    for case in cases(options, [Case("1e7")]):
        print(f"What more costs, against the two areas alone: {case}")
        labels, scores = case.make()
        random, rows = np.random.default_rng(8), len(labels)
        users = random.integers(0, max(rows // 10, 1), rows)
        extras: dict[str, dict[str, Any]] = {
            "the two areas": {"at": ()},
            "the default report": {},
            "top=5000": {"at": "top=5000"},
            "scores of two decimals": {"at": (), "scores": scores.round(2)},
            "calibration": {"at": (), "calibration": True},
            "weights": {"at": (), "weight": random.random(rows)},
            "300 slices": {"at": (), "by": random.integers(0, 300, rows)},
            "1,000 slices": {"at": (), "by": random.integers(0, 1000, rows)},
            "groups of 10 rows, numbered from 0": {"at": (), "group": users},
            "groups of 10 rows, with 64-bit ids": {"at": (), "group": users * 0x9E3779B97F4A7C1},
        }
        plain = 0.0
        for name, keywords in extras.items():
            call = partial(scoresweep.evaluate, labels, **{"scores": scores, "device": "cpu"} | keywords)
            seconds, _ = measure(call, options.seconds)
            plain = plain or seconds
            show(name, seconds, plain)


JOBS = {"cpu": run_cpu, "gpu": run_gpu, "drop-ins": run_drop_ins, "extras": run_extras}


def run_on_cores(threads: int, jobs: list[str]) -> None:
    """Thread pools take their size when they start, so each count gets a process that is held to that many cores."""
    cores = sorted(os.sched_getaffinity(0))[:threads]
    print(f"== Threads for every tool: {len(cores)}", flush=True)
    done = subprocess.run(
        [sys.executable, *sys.argv, "--jobs", *jobs, "--here"],
        env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(len(cores))),
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    if done.returncode != 0:
        sys.exit(done.returncode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="for all jobs but gpu")
    parser.add_argument("--sizes", nargs="+", metavar="[MODELSx]ROWS")
    parser.add_argument("--prevalence", nargs="+", type=float)
    parser.add_argument("--types", nargs="+", choices=["float16", "bfloat16", "float32", "float64"])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES)
    parser.add_argument("--drop-in-rows", type=lambda typed: int(float(typed)), default=1_000_000)
    parser.add_argument("--seconds", type=float, default=1, help="spent on each tool, beyond its two first runs")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        for job in options.jobs:
            JOBS[job](options)
        return
    if on_cpu := [job for job in options.jobs if job != "gpu"]:
        for threads in options.threads:
            run_on_cores(threads, on_cpu)
    if "gpu" in options.jobs:
        run_gpu(options)


if __name__ == "__main__":
    main()
