"""Times the whole command on files, beside the scripts and queries that people would write for the same numbers.

./dev peers bench/files.py [--rows 10000000] [--slice-rows 100000000] [--jobs parquet csv slices small]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from file_peers import MODELS, Areas
from timing import timed

HERE = Path(__file__).parent
ROWS_IN_PART = 5_000_000
PEERS = {"parquet": ["numpy"], "csv": ["numpy"], "small": ["numpy"], "slices": ["duckdb", "polars", "numpy"]}


def make_parts(rows: int, slices: int) -> Iterator[pa.Table]:
    """Float32 probabilities, 5% positive."""
    random = np.random.default_rng(0)
    names = pa.array([f"c{index:03}" for index in range(slices)], pa.string())
    for first in range(0, rows, ROWS_IN_PART):
        size = min(ROWS_IN_PART, rows - first)
        labels = random.random(size) < 0.05
        columns = {"y": pa.array(labels.astype(np.int8))}
        for index, model in enumerate(MODELS):
            logits = random.standard_normal(size, np.float32) + labels * np.float32(1 + index / 2) - 2
            columns[model] = pa.array(1 / (1 + np.exp(-logits)))
        if slices:
            columns["country"] = names.take(random.integers(0, slices, size))
        yield pa.table(columns)


def make_input(job: str, folder: Path, options: argparse.Namespace) -> Path:
    """Written as pyarrow writes by default."""
    if job == "slices":
        for index, part in enumerate(make_parts(options.slice_rows, options.slices)):
            pyarrow.parquet.write_table(part, folder / f"part-{index}.parquet")
        return folder
    table = pa.concat_tables(make_parts(1000 if job == "small" else options.rows, 0))
    path = folder / ("scores.parquet" if job == "parquet" else "scores.csv")
    (pyarrow.parquet.write_table if job == "parquet" else pyarrow.csv.write_csv)(table, path)
    return path


def least_time(command: list[str], repeats: int) -> tuple[float, str]:
    """Seconds from start to exit, and the output."""
    return timed(lambda: subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout, repeats)


def largest_difference(ours: Areas, theirs: Areas) -> float:
    if ours.keys() != theirs.keys():
        return math.inf
    return max(abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True))


def run_job(job: str, path: Path, options: argparse.Namespace) -> None:
    command = [str(options.program), "eval", str(path), "--label", "y", "--score", ",".join(MODELS), "--format", "json"]
    command += ["--device", options.device] + (["--by", "country"] if job == "slices" else [])
    seconds, output = least_time(command, options.repeats)
    ours = {
        f"{row['model']}/{row['slice'].get('country', '')}": [row["roc_auc"], row["average_precision"]]
        for row in json.loads(output)["summary"]
    }
    print(f"{job:8} {'scoresweep':10} {seconds:8.3f}", flush=True)
    for peer in PEERS[job]:
        peer_seconds, output = least_time(
            [sys.executable, str(HERE / "file_peers.py"), peer, str(path)], options.repeats
        )
        difference = largest_difference(ours, json.loads(output))
        print(f"{job:8} {peer:10} {peer_seconds:8.3f} {peer_seconds / seconds:6.1f}x {difference:11.0e}", flush=True)
        if not difference < 1e-9:
            sys.exit(f"{peer} and scoresweep disagree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=Path, default=HERE.parent / "build" / "scoresweep")
    parser.add_argument("--jobs", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the parquet and csv jobs")
    parser.add_argument("--slice-rows", type=int, default=100_000_000, help="of the slices job")
    parser.add_argument("--slices", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3, help="the least time counts")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    print(f"{'job':8} {'tool':10} {'seconds':>8} {'ratio':>7} {'difference':>11}")
    for job in options.jobs:
        with tempfile.TemporaryDirectory() as folder:
            run_job(job, make_input(job, Path(folder), options), options)


if __name__ == "__main__":
    main()
