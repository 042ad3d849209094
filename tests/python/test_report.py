import gc
import html
import posixpath
import re

import numpy as np
import pandas as pd
import pytest
import scoresweep as ss
from sklearn.metrics import roc_auc_score, roc_curve


@pytest.fixture(scope="module")
def report(log):
    scores = {"v1": log.v1, "v2": log.v2}
    return ss.evaluate(log.y, scores, by={"plan": log.plan}, at="recall=0.9", prevalence=0.01, curves=True)


def test_weights_of_zero_and_one_count_rows(log):
    asked = {"at": "fpr.high=0.1", "ci": 0.9, "bootstrap": 0}
    kept = np.arange(len(log.y)) % 5 > 0
    masked = ss.evaluate(log.y, log.v1, weight=kept.astype(np.float32), **asked)
    assert masked.scalars() == pytest.approx(ss.evaluate(log.y[kept], log.v1[kept], **asked).scalars(), nan_ok=True)


def test_the_losses_over_all_classes_are_named_apart_from_those_of_the_top_class():
    report = ss.evaluate_classes([0, 1], [[0.5, 0.3, 0.2], [0.6, 0.3, 0.1]], calibration=True)
    assert report.metric("log_loss@all") == pytest.approx(-np.log([0.5, 0.3]).mean())
    assert report.metric("log_loss") == pytest.approx(-np.log([0.5, 0.4]).mean())


def test_tables_are_those_of_the_json(report):
    as_dict = report.to_dict()
    assert {name: list(table) for name, table in report.tables.items()} | {"settings": as_dict["settings"]} == as_dict
    assert report.points[-1] == as_dict["points"][-1]
    assert report.points["tp"] == [row["tp"] for row in as_dict["points"]]
    with pytest.raises(AttributeError, match="no grid table"):
        _ = report.grid
    with pytest.raises(KeyError, match="roc_auc"):
        report.summary["auc"]
    with pytest.raises(IndexError):
        report.summary[16]


def test_frames_have_a_column_for_each_slicing(report):
    for frame in (report.summary.to_pandas(), report.summary.to_polars().to_pandas()):
        assert list(frame.columns[:4]) == ["model", "slice", "plan", "scenario"]
        row = frame.query("model == 'v2' and plan == '1' and scenario == 0.01")
        assert row["slice"].item() == "plan=1"
        assert row["roc_auc"].item() == report.summary[row.index[0]]["roc_auc"]


def test_best_warns_where_the_negatives_cannot_resolve_the_metric(recwarn):
    report = ss.evaluate([1, 0] * 150, {"good": [0.9, 0.1] * 150, "flat": [0.5] * 300}, prevalence=0.0001)
    assert report.best("average_precision") == report.best("roc_auc", scenario=0.0001) == "good"
    assert not recwarn
    with pytest.warns(UserWarning, match="too few negatives"):
        assert report.best("average_precision", scenario=0.0001) == "good"


def test_undefined_is_none():
    report = ss.evaluate([0, 0], [0.1, 0.2])
    assert report.metric("roc_auc") is None
    assert np.isnan(report.summary.to_pandas()["roc_auc"][0])
    assert len(report.notes) > 0
    with pytest.raises(ValueError, match="undefined"):
        report.best("roc_auc")


def test_metric_and_best(report):
    assert report.metric("prevalence", "v1", scenario=0.01) == pytest.approx(0.01)
    assert report.best("average_precision") == report.best("fpr@recall=0.9") == "v2"
    with pytest.raises(ValueError, match="name the model"):
        report.metric("roc_auc")
    with pytest.raises(ValueError, match='no "auc"'):
        report.best("auc")


def test_display_is_the_commands(command, tmp_path):
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "<b>s</b>": [0.1, 0.4, 0.3, 0.8]})
    frame.to_csv(tmp_path / "in.csv")
    report = ss.evaluate(frame, label="y", score="<b>s</b>")
    printed = command("eval", tmp_path / "in.csv", "--label", "y", "--score", "<b>s</b>", "--format", "markdown")
    assert report._repr_markdown_() == printed
    assert "0.7500" in repr(report)


