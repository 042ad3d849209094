"""`monitor`, late labels, costs from a column and each label's threshold. tests/cli holds the command to pandas."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scoresweep as ss
from comparing import assert_same_tables

LATE = {"join": "id", "label": "y", "sampled_by": "action", "score": "s"}
TYPED = ("--truth", "reviews.parquet", "--join", "id", "--label", "y", "--sampled-by", "action", "--score", "s")


@pytest.fixture
def month(log, tmp_path, monkeypatch):
    """The logs and their reviews, which are also files in the current folder. Korea breaks on the eighth day."""
    monkeypatch.chdir(tmp_path)
    row = np.arange(len(log.y))
    times = pd.Timestamp("2027-01-01") + pd.to_timedelta(row * 25, "s")
    scores = log.v2 - 2 * ((times >= "2027-01-08") & (log.country == "KR"))
    logs = pd.DataFrame({"id": row, "ts": times, "s": scores, "country": log.country, "amount": log.user})
    logs["action"] = np.where(scores >= 1, "review", "pass")
    reviews = pd.DataFrame({"id": row, "y": log.y})[(scores >= 1) | (row % 5 == 0)]
    logs.to_parquet("logs.parquet")
    reviews.to_parquet("reviews.parquet")
    return logs, reviews


@pytest.mark.parametrize("kind", ["pandas", "polars", "paths"])
def test_monitor_gives_the_commands_report(month, command, kind):
    sources = {"pandas": month, "polars": map(pl.from_pandas, month), "paths": ("logs.parquet", "reviews.parquet")}
    logs, reviews = sources[kind]
    report = ss.monitor(
        logs, truth=reviews, over="ts:day", by="country", at="threshold=1", require="changes<=0", **LATE
    )
    assert (report.changes[0]["slice"], report.changes[0]["period"]) == ({"country": "KR"}, "2027-01-08")
    assert not report.passed
    assert "country=KR, from 2027-01-08: flag rate fell" in report.to_text().splitlines()[0]
    options = ("--over", "ts:day", "--by", "country", "--at", "threshold=1")
    again = ss.monitor(logs, truth=reviews, over="ts:day", by="country", thresholds_from=report, **LATE)
    assert_same_tables(again, command.json("monitor", "logs.parquet", *TYPED, *options))


def test_evaluate_takes_late_labels_ranges_and_costs_from_a_column(month, command):
    logs, reviews = month
    report = ss.evaluate(logs, truth=reviews, by="amount:100:500", cost={"fn": "amount", "fp": 5}, **LATE)
    options = ("--by", "amount:100:500", "--cost", "fn=amount,fp=5")
    assert_same_tables(report, command.json("eval", "logs.parquet", *TYPED, *options))
    assert report.metric("unlabelled") == len(logs) - len(reviews)


def test_each_labels_threshold_is_carried():
    labels = np.array([[1, 0], [0, 1], [0, 0]])
    monday = ss.evaluate_classes(labels, np.array([[0.3, 0.6], [0.2, 0.8], [0.1, 0.1]]), threshold="fpr=0.1")
    tuesday = ss.evaluate_classes(labels, np.array([[0.4, 0.7], [0.1, 0.7], [0.3, 0.1]]), thresholds_from=monday)
    assert tuesday.classes["threshold"] == [0.3, 0.8]
    assert (tuesday.metric("any_recall"), tuesday.metric("any_fpr")) == (0.5, 1)


def test_refusals_speak_of_keywords(month):
    logs, _ = month
    with pytest.raises(TypeError, match="both as frames, or both as paths"):
        ss.evaluate(logs, truth="reviews.parquet", **LATE)
    with pytest.raises(ValueError, match=r'truth, row 3: column "y" has "1" for the id "0"(.|\n)*`latest`'):
        ss.evaluate(logs, truth={"id": [0, 1, 0], "y": [0, 0, 1]}, **LATE)
    with pytest.raises(TypeError, match="sampled_by is for a frame"):
        ss.evaluate([0, 1], [0.1, 0.2], sampled_by="action")
    with pytest.raises(ValueError, match="needs the rows of a file or a frame"):
        ss.evaluate([0, 1], [0.1, 0.2], cost={"fn": "amount", "fp": 1})
    with pytest.raises(ValueError, match="`over` is required"):
        ss.monitor(logs, score="s")
    with pytest.raises(TypeError, match="did you mean 'reference'"):
        ss.monitor(logs, score="s", over="ts:day", refrence="2027-01-05")
