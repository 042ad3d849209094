"""The numbers of `classes`, against scikit-learn."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = np.array(["007", "7", "NA", "b", "B", "rare", "absent"])
ZERO_DIVISION = {"0": 0, "1": 1, "skip": np.nan}
RATES = ("precision", "recall", "f1")


def rows_of(report, table, slice_value, model=None):
    wanted = {} if slice_value is None else {"part": str(slice_value)}
    return [row for row in report[table] if row["slice"] == wanted and model in (None, row["model"])]


def check(row, **expected):
    got = {name: np.nan if row[name] is None else row[name] for name in expected}
    assert got == pytest.approx(expected, abs=1e-11, nan_ok=True), row


def areas(truth, scores, weights):
    if not truth.any():
        return {"roc_auc": np.nan, "average_precision": np.nan}
    return {
        "roc_auc": np.nan if truth.all() else metrics.roc_auc_score(truth, scores, sample_weight=weights),
        "average_precision": metrics.average_precision_score(truth, scores, sample_weight=weights),
    }


def check_rates(classes, averages, truth, guess, zero_division, **options):
    rates = metrics.precision_recall_fscore_support(truth, guess, zero_division=np.nan, **options)
    for row, values in zip(classes, np.transpose(rates), strict=True):
        check(row, **dict(zip((*RATES, "support"), values, strict=True)))
    for row in averages:
        rates = metrics.precision_recall_fscore_support(
            truth, guess, average=row["average"], zero_division=ZERO_DIVISION[zero_division], **options
        )
        check(row, **dict(zip(RATES, rates, strict=False)))


def check_areas(classes, averages, truths, scores, weights):
    each = [areas(truth, score, weights) for truth, score in zip(truths.T, scores.T, strict=True)]
    for row, expected in zip(classes, each, strict=True):
        check(row, **expected)
    macro, micro, weighted = averages[:3]
    check(micro, **areas(truths.ravel(), scores.ravel(), np.repeat(weights, truths.shape[1])))
    for name in ("roc_auc", "average_precision"):
        values = np.array([own[name] for own in each])
        support = (weights @ truths)[~np.isnan(values)]
        check(macro, **{name: np.nanmean(values)})
        check(weighted, **{name: values[~np.isnan(values)] @ support / support.sum()})


def hand_and_till(labels, scores, weights):
    pairs = []
    for one, other in itertools.permutations(np.unique(labels), 2):
        both = np.isin(labels, (one, other))
        pairs.append(metrics.roc_auc_score(labels[both] == one, scores[both, one], sample_weight=weights[both]))
    return np.mean(pairs)


def top_accuracy(labels, scores, weights, top):
    """The true class is as likely to take any of the places that its score has."""
    hits = []
    for label, row in zip(labels, scores, strict=True):
        places = np.flatnonzero(np.sort(row)[::-1] == row[label])
        hits.append(np.mean(places < top))
    return np.average(hits, weights=weights)


def draw_rows(random, size, weighted):
    """Slices of very different sizes, and weights with zeros among them."""
    parts = random.choice(3, size, p=[0.8, 0.17, 0.03])
    weights = random.exponential(size=size) * (random.random(size) > 0.1) if weighted else np.ones(size)
    subsets = [(part, (weights > 0) & (part is None or parts == part)) for part in (None, 0, 1, 2)]
    return {"part": parts, "w": weights}, subsets, ("--by", "part", *(("--weight", "w") if weighted else ()))


def prepare(scoresweep, columns, device, zero_division, only):
    """Writes in.parquet, and returns a case's options."""
    pq.write_table(pa.table(columns), scoresweep.folder / "in.parquet", row_group_size=64)
    return "--device", device, "--zero-division", zero_division, *(("--only", ",".join(NAMES[only])) if only else ())


CASES = pytest.mark.parametrize(
    ("seed", "device", "weighted", "zero_division", "only"),
    [
        (0, "cpu", False, "0", None),
        (1, "cpu", True, "skip", None),
        (2, "cpu", True, "1", [1, 5, 6]),
        (3, "reference", False, "skip", [0, 5]),
        (4, "reference", True, "0", None),
    ],
)


