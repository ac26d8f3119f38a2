// The ways to colour a flame graph. Each gives a frame its bands, as [key, share]; a key has a label
// and a colour, and is an entry of the legend.
import { CONTEXTS, STATES } from "./stacks.js";

const LIBRARY_HUES = [30, 52, 350, 272, 184, 312];
const RUNTIME_HUES = [128, 88];
const CONTEXT_HUES = { task: 212, softirq: 272, irq: 350, workqueue: 178 };

let nrKeys = 0;

const hue = (degrees) => `hsl(${degrees} var(--fill))`;
const key = (label, colour) => ({ label, colour, order: nrKeys++ });
const whole = (each) => [[each, 1]];

const NO_CODE = key("", "var(--plain)");
const KERNEL = key("kernel", hue(212));
const USER = key("user", hue(30));
const RUNTIME = key("runtime", hue(RUNTIME_HUES[0]));
const OTHER_FILES = { ...key("other files", "var(--tan)"), order: Infinity };
const STATE_KEYS = [hue(212), hue(30), "var(--slate)"].map((colour, i) => key(STATES[i], colour));
const CONTEXT_KEYS = CONTEXTS.map((name) =>
  key(name, name in CONTEXT_HUES ? hue(CONTEXT_HUES[name]) : "var(--plain)"));

// The JIT code of all processes of one runtime is one library.
function libraryOf({ kind, file }) {
  if (kind !== "user") return kind;
  return file.startsWith("[JIT] ") ? file.replace(/ ?\d+$/, "") : file.split("/").pop();
}

// The origins, in order of the time in the calls that enter them.
function widestOrigins({ parents, symbolOf, originOf, origins }, samples) {
  const widths = new Float64Array(parents.length);
  const totals = new Float64Array(origins.length);

  for (const sample of samples) widths[sample.node] += sample.period;
  for (let node = parents.length - 1; node > 0; node--) {
    const origin = originOf[symbolOf[node]];

    widths[parents[node]] += widths[node];
    if (origin !== originOf[symbolOf[parents[node]]]) totals[origin] += widths[node];
  }
  return [...origins.keys()].sort((a, b) => totals[b] - totals[a]).map((index) => origins[index]);
}

// The largest libraries and each runtime get a hue, which they keep whatever is selected.
function byLibrary(stacks, samples) {
  const unused = { user: [...LIBRARY_HUES], runtime: [...RUNTIME_HUES] };
  const named = new Map();
  const keys = new Map();

  for (const origin of widestOrigins(stacks, samples)) {
    if (origin.kind === "other") continue;
    const name = libraryOf(origin);
    const hues = origin.kind === "user" ? unused.user : unused.runtime;

    if (origin.kind !== "kernel" && !named.has(name)) {
      named.set(name, hues.length ? key(name, hue(hues.shift())) : OTHER_FILES);
    }
    keys.set(origin, origin.kind === "kernel" ? KERNEL : named.get(name));
  }
  return (frame) => whole(keys.get(frame.symbol.origin) || NO_CODE);
}

const byMode = (frame) =>
  whole({ other: NO_CODE, kernel: KERNEL, user: USER }[frame.symbol.origin.kind] || RUNTIME);

const bandsOf = (keys, periods, frame) =>
  keys.map((each, i) => [each, periods[i] / frame.period]).filter(([, share]) => share);
const byState = (frame) => bandsOf(STATE_KEYS, frame.states, frame);
const byContext = (frame) => bandsOf(CONTEXT_KEYS, frame.contexts, frame);

const CHANGE_KEYS = [key("less", hue(212)), key("same", "var(--plain)"), key("more", hue(4))];

// Goes by the change in self time, so that the colour points at the function that changed.
function byChange(largestChange) {
  return (frame) => {
    const strength = largestChange ? Math.sqrt(Math.abs(frame.ownChange) / largestChange) : 0;
    const base = CHANGE_KEYS[strength < 0.1 ? 1 : frame.ownChange > 0 ? 2 : 0];

    return [[base, 1, base.colour.replace("--fill))", `--fill) / ${(0.3 + 0.7 * strength).toFixed(2)})`)]];
  };
}

// A band may have a third member, which replaces its key's colour.
function backgroundOf(bands) {
  let edge = 0;

  if (bands.length === 1) return bands[0][2] || bands[0][0].colour;
  return `linear-gradient(to right, ${bands.map(([each, share]) =>
    `${each.colour} ${edge}% ${edge += 100 * share}%`).join(", ")})`;
}

export { byLibrary, byMode, byState, byContext, byChange, backgroundOf };
