"""The terminal and Markdown reports, and users' text in every format."""

import csv
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EVERYTHING = """--hull --group user --grid 0:1:0.001 --max-fpr 0.1 --min-recall 0.5 --cost fn=1e9,fp=1 --beta 2
    --prevalence 0.5,0.2,0.1,0.05,0.02,0.01,0.005,0.002,0.001,1e-4,1e-5,1e-7 --volume 1e12"""


def width(line):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def evaluate(scoresweep, models, *words, slices=("KR", "US"), rows=400):
    """Each model is better than the one before it."""
    draw = np.random.default_rng(1)
    labels = np.arange(rows) // len(slices) % 2
    noise = draw.normal(size=rows)
    columns = {"y": labels, "country": np.resize(slices, rows), "user": np.arange(rows) // 16}
    for place, name in enumerate(models):
        columns[name] = noise + labels * (0.5 + 2 * place / len(models))
    pq.write_table(pa.table(columns), scoresweep.folder / "in.parquet")
    return scoresweep("eval", "in.parquet", "--label", "y", *(f"--score={name}" for name in models), *words).stdout


def section(text, heading):
    return next(part for part in re.split(r"\n\n(?=\S)", text) if part.startswith(heading))


def test_a_small_report(scoresweep, four_rows):
    lines = [line.split() for line in scoresweep(*four_rows, "--at", "recall=1").stdout.splitlines()]
    assert " ".join(lines[0]) == "s on 4 rows: 2 positive (50.0%) and 2 negative"
    assert lines[2] == ["0.8333", "1.67x", "0.7500"]
    assert ["recall=1", ">=", "0.3", "100%", "66.7%", "50.0%", "0.8000", "2", "0", "1"] in lines


@pytest.mark.parametrize(
    "models",
    [["s"], ["a", "b"], ["모델 점수 " * 30 + "가", "x" * 400], [f"{'run_' * 30}{n}{'_end' * 9}" for n in "12"]],
)
@pytest.mark.parametrize("more", [[], ["--all", "--per-slice-thresholds"]])
def test_everything_asked_for_fits_100_columns(scoresweep, models, more):
    text = evaluate(
        scoresweep, models, "--by", "country", *EVERYTHING.split(), *more, slices=("대한민국" * 20, "y" * 300)
    )
    assert max(map(width, text.splitlines())) <= 100
    for shown in ("hull", "group", "Grid", "McClish", "trapezoid", "cost", "F-beta", "a day", "Slices"):
        assert shown in text


def test_names_that_differ_in_the_middle_stay_apart(scoresweep):
    text = evaluate(scoresweep, [f"{'a' * 50}{step}{'z' * 50}" for step in "XY"])
    assert text.index("Y") < text.index("X")


def test_wide_letters_align(scoresweep):
    ranking = evaluate(scoresweep, ["유해성", "plain", "e\u0301tude"]).splitlines()[1:5]
    assert len(set(map(width, ranking))) == 1


def test_500_models_are_ranked_and_cut_short(scoresweep):
    models = [f"step{step}" for step in range(500)]
    text = evaluate(scoresweep, models, "--prevalence", "0.01", "--by", "country", rows=4000)
    assert re.search(r"\n +1  step499 ", text)
    assert "Left out: 475 of 500 models. --all" in text
    assert len(text.splitlines()) < 250
    assert re.search(r"\n +500  step0 ", evaluate(scoresweep, models, "--all", rows=4000))


def test_the_worst_of_1000_slices_come_first(scoresweep):
    rows = [f"{y},{1 - y if n == 777 else y * (n != 5)},c{n}\n" for n in range(1000) for y in (0, 1)]
    scoresweep.write("in.csv", "y,s,country\n1,1,lonely\n" + "".join(rows))
    text = scoresweep("eval", "in.csv", "--label", "y", "--score", "s", "--by", "country").stdout
    slices = section(text, "Slices at the overall")
    assert re.findall(r"country=(\w+)", slices)[:2] == ["c777", "c5"]
    assert "981 of 1,001 slices" in slices
    assert len(text.splitlines()) < 100


def slices_shown(scoresweep, rows, column):
    scoresweep.write("in.csv", f"{column},s,pos,neg\n" + rows)
    text = scoresweep("eval", "in.csv", "--counts", "pos,neg", "--score", "s", "--by", column, "--at", "threshold=2")
    lines = [line.split() for line in section(text.stdout, "Slices at").splitlines()]
    return {line[0].partition("=")[2]: line[1:] for line in lines if line[0].startswith(column + "=")}


def test_the_slice_that_is_worst_at_the_threshold_leads_and_a_tiny_one_does_not(scoresweep):
    """In `shifted` the ranking is perfect, and every negative is flagged. `tiny` is wrong on all its three rows."""
    rows = "usual,3,700,40\nusual,1,100,757\nshifted,3,199,0\nshifted,2,0,200\ntiny,3,0,3\n"
    shown = slices_shown(scoresweep, rows, "group")
    assert list(shown) == ["shifted", "usual", "tiny"]
    assert shown["shifted"][:4] == ["100%", "+10.0", "100%", "+75.7"]  # overall, 899 of 999 and 243 of 1,000


@pytest.mark.parametrize("values", [["2027-01-09", "2027-01-10", "2027-02-01"], ["9", "10", "11"]])
def test_days_keep_their_order(scoresweep, values):
    rows = "".join(f"{day},3,50,{10 * (1 + place % 2)}\n{day},1,50,50\n" for place, day in enumerate(values))
    assert list(slices_shown(scoresweep, rows, "day")) == values


def test_days_and_countries_do_not_crowd_each_other_out(scoresweep):
    days, countries = [f"2027-02-{day:02}" for day in range(1, 29)], [f"c{number}" for number in range(5)]
    rows = "".join(f"{day},{country},{y},{y}\n" for day in days for country in countries for y in (0, 1))
    scoresweep.write("in.csv", "ts,country,y,s\n" + rows)
    text = scoresweep("eval", "in.csv", "--label", "y", "--score", "s", "--by", "ts:day", "--by", "country").stdout
    assert re.findall(r"country=(\S+)", text)[:5] == countries
    assert re.findall(r"ts=(\S+)", section(text, "Slices at the overall thresholds, in order")) == days
    assert text.count("A gap is") == 1


def test_open_ranges_read_as_conditions(scoresweep, four_rows):
    text = section(scoresweep(*four_rows, "--by", "s:0.2:0.5", "--at", "threshold=0.5").stdout, "Areas of")
    assert [line.split()[0] for line in text.splitlines()[2:]] == ["s<0.2", "s=0.2..0.5", "s>=0.5"]


def test_a_hint_is_given_once_and_all_brings_back_what_the_default_leaves_out(scoresweep):
    text = evaluate(scoresweep, ["s"], "--by", "country", slices=[f"c{n}" for n in range(50)])
    assert (text.count("Left out"), text.count("--all"), "interpolated" in text) == (2, 1, False)
    assert "interpolated PR-AUC" in evaluate(scoresweep, ["s"], "--all")


def test_the_verdict_is_the_headline_and_names_its_metrics_in_words(scoresweep):
    asked = ("--baseline", "old", "--bootstrap", 100, "--at", "fpr=0.1,threshold=0.5,max-f1,top=100", "--max-fpr", 0.2)
    text = evaluate(scoresweep, ["old", "new"], *asked)
    assert text.startswith("Overall, new is better than old in ")
    for metric in ("recall at 10% FPR", "FPR at threshold 0.5", "best F1", "McClish up to 20% FPR"):
        assert metric in text
    assert "@" not in text


def test_equal_notes_are_shown_once(scoresweep):
    scoresweep.write("in.csv", "y,s,id\n" + "".join(f"{n % 2},{n % 2},{n}\n" for n in range(200)))
    words = ("eval", "in.csv", "--label", "y", "--score", "s", "--by", "id", "--at", "max-f1")
    notes = scoresweep.json(*words)["notes"]
    shown = section(scoresweep(*words).stdout, "Notes")
    assert shown.count("\n  - ") == len({note["message"] for note in notes}) < 10 < len(notes)
    assert "and 97 more" in " ".join(shown.split())


def test_rounding_never_claims_perfection(scoresweep):
    scoresweep.write("in.csv", "s,pos,neg\n3,999999,1\n2,0,999999\n1,1,0\n")
    text = scoresweep("eval", "in.csv", "--counts", "pos,neg", "--score", "s", "--at", "threshold=3").stdout
    assert re.search(r"99\.9999% +99\.9999% +0\.000100% +0\.999999 ", text)
    assert "1.0000" not in text


def test_rarer_positives_are_put_in_words(scoresweep):
    scoresweep.write("in.csv", "s,pos,neg\n2,90,10\n1,10,90\n")
    words = "eval in.csv --counts pos,neg --score s --at recall=0.9 --prevalence 0.01,0.1 --volume 1e6"
    text = " ".join(scoresweep(*words.split()).stdout.split())
    assert "falls from 90.0% to 8.33%: 99,000 false alarms a day for 9,000 caught" in text


def test_another_volume_is_named_as_the_cause_where_only_that_changes(scoresweep):
    scoresweep.write("in.csv", "s,pos,neg\n3,90,10\n2,10,90\n1,0,800\n")
    words = "eval in.csv --counts pos,neg --score s --at top=100 --volume 500"
    text = " ".join(scoresweep(*words.split()).stdout.split())
    assert "At 500 rows a day, where the rule flags 20.0% of the rows and not 10.0%, the precision" in text
    assert "falls from 90.0% to 50.0%" in text


def test_control_characters_never_reach_the_terminal(scoresweep):
    name = "a\x1b[2J\rb\n\x07\x9b\u202e"
    text = evaluate(scoresweep, [name, "b"], "--by", "country", slices=(name + "!", "US"))
    assert r"a\x1b[2J\rb\n\x07\u009b\u202e" in text
    message = scoresweep.error("eval", "in.parquet", "--label", "y", "--score", "\x1b[31m")
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text + message)


