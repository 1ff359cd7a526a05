// Event time against arrival and, below it, each record's distance from its watermark.

const PLOT = {left: 104, right: 28, top: 8, bottom: 24};
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600,
                    43200, 86400].map((seconds) => seconds * SECOND);

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => digit * power).find((step) => step >= least);
}

function timeStep(least) {
  if (least < SECOND) {
    return roundStep(least);
  }
  return TIME_STEPS.find((step) => step >= least) ?? DAY * roundStep(least / DAY);
}

function multiples(step, low, high, offset = 0) {
  const first = Math.ceil((low - offset) / step);
  const length = Math.floor((high - offset) / step) - first + 1;
  return Array.from({length}, (_, i) => offset + (first + i) * step);
}

// A few wild values are left to the edge, or they would flatten the rest.
function rangeOf(values) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const wild = Math.floor(sorted.length / 200);
  let [low, high] = sorted.length ? [sorted[0], sorted.at(-1)] : [0, 0];
  if (wild && high - low > 20 * (sorted.at(-1 - wild) - sorted[wild])) {
    [low, high] = [sorted[wild], sorted.at(-1 - wild)];
  }
  const margin = high > low ? Math.max((high - low) / 16, Math.abs(high) * 1e-12) : SECOND;
  return [low - margin, high + margin];
}

// A pair of axes in an svg element.
class Plot {
  constructor(node, height, xRange, yRange) {
    Object.assign(this, {node, xRange, yRange});
    this.right = node.clientWidth - PLOT.right;
    this.bottom = height - PLOT.bottom;
    fill(node, {height}, []).replaceChildren();
  }

  x(value) {
    const share = (value - this.xRange[0]) / (this.xRange[1] - this.xRange[0]);
    return Number((PLOT.left + clamp(share, 0, 1) * (this.right - PLOT.left)).toFixed(1));
  }

  y(value) {
    const share = (value - this.yRange[0]) / (this.yRange[1] - this.yRange[0]);
    return Number((this.bottom - clamp(share, 0, 1) * (this.bottom - PLOT.top)).toFixed(1));
  }

  valueAt(clientX) {
    const pixel = clientX - this.node.getBoundingClientRect().left;
    const share = clamp((pixel - PLOT.left) / (this.right - PLOT.left), 0, 1);
    return this.xRange[0] + share * (this.xRange[1] - this.xRange[0]);
  }

  add(tag, attributes, ...children) {
    return this.node.appendChild(svg(tag, attributes, ...children));
  }

  rule(value, classes) {
    this.add("path", {d: `M${PLOT.left},${this.y(value)}H${this.right}`, class: classes});
  }

  steps(curve, attributes) {
    let d = "";
    const first = Math.max(countUpTo(curve, (step) => step.x, this.xRange[0]) - 1, 0);
    const shown = curve.slice(first, countUpTo(curve, (step) => step.x, this.xRange[1]));
    for (const {x, watermark} of shown) {
      d += d ? `H${this.x(x)}` : `M${this.x(x)},${this.y(watermark)}`;
      d += watermark < Infinity ? `V${this.y(watermark)}` : "";
    }
    if (d) {
      this.add("path", {d: shown.at(-1).watermark < Infinity ? `${d}H${this.right}` : d,
                        ...attributes});
    }
  }
}

class Chart {
  constructor(model, goTo) {
    Object.assign(this, {model, goTo, plots: []});
    this.whole = model.bySteps ? [0.5, model.length + 0.5] : [0, model.length * 1.01];
    this.range = this.whole;
    byId("margins").hidden = model.bySteps || !model.points.some((p) => p.watermark > -Infinity);
    byId("unzoom").onclick = () => this.zoom(this.whole);
    this.listen(byId("chart"), 0);
    this.listen(byId("margin-chart"), 1);
    this.drawLegend();
    this.draw();
  }

  drawLegend() {
    const entry = (swatch, text) => html("li", {}, html("i", swatch), text);
    const {orderedSplits, window} = this.model;
    byId("legend").append(
      ...orderedSplits.slice(0, 8).map((split) => entry(
        {class: "swatch dot", style: `background:${split.colour}`}, shorten(split.label, 32))),
      html("li", {class: "faint"}, "dots are records, lines watermarks"),
      entry({class: "swatch of-minimum"}, "minimum"),
      window?.windows === "fixed" ? entry({class: "swatch of-windows"}, "window") : "",
      entry({class: "swatch of-firings"}, "firing"),
      entry({class: "of-late"}, "late"));
  }

