"""`scoresweep monitor`, against pandas and scikit-learn. tests/metrics/drift_test.cpp simulates whole months."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

MONITOR = ("monitor", "in.parquet", "--score", "s", "--over", "ts:day")
HALF = ("--at", "threshold=0.5")


def make_logs(scoresweep, days=4, rows=3000, dtype="float32"):
    """Flagged rows are labelled, and a quarter of the rest."""
    random = np.random.default_rng(5)
    size = days * rows
    y = (random.random(size) < 0.2).astype(int)
    frame = pd.DataFrame({"ts": pd.Timestamp("2027-01-01") + pd.to_timedelta(random.random(size) * days, "D")})
    frame["s"] = random.normal(y - 0.5).astype(dtype)
    frame["c"] = random.choice(["BR", "KR", "US"], size)
    frame["app"] = random.choice(["ios", "web"], size)
    frame["action"] = np.where(frame.s >= 0.5, "review", "pass")
    frame["y"] = np.where((frame.action == "review") | (random.random(size) < 0.25), y, np.nan)
    frame["w"] = random.integers(1, 9, size) / 4
    frame.loc[random.random(size) < 0.02, "s"] = np.nan
    frame.to_parquet(scoresweep.folder / "in.parquet", row_group_size=5000)
    return frame.assign(period=frame.ts.dt.strftime("%Y-%m-%d"))


def within(frame, slice_):
    return frame[(frame[list(slice_)] == pd.Series(slice_, dtype=object)).all(axis=1)]


def lowest_threshold(scores, weights, share):
    flagged = weights.groupby(scores).sum().sort_index(ascending=False).cumsum()
    return flagged[flagged / flagged.iloc[-1] <= share].index.min()


def write_rates(scoresweep, flagged, rows=2000):
    """`flagged` has each slice's flagged rows by day. None leaves the slice out on that day."""
    parts = [
        pd.DataFrame({"ts": f"2027-01-{day + 1:02}", "c": name, "s": np.arange(rows) < count})
        for name, counts in flagged.items()
        for day, count in enumerate(counts)
        if count is not None
    ]
    pd.concat(parts).astype({"s": float}).to_parquet(scoresweep.folder / "in.parquet")


STEADY = [100, 108, 95, 103, 91, 99, 106, 97, 104, 94, 101, 98]


@pytest.mark.parametrize(
    ("dtype", "rows", "options"),
    [
        ("float32", 3000, ()),
        ("float64", 3000, ("--lower", "s")),
        ("float16", 3000, ("--weight", "w")),
        ("float32", 250_000, ("--memory-limit", "1MB")),
    ],
)
def test_periods_without_labels(scoresweep, dtype, rows, options):
    frame = make_logs(scoresweep, rows=rows, dtype=dtype)
    sign = -1 if "--lower" in options else 1
    frame = frame.assign(s=sign * frame.s.astype(float), w=frame.w if "--weight" in options else 1.0)
    by = ("--by", "c,app", "--by", "app") if rows < 10_000 else ()
    report = scoresweep.json(*MONITOR, *by, "--reference", "2027-01-02", *options)
    reference = frame[frame.period <= "2027-01-02"].dropna(subset="s")
    threshold = lowest_threshold(reference.s, reference.w, 0.01)
    edges = sorted(lowest_threshold(reference.s, reference.w, decile / 10) for decile in range(1, 10))
    assert (report["points"][0]["rule"], report["points"][0]["threshold"]) == ("flag-rate=0.01", sign * threshold)

    def shares(rows):
        counts = np.bincount(np.searchsorted(edges, rows.s, "right"), rows.w, 10) + 0.5
        return counts / counts.sum()

    def flag_rate(rows):
        return np.average(rows.s >= threshold, weights=rows.w)

    assert len(report["periods"]) == 4 * (9 if by else 1)
    for row in report["periods"]:
        own = within(frame[frame.period == row["period"]], row["slice"])
        scored, usual = own.dropna(subset="s"), within(reference, row["slice"])
        assert (row["rows"], row["missing_scores"]) == (len(own), len(own) - len(scored))
        assert row["flagged"] == scored.w[scored.s >= threshold].sum()
        assert row["flag_rate"] == pytest.approx(flag_rate(scored))
        assert row["flag_rate_ratio"] == pytest.approx(flag_rate(scored) / flag_rate(usual))
        assert row["psi"] == pytest.approx(
            np.sum((shares(scored) - shares(usual)) * np.log(shares(scored) / shares(usual)))
        )
        assert "recall" not in row


