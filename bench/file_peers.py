"""ROC-AUC and average precision from files without scoresweep, for files.py: file_peers.py TOOL PATH.

A folder is evaluated overall and by country. Each tool imports only its own library, since that is part of its time.
"""

import json
import sys
from pathlib import Path
from typing import Any

MODELS = ["m0", "m1", "m2", "m3"]

type Areas = dict[str, list[float]]  # by "model/country"


def split_sort(labels: Any, scores: Any) -> list[float]:
    import numpy as np

    positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
    below = np.searchsorted(negatives, positives, "left")
    not_above = np.searchsorted(negatives, positives, "right")
    tp = len(positives) - np.searchsorted(positives, positives, "left")
    roc_auc = (below.sum() + not_above.sum()) / (2 * len(positives) * len(negatives))
    return [float(roc_auc), float(np.mean(tp / (tp + len(negatives) - below)))]


def with_numpy(path: Path) -> Areas:
    import numpy as np

    if path.suffix == ".csv":
        import pyarrow.csv

        table = pyarrow.csv.read_csv(path)
    elif path.is_dir():
        import pyarrow.parquet

        table = pyarrow.parquet.read_table(path, read_dictionary=["country"])
    else:
        import pyarrow.parquet

        table = pyarrow.parquet.ParquetFile(path).read()
    labels = table["y"].to_numpy().astype(bool)
    slices: dict[str, Any] = {"": slice(None)}
    if path.is_dir():
        countries = table["country"].combine_chunks()
        codes = countries.indices.to_numpy().astype(np.uint16)
        rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        slices |= dict(zip(countries.dictionary.to_pylist(), rows, strict=True))
    slice_labels = {name: labels[rows] for name, rows in slices.items()}
    areas: Areas = {}
    for model in MODELS:
        scores = table[model].to_numpy()
        areas |= {f"{model}/{name}": split_sort(slice_labels[name], scores[rows]) for name, rows in slices.items()}
    return areas


def with_duckdb(path: Path) -> Areas:
    """Ranks all rows in one window and sums over the positives, which beats running sums over distinct scores."""
    import duckdb

    duckdb.sql("set enable_progress_bar = false")
    areas: Areas = {}
    for key, partition in (("''", ""), ("country", "partition by name")):
        rows = f"(select {key} as name, * from '{path}/*.parquet')"
        duckdb.sql(f"create or replace table totals as select name, count(*) total, sum(y) p from {rows} group by name")
        for model in MODELS:
            query = f"""
                with positives as (
                    select name, y, {model} as score, rank() over down as first, cume_dist() over down as share
                    from {rows} window down as ({partition} order by {model} desc) qualify y = 1
                ), counts as (
                    select *, round(share * total) as last, count(*) over ({partition} order by score desc) as tp
                    from positives join totals using (name)
                )
                select name, (avg(total + 1 - (first + last) / 2) - (p + 1) / 2) / (total - p), avg(tp / last)
                from counts group by name, total, p"""
            areas |= {f"{model}/{name}": values for name, *values in duckdb.sql(query).fetchall()}
    return areas


def with_polars(path: Path) -> Areas:
    """The split sort again, with one partition for all models and the slices side by side."""
    from concurrent.futures import ThreadPoolExecutor

    import polars as pl

    frame = pl.read_parquet(path / "*.parquet")
    parts = frame.partition_by("country", "y", as_dict=True, include_key=False)
    parts |= {("", y): frame.select(MODELS).filter(frame["y"] == y) for y in (0, 1)}

    def areas_of(key: str) -> list[float]:
        model, name = key.split("/")
        positives, negatives = parts[name, 1][model].sort(), parts[name, 0][model].sort()
        below = negatives.search_sorted(positives, "left").cast(pl.Float64)
        not_above = negatives.search_sorted(positives, "right")
        tp = len(positives) - positives.search_sorted(positives, "left").cast(pl.Float64)
        roc_auc = (below + not_above).sum() / (2 * len(positives) * len(negatives))
        return [float(roc_auc), float((tp / (tp + len(negatives) - below)).sum() / len(positives))]

    keys = [f"{model}/{name}" for name in sorted({name for name, _ in parts}) for model in MODELS]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return dict(zip(keys, pool.map(areas_of, keys), strict=True))


if __name__ == "__main__":
    tool = {"numpy": with_numpy, "duckdb": with_duckdb, "polars": with_polars}[sys.argv[1]]
    print(json.dumps(tool(Path(sys.argv[2]))))