@CASES
def test_multiclass(scoresweep, seed, device, weighted, zero_division, only):
    random = np.random.default_rng(seed)
    size = 500
    labels = random.choice(7, size, p=[0.4, 0.25, 0.15, 0.1, 0.09, 0.01, 0])
    scores = np.round(random.normal(size=(size, 7)) + 1.5 * np.eye(7)[labels] - [0, 0, 0, 0, 3, 1, 2], seed % 2)
    scores = scores.astype([np.float32, np.float64, np.float16][seed % 3])
    columns, subsets, options = draw_rows(random, size, weighted)
    columns |= {"y": NAMES[labels], "guess": NAMES[scores.argmax(1)]}
    columns |= {f"p_{name}": score for name, score in zip(NAMES, scores.T, strict=True)}
    options += prepare(scoresweep, columns, device, zero_division, only)
    report = scoresweep.json(
        "classes", "in.parquet", "--label", "y", "--score", "p_*", "--pred", "guess", "--top", 3, "--ovo", *options
    )

    for (part, kept), model in itertools.product(subsets, ("p_*", "guess")):
        truth, own, weights = labels[kept], scores[kept].astype(float), columns["w"][kept]
        guess = own.argmax(1)
        listed = only or np.union1d(truth, guess)
        (overall,), classes, averages, cells = (
            rows_of(report, table, part, model) for table in ("overall", "classes", "averages", "confusion")
        )
        pair = {"y_true": truth, "y_pred": guess, "sample_weight": weights}
        check(
            overall,
            rows=kept.sum(),
            accuracy=metrics.accuracy_score(**pair),
            balanced_accuracy=metrics.balanced_accuracy_score(**pair),
            balanced_accuracy_adjusted=metrics.balanced_accuracy_score(**pair, adjusted=True),
            mcc=metrics.matthews_corrcoef(**pair),
            kappa=metrics.cohen_kappa_score(truth, guess, sample_weight=weights),
        )
        assert [row["class"] for row in classes] == list(NAMES[listed])
        check_rates(classes, averages, truth, guess, zero_division, labels=listed, sample_weight=weights)
        matrix = metrics.confusion_matrix(**pair, labels=range(7))
        for row, (actual, predicted) in zip(cells, np.argwhere(matrix), strict=True):
            assert (row["actual"], row["predicted"]) == (NAMES[actual], NAMES[predicted])
            check(
                row, count=matrix[actual, predicted], share_of_actual=matrix[actual, predicted] / matrix[actual].sum()
            )
        if model == "guess":
            check(overall, top_accuracy=np.nan, roc_auc_ovo=np.nan)
            continue
        check(
            overall, top_accuracy=top_accuracy(truth, own, weights, 3), roc_auc_ovo=hand_and_till(truth, own, weights)
        )
        check_areas(classes, averages, truth[:, None] == listed, own[:, listed], weights)


@CASES
def test_multilabel(scoresweep, seed, device, weighted, zero_division, only):
    random = np.random.default_rng(seed)
    size = 400
    labels = random.random((size, 7)) < [0.3, 0.2, 0.1, 0.1, 0.05, 0.01, 0]
    scores = np.round(0.6 * random.random((size, 7)) ** 3 + 0.4 * labels, 1).astype(np.float32)
    guesses = scores >= np.float32(0.7 if seed % 2 else 0.5)
    columns, subsets, options = draw_rows(random, size, weighted)
    for prefix, matrix, order in (("y_", labels, 1), ("p_", scores, -1), ("y_pred_", guesses.astype(int), -1)):
        columns |= {prefix + NAMES[i]: matrix[:, i] for i in range(7)[::order]}
    options += prepare(scoresweep, columns, device, zero_division, only)
    options += ("--threshold", 0.7) if seed % 2 else ()
    report = scoresweep.json(
        "classes", "in.parquet", "--label", "y_*", "--score", "p_*", "--pred", "y_pred_*", *options
    )

    listed = only or list(range(7))
    for (part, kept), model in itertools.product(subsets, ("p_*", "y_pred_*")):
        truth, guess, weights = labels[kept], guesses[kept], columns["w"][kept]
        (overall,), classes, averages = (
            rows_of(report, table, part, model) for table in ("overall", "classes", "averages")
        )
        check(
            overall,
            accuracy=metrics.accuracy_score(truth, guess, sample_weight=weights),
            hamming_loss=metrics.hamming_loss(truth, guess, sample_weight=weights),
        )
        assert [row["average"] for row in averages] == ["macro", "micro", "weighted", "samples"]
        check_rates(classes, averages, truth, guess, zero_division, labels=listed, sample_weight=weights)
        if model == "p_*":
            check_areas(classes, averages, truth[:, listed], scores[kept][:, listed], weights)