def test_periods_with_labels_are_weighed_within_each_period(scoresweep):
    frame = make_logs(scoresweep)
    strata = frame.groupby(["period", "action"]).y
    frame["weight"] = strata.transform("size") / strata.transform("count")
    report = scoresweep.json(*MONITOR, "--by", "c", "--label", "y", "--sampled-by", "action", "--at", "fpr=0.1")
    usable = frame.dropna()
    reference = usable[usable.period < "2027-01-04"]
    curve = metrics.roc_curve(reference.y, reference.s, sample_weight=reference.weight, drop_intermediate=False)
    threshold = curve[2][np.argmax(np.where(curve[0] <= 0.1, curve[1], 0))]
    assert report["points"][0]["threshold"] == threshold
    assert len(report["periods"]) == 16
    for row in report["periods"]:
        own = within(usable[usable.period == row["period"]], row["slice"])
        assert row["labelled"] == within(frame[frame.period == row["period"]], row["slice"]).y.count()
        for name, function, scores in [
            ("recall", metrics.recall_score, own.s >= threshold),
            ("precision", metrics.precision_score, own.s >= threshold),
            ("roc_auc", metrics.roc_auc_score, own.s),
            ("average_precision", metrics.average_precision_score, own.s),
        ]:
            assert row[name] == pytest.approx(function(own.y, scores, sample_weight=own.weight), rel=1e-9)
        assert row["fpr"] == pytest.approx(np.average(own.s >= threshold, weights=own.weight * (1 - own.y)))


def test_late_labels_leave_the_last_period_undefined_and_their_weights_leave_the_traffic_alone(scoresweep):
    scoresweep.write(
        "in.csv", "id,day,s,action\n1,9,0.9,hold\n2,9,0.1,pass\n3,9,0.2,pass\n4,10,0.8,hold\n5,10,0.1,pass\n"
    )
    scoresweep.write("truth.csv", "id,y,w\n1,1,1\n2,1,7\n4,1,1\n")
    source = (
        "monitor",
        "in.csv",
        "--score",
        "s",
        "--over",
        "day",
        "--truth",
        "truth.csv",
        "--join",
        "id",
        "--label",
        "y",
    )
    for options, recalls in [(("--sampled-by", "action"), [1 / 3, None]), (("--weight", "w"), [1 / 8, 1])]:
        periods = scoresweep.json(*source, *HALF, *options)["periods"]
        assert [(row["period"], row["flag_rate"], row["labelled"]) for row in periods] == [
            ("9", 1 / 3, 2),
            ("10", 0.5, 1),
        ]
        assert [row["recall"] for row in periods] == recalls
    assert "has rows and no label" in scoresweep(*source, "--sampled-by", "action").stdout


def test_intervals_are_those_of_eval_on_the_period(scoresweep):
    make_logs(scoresweep)
    shared = ("--label", "y", *HALF, "--ci", 0.9, "--bootstrap", 0)
    report = scoresweep.json(*MONITOR, *shared, "--require", "recall.low>=0.1")
    alone = scoresweep.json(
        "eval", "in.parquet", "--score", "s", *shared, "--drop-missing", "--where", "ts>=2027-01-04"
    )
    last = {row["metric"]: (row["low"], row["high"]) for row in report["intervals"] if row["period"] == "2027-01-04"}
    expected = {row["metric"]: (row["low"], row["high"]) for row in alone["intervals"]}
    for metric in ("roc_auc", "recall@threshold=0.5", "precision@threshold=0.5", "fpr@threshold=0.5"):
        assert last[metric] == pytest.approx(expected[metric])
    assert report["gates"][0]["value"] == last["recall@threshold=0.5"][0]
    assert last["flag_rate@threshold=0.5"][0] < report["periods"][-1]["flag_rate"] < last["flag_rate@threshold=0.5"][1]


def test_it_opens_with_what_changed_where_and_when(scoresweep):
    write_rates(scoresweep, {"BR": [*STEADY[:8], 20, 22, 18, 20], "KR": STEADY[::-1]})
    options = (*MONITOR, *HALF, "--by", "c", "--require", "changes<=0")
    assert scoresweep(*options, status=1).stdout.startswith(
        "c=BR, from 2027-01-09: flag rate fell from 4.99% to 1.00%\n"
    )
    change = scoresweep.json(*options, status=1)["changes"][0]
    assert (change["period"], change["until"], change["after"]) == ("2027-01-09", None, pytest.approx(0.01))
    assert change["before"] == pytest.approx(sum(STEADY[:8]) / 16_000)
    assert scoresweep(*options, "--where", "c=KR").stdout.startswith("No change was found in 12 periods of 1 slice\n")


