"""The HTML report: what it holds, and what it does in a browser."""

import html
import json
import re
import shlex
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

MARKUP = ["</script><img src=x>", "<b>&amp;</b>", "<!--<script>%{x}"]
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True}
CELLS = ("tp", "fn", "fp", "tn")


def save(scoresweep, command, columns, *options):
    """The page's text, and the JSON report of the same run."""
    pq.write_table(pa.table(columns), scoresweep.folder / "in.parquet")
    report = scoresweep.json(command, "in.parquet", "--label", "y", *options, "--html", "page.html")
    return (scoresweep.folder / "page.html").read_text(), report


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, scoresweep):
    """Opens the saved page, in which nothing may go wrong and nothing more may be fetched."""
    address, faults = (scoresweep.folder / "page.html").as_uri(), []

    def open_page(**device):
        tab = browser.new_page(offline=True, **device)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda message: message.type != "error" or faults.append(message.text))
        tab.on("request", lambda request: request.url == address or faults.append(request.url))
        tab.goto(address)
        return tab

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def texts(tab, selector):
    """Once the charts have been drawn."""
    tab.evaluate("new Promise((done) => setTimeout(() => requestAnimationFrame(done)))")
    return tab.locator(selector).all_text_contents()


def matrix(tab):
    return texts(tab, ".matrix b")


def counts(point):
    return [f"{point[cell]:,.0f}" for cell in CELLS]


def traces(tab, chart):
    return tab.eval_on_selector(f"#{chart}", "(plot) => plot.data")


def overflow(tab):
    return tab.evaluate("document.documentElement.scrollWidth - 360")


