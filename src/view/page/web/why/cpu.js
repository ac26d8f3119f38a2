// The lane of the CPU split.
import { html, swatch } from "../common/dom.js";
import { countText, largest, percentText, sum, timeText } from "../common/format.js";
import { buckets, data, stacks } from "./data.js";
import { box, chart, lane, shape, stacked } from "./lanes.js";

const MIN_STEAL = 0.01;

// Each has its key, its name and its colour. A file may lack some.
const PARTS = [["task", "tasks", "running"], ["softirq", "softirqs", "softirq"], ["irq", "IRQs", "irq"],
  ["idle", "idle"]].filter(([part]) => data.cpu_parts.includes(part));
const BUSY_PARTS = PARTS.filter(([, , colour]) => colour);

function splitLane() {
  const totals = buckets.map(({ cpu }) => sum(Object.values(cpu), Number));
  const shares = (valueOf) => buckets.map((bucket, i) => valueOf(bucket) / (totals[i] || 1));
  const hasPeaks = data.windows > buckets.length && data.cpu_parts.includes("idle");
  const steals = shares(({ steal }) => steal);
  const hasSteal = largest(steals, Number) >= MIN_STEAL;
  const legend = [...BUSY_PARTS.map(([, name, colour]) => swatch(`var(--${colour})`, name)),
    hasSteal && swatch("var(--steal)", "steal"), hasPeaks && swatch("var(--peak)", "peak")];
  const shapes = [
    hasPeaks && shape("peak", buckets.map((bucket) => box(bucket, 0, bucket.peak / 100))),
    ...stacked(buckets, BUSY_PARTS.map(([part, , colour]) => [colour, shares(({ cpu }) => cpu[part])])),
    hasSteal && shape("steal", buckets.map((bucket, i) => box(bucket, 1 - Math.min(steals[i], 1), 1)))];
  const describe = (i) => [
    PARTS.map(([part, name]) => `${name} ${percentText(buckets[i].cpu[part], totals[i], 1)}`).join(", "),
    hasSteal && `steal ${percentText(steals[i], 1, 1)}`, hasPeaks && `busiest window ${buckets[i].peak}%`];

  return lane({ title: "CPU", kind: "cpu", detail: html("span", { class: "legend" }, legend), describe,
    plot: [chart(shapes), html("small", { style: "top: 0" }, "100%")] });
}

function samplesLane() {
  const periods = buckets.map(({ list }) => sum(stacks.samples(list), ({ state, period }) => (state ? 0 : period)));
  const rates = periods.map((period, i) => period / (buckets[i].length || 1));
  const peak = largest(rates, Number) || 1;

  return lane({ title: "Samples", kind: "cpu", detail: data.event.name,
    plot: chart(stacked(buckets, [["running", rates.map((rate) => rate / peak)]])),
    describe: (i) => [`${data.event.name} ${(data.event.clock ? timeText : countText)(periods[i])}`] });
}

// A file that has only samples shows those instead.
const cpuLane = () => (PARTS.length ? splitLane() : data.event && samplesLane());

export { cpuLane };