def test_a_change_that_is_over_is_reported_and_raises_no_alarm(scoresweep):
    write_rates(scoresweep, {"BR": [*STEADY[:4], 900, 910, *STEADY[6:]]})
    text = scoresweep(*MONITOR, *HALF, "--require", "changes<=0").stdout
    assert text.startswith("all rows, from 2027-01-05 to 2027-01-06: flag rate rose")


def test_an_outage_of_scores_or_of_a_slice_is_a_change_and_fails_the_gates(scoresweep):
    write_rates(scoresweep, {"BR": [*STEADY[:10], None, None], "KR": STEADY, "US": STEADY, "new": [None] * 11 + [5]})
    frame = pd.read_parquet(scoresweep.folder / "in.parquet")
    frame.assign(s=frame.s.mask((frame.c == "KR") & (frame.ts == "2027-01-12"))).to_parquet(
        scoresweep.folder / "in.parquet"
    )
    report = scoresweep.json(*MONITOR, *HALF, "--by", "c", "--require", "slices:flag_rate_ratio>=0.5", status=1)
    changes = {(row["slice"].get("c"), row["metric"], row["period"]) for row in report["changes"]}
    assert changes >= {("BR", "traffic_share", "2027-01-11"), ("KR", "missing_share", "2027-01-12")}
    assert {row["slice"]["c"]: row["passed"] for row in report["gates"]} == {"BR": False, "KR": False, "US": True}
    assert (report["gates"][0]["slices_judged"], report["gates"][0]["slices_skipped"]) == (3, 1)


def test_few_periods_give_no_verdict(scoresweep):
    write_rates(scoresweep, {"BR": [100, 100, 5]})
    assert scoresweep(*MONITOR, *HALF, "--require", "changes<=0", status=1).stdout.startswith("Too few periods")


def test_thresholds_are_carried_from_eval_and_from_monitor(scoresweep):
    make_logs(scoresweep)
    earlier = scoresweep.json("eval", "in.parquet", "--label", "y", "--score", "s", "--drop-missing", "--out", "a")
    chosen = [(row["rule"], row["threshold"]) for row in earlier["points"]]
    for source, target in ("ab", "bc"):
        report = scoresweep.json(*MONITOR, "--thresholds-from", f"{source}/report.json", "--out", target)
        assert [(row["rule"], row["threshold"]) for row in report["points"]] == chosen
    assert (scoresweep.folder / "c/periods.csv").read_text().startswith("model,slice,period,rule,rows,")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "--over is required"),
        (("--over", "ts:month"), "only one period"),
        (("--over", "ts:day", "--reference", "2027-01-03"), "is the last period"),
        (("--over", "ts:day", "--reference", "monday"), 'name one from "2027-01-01" to "2027-01-02"'),
        (("--over", "ts:day", "--at", "fpr=0.01"), "needs labels"),
        (("--over", "ts:day", "--at", "top=5"), "flag-rate"),
        (("--over", "ts:day", "--by", "ts:day"), "leave it out"),
        (("--over", "ts:day", "--join", "c"), "--join needs --truth"),
        (("--over", "ts:day", "--require", "recall>=0.5"), "needs labels"),
        (("--over", "ts:day", "--require", "f1>=0.5"), 'no metric "f1"'),
        (("--over", "ts:day", "--require", "psi.high<=1"), "has no interval"),
        (("--over", "ts:day", "--require", "slices:psi<=1"), "add --by"),
        (("--over", "ts:day", "--at", "threshold=1,threshold=2", "--require", "flag_rate<=1"), "several rules"),
    ],
)
def test_refusals(scoresweep, options, words):
    write_rates(scoresweep, {"BR": [1, 2, 3]}, 10)
    assert words in scoresweep.error("monitor", "in.parquet", "--score", "s", *options)


def test_a_row_needs_a_period(scoresweep):
    scoresweep.write("in.csv", "day,s\n1,0.5\n,0.5\n2,0.5\n")
    options = ("monitor", "in.csv", "--score", "s", "--over", "day")
    assert 'row 2: column "day" is missing' in scoresweep.error(*options)
    assert scoresweep.json(*options, "--drop-missing")["settings"]["rows_dropped"] == 1


def test_the_demo_tells_its_story_in_one_screen(scoresweep):
    lines = scoresweep("demo", "monitor").stdout.splitlines()
    assert lines[0].startswith("country=BR, app=android, from 2026-11-19: flag rate fell from 1.")
    assert len(lines) <= 32


