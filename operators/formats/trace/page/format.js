// Times as text, and elements. Users' text reaches the page only as text nodes and attributes.

const SECOND = 1e9;
const DAY = 86400 * SECOND;
const UNITS = [[DAY, "d"], [3600 * SECOND, "h"], [60 * SECOND, "min"], [SECOND, "s"],
               [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shorten = (text, most) => text.length > most ? `${text.slice(0, most - 1)}…` : text;

function duration(nanoseconds) {
  const [size, unit] = UNITS.find(([least]) => Math.abs(nanoseconds) >= least) ?? [1, ""];
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`.trim();
}

// Times near 1970 are those that someone made up, and are clearer as "18s" or "2h30m".
const isMadeUp = (time) => Math.abs(time) < 3650 * DAY;

function sinceZero(time) {
  let rest = Math.abs(time);
  let text = "";
  for (const [size, unit] of rest < 600 * SECOND ? [] : UNITS.slice(0, 3)) {
    text += rest >= size ? `${Math.floor(rest / size)}${unit[0]}` : "";
    rest %= size;
  }
  const seconds = rest > 0 || !text ? `${Number((rest / SECOND).toFixed(9))}s` : "";
  return `${time < 0 ? "-" : ""}${text}${seconds}`;
}

// In UTC. `from` is where to start in "2024-03-01 12:00:00.250".
function instant(time, from = 0) {
  if (!Number.isFinite(time)) {
    return time > 0 ? "end" : "none";
  }
  if (isMadeUp(time)) {
    return sinceZero(time);
  }
  const text = new Date(Math.floor(Math.round(time / 1e3) / 1e3)).toISOString();
  return text.replace("T", " ").replace(/(\.000)?Z/, "").slice(from);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);
}

function label(x, y, text, classes = "") {
  return svg("text", {x, y, class: classes}, text);
}
