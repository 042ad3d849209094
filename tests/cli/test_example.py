import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DAILY_JOB = Path(__file__).parents[2] / "examples" / "daily_job.sh"


def test_the_daily_job_prices_the_launch_and_finds_the_planted_break(scoresweep):
    variables = os.environ | {"SCORESWEEP": str(scoresweep.program), "PYTHON": sys.executable}
    done = subprocess.run([DAILY_JOB, scoresweep.folder], env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert "\ncountry=BR, app=android, from 2026-11-19: flag rate fell" in done.stdout

    reviews = (
        pd.read_parquet(scoresweep.folder / "reviews").sort_values("reviewed_at").drop_duplicates("id", keep="last")
    )
    logs = pd.read_parquet(scoresweep.folder / "logs").query("ts < '2026-11-19'").merge(reviews, "left", "id")
    strata = logs.groupby("action").fraud
    logs = logs.assign(weight=strata.transform("size") / strata.transform("count")).dropna().astype({"fraud": bool})
    launch = json.loads((scoresweep.folder / "launch/report.json").read_text())
    costs = {row["model"]: row["cost"] for row in launch["points"] if not row["slice"]}
    for model in ("deployed", "challenger"):
        wrong = logs[(logs[model] >= 0.5) != logs.fraud]
        assert costs[model] == pytest.approx((wrong.weight * wrong.amount.where(wrong.fraud, 5)).sum())
    assert costs["challenger"] < costs["deployed"]
