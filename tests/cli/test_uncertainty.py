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
    for rate, hits, misses in ("recall", tp, fn), ("fpr", fp, tn), ("precision", tp, fp):
        expected = stats.binomtest(hits, hits + misses).proportion_ci(0.9, "wilson")
        assert limits(find(table, "s", f"{rate}@threshold=1")) == pytest.approx([*expected], abs=1e-12)
    expected = [posterior_quantile(*counts, share) for share in (0.05, 0.95)]
    assert limits(find(table, "s", "balanced_accuracy@threshold=1")) == pytest.approx(expected, abs=1e-6)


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
    rare = tp / tp[-1] * 0.05
    return {
        ("average_precision", None, None): np.sum(gained * tp / np.maximum(tp + fp, 1e-300)) / tp[-1],
        ("average_precision", None, 0.05): np.sum(gained * rare / np.maximum(rare + fp / fp[-1] * 0.95, 1e-300))
        / tp[-1],
        ("f1@max-f1", None, None): np.max(2 * tp / (tp + fp + tp[-1])),
        ("recall@max-f1", "1", None): np.sum(weights * y * zone * flagged) / np.sum(weights * y * zone),
    }


def assert_same_percentiles(row, replicates):
    """Within the chance of either bootstrap: the share of NumPy's replicates below each limit."""
    for limit, share in (row["low"], 0.1), (row["high"], 0.9):
        assert np.mean(replicates < limit - 1e-12) - 0.035 < share < np.mean(replicates <= limit + 1e-12) + 0.035


@pytest.mark.parametrize("options", [(), ("--weight", "w"), ("--group", "user"), ("--group", "user", "--weight", "w")])
def test_the_bootstrap_agrees_with_numpy(scoresweep, data, options):
    asked = ("--baseline", "a", "--ci", 0.8, "--bootstrap", 4000, "--by", "zone", "--prevalence", 0.05)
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
        assert_same_percentiles(find(report["intervals"], "a", *keys), of_a)
        assert_same_percentiles(find(report["comparisons"], "b", *keys), of_b - of_a)
    assert find(report["intervals"], "a", "roc_auc")["method"] == ("bootstrap" if options else "delong")


def test_group_auc_is_redrawn_by_groups(scoresweep, data):
    table = scoresweep.json(*EVAL, "--group", "user", "--ci", 0.8, "--bootstrap", 4000)["intervals"]
    groups = [rows for user in set(data["user"]) if len(set(data["y"][rows := data["user"] == user])) == 2]
    areas = np.array([metrics.roc_auc_score(data["y"][rows], data["a"][rows]) for rows in groups])
    draws = np.random.default_rng(3).poisson(1, (4000, len(groups)))
    for metric, sizes in ("group_auc", np.sum(groups, 1)), ("group_auc_unweighted", 1):
        assert_same_percentiles(find(table, "a", metric), (draws * sizes) @ areas / (draws * sizes).sum(1))


def test_billions_of_rows_are_redrawn_as_counts(scoresweep):
    scoresweep.write("in.csv", "s,yes,no\n1,8e9,9e9\n0,2e9,81e9\n")
    options = ("--counts", "yes,no", "--score", "s", "--at", "fpr=0.2", "--ci", 0.8, "--bootstrap", 4000)
    row = find(scoresweep.json("eval", "in.csv", *options)["intervals"], "s", "recall@fpr=0.2")
    assert_same_percentiles(row, np.random.default_rng(4).binomial(10**10, 0.8, 4000) / 1e10)


@pytest.mark.parametrize("options", [("--by", "zone"), ("--group", "user", "--weight", "w", "--by", "zone")])
def test_a_seed_gives_one_result_however_the_rows_arrive(scoresweep, options):
    columns = make_columns(3000)
    scoresweep.write("in.csv", as_csv(columns))
    for number, part in enumerate(np.array_split(np.random.default_rng(5).permutation(3000), 7)):
        scoresweep.write(f"parts/{number}.csv", as_csv(columns, part))

    def numbers(source, *more):
        asked = ("--label", "y", "--score", "b,a", "--baseline", "a", "--bootstrap", 100, *options, *more)
        report = scoresweep.json("eval", source, *asked)
        return np.array([limits(row) for row in report["intervals"] + report["comparisons"]], float)

    expected = numbers("in.csv", "--seed", 9, "--threads", 1)
    for more in ("--threads", 5), ("--device", "reference"):
        np.testing.assert_allclose(numbers("parts", "--seed", 9, *more), expected, rtol=0, atol=1e-12)
    assert not np.allclose(numbers("in.csv", "--seed", 10), expected, equal_nan=True)


def test_holm_runs_over_the_models_of_one_metric(scoresweep, data):
    table = scoresweep.json(*EVAL[:-1], "a,b,w,zone", "--baseline", "zone", "--bootstrap", 0)["comparisons"]
    table.sort(key=lambda row: row["p"])
    expected = np.minimum(np.maximum.accumulate([row["p"] * (3 - rank) for rank, row in enumerate(table)]), 1)
    assert [row["p_holm"] for row in table] == pytest.approx(expected, rel=1e-12, abs=0)


def test_undefined_replicates_and_intervals_get_notes(scoresweep):
    scoresweep.write("in.csv", "y,s\n1,3\n0,2\n0,4\n")
    report = scoresweep.json("eval", "in.csv", "--label", "y", "--score", "s", "--ci", 0.95, "--at", "threshold=3")
    assert limits(find(report["intervals"], "s", "roc_auc")) == [None, None]
    notes = " ".join(note["message"] for note in report["notes"])
    for words in "roc_auc rests on too few rows", "of 1,000 replicates", "fewer than 100 independent positives":
        assert words in notes


def test_a_maximised_metric_gets_a_warning(scoresweep, data):
    notes = scoresweep.json(*EVAL, "--bootstrap", 20)["notes"]
    assert [note["rule"] for note in notes if "flatters" in note["message"]] == ["max-f1"]


def test_rows_on_disk_get_the_closed_forms_and_refuse_the_rest(scoresweep):
    header, rows = as_csv(make_columns(20_000)).split("\n", 1)
    scoresweep.write("in.csv", f"{header}\n{rows}")
    assert scoresweep.json(*EVAL, "--baseline", "a", "--bootstrap", 20, "--memory-limit", "1MB")["comparisons"]
    scoresweep.write("in.csv", f"{header}\n" + f"{rows}\n" * 120)
    expected = scoresweep.json(*EVAL, "--ci", 0.95, "--bootstrap", 0)["intervals"]
    report = scoresweep.json(*EVAL, "--ci", 0.95, "--memory-limit", "1MB")
    assert [*map(limits, report["intervals"])] == [pytest.approx(limits(row), abs=1e-12) for row in expected]
    assert any("--memory-limit" in note["message"] for note in report["notes"])
    needs_rows = ("--bootstrap", 50), ("--baseline", "a"), ("--ci", 0.9, "--weight", "w")
    for more in *needs_rows, ("--require", "average_precision.low>=0"):
        assert "raise --memory-limit" in scoresweep.error(*EVAL, *more, "--memory-limit", "1MB")


@pytest.mark.parametrize("options", [(), ("--weight", "w", "--negative-rate", 0.5)])
def test_calibration_is_redrawn(scoresweep, data, options):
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
