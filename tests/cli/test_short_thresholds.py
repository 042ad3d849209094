"""A printed threshold has the fewest digits that flag the same rows as the exact one."""

import json
import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

RULES = [f"--at=top={count}" for count in range(1, 400, 21)] + ["--at=fpr=0.1,max-f1,recall=1"]
SHAPES = {
    "logits": lambda random, rows: random.normal(0, 3, rows),
    "two decimals": lambda random, rows: np.round(random.random(rows), 2),
    "any size": lambda random, rows: random.normal(size=rows) * 10.0 ** random.integers(-7, 5, rows),
    "saturated": lambda random, rows: 1 / (1 + np.exp(random.normal(0, 20, rows))),
    "infinite": lambda random, rows: random.choice([-np.inf, -65504, -0.7, 0, 0.7, 65504, np.inf], rows),
}


def write(scoresweep, **columns):
    pq.write_table(pa.table(columns), scoresweep.folder / "in.parquet")


def printed(text):
    return re.findall(r"[<>]= (\S+)", text)


def shortest(exact, scores, lower=False):
    """Tries each number of digits, in NumPy's comparisons of every type that holds the scores."""
    flags = np.less_equal if lower else np.greater_equal
    types = {scores.dtype.type, np.promote_types(scores.dtype, np.float32).type, np.float64}
    for digits in range(1, 18):
        number = float(Context(digits, ROUND_CEILING if lower else ROUND_FLOOR).create_decimal(repr(float(exact))))
        with np.errstate(over="ignore"):
            if all((flags(scores.astype(to), to(number)) == flags(scores, float(exact))).all() for to in types):
                return number


def check_points(scoresweep, scores, *words, lower=False):
    """The scores are those of the one model. Returns what was printed, and the exact points."""
    shown = printed(scoresweep(*words, "--all", "--out", "out").stdout)
    points = json.loads((scoresweep.folder / "out/report.json").read_text())["points"]
    points = [point for point in points if point["threshold"] is not None]
    assert [float(text) for text in shown] == [shortest(point["threshold"], scores, lower) for point in points]
    return shown, points


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("score_type", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("seed", "shape"), list(enumerate(SHAPES)))
def test_of_every_type_and_direction(scoresweep, seed, shape, score_type, lower):
    random = np.random.default_rng(seed)
    scores = SHAPES[shape](random, 400).astype(score_type)
    write(scoresweep, y=random.integers(0, 2, 400), s=scores)
    words = ["eval", "in.parquet", "--label", "y", "--score", "s", *["--lower=s"] * lower]
    shown, points = check_points(scoresweep, scores, *words, *RULES, lower=lower)
    assert {float(point["threshold"]) for point in points} <= set(scores.tolist())
    typed_back = scoresweep.json(*words, *(f"--at=threshold={text}" for text in shown))["points"]
    flagged = {float(point["rule"].partition("=")[2]): point["tp"] + point["fp"] for point in typed_back}
    for text, point in zip(shown, points, strict=True):
        exact = float(point["threshold"])
        assert flagged[float(text)] == (scores <= exact if lower else scores >= exact).sum()


def test_past_the_memory_limit_and_from_a_tally(scoresweep):
    random = np.random.default_rng(0)
    scores = random.normal(size=300_000).astype(np.float32)
    write(scoresweep, y=random.integers(0, 2, len(scores)), s=scores)
    words = ["eval", "in.parquet", "--label", "y", "--score", "s", "--at=top=5,top=5000,recall=0.5,recall=1"]
    shown, _ = check_points(scoresweep, scores, *words, "--memory-limit=1MB", "--save-tally=tally.parquet")
    assert printed(scoresweep("eval", "tally.parquet", words[-1]).stdout) == shown


