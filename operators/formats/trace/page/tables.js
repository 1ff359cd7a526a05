// Blame, the delay of each firing, and the story of each late record.

const FIRST_ROWS = 8;
const PARTS = {bound: "bound", slowest: "slowest split", queueing: "queueing"};

function placeOf(model, {split, origin, line, row}) {
  if (origin === undefined) {
    return "a result of an earlier operator";
  }
  const name = model.splitById.get(split)?.name === origin ? model.splitName(split) : origin;
  return line ? `${name}, line ${line}` : row ? `${name}, record ${row}` : name;
}

function spanOf(model, {start, end}) {
  const [from, to] = [model.brief(start), model.brief(end)];
  return `[${from}, ${!isMadeUp(end) && from.slice(0, 6) === to.slice(0, 6) && !model.day
                       ? to.slice(6) : to})`;
}

function amount(model, measure, value) {
  return measure === "count" ? counted(Math.round(value * 10) / 10, model.countNoun)
                             : duration(value);
}

// Shows the first rows, and more on request. `choose` is called with the item of a clicked row.
function showTable(node, headings, items, cellsOf, choose, shown = FIRST_ROWS) {
  const rows = items.slice(0, shown).map((item) => {
    const row = html("tr", {tabindex: 0}, cellsOf(item).map((cell) => html("td", {}, cell)));
    row.onclick = () => choose(item);
    row.onkeydown = (event) => event.key === "Enter" && choose(item);
    return row;
  });
  node.replaceChildren(html("table", {},
    html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading)))),
    html("tbody", {}, rows)));
  if (items.length > shown) {
    const more = node.appendChild(html("button", {}, `More (${number(items.length - shown)})`));
    more.onclick = () => showTable(node, headings, items, cellsOf, choose, 4 * shown);
  }
}

function showNothing(node, text) {
  node.replaceChildren(html("p", {class: "hint"}, text));
}

// ---- Blame ----

function showBlame(model) {
  const measure = model.waitMeasure;
  const held = (split) => split.held[measure];
  const blamed = [...model.splits].sort((a, b) => held(b) - held(a));
  const total = blamed.reduce((sum, split) => sum + held(split), 0) || 1;
  for (const split of blamed.slice(0, 12)) {
    const share = 100 * held(split) / total;
    byId("blame").append(
      html("div", {class: "blamed"}, html("span", {title: split.name}, split.label),
           html("span", {}, `${amount(model, measure, held(split))} · ${share.toFixed(0)}%`)),
      html("div", {class: "bar", style: `width:${share}%;background:${split.colour}`}));
  }
  if (blamed.length > 12) {
    const others = number(model.run.splits.of - 12);
    byId("blame").append(html("p", {}, `${others} more held it for less.`));
  }
}

// ---- Firings ----

// Four moments, each no sooner than the last, cut the delay into its three parts.
function delayOf(firing, measure) {
  if (!firing.cause) {
    return null;
  }
  const released = firing.cause.at[measure];
  const bounded = Math.min(firing.bounded?.[measure] ?? released, released);
  const reached = measure === "front" ? firing.end : firing.reached?.[measure] ?? bounded;
  const between = (from, to) => Math.max(to - Math.max(from, measure === "front" ? reached : 0), 0);
  const delay = {bound: between(reached, bounded), slowest: between(bounded, released),
                 queueing: between(released, firing.at[measure])};
  return {...delay, total: delay.bound + delay.slowest + delay.queueing};
}

function waitedFor(model, {cause, firing}) {
  if (!cause) {
    return {"late": "a record within the lateness", "early": "the early interval",
            "cut-short": "a drain"}[firing] ?? "";
  }
  const what = {record: cause.line ? `, line ${cause.line}` : `, record ${cause.row}`,
                watermark: "'s watermark", idle: " to go idle", ended: " to end",
                checkpoint: ", before the checkpoint"};
  return shorten(model.splitName(cause.split), 28) + what[cause.by];
}

function showFirings(model, measure, choose) {
  if (model.firings.length === 0) {
    return showNothing(byId("firings"), "No window fired.");
  }
  const delays = new Map(model.firings.map((firing) => [firing, delayOf(firing, measure)]));
  const known = [...delays.values()].filter(Boolean);
  const longest = Math.max(...known.map((delay) => delay.total)) || 1;
  const describe = (valueOf) => Object.entries(PARTS)
    .map(([part, name]) => `${name} ${amount(model, measure, valueOf(part))}`).join(", ");
  const barOf = (delay) => html("div", {class: "bar", title: describe((part) => delay[part])},
    Object.keys(PARTS).map((part) =>
      html("span", {class: part, style: `width:${100 * delay[part] / longest}%`})));
  const cellsOf = (firing) => {
    const delay = delays.get(firing);
    const whose = firing.results > 1 ? counted(firing.results, "key")
                                     : firing.key ? `key ${firing.key}` : "";
    return [[spanOf(model, firing), " ", html("span", {class: "faint"}, shorten(whose, 16))],
            delay ? amount(model, measure, delay.total) : firing.firing,
            delay && barOf(delay), waitedFor(model, firing)];
  };
  const mean = (part) => known.reduce((sum, delay) => sum + delay[part], 0) / known.length;
  const table = html("div", {class: "scroller"});
  byId("firings").replaceChildren(
    known.length ? html("p", {class: "hint"}, `On average: ${describe(mean)}.`) : "", table);
  showTable(table, ["Window", "Delay", "", "Waited last for"], model.firings, cellsOf, choose);
}

// ---- Late records ----

function arithmeticOf(model, late) {
  const met = `It met the watermark ${model.brief(late.watermark)}`;
  if (late.end === -Infinity) {
    return `${met}, which is ${duration(late.watermark - late.time)} past it.`;
  }
  const lateness = late.deadline > late.end ? ` + ${duration(late.deadline - late.end)}` : "";
  return `${met}, which is at or past the end of ${spanOf(model, late)}${lateness}.`;
}

function raiserOf(model, {cause}) {
  if (!cause) {
    return "Not known: the trace no longer remembers, or no source did it.";
  }
  const watermark = model.brief(cause.watermark);
  const time = model.brief(cause.time);
  const how = {record: `Its time, ${time}, raised the watermark to ${watermark}.`,
               watermark: `It was given the watermark ${watermark}.`,
               checkpoint: "That was before the checkpoint that this run resumed from.",
               idle: "It went idle, and the others were ahead.",
               ended: "It ended, and the others were ahead."};
  return [html("b", {}, placeOf(model, cause)), html("div", {}, how[cause.by])];
}

function showLate(model, sought, choose) {
  const matches = ({line, key, text, origin}) =>
    String(line) === sought || [key, text, origin].some((each) => (each ?? "").includes(sought));
  const found = model.late.filter(matches);
  if (found.length === 0) {
    return showNothing(byId("late"), model.late.length ? "None matches." : "No record was late.");
  }
  const cellsOf = (late) => [
    [html("b", {title: late.origin ?? ""}, placeOf(model, late)),
     html("div", {}, `Time ${model.brief(late.time)}${late.key ? `, key ${late.key}` : ""}`),
     late.text && html("code", {title: late.text}, late.text)],
    arithmeticOf(model, late), raiserOf(model, late)];
  showTable(byId("late"), ["Record", "Why it was late", "What raised the watermark past it"],
            found, cellsOf, choose);
}
