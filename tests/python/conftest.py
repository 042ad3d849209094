import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

PROGRAM = os.environ.get("SCORESWEEP", Path(__file__).parents[2] / "build" / "scoresweep")


@pytest.fixture(scope="session")
def log():
    """More rows than one piece holds, with ties. Tests must not change it."""
    rng = np.random.default_rng(1)
    rows = 40_000
    y = (rng.random(rows) < 0.2).astype(np.int64)
    return SimpleNamespace(
        y=y,
        v1=(y + rng.normal(size=rows)).round(2),
        v2=(2 * y + rng.normal(size=rows)).astype(np.float32),
        w=rng.integers(1, 9, rows) / 4,
        country=rng.choice(["KR", "NA", "007", "日本"], rows),
        plan=rng.integers(0, 3, rows),
        user=rng.integers(0, 900, rows),
    )


@pytest.fixture(scope="session")
def command():
    """Runs the command, and returns what it prints."""

    def run(*arguments):
        return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=True).stdout

    run.json = lambda *arguments: json.loads(run(*arguments, "--format", "json"))
    return run
