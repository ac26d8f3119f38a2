// Draws the profile in the page as a flame graph, or its difference from an earlier one. Names are
// untrusted, so they only ever become text nodes.
"use strict";

const ROW_PIXELS = 18;
const MIN_PIXELS = 0.5;
const LEGENDS = {
  mode: ["user", "kernel"],
  context: ["task", "softirq", "irq", "workqueue", "idle"],
  state: ["running", "waiting", "asleep"],
  change: ["less", "same", "more"],
};

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const profile = data.profile;
const before = element("before") && JSON.parse(element("before").textContent).profile;
const events = profile.events.filter((name) => !before || before.events.includes(name));
const hasContexts = [profile, before || profile].every((side) => side.stacks.some((stack) => stack.context));
const hasSleeps = profile.stacks.some((stack) => stack.state && stack.state !== "running");
if (profile.frames.some((frame) => frame.runtime)) LEGENDS.mode.unshift("runtime");
let root;
let zoomed;
let largestChange;

function childOf(parent, name, mode, context, object) {
  const key = `${mode} ${name}`;
  if (!parent.children.has(key)) {
    parent.children.set(key, { name, mode, context, object, parent, period: 0, samples: 0,
      sides: { before: 0, after: 0 }, states: { running: 0, waiting: 0, asleep: 0 }, ownChange: 0,
      children: new Map() });
  }
  return parent.children.get(key);
}

function modeOf(frame) {
  if (frame.runtime) return "runtime";
  return frame.kernel ? "kernel" : frame.object ? "user" : "other";
}

// A frame of a script has its file as its object.
function labelOf(frame) {
  const inScript = frame.runtime && frame.object && !frame.object.startsWith("[");
  return inScript ? `${frame.name} (${frame.object.split("/").pop()})` : frame.name;
}

// From the root: the context if it was measured, the command, and then the frames.
function pathOf(stack, frames) {
  const context = (stack.context || "other").split(":")[0];
  const path = [root];
  const step = (name, mode, object) =>
    path.push(childOf(path[path.length - 1], name, mode, context, object));

  if (hasContexts && stack.context) step(stack.context, "other");
  step(stack.comm, "other");
  for (const frame of stack.frames.map((index) => frames[index]).reverse()) {
    step(labelOf(frame), modeOf(frame), frame.object);
  }
  return path;
}

// Returns the leaves. Only the selected side adds to the widths.
function addSide(side, source, scale) {
  const event = source.events.indexOf(element("event").value);
  const shown = element("side").value === side;

  return source.stacks.filter((each) => each.samples[event]).map((stack) => {
    const path = pathOf(stack, source.frames);
    const period = stack.periods[event] * scale;

    for (const node of path) {
      node.sides[side] += period;
      node.period += shown ? period : 0;
      node.states[stack.state || "running"] += shown ? period : 0;
      node.samples += shown ? stack.samples[event] : 0;
    }
    path[path.length - 1].ownChange += side === "after" ? period : -period;
    return path[path.length - 1];
  });
}

function build() {
  root = childOf({ children: new Map() }, "all", "other", "other");
  root.parent = null;
  largestChange = addSide("after", profile, 1).concat(before ? addSide("before", before, data.scale) : [])
    .reduce((max, leaf) => Math.max(max, Math.abs(leaf.ownChange)), 0);
  zoomed = root;
}

const percent = (period) => `${(root.period ? 100 * period / root.period : 0).toFixed(2)}%`;

function amount(period) {
  const clock = profile.sampling[profile.events.indexOf(element("event").value)].clock;
  return clock ? `${(period / 1e6).toFixed(1)} ms` : Math.round(period).toLocaleString("en");
}

function describeChange(sides) {
  const change = sides.after - sides.before;
  return `${change < 0 ? "-" : "+"}${amount(Math.abs(change))} (${amount(sides.before)} to ${amount(sides.after)})`;
}

// Colours by the change in self time, so that the colour points at the function that changed.
function paintChange(box, node) {
  const strength = largestChange ? Math.sqrt(Math.abs(node.ownChange) / largestChange) : 0;

  box.className = `box ${strength < 0.1 ? "same" : node.ownChange > 0 ? "more" : "less"}`;
  box.style.setProperty("--light", `${94 - 30 * strength}%`);
}

const statesOf = (node) => LEGENDS.state.filter((state) => node.states[state]);

// A function that was in several states has a band for each, as wide as its time in that state.
function paintStates(box, node) {
  let edge = 0;
  const bands = statesOf(node).map((state) => {
    const start = edge;

    edge += 100 * node.states[state] / node.period;
    return `var(--${state}) ${start}% ${edge}%`;
  });

  box.className = `box ${bands.length === 1 ? statesOf(node)[0] : "mixed"}`;
  box.style.setProperty("--bands", `linear-gradient(to right, ${bands.join(", ")})`);
}

