"""Which rows are one group, and group AUC within slices."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

OPTIONS = ("--label", "y", "--score", "s", "--group", "g")


def groups_across(scoresweep, positives, negatives):
    """The groups with rows in both of two files, and those in only one."""
    for label, ids in enumerate((negatives, positives)):
        table = pa.table({"y": [label] * len(ids), "s": [0.5] * len(ids), "g": ids})
        pq.write_table(table, scoresweep.folder / f"{label}.parquet")
    summary = scoresweep.json("eval", "0.parquet", "1.parquet", *OPTIONS)["summary"][0]
    return summary["groups_used"], summary["groups_skipped"]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (pa.array([0, 7, -7, -(2**63)]), pa.array(["0", "7", "-7", str(-(2**63))]), (4, 0)),
        (pa.array([0, 7]), pa.array(["-0", "00", "007", "+7", "7.0", "7x"]), (0, 8)),
        (pa.array([2**64 - 1, 5], pa.uint64()), pa.array([-1, 5], pa.int8()), (1, 2)),
        (pa.array([2**64 - 1, 0], pa.uint64()), pa.array([str(2**64 - 1), str(2**64)]), (1, 2)),
        (pa.array([7.0, 7.5]), pa.array([7, 8]), (1, 2)),
        (pa.array(["7", "a long name"]).dictionary_encode(), pa.array(["7", "a long name", "a long namf"]), (2, 1)),
        (pa.array([0x0161]), pa.array(["a"]), (0, 2)),  # the number that this text is packed into
    ],
)
def test_ids_are_equal_if_their_texts_are(scoresweep, one, other, expected):
    assert groups_across(scoresweep, one, other) == expected


@pytest.mark.parametrize("ids", [[1, None], [1.0, np.nan], ["a", ""], pa.array(["a", ""]).dictionary_encode()])
def test_a_row_needs_an_id(scoresweep, ids):
    pq.write_table(pa.table({"y": [0, 1], "s": [0.1, 0.2], "g": ids}), scoresweep.folder / "in.parquet")
    assert 'row 2: column "g" is missing' in scoresweep.error("eval", "in.parquet", *OPTIONS)


def test_groups_within_slices(scoresweep):
    random = np.random.default_rng(5)
    users = random.integers(0, 150, 2000)
    data = {"y": random.random(2000) < 0.3, "s": random.random(2000).round(1), "g": users * 0x9E3779B97F4A7}
    data |= {"home": users % 3, "day": random.integers(0, 4, 2000)}
    pq.write_table(pa.table(data), scoresweep.folder / "in.parquet")
    summary = scoresweep.json("eval", "in.parquet", *OPTIONS, "--by", "home", "--by", "day")["summary"]
    assert len(summary) == 8
    for row in summary:
        inside = np.all([data[name] == int(value) for name, value in row["slice"].items()] or [users >= 0], axis=0)
        groups = [inside & (users == user) for user in set(users[inside])]
        used = [rows for rows in groups if 0 < data["y"][rows].mean() < 1]
        areas = [roc_auc_score(data["y"][rows], data["s"][rows]) for rows in used]
        assert (row["groups_used"], row["groups_skipped"]) == (len(used), len(groups) - len(used))
        assert row["group_auc"] == pytest.approx(np.average(areas, weights=np.sum(used, axis=1)), abs=1e-12)
        assert row["group_auc_unweighted"] == pytest.approx(np.mean(areas), abs=1e-12)