def test_of_each_model_class_and_slice(scoresweep):
    random = np.random.default_rng(0)
    scores = {name: random.normal(size=300).astype(np.float32) for name in ("p_a", "p_b")}
    marks = {name: random.integers(0, 2, 300) for name in ("y_a", "y_b")}
    write(scoresweep, **scores, **marks, y=np.where(marks["y_a"], "a", "b"), part=np.arange(300) % 3)
    for words, table, key in [
        ("eval --label y_a --at max-f1 --by part --per-slice-thresholds", "points", "model"),
        ("classes --label y --at max-f1", "points", "class"),
        ("classes --label y_* --threshold max-f1", "classes", "class"),
    ]:
        command = [*words.split(), "in.parquet", "--score", "p_*"]
        shown = printed(scoresweep(*command).stdout)
        rows = scoresweep.json(*command)[table]
        assert len(shown) == len(rows)
        for row in rows:
            own = scores["p_" + row[key].removeprefix("p_")]
            assert shortest(row["threshold"], own) in map(float, shown)


def test_of_traffic_with_missing_scores(scoresweep):
    scores = np.random.default_rng(0).normal(size=3000).astype(np.float32)
    scores[::7] = np.nan
    write(scoresweep, s=scores, day=np.arange(3000) % 6)
    words = ("monitor", "in.parquet", "--score", "s", "--over", "day")
    exact = scoresweep.json(*words)["points"][0]["threshold"]
    assert [float(text) for text in printed(scoresweep(*words).stdout)] == [shortest(exact, scores)]


@pytest.mark.parametrize(("score", "shown"), [(0.75, ["0.7", "0.55"]), (0.7, ["0.69999998", "0.55"])])
def test_a_typed_one_stays_as_typed_unless_float64_would_miss_a_row(scoresweep, score, shown):
    write(scoresweep, y=[0, 1], s=np.float32([0.1, score]))
    words = ("eval", "in.parquet", "--label", "y", "--score", "s", "--at", "threshold=0.7,threshold=0.55")
    assert printed(scoresweep(*words).stdout) == shown


def test_over_files_of_two_types_it_can_be_typed_back(scoresweep):
    write(scoresweep, y=[0, 1], s=np.float32([0.1, 0.73]))
    scoresweep.write("more.csv", "y,s\n0,0.2\n1,0.9\n")
    words = ("eval", "in.parquet", "more.csv", "--label", "y", "--score", "s")
    (shown,) = printed(scoresweep(*words, "--at", "recall=1").stdout)
    assert scoresweep.json(*words, "--at", f"threshold={shown}")["points"][0]["tp"] == 2


@pytest.mark.parametrize(
    ("words", "choice"),
    [
        ("eval --label y_a --score p_a", "--at=max-f1"),
        ("monitor --over day --score p_a", "--at=flag-rate=0.3"),
        ("classes --label y_* --score p_*", "--threshold=max-f1"),
    ],
)
def test_a_carried_one_is_not_shortened_on_other_rows(scoresweep, words, choice):
    random = np.random.default_rng(0)

    def run(rows, *more):
        scores = {name: random.random(rows).astype(np.float32) for name in ("p_a", "p_b")}
        marks = {"y_a": scores["p_a"] > 0.55, "y_b": scores["p_b"] > 0.55}
        write(scoresweep, **scores, **marks, day=np.arange(rows) % 2)
        return [float(text) for text in printed(scoresweep(*words.split(), "in.parquet", *more).stdout)]

    chosen = run(20_000, choice, "--out", "out")
    assert chosen
    assert run(8, "--thresholds-from", "out/report.json") == pytest.approx(chosen, abs=1e-3)


def test_a_typed_one_of_labels_stays_as_typed(scoresweep):
    write(scoresweep, y_a=[0, 1], y_b=[1, 0], p_a=[0.1, 0.9], p_b=[0.9, 0.1])
    words = ("classes", "in.parquet", "--label", "y_*", "--score", "p_*", "--threshold")
    assert scoresweep(*words, "threshold=0.777").stdout == scoresweep(*words, "0.777").stdout
