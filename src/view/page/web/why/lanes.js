// The lanes of the timeline: each a label, and a plot on the shared axis.
import { html, svg, swatch } from "../common/dom.js";
import { largest, percentText, sum, timeText } from "../common/format.js";
import { buckets, data, hasWaits } from "./data.js";
import { detailOf, sumRows } from "./rows.js";

const MIN_SCALE = 0.05;
const CPU_PARTS = [["task", "tasks", "running"], ["softirq", "softirqs", "softirq"], ["irq", "IRQs", "irq"]];

// `describe` returns the lines of a tooltip, for the index of a bucket and a height from 0 to 1.
function lane({ title, detail, kind, plot, describe }) {
  return Object.assign(html("div", { class: `lane ${kind}` },
    html("div", { class: "label", title }, html("span", {}, title), detail && html("small", {}, detail)),
    html("div", { class: "plot" }, plot)), { describe });
}

const heading = (title, ...legend) =>
  html("div", { class: "heading" }, html("b", {}, title), html("span", { class: "legend" }, legend));

// Coordinates are shares of the plot, from its bottom left.
const chart = (...shapes) => svg("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" }, shapes);
const box = ({ left, right }, low, high) => (high > low ?
  `M${(1000 * left).toFixed(2)} ${(100 - 100 * low).toFixed(1)}H${(1000 * right).toFixed(2)}` +
  `V${(100 - 100 * high).toFixed(1)}H${(1000 * left).toFixed(2)}Z` : "");
const shape = (colour, boxes, opacity = 1) =>
  svg("path", { d: boxes.join(""), style: `fill: var(--${colour}); opacity: ${opacity}` });

// Each layer is a colour, and a height for each place.
function stacked(places, layers) {
  const tops = places.map(() => 0);

  return layers.map(([colour, heights]) => shape(colour, places.map((place, i) =>
    box(place, tops[i], tops[i] = Math.min(tops[i] + heights[i], 1)))));
}

function cpuLane() {
  const totals = buckets.map(({ cpu }) => sum(Object.values(cpu), Number));
  const shares = (valueOf) => buckets.map((bucket, i) => valueOf(bucket) / (totals[i] || 1));
  const hasPeaks = data.windows > buckets.length;
  const steals = shares(({ steal }) => steal);
  const hasSteal = largest(steals, Number) >= 0.01;

  return totals.some(Boolean) && lane({ title: "CPU", kind: "cpu",
    detail: html("span", { class: "legend" }, CPU_PARTS.map(([, name, colour]) => swatch(`var(--${colour})`, name)),
      hasSteal && swatch("var(--steal)", "steal"), hasPeaks && swatch("var(--peak)", "peak")),
    plot: [chart(hasPeaks && shape("peak", buckets.map((bucket) => box(bucket, 0, bucket.peak / 100))),
      stacked(buckets, CPU_PARTS.map(([part, , colour]) => [colour, shares(({ cpu }) => cpu[part])])),
      hasSteal && shape("steal", buckets.map((bucket, i) => box(bucket, 1 - Math.min(steals[i], 1), 1)))),
    html("small", { style: "top: 0" }, "100%")],
    describe: (i) => [[...CPU_PARTS, ["idle", "idle"]].map(([part, name]) =>
      `${name} ${percentText(buckets[i].cpu[part], totals[i], 1)}`).join(", "),
    hasSteal && `steal ${percentText(steals[i], 1, 1)}`, hasPeaks && `busiest window ${buckets[i].peak}%`] });
}

// Each lane has its own scale, in which 100% is one thread all the time.
function rowLane(row, series) {
  const cells = series.map((rows) => rows.get(row.id) || { running: 0, waiting: 0 });
  const loads = (value) => cells.map((cell, i) => cell[value] / (buckets[i].length || 1));
  const [running, waiting] = [loads("running"), loads("waiting")];
  const peak = running.reduce((max, load, i) => Math.max(max, load + waiting[i]), 0);
  const scale = Math.max(peak, MIN_SCALE);

  return lane({ title: row.fields[0], detail: `peak ${percentText(peak, 1)}`, kind: "row",
    plot: chart(stacked(buckets, [["running", running.map((load) => load / scale)],
      ["waiting", waiting.map((load) => load / scale)]])),
    describe: (i) => [`${row.fields[0]} ${detailOf(row)}`,
      `running ${timeText(cells[i].running)} (${percentText(running[i], 1)})`,
      hasWaits && `waiting for a CPU ${timeText(cells[i].waiting)} (${percentText(waiting[i], 1)})`] });
}

// The largest rows of the selection, filled up with those of the whole time.
function rowLanes(title, table, wanted, count, spans) {
  const ranked = spans.flatMap((span) => [...sumRows(span.buckets, table, wanted).values()]
    .filter((row) => !row.isRest && row.running + row.waiting)
    .sort((a, b) => b.running + b.waiting - a.running - a.waiting).slice(0, count));
  const rows = ranked.filter((row, i) => ranked.findIndex(({ id }) => id === row.id) === i).slice(0, count);
  const series = buckets.map((bucket) => sumRows([bucket], table, wanted));

  return rows.length ? [heading(title, swatch("var(--running)", "running"),
    hasWaits && swatch("var(--waiting)", "waiting for a CPU")), ...rows.map((row) => rowLane(row, series))] : [];
}

export { lane, heading, chart, box, shape, stacked, cpuLane, rowLanes };