def test_grouped_rows_give_the_flag_rate_no_interval(scoresweep):
    rows = (f"{day},{group},{group % 2},{row % 2}\n" for day in (1, 2) for group in range(4) for row in range(200))
    scoresweep.write("in.csv", "day,g,s,y\n" + "".join(rows))
    gated = ("monitor", "in.csv", "--score", "s", "--label", "y", "--over", "day", *HALF)
    scoresweep(*gated, "--require", "flag_rate.high<=0.6")
    scoresweep(*gated, "--require", "flag_rate.high<=0.6", "--group", "g", status=1)


def test_a_rule_that_flags_nothing_says_why(scoresweep):
    scoresweep.write(
        "in.csv", "day,s,y\n" + "".join(f"{row % 6},{row % 5 // 4},{row % 7 // 6}\n" for row in range(600))
    )
    monitor = ("monitor", "in.csv", "--score", "s", "--over", "day")
    shown = " ".join(scoresweep(*monitor).stdout.split())
    assert "rule flag-rate=0.01 flags no row of the reference" in shown
    assert "and the flag rate" not in shown
    notes = scoresweep.json(*monitor, "--label", "y", "--at", "fpr.high=0.0001")["notes"]
    assert any("36,887" in note["message"] for note in notes)  # ln(0.025) / ln(0.9999), rounded up


@pytest.mark.parametrize(
    "dates", [("12/30/2026", "01/02/2027"), ("2027.1.9", "2027.1.13"), ("30-12-2026", "02-01-2027")]
)
def test_dates_whose_bytes_are_out_of_order_are_refused(scoresweep, dates):
    scoresweep.write("in.csv", f"id,day,s\n1,{dates[0]},0.1\n2,{dates[1]},0.9\n")
    assert "ambiguous" in scoresweep.error("monitor", "in.csv", "--score", "s", "--over", "day")
    scoresweep.write("truth.csv", f"id,y,at\n1,0,{dates[0]}\n1,1,{dates[1]}\n2,0,{dates[1]}\n")
    labels = ("--label", "y", "--truth", "truth.csv", "--join", "id", "--latest", "at")
    assert "2027-01-09" in scoresweep.error("eval", "in.csv", "--score", "s", *labels)


def test_a_row_of_weight_zero_is_absent_from_its_stratum(scoresweep):
    scoresweep.write("in.csv", "act,w,s,y\nrev,1,0.9,1\nrev,1,0.8,0\nok,1,0.1,1\nok,1,0.2,0\nok,0,0.1,\nok,0,0.1,\n")
    report = scoresweep.json(
        "eval", "in.csv", "--score", "s", "--label", "y", "--weight", "w", "--sampled-by", "act", *HALF
    )
    assert report["points"][0]["recall"] == 0.5


def test_a_label_of_weight_zero_is_absent_from_its_stratum_in_eval_and_monitor_alike(scoresweep):
    rows = ["rev,0.9", "ok,0.1", "ok,0.1", "ok,0.1", "ok,0.1"]
    logs = (f"{day}{number},{day},{row}\n" for day in (1, 2) for number, row in enumerate(rows))
    scoresweep.write("in.csv", "id,day,act,s\n" + "".join(logs))
    scoresweep.write("truth.csv", "id,y,w\n" + "".join(f"{day}0,1,1\n{day}1,1,1\n{day}2,1,0\n" for day in (1, 2)))
    options = ("in.csv", "--score", "s", "--label", "y", "--truth", "truth.csv", "--join", "id", "--weight", "w")
    options += ("--sampled-by", "act", *HALF)
    # The one miss stands for the three rows of its stratum that are left.
    assert scoresweep.json("eval", *options)["points"][0]["recall"] == 1 / 4
    assert [row["recall"] for row in scoresweep.json("monitor", *options, "--over", "day")["periods"]] == [1 / 4] * 2


@pytest.mark.parametrize("rows", [20_000, 2_200_000])  # The search for a quantile takes wider digits in many rows.
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_flag_rate_chooses_the_quantile_of_the_reference(scoresweep, rows, dtype):
    scores = np.random.default_rng(9).normal(size=rows).astype(dtype)
    pd.DataFrame({"day": np.arange(rows) // (rows // 2), "s": scores}).to_parquet(scoresweep.folder / "in.parquet")
    report = scoresweep.json("monitor", "in.parquet", "--score", "s", "--over", "day", "--at", "flag-rate=0.01")
    assert report["points"][0]["threshold"] == np.sort(scores[: rows // 2])[-(rows // 200)]
