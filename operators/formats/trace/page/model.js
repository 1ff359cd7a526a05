// Reads the trace. docs/tracing.md describes its lines.

const TIME_NAMES = new Set(["time", "watermark", "deadline", "start", "end", "minimum", "front"]);
const asTime = (value) => value === null ? -Infinity : value === "end" ? Infinity : value;

function readLines(text) {
  const lines = {trace: [], operator: [], task: [], channel: [], split: [], frame: [], point: [],
                 late: [], firing: []};
  for (const json of text.trim().split("\n")) {
    const line = JSON.parse(json, (name, value) => TIME_NAMES.has(name) ? asTime(value) : value);
    lines[line.type].push(line);
  }
  return lines;
}

// How many of the sorted `items` have a `measure` of at most `value`.
function countUpTo(items, measure, value) {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >> 1;
    [low, high] = measure(items[middle]) <= value ? [middle + 1, high] : [low, middle];
  }
  return low;
}

class Model {
  constructor(text) {
    const lines = readLines(text);
    this.run = lines.trace[0];
    this.operators = lines.operator;
    this.tasks = lines.task;
    this.channels = lines.channel;
    this.frames = lines.frame;
    this.firings = lines.firing;
    this.late = lines.late;
    this.splits = lines.split.sort((a, b) => a.id - b.id);
    this.splitById = new Map(this.splits.map((split) => [split.id, split]));
    this.shownSplits = this.splits.slice(0, this.run.splits.kept);
    this.window = this.operators.find((operator) => operator.windows);

    this.chooseAxis();
    this.nameSplits();
    this.placePoints(lines.point);
    this.shownSplits.forEach((split) => this.traceWatermark(split));
    this.traceMinimum();
    this.late.forEach((late) => { late.x = this.arrivalOf(late); });
    this.late.sort((a, b) => a.x - b.x);
    this.firings.forEach((firing) => { firing.x = this.positionOf(firing); });
    this.firings.sort((a, b) => a.x - b.x || a.end - b.end);
  }

  // The clock means little in a replay, and on the test driver it may stand still.
  chooseAxis() {
    this.bySteps = this.run.counts === "steps";
    this.isReplay = this.operators.every((each) => each.kind !== "source" || each.replayed);
    this.axis = this.bySteps || this.isReplay || this.run.ended.clock === 0 ? "count" : "clock";
    this.waitMeasure = this.bySteps || this.run.ended.clock === 0 ? "count" : "clock";
    this.countNoun = this.bySteps ? "step" : "record";
    this.length = Math.max(this.run.ended[this.axis], 1);
  }

  // Files go by the last part of their paths, if that tells them apart.
  nameSplits() {
    const lastPart = (split) => (split.name ?? "").replace(/.*\/(?=.)/, "");
    const distinct = new Set(this.splits.map(lastPart)).size === this.splits.length;
    const ordered = [...this.splits].sort((a, b) => a.operator - b.operator || a.number - b.number);
    ordered.forEach((split, place) => {
      split.label = distinct ? lastPart(split) : split.name;
      split.colour = `var(--split-${place % 8})`;
      split.points = [];
    });
    this.orderedSplits = ordered;
  }

  placePoints(points) {
    for (const point of points) {
      point.x = point[this.axis];
      this.splitById.get(point.split)?.points.push(point);
    }
    this.points = points;
    const times = points.map((point) => point.time);
    const days = [Math.min(...times), Math.max(...times)].map((time) => instant(time).slice(0, 10));
    this.day = days[0] === days[1] && !isMadeUp(times[0] ?? 0) ? days[0] : null;
  }

  // Without the parts of the date that all share.
  brief(time) {
    return instant(time, this.day ? 11 : 5);
  }

  splitName(id) {
    return this.splitById.get(id)?.label ?? `split ${id}`;
  }

  // A frame's cells are its tasks', then two for each channel, then its splits'.
  cell(frame, index) {
    const [watermark, state, holder] = frame.cells[index] ?? [null, "active"];
    return {watermark: asTime(watermark), state, holder};
  }

  taskCell(frame, task) {
    return this.cell(frame, this.tasks.indexOf(task));
  }

  channelCells(frame, index) {
    const first = this.tasks.length + 2 * index;
    return {received: this.cell(frame, first), sent: this.cell(frame, first + 1)};
  }

  splitCell(frame, split) {
    return this.cell(frame, this.tasks.length + 2 * this.channels.length + split.id);
  }

  // Its points follow the watermark closely, and frames add what happened between records.
  traceWatermark(split) {
    const rises = split.points.map(({x, watermark}) => ({x, watermark}));
    for (const frame of this.frames) {
      rises.push({x: frame.at[this.axis], watermark: this.splitCell(frame, split).watermark});
    }
    split.curve = risingSteps(rises);
  }

  // A replay's tasks report only now and then, so the minimum of the curves is the finer one.
  traceMinimum() {
    let rises = this.frames.map((frame) => ({x: frame.at[this.axis], watermark: frame.minimum}));
    if (this.isReplay && this.run.splits.kept === this.run.splits.of) {
      rises = rises.concat(this.shownSplits.flatMap((split) => split.curve).map(({x}) => ({
        x, watermark: Math.min(...this.shownSplits.map((split) => valueAt(split.curve, x))),
      })));
    }
    this.minimum = risingSteps(rises);
  }

  // A verdict comes a while after its record is read, which the split's points say more closely.
  arrivalOf(late) {
    const points = this.splitById.get(late.split)?.points ?? [];
    const before = countUpTo(points, (point) => point.row, late.row);
    const [last, next] = [points[before - 1], points[before]];
    if (last && last.row === late.row) {
      return last.x;
    }
    if (last && next && this.isReplay) {
      return last.x + (next.x - last.x) * (late.row - last.row) / (next.row - last.row);
    }
    return late.at[this.axis];
  }

  // In a replay a window fires, in effect, at the record that lets it, however far reading has got.
  positionOf(firing) {
    return (this.isReplay && firing.cause ? firing.cause : firing).at[this.axis];
  }

  frameAt(x) {
    const before = countUpTo(this.frames, (frame) => frame.at[this.axis] + 0.5, x);
    return Math.min(before, this.frames.length - 1);
  }
}

function risingSteps(rises) {
  const steps = [];
  for (const rise of rises.sort((a, b) => a.x - b.x)) {
    if (rise.watermark > (steps.at(-1)?.watermark ?? -Infinity)) {
      steps.push(rise);
    }
  }
  return steps;
}

function valueAt(steps, x) {
  return steps[countUpTo(steps, (step) => step.x, x) - 1]?.watermark ?? -Infinity;
}
