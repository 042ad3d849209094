"""Writes two days of made-up moderation logs to FOLDER/day=…/, with every positive and one negative in ten."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

REQUESTS_A_FILE = 100_000
PREVALENCE = 0.01
NEGATIVE_RATE = 0.1
# How far apart each model puts the classes. The new one is better everywhere but in Brazil.
COUNTRIES = np.array(["US", "KR", "DE", "BR"])
SEPARATION = {"score_old": np.array([2.4, 2.2, 2.3, 2.3]), "score_new": np.array([3.1, 3.0, 3.0, 1.7])}


def sampled_requests(random: np.random.Generator) -> pa.Table:
    harmful = random.random(REQUESTS_A_FILE) < PREVALENCE
    harmful = harmful[harmful | (random.random(REQUESTS_A_FILE) < NEGATIVE_RATE)]
    country = random.choice(len(COUNTRIES), len(harmful), p=[0.5, 0.2, 0.2, 0.1])
    columns = {"harmful": harmful, "country": COUNTRIES[country]}
    for model, separation in SEPARATION.items():
        logits = random.normal(harmful * separation[country] - 3)
        columns[model] = (1 / (1 + np.exp(-logits))).astype(np.float32)
    return pa.table(columns)


def main(folder: Path) -> None:
    random = np.random.default_rng(7)
    for day in ("mon", "tue"):
        partition = folder / f"day={day}"
        partition.mkdir(parents=True, exist_ok=True)
        for part in range(3):
            pq.write_table(sampled_requests(random), partition / f"part-{part}.parquet")
        (partition / "_SUCCESS").touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
