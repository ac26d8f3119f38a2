// Puts the lanes on one axis, and selects a span with the pointer or the keys.
import { byId, html, onKey, replace } from "../common/dom.js";
import { timeText } from "../common/format.js";
import { addTooltip } from "../common/tooltip.js";
import { bucketAt, extent, gaps, ticks, xOf } from "./axis.js";
import { barLanes } from "./bars.js";
import { spanText } from "./clock.js";
import { cpuLane } from "./cpu.js";
import { buckets } from "./data.js";
import { episodeLane } from "./episodes.js";
import { heatLane } from "./heat.js";
import { lane, rowLanes } from "./lanes.js";
import { selectBuckets, selection, whole } from "./selection.js";
import { groupsTitle } from "./tables.js";

const PAGE_STEP = 10;
const timeline = byId("timeline");
const overlay = byId("overlay");

// The bucket where the pointer or the keys began a span, and the one that they have reached.
const ends = { anchor: 0, head: 0 };
let isDragging = false;

function taskLanes(ofTarget) {
  const spans = [selection(), whole];
  const bars = barLanes(selection());

  if (!ofTarget) return [bars, rowLanes("Top tasks", "tasks", undefined, 6, spans)];
  return [bars.length ? bars : rowLanes("Tasks of the target", "tasks", (key) => key.isTarget, 4, spans),
    rowLanes("Other tasks", "tasks", (key) => !key.isTarget, 3, spans)];
}

function showSpan(left, right) {
  byId("span").hidden = left === undefined;
  byId("span").style.cssText = extent(left, right);
}

function showSelection() {
  const { start, end, isWhole } = selection();

  showSpan(...(isWhole ? [] : [xOf(start + 1), xOf(end)]));
}

function drawTimeline(ofTarget) {
  const pixels = overlay.clientWidth;
  const marks = ticks(pixels);

  replace(byId("lanes"),
    lane({ title: "", kind: "axis", plot: marks.filter(({ x }) => (1 - x) * pixels > 60).map(({ x, text }) =>
      html("small", { style: `left: ${100 * x}%` }, text)) }),
    episodeLane(pixels), cpuLane(),
    heatLane(ofTarget ? "Waits of the target" : "Waits for a CPU", (key) => key.isTarget || !ofTarget),
    taskLanes(ofTarget), groupsTitle && rowLanes(groupsTitle, "cgroups", undefined, 3, [selection(), whole]));
  replace(byId("grid"), marks.map(({ x }) => html("i", { style: extent(x, x) })),
    gaps.map(({ left, right }) => html("i", { class: "gap", style: extent(left, right) })));
  showSelection();
}

function xAt(event) {
  const { left, width } = overlay.getBoundingClientRect();

  return (event.clientX - left) / width;
}

function describe(event) {
  const x = xAt(event);
  const index = bucketAt(x);
  const gap = gaps.find(({ left, right }) => x >= left && x < right);
  const over = event.target.closest(".lane");

  if (isDragging) {
    const [first, last] = [Math.min, Math.max].map((pick) => buckets[pick(ends.anchor, index)]);

    return [spanText(first.start, last.end), timeText(last.end - first.start)];
  }
  if (x < 0 || !over || !over.describe) return null;
  if (gap) return [`Nothing was recorded for ${timeText(gap.ns)}`];
  const { bottom, height } = over.lastChild.getBoundingClientRect();

  return [spanText(buckets[index].start, buckets[index].end),
    ...over.describe(index, Math.max(bottom - event.clientY, 0) / height)];
}

function drag(event) {
  if (!isDragging) return;
  ends.head = bucketAt(xAt(event));
  showSpan(buckets[Math.min(ends.anchor, ends.head)].left, buckets[Math.max(ends.anchor, ends.head)].right);
}

function press(event) {
  if (event.button || xAt(event) < 0 || event.target.closest("button")) return;
  isDragging = true;
  ends.anchor = ends.head = bucketAt(xAt(event));
  timeline.setPointerCapture(event.pointerId);
}

// A touch that turns into scrolling is cancelled, and selects nothing.
function lift(event) {
  if (isDragging && event.type === "pointerup") selectBuckets(ends.anchor, ends.head);
  isDragging = false;
  showSelection();
}

// The selection may have come from the address or from an episode.
function syncEnds() {
  const { start, end } = selection();
  const [first, last] = [bucketAt(xOf(start + 1)), bucketAt(xOf(end - 1))];

  if (Math.min(ends.anchor, ends.head) !== first || Math.max(ends.anchor, ends.head) !== last) {
    Object.assign(ends, { anchor: first, head: last });
  }
}

// Shift moves one end of the span. Otherwise both move, and from the whole time they start at an edge.
function move(event, steps) {
  const last = buckets.length - 1;
  const { isWhole } = selection();

  syncEnds();
  if (isWhole) {
    ends.anchor = ends.head = (steps > 0) === Number.isFinite(steps) ? 0 : last;
  } else {
    const moved = event.shiftKey ? [ends.head] : [ends.head, ends.anchor];
    const by = Math.min(Math.max(steps, -Math.min(...moved)), last - Math.max(...moved));

    ends.head += by;
    ends.anchor += event.shiftKey ? 0 : by;
  }
  selectBuckets(ends.anchor, ends.head, isWhole);
}

function startTimeline() {
  const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -PAGE_STEP, PageDown: PAGE_STEP, Home: -Infinity,
    End: Infinity };

  Object.assign(timeline, { onpointerdown: press, onpointermove: drag, onpointerup: lift, onpointercancel: lift });
  timeline.onkeydown = (event) =>
    onKey(event, { [event.key]: steps[event.key] && (() => move(event, steps[event.key])) });
  addTooltip(timeline, describe);
}

export { startTimeline, drawTimeline };
