"""The HTML report: what it holds, and what it does in a browser."""

import html
import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")

MARKUP = ["</script><img src=x>", "<b>&amp;</b>", "<!--<script>%{x}"]

CATCH_ERRORS = """<script>
window.errors = [];
for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
  addEventListener(kind, (event) => errors.push(`${kind}: ${event.message ?? event.reason ?? event.blockedURI}`));
}
</script>"""

PROBE = """<script type="module">
const $ = (id) => document.getElementById(id);
const settle = () => new Promise((done) => setTimeout(done, 200));
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
async function move(id, stop) {
  $(id).value = stop;
  $(id).dispatchEvent(new Event("input"));
  await settle();
}
await settle();
const found = await (async () => { BODY })();
document.body.textContent = JSON.stringify({ errors, found });
</script>"""


def save(scoresweep, command, columns, *options):
    """The page's text, and the JSON report of the same run."""
    pq.write_table(pa.table(columns), scoresweep.folder / "in.parquet")
    report = scoresweep.json(command, "in.parquet", "--label", "y", *options, "--html", "page.html")
    return (scoresweep.folder / "page.html").read_text(), report


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


def in_browser(scoresweep, page, body, width=1200):
    """What a function with this body returns in the loaded page, where nothing may go wrong."""
    probed = page.replace("<title>", CATCH_ERRORS + "<title>", 1) + PROBE.replace("BODY", body)
    path = scoresweep.write("probed.html", probed)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
    options += [f"--user-data-dir={scoresweep.folder / 'profile'}", f"--window-size={width},900"]
    done = subprocess.run(
        [CHROMIUM, *options, "--virtual-time-budget=20000", path.as_uri()], capture_output=True, text=True, timeout=120
    )
    result = json.loads(html.unescape(re.search(r"<body>(\{\"errors.*)</body>", done.stdout, re.S)[1]))
    assert result["errors"] == []
    return result["found"]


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


@needs_browser
def test_precision_collapses_while_the_roc_curve_stays(scoresweep):
    page, report = save(scoresweep, "eval", scored(["s"]), "--score", "s", "--at", "fpr=0.05", "--hull")
    body = """const cells = () => texts("#tp, #fn, #fp, #tn, #precision");
        const look = () => ({ cells: cells(), roc: JSON.stringify($("roc").data[1]) });
        const observed = look();
        await move("prevalence", 6);
        await move("volume", 13);
        const rare = { ...look(), sliders: texts("output").slice(1) };
        await move("threshold", 0);
        return { observed, rare, none: look() };"""
    found = in_browser(scoresweep, page, body)
    point = report["points"][0]
    assert found["observed"]["cells"][:4] == [f"{point[cell]:,}" for cell in ("tp", "fn", "fp", "tn")]
    assert found["rare"]["sliders"] == ["0.1%", "1,000,000"]
    tp, fp = 1000 * point["recall"], 999_000 * point["fpr"]
    assert found["rare"]["cells"][2::2] == [f"{fp:,.0f}", f"{100 * tp / (tp + fp):.3g}%"]
    assert found["rare"]["roc"] == found["observed"]["roc"]
    assert found["none"]["cells"] == ["0", "1,000", "0", "999,000", "n/a"]


@needs_browser
def test_markup_in_names_stays_text(scoresweep):
    columns = scored(MARKUP) | {"part": np.resize(MARKUP, 4000)}
    options = [word for name in MARKUP for word in ("--score", name)] + ["--by", "part", "--calibration"]
    page, _ = save(scoresweep, "eval", columns, *options, "--baseline", MARKUP[0], "--bootstrap", 20)
    body = """Plotly.Fx.hover("slices", [{ curveNumber: 2, pointNumber: 0 }]);
        await settle();
        return { legend: texts("#roc .legendtext"), ticks: texts("#slices .ytick"), hover: texts(".hovertext")[0],
                 menu: texts("#toolbar option"), images: document.images.length, charts: texts(".chart h2") };"""
    found = in_browser(scoresweep, page, body)
    assert found["legend"] == found["menu"] == MARKUP[::-1]
    assert "part=<b>&amp;</b>" in found["ticks"]
    assert any(found["hover"].startswith(f"part={name}: ") for name in MARKUP)
    assert found["images"] == 0
    assert found["charts"][3:] == ["Reliability", "Weakest slices", f"Against {MARKUP[0]}", "Intervals"]


@needs_browser
def test_five_hundred_checkpoints_on_a_phone(scoresweep):
    columns = scored([f"step_{50 * step}" for step in range(500)], 2000) | {"part": np.arange(2000) % 40}
    page, report = save(scoresweep, "eval", columns, "--score", "step_*", "--by", "part", "--bins", 100, "--hull")
    assert len(page.encode()) < 10e6
    body = """const { scrollWidth, clientWidth } = document.documentElement;
        const series = $("series").data.find((line) => line.name === "roc_auc");
        return { overflow: scrollWidth - clientWidth, series };"""
    found = in_browser(scoresweep, page, body, width=500)
    assert found["overflow"] == 0
    overall = {row["model"]: row["roc_auc"] for row in report["summary"] if not row["slice"]}
    assert found["series"]["x"] == list(range(0, 25_000, 50))
    assert found["series"]["y"] == [overall[f"step_{step}"] for step in found["series"]["x"]]


@needs_browser
@pytest.mark.parametrize(
    ("y", "s", "charts"), [([0, 0], [0.1, 0.2], 0), ([0, 1], [0.5, 0.5], 3), ([0, 1, 1], [-np.inf, 0, np.inf], 3)]
)
def test_degenerate_inputs(scoresweep, y, s, charts):
    page, _ = save(scoresweep, "eval", {"y": y, "s": s}, "--score", "s", "--at", "top=1", "--at", "max-f1", "--hull")
    assert in_browser(scoresweep, page, 'return texts(".main-svg .xtitle").length;') == charts


@needs_browser
def test_classes(scoresweep):
    a, b, c = MARKUP
    page, _ = save(scoresweep, "classes", {"y": [a, a, a, a, b, b, c], "p": [a, a, a, b, b, b, a]}, "--pred", "p")
    body = """return { names: texts("#confusion .ytick"), shares: $("confusion").data[0].z,
        bars: texts("#classes .ytick") };"""
    found = in_browser(scoresweep, page, body)
    shares = {
        actual: dict(zip(found["names"], row, strict=True))
        for actual, row in zip(found["names"], found["shares"], strict=True)
    }
    assert shares == {a: {a: 0.75, b: 0.25, c: 0}, b: {a: 0, b: 1, c: 0}, c: {a: 1, b: 0, c: 0}}
    assert found["bars"] == [c, a, b]


def test_many_classes_keep_their_commonest_confusion(scoresweep):
    y = np.concatenate([np.arange(5000), [4321] * 9])
    page, _ = save(
        scoresweep, "classes", {"y": y, "p": np.concatenate([(y[:5000] + 1) % 5000, [77] * 9])}, "--pred", "p"
    )
    assert data_of(page)["models"][0]["confusion"]["names"][:2] == ["4321", "77"]
    assert len(page.encode()) < 6e6
