// The charts of `monitor`: each metric's trend in a chosen slice, and a heat map of all slices by period.
const TRENDS = [
  { metric: "flag_rate", title: "Flag rate", share: true, wide: true },
  { metric: "recall", title: "Recall", share: true },
  { metric: "precision", title: "Precision", share: true },
  { metric: "fpr", title: "False positive rate", share: true },
  { metric: "roc_auc", title: "ROC-AUC" },
  { metric: "psi", title: "Drift of the scores (PSI)" },
  { metric: "rows", title: "Rows", changes: "traffic_share" },
  { metric: "missing_share", title: "Missing scores", share: true },
];

/** Periods go by their place, since Plotly would read some of their names as numbers or dates. */
function periodsAxis(wide) {
  const every = Math.ceil(data.periods.length / (wide && innerWidth >= 500 ? 5 : 3));
  const places = data.periods.map((_, place) => place).filter((place) => place % every === 0);
  return {
    tickvals: places,
    ticktext: places.map((place) => tick(data.periods[place])),
    range: [-0.5, data.periods.length - 0.5],
    showgrid: false,
  };
}

function drawTrend(chart, slice, { metric, share, wide, changes = metric }) {
  const { value, low = [], high = [] } = slice.metrics[metric];
  const show = share ? percent : figure;
  const limits = (place) => (low[place] == null ? "" : ` (${show(low[place])} to ${show(high[place])})`);
  const places = value.map((_, place) => place);
  const bars = {
    x: places.flatMap((place) => [place, place, null]),
    y: places.flatMap((place) => [low[place], high[place], null]),
    mode: "lines",
    line: { color: theme("accent"), width: 4 },
    opacity: 0.3,
    hoverinfo: "skip",
  };
  const line = {
    x: places,
    y: value,
    mode: places.length > 60 ? "lines" : "lines+markers",
    line: { color: theme("accent"), width: 1.5 },
    ...hovers(places.map((place) => `${data.periods[place]}: ${show(value[place])}${limits(place)}`)),
  };
  const marks = slice.changes.filter((change) => change.metric === changes && change.place >= 0);
  const mark = ({ place }) => ({
    type: "line",
    x0: place - 0.5,
    x1: place - 0.5,
    yref: "paper",
    y0: 0,
    y1: 1,
    line: { color: theme("alarm"), width: 2 },
  });
  const remarks = [
    `In ${slice.name}.`,
    low.some((limit) => limit != null) ? "The bars are intervals." : "",
    marks.length > 0 ? "An upright line marks the start of a change." : "",
  ];
  chart.draw([bars, line], {
    x: periodsAxis(wide),
    y: { rangemode: metric === "roc_auc" ? "normal" : "tozero", tickformat: share ? ".3~%" : "" },
    shapes: marks.map(mark),
    height: 240,
    caption: remarks.join(" "),
  });
}

function trendCharts() {
  if (!data.periods) return;
  const hasValues = ({ metric }) => data.models.some((model) => model.trends[0].metrics[metric]?.value.some(Boolean));
  const holder = element("span", {});
  const trends = TRENDS.filter((trend, place) => place === 0 || hasValues(trend));
  const charts = trends.map(
    ({ metric, title, wide }, place) =>
      new Chart(`trend-${metric}`, title, { wide, controls: place === 0 ? [holder] : [] }),
  );
  let chosen;
  return (model) => {
    const slices = model.trends;
    const draw = (place) => {
      chosen = slices[place].name;
      charts.forEach((chart, at) => drawTrend(chart, slices[place], trends[at]));
    };
    const names = slices.map((slice) => slice.name);
    // The slice of the strongest change comes right after all rows, and is shown first.
    const first = names.includes(chosen) ? names.indexOf(chosen) : slices[1]?.changes.length ? 1 : 0;
    holder.replaceChildren(menu("in", names, draw));
    holder.querySelector("select").selectedIndex = first;
    draw(first);
  };
}

function heatMapChart() {
  if (!data.periods || data.slice_count === 0) return;
  const chart = new Chart("heat", "Flag rate by slice and period", { wide: true });
  return ({ trends: slices }) => {
    const ratios = slices.map((slice) => slice.metrics.flag_rate_ratio.value.map((ratio) => ratio === "inf" ? Infinity : ratio));
    const describe = (slice, row) => (period, place) =>
      literal(`${slice.name}, ${period}: ${percent(slice.metrics.flag_rate.value[place])}, ${figure(ratios[row][place])}x`);
    const heat = {
      type: "heatmap",
      z: ratios.map((row) => row.map((ratio) => (ratio == null ? null : Math.max(-2, Math.min(2, Math.log2(ratio)))))),
      zmin: -2,
      zmax: 2,
      xgap: data.periods.length > 60 ? 0 : 1,
      ygap: 1,
      hovertext: slices.map((slice, row) => data.periods.map(describe(slice, row))),
      hoverinfo: "text",
      colorscale: [
        [0, theme("accent")],
        [0.5, palette("heat")[0]],
        [1, theme("alarm")],
      ],
      colorbar: { thickness: 8, outlinewidth: 0, tickvals: [-2, -1, 0, 1, 2], ticktext: ["¼", "½", "1", "2", "4"] },
    };
    const starts = slices.flatMap((slice, row) =>
      slice.changes.filter((change) => change.metric === "flag_rate").map(({ place }) => [place, row]),
    );
    const marks = {
      x: starts.map(([place]) => place),
      y: starts.map(([, row]) => row),
      mode: "markers",
      marker: { symbol: "triangle-right", color: theme("ink"), size: 8 },
      hoverinfo: "skip",
    };
    chart.draw([heat, marks], {
      x: periodsAxis(true),
      y: namesAxis(slices.map((slice) => slice.name)),
      height: Math.max(tall(slices.length, 18), 200),
      caption: `Each cell is a multiple of the slice's own rate in the reference. A triangle starts a change. ${cut(slices.length - 1, data.slice_count, "slices: those that changed, and the largest")}`,
    });
  };
}
