"""--join."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

OPTIONS = ("--join", "id", "--label", "y", "--score", "s")


def join(scoresweep, files):
    for name, text in files.items():
        scoresweep.write(name, text)
    return ("eval", *files, *OPTIONS)


def areas(report):
    return {row["model"]: row["roc_auc"] for row in report["summary"] if not row["slice"]}


def test_shuffled_and_partly_matched_inputs_of_three_formats(scoresweep):
    random = np.random.default_rng(3)
    size = 60_000
    labels, first, second = random.integers(0, 2, size), random.random(size, np.float32), random.random(size)
    ids = [random.permutation(size)[: size - 100] for _ in range(3)]
    scoresweep.write("truth.csv", "Labels\nID,y\n" + "".join(f"{i},{labels[i]}\n" for i in ids[0]))
    pq.write_table(pa.table({"s": first[ids[1]], "id": ids[1]}), scoresweep.folder / "a.parquet", row_group_size=7000)
    scoresweep.write("b.jsonl", "".join(f'{{"id":"{i}","s":{second[i]},"y":{labels[i]}.0}}\n' for i in ids[2]))
    report = scoresweep.json("eval", "truth.csv", "a.parquet", "b.jsonl", *OPTIONS, "--drop-missing")
    both = np.intersect1d(ids[1], ids[2])
    expected = {"a": roc_auc_score(labels[both], first[both]), "b": roc_auc_score(labels[both], second[both])}
    assert areas(report) == pytest.approx(expected, abs=1e-12)
    assert report["settings"]["rows_dropped"] == len(np.unique(ids)) - len(both)


def test_ids_from_a_parquet_dictionary(scoresweep):
    pq.write_table(
        pa.table({"id": pa.array("cab").dictionary_encode(), "s": [1, 2, 3]}), scoresweep.folder / "s.parquet"
    )
    scoresweep.write("truth.csv", "id,y\na,1\nb,0\nc,0\n")
    assert areas(scoresweep.json("eval", "truth.csv", "s.parquet", *OPTIONS)) == {"s": 0.5}


def test_models_are_named_by_what_tells_the_files_apart(scoresweep):
    text = "id,y,s,t\n1,1,1,0\n2,0,0,1\n"
    arguments = join(scoresweep, {"old/preds.csv": text, "new/preds.csv": text})
    assert areas(scoresweep.json(*arguments, "--lower", "new/preds")) == {"old/preds": 1, "new/preds": 0}
    arguments = join(scoresweep, {"a.csv": text, "b.csv": text})[:-1]
    assert areas(scoresweep.json(*arguments, "*", "--lower", "t")) == {"a.s": 1, "b.s": 1, "a.t": 1, "b.t": 1}


def test_slices_and_conditions_come_from_either_side(scoresweep):
    files = {"truth.csv": "id,y,k\n1,1,a\n2,0,a\n3,0,b\n", "scored.csv": "id,s,day\n3,1,1\n2,1,1\n1,2,1\n4,5,2\n"}
    summary = scoresweep.json(*join(scoresweep, files), "--by", "k", "--where", "day=1")["summary"]
    assert [(row["model"], row["slice"], row["rows"]) for row in summary] == [
        ("s", {}, 3),
        ("s", {"k": "a"}, 2),
        ("s", {"k": "b"}, 1),
    ]


def test_the_id_can_also_be_sliced_and_filtered(scoresweep):
    files = {"truth.csv": "id,y\n1,1\n2,0\n3,0\n", "scored.csv": "id,s\n3,1\n2,1\n1,2\n"}
    summary = scoresweep.json(*join(scoresweep, files), "--by", "id", "--where", "id<3")["summary"]
    assert [(row["slice"], row["positives"]) for row in summary] == [({}, 1), ({"id": "1"}, 1), ({"id": "2"}, 0)]


@pytest.mark.parametrize(
    ("scored", "cause"),
    [
        ("id,s\na,1\nb,0\nz,1\nz,2\n", 'scored.csv, row 4: column "id" repeats the id "z" of row 3'),
        ("id,s\na,1\n,0\n", 'scored.csv, row 2: column "id" is missing'),
        ("id,s\na,1\n", 'truth.csv, row 2: the id "b" is not in scored.csv'),
        ("id,s\n", 'truth.csv, row 1: the id "a" is not in scored.csv'),
        ("id,s\nc,1\na,1\nb,0\n", 'scored.csv, row 1: the id "c" is not in truth.csv'),
        ("id,s\nb,oops\na,1\n", 'scored.csv, row 1: column "s" has "oops"'),
        (
            "id,s,y\nb,1,1\na,1,true\n",
            'truth.csv, row 2: column "y" has "0" for the id "b", but scored.csv, row 1 has "1"',
        ),
        ("key,s\na,1\n", 'scored.csv has no column "id"'),
    ],
)
def test_a_join_that_is_refused(scoresweep, scored, cause):
    assert cause in scoresweep.error(*join(scoresweep, {"truth.csv": "id,y\na,1\nb,0\n", "scored.csv": scored}))


def test_labels_and_weights_agree_as_they_are_read(scoresweep):
    truth = "id,y,w\n1,NA,1\n2,no,NA\n3,Yes,4\n4,1,8\n5,NA,16\n"
    scored = "id,y,w,s\n1,false,1,0\n2,false,2,0\n3,true,None,1\n4,null,8.0,1\n5,NaN,16,1\n"
    arguments = join(scoresweep, {"truth.csv": truth, "scored.csv": scored})
    summary = scoresweep.json(*arguments, "--weight", "w", "--drop-missing")["summary"][0]
    assert (summary["positives"], summary["negatives"]) == (12, 3)


@pytest.mark.parametrize(("first", "second"), [("yes", "true"), ("NA", "yes")])
def test_labels_that_the_options_tell_apart_disagree(scoresweep, first, second):
    arguments = join(scoresweep, {"a.csv": f"id,y\n1,{first}\n", "b.csv": f"id,y,s\n1,{second},0\n"})
    assert "must not disagree" in scoresweep.error(*arguments, "--positive", "yes")


@pytest.mark.parametrize("id", [0, -(2**63), 2**64 - 1, 2**64])
def test_a_repeated_number_is_named(scoresweep, id):
    arguments = join(scoresweep, {"truth.csv": f"id,y\n{id},1\n5,0\n", "scored.csv": f"id,s\n{id},1\n{id},0\n"})
    assert f'repeats the id "{id}" of row 1' in scoresweep.error(*arguments)
