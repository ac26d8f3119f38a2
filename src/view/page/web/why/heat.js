// The heat map: how many waits for a CPU of each length ended in each bucket.
import { html } from "../common/dom.js";
import { counted, countText, largest, timeText } from "../common/format.js";
import { buckets } from "./data.js";
import { box, chart, lane, shape } from "./lanes.js";
import { sumRows } from "./rows.js";

const SHADES = [0.3, 0.42, 0.55, 0.7, 0.85, 1];
const MIN_ROWS = 15;
const LABELS = [[1e4, "10 µs"], [1e6, "1 ms"], [1e8, "100 ms"], [1e10, "10 s"]];

// Row 0 has the waits under 1024 ns, and each further row doubles that.
const limitOf = (row) => 1024 * 2 ** row;
const rowOf = (ns) => Math.log2(ns / 1024) + 1;

function describe(counts, row) {
  const count = counts.has(`${row}`) ? counts.get(`${row}`) : 0;

  return [`${counted(count, "wait")} of ${row ? `${timeText(limitOf(row - 1))} to` : "under"}
    ${timeText(limitOf(row))}`];
}

// The shades are logarithmic, and a single wait is plain to see, since the rare ones matter.
function heatLane(title, wanted) {
  const columns = buckets.map((bucket) => new Map([...sumRows([bucket], "waits", wanted).values()]
    .map(({ fields, count }) => [fields[0], count])));
  const cells = columns.flatMap((counts, i) =>
    [...counts].map(([row, count]) => ({ bucket: buckets[i], row: Number(row), count })));
  const rows = Math.max(largest(cells, ({ row }) => row + 2), MIN_ROWS);
  const most = largest(cells, ({ count }) => count);
  const shadeOf = (count) => Math.floor(SHADES.length * Math.log(count) / Math.log(most + 1));

  return cells.length && lane({ title, kind: "heat",
    detail: html("span", { class: "key" }, "1", html("i", { class: "ramp" }), countText(most)),
    plot: [chart(SHADES.map((opacity, shade) => shape("heat", cells.filter(({ count }) => shadeOf(count) === shade)
      .map(({ bucket, row }) => box(bucket, row / rows, (row + 1) / rows)), opacity))),
    LABELS.filter(([ns]) => rowOf(ns) < rows - 1).map(([ns, text]) =>
      html("small", { class: "level", style: `bottom: ${100 * rowOf(ns) / rows}%` }, text))],
    describe: (i, height) => describe(columns[i], Math.min(Math.floor(height * rows), rows - 1)) });
}

export { heatLane };
