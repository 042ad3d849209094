"""--truth, --latest and --sampled-by, against joins and weights that pandas makes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

TRUTH = ("--truth", "reviews", "--join", "id", "--label", "y")
SMALL = ("eval", "in.csv", "--truth", "truth.csv", "--join", "id", "--label", "y", "--score", "s")


def write(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        frame.to_parquet(path, index=False, row_group_size=700)
    elif path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_json(path, orient="records", lines=True, double_precision=15)


def make_logs(scoresweep, rows=6000, logs="parquet", reviews="csv", spell=int):
    """Every flagged row is reviewed, and a tenth of the rest. Returns the logs with their labels."""
    random = np.random.default_rng(3)
    y = (random.random(rows) < 0.1).astype(int)
    frame = pd.DataFrame({"id": [spell(number) for number in random.permutation(rows) * 7]})
    frame["s"] = np.round(random.normal(2 * y), 3)
    frame["c"] = random.choice(["BR", "KR", "US"], rows)
    frame["action"] = np.where(frame.s > 1.5, "review", "pass")
    for day in range(3):
        write(frame[day::3], scoresweep.folder / f"logs/day={day}/part.{logs}")
    frame["y"] = np.where((frame.action == "review") | (random.random(rows) < 0.1), y, np.nan)
    frame["w"] = np.where(frame.action == "review", 1, 10)
    labels = frame.dropna().astype({"y": int})[["id", "y", "w"]].sample(frac=1, random_state=0)
    for part in range(2):
        write(labels[part::2], scoresweep.folder / f"reviews/{part}.{reviews}")
    return frame


@pytest.mark.parametrize(
    ("logs", "reviews", "spell"),
    [("parquet", "csv", int), ("csv", "parquet", "request-{:012}".format), ("jsonl", "jsonl", int)],
)
def test_each_row_finds_its_label(scoresweep, logs, reviews, spell):
    frame = make_logs(scoresweep, logs=logs, reviews=reviews, spell=spell)
    report = scoresweep.json("eval", "logs", *TRUTH, "--score", "s", "--by", "c")
    assert len(report["summary"]) == 4
    for row in report["summary"]:
        own = frame[frame.c == row["slice"]["c"]] if row["slice"] else frame
        labelled = own.dropna()
        assert (row["rows"], row["unlabelled"]) == (len(labelled), len(own) - len(labelled))
        assert row["roc_auc"] == pytest.approx(metrics.roc_auc_score(labelled.y, labelled.s), abs=1e-12)
    assert (report["settings"]["rows_read"], report["settings"]["rows_dropped"]) == (len(frame), 0)


@pytest.mark.parametrize(("rows", "limit"), [(6000, "1GB"), (900_000, "1MB")])
def test_strata_weigh_their_rows_over_their_labelled_rows(scoresweep, rows, limit):
    frame = make_logs(scoresweep, rows, reviews="parquet")
    strata = frame.groupby(["action", "c"]).y
    frame["weight"] = strata.transform("size") / strata.transform("count")
    labelled = frame.dropna()
    options = ("--score", "s", "--sampled-by", "action,c", "--at", "threshold=1", "--memory-limit", limit)
    report = scoresweep.json("eval", "logs", *TRUTH, *options)
    recall = metrics.recall_score(labelled.y, labelled.s >= 1, sample_weight=labelled.weight)
    precision = metrics.average_precision_score(labelled.y, labelled.s, sample_weight=labelled.weight)
    assert report["points"][0]["recall"] == pytest.approx(recall, rel=1e-9)
    assert report["summary"][0]["average_precision"] == pytest.approx(precision, rel=1e-9)
    assert report["summary"][0]["positives"] + report["summary"][0]["negatives"] == pytest.approx(rows)


def test_a_slice_without_labels_is_among_those_that_a_gate_skipped(scoresweep):
    scoresweep.write("in.csv", "id,s,c\n1,0.9,a\n2,0.1,a\n3,0.8,b\n4,0.2,b\n5,0.7,c\n")
    scoresweep.write("truth.csv", "id,y\n1,1\n2,0\n3,1\n4,0\n")
    report = scoresweep.json(*SMALL, "--by", "c", "--require", "slices:roc_auc>=0.5")
    assert {(row["slices_judged"], row["slices_skipped"]) for row in report["gates"]} == {(2, 1)}
    assert any("judged 2 of 3 slices" in note["message"] for note in report["notes"])


def test_other_columns_come_from_the_table_if_the_inputs_lack_them(scoresweep):
    labelled = make_logs(scoresweep).dropna()
    report = scoresweep.json("eval", "logs", *TRUTH, "--score", "s", "--weight", "w")
    assert report["summary"][0]["positives"] == labelled.w[labelled.y == 1].sum()


def test_the_report_opens_by_saying_that_reviewed_rows_are_no_random_sample(scoresweep):
    frame = make_logs(scoresweep)
    write(frame, scoresweep.folder / "all.csv")
    opening = f"Figures that need labels hold only for the {frame.y.count():,} labelled rows"
    for source in (("logs", *TRUTH), ("all.csv", "--label", "y", "--drop-missing")):
        text = scoresweep("eval", *source, "--score", "s").stdout
        assert opening in text.splitlines()[0]
        assert "--sampled-by" in text
        for cure in (("--sampled-by", "action"), ("--weight", "w")):
            assert "hold only" not in scoresweep("eval", *source, "--score", "s", *cure).stdout
    scoresweep.write("even.csv", "y,s\n" + "1,0.9\n0,0.1\n,0.9\n,0.1\n" * 50)
    assert "hold only" not in scoresweep("eval", "even.csv", "--label", "y", "--score", "s", "--drop-missing").stdout


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("9", "10"),
        ("2027-01-02T00:30:00+02:00", "2027-01-01T23:00:00Z"),
        ("1798761600000000001", "1798761600000000002"),
        ("first", "second"),
    ],
)
def test_the_latest_label_wins_in_any_order(scoresweep, early, late):
    scoresweep.write("in.csv", "id,s\na,0.9\nb,0.8\nc,0.1\n")
    rows = [f"a,0,{early}", f"a,1,{early}", f"a,1,{late}", f"b,1,{late}", f"b,0,{early}", "c,0,", "c,0,", f"c,,{late}"]
    scoresweep.write("truth.csv", "\n".join(["id,y,at", *rows]))
    summary = scoresweep.json(*SMALL, "--latest", "at")["summary"][0]
    assert (summary["rows"], summary["positives"], summary["roc_auc"]) == (3, 2, 1)


def test_inputs_may_repeat_an_id_and_unmatched_ones_are_counted(scoresweep):
    scoresweep.write("in.csv", "id,s,c\na,0.9,x\na,0.7,x\nb,0.1,x\n,0.5,x\nnew,,y\n")
    scoresweep.write("truth.csv", "id,y\na,yes\na,true\nb,no\ngone,yes\n")
    report = scoresweep.json(*SMALL, "--by", "c")
    assert [(row["rows"], row["unlabelled"]) for row in report["summary"]] == [(3, 2), (3, 1)]
    notes = {note["message"]: note["slice"] for note in report["notes"]}
    assert "1 of the 3 ids in --truth is in no row of the inputs, and is ignored" in notes
    assert notes["no row has a label, so the tables leave the slice out"] == {"c": "y"}


@pytest.mark.parametrize(
    ("truth", "options", "words"),
    [
        ("id,y\na,0\na,1\n", (), ['truth.csv, row 2: column "y" has "1" for the id "a"', "row 1", "--latest"]),
        ("id,y,at\na,0,5\na,1,5\n", ("--latest", "at"), ["--latest at does not tell"]),
        ("id,y,at\na,0,\na,1,5\n", ("--latest", "at"), ["--latest at does not tell"]),
        ("id,y\na,0\n,1\n", (), ['truth.csv, row 2: column "id" is missing']),
        ("id,y\nA,0\n", (), ['no row has an id that is in --truth, whose first is "A"']),
        ("id,y\na,\n", (), ["no row has a label"]),
        ("id,y\n", (), ["--truth has no rows"]),
        ("id,verdict\na,1\n", (), ['--truth has no column "y" for --label', '"verdict"']),
        ("key,y\na,1\n", (), ['truth.csv has no column "id" for --join']),
        ("id,y\nb,maybe\n", (), ['in.csv, row 2: column "y" of its row in --truth has "maybe"']),
        ("id,y\na,1\n", ("--sampled-by", "action"), ['no row with action="pass" has a label']),
        ("id,y\na,1\n", ("--html", "truth.csv"), ["truth.csv"]),
    ],
)
def test_refusals_name_the_cause(scoresweep, truth, options, words):
    scoresweep.write("in.csv", "id,s,y,action\na,0.9,1,review\nb,0.1,0,pass\n")
    scoresweep.write("truth.csv", truth)
    message = scoresweep.error(*SMALL, *options)
    assert all(word in message for word in words), message


def test_options_that_need_each_other(scoresweep, four_rows):
    assert "--truth needs --join" in scoresweep.error(*four_rows, "--truth", "in.csv")
    assert "--latest needs --truth" in scoresweep.error(*four_rows, "--latest", "s")


def test_a_join_of_days_names_truth_before_it_reads_the_rest(scoresweep):
    scoresweep.write("logs/1.csv", "id,s\na,0.9\n")
    scoresweep.write("logs/2.csv", "id,s\nb,0.1\n")
    scoresweep.write("labels.csv", "id,y\na,1\nb,0,a row that would be an error\n")
    for options in ((), ("--drop-missing",)):
        message = scoresweep.error(
            "eval", "labels.csv", "logs", "--join", "id", "--label", "y", "--score", "s", *options
        )
        assert "have no id in common" in message
        assert "--truth" in message


def test_classes_take_their_labels_from_the_table_though_the_scores_have_the_same_names(scoresweep):
    scoresweep.write("in.csv", "id,a,b,kind\n1,0.9,0.2,x\n2,0.1,0.7,x\n3,0.6,0.6,y\n4,0.8,0.9,y\n5,0.1,0.1,y\n")
    scoresweep.write("truth.csv", "id,a,b,best\n3,0,1,b\n1,1,0,a\n2,1,1,a\n")
    source = ("classes", "in.csv", "--truth", "truth.csv", "--join", "id", "--score", "a,b")
    report = scoresweep.json(*source, "--label", "a,b", "--sampled-by", "kind")
    assert (report["overall"][0]["rows"], report["overall"][0]["unlabelled"]) == (3, 2)
    assert [(row["tp"], row["fp"], row["fn"]) for row in report["classes"]] == [(1, 3, 1), (4, 0, 0)]
    assert scoresweep.json(*source, "--label", "best")["overall"][0]["accuracy"] == pytest.approx(1 / 3)
