// The task graph. A box is a task, and its rows are its inputs: splits, or the ends of channels.

const BOX = {head: 28, row: 21, gap: 14, letter: 7.4};

class Graph {
  constructor(model) {
    this.model = model;
    this.boxes = new Map();
    const columns = [];
    for (const task of model.tasks) {
      const box = {task, rows: this.rowsOf(task)};
      const feeders = box.rows.filter((row) => row.from);
      box.column = Math.max(-1, ...feeders.map((row) => row.from.column)) + 1;
      box.height = BOX.head + BOX.row * box.rows.length + 4;
      this.boxes.set(task.id, box);
      (columns[box.column] ??= []).push(box);
    }
    this.layOut(columns);
  }

  rowsOf(task) {
    const {channels, orderedSplits, run} = this.model;
    const splits = orderedSplits.filter((split) => split.task === task.id &&
                                                   split.id < run.splits.kept);
    const rows = splits.map((split) => ({split, input: split.number, name: split.label}));
    channels.forEach((channel, index) => {
      if (channel.to === task.id) {
        const from = this.boxes.get(channel.from);
        const name = this.taskName(from.task, channel.side);
        rows.push({channel: index, side: channel.side, input: channel.input, from, name});
      }
    });
    return rows;
  }

  taskName(task, side) {
    const operator = this.model.operators[task.operator];
    const splits = this.model.splits.filter((split) => split.operator === operator.id);
    const isShort = operator.name?.length <= 12 && splits.length <= 1;
    const name = side ?? (isShort ? operator.name : operator.kind);
    return operator.tasks > 1 ? `${name} ${task.index}` : name;
  }

  layOut(columns) {
    const heightOf = (boxes) => boxes.reduce((sum, box) => sum + box.height + BOX.gap, 0);
    const room = byId("graph").parentNode.clientWidth - 4;
    const times = this.model.minimum.map((step) => this.model.brief(step.watermark).length);
    this.timeWidth = BOX.letter * Math.max(6, ...times);
    this.boxWidth = this.timeWidth + clamp(room / columns.length - this.timeWidth - 110, 110, 170);
    const spare = room - columns.length * this.boxWidth;
    this.space = clamp(spare / (columns.length - 1 || 1), 70, 220);
    this.height = Math.max(...columns.map(heightOf));
    this.width = columns.length * (this.boxWidth + this.space) - this.space + 4;
    columns.forEach((boxes, column) => {
      let y = 2 + (this.height - heightOf(boxes)) / 2;
      for (const box of boxes) {
        Object.assign(box, {x: 2 + column * (this.boxWidth + this.space), y});
        y += box.height + BOX.gap;
      }
    });
  }

  markText(cell) {
    const time = this.model.brief(cell.watermark);
    if (cell.state === "active") {
      return time;
    }
    const fits = BOX.letter * (time.length + 8) < this.timeWidth + 50;
    return Number.isFinite(cell.watermark) && fits ? `${cell.state}, ${time}` : cell.state;
  }

  // A name on the left and a mark on the right.
  line(box, y, name, cell, classes, indent = 0) {
    const mark = this.markText(cell);
    const letters = Math.floor((this.boxWidth - 24 - indent) / BOX.letter) - mark.length;
    const state = cell.state === "active" ? "" : "faint";
    return [label(box.x + 10 + indent, y, shorten(name, Math.max(letters, 4)), classes),
            label(box.x + this.boxWidth - 10, y, mark, `end ${classes} ${state}`)];
  }

  drawChannel(row, x, y, holds, {sent, received}, layers) {
    const [x0, y0] = [row.from.x + this.boxWidth, row.from.y + BOX.head / 2];
    const turn = x - this.space / 2;
    layers.channels[holds ? "push" : "unshift"](svg("path", {
      d: `M${x0},${y0}H${x - this.space}C${turn},${y0} ${turn},${y} ${x},${y}`,
      class: `channel ${holds ? "holding" : ""} ${row.side ? "aside" : ""}`,
    }));
    const arrived = received.state === "behind" ? "active" : received.state;
    if (sent.watermark > received.watermark || sent.state !== arrived) {
      const text = `${this.markText(sent)} →`;
      const width = 6.6 * text.length + 12;
      layers.flights.push(svg("g", {class: "flight"},
        svg("title", {}, "Sent, and not yet taken"),
        svg("rect", {x: x - width - 4, y: y - 9, width, height: 18, rx: 9}),
        label(x - 4 - width / 2, y + 4, text, "middle")));
    }
  }

  drawRow(frame, box, row, y, holds, layers) {
    const cells = row.split ? {received: this.model.splitCell(frame, row.split)}
                            : this.model.channelCells(frame, row.channel);
    if (row.from) {
      this.drawChannel(row, box.x, y + BOX.row / 2, holds, cells, layers);
    }
    return svg("g", {class: holds ? "input holds" : "input"},
      svg("title", {}, `${row.split?.name ?? row.name}: ${instant(cells.received.watermark)}`),
      holds && svg("rect", {x: box.x + 3, y, width: this.boxWidth - 6, height: BOX.row, rx: 4,
                            class: "holder"}),
      row.split && svg("circle", {cx: box.x + 14, cy: y + 10.5, r: 4, fill: row.split.colour}),
      this.line(box, y + 15, row.name, cells.received, holds ? "strong" : "", row.split ? 13 : 0));
  }

  drawBox(frame, box, layers) {
    const {operators} = this.model;
    const cell = this.model.taskCell(frame, box.task);
    const head = operators[box.task.operator];
    const chain = operators.filter((operator) => operator.first_task === head.first_task);
    const size = {x: box.x, y: box.y, width: this.boxWidth, rx: 7};
    const name = head.kind === "source" && head.tasks === 1 ? "source" : this.taskName(box.task);
    // A split that has its task to itself is of note only if it holds back the whole job.
    const holds = (row) => row.split && box.rows.length === 1 ? row.split.id === frame.holder
                                                              : row.input === cell.holder;
    return svg("g", {},
      svg("title", {}, chain.map((each) => `${each.kind} ${each.name ?? ""}`.trim()).join(" → ")),
      svg("rect", {...size, height: box.height, class: "task"}),
      svg("rect", {x: box.x + 1, y: box.y + 1, width: this.boxWidth - 2, height: BOX.head - 3,
                   rx: 6, class: "task-head"}),
      this.line(box, box.y + 18, name, cell, "strong"),
      box.rows.map((row, i) =>
        this.drawRow(frame, box, row, box.y + BOX.head + i * BOX.row, holds(row), layers)));
  }

  draw(frame) {
    const layers = {channels: [], flights: []};
    const boxes = [...this.boxes.values()].map((box) => this.drawBox(frame, box, layers));
    fill(byId("graph"), {width: this.width, height: this.height - BOX.gap + 4}, [])
      .replaceChildren(...layers.channels, ...boxes, ...layers.flights);
  }
}
