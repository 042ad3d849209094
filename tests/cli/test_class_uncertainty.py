"""Intervals, comparisons and gates for `classes`."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from test_uncertainty import Z, all_limits, as_csv, assert_same_percentiles, delong_error, find, limits, wins

CLASSES = ("classes", "in.csv", "--label", "y", "--score", "a_*", "--score", "b_*")
ROWS = 240


@pytest.fixture
def data(scoresweep):
    """Class 3 and zone 2 are very rare."""
    random = np.random.default_rng(6)
    y = np.append(random.integers(0, 3, ROWS - 2), [3, 3])
    shared = random.normal(size=(ROWS, 4)) + np.eye(4)[y] * 1.5 - [0, 0, 0, 3]
    scores = {
        model: (shared + random.normal(size=(ROWS, 4)) * noise).round(2) for model, noise in (("a", 1), ("b", 0.3))
    }
    columns = {"y": y, "zone": np.append([2], random.integers(0, 2, ROWS - 1)), "w": random.integers(1, 4, ROWS) / 2}
    columns |= {f"{model}_{k}": scores[model][:, k] for model in scores for k in range(4)}
    scoresweep.write("in.csv", as_csv(columns))
    return columns | scores


def plain_metrics(data, model, weights):
    kept = weights > 0
    y, scores, zone, weights = data["y"][kept], data[model][kept], data["zone"][kept], weights[kept]
    right, truth = scores.argmax(1) == y, np.eye(4)[y]
    f1 = [
        2 * weights @ (right & (y == k)) / (weights @ (y == k) + weights @ (scores.argmax(1) == k))
        for k in {*y, *scores.argmax(1)}
    ]
    return {
        ("accuracy", None): np.average(right, weights=weights),
        ("f1@macro", None): np.mean(f1),
        ("recall@class=2", "1"): np.average(right, weights=weights * (y == 2) * (zone == 1)),
        ("average_precision@micro", None): metrics.average_precision_score(
            truth.ravel(), scores.ravel(), sample_weight=weights.repeat(4)
        ),
        ("specificity@threshold=0.5@class=1", None): np.average(scores[:, 1] < 0.5, weights=weights * (y != 1)),
    }


@pytest.mark.parametrize("options", [(), ("--weight", "w")])
def test_the_bootstrap_agrees_with_numpy(scoresweep, data, options):
    asked = ("--baseline", "a_*", "--ci", 0.8, "--bootstrap", 4000, "--by", "zone", "--at", "threshold=0.5")
    report = scoresweep.json(*CLASSES, *asked, *options)
    draws = np.random.default_rng(7).exponential(1, (1500, ROWS)) * (data["w"] if options else 1)
    a, b = ([plain_metrics(data, model, drawn) for drawn in draws] for model in "ab")
    for key in a[0]:
        keys = (key[0], key[1] and {"zone": key[1]})
        of_a, of_b = (np.array([replicate[key] for replicate in model]) for model in (a, b))
        biased = "macro" in key[0]
        assert_same_percentiles(find(report["intervals"], "a_*", *keys), of_a, 0.4 if biased else 0.25, biased)
        assert_same_percentiles(find(report["comparisons"], "b_*", *keys), of_b - of_a, 0.5)


def test_a_class_has_the_closed_forms_of_a_binary_model(scoresweep, data):
    report = scoresweep.json(*CLASSES, "--baseline", "a_*", "--bootstrap", 0, "--at", "threshold=0.5")
    a, b = (wins(data["y"] == 1, data[model][:, 1]) for model in "ab")
    for table, model, matrix in ("intervals", "a_*", a), ("comparisons", "b_*", b - a):
        expected = matrix.mean() + np.array([-Z, Z]) * delong_error(matrix)
        assert limits(find(report[table], model, "roc_auc@class=1")) == pytest.approx(expected, abs=1e-12)
    assert find(report["intervals"], "b_*", "recall@threshold=0.5@class=2")["method"] == "wilson"


def test_predicted_labels_are_gated(scoresweep):
    scoresweep.write("in.csv", "y,old,new\n" + "x,x,x\n" * 50 + "z,x,z\n" * 40 + "z,z,x\n" * 10)
    asked = ("classes", "in.csv", "--label", "y", "--pred", "old,new", "--baseline", "old", "--require")
    assert scoresweep.json(*asked, "accuracy.delta.low>=0.1")["gates"][0]["value"] == pytest.approx(0.175, abs=0.025)
    text = scoresweep(*asked, "recall@class=z>=0.9", status=1).stdout
    assert text.startswith("The gate FAILED")
    assert "new is better than old" in text
    assert 'no metric "recall@class=q"' in scoresweep.error(*asked, "recall@class=q>=0.9")
    assert "f1@macro" in scoresweep.error("classes", "missing.csv", *asked[2:], "f1>=0.9")


def test_the_top_class_is_calibrated_and_pairs_of_classes_are_ranked_in_each_replicate(scoresweep, data):
    asked = ("--logits", "--by", "zone", "--ci", 0.8, "--bootstrap", 4000, "--require", "roc_auc_ovo.low>=0.5")
    report = scoresweep.json(*CLASSES, *asked, "--require", "brier<=1")
    assert [row["slice"] for row in report["gates"]] == [{}] * 4
    shares = np.exp(data["b"]) / np.exp(data["b"]).sum(1, keepdims=True)
    errors = (shares.max(1) - (shares.argmax(1) == data["y"])) ** 2
    draws = np.random.default_rng(9).poisson(1, (4000, ROWS)) * (data["zone"] == 1)
    assert_same_percentiles(find(report["intervals"], "b_*", "brier", {"zone": "1"}), draws @ errors / draws.sum(1))


def test_the_losses_over_all_classes_have_names_of_their_own(scoresweep, data):
    asked = (*CLASSES, "--logits", "--ci", 0.8, "--bootstrap", 4000)
    report = scoresweep.json(*asked, "--require", "log_loss@all<=9", "--require", "log_loss<=9")
    shares = np.exp(data["a"]) / np.exp(data["a"]).sum(1, keepdims=True)
    right = shares.argmax(1) == data["y"]
    expected = [metrics.log_loss(data["y"], shares), metrics.log_loss(right, shares.max(1))]
    assert [row["value"] for row in report["gates"][:2]] == pytest.approx(expected)
    assert sum("log_loss<=9 is of the top class" in note["message"] for note in report["notes"]) == 1
    errors = np.square(shares - np.eye(4)[data["y"]]).sum(1)
    draws = np.random.default_rng(9).poisson(1, (4000, ROWS))
    assert_same_percentiles(find(report["intervals"], "a_*", "brier@all"), draws @ errors / draws.sum(1))
    assert "no metric" in scoresweep.error(
        "eval", "in.csv", "--label", "y", "--score", "a_0", "--require", "brier@all<=1"
    )


def test_a_label_that_is_never_missed_gives_any_recall_the_limit_of_a_binary_model(scoresweep):
    scoresweep.write("in.csv", "y_0,y_1,a_0,a_1\n" + "1,0,1,0\n0,1,0,1\n0,0,0,0\n" * 300)
    table = scoresweep.json("classes", "in.csv", "--label", "y_*", "--score", "a_*", "--ci", 0.95)["intervals"]
    limit = [1 - find(table, "a_*", "any_recall")["low"], find(table, "a_*", "any_fpr")["high"]]
    assert limit == pytest.approx(stats.beta.ppf(0.975, 1, [600, 300]), rel=0.1)


def test_equal_rows_are_drawn_apart(scoresweep):
    random = np.random.default_rng(2)
    y, zone = random.integers(0, 3, 3000), random.integers(0, 2, 3000)
    old, new = (np.where(random.random(3000) < skill, y, 1) for skill in (0.6 + zone / 4, 0.7))
    columns = {"y": y, "old": old, "new": new, "zone": zone}
    scoresweep.write("in.csv", as_csv(columns))
    asked = ("--label", "y", "--pred", "old,new", "--baseline", "old", "--by", "zone", "--ci", 0.8, "--bootstrap", 4000)
    report = scoresweep.json("classes", "in.csv", *asked)
    draws = random.exponential(1, (2000, 3000)) * (zone == 1) * (y == 2)
    of_old, of_new = (draws @ (guess == 2) / draws.sum(1) for guess in (old, new))
    keys = ("recall@class=2", {"zone": "1"})
    assert_same_percentiles(find(report["intervals"], "old", *keys), of_old)
    assert_same_percentiles(find(report["comparisons"], "new", *keys), of_new - of_old)
    assert scoresweep.json("classes", "in.csv", *asked, "--threads", 3)["intervals"] == report["intervals"]


def test_a_maximised_metric_gets_a_warning(scoresweep, data):
    notes = scoresweep.json(*CLASSES, "--bootstrap", 20, "--at", "max-f1")["notes"]
    assert [note["rule"] for note in notes if "flatters" in note["message"]] == ["max-f1"]


@pytest.mark.parametrize("classes", [2, 50])
def test_a_perfect_model_has_one_unseen_mistake_however_many_its_classes(scoresweep, classes):
    scoresweep.write("in.csv", as_csv({"y": np.arange(2000) % classes, "p": np.arange(2000) % classes}))
    table = scoresweep.json("classes", "in.csv", "--label", "y", "--pred", "p", "--ci", 0.95)["intervals"]
    for metric, rows in ("accuracy", 2000), ("recall@macro", 2000), ("recall@class=1", 2000 / classes):
        assert 1 - find(table, "p", metric)["low"] == pytest.approx(stats.beta.ppf(0.975, 1, rows), rel=0.15)


def test_labels_get_the_limits_of_binary_models(scoresweep, data):
    columns = {f"y_{k}": (data["y"] == k).astype(int) for k in range(3)} | {"w": np.ones(ROWS)}
    scoresweep.write("in.csv", as_csv(columns | {f"a_{k}": data["a"][:, k] for k in range(3)}))
    asked = ("--ci", 0.9, "--at", "fpr=0.2")
    labels = ("classes", "in.csv", "--label", "y_*", "--score", "a_*", *asked)
    report = scoresweep.json(*labels)
    binary = scoresweep.json("eval", "in.csv", "--label", "y_1", "--score", "a_1", *asked)["intervals"]
    for metric in "average_precision", "recall@fpr=0.2", "fpr@fpr=0.2", "specificity@fpr=0.2":
        own = find(report["intervals"], "a_*", f"{metric}@class=1")
        assert limits(own) == pytest.approx(limits(find(binary, "a_1", metric)), abs=0.005)
    np.testing.assert_allclose(all_limits(scoresweep.json(*labels, "--weight", "w")), all_limits(report), atol=1e-6)
