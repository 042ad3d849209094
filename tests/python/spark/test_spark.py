import runpy
from pathlib import Path
from types import SimpleNamespace

import manual
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scoresweep
import scoresweep.spark
from pyspark.sql import functions

RULES = ["threshold=0.5", "fpr=0.01", "recall=0.9", "precision=0.6", "top=1000", "top=30000"]
RULES += ["max-f1", "max-fbeta", "max-mcc", "max-youden", "min-cost"]


@pytest.fixture
def spread(spark, tmp_path):
    """Makes a DataFrame with these rows in this order, in a partition for each piece between the cuts."""

    def make(table, *cuts):
        frames = []
        for first, end in zip((0, *cuts), (*cuts, len(table)), strict=True):
            pq.write_table(table[first:end], tmp_path / f"{first}.parquet")
            schema = frames[0].schema if frames else None
            frames.append(spark.read.load(str(tmp_path / f"{first}.parquet"), schema=schema))
        whole = frames[0]
        for frame in frames[1:]:
            whole = whole.union(frame)
        return whole

    return make


def assert_same(report, expected):
    report, expected = report.to_dict(), expected.to_dict()
    if expected.pop("flips", None):  # Spark does not give this table.
        expected["settings"]["tables"].remove("flips")
    assert report["settings"] == expected["settings"]
    assert report["notes"] == expected["notes"]
    for name in expected["settings"]["tables"]:
        for row, expected_row in zip(report[name], expected[name], strict=True):
            if name not in ("points", "grid"):  # the tables without areas
                assert row.pop("slice") == expected_row.pop("slice")
                expected_row = pytest.approx(expected_row, rel=0, abs=1e-12)
            assert row == expected_row, name


def check(df, table, **options):
    report = scoresweep.spark.evaluate(df, device="cpu", **options)
    assert_same(report, scoresweep.evaluate(table, device="cpu", **options))
    return report


def check_error(df, table, pattern, **options):
    with pytest.raises(ValueError, match=pattern) as expected:
        scoresweep.evaluate(table, **options)
    with pytest.raises(ValueError, match=pattern) as raised:
        scoresweep.spark.evaluate(df, **options)
    assert str(raised.value) == str(expected.value)


def test_models_slices_and_every_rule(spread, log):
    # In order of country, so that partitions meet different slices. Most rows share one score of the third model.
    common = np.where(log.user < 700, 0.25, log.v1)
    table = pa.table({**vars(log), "v3": common}).sort_by("country")
    options = {"at": RULES, "beta": 2, "cost": "fn=5,fp=1", "grid": "-9:9:0.25", "prevalence": [0.01]}
    options |= {"hull": True, "max_fpr": [0.1], "min_recall": [0.5]}
    df = spread(table, 100, 25_000)
    report = check(df, table, label="y", score="v*", lower="v1", by=["country", "country,plan"], **options)
    assert len(report.summary) == 3 * 2 * (1 + 4 + 12)


def test_weights_labels_and_rows_left_out(spread, log):
    # The weights' units differ between partitions, and the filter empties the first.
    row = np.arange(len(log.y))
    columns = {
        "verdict": np.where(log.y == 1, np.where(log.plan == 0, "spam", "scam"), "fine"),
        "out": pa.StructArray.from_arrays([pa.array(log.v2, mask=log.user == 7)], ["score"]),
        "a.b": np.where(log.user < 600, 0, 1 / (1 + np.exp(-log.v1))),
        "w": np.where(log.user == 3, 0, log.w * np.where(row < 20_000, 0.001, 37.0)),
        "country": np.where(row == len(row) - 1, "kr", log.country),
        "row": row,
        "unused": [[1, 2]] * len(row),
    }
    table = pa.table(columns)
    df = spread(table, 50, 20_000)
    options = {"label": "verdict", "positive": ["spam", "scam", "phish"], "weight": "w", "where": "row>=50"}
    options |= {"drop_missing": True, "by": "country"}
    report = check(df, table, score=["out.score", "a.b"], per_slice_thresholds=True, **options)
    notes = " ".join(note["message"] for note in report.to_dict()["notes"])
    assert all(words in notes for words in ("left out", '"phish"', "differ only in case"))
    check(df, table, score="a.b", calibration=True, thresholds_from=report, **options)


