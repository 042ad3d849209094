// The sliders, and the charts that follow them. A point is a real threshold with its exact recall and FPR.
const NOTHING = { flags: "nothing", recall: 0, fpr: 0 };
const EVERYTHING = { flags: "everything", recall: 1, fpr: 1 };
const DAILY = data.daily ? " a day" : "";
const inOrder = (a, b) => a.recall - b.recall || a.fpr - b.fpr;
const precisionOf = ({ recall, fpr }, prevalence) =>
  (recall * prevalence) / (recall * prevalence + fpr * (1 - prevalence));

/** 1, 2, 5, 10, … between two powers of ten, with the further values that must be among them. */
function ladder(lowest, highest, further) {
  const powers = Array.from({ length: highest - lowest + 1 }, (_, step) => lowest + step);
  const round = powers.flatMap((power) => [1, 2, 5].map((digit) => Number(`${digit}e${power}`)));
  return [...new Set([...round, ...further])].sort((a, b) => a - b);
}

/** Where the threshold slider can rest. A top= rule may cut a tie, which no threshold does. */
function stopsOf(model) {
  const chosen = model.points.filter((point) => !point.rule.startsWith("top="));
  const all = [...chosen, NOTHING, ...model.curve, EVERYTHING].sort(inOrder);
  return all.filter((point, place) => place === 0 || inOrder(all[place - 1], point) !== 0);
}

/** A straight ROC segment bends on a PR chart and on a logarithmic axis, so a long one is drawn in parts. */
function traced(corners) {
  const shares = [1e-6, 1e-4, 0.001, 0.003, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8];
  return corners.flatMap((to, place) => {
    const from = corners[place - 1] ?? to;
    const between = (share) => ({
      recall: from.recall + share * (to.recall - from.recall),
      fpr: from.fpr + share * (to.fpr - from.fpr),
    });
    return [...(to.recall - from.recall > 0.01 ? shares.map(between) : []), to];
  });
}

class Explorer {
  constructor() {
    const { prevalences, volumes, cost } = data;
    this.prevalences = ladder(-5, -1, [0.3, 0.4, 0.6, 0.7, 0.8, 0.9, ...prevalences]);
    this.volumes = ladder(2, 9, volumes);
    Object.assign(this, { prevalence: prevalences[0], volume: volumes[0], cost, logarithmic: false });
    const set = (name, stops) => (stop) => {
      this[name] = stops()[stop];
      this.show();
    };
    this.thresholdSlider = slider(
      "threshold",
      "flag",
      set("point", () => this.stops),
    );
    this.rules = byId("sliders").appendChild(element("div", { className: "controls" }));
    this.prevalenceSlider = slider(
      "prevalence",
      "share of positives",
      set("prevalence", () => this.prevalences),
    );
    this.volumeSlider = slider(
      "volume",
      `rows${DAILY}`,
      set("volume", () => this.volumes),
    );
    this.addCharts();
    byId("period").textContent = DAILY;
    byId("ranges").textContent =
      `This threshold flags under ${data.resolving_false_alarms} test negatives, so these are 95% ranges.`;
    byId("cost").parentNode.hidden = !cost;
    byId("explorer").hidden = false;
  }

  addCharts() {
    const scale = element("input", { id: "logarithmic", type: "checkbox" });
    scale.onchange = () => {
      this.logarithmic = scale.checked;
      this.drawRoc();
    };
    const price = (kind, title) => {
      const input = element("input", { type: "number", min: 0, step: "any", value: this.cost[kind] });
      input.oninput = () => {
        this.cost[kind] = Math.max(input.valueAsNumber || 0, 0);
        this.show();
      };
      return element("label", {}, `${title} `, input);
    };
    this.roc = new Chart("roc", "ROC curve", { controls: [element("label", {}, scale, " log FPR")] });
    this.pr = new Chart("pr", "Precision and recall");
    if (this.cost) this.costs = new Chart("costs", "Cost", { controls: [price("fn", "miss"), price("fp", "alarm")] });
  }

  choose(model) {
    if (model === this.model) return this.show();
    this.model = model;
    this.stops = stopsOf(model);
    const stopAt = (point) => this.stops.find((stop) => inOrder(stop, point) >= 0);
    this.point = stopAt(model.points[data.rule] ?? { recall: 0.5, fpr: 0 });
    const button = (point) => {
      const onclick = () => {
        this.point = stopAt(point);
        this.show();
      };
      return element("button", { onclick }, point.rule);
    };
    this.rules.replaceChildren(...model.points.map(button));
    this.show();
  }

  outcome(point) {
    const positives = this.volume * this.prevalence;
    const negatives = this.volume * (1 - this.prevalence);
    const [tp, fp] = [point.recall * positives, point.fpr * negatives];
    const [fn, tn] = [positives - tp, negatives - fp];
    return { tp, fp, fn, tn, ...(this.cost && { cost: fn * this.cost.fn + fp * this.cost.fp }) };
  }

  /** A figure of a point. Away from what was observed, one that is unresolved reads as its range. */
  shown(point, figure, format) {
    const value = figure(point);
    const observed = this.prevalence === data.prevalences.at(-1) && this.volume === data.volumes.at(-1);
    if (observed || !point.shifts) return format(value);
    const [oneMore, ...limits] = point.shifts.map((fpr) => figure({ ...point, fpr }));
    if (!(Math.abs(oneMore - value) * data.resolving_false_alarms > value)) return format(value);
    return `${format(Math.min(...limits))} to ${format(Math.max(...limits))}`;
  }

