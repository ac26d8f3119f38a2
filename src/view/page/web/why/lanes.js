// The lanes of the timeline: each a label, and a plot on the shared axis.
import { html, svg, swatch } from "../common/dom.js";
import { percentText, timeText } from "../common/format.js";
import { buckets, hasRuntimes, hasWaits } from "./data.js";
import { detailOf, sumRows } from "./rows.js";

const MIN_SCALE = 0.05;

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

// Each lane has its own scale, in which 100% is one thread all the time.
function rowLane(row, series) {
  const cells = series.map((rows) => rows.get(row.id) || { running: 0, waiting: 0 });
  const loads = (value) => cells.map((cell, i) => cell[value] / (buckets[i].length || 1));
  const [running, waiting] = [loads("running"), loads("waiting")];
  const peak = running.reduce((max, load, i) => Math.max(max, load + waiting[i]), 0);
  const scale = Math.max(peak, MIN_SCALE);

  return lane({ title: row.fields[0], detail: `peak ${percentText(peak, 1, peak < 0.1 ? 1 : 0)}`, kind: "row",
    plot: chart(stacked(buckets, [["running", running.map((load) => load / scale)],
      ["waiting", waiting.map((load) => load / scale)]])),
    describe: (i) => [`${row.fields[0]} ${detailOf(row)}`,
      hasRuntimes && `running ${timeText(cells[i].running)} (${percentText(running[i], 1)})`,
      hasWaits && `waiting for a CPU ${timeText(cells[i].waiting)} (${percentText(waiting[i], 1)})`] });
}

// The largest rows of the selection, filled up with those of the whole time.
function rowLanes(title, table, wanted, count, spans) {
  const ranked = spans.flatMap((span) => [...sumRows(span.buckets, table, wanted).values()]
    .filter((row) => !row.isRest && row.running + row.waiting)
    .sort((a, b) => b.running + b.waiting - a.running - a.waiting).slice(0, count));
  const rows = ranked.filter((row, i) => ranked.findIndex(({ id }) => id === row.id) === i).slice(0, count);
  const series = buckets.map((bucket) => sumRows([bucket], table, wanted));

  return rows.length ? [heading(title, hasRuntimes && swatch("var(--running)", "running"),
    hasWaits && swatch("var(--waiting)", "waiting for a CPU")), ...rows.map((row) => rowLane(row, series))] : [];
}

export { lane, heading, chart, box, shape, stacked, rowLanes };