def test_intervals_and_gates(log):
    scores = {"v1": log.v1[:2000], "v2": log.v2[:2000]}
    gates = ["roc_auc.delta.low>=0", "roc_auc>=0.99"]
    report = ss.evaluate(log.y[:2000], scores, baseline="v1", bootstrap=0, seed=1, require=gates)
    assert report.gates["passed"] == [True, False]


def test_curves(log, report):
    assert len(report.curves) == 8
    (curve,) = (one for one in report.curves if one.model == "v1" and one.slice == {"plan": "2"})
    fpr, recall, threshold = roc_curve(log.y[log.plan == 2], log.v1[log.plan == 2], drop_intermediate=False)
    np.testing.assert_array_equal([curve.fpr, curve.recall, curve.threshold], [fpr[1:], recall[1:], threshold[1:]])


def test_parts_outlive_their_report():
    report = ss.evaluate([0, 1], [0.25, 0.5], curves=True)
    table, thresholds = report.summary, report.curves[0].threshold
    del report
    gc.collect()
    ss.evaluate([1, 0], {"other": [0.7, 0.8]}, curves=True)
    assert table["model"] == ["score"]
    assert thresholds.tolist() == [0.5, 0.25]


def test_thresholds_carry_over(tmp_path):
    monday = ss.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, np.inf], at="fpr=0")
    (tmp_path / "monday.json").write_text(monday.to_json())
    for earlier in (monday, monday.to_dict(), tmp_path / "monday.json"):
        (point,) = ss.evaluate([0, 1, 1], [np.inf, np.inf, 5], thresholds_from=earlier).points
        assert (point["rule"], point["threshold"], point["tp"], point["fp"]) == ("fpr=0", np.inf, 1, 1)
    with pytest.raises(ValueError, match="only one class"):
        ss.evaluate([0, 1], [0, 1], thresholds_from=ss.evaluate([0, 0], [0, 1]))
    with pytest.raises(ValueError, match="no operating points"):
        ss.evaluate([0, 1], [0, 1], thresholds_from=ss.evaluate([0, 1], [0, 1], at=[]))


def test_a_failed_gate_is_reported_and_raises_nothing(log, report):
    gated = ss.evaluate(log.y, log.v1, require=["roc_auc.low>=0.5", "recall@fpr=0>=1"])
    assert gated.gates["passed"] == [True, False]
    assert not gated.passed
    assert report.passed


def test_the_page_is_the_commands(command, tmp_path):
    (tmp_path / "in.csv").write_text("y,s\n0,0.1\n0,0.4\n1,0.3\n1,0.8\n")
    command("eval", tmp_path / "in.csv", "--label", "y", "--score", "s", "--html", tmp_path / "command.html")
    report = ss.evaluate([0, 0, 1, 1], {"s": [0.1, 0.4, 0.3, 0.8]})
    report.to_html(tmp_path / "python.html")
    ours, theirs = ((tmp_path / name).read_text() for name in ("python.html", "command.html"))
    assert [line for line in theirs.splitlines() if "<p class=command>" not in line] == ours.splitlines()
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].removesuffix('"></iframe>')) == ours


def test_many_models_have_curves_only_on_request():
    scores = [[0.1, 0.4, 0.35, 0.8]] * 31
    assert "evaluate with sketch=True" in ss.evaluate([0, 0, 1, 1], scores).to_html()
    assert '"curve":[{' in ss.evaluate([0, 0, 1, 1], scores, sketch=True).to_html()


def test_the_page_of_classes():
    assert "has a macro F1 of 1.0000" in ss.evaluate_classes([0, 1], [[0.9, 0.1], [0.2, 0.8]]).to_html()