  show() {
    const { point, stops, prevalence, prevalences, volume, volumes } = this;
    const observed = (value, typed) => (value === typed.at(-1) ? ", as observed" : "");
    this.thresholdSlider(stops.indexOf(point), stops.length, point.flags);
    this.prevalenceSlider(
      prevalences.indexOf(prevalence),
      prevalences.length,
      percent(prevalence) + observed(prevalence, data.prevalences),
    );
    this.volumeSlider(volumes.indexOf(volume), volumes.length, amount(volume) + observed(volume, data.volumes));
    this.model.points.forEach(
      (chosen, place) => (this.rules.children[place].ariaPressed = inOrder(chosen, point) === 0),
    );
    for (const id of Object.keys(this.outcome(point)))
      byId(id).textContent = this.shown(point, (at) => this.outcome(at)[id], amount);
    const rates = { precision: (at) => precisionOf(at, prevalence), recall: (at) => at.recall, fpr: (at) => at.fpr };
    for (const [id, rate] of Object.entries(rates)) byId(id).textContent = this.shown(point, rate, percent);
    byId("ranges").hidden = this.shown(point, rates.fpr, percent) === percent(point.fpr);

    // A drag sends more events than can be drawn.
    clearTimeout(this.drawing);
    this.drawing = setTimeout(() => {
      this.drawRoc();
      this.drawPr();
      if (this.cost) this.drawCosts();
    });
  }

  /** The curves, the hull, the rules' points and the slider's. `place` gives a point's two coordinates. */
  traces(place, { between = true } = {}) {
    const describe = (point) =>
      `${point.rule ? `${point.rule}: ` : ""}flag ${point.flags}, recall ${percent(point.recall)}, ` +
      `FPR ${this.shown(point, (at) => at.fpr, percent)}, ` +
      `precision ${this.shown(point, (at) => precisionOf(at, this.prevalence), percent)}`;
    const at = (points) => ({ x: points.map((point) => place(point)[0]), y: points.map((point) => place(point)[1]) });
    const path = (points, line) => ({
      ...at(between ? traced(points) : points),
      mode: "lines",
      hoverinfo: "skip",
      line,
    });
    const dots = (points, marker) => ({
      ...at(points),
      ...hovers(points.map(describe)),
      mode: "markers",
      marker,
    });
    const cornersOf = (model) => [
      NOTHING,
      ...model.curve.flatMap((point) => (between ? [point.above, point] : point)),
      EVERYTHING,
    ];
    const hull = { color: theme("ink"), width: 1, dash: "dash" };
    return [
      ...contenders(this.model).map(({ model, line }) => path(cornersOf(model), line)),
      ...(between && this.model.hull ? [path(this.model.hull, hull)] : []),
      dots(this.stops, { opacity: 0, color: theme("ink") }),
      dots(this.model.points, {
        symbol: "diamond",
        size: 8,
        color: theme("card"),
        line: { color: theme("ink"), width: 1.5 },
      }),
      dots([this.point], { size: 11, color: theme("ink"), line: { color: theme("card"), width: 2 } }),
    ];
  }

  drawRoc() {
    const chance = traced([NOTHING, EVERYTHING]).map((point) => point.fpr);
    const least = Math.min(this.stops.find((point) => point.fpr > 0).fpr, 0.01);
    const logarithmic = {
      type: "log",
      range: [Math.log10(least) - 0.1, 0.05],
      dtick: Math.ceil(-Math.log10(least) / 4),
      ...(least < 1e-6 ? { tickformat: "", exponentformat: "power", minexponent: 0 } : { tickformat: "~p" }),
    };
    this.roc.draw([guide(chance, chance), ...this.traces((point) => [point.fpr, point.recall])], {
      x: { ...shareAxis("false positive rate"), ...(this.logarithmic ? logarithmic : { type: "linear" }) },
      y: shareAxis("recall"),
      caption:
        "The share of positives does not change it. Diamonds mark the rules, and the dotted line is chance." +
        (this.model.hull ? " The dashed line is the hull." : ""),
    });
  }

  drawPr() {
    const { prevalence } = this;
    const traces = this.traces((point) => [point.recall, precisionOf(point, prevalence)]);
    this.pr.draw([guide([0, 1], [prevalence, prevalence]), ...traces], {
      x: shareAxis("recall"),
      y: shareAxis("precision"),
      caption: `With ${percent(prevalence)} of rows positive. Curves are drawn to within ${percent(data.recall_error)} of recall.`,
    });
  }

  drawCosts() {
    const { cost } = this.outcome(NOTHING);
    const thresholdOf = (point) => (Number.isFinite(point.threshold) ? point.threshold : null);
    const traces = this.traces((point) => [thresholdOf(point), this.outcome(point).cost], { between: false });
    const most = 1.3 * Math.max(Math.min(cost, this.outcome(EVERYTHING).cost), this.outcome(this.point).cost);
    this.costs.draw(traces, {
      x: { title: "threshold" },
      y: { title: `cost${DAILY}`, range: [0, most || 1] },
      caption: `At those prices of a miss and a false alarm. Flagging nothing costs ${amount(cost)}.`,
    });
  }
}
