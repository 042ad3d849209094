// The other charts. Each adds itself if the report has its table, and returns what draws it for a chosen model.
const figure = (value) =>
  Number.isFinite(value) ? value.toLocaleString("en", { maximumSignificantDigits: 4 }) : (value ?? "n/a");
const tall = (rows, each = 22) => 70 + each * Math.max(rows, 3);
const cut = (shown, count, noun) => (shown < count ? `These are ${amount(shown)} of ${amount(count)} ${noun}.` : "");

/** One for all the charts that show several models. */
function legend() {
  if (data.models.length === 1 || !(data.models[0].curve || data.models[0].reliability)) return;
  const rank = ({ model }) => data.models.indexOf(model);
  return (chosen) => {
    const entry = ({ model, line }) =>
      element("span", { className: model === chosen ? "chosen" : "", style: `--mark: ${line.color}` }, model.name);
    const drawn = contenders(chosen).sort((a, b) => rank(a) - rank(b));
    byId("legend").replaceChildren(...drawn.map(entry));
  };
}

function seriesChart() {
  if (!data.series) return;
  const { pattern, steps, metrics } = data.series;
  const trace = ({ name, values }, place) => ({
    name,
    x: steps,
    y: values,
    mode: steps.length > 60 ? "lines" : "lines+markers",
    line: { color: theme(place === 0 ? "ink" : "muted"), width: 1.5, dash: place === 0 ? "solid" : "dot" },
  });
  const chart = new Chart("series", "Checkpoints", { wide: true });
  return ({ name, step }) =>
    chart.draw(metrics.map(trace), {
      x: { title: tick(pattern) },
      shapes: [{ type: "line", x0: step, x1: step, yref: "paper", y0: 0, y1: 1, line: { color: theme("accent") } }],
      hovermode: "x",
      showlegend: true,
      caption: `The upright line is ${name}.`,
    });
}

function reliabilityChart() {
  if (!data.models[0].reliability) return;
  const chart = new Chart("reliability", "Reliability");
  const describe = (bin) =>
    `${amount(bin.weight)} rows: predicted ${percent(bin.mean_score)}, observed ${percent(bin.positive_rate)}`;
  const trace = ({ model: { reliability: bins }, line }) => {
    const heaviest = Math.max(...bins.map((bin) => bin.weight));
    return {
      x: bins.map((bin) => bin.mean_score),
      y: bins.map((bin) => bin.positive_rate),
      mode: "lines+markers",
      marker: { size: bins.map((bin) => 4 + 9 * Math.sqrt(bin.weight / heaviest)), opacity: 1 },
      cliponaxis: false,
      ...hovers(bins.map(describe)),
      line,
    };
  };
  return (model) =>
    chart.draw([guide([0, 1], [0, 1]), ...contenders(model).map(trace)], {
      x: shareAxis("predicted"),
      y: shareAxis("observed"),
      caption: "Points below the dotted line predict too much. Larger points hold more rows.",
    });
}

/** A dot for each row's `value`, with its interval if it has one, and a line at `reference`. */
function drawDots(chart, rows, { title, reference, caption, least = 0, share = false }) {
  const show = share ? percent : figure;
  const describe = (row) =>
    `${row.name}: ${show(row.value)}${row.low == null ? "" : ` (${show(row.low)} to ${show(row.high)})`}${row.remark ?? ""}`;
  const bars = {
    x: rows.flatMap((row) => [row.low, row.high, null]),
    y: rows.flatMap((_, place) => [place, place, null]),
    mode: "lines+markers",
    marker: { symbol: "line-ns-open", color: theme("accent") },
    line: { color: theme("accent"), width: 2 },
    hoverinfo: "skip",
  };
  const dots = {
    x: rows.map((row) => row.value),
    y: rows.map((_, place) => place),
    mode: "markers",
    marker: { color: theme("accent"), size: 9 },
    ...hovers(rows.map(describe)),
  };
  chart.draw([guide([reference, reference], [-1, rows.length]), bars, dots], {
    x: { title, type: "linear", tickformat: share ? ".3~%" : "" },
    y: { ...namesAxis(rows.map((row) => row.name)), showgrid: true },
    height: Math.max(tall(rows.length), least),
    caption,
  });
}

/** Models side by side in one metric; or, where only one has this table, its metrics. */
function estimatesChart(table, title, options) {
  const models = data.models.filter((model) => model[table]?.length).slice(0, 20);
  if (models.length === 0) return;
  const metrics = models[0][table].map((row) => row.metric);
  let chosen = 0;
  const draw = (metric = chosen) => {
    chosen = metric;
    const rowOf = (model) => ({ name: model.name, ...model[table].find((row) => row.metric === metrics[chosen]) });
    const ownRows = () => models[0][table].filter((row) => row.is_rate).map((row) => ({ name: row.metric, ...row }));
    const several = models.length > 1;
    drawDots(chart, several ? models.map(rowOf) : ownRows(), {
      title: tick(several ? metrics[chosen] : models[0].name),
      ...options,
    });
  };
  const chart = new Chart(table, title, { controls: models.length > 1 ? [menu("in", metrics, draw)] : [] });
  return () => draw();
}