def test_weights_count_rows_only_if_they_are_one_in_every_partition(spread, log):
    options = {"label": "y", "score": "v1", "weight": "w", "at": "fpr.high=0.1"}
    table = pa.table({"y": log.y, "v1": log.v1, "w": np.ones(len(log.y))})
    check(spread(table, 9_000), table, **options)
    table = table.set_column(2, "w", pa.array(np.where(np.arange(len(log.y)) < 9_000, 1.0, 2.0)))
    check_error(spread(table, 9_000), table, "cannot go with weights", **options)


def test_counts_intervals_and_a_constant_score(spread, log):
    table = pa.table({"clicks": log.plan, "skips": log.user, "flat": np.zeros(len(log.y)), "v2": log.v2})
    options = {"ci": 0.9, "bootstrap": 0, "require": "recall@threshold=0>=0.1"}
    report = check(spread(table, 9_000), table, counts="clicks,skips", score="flat,v2", **options)
    assert report.metric("roc_auc", model="flat") == 0.5
    assert {"intervals", "gates"} <= report.tables.keys()


def test_the_bootstrap_gives_the_limits_of_one_machine(spread, log):
    weights = np.arange(len(log.y)) % 3 + 1.0
    table = pa.table({"y": log.y, "v1": log.v1, "v2": log.v2, "w": weights, "country": log.country})
    options = {"label": "y", "score": "v1,v2", "weight": "w", "by": "country", "baseline": "v1", "bootstrap": 50}
    assert "comparisons" in check(spread(table, 10, 9_000), table, **options).tables


def test_a_third_label_in_another_partition(spread):
    table = pa.table({"y": ["spam", "ham", "spam", "spam", "eggs", "ham"], "s": [0.1] * 6})
    check_error(spread(table, 3), table, 'row 5: .*"eggs" as well as "ham"', label="y", positive="spam", score="s")


def test_the_first_bad_row_is_named(spread):
    table = pa.table({"y": [0, 1] * 3, "s": [0.1, 0.2, 0.3, None, np.nan, 0.6]})
    df = spread(table, 2, 4)
    check_error(df, table, "row 4: ", label="y", score="s")
    check_error(df, table, "no rows meet `where`, of 6", label="y", score="s", where="y=2")
    check_error(df.limit(0), table[:0], "no rows", label="y", score="s")
    check_error(df, table, "harmful", label="harmful", score="s")


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("group", {"group": "id"}),
        ("curves", {"curves": True}),
        ("join", {"join": "id"}),
    ],
)
def test_options_that_cannot_work_are_refused_by_name(spark, name, option):
    with pytest.raises(ValueError, match=f"{name} (cannot be used with Spark|is for files)"):
        scoresweep.spark.evaluate(spark.range(1).selectExpr("id", "1 y", "1.0 s"), label="y", score="s", **option)


def changing(spark):
    """Has other scores each time that it is computed."""
    return spark.range(0, 2000, 1, 2).selectExpr("id % 2 y", "double(reflect('java.lang.Math', 'random')) s")


def test_rows_are_computed_once_and_nothing_stays_cached(spark):
    summary = scoresweep.spark.evaluate(changing(spark), label="y", score="s", by="y").to_dict()["summary"]
    assert [row["rows"] for row in summary] == [2000, 1000, 1000]
    assert spark._jsc.getPersistentRDDs().isEmpty()


def test_lost_rows_are_accepted_only_if_they_come_out_the_same(spark, monkeypatch):
    shuffle = scoresweep.spark._Cluster.shuffle

    def lose_and_shuffle(*arguments):
        spark.catalog.clearCache()
        shuffle(*arguments)

    monkeypatch.setattr(scoresweep.spark._Cluster, "shuffle", lose_and_shuffle)
    steady = changing(spark).withColumn("s", functions.col("y"))
    assert scoresweep.spark.evaluate(steady, label="y", score="s").metric("roc_auc") == 1
    with pytest.raises(ValueError, match="the rows changed"):
        scoresweep.spark.evaluate(changing(spark), label="y", score="s")


