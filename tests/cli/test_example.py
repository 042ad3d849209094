import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

DAILY_JOB = Path(__file__).parents[2] / "examples" / "daily_job.sh"


def test_the_daily_job_checks_one_day_at_the_thresholds_of_the_day_before(scoresweep):
    variables = os.environ | {"SCORESWEEP": str(scoresweep.program), "PYTHON": sys.executable}
    subprocess.run([DAILY_JOB, scoresweep.folder], env=variables, check=True, capture_output=True)
    monday, tuesday = (
        json.loads((scoresweep.folder / f"reports/{day}/report.json").read_text()) for day in ("mon", "tue")
    )
    logs = pq.read_table(scoresweep.folder / "logs/day=tue").to_pylist()

    chosen = {row["model"]: row["threshold"] for row in monday["points"] if not row["slice"]}
    assert len(tuesday["points"]) == 2 * (1 + 4)
    for point in tuesday["points"]:
        rows = [row for row in logs if point["slice"] in ({}, {"country": row["country"]})]
        flagged = [row["harmful"] for row in rows if row[point["model"]] >= chosen[point["model"]]]
        assert (point["tp"], point["fp"]) == (flagged.count(True), pytest.approx(10 * flagged.count(False)))
