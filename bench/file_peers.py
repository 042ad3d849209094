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
    """Counts for each distinct score, and one window over them."""
    import duckdb

    duckdb.sql("set enable_progress_bar = false")
    areas: Areas = {}
    for model in MODELS:
        for key, partition in (("''", ""), ("country", "partition by name")):
            query = f"""
                with counts as (
                    select {key} as name, {model} as score, sum(y)::bigint as p, count(*) - p as n
                    from '{path}/*.parquet' group by all
                ), sweep as (
                    select name, p, n, sum(p) over down as tp, sum(n) over down as fp from counts
                    window down as ({partition} order by score desc rows unbounded preceding)
                )
                select name, 1 - sum(p * (fp::double - n / 2)) / sum(p) / sum(n),
                    sum(p * tp::double / (tp + fp)) / sum(p)
                from sweep group by name"""
            areas |= {f"{model}/{name}": values for name, *values in duckdb.sql(query).fetchall()}
    return areas


def with_polars(path: Path) -> Areas:
    """The split sort again, which Polars runs for the slices side by side."""
    import polars as pl

    def areas_of(model: str) -> list[pl.Expr]:
        positives, negatives = pl.col(model).filter("y").sort(), pl.col(model).filter(~pl.col("y")).sort()
        below = negatives.search_sorted(positives, "left").cast(pl.Float64)
        not_above = negatives.search_sorted(positives, "right").cast(pl.Float64)
        tp = positives.len() - positives.search_sorted(positives, "left")
        roc_auc = (below + not_above).mean() / 2 / negatives.len()
        return [roc_auc.alias(f"{model} roc"), (tp / (tp + negatives.len() - below)).mean().alias(f"{model} ap")]

    frame = pl.read_parquet(path / "*.parquet").with_columns(pl.col("y").cast(pl.Boolean))
    expressions = [expression for model in MODELS for expression in areas_of(model)]
    parts = {("",): frame} | frame.partition_by("country", as_dict=True, include_key=False)
    rows = pl.collect_all([part.lazy().select(expressions) for part in parts.values()])
    return {
        f"{model}/{name}": [row[f"{model} roc"][0], row[f"{model} ap"][0]]
        for (name,), row in zip(parts, rows, strict=True)
        for model in MODELS
    }


if __name__ == "__main__":
    tool = {"numpy": with_numpy, "duckdb": with_duckdb, "polars": with_polars}[sys.argv[1]]
    print(json.dumps(tool(Path(sys.argv[2]))))
