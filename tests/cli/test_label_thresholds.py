"""A threshold for each label, the rates of any label, and the losses over all classes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

LABELS = ["abuse", "fraud", "spam"]
TAGS = ("--label", "y_*", "--score", "p_*")


def make_day(scoresweep, name, seed, sign=1):
    random = np.random.default_rng(seed)
    y = random.random((2000, 3)) < [0.02, 0.1, 0.3]
    p = random.normal(2 * y + [0, 1, 2]).astype(np.float32)
    frame = pd.DataFrame(y, columns=[f"y_{label}" for label in LABELS])
    frame[[f"p_{label}" for label in LABELS]] = sign * p
    frame["part"] = np.arange(2000) % 2
    frame.to_parquet(scoresweep.folder / name)
    return y, p


def check_any_label(row, y, predicted):
    positive, flagged = y.any(axis=1), predicted.any(axis=1)
    expected = (flagged[positive].mean(), flagged[~positive].mean(), positive[flagged].mean())
    assert (row["any_recall"], row["any_fpr"], row["any_precision"]) == pytest.approx(expected)


@pytest.mark.parametrize("sign", [1, -1])
def test_each_label_gets_its_own_threshold_and_keeps_it_the_next_day(scoresweep, sign):
    options = (*TAGS, "--by", "part", *["--lower", "p_*"] * (sign < 0))
    days = [make_day(scoresweep, name, seed, sign) for seed, name in enumerate(("mon.parquet", "tue.parquet"))]
    curves = [metrics.roc_curve(y, p, drop_intermediate=False) for y, p in zip(days[0][0].T, days[0][1].T, strict=True)]
    thresholds = np.array([at[np.argmax(np.where(fpr <= 0.01, recall, 0))] for fpr, recall, at in curves])
    runs = (
        ("mon.parquet", "--threshold", "fpr=0.01", "--out", "mon"),
        ("tue.parquet", "--thresholds-from", "mon/report.json"),
    )
    for (y, p), run in zip(days, runs, strict=True):
        report = scoresweep.json("classes", *run, *options)
        assert [row["threshold"] for row in report["classes"]] == [*sign * thresholds] * 3
        assert [row["tp"] for row in report["classes"][:3]] == [*(y & (p >= thresholds)).sum(axis=0)]
        check_any_label(report["overall"][0], y, p >= thresholds)
        check_any_label(report["overall"][2], y[1::2], p[1::2] >= thresholds)
        assert scoresweep("classes", *run, *options).stdout.count(" >= " if sign > 0 else " <= ") == 3


def test_any_label_is_among_the_listed_ones_and_the_report_states_its_threshold(scoresweep):
    y, p = make_day(scoresweep, "in.parquet", 0)
    options = ("classes", "in.parquet", *TAGS, "--threshold", 2.5, "--only", "abuse,spam")
    check_any_label(scoresweep.json(*options)["overall"][0], y[:, ::2], p[:, ::2] >= 2.5)
    assert "Every label has the threshold 2.5." in scoresweep(*options).stdout
    assert scoresweep.json(*options, "--require", "any_fpr.high<=0.001", status=1)["gates"][0]["value"] > 0.1


@pytest.mark.parametrize("lower", [(), ("--lower", "p_*")])
def test_a_label_that_is_never_true_is_never_predicted(scoresweep, lower):
    scoresweep.write("in.csv", "y_a,y_b,p_a,p_b\n" + "1,0,0.9,0.9\n0,0,0.1,0.1\n1,0,0.05,0.5\n" * 300)
    report = scoresweep.json("classes", "in.csv", *TAGS, "--threshold", "max-f1", *lower)
    assert (report["classes"][1]["threshold"], report["classes"][1]["fp"]) == (None, 0)
    assert any(note["class"] == "b" and "needs true and false rows" in note["message"] for note in report["notes"])


def test_refusals(scoresweep, four_rows):
    make_day(scoresweep, "in.parquet", 0)
    tags = ("classes", "in.parquet", *TAGS)
    scoresweep(*tags, "--only", "spam", "--out", "some")
    scoresweep(*four_rows, "--out", "binary")
    assert 'and the label "abuse"' in scoresweep.error(*tags, "--thresholds-from", "some/report.json")
    assert "no thresholds of multilabel" in scoresweep.error(*tags, "--thresholds-from", "binary/report.json")
    assert "leave one" in scoresweep.error(*tags, "--thresholds-from", "some/report.json", "--threshold", 0.5)
    assert "a number or a rule" in scoresweep.error(*tags, "--threshold", "high")
    assert "only numbers" in scoresweep.error(*tags, "--cost", "fn=part,fp=1")


@pytest.mark.parametrize("option", ["--calibration", "--logits"])
def test_log_loss_and_brier_over_all_classes(scoresweep, option):
    random = np.random.default_rng(4)
    y, w = random.integers(0, 3, 500), random.random(500)
    logits = random.normal(2 * np.eye(3)[y], 2)
    p = softmax(logits, axis=1)
    frame = pd.DataFrame(logits if option == "--logits" else p, columns=["p_0", "p_1", "p_2"])
    frame.assign(y=y, w=w, part=np.arange(500) % 2).to_parquet(scoresweep.folder / "in.parquet")
    options = ("--label", "y", "--score", "p_*", "--weight", "w", "--by", "part", option, "--require", "brier<=1")
    report = scoresweep.json("classes", "in.parquet", *options)
    for row, rows in zip(report["overall"], (np.s_[:], np.s_[::2], np.s_[1::2]), strict=True):
        assert row["log_loss"] == pytest.approx(metrics.log_loss(y[rows], p[rows], sample_weight=w[rows]), rel=1e-12)
        assert row["brier"] == pytest.approx(
            metrics.brier_score_loss(y[rows], p[rows], sample_weight=w[rows]), rel=1e-12
        )
    assert [gate["value"] for gate in report["gates"]] == [report["calibration"][0]["brier"]]
