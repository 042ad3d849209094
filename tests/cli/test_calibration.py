"""Calibration, against scikit-learn and against its definitions."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import expit
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss

DEVICES = ("cpu", "reference")


def calibrate(scoresweep, columns, *options):
    pq.write_table(pa.table(columns), scoresweep.folder / "in.parquet")
    return scoresweep.json("eval", "in.parquet", "--label", "y", "--score", "s", "--calibration", *options)


def sample(seed, rows=3000):
    random = np.random.default_rng(seed)
    logits = random.normal(-1, 2.5, rows)
    return random, (random.random(rows) < expit(0.7 * logits)).astype(int), logits


def column(report, name):
    return [row[name] for row in report["reliability"]]


def messages(report):
    return " ".join(note["message"] for note in report["notes"])


def by_definition(y, p, w, bins):
    place = np.searchsorted(np.arange(1, bins) / bins, p)
    weight, predicted, observed = (np.bincount(place, values, bins) for values in (w, w * p, w * y))
    loss = log_loss(y, p, sample_weight=w)
    return {
        "brier": brier_score_loss(y, p, sample_weight=w),
        "log_loss": loss,
        "normalized_entropy": loss / log_loss(y, np.full(len(y), np.average(y, weights=w)), sample_weight=w),
        "ece": abs(predicted - observed).sum() / w.sum(),
        "mce": max(abs(predicted - observed)[weight > 0] / weight[weight > 0]),
        "predicted_over_observed": predicted.sum() / observed.sum(),
    }


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("lower", [False, True])
def test_weights_sampling_and_slices(scoresweep, device, logits, lower):
    random, y, z = sample(1)
    w, part = random.exponential(300, len(y)), random.choice(["a", "b", "c"], len(y))
    signed = -z if lower else z
    options = ["--weight", "w", "--by", "part", "--negative-rate", 0.25, "--bins", 12, "--device", device]
    options += ["--logits"] * logits + ["--lower", "s"] * lower
    report = calibrate(scoresweep, {"y": y, "s": signed if logits else expit(signed), "w": w, "part": part}, *options)
    w = np.where(y == 1, w, 4 * w)
    assert len(report["calibration"]) == 4
    for row in report["calibration"]:
        kept = part == row["slice"]["part"] if row["slice"] else slice(None)
        expected = by_definition(y[kept], expit(z[kept]), w[kept], 12)
        assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-11)
    assert sum(column(report, "weight")[:12]) == pytest.approx(w.sum(), rel=1e-13)


def test_reliability_is_scikit_learns_curve(scoresweep):
    _, y, z = sample(2)
    report = calibrate(scoresweep, {"y": y, "s": expit(z)})
    observed, predicted = calibration_curve(y, expit(z), n_bins=10)
    assert column(report, "positive_rate") == pytest.approx(observed, rel=1e-13)
    assert column(report, "mean_score") == pytest.approx(predicted, rel=1e-13)
    assert column(report, "high") == [k / 10 for k in range(1, 11)]


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("bins", [1, 10, 49, 4096, 10_000])
@pytest.mark.parametrize("lower", [False, True])
def test_scores_on_and_beside_every_edge(scoresweep, kind, bins, lower):
    edges = (np.arange(bins + 1) / bins).astype(kind)
    s = np.concatenate([edges, np.nextafter(edges, kind(0)), np.nextafter(edges, kind(1))])
    report = calibrate(scoresweep, {"y": np.arange(len(s)) % 2, "s": s}, "--bins", bins, *["--lower", "s"] * lower)
    place = bins - 1 - np.searchsorted(edges[1:-1], s, "right") if lower else np.searchsorted(edges[1:-1], s)
    assert column(report, "weight") == np.bincount(place, minlength=bins).tolist()


@pytest.mark.parametrize("logit", [0.0, 1e-9, 0.3466, 0.88, 5.0, 20.0, 63.9, 64.0, 800.0, 3e11, 1e300, 1.7e308])
def test_loss_of_a_wrong_logit_of_any_size(scoresweep, logit):
    report = calibrate(scoresweep, {"y": [0, 1, 0], "s": [logit, -logit, logit]}, "--logits")
    assert report["calibration"][0]["log_loss"] == pytest.approx(np.logaddexp(0, logit), rel=1e-14)


def test_small_losses_keep_their_digits(scoresweep):
    from_logits = calibrate(scoresweep, {"y": [1, 0], "s": [25.0, -25.0]}, "--logits")["calibration"][0]
    assert from_logits["log_loss"] == pytest.approx(math.log1p(math.exp(-25)), rel=1e-11, abs=0)
    from_probabilities = calibrate(scoresweep, {"y": [0, 0], "s": [1e-11, 1e-11]})["calibration"][0]
    assert from_probabilities["log_loss"] == pytest.approx(-math.log1p(-1e-11), rel=1e-11, abs=0)


def test_infinite_logits(scoresweep):
    right = calibrate(scoresweep, {"y": [1, 0], "s": [math.inf, -math.inf]}, "--logits")
    assert (right["calibration"][0]["log_loss"], right["calibration"][0]["brier"]) == (0, 0)
    wrong = calibrate(scoresweep, {"y": [1, 0], "s": [math.inf, math.inf]}, "--logits")
    assert (wrong["calibration"][0]["log_loss"], wrong["calibration"][0]["brier"]) == ("inf", 0.5)
    assert "infinite" in messages(wrong)


def test_clipping_is_noted_only_where_it_matters(scoresweep):
    wrong = calibrate(scoresweep, {"y": [1, 0, 1], "s": [1e-30, 1.0, 0.5]})
    assert wrong["calibration"][0]["log_loss"] == pytest.approx(log_loss([1, 0, 1], [1e-30, 1.0, 0.5]), rel=1e-14)
    assert "clips" in messages(wrong)
    assert "clips" not in messages(calibrate(scoresweep, {"y": [1, 0], "s": [1.0, -0.0]}))


def test_undefined_values_are_null_and_noted(scoresweep):
    report = calibrate(scoresweep, {"y": [0, 0], "s": [0.25, 0.25]})
    row = report["calibration"][0]
    assert (row["brier"], row["normalized_entropy"], row["predicted_over_observed"]) == (0.0625, None, None)
    assert column(report, "mean_score") == [None, None, 0.25, *[None] * 7]
    assert "normalized entropy" in messages(report)
    assert "empty" in messages(report)


def test_sums_repeat_in_any_order_on_any_device_and_through_the_disk(scoresweep):
    random, y, z = sample(3, 600_000)
    columns = {"y": y, "s": np.minimum(expit(z), 0.6), "w": random.lognormal(0, 4, len(y))}
    reports = []
    for options in (["--threads", 1], ["--threads", 3], ["--device", "reference"], ["--memory-limit", "4MB"]):
        order = random.permutation(len(y))
        report = calibrate(
            scoresweep, {name: values[order] for name, values in columns.items()}, "--weight", "w", *options
        )
        reports.append((report["calibration"], report["reliability"]))
    assert all(report == reports[0] for report in reports)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("score", ["1.0000000000000002", "-1e-300", "inf"])
def test_a_score_that_is_no_probability(scoresweep, device, score):
    scoresweep.write("in.csv", f"y,good,bad,w\n0,0.1,0.2,1\n1,0.9,{score},1\n1,7,0.5,0\n")
    arguments = ("eval", "in.csv", "--label", "y", "--score", "good,bad", "--weight", "w", "--device", device)
    message = scoresweep.error(*arguments, "--calibration")
    assert f'"bad" has the score {score}\n' in message
    assert "--logits" in message


@pytest.mark.parametrize("bins", ["0", "2.5", "10001", "many"])
def test_bad_bins(scoresweep, four_rows, bins):
    assert "from 1 to 10,000" in scoresweep.error(*four_rows, "--bins", bins)


def test_printed_and_saved(scoresweep, four_rows):
    printed = scoresweep(*four_rows, "--bins", 2, "--out", "out", "--format", "markdown").stdout
    assert "0.1581" in printed  # (0.01 + 0.16 + 0.4225 + 0.04) / 4
    assert "0.5 to 1" in printed
    assert {"out/calibration.csv", "out/reliability.csv"} <= set(scoresweep.files())


def test_logits_ask_for_calibration(scoresweep, four_rows):
    alone, both = (scoresweep.json(*four_rows, "--logits", *more)["calibration"] for more in ([], ["--calibration"]))
    assert alone == both
