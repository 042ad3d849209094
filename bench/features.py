"""Times each feature through the command and through Python, on small and large tables.

./dev python bench/features.py [--rows 1e4 1e7] [--threads N] [--only NAME...]

The command reads a Parquet file from the page cache, and Python takes the same table from memory. A time is the
least of several runs, in milliseconds.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scoresweep
from timing import timed

BINARY = {"label": "y", "score": "v1"}
LATE = {"truth": "reviews", "join": "id", "label": "fraud", "score": "v1"}
# Each feature's subcommand and options.
FEATURES: dict[str, tuple[str, dict[str, Any]]] = {
    "the default report": ("eval", BINARY),
    "`top=5000`": ("eval", BINARY | {"at": "top=5000"}),
    "`flag-rate=0.01`": ("eval", BINARY | {"at": "flag-rate=0.01"}),
    "`fpr.high=0.01`": ("eval", BINARY | {"at": "fpr.high=0.01"}),
    "three scenarios": ("eval", BINARY | {"prevalence": "0.01,0.001,0.0001"}),
    "weights": ("eval", BINARY | {"weight": "amount"}),
    "a cost column": ("eval", BINARY | {"cost": "fn=amount,fp=5", "at": "min-cost"}),
    "calibration": ("eval", BINARY | {"calibration": True}),
    "200 slices of text": ("eval", BINARY | {"by": "country"}),
    "slices by day": ("eval", BINARY | {"by": "ts:day"}),
    "slices by range": ("eval", BINARY | {"by": "amount:1:10"}),
    "groups of 10 rows": ("eval", BINARY | {"group": "user"}),
    "`--ci`": ("eval", BINARY | {"ci": 0.95}),
    "`--baseline`, with flips": ("eval", {"label": "y", "score": "v1,v2", "baseline": "v1"}),
    "late labels for 5% of rows": ("eval", LATE),
    "all points of the curves": ("eval", BINARY | {"curves": True}),
    "`monitor`": ("monitor", {"score": "v1", "over": "ts:day", "by": "country"}),
    "`monitor` with late labels": ("monitor", LATE | {"over": "ts:day", "by": "country"}),
    "`classes`, four labels": ("classes", {"label": "y_*", "score": "p_*"}),
}
FUNCTIONS: dict[str, Any] = {
    "eval": scoresweep.evaluate,
    "monitor": scoresweep.monitor,
    "classes": scoresweep.evaluate_classes,
}


def make_tables(rows: int) -> dict[str, pa.Table]:
    """A month of logs with 3% positives, and reviews of some of its rows."""
    random = np.random.default_rng(11)

    def scores(labels: Any) -> Any:
        return 1 / (1 + np.exp(3 - random.standard_normal(rows, np.float32) - np.float32(2) * labels))

    labels = random.random(rows) < 0.03
    ids = random.integers(0, 2**62, rows)
    logs = {
        "id": ids,
        "ts": np.datetime64("2026-11-01", "s") + np.sort(random.integers(0, 30 * 86400, rows)),
        "country": pa.array([f"country {number}" for number in range(200)]).take(random.integers(0, 200, rows)),
        "user": random.integers(0, rows // 10, rows),
        "amount": random.lognormal(1, 1, rows),
        "y": labels,
        "v1": scores(labels),
        "v2": scores(labels),
    }
    for name in "abcd":
        marks = random.random(rows) < 0.03
        logs |= {f"y_{name}": marks, f"p_{name}": scores(marks)}
    reviewed = random.random(rows) < 0.05
    return {"logs": pa.table(logs), "reviews": pa.table({"id": ids[reviewed], "fraud": labels[reviewed]})}


def command_line(program: Path, subcommand: str, options: dict[str, Any], folder: Path) -> list[str]:
    words = [str(program), subcommand, str(folder / "logs.parquet")]
    for name, value in options.items():
        if name in ("truth", "curves"):
            value = folder / f"{value if name == 'truth' else name}.parquet"
        words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "scoresweep")
    parser.add_argument("--rows", nargs="+", type=lambda typed: int(float(typed)), default=[10_000, 10_000_000])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], help="the features whose names have one of these")
    arguments = parser.parse_args()
    for rows in arguments.rows:
        tables = make_tables(rows)
        print(f"{f'{rows:,} rows':32}{'command':>10}{'Python':>10}")
        with tempfile.TemporaryDirectory() as folder:
            for name, table in tables.items():
                pq.write_table(table, Path(folder) / f"{name}.parquet")
            for name, (subcommand, own) in FEATURES.items():
                if not any(part in name for part in arguments.only):
                    continue
                options = own | {"threads": arguments.threads, "device": "cpu"}
                words = command_line(arguments.program, subcommand, options, Path(folder))
                if "truth" in options:
                    options["truth"] = tables[options["truth"]]
                calls = (
                    partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL),
                    partial(FUNCTIONS[subcommand], tables["logs"], **options),
                )
                times = "".join(f"{1e3 * timed(call, arguments.runs)[0]:10.1f}" for call in calls)
                print(f"  {name:30}{times}", flush=True)


if __name__ == "__main__":
    main()