def scored(names, rows=4000, seed=1):
    """Each model is better than the one before."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.2).astype(int)
    logits = {name: random.normal(-2, 1, rows) + y * (1 + 2 * i / len(names)) for i, name in enumerate(names)}
    return {"y": y} | {name: (1 / (1 + np.exp(-z))).astype(np.float32) for name, z in logits.items()}


@pytest.mark.parametrize("lower", [False, True])
def test_every_stop_is_exact_at_its_printed_threshold(scoresweep, lower):
    columns = scored(["s"])
    y, s = columns["y"], np.round(columns["s"], 3) * (-1 if lower else 1)
    page, _ = save(scoresweep, "eval", {"y": y, "s": s}, "--score", "s", *["--lower", "s"] * lower)
    curve = data_of(page)["models"][0]["curve"]
    assert len(curve) > 150
    for point in curve:
        _, sign, threshold = point["flags"].split()
        assert sign == ("<=" if lower else ">=")
        flagged = s <= np.float32(threshold) if lower else s >= np.float32(threshold)
        assert (point["recall"], point["fpr"]) == (flagged[y == 1].mean(), flagged[y == 0].mean())


def test_it_opens_with_the_answer(scoresweep):
    options = ("--score", "old,new", "--cost", "fn=20,fp=1", "--prevalence", 0.01, "--volume", "1e6")
    page, report = save(scoresweep, "eval", scored(["old", "new"]), *options)
    point = next(p for p in report["points"] if (p["model"], p["rule"], p["scenario"]) == ("new", "min-cost", 0.01))
    assert f"<h1>new catches {point['recall']:.1%} of positives" in page
    assert f"<dt>false alarms a day</dt><dd>{point['fp']:,.0f}</dd>" in page
    assert f"<dt>cost a day</dt><dd>{point['cost']:,.0f}</dd>" in page


def test_its_command_repeats_the_run(scoresweep):
    page, report = save(
        scoresweep, "eval", scored(["it's a", "it's b"]), "--score", "it's *", "--grid=-1:1:1", "--hull"
    )
    words = shlex.split(html.unescape(re.search(r"<p class=command>(.*?)</p>", page)[1]))
    assert scoresweep.json(*words[1:]) == report


def test_it_never_replaces_an_input(scoresweep, four_rows):
    assert "in.csv" in scoresweep.error(*four_rows, "--html", "in.csv")


def test_precision_collapses_while_the_roc_curve_stays(scoresweep, show):
    _, report = save(scoresweep, "eval", scored(["s"]), "--score", "s", "--at", "fpr=0.05", "--hull")
    point, tab = report["points"][0], show()
    assert matrix(tab) == counts(point)
    roc = traces(tab, "roc")[1]
    tab.fill("#prevalence", "6")
    tab.fill("#volume", "13")
    assert texts(tab, "output")[1:] == ["0.1%", "1,000,000"]
    tp, fp = 1000 * point["recall"], 999_000 * point["fpr"]
    assert texts(tab, "#fp, #precision") == [f"{fp:,.0f}", f"{100 * tp / (tp + fp):.3g}%"]
    assert traces(tab, "roc")[1] == roc


def test_what_few_negatives_cannot_resolve_is_a_range(scoresweep, show):
    columns = {"y": [1, 0] * 150, "s": [0.9, 0.1] * 150}
    save(scoresweep, "eval", columns, "--score", "s", "--at", "threshold=0.5", "--prevalence", 1e-4, "--volume", 1e6)
    tab = show(**PHONE)
    assert matrix(tab)[2] == texts(tab, ".tiles dd")[2] == "0 to 24,968"  # Wilson's limit of 0 in 150 is 2.497%
    assert texts(tab, "#precision, #recall") == ["0.399% to 100%", "100%"]
    assert overflow(tab) == 0


def test_every_control_works_by_keyboard(scoresweep, show):
    columns = scored(["old", "new"])
    _, report = save(
        scoresweep, "eval", columns, "--score", "old,new", "--at", "fpr=0.05,max-f1", "--cost", "fn=1,fp=1"
    )
    points = {(row["model"], row["rule"]): row for row in report["points"]}
    y, tab = columns["y"], show()

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    press("Tab", "ArrowDown")
    assert (texts(tab, ".legend .chosen"), matrix(tab)) == (["old"], counts(points["old", "fpr=0.05"]))
    press("Tab", "ArrowRight")
    flagged = columns["old"] >= np.float32(texts(tab, "output")[0].split()[-1])
    assert flagged.sum() > points["old", "fpr=0.05"]["tp"] + points["old", "fpr=0.05"]["fp"]
    assert matrix(tab)[::2] == [f"{flagged[y == label].sum():,}" for label in (1, 0)]
    press("Tab", "Tab", "Enter")
    assert (texts(tab, "[aria-pressed=true]"), matrix(tab)) == (["max-f1"], counts(points["old", "max-f1"]))
    press("Tab", "End", "Tab", "Home", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Home")
    assert (matrix(tab), texts(tab, "#precision")) == (["0", "90", "0", "10"], ["n/a"])
    press(*["Tab"] * 5, "Space")
    assert "0.1%" in texts(tab, "#roc .xtick")
    press("Tab", "7")
    assert texts(tab, "#cost") == ["630"]


def test_no_day_and_no_cost_is_made_up(scoresweep, show):
    save(scoresweep, "eval", scored(["s"]), "--score", "s")
    text = show().inner_text("body")
    assert "a day" not in text
    assert not re.search(r"\bcost", text, re.IGNORECASE)
    save(scoresweep, "eval", scored(["s"]), "--score", "s", "--volume", 1e6, "--cost", "fn=5,fp=1")
    assert texts(show(), "#period, #costs .ytitle") == [" a day", "cost a day"]


def test_the_verdict_leads_and_a_phone_shows_every_figure(scoresweep, show):
    save(scoresweep, "eval", scored(["old", "new"]), "--score", "old,new", "--baseline", "old", "--bootstrap", 50)
    tab = show(**PHONE)
    assert texts(tab, "h1") == ["Overall, new is better than old in 5 of 5 metrics"]
    edges = tab.eval_on_selector_all(
        ".numbers td", "(cells) => cells.map((cell) => cell.getBoundingClientRect().right)"
    )
    assert 200 < max(edges) <= 360


def test_a_cost_shares_no_axis_with_rates(scoresweep, show):
    options = ("--score", "old,new", "--baseline", "old", "--bootstrap", 20, "--cost", "fn=9,fp=1", "--at", "min-cost")
    page, _ = save(scoresweep, "eval", scored(["old", "new"]), *options)
    assert ">least cost<" in page
    assert texts(show(), "#comparisons .ytick") == ["ROC-AUC", "average precision"]


def test_a_multilabel_page_opens_with_its_threshold(scoresweep, show):
    scoresweep.write("in.csv", "y_a,y_b,p_a,p_b\n1,0,0.9,0.1\n0,1,0.2,0.8\n")
    scoresweep("classes", "in.csv", "--label", "y_*", "--score", "p_*", "--html", "page.html")
    assert "Every label has the threshold 0.5." in texts(show(), "header p")


def test_markup_in_names_stays_text(scoresweep, show):
    columns = scored(MARKUP) | {"part": np.resize(MARKUP, 4000)}
    options = [word for name in MARKUP for word in ("--score", name)] + ["--by", "part", "--calibration"]
    save(scoresweep, "eval", columns, *options, "--baseline", MARKUP[0], "--bootstrap", 20)
    tab = show()
    assert texts(tab, ".legend span") == texts(tab, "#toolbar option") == MARKUP[::-1]
    assert {f"part={name}" for name in MARKUP} == set(texts(tab, "#slices-0 .ytick"))
    tab.evaluate('Plotly.Fx.hover("slices-0", [{ curveNumber: 2, pointNumber: 0 }])')
    assert tab.text_content(".hovertext").startswith(tuple(f"part={name}: " for name in MARKUP))
    assert texts(tab, "img") == []
    assert texts(tab, ".chart h2")[2:5] == ["Reliability", f"Against {MARKUP[0]}", "Intervals"]


def test_the_charts_of_slices_lead_with_the_worst_at_the_threshold(scoresweep, show):
    """In `shifted` the ranking is perfect, and every negative is flagged."""
    scoresweep.write("in.csv", "g,s,pos,neg\nusual,3,700,40\nusual,1,100,760\nshifted,3,200,0\nshifted,2,0,200\n")
    options = ("--counts", "pos,neg", "--score", "s", "--by", "g", "--at", "threshold=2")
    scoresweep("eval", "in.csv", *options, "--html", "page.html")
    tab = show()
    assert texts(tab, ".chart h2")[2:] == ["Worst slices: recall", "Worst slices: FPR"]
    assert texts(tab, "#slices-1 .ytick") == ["g=shifted", "g=usual"]
    assert [[trace["x"] for trace in traces(tab, f"slices-{place}")[::2]] for place in (0, 1)] == [
        [[0.9, 0.9], [1, 0.875]],
        [[0.24, 0.24], [1, 0.05]],
    ]


def test_five_hundred_checkpoints_on_a_phone(scoresweep, show):
    columns = scored([f"step_{50 * step}" for step in range(500)], 2000) | {"part": np.arange(2000) % 40}
    page, report = save(scoresweep, "eval", columns, "--score", "step_*", "--by", "part", "--bins", 100, "--hull")
    assert len(page.encode()) < 10e6
    tab = show(**PHONE)
    overall = {row["model"]: row for row in report["summary"] if not row["slice"]}
    best = max(overall, key=lambda model: overall[model]["average_precision"])
    assert texts(tab, ".legend .chosen") == [best]
    assert f"step_{tab.eval_on_selector('#series', '(plot) => plot.layout.shapes[0].x0')}" == best
    series = next(line for line in traces(tab, "series") if line["name"] == "ROC-AUC")
    assert series["x"] == list(range(0, 25_000, 50))
    assert series["y"] == [overall[f"step_{step}"]["roc_auc"] for step in series["x"]]
    assert overflow(tab) == 0


def test_billions_stay_exact_and_on_one_line_of_a_phone(scoresweep, show):
    scoresweep.write("in.csv", "s,pos,neg\n3,123456789,7\n2,987654321,43210987\n1,5555,9876543210\n")
    scoresweep("eval", "in.csv", "--counts", "pos,neg", "--score", "s", "--html", "page.html")
    tab = show(**PHONE)
    assert matrix(tab) == ["1,111,111,110", "5,555", "43,210,994", "9,876,543,210"]
    lines = """(figures) => figures.map((figure) => {
        const text = new Range();
        text.selectNodeContents(figure);
        return text.getClientRects().length;
    })"""
    assert set(tab.eval_on_selector_all("dd:visible, .matrix b", lines)) == {1}
    assert overflow(tab) == 0


def test_the_charts_follow_a_change_to_dark_mode_and_the_sliders_stay(scoresweep, show):
    save(scoresweep, "eval", scored(["s"]), "--score", "s")
    tab = show()
    tab.fill("#threshold", "9")
    before, light = matrix(tab), traces(tab, "roc")[1]["line"]["color"]
    tab.emulate_media(color_scheme="dark")
    tab.wait_for_selector("#roc .js-line[style*='stroke: rgb(86, 180, 233)']", state="attached")
    assert (matrix(tab), light) == (before, "#0072b2")


@pytest.mark.parametrize(
    ("y", "s", "charts"), [([0, 0], [0.1, 0.2], 0), ([0, 1], [0.5, 0.5], 2), ([0, 1, 1], [-np.inf, 0, np.inf], 2)]
)
def test_degenerate_inputs(scoresweep, show, y, s, charts):
    save(scoresweep, "eval", {"y": y, "s": s}, "--score", "s", "--at", "top=1", "--at", "max-f1", "--hull")
    assert len(texts(show(), ".main-svg .xtitle")) == charts


def test_classes(scoresweep, show):
    a, b, c = MARKUP
    save(scoresweep, "classes", {"y": [a, a, a, a, b, b, c], "p": [a, a, a, b, b, b, a]}, "--pred", "p")
    tab = show()
    names = texts(tab, "#confusion .ytick")
    rows = zip(names, traces(tab, "confusion")[0]["z"], strict=True)
    shares = {actual: dict(zip(names, row, strict=True)) for actual, row in rows}
    assert shares == {a: {a: 0.75, b: 0.25, c: 0}, b: {a: 0, b: 1, c: 0}, c: {a: 1, b: 0, c: 0}}
    assert texts(tab, "#classes .ytick") == [c, a, b]


def test_many_classes_keep_their_commonest_confusion(scoresweep):
    y = np.concatenate([np.arange(5000), [4321] * 9])
    page, _ = save(
        scoresweep, "classes", {"y": y, "p": np.concatenate([(y[:5000] + 1) % 5000, [77] * 9])}, "--pred", "p"
    )
    assert data_of(page)["models"][0]["confusion"]["names"][:2] == ["4321", "77"]
    assert len(page.encode()) < 6e6


@pytest.mark.parametrize("command", ["eval", "classes"])
def test_a_model_without_scores_has_no_chart(scoresweep, command):
    scores = {"step1": [np.nan] * 4, "step2": [0.1, 0.4, 0.35, 0.8], "step3": [0.1, 0.2, 0.3, 0.4]}
    if command == "classes":
        scores = {name: [[1 - score, score] for score in own] for name, own in scores.items()}
    models = [word for name in scores for word in ("--score", name)]
    page, _ = save(scoresweep, command, {"y": [0, 0, 1, 1]} | scores, *models, "--drop-missing", "--calibration")
    drawn = data_of(page)["models"]
    assert sorted(model["name"] for model in drawn) == ["step2", "step3"]
    assert all(model["curve" if command == "eval" else "classes"] for model in drawn)


def test_monitor_marks_the_change_in_its_trend_and_heat_map(scoresweep, show):
    random = np.random.default_rng(2)
    day, part = np.divmod(np.arange(120_000) % 30, 3)
    y = random.random(len(day)) < 0.1
    s = random.normal(2 * y) - ((day >= 7) & (part == 1))
    columns = {"y": y, "s": s, "day": day, "part": np.take(MARKUP, part)}
    _, report = save(
        scoresweep, "monitor", columns, "--score", "s", "--over", "day", "--by", "part", "--at", "threshold=1.5"
    )
    tab = show(**PHONE)
    assert texts(tab, "h1")[0].startswith(f"part={MARKUP[1]}, from 7: flag rate fell")
    broken = [row for row in report["periods"] if row["slice"] == {"part": MARKUP[1]}]
    bars, line = traces(tab, "trend-flag_rate")
    assert line["y"] == [row["flag_rate"] for row in broken]
    assert bars["y"][0] < line["y"][0] < bars["y"][1]
    assert tab.eval_on_selector("#trend-flag_rate", "(plot) => plot.layout.shapes.map((shape) => shape.x0)") == [6.5]
    assert traces(tab, "heat")[0]["z"][1] == pytest.approx([max(np.log2(row["flag_rate_ratio"]), -2) for row in broken])
    tab.select_option(".controls select", "all rows")
    assert traces(tab, "trend-recall")[1]["y"] == [row["recall"] for row in report["periods"] if not row["slice"]]
    assert (texts(tab, "img"), overflow(tab)) == ([], 0)