// The samples of sleeps have unequal weights, so their number would say little.
function describeSize(node) {
  if (!hasSleeps) return `${node.samples.toLocaleString("en")} samples`;
  return statesOf(node).map((state) => `${amount(node.states[state])} ${state}`).join(", ");
}

function describe(node) {
  const where = node.object ? ` in ${node.object}` : "";

  if (before) return `${describeChange(node.sides)}: ${node.name}${where}`;
  return `${percent(node.period)}, ${describeSize(node)}: ${node.name}${where}`;
}

// Names are full of brackets and dots, so only a /text/ between slashes is a regular expression.
function matcher() {
  const text = element("search").value;
  const pattern = /^\/(.+)\/$/.exec(text);

  if (!pattern) return (node) => text !== "" && node.name.toLowerCase().includes(text.toLowerCase());
  try {
    const expression = new RegExp(pattern[1], "i");
    return (node) => expression.test(node.name);
  } catch (error) {
    return () => false;
  }
}

// A match inside a match is counted once.
function matchedPeriod(node, matches) {
  if (node !== root && matches(node)) return node.period;
  return [...node.children.values()].reduce((sum, child) => sum + matchedPeriod(child, matches), 0);
}

function zoom(node) {
  zoomed = node;
  draw();
}

function addBox(boxes, node, left, width, depth) {
  const box = document.createElement("div");

  box.className = `box ${node[element("colour").value]}`;
  if (element("colour").value === "change") paintChange(box, node);
  if (element("colour").value === "state") paintStates(box, node);
  box.textContent = node.name;
  box.title = describe(node);
  box.style.left = `${100 * left}%`;
  box.style.width = `${100 * width}%`;
  box.style.bottom = `${depth * ROW_PIXELS}px`;
  box.onclick = () => zoom(node);
  box.onmouseenter = () => { element("detail").textContent = box.title; };
  boxes.push({ box, node, depth });
}

function addBranch(boxes, node, left, depth, minShare) {
  addBox(boxes, node, left, node.period / zoomed.period, depth);
  for (const child of [...node.children.values()].sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (child.period / zoomed.period >= minShare) addBranch(boxes, child, left, depth + 1, minShare);
    left += child.period / zoomed.period;
  }
}

function drawLegend() {
  element("legend").replaceChildren(...LEGENDS[element("colour").value].map((kind) =>
    Object.assign(document.createElement("span"), { className: kind, textContent: kind })));
}

function draw() {
  const graph = element("graph");
  const matches = matcher();
  const boxes = [];
  const above = [];

  for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
  above.forEach((node, depth) => addBox(boxes, node, 0, 1, depth));
  if (root.period) addBranch(boxes, zoomed, 0, above.length, MIN_PIXELS / graph.clientWidth);
  graph.textContent = root.period ? "" : "No samples.";
  for (const { box, node, depth } of boxes) {
    box.classList.toggle("above", depth < above.length);
    box.classList.toggle("match", node !== root && matches(node));
    graph.append(box);
  }
  graph.style.height = `${ROW_PIXELS * boxes.reduce((max, { depth }) => Math.max(max, depth + 1), 1)}px`;
  element("matched").textContent =
    element("search").value && `Matched ${percent(matchedPeriod(root, matches))}`;
  element("reset").disabled = zoomed === root;
  element("detail").textContent = `${describe(zoomed)}. Click a frame to zoom.`;
  drawLegend();
}

function offerChange() {
  element("colour").add(new Option("change in own time", "change", true, true));
  element("side").parentElement.hidden = false;
  element("side").onchange = () => { build(); draw(); };
}

function start() {
  const seconds = ((data.end_ns - data.start_ns) / 1e9).toFixed(2);
  const byContext = element("colour").options[1];

  document.title = `kwork ${before ? "diff" : "profile"} of ${data.host}: ${seconds} s from ${data.time}`;
  element("title").textContent = document.title;
  element("notes").textContent = data.notes;
  if (before) offerChange();
  events.forEach((name) => element("event").add(new Option(name)));
  byContext.disabled = !hasContexts;
  byContext.text += hasContexts ? "" : " (sample with -s context)";
  element("colour").options[2].disabled = !hasSleeps;
  if (!before && events.includes("wall-time")) element("colour").value = "state";
  element("event").onchange = () => { build(); draw(); };
  element("colour").onchange = draw;
  element("search").oninput = draw;
  element("reset").onclick = () => zoom(root);
  window.onresize = draw;
  window.onkeydown = (event) => { if (event.key === "Escape") zoom(root); };
  build();
  draw();
  window.scrollTo(0, document.body.scrollHeight);
}

start();