def test_markdown_keeps_markup_as_text(scoresweep):
    text = evaluate(scoresweep, ["<b>a|b</b> `c` [d](e) _f_ &lt; \\", "plain_name"], "--format", "markdown")
    assert r"| &lt;b&gt;a\|b&lt;/b&gt; \`c\` \[d\](e) \_f\_ &amp;lt; \\ |" in text
    assert "| plain_name |" in text
    for table in (block for block in text.split("\n\n") if block.startswith("|")):
        assert len({re.sub(r"\\.", "", line).count("|") for line in table.splitlines()}) == 1


def test_csv_keeps_text_as_text(scoresweep):
    values = ('say "hi", twice\nover', "=1+1", "@SUM(A1)", "-2+3", "-1", "한국")
    evaluate(scoresweep, ["+model"], "--by", "country", "--out", ".", "--curves", "curves.csv", slices=values)
    for name in ("summary.csv", "curves.csv"):
        with (scoresweep.folder / name).open(newline="", encoding="utf-8") as file:
            lines = list(csv.DictReader(file))
        assert {line["model"] for line in lines} == {"'+model"}
        assert {line["country"] for line in lines} == {"", values[0], "'=1+1", "'@SUM(A1)", "'-2+3", "-1", "한국"}


def test_json_is_valid_whatever_the_names(scoresweep):
    names = [b"caf\xe8.csv", b"caf\xe9.csv", b'q"\\\x01.csv']
    for name in names:
        scoresweep.write(name.decode(errors="surrogateescape"), "y,s\n0,1\n1,2\n")
    report = scoresweep.json("eval", ".", "--label", "y", "--score", "s", "--by", "@file")
    found = sorted(value.removeprefix("./") for row in report["summary"] for value in row["slice"].values())
    assert found == [name.decode(errors="backslashreplace") for name in names]