def test_a_paired_test_has_one_result_on_any_number_of_threads():
    """With enough rows for several ranges of score, of which the lowest have no positives."""
    random = np.random.default_rng(2)
    old = random.normal(size=600_000)
    y = old + random.random(len(old)) > 1
    scores = {"old": old.astype(np.float32), "new": (old + random.normal(size=len(old))).round(2)}
    zone = np.minimum(random.integers(0, 9, len(old)), 1)
    counts = random.integers(1, 4, len(old))
    asked = {"baseline": "old", "bootstrap": 0}
    one, three = (list(ss.evaluate(y, scores, by=zone, threads=threads, **asked).comparisons) for threads in (1, 3))
    assert one == three
    frame = scores | {"zone": zone, "pos": counts * y, "neg": counts * ~y, "y": y}
    for truth in ({"label": "y"}, {"counts": "pos,neg"}):
        found, expected = (
            ss.evaluate(frame, score=list(scores), by="zone", device=device, **truth, **asked).comparisons["low"]
            for device in ("cpu", "reference")
        )
        assert found == pytest.approx(expected, rel=1e-12)


def test_curves_by_model(log, report):
    assert report.curves["v2"].slice == {}
    np.testing.assert_array_equal(report.curves["v2"].threshold, np.unique(log.v2)[::-1])
    with pytest.raises(KeyError, match="v1, v2"):
        report.curves["v3"]


def test_values_of_slices_and_their_limits(log):
    rows = (log.plan == 1) & (log.country == "KR")
    by = {"plan": log.plan, "country": log.country}
    report = ss.evaluate(log.y, {"v1": log.v1, "v2": log.v2}, by=by, at=[], baseline="v1", ci=0.9, bootstrap=0)
    one = {"country": "KR", "plan": 1}
    areas = [roc_auc_score(log.y[rows], scores[rows]) for scores in (log.v1, log.v2)]
    assert report.metric("roc_auc", "v2", slice=one) == pytest.approx(areas[1])
    assert report.metric("roc_auc.delta", slice=one) == pytest.approx(areas[1] - areas[0])
    (row,) = (row for row in report.intervals if (row["model"], row["slice"], row["metric"]) == ("v2", {}, "roc_auc"))
    assert (report.metric("roc_auc.low", "v2"), report.metric("roc_auc.high", "v2")) == (row["low"], row["high"])
    assert report.scalars()["v2/roc_auc_low"] == row["low"]


def test_scalars():
    report = ss.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], at=["fpr=0.01", "max-f1", "threshold=2"], prevalence=0.1)
    scalars = report.scalars(prefix="val/")
    assert (scalars["val/roc_auc"], scalars["val/recall_at_fpr_0.01"], scalars["val/f1_at_max_f1"]) == (0.75, 0.5, 0.8)
    assert np.isnan(scalars["val/precision_at_threshold_2"])
    assert report.scalars(scenario=0.1)["prevalence"] == pytest.approx(0.1)


def test_scalars_have_names_that_mlflow_accepts():
    names = ["a b", "a_b", "日本@%"]
    scalars = ss.evaluate_classes(names, pred={"../v1": names, "v=2": names[::-1]}).scalars()
    assert all(re.fullmatch(r"[/\w.\- ]+", name) and posixpath.normpath(name) == name for name in scalars)
    assert all(type(value) in (int, float) for value in scalars.values())
    assert [scalars[f"v_2/recall_at_class_{name}"] for name in ("a_b", "a_b_2")] == [0, 1]


@pytest.mark.parametrize(
    ("ask", "advice"),
    [
        (lambda report: report.metric("auroc", "v1"), "did you mean 'roc_auc'"),
        (lambda report: report.best("precision"), "did you mean 'precision@recall=0.9'"),
        (lambda report: report.metric("speed", "v1"), "it has .*average_precision"),
        (lambda report: report.metric("roc_auc", "v3"), "its models are v1, v2"),
        (lambda report: report.metric("roc_auc.low", "v1"), "evaluate with ci="),
        (lambda report: report.metric("roc_auc", "v1", 0.5), "evaluate with prevalence=0.5"),
        (lambda report: report.metric("roc_auc", slice={"plan": 1}), "name the model"),
        (lambda report: report.scalars(slice={"plan": 7}), "it has {'plan': '0'}"),
    ],
)
def test_a_value_that_is_not_there(report, ask, advice):
    with pytest.raises(ValueError, match=advice):
        ask(report)