def test_the_driver_receives_no_more_for_ten_times_the_rows(spark, monkeypatch):
    received = []
    collect = scoresweep.spark._collect

    def measure(messages):
        for message in collect(messages):
            received[-1] += len(message)
            yield message

    monkeypatch.setattr(scoresweep.spark, "_collect", measure)
    for rows in (250_000, 2_500_000):
        received.append(0)
        df = spark.range(0, rows, 1, 2).selectExpr("id % 2 y", "double(id) s")
        # A limit this low also sends each partition through the executor's disk.
        report = scoresweep.spark.evaluate(df, label="y", score="s", memory_limit="64MB")
        assert report.metric("roc_auc") == pytest.approx(0.5 + 1 / rows, abs=1e-12)
    assert received[1] < 1.2 * received[0]


def test_the_example(spark, log, tmp_path, capsys):
    table = pa.table({"harmful": log.y, "score_v1": log.v1, "score_v2": log.v2, "country": log.country})
    pq.write_table(table, tmp_path / "logs.parquet")
    example = runpy.run_path(Path(__file__).parents[3] / "examples" / "spark_job.py")
    example["run"](spark, str(tmp_path / "logs.parquet"), tmp_path / "report.json")
    assert "best by recall at 1% FPR: score_v2" in capsys.readouterr().out
    assert '"KR"' in (tmp_path / "report.json").read_text()


@pytest.mark.parametrize("page", manual.pages("spark"), ids=manual.page_name)
def test_the_manual(spark, page, tmp_path):
    table = pa.table(manual.made_up_columns())
    pq.write_to_dataset(table, tmp_path / "logs")
    reader = SimpleNamespace(parquet=lambda name: spark.read.parquet(str(tmp_path / name)))  # the JVM keeps its folder
    report = manual.run(page, "spark", spark=SimpleNamespace(read=reader))["report"]
    expected = scoresweep.evaluate(table, label="harmful", score="score_*", by="country")
    assert report.summary["roc_auc"] == pytest.approx(expected.summary["roc_auc"])


def test_a_column_that_arrow_lacks_is_no_obstacle(spark):
    rows = spark.range(4).selectExpr("id > 1 as y", "-id as s", "interval 1 year as age")
    assert scoresweep.spark.evaluate(rows, label="y", score="s", lower=True).metric("roc_auc") == 1
    with pytest.raises(ValueError, match="age"):
        scoresweep.spark.evaluate(rows, label="y", score="s", by="age")


@pytest.mark.parametrize("scored", [(0, 2000), (3000, 5000), (5000, 6000)])
def test_what_only_all_partitions_together_can_tell(spread, log, scored):
    """Whether a model has any score, whether a value has any row, and which spelling is the shortest."""
    rows = np.arange(6000)
    some = np.where((rows >= scored[0]) & (rows < scored[1]), log.v1[:6000], np.nan)
    plan = [f"{plan}{'.0' * (row < 4000)}" for row, plan in enumerate(log.plan[:6000].tolist())]
    lists = np.c_[log.v1, log.v2][:6000].tolist()
    table = pa.table({"y": log.y[:6000], "none": some * np.nan, "some": some, "p": lists, "plan": plan})
    options = {"label": "y", "score": "none,some,p.1", "by": "plan", "where": "plan=0,1,2,3", "drop_missing": True}
    report = check(spread(table, 2000, 4000), table, **options)
    assert (report.metric("rows", "p.1"), report.metric("roc_auc", "none")) == (scored[1] - scored[0], None)


def test_another_build_is_refused(spark, monkeypatch):
    collect = scoresweep.spark._collect
    monkeypatch.setattr(scoresweep.spark, "_collect", lambda sent: (b"9" + message for message in collect(sent)))
    with pytest.raises(RuntimeError, match=f"two builds of scoresweep: {scoresweep.__version__}.* and 9"):
        scoresweep.spark.evaluate(spark.range(4).selectExpr("id > 1 y", "id s"), label="y", score="s")
