import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scoresweep as ss
from comparing import assert_same_tables
from sklearn.metrics import f1_score, roc_auc_score

NAMES = np.array(["mild", "none", "severe"])


@pytest.fixture(scope="module")
def chances(log):
    return np.random.default_rng(4).dirichlet([1, 1, 1], len(log.plan)) / 2 + np.eye(3)[log.plan] * log.y[:, None] / 2


def test_frames_and_arrays_give_the_commands_report(log, chances, command, tmp_path):
    scores = pd.DataFrame(chances, columns=NAMES)
    frame = scores.add_prefix("p_").assign(y=NAMES[log.plan], w=log.w, country=log.country)
    frame.to_parquet(tmp_path / "in.parquet")
    options = "--label y --score p_* --weight w --by country --top 2 --at fpr=0.1"
    expected = command.json("classes", tmp_path / "in.parquet", *options.split())
    shared = {"top": 2, "at": "fpr=0.1"}
    for held in (frame, pl.from_pandas(frame)):
        assert_same_tables(
            ss.evaluate_classes(held, label="y", score="p_*", weight="w", by="country", **shared), expected
        )
    shared |= {"weight": log.w, "by": frame.country}
    for labels, model, classes in (
        (frame.y, scores, None),
        (frame.y, chances, None),
        (log.plan, chances, NAMES),
        (frame.y, scores[NAMES[::-1]], NAMES),
    ):
        assert_same_tables(ss.evaluate_classes(labels, {"p_*": model}, classes=classes, **shared), expected)
    assert "severe" in repr(ss.evaluate_classes(frame.y, scores))


@pytest.mark.parametrize("lists", [pa.list_(pa.float64()), pa.list_(pa.float64(), 3)])
def test_a_column_of_lists(log, chances, lists):
    table = pa.table({"y": log.plan, "score": pa.array(list(chances), lists)})
    expected = ss.evaluate_classes(log.plan, chances)
    assert_same_tables(ss.evaluate_classes(table, label="y", score="score"), expected)
    assert_same_tables(ss.evaluate_classes(table.to_pandas(), label="y", score="score"), expected)
    faulty = pd.DataFrame({"y": [0, 1, 1], "score": [[0.9, 0.1], None, [0.2, 0.8]]})
    assert ss.evaluate_classes(faulty, label="y", score="score", drop_missing=True).metric("rows") == 2


def test_which_column_is_which_class():
    scores = np.array([[0.9, 0.1, 0.0], [0.0, 0.2, 0.8], [0.1, 0.7, 0.2]])
    for labels, classes in (([0, 2, 1], None), ([1, 3, 2], None), ([2.0, 0.0, 1.0], [2, 1, 0]), (list("xzy"), None)):
        assert ss.evaluate_classes(labels, scores, classes=classes).metric("accuracy") == 1
    assert ss.evaluate_classes([0, 2, 2], scores).metric("recall@class=2") == 0.5
    assert ss.evaluate_classes([0, 2, 1], -scores, lower=True).metric("accuracy") == 1


def test_padding_of_weight_zero_is_no_class():
    report = ss.evaluate_classes([0, 1, -100], np.eye(3), weight=[1, 1, 0])
    assert (report.metric("accuracy"), report.classes["class"]) == (1, ["0", "1"])


def test_other_forms_of_arrays():
    assert ss.evaluate_classes([True, True], [[0.2, 0.8], [0.6, 0.4]]).metric("recall@class=true") == 0.5
    assert ss.evaluate_classes([0, 1], pl.Series([[0.9, 0.1], [0.6, 0.4]])).metric("accuracy") == 0.5
    guesses = pd.DataFrame({"old": ["a", "a"], "new": ["a", "b"]})
    assert ss.evaluate_classes([b"a", b"b"], pred=guesses).overall["accuracy"] == [0.5, 1]


def test_predicted_labels(log, chances):
    guesses = {"argmax": chances.argmax(axis=1), "lazy": np.zeros(len(chances))}
    report = ss.evaluate_classes(log.plan, pred=guesses)
    assert report.metric("f1@macro", "argmax") == pytest.approx(f1_score(log.plan, guesses["argmax"], average="macro"))
    assert report.best("accuracy") == "argmax"


def test_multilabel(log, chances):
    truth = np.stack([log.y, log.plan == 1, log.plan > 0], axis=1)
    report = ss.evaluate_classes(truth, chances, threshold=0.3)
    assert report.metric("roc_auc@micro") == pytest.approx(roc_auc_score(truth, chances, average="micro"))
    expected = f1_score(truth, chances >= 0.3, average="samples", zero_division=0)
    assert report.metric("f1@samples") == pytest.approx(expected)
    named = ss.evaluate_classes(pd.DataFrame(truth, columns=NAMES), pd.DataFrame(chances, columns=NAMES)[NAMES[::-1]])
    assert named.metric("roc_auc@class=mild") == pytest.approx(roc_auc_score(log.y, chances[:, 0]))


@pytest.mark.parametrize(
    ("labels", "scores", "options", "message"),
    [
        ([0, 5], np.eye(3)[:2], {}, "3 columns"),
        (["a", "z"], np.eye(2), {"classes": ["a", "b"]}, "'z'"),
        (["a", None], np.eye(2), {}, "row 2.*missing"),
        (pd.Series([["a"], ["a", "b"]]), np.eye(2), {}, "row 1 holds a list"),
        (["a", ""], np.eye(2), {}, "missing"),
        (["2", "10"], np.eye(2), {}, "sort in two ways"),
        ([0, 1], [0.2, 0.3], {}, "rows x classes"),
        ([0, 1, 1], np.eye(2), {}, "2 rows"),
        ([0, 1], [[0, 1], [np.nan, 1]], {}, "row 2"),
        ([[0, 2], [1, 0]], np.eye(2), {}, "row 1"),
        (pd.DataFrame(np.eye(2), columns=list("ab")), pd.DataFrame(np.eye(2), columns=list("ac")), {}, "classes"),
    ],
)
def test_bad_input(labels, scores, options, message):
    with pytest.raises(ValueError, match=message):
        ss.evaluate_classes(labels, scores, **options)
