// Puts the page together, and moves it through the run.

const model = new Model(byId("trace").textContent);
const slider = byId("slider");
const chart = new Chart(model, goTo);
let graph = new Graph(model);
let player = null;

function describeMoment(frame) {
  if (model.bySteps) {
    return [html("b", {}, `Step ${frame.at.count}`), ` · ${frame.label ?? ""}`];
  }
  return [html("b", {}, duration(frame.at.clock)), ` · ${counted(frame.at.count, "record")} read`];
}

function describeHoldup(frame) {
  if (frame.holder === null) {
    return frame.minimum === Infinity ? "The input has ended" : "No split holds it back";
  }
  const name = model.splitName(frame.holder);
  const watermark = Math.max(frame.minimum, model.splitCell(frame, {id: frame.holder}).watermark);
  return watermark === -Infinity ? `${name} has yet to give one`
                                 : `${name} holds it at ${model.brief(watermark)}`;
}

function goTo(index) {
  slider.value = index;
  const frame = model.frames[slider.valueAsNumber];
  byId("moment").replaceChildren(...describeMoment(frame));
  byId("holdup").textContent = describeHoldup(frame);
  graph.draw(frame);
  chart.moveCursor(frame.at[model.axis]);
}

function setPlaying(playing) {
  clearInterval(player);
  player = null;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (playing) {
    const last = model.frames.length - 1;
    goTo(slider.valueAsNumber === last ? 0 : slider.valueAsNumber);
    player = setInterval(
      () => slider.valueAsNumber === last ? setPlaying(false) : goTo(slider.valueAsNumber + 1),
      clamp(20000 / model.frames.length, 30, 900));
  }
}

function reveal(x) {
  goTo(model.frameAt(x));
  chart.zoomTo(x);
  byId("chart").scrollIntoView({block: "center", behavior: "smooth"});
}

function describeWindow({windows, size, slide, lateness}) {
  const shape = windows === "session" ? `sessions with a gap of ${duration(size)}`
              : `windows of ${duration(size)}${size === slide ? "" : ` every ${duration(slide)}`}`;
  return lateness ? `${shape}, kept for ${duration(lateness)}` : shape;
}

function showHeader({run, operators, window, day, isReplay}) {
  const bounds = new Set(operators.filter((each) => each.bound !== null)
    .map((source) => duration(source.bound)));
  byId("subject").textContent = [window && describeWindow(window),
                                 bounds.size && `bound ${[...bounds].join(" or ")}`,
                                 day && `${day}, UTC`,
                                 run.resumed && `since checkpoint ${run.resumed}`]
    .filter(Boolean).join(" · ");
  const total = (count, noun) =>
    html("span", {}, html("b", {}, number(count)), counted(count, noun).replace(/^\S+/, ""));
  byId("totals").append(total(run.points.of, "record"), total(run.splits.of, "split"),
                        total(run.firings.of, "firing"), total(run.late.of, "late record"));
  byId("turns").hidden = !isReplay;
  byId("error").hidden = !run.error;
  byId("error").textContent = `The job failed: ${run.error}`;
}

function showSampling({run}) {
  const nouns = {points: "records", late: "late records", firings: "firings", frames: "moments",
                 splits: "splits", tasks: "tasks"};
  const parts = Object.entries(nouns).filter(([name]) => run[name].kept < run[name].of)
    .map(([name, noun]) => `${number(run[name].kept)} of ${number(run[name].of)} ${noun}`);
  byId("sampling").textContent = parts.length === 0 ? "Nothing was sampled: this is the whole run."
    : `Sampled: the page shows ${parts.join(", ")}. Totals and blame cover the whole run.`;
  if (parts.length > 0) {
    byId("totals").after(fill(byId("sampling"), {class: "hint"}, []));
  }
}

function offerMeasures() {
  const measures = {clock: "by the clock", front: "in event time", count: `in ${model.countNoun}s`};
  const select = byId("measure");
  select.append(...Object.entries(measures).map(([value, text]) => html("option", {value}, text)));
  select.value = model.waitMeasure;
  select.onchange = () => showFirings(model, select.value, (firing) => reveal(firing.x));
  select.onchange();
}

showHeader(model);
showSampling(model);
showBlame(model);
offerMeasures();
byId("search").hidden = model.late.length <= FIRST_ROWS;
byId("search").oninput = () =>
  showLate(model, byId("search").value.trim(), (late) => reveal(late.x));
byId("search").oninput();

slider.max = model.frames.length - 1;
slider.oninput = () => goTo(slider.valueAsNumber);
byId("back").onclick = () => goTo(slider.valueAsNumber - 1);
byId("forward").onclick = () => goTo(slider.valueAsNumber + 1);
byId("play").onclick = () => setPlaying(player === null);
addEventListener("resize", () => {
  graph = new Graph(model);
  chart.draw();
  goTo(slider.valueAsNumber);
});

// "page.html#12" opens at that place on the slider. Otherwise it opens in the thick of the run.
const asked = Number.parseInt(location.hash.slice(1), 10);
goTo(asked > 0 ? asked - 1 : model.frameAt(model.length / 2));
