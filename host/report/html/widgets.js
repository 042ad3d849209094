// Controls, figures and the frame of a chart. The page joins its scripts into one module, with this one first.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const palette = (name) => theme(name).trim().split(" ");

const digits = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
const amount = (count) => (count < 100 ? digits(count) : Math.round(count).toLocaleString("en"));

function percent(share) {
  if (!Number.isFinite(share)) return "n/a";
  // Short of all must not read as all.
  const places = share > 0.999 && share < 1 ? 1 - Math.floor(Math.log10(1 - share)) : 3;
  return share.toLocaleString("en", { style: "percent", maximumSignificantDigits: places });
}

/** Plotly reads tags in labels and hovers, so every name goes through this. */
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** For an axis, where a long name would crowd out the chart. Names tend to differ at their ends. */
function tick(text) {
  const letters = [...text];
  const half = innerWidth < 500 ? 11 : 15;
  if (letters.length > 2 * half + 1) letters.splice(half, letters.length - 2 * half, "…");
  return literal(letters.join(""));
}

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function menu(title, choices, onChoice) {
  const select = element("select", {}, ...choices.map((choice) => element("option", {}, choice)));
  select.onchange = () => onChoice(select.selectedIndex);
  return element("label", { hidden: choices.length < 2 }, `${title} `, select);
}

/** Adds a slider over a list of stops, and returns the function that shows it at one of them. */
function slider(id, title, onMove) {
  const input = element("input", { id, type: "range", oninput: () => onMove(input.valueAsNumber) });
  const output = element("output", {});
  byId("sliders").append(element("label", { className: "slider", htmlFor: id }, title, output, input));
  return (stop, stops, text) => {
    Object.assign(input, { max: stops - 1, value: stop, ariaValueText: text });
    output.value = text;
  };
}

class Chart {
  constructor(id, title, { wide = false, controls = [] } = {}) {
    this.plot = element("div", { id, role: "img", ariaLabel: title });
    this.caption = element("p", { className: "aside" });
    const head = element("div", { className: "controls" }, element("h2", {}, title), ...controls);
    byId("charts").append(
      element("section", { className: `card chart ${wide ? "wide" : ""}` }, head, this.plot, this.caption),
    );
    // Cards share a row, so one's width changes when the next is added.
    new ResizeObserver(() => this.plot.layout && Plotly.Plots.resize(this.plot)).observe(this.plot);
  }

  draw(traces, { x = {}, y = {}, caption = "", height = 300, ...layout }) {
    const axis = ({ title, ...own }) => ({
      title: { text: title, standoff: 8 },
      gridcolor: theme("line"),
      zeroline: false,
      ticks: "",
      ticklabelstandoff: 4,
      automargin: true,
      fixedrange: true, // so that a finger on a chart scrolls the page
      ...own,
    });
    this.caption.textContent = caption;
    this.plot.style.height = `${height}px`;
    const frame = {
      margin: { l: 8, r: 14, t: 8, b: 8 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: theme("muted") },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      colorway: palette("series"),
      dragmode: false,
      showlegend: false,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      xaxis: axis(x),
      yaxis: axis(y),
    };
    Plotly.react(this.plot, traces, { ...frame, ...layout }, { displayModeBar: false });
  }
}

const shareAxis = (title) => ({ title, range: [-0.01, 1.02], tickformat: ".0%" });
/** Crossed slices differ in their values, so where room is short they go without the names of their columns. */
const valuesOf = (name) =>
  name.length > (innerWidth < 500 ? 16 : 30) && /=.*, .*=/.test(name) ? name.replace(/(^|, )[^=,]+=/g, "$1") : name;
const namesAxis = (names) => ({
  tickvals: names.map((_, place) => place),
  ticktext: names.map(valuesOf).map(tick),
  range: [names.length - 0.5, -0.5],
  showgrid: false,
  ticklabeloverflow: "allow",
});
const guide = (x, y) => ({
  x,
  y,
  mode: "lines",
  line: { color: theme("muted"), width: 1, dash: "dot" },
  hoverinfo: "skip",
});
const hovers = (texts) => ({ hovertext: texts.map(literal), hoverinfo: "text" });

/** The chosen model last, so that it is drawn on top, behind it the best others. Each keeps its colour. */
function contenders(chosen) {
  const colours = palette("series");
  const leaders = data.models.slice(0, colours.length - 1);
  return [...leaders.filter((model) => model !== chosen), chosen].map((model) => ({
    model,
    line: { color: colours.at(leaders.indexOf(model)), width: model === chosen ? 2.5 : 1.25 },
  }));
}