  listen(node, which) {
    node.onpointerdown = (down) => {
      const plot = this.plots[which];
      const brush = plot.add("rect", {y: PLOT.top, height: plot.bottom - PLOT.top, class: "brush"});
      const ends = (event) =>
        [down, event].map((each) => plot.valueAt(each.clientX)).sort((a, b) => a - b);
      node.setPointerCapture(down.pointerId);
      node.onpointermove = (move) => {
        const [from, to] = ends(move).map((value) => plot.x(value));
        fill(brush, {x: from, width: to - from}, []);
      };
      node.onpointerup = (up) => {
        node.onpointermove = node.onpointerup = null;
        brush.remove();
        const [from, to] = ends(up);
        if (Math.abs(up.clientX - down.clientX) > 5 && to - from >= 1) {
          this.zoom([from, to]);
        } else {
          this.goTo(this.model.frameAt(from));
        }
      };
    };
  }

  zoom(range) {
    this.range = range;
    byId("unzoom").hidden = range === this.whole;
    this.draw();
  }

  // To where about a hundred of the points are.
  zoomTo(x) {
    const reach = 60 * this.model.length / this.model.points.length;
    if (reach < this.model.length / 2) {
      this.zoom([Math.max(x - reach, 0), x + reach]);
    }
  }

  inView(x) {
    return x >= this.range[0] && x <= this.range[1];
  }

  drawAxes(plot, spell) {
    const byClock = this.model.axis === "clock";
    const across = Math.max((this.range[1] - this.range[0]) * 110 / plot.right, 1);
    const count = (x) => across > 1e5 ? `${number(x / 1e6)} M` : number(x);
    for (const x of multiples(byClock ? timeStep(across) : roundStep(across), ...this.range)) {
      plot.add("path", {d: `M${plot.x(x)},${plot.bottom}v4`, class: "grid"});
      plot.node.append(label(plot.x(x), plot.bottom + 17, byClock ? duration(x) : count(x),
                             "faint middle"));
    }
    const name = byClock ? "clock" : this.model.bySteps ? "step" : "records read";
    plot.node.append(label(PLOT.left - 14, plot.bottom + 17, name, "faint end"));
    plot.rule(-Infinity, "grid");
    const [low, high] = plot.yRange;
    const step = timeStep((high - low) * 36 / plot.bottom);
    for (const y of multiples(step, low, high)) {
      plot.add("path", {d: `M${PLOT.left - 4},${plot.y(y)}h4`, class: "grid"});
      plot.node.append(label(PLOT.left - 8, plot.y(y) + 4, spell(y, step), "faint end"));
    }
  }

  spellTime(time, step) {
    const text = this.model.brief(time);
    if (isMadeUp(time)) {
      return text;
    }
    return step >= DAY ? instant(time).slice(0, 10) : step >= 60 * SECOND ? text.slice(0, -3)
                                                                          : text.slice(-14);
  }

  drawWindows(plot) {
    const {windows, size, slide, offset} = this.model.window ?? {};
    const [low, high] = plot.yRange;
    if (windows !== "fixed" || (high - low) / slide > 80) {
      return;
    }
    for (const start of multiples(size < slide ? slide : 2 * slide, low - slide, high, offset)) {
      const top = plot.y(start + Math.min(size, slide));
      plot.add("rect", {x: PLOT.left, y: top, width: plot.right - PLOT.left,
                        height: plot.y(start) - top, class: "band"});
    }
  }

  drawPoints(plot, heightOf) {
    const count = this.model.points.filter((point) => this.inView(point.x)).length;
    for (const split of this.model.splits) {
      const d = split.points.filter((point) => this.inView(point.x) && heightOf(point) < Infinity)
        .map((point) => `M${plot.x(point.x)},${plot.y(heightOf(point))}h0`).join("");
      plot.add("path", {d, class: "points", stroke: split.colour,
                        "stroke-width": count > 1000 ? 2 : count > 100 ? 4.5 : 8});
    }
  }

