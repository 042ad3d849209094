"""Intervals and comparisons, against their definitions in NumPy and SciPy."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn import metrics

EVAL = ("eval", "in.csv", "--label", "y", "--score", "a,b")
Z = stats.norm.ppf(0.975)


def make_columns(rows=600, seed=1):
    """Two related models, one with heavy ties."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3).astype(int)
    user = random.integers(0, rows // 4, rows)
    shared = random.normal(size=rows) + random.normal(size=rows)[user]
    return {
        "y": y,
        "a": (1 / (1 + np.exp(1 - 2 * y - shared))).round(6),
        "b": (1 / (1 + np.exp(1 - 2.5 * y - shared - random.normal(size=rows)))).round(1),
        "w": random.lognormal(0, 0.5, rows).round(3),
        "user": user,
        "zone": random.integers(0, 3, rows),
    }


def as_csv(columns, rows=slice(None)):
    cells = zip(*(column[rows] for column in columns.values()), strict=True)
    return ",".join(columns) + "\n" + "".join(",".join(map(str, row)) + "\n" for row in cells)


@pytest.fixture
def data(scoresweep):
    columns = make_columns()
    scoresweep.write("in.csv", as_csv(columns))
    return columns


def find(table, model, metric, where=None, scenario=None):
    keys = (model, metric, where or {}, scenario)
    (row,) = (row for row in table if (row["model"], row["metric"], row["slice"], row.get("scenario")) == keys)
    return row


def limits(row):
    return [row["low"], row["high"]]


def wins(y, scores):
    """Positives by negatives."""
    return (np.sign(scores[y == 1, None] - scores[None, y == 0]) + 1) / 2


def delong_error(matrix):
    return np.sqrt(sum(np.var(matrix.mean(axis), ddof=1) / matrix.shape[1 - axis] for axis in (0, 1)))


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_delong_follows_its_definition_in_every_slice(scoresweep, data, device):
    report = scoresweep.json(*EVAL, "--baseline", "b", "--bootstrap", 0, "--by", "zone", "--device", device)
    for where in ({}, {"zone": "0"}, {"zone": "2"}):
        rows = data["zone"] == int(where["zone"]) if where else slice(None)
        a, b = (wins(data["y"][rows], data[model][rows]) for model in "ab")
        for model, matrix in ("a", a), ("b", b):
            expected = matrix.mean() + np.array([-Z, Z]) * delong_error(matrix)
            assert limits(find(report["intervals"], model, "roc_auc", where)) == pytest.approx(expected, abs=1e-12)
        row, delta, error = find(report["comparisons"], "a", "roc_auc", where), (a - b).mean(), delong_error(a - b)
        assert limits(row) == pytest.approx([delta - Z * error, delta + Z * error], abs=1e-12)
        assert row["p"] == pytest.approx(2 * stats.norm.sf(abs(delta) / error), rel=1e-9)


def test_counts_and_tallies_give_the_closed_forms_of_their_rows(scoresweep):
    scoresweep.write("counts.csv", "a,b,yes,no\n3,1,40,5\n2,3,25,30\n1,2,7,90\n2,2,0,11\n")
    rows = (
        f"1,{a},{b}\n" * yes + f"0,{a},{b}\n" * no
        for a, b, yes, no in np.loadtxt(scoresweep.folder / "counts.csv", int, delimiter=",", skiprows=1)
    )
    scoresweep.write("in.csv", "y,a,b\n" + "".join(rows))
    options = ("--at", "threshold=2", "--ci", 0.9, "--bootstrap", 0)
    expected = scoresweep.json(*EVAL, *options, "--baseline", "a", "--save-tally", "tally.parquet")
    counted = scoresweep.json("eval", "counts.csv", "--counts", "yes,no", "--score", "a,b", *options, "--baseline", "a")
    tallied = scoresweep.json("eval", "tally.parquet", *options)
    for report, table in (counted, "intervals"), (counted, "comparisons"), (tallied, "intervals"):
        assert np.array([*map(limits, report[table])]) == pytest.approx(np.array([*map(limits, expected[table])]))
    assert "--baseline cannot be used with tallies" in scoresweep.error("eval", "tally.parquet", "--baseline", "a")


def test_weighted_tallies_give_no_intervals(scoresweep, data):
    scoresweep(*EVAL, "--weight", "w", "--save-tally", "tally.parquet")
    assert "weighted tallies give no intervals" in scoresweep.error("eval", "tally.parquet", "--ci", 0.95)


def posterior_quantile(tp, fn, tn, fp, share):
    recall, specificity = stats.beta(tp + 1, fn + 1), stats.beta(tn + 1, fp + 1)

    def excess(value):
        return integrate.quad(lambda u: recall.cdf(2 * value - specificity.ppf(u)), 0, 1, epsabs=1e-7)[0] - share

    return optimize.brentq(excess, 0, 1, xtol=1e-8)


@pytest.mark.parametrize("counts", [(8, 2, 81, 9), (3, 0, 2, 0), (0, 5, 99_000, 1000), (10**6, 0, 4 * 10**9, 10**9)])
def test_wilson_and_the_posterior_agree_with_scipy(scoresweep, counts):
    tp, fn, tn, fp = counts
    scoresweep.write("in.csv", f"s,yes,no\n1,{tp},{fp}\n0,{fn},{tn}\n")
    options = ("--counts", "yes,no", "--score", "s", "--at", "threshold=1", "--ci", 0.9, "--bootstrap", 0)
    table = scoresweep.json("eval", "in.csv", *options)["intervals"]
    rates = {"recall": (tp, fn), "fnr": (fn, tp), "fpr": (fp, tn), "specificity": (tn, fp), "precision": (tp, fp)}
    for rate, (hits, misses) in rates.items():
        expected = stats.binomtest(hits, hits + misses).proportion_ci(0.9, "wilson")
        assert limits(find(table, "s", f"{rate}@threshold=1")) == pytest.approx([*expected], abs=1e-12)
    value = (tp / (tp + fn) + tn / (tn + fp)) / 2
    expected = [min(posterior_quantile(*counts, 0.05), value), max(posterior_quantile(*counts, 0.95), value)]
    assert limits(find(table, "s", "balanced_accuracy@threshold=1")) == pytest.approx(expected, abs=1e-6)


def test_the_lower_limit_of_a_rare_rate_is_that_of_poisson(scoresweep):
    scoresweep.write("in.csv", "s,yes,no\n1,999,2\n0,1,1998\n")
    options = ("--counts", "yes,no", "--score", "s", "--at", "threshold=1", "--ci", 0.95, "--bootstrap", 0)
    table = scoresweep.json("eval", "in.csv", *options)["intervals"]
    assert find(table, "s", "fpr@threshold=1")["low"] == pytest.approx(stats.chi2.ppf(0.05, 4) / 2 / 2000)
    assert find(table, "s", "recall@threshold=1")["high"] == pytest.approx(1 - stats.chi2.ppf(0.05, 2) / 2 / 1000)


def test_sampled_negatives_move_the_limits_of_precision_as_they_move_its_value(scoresweep):
    scoresweep.write("in.csv", "s,yes,no\n1,30,20\n0,10,400\n")
    options = ("--counts", "yes,no", "--score", "s", "--at", "threshold=1", "--ci", 0.95, "--negative-rate", 0.1)
    row = find(scoresweep.json("eval", "in.csv", *options)["intervals"], "s", "precision@threshold=1")
    kept = np.array(stats.binomtest(30, 50).proportion_ci(0.95, "wilson"))
    assert limits(row) == pytest.approx(kept / (kept + 10 * (1 - kept)))


def plain_metrics(data, model, weights):
    y, scores, zone = data["y"], data[model], data["zone"] == 1
    order = np.argsort(-scores)
    last = np.append(np.diff(scores[order]) != 0, True)
    tp, fp = (np.cumsum((weights * (y == label))[order])[last] for label in (1, 0))
    best = np.argmax(2 * tp / (tp + fp + tp[-1]))
    flagged, gained = scores >= scores[order][last][best], np.diff(tp, prepend=0)
    rare = tp / tp[-1] * 0.2
    return {
        ("average_precision", None, None): np.sum(gained * tp / np.maximum(tp + fp, 1e-300)) / tp[-1],
        ("average_precision", None, 0.2): np.sum(gained * rare / np.maximum(rare + fp / fp[-1] * 0.8, 1e-300)) / tp[-1],
        ("f1@max-f1", None, None): np.max(2 * tp / (tp + fp + tp[-1])),
        ("recall@max-f1", "1", None): np.sum(weights * y * zone * flagged) / np.sum(weights * y * zone),
    }


def assert_same_percentiles(row, replicates, wider=0.25, biased=False):
    """Each limit of an 80% interval is that of a plain bootstrap, give or take chance and the unseen rows, which may
    put it further out by a share of the width. The replicates of a biased value are centred on it."""
    if biased:
        replicates = replicates - np.mean(replicates) + row["value"]
    low, high = np.quantile(replicates, [0.1, 0.9])
    for further in low - row["low"], row["high"] - high:
        assert -0.15 < further / (high - low) < wider


@pytest.mark.parametrize("options", [(), ("--weight", "w"), ("--group", "user"), ("--group", "user", "--weight", "w")])
def test_the_bootstrap_agrees_with_numpy(scoresweep, data, options):
    asked = ("--baseline", "a", "--ci", 0.8, "--bootstrap", 4000, "--by", "zone", "--prevalence", 0.2)
    report = scoresweep.json(*EVAL, *asked, *options)
    members = data["user"] if "--group" in options else np.arange(len(data["y"]))
    weights = data["w"] if "--weight" in options else 1
    draws = np.random.default_rng(2).multinomial(
        members.max() + 1, np.full(members.max() + 1, 1 / (members.max() + 1)), 2000
    )
    a, b = ([plain_metrics(data, model, drawn[members] * weights) for drawn in draws] for model in "ab")
    for key in a[0]:
        keys = (key[0], key[1] and {"zone": key[1]}, key[2])
        of_a, of_b = (np.array([replicate[key] for replicate in model]) for model in (a, b))
        biased = key[0] == "f1@max-f1"
        assert_same_percentiles(find(report["intervals"], "a", *keys), of_a, 0.6 if biased else 0.4, biased)
        assert_same_percentiles(find(report["comparisons"], "b", *keys), of_b - of_a, 0.5)
    assert find(report["intervals"], "a", "roc_auc")["method"] == ("bootstrap" if options else "delong")


def test_group_auc_is_resampled_by_groups(scoresweep, data):
    table = scoresweep.json(*EVAL, "--group", "user", "--ci", 0.8, "--bootstrap", 4000)["intervals"]
    groups = [rows for user in set(data["user"]) if len(set(data["y"][rows := data["user"] == user])) == 2]
    areas = np.array([metrics.roc_auc_score(data["y"][rows], data["a"][rows]) for rows in groups])
    draws = np.random.default_rng(3).poisson(1, (4000, len(groups)))
    for metric, sizes in ("group_auc", np.sum(groups, 1)), ("group_auc_unweighted", 1):
        assert_same_percentiles(find(table, "a", metric), (draws * sizes) @ areas / (draws * sizes).sum(1))


def test_large_groups_that_agree_give_group_auc_a_narrow_interval(scoresweep):
    random = np.random.default_rng(12)
    y, user = np.arange(20_000) % 2, np.arange(20_000) // 400
    scores = (random.normal(size=20_000) + 2 * y).round(4)
    scoresweep.write("in.csv", as_csv({"y": y, "s": scores, "user": user}))
    table = scoresweep.json("eval", "in.csv", "--label", "y", "--score", "s", "--group", "user", "--ci", 0.95)[
        "intervals"
    ]
    areas = [wins(y[user == each], scores[user == each]).mean() for each in range(50)]
    expected = stats.t.interval(0.95, 49, np.mean(areas), stats.sem(areas))
    assert limits(find(table, "s", "group_auc")) == pytest.approx(expected, abs=stats.sem(areas) / 2)


def test_billions_of_rows_are_resampled_as_counts(scoresweep):
    scoresweep.write("in.csv", "s,yes,no\n1,8e9,9e9\n0,2e9,81e9\n")
    options = ("--counts", "yes,no", "--score", "s", "--at", "fpr=0.2", "--ci", 0.8, "--bootstrap", 4000)
    row = find(scoresweep.json("eval", "in.csv", *options)["intervals"], "s", "recall@fpr=0.2")
    assert_same_percentiles(row, np.random.default_rng(4).binomial(10**10, 0.8, 4000) / 1e10)


def all_limits(report):
    return np.array([limits(row) for row in report["intervals"] + report.get("comparisons", [])], float)


@pytest.mark.parametrize("options", [("--by", "zone"), ("--group", "user", "--weight", "w", "--by", "zone")])
def test_a_seed_gives_one_result_however_the_rows_are_split_and_read(scoresweep, options):
    columns = make_columns(3000)
    scoresweep.write("in.csv", as_csv(columns))
    for number, part in enumerate(np.split(np.arange(3000), [2400, 2500, 2600, 2700, 2800, 2900])):
        scoresweep.write(f"parts/{number}.csv", as_csv(columns, part))

    def numbers(source, *more):
        asked = ("--label", "y", "--score", "b,a", "--baseline", "a", "--bootstrap", 100, *options, *more)
        return all_limits(scoresweep.json("eval", source, *asked))

    expected = numbers("in.csv", "--seed", 9, "--threads", 1)
    for more in ("--threads", 5), ("--device", "reference"):
        np.testing.assert_allclose(numbers("parts", "--seed", 9, *more), expected, rtol=0, atol=1e-12)
    assert not np.allclose(numbers("in.csv", "--seed", 10), expected, equal_nan=True)


@pytest.mark.parametrize(
    "asked",
    [
        (*EVAL, "--baseline", "a", "--by", "zone", "--prevalence", 0.01, "--at", "threshold=0.5,fpr.high=0.1"),
        (*EVAL, "--at", "recall.low=0.5,fpr=0.0001,flag-rate=0.1", "--calibration", "--memory-limit", "1KB"),
        (*EVAL, "--group", "user", "--ci", 0.9),
        ("classes", "in.csv", "--label", "zone", "--pred", "y", "--ci", 0.9),
        ("monitor", "in.csv", "--label", "y", "--score", "a", "--over", "zone", "--at", "fpr.high=0.1", "--ci", 0.9),
    ],
)
def test_weights_of_one_change_nothing(scoresweep, asked):
    scoresweep.write("in.csv", as_csv(make_columns() | {"w": np.ones(600)}))
    plain, weighted = scoresweep.json(*asked), scoresweep.json(*asked, "--weight", "w")
    assert weighted.keys() == plain.keys()
    for table in plain.keys() - {"settings"}:
        for row, expected in zip(weighted[table], plain[table], strict=True):
            assert row.pop("slice", None) == expected.pop("slice", None)
            assert row == pytest.approx(expected, rel=1e-6)


def test_a_tally_with_weights_of_one_is_unweighted(scoresweep):
    scoresweep.write("in.csv", as_csv(make_columns() | {"w": np.ones(600)}))
    scoresweep(*EVAL, "--save-tally", "plain.parquet")
    scoresweep(*EVAL, "--weight", "w", "--save-tally", "ones.parquet")
    plain, ones = (scoresweep.json("eval", f"{name}.parquet", "--ci", 0.9) for name in ("plain", "ones"))
    assert ones["intervals"] == plain["intervals"]


def test_weights_that_are_one_only_on_average_or_at_first_are_weights(scoresweep):
    scoresweep.write("parts/0.csv", "y,s,w\n" + "1,0.9,1\n0,0.1,1\n" * 500)
    scoresweep.write("parts/1.csv", "y,s,w\n0,0.2,0.5\n0,0.2,1.5\n")
    asked = ("eval", "parts", "--label", "y", "--score", "s", "--weight", "w", "--at", "fpr.high=0.1")
    assert "cannot go with weights" in scoresweep.error(*asked)


@pytest.mark.parametrize("options", [(), ("--weight", "w"), ("--group", "id"), ("--prevalence", 0.001)])
def test_no_limit_has_zero_width_where_no_mistake_was_seen(scoresweep, options):
    rows = (f"{i % 2},{(i % 2 + i / 1000) / 2},{(i % 2 + 1 - i / 1000) / 2},2,{i // 4}\n" for i in range(1, 301))
    scoresweep.write("in.csv", "y,a,b,w,id\n" + "".join(rows))
    asked = ("--baseline", "a", "--calibration", "--at", "threshold=0.5", "--at", "fpr=0.01", "--at", "max-f1")
    low, high = all_limits(scoresweep.json(*EVAL, *asked, *options)).T
    assert np.all(high - low > 1e-6)


def test_an_unseen_false_alarm_gives_the_limit_of_clopper_and_pearson(scoresweep):
    scoresweep.write("in.csv", "s,yes,no\n1,150,0\n0,0,2000\n")
    asked = ("--counts", "yes,no", "--score", "s", "--at", "threshold=1", "--ci", 0.95)
    # In a scenario, no rate has a closed form.
    table = scoresweep.json("eval", "in.csv", *asked, "--prevalence", 0.1)["intervals"]
    row = find(table, "s", "specificity@threshold=1", scenario=0.1)
    assert [1 - row["low"], row["high"]] == pytest.approx([stats.beta.ppf(0.975, 1, 2000), 1], rel=0.05)


@pytest.mark.parametrize(("flagged_negatives", "miss"), [("0,0.9,1\n" * 200, 50), ("", 50), ("0,0.9,50\n" * 20, 1)])
def test_an_unseen_miss_is_heavy_after_an_audit_but_not_after_sampling_negatives(scoresweep, flagged_negatives, miss):
    scoresweep.write("in.csv", "y,s,w\n" + "1,0.9,1\n" * 150 + flagged_negatives + "0,0.1,50\n" * 1000)
    asked = ("--label", "y", "--score", "s", "--weight", "w", "--at", "threshold=0.5", "--ci", 0.95)
    row = find(scoresweep.json("eval", "in.csv", *asked)["intervals"], "s", "recall@threshold=0.5")
    assert 150 / row["low"] - 150 == pytest.approx(miss * stats.gamma.ppf(0.975, 1), rel=0.25)


def test_a_copy_differs_by_zero_even_if_it_is_perfect(scoresweep):
    scoresweep.write("in.csv", "y,a,b\n" + "1,0.9,0.9\n0,0.1,0.1\n" * 20)
    table = scoresweep.json(*EVAL, "--baseline", "a")["comparisons"]
    assert {(row["low"], row["high"], row["p"]) for row in table} == {(0, 0, 1)}


def test_two_rows_do_not_make_a_model_better(scoresweep):
    scoresweep.write("in.csv", "y,a,b\n" + "1,1,1\n1,0,0\n0,0,0\n0,1,1\n" * 200 + "1,0,1\n" * 2)
    report = scoresweep.json(*EVAL, "--baseline", "a", "--at", "threshold=1")
    row = find(report["comparisons"], "b", "recall@threshold=1")
    assert row["low"] < 0 < row["delta"]
    assert row["p"] > 0.05


@pytest.mark.parametrize("options", [(), ("--weight", "w")])
def test_the_rate_that_a_rule_fixes_has_the_limits_of_its_threshold(scoresweep, data, options):
    rules = {"fpr": "fpr=0.1", "recall": "recall=0.8", "precision": "precision=0.7"}
    chosen = scoresweep.json(*EVAL, *options, "--ci", 0.95, *(f"--at={rule}" for rule in rules.values()))
    for (rate, rule), point in zip(rules.items(), chosen["points"], strict=False):
        typed = f"threshold={point['threshold']}"
        expected = find(
            scoresweep.json(*EVAL, *options, "--ci", 0.95, "--at", typed)["intervals"], "a", f"{rate}@{typed}"
        )
        assert limits(find(chosen["intervals"], "a", f"{rate}@{rule}")) == pytest.approx(limits(expected), abs=0.005)


def test_in_a_scenario_a_flag_rate_fixes_the_fpr_too(scoresweep, data):
    asked = (*EVAL, "--prevalence", 0.001, "--ci", 0.95, "--at")
    chosen = scoresweep.json(*asked, "flag-rate=0.02")
    typed = f"threshold={chosen['points'][1]['threshold']}"
    expected = find(scoresweep.json(*asked, typed)["intervals"], "a", f"fpr@{typed}", scenario=0.001)
    row = find(chosen["intervals"], "a", "fpr@flag-rate=0.02", scenario=0.001)
    assert limits(row) == pytest.approx(limits(expected), abs=1e-6)


def test_a_rate_with_few_mistakes_has_the_limits_of_jeffreys(scoresweep):
    scoresweep.write("in.csv", "s,yes,no\n1,150,3\n0,0,197\n")
    asked = ("--counts", "yes,no", "--score", "s", "--at", "threshold=1", "--ci", 0.9, "--bootstrap", 8000)
    # In a scenario, no rate has a closed form.
    table = scoresweep.json("eval", "in.csv", *asked, "--prevalence", 0.1)["intervals"]
    row = find(table, "s", "specificity@threshold=1", scenario=0.1)
    assert [1 - row["high"], 1 - row["low"]] == pytest.approx(stats.beta.ppf([0.05, 0.95], 3.5, 197.5), rel=0.08)


def test_a_threshold_moves_between_the_edges_of_coarse_cells(scoresweep):
    """By the delta method, the variance of recall at an FPR has a term for each class. So has that in a large slice."""
    rows, fpr = 200_000, 0.01
    random = np.random.default_rng(11)
    y = np.arange(2 * rows) % 2
    scores = (random.normal(size=2 * rows) + 2 * y).round(6)
    scoresweep.write("in.csv", as_csv({"y": y, "s": scores, "most": np.arange(2 * rows) >= 100}))
    asked = ("--label", "y", "--score", "s", "--at", f"fpr={fpr}", "--by", "most", "--ci", 0.95)
    table = scoresweep.json("eval", "in.csv", *asked)["intervals"]
    threshold = stats.norm.isf(fpr)
    recall, slope = stats.norm.sf(threshold - 2), stats.norm.pdf(threshold - 2) / stats.norm.pdf(threshold)
    error = np.sqrt((recall * (1 - recall) + slope**2 * fpr * (1 - fpr)) / rows)
    widths = [row["high"] - row["low"] for row in table if row["metric"] == f"recall@fpr={fpr}"]
    assert [widths[0], widths[2]] == pytest.approx([2 * Z * error] * 2, rel=0.15)


def test_holm_runs_over_the_models_of_one_metric(scoresweep, data):
    table = scoresweep.json(*EVAL[:-1], "a,b,w,zone", "--baseline", "zone", "--bootstrap", 0)["comparisons"]
    table.sort(key=lambda row: row["p"])
    expected = np.minimum(np.maximum.accumulate([row["p"] * (3 - rank) for rank, row in enumerate(table)]), 1)
    assert [row["p_holm"] for row in table] == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_figure_without_an_interval_says_why(scoresweep):
    scoresweep.write("in.csv", "y,s,user\n1,3,a\n0,2,b\n0,4,b\n")
    for options, why in ((), "roc_auc rests on too few rows"), (("--group", "user"), "fewer than 4 groups"):
        report = scoresweep.json("eval", "in.csv", "--label", "y", "--score", "s", "--ci", 0.95, *options)
        assert limits(find(report["intervals"], "s", "roc_auc")) == [None, None]
        assert any(why in note["message"] for note in report["notes"])


def test_a_maximised_metric_gets_a_warning(scoresweep, data):
    notes = scoresweep.json(*EVAL, "--bootstrap", 20)["notes"]
    assert [note["rule"] for note in notes if "flatters" in note["message"]] == ["max-f1"]


@pytest.mark.parametrize("options", [("--by", "zone"), ("--group", "user", "--weight", "w", "--calibration")])
def test_rows_on_disk_get_the_limits_of_rows_in_memory(scoresweep, options):
    header, rows = as_csv(make_columns(20_000)).split("\n", 1)
    scoresweep.write("in.csv", f"{header}\n" + rows * 100)
    asked = (*EVAL, "--baseline", "a", "--bootstrap", 400, *options)
    expected, report = scoresweep.json(*asked), scoresweep.json(*asked, "--memory-limit", "1MB")
    assert find(report["comparisons"], "b", "roc_auc")["method"] == "bootstrap"
    for table in "intervals", "comparisons":
        for row, exact in zip(report[table], expected[table], strict=True):
            chance = 0 if row["method"] == exact["method"] else (exact["high"] - exact["low"]) / 6
            assert limits(row) == pytest.approx(limits(exact), abs=1e-12 + chance)


@pytest.mark.parametrize("options", [(), ("--weight", "w", "--negative-rate", 0.5)])
def test_calibration_is_resampled(scoresweep, data, options):
    report = scoresweep.json(*EVAL, *options, "--ci", 0.8, "--bootstrap", 4000, "--by", "zone", "--require", "ece<=1")
    weights = data["w"] * (2 - data["y"]) if options else 1
    draws = np.random.default_rng(8).poisson(1, (4000, len(data["y"]))) * weights * (data["zone"] == 2)
    for metric, over, under in (
        ("brier", (data["a"] - data["y"]) ** 2, np.ones_like(data["y"])),
        ("predicted_over_observed", data["a"], data["y"]),
    ):
        assert_same_percentiles(find(report["intervals"], "a", metric, {"zone": "2"}), draws @ over / (draws @ under))


@pytest.mark.parametrize(
    ("typed", "defaults"),
    [
        (("--ci", "0.9"), {"bootstrap": ["1000"], "seed": ["0"]}),
        (("--bootstrap", "50", "--seed", "3"), {"ci": ["0.95"]}),
        (("--require", "average_precision.low>=0"), {"seed": ["0"]}),
        (("--require", "roc_auc>=0"), {}),
    ],
)
def test_the_settings_repeat_the_run_with_its_defaults(scoresweep, four_rows, typed, defaults):
    report = scoresweep.json(*four_rows, *typed)
    options = report["settings"]["options"]
    assert {name: values for name, values in options.items() if f"--{name}" not in four_rows + typed} == defaults
    assert scoresweep.json("eval", "in.csv", *(f"--{name}={value}" for name, (value,) in options.items())) == report


def test_ten_large_groups_can_tell_a_better_model(scoresweep):
    """An unseen group that only one model gets wrong would hide a gain of 0.1 in every group that was seen."""
    random = np.random.default_rng(3)
    labels = random.random(2000) < 0.2
    noise = random.normal(size=2000)
    rows = (
        f"{y:d},{own + y},{own + 1.6 * y},{row // 200}\n"
        for row, (y, own) in enumerate(zip(labels.tolist(), noise, strict=True))
    )
    scoresweep.write("in.csv", "y,a,b,id\n" + "".join(rows))
    row = find(scoresweep.json(*EVAL, "--baseline", "a", "--group", "id")["comparisons"], "b", "roc_auc")
    assert 0 < row["low"] < stats.norm.cdf(1.6 / 2**0.5) - stats.norm.cdf(1 / 2**0.5) < row["high"]
