// A bar for each process of a command, from its start to its exit.
import { address } from "../common/address.js";
import { html, swatch } from "../common/dom.js";
import { counted, countText, timeText } from "../common/format.js";
import { xOf } from "./axis.js";
import { buckets, data, hasSleeps } from "./data.js";
import { chart, heading, lane, stacked } from "./lanes.js";
import { sumRows } from "./rows.js";

const FIRST_BARS = 20;
const ASLEEP_WEIGHT = 0.25;
const MIN_WIDTH = 0.002;

const series = buckets.map((bucket) =>
  new Map([...sumRows([bucket], "processes").values()].map((row) => [row.fields[0], row])));

// Without sleeps the exit is not known, so a bar ends with the last bucket in which it ran.
const bars = (data.bars || []).map((bar) => ({
  end: buckets.reduce((end, bucket, i) => (series[i].has(bar.key) ? bucket.end : end), bar.start), ...bar }));

// Where a bucket had no room for the process, the split is that of its whole life.
function piecesOf(bar) {
  return buckets.flatMap((bucket, i) => {
    const [start, end] = [Math.max(bucket.start, bar.start), Math.min(bucket.end, bar.end)];

    if (bucket.start >= Math.max(bar.end, bar.start + 1) || bucket.end <= bar.start) return [];
    const cell = series[i].get(bar.key);
    const length = (cell ? end - start : bar.end - bar.start) || 1;
    const { running, waiting } = cell || (series[i].has("") ? bar : { running: 0, waiting: 0 });
    const whole = Math.max(length, running + waiting);
    const left = xOf(start);

    return [{ left, right: Math.max(xOf(end), start === bar.start ? left + MIN_WIDTH : 0),
      running: running / whole, waiting: waiting / whole }];
  });
}

function barLane(bar) {
  const pieces = piecesOf(bar);
  const layer = (state) => [state, pieces.map((piece) => (state === "asleep" ? 1 : piece[state]))];

  return lane({ title: bar.name, detail: `${hasSleeps ? "" : "≤ "}${timeText(bar.end - bar.start)}`, kind: "bar",
    plot: chart(stacked(pieces, ["running", "waiting", "asleep"].map(layer))),
    describe: () => [`${bar.name}, pid ${bar.pid}`, bar.cmdline,
      `In all: running ${timeText(bar.running)}, waiting for a CPU ${timeText(bar.waiting)}` +
      (hasSleeps ? `, asleep ${timeText(bar.asleep)}` : "")] });
}

function moreButton(showsAll) {
  const all = data.nr_bars > bars.length ? `the ${countText(bars.length)} longest` : `all ${bars.length}`;

  return html("div", { class: "more" },
    html("button", { class: "link", id: "all-bars", "data-focus": "bars",
      onclick: () => address.set({ bars: showsAll ? "" : "all" }) },
    showsAll ? "Show fewer" : `Show ${all}`));
}

// At first only those are shown that have most of the selected time. Time asleep counts for less.
function barLanes({ start, end }) {
  const showsAll = address.get("bars") === "all";
  const overlap = (bar) => Math.min(bar.end, end) - Math.max(bar.start, start);
  const weight = (bar) => overlap(bar) * (ASLEEP_WEIGHT + (bar.running + bar.waiting) / (bar.end - bar.start || 1));
  const longest = new Set([...bars].sort((a, b) => weight(b) - weight(a)).slice(0, FIRST_BARS));

  return bars.length ? [
    heading(counted(data.nr_bars, "process", "processes"), swatch("var(--running)", "running"),
      swatch("var(--waiting)", "waiting for a CPU"),
      swatch("var(--asleep)", hasSleeps ? "asleep" : "asleep, or exited")),
    ...bars.filter((bar) => showsAll || longest.has(bar)).map(barLane),
    bars.length > FIRST_BARS && moreButton(showsAll)] : [];
}

export { barLanes };
