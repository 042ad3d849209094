"""Installs the build that $SCORESWEEP_BUILD names, and builds the C++ examples against it outside the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command):
    done = subprocess.run(command, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", os.environ.get("SCORESWEEP_BUILD", ROOT / "build"), "--prefix", folder / "first")
    (folder / "first").rename(folder / "moved")
    shutil.copytree(ROOT / "examples" / "cpp", folder / "source")
    run("cmake", "-S", folder / "source", "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={folder / 'moved'}")
    run("cmake", "--build", folder / "build")
    return folder / "build"


def test_host_columns(examples):
    assert run(examples / "host_columns").splitlines() == [
        f"current: ROC-AUC 0.75, precision at 1% positives {0.01 / (0.01 + 0.99 / 2):.6g}",
        "candidate: ROC-AUC 1, precision at 1% positives 1",
    ]


def test_device_columns(examples):
    program = examples / "device_columns"
    output = run(program) if program.exists() else "no GPU: built without CUDA"
    if output.startswith("no GPU") and os.environ.get("SCORESWEEP_REQUIRE_GPU") != "1":
        pytest.skip(output)
    assert output == "ROC-AUC 0.75 on the gpu\n"