const intervalsChart = () =>
  estimatesChart("intervals", "Intervals", { caption: "The bars show how far another sample could move each value." });
const comparisonsChart = () =>
  estimatesChart("comparisons", `Against ${data.baseline}`, {
    reference: 0,
    caption: "Each model less the baseline. A bar that crosses zero is no clear difference.",
  });

function sliceCharts() {
  if (data.slice_count === 0 || !data.models[0].slices) return;
  const charts = data.models[0].slices.map(
    ({ metric }, place) => new Chart(`slices-${place}`, `Worst slices: ${metric}`, { wide: true }),
  );
  return (model) =>
    model.slices.forEach(({ metric, rule, overall, rows }, place) =>
      drawDots(
        charts[place],
        rows.map((row) => ({ ...row, remark: `, ${amount(row.rows)} rows` })),
        {
          title: rule ? `${metric} under the rule ${tick(rule)}` : metric,
          share: Boolean(rule),
          least: 240,
          reference: overall,
          caption: `The dotted line is all rows. ${cut(rows.length, data.slice_count, "slices")}`,
        },
      ),
    );
}

function confusionChart() {
  if (!data.models[0].confusion) return;
  const chart = new Chart("confusion", "Confusion", { wide: true });
  const briefly = (share) =>
    share < 0.01 ? "<1%" : share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
  return ({ confusion: { names, cells }, class_count: count }) => {
    const grid = (blank) => names.map(() => names.map(() => blank));
    const [z, text, hovertext] = [grid(0), grid(""), grid("")];
    for (const { actual, predicted, count, share_of_actual: share } of cells) {
      z[actual][predicted] = share;
      text[actual][predicted] = literal(briefly(share));
      hovertext[actual][predicted] = literal(
        `${names[actual]} taken for ${names[predicted]}: ${amount(count)} (${percent(share)})`,
      );
    }
    const labelled = names.length <= 8;
    const heat = {
      type: "heatmap",
      z,
      zmin: 0,
      zmax: 1,
      xgap: 2,
      ygap: 2,
      text,
      hovertext,
      hoverinfo: "text",
      texttemplate: labelled ? "%{text}" : "",
      colorscale: [0, 0.1, 0.4, 1].map((share, place) => [share, palette("heat")[place]]),
      showscale: !labelled,
      colorbar: { thickness: 8, outlinewidth: 0, tickformat: ".0%" },
    };
    chart.draw([heat], {
      x: {
        ...namesAxis(names),
        title: "predicted, in the same order",
        range: [-0.5, names.length - 0.5],
        autotickangles: [0, -90],
        showticklabels: innerWidth > 25 * names.length,
      },
      y: { ...namesAxis(names), title: "actual" },
      height: Math.max(tall(names.length), 340),
      caption: `As a share of the actual class. ${cut(names.length, count, "classes, those confused most often")}`,
    });
  };
}

function classesChart() {
  if (!data.models[0].classes) return;
  const chart = new Chart("classes", "Classes, weakest first", { wide: true });
  return ({ classes, class_count: count }) => {
    const bars = (rate, place) => ({
      name: rate,
      marker: { color: theme(place === 0 ? "ink" : "faint") }, // the colours stand for models
      type: "bar",
      orientation: "h",
      x: classes.map((row) => row[rate]),
      y: classes.map((_, place) => place),
      ...hovers(classes.map((row) => `${row.class}: ${rate} ${percent(row[rate])}, support ${amount(row.support)}`)),
    });
    chart.draw(["recall", "precision"].map(bars), {
      x: { ...shareAxis(), range: [0, 1.02] },
      y: namesAxis(classes.map((row) => row.class)),
      height: Math.max(tall(classes.length), 340),
      bargap: 0.3,
      showlegend: true,
      caption: `In order of F1. ${cut(classes.length, count, "classes")}`,
    });
  };
}

function explorerCharts() {
  if (!data.models[0].curve) return;
  const explorer = new Explorer();
  return (model) => explorer.choose(model);
}

const charts = [
  legend,
  trendCharts,
  heatMapChart,
  explorerCharts,
  confusionChart,
  classesChart,
  seriesChart,
  reliabilityChart,
  comparisonsChart,
  intervalsChart,
  sliceCharts,
];
const followers = charts.map((add) => add()).filter(Boolean);
let shown = data.models[0];
const draw = () => followers.forEach((follow) => follow(shown));
function choose(rank) {
  shown = data.models[rank];
  draw();
}
if (data.models.length > 1) {
  const names = data.models.map((model) => model.name);
  const remark = element(
    "span",
    { className: "aside" },
    `${data.periods ? "" : "Best first. "}${cut(names.length, data.model_count, "models")}`,
  );
  byId("toolbar").append(menu("Model", names, choose), remark);
}
matchMedia("(prefers-color-scheme: dark)").onchange = draw;
draw();