  drawLate(plot, heightOf) {
    const shown = this.model.late.filter((late) => this.inView(late.x));
    const arm = shown.length > 100 ? 2 : shown.length > 20 ? 3.5 : 6;
    for (const late of shown) {
      const d = `M${plot.x(late.x) - arm},${plot.y(heightOf(late)) - arm}l${2 * arm},${2 * arm}` +
                `m0,${-2 * arm}l${-2 * arm},${2 * arm}`;
      plot.add("path", {d, class: "late", "stroke-width": arm / 3 + 0.5},
               svg("title", {}, `${placeOf(this.model, late)}: ${instant(late.time)}`));
    }
  }

  // A firing stands at its window's end. If it was due sooner, a dotted line leads back to then.
  drawFirings(plot, firings) {
    const {axis} = this.model;
    const isSparse = firings.length <= 60;
    const r = firings.length <= 20 ? 6.5 : 4.5;
    let last = -Infinity;
    for (const firing of firings) {
      const [x, y] = [plot.x(firing.x), plot.y(firing.end)];
      if (!isSparse && x - last < 4 * r) {
        continue; // They would hide the records. Zooming brings them out.
      }
      last = x;
      if (isSparse) {
        plot.add("path", {d: `M${x},${y}V${plot.y(firing.start)}`, class: "extent"});
        plot.add("path", {d: `M${x},${y}H${plot.x((firing.cause ?? firing).at[axis])}`,
                          class: "wait"});
      }
      plot.add("path", {d: `M${x - r},${y}l${r},${-r}l${r},${r}l${-r},${r}z`, class: "firing"},
               svg("title", {}, `${spanOf(this.model, firing)}, ${firing.firing}`));
    }
  }

  drawTimes() {
    const {model} = this;
    const visible = (items) => items.filter((item) => this.inView(item.x));
    const firings = visible(model.firings);
    const times = [...visible(model.points), ...visible(model.late)].map((each) => each.time)
      .concat(model.shownSplits.flatMap((split) => visible(split.curve)).map((s) => s.watermark))
      .concat(model.bySteps ? firings.flatMap((firing) => [firing.start, firing.end]) : []);
    const plot = new Plot(byId("chart"), 300, this.range, rangeOf(times));
    this.drawWindows(plot);
    this.drawAxes(plot, (time, step) => this.spellTime(time, step));
    plot.steps(model.minimum, {class: "minimum"});
    for (const split of model.shownSplits) {
      plot.steps(split.curve, {class: "curve", stroke: split.colour});
    }
    this.drawPoints(plot, (point) => point.time);
    const [low, high] = plot.yRange;
    this.drawFirings(plot, firings.filter(({end}) => end >= low && end <= high));
    this.drawLate(plot, (late) => late.time);
    return plot;
  }

  drawMargins() {
    const {model} = this;
    const before = ({split, x}) => valueAt(model.splitById.get(split)?.curve ?? [], x - 1);
    const ofPoint = (point) => point.time - Math.max(point.watermark, before(point));
    const ofLate = (late) =>
      late.time - (model.isReplay || before(late) === -Infinity ? late.watermark : before(late));
    const margins = [...model.points.filter((point) => this.inView(point.x)).map(ofPoint),
                     ...model.late.filter((late) => this.inView(late.x)).map(ofLate), 0];
    const plot = new Plot(byId("margin-chart"), 170, this.range, rangeOf(margins));
    this.drawAxes(plot, (margin) => duration(margin));
    plot.rule(0, "minimum");
    this.drawPoints(plot, ofPoint);
    this.drawLate(plot, ofLate);
    return plot;
  }

  draw() {
    this.plots = byId("margins").hidden ? [this.drawTimes()]
                                        : [this.drawTimes(), this.drawMargins()];
    this.cursors = this.plots.map((plot) => plot.add("path", {class: "cursor"}));
    this.moveCursor(this.cursorAt);
  }

  moveCursor(x) {
    this.cursorAt = x;
    this.plots.forEach((plot, i) => this.cursors[i].setAttribute(
      "d", this.inView(x) ? `M${plot.x(x)},${PLOT.top}V${plot.bottom}` : ""));
  }
}