@pytest.fixture
def three_classes(scoresweep):
    """The arguments that read in.csv, with its labels and scores. Its d_* are 1 - p_*."""
    random = np.random.default_rng(5)
    labels = random.integers(0, 3, 600)
    scores = (
        np.round(256 * random.dirichlet([1, 1, 1], 600) / 2 + 128 * np.eye(3)[labels] * random.random((600, 1))) / 256
    )
    lines = (
        ",".join(map(str, ["abc"[y], i % 2, *p, *(1 - p)])) for i, (y, p) in enumerate(zip(labels, scores, strict=True))
    )
    scoresweep.write("in.csv", "y,part,p_a,p_b,p_c,d_a,d_b,d_c\n" + "\n".join(lines))
    return ("in.csv", "--label", "y"), labels, scores


@pytest.mark.parametrize("more", [(), ("--per-slice-thresholds",)])
def test_points_and_curves_are_those_of_each_class_against_the_rest(scoresweep, three_classes, more):
    arguments = (*three_classes[0], "--by", "part", "--at", "fpr=0.1,top=100,min-cost", "--cost", "fn=3,fp=1", *more)
    points = scoresweep.json("classes", *arguments, "--score", "p_*", "--curves", "all.csv")["points"]
    curves = (scoresweep.folder / "all.csv").read_text().splitlines()
    for name in "abc":
        binary = ("--score", f"p_{name}", "--positive", name, "--negative", "*", "--curves", "one.csv")
        expected = scoresweep.json("eval", *arguments, *binary)["points"]
        for row, want in zip((row for row in points if row["class"] == name), expected, strict=True):
            assert {key for key in want if row.get(key) != want[key]} == {"model"}
        own = [line.split(",")[-6:] for line in curves if line.startswith(f"p_*,{name},")]
        assert own == [line.split(",")[-6:] for line in (scoresweep.folder / "one.csv").read_text().splitlines()[1:]]


@pytest.mark.parametrize("logits", [False, True])
def test_calibration_is_of_the_top_class(scoresweep, three_classes, logits):
    arguments, labels, scores = three_classes
    options = ("--score", "p_*", "--score", "d_*", "--lower", "d_*", "--by", "part", "--calibration", "--bins", 4)
    report = scoresweep.json("classes", *arguments, *options, *["--logits"] * logits)
    top = (np.exp(scores) / np.exp(scores).sum(1, keepdims=True) if logits else scores).max(1)
    right = scores.argmax(1) == labels
    for (part, kept), model in itertools.product(((None, slice(None)), (1, slice(1, None, 2))), ("p_*", "d_*")):
        check(
            rows_of(report, "calibration", part, model)[0],
            brier=metrics.brier_score_loss(right[kept], top[kept]),
            log_loss=metrics.log_loss(right[kept], top[kept]),
            ece=np.abs(np.bincount(np.ceil(4 * top[kept]).astype(int), (top - right)[kept])).sum() / len(top[kept]),
        )


def test_lower_mirrors_a_model(scoresweep, three_classes):
    report = scoresweep.json(
        "classes", *three_classes[0], "--score", "p_*", "--score", "d_*", "--lower", "d_*", "--top", 2, "--ovo"
    )
    for table in ("overall", "classes", "averages", "confusion"):
        assert [row | {"model": "d_*"} for row in rows_of(report, table, None, "p_*")] == rows_of(
            report, table, None, "d_*"
        )


def test_one_class_gives_nulls_with_notes(scoresweep):
    report = scoresweep.json("classes", "-", "--label", "y", "--score", "a,b", "--ovo", stdin="y,a,b\na,1,0\na,2,1\n")
    check(report["overall"][0], accuracy=1, mcc=0, kappa=np.nan, balanced_accuracy_adjusted=np.nan, roc_auc_ovo=np.nan)
    check(report["classes"][0], specificity=np.nan, roc_auc=np.nan, average_precision=1)
    assert [note["class"] for note in report["notes"]] == [None, "a"]
