"""Runs the commands, the Python and the SQL in the manual. The tests of torch and of Spark run their own part."""

import gzip
import os
import re
import sqlite3
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scoresweep as ss
from conftest import PROGRAM
from manual import CLASSES, PAGES, ROOT, blocks, made_up_columns, page_name, pages, run


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    small = (line.replace("scoresweep bench", "scoresweep bench --rows 1e4") for line in lines)
    return [line for line in small if re.search(r"(^|\| )scoresweep ", line)]


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """Also writes it under every file name in the manual, in the current folder."""
    table = pd.DataFrame(made_up_columns())
    monkeypatch.chdir(tmp_path)
    for name in ("scores.csv", "preds.csv", "truth.csv", "mon.csv", "tue.csv"):
        table.to_csv(name, index=False)
    Path("day.csv.gz").write_bytes(gzip.compress(Path("scores.csv").read_bytes()))
    for name in ("logs/day=mon/0.parquet", "logs/day=tue/0.parquet", "reviews/0.parquet"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        table.to_parquet(name)
    for step in (100, 200):
        pd.DataFrame({"id": table.id, "p": np.random.default_rng(step).random(len(table))}).to_parquet(
            f"step{step}.parquet"
        )
    Path("build").mkdir()
    Path("build/scoresweep").symlink_to(Path(PROGRAM).resolve())
    return table


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) and page.stem != "tutorial"], ids=page_name)
def test_commands(page, frame):
    environment = os.environ | {"PATH": f"{Path('build').resolve()}:{os.environ['PATH']}"}
    for command in commands(page):
        done = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), command
        assert done.stdout


@pytest.mark.parametrize("page", pages(), ids=page_name)
def test_python(page, frame):
    def model(features):
        return features

    model.classes_ = [0, 1, 2]
    probabilities = frame[[f"p_{name}" for name in CLASSES]].to_numpy()
    labels, v1, v2, ids = (frame[name].to_numpy() for name in ("y", "v1", "v2", "id"))
    names = SimpleNamespace(ss=ss, frame=frame, labels=labels, v1=v1, v2=v2, model=model)
    names.probabilities, names.marks = probabilities, probabilities > 0.4
    names.masks, names.maps, names.cameras = labels.reshape(2, 10, 30), v1.reshape(2, 10, 30), ["a", "b"]
    names.guesses_1, names.guesses_2 = labels, 1 - labels
    names.loader = [(v1[:300], labels[:300], ids[:300]), (v1[300:], labels[300:], ids[300:])]
    defined = run(page, **vars(names))
    assert any(isinstance(value, ss.Report) or name == "roc_auc_score" for name, value in defined.items())


def test_the_sql_makes_a_tally(frame, command):
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("logs", database)
        pd.read_sql(*blocks(ROOT / "docs" / "tallies.md", "sql"), database).to_parquet("tally.parquet")
    want = ss.evaluate(frame, label="harmful", score="score_v2", by="country").summary["roc_auc"]
    assert [row["roc_auc"] for row in command.json("eval", "tally.parquet")["summary"]] == pytest.approx(want)


def test_the_demo_prints_what_the_manual_shows(command):
    assert command("demo").startswith(blocks(ROOT / "README.md", "text")[0])
    summary, points = (command.json("demo")[table] for table in ("summary", "points"))
    for row, point in zip(summary, points, strict=True):
        shown = f"| {100 * row['prevalence']:g}% | {row['roc_auc']:.4f} | {row['average_precision']:.4f} | "
        if row["model"] == "candidate":
            assert f"{shown}{100 * point['precision']:.3g}% |" in (ROOT / "docs" / "choosing-metrics.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], file
