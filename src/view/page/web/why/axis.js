// Places times on the axis, from 0 to 1. A long gap between files is drawn short.
import { sum } from "../common/format.js";
import { clockText, dateOf, hasWallClock, localMs } from "./clock.js";
import { buckets } from "./data.js";

const MAX_GAP_SHARE = 0.04;
const TICK_PIXELS = 104;
const STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500,
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200].map((s) => s * 1e3)];
const DAY_MS = 86400e3;

// Gives each bucket its `left` and `right`. Returns the time that the whole axis stands for.
function placeBuckets() {
  const maxGap = MAX_GAP_SHARE * sum(buckets, ({ start, end }) => end - start);
  let edge = 0;

  buckets.forEach((bucket, i) => {
    bucket.left = edge += i ? Math.min(bucket.start - buckets[i - 1].end, maxGap) : 0;
    bucket.right = edge += bucket.end - bucket.start;
  });
  for (const bucket of buckets) {
    bucket.left /= edge || 1;
    bucket.right /= edge || 1;
  }
  return edge || 1;
}

const axisNs = placeBuckets();

function xOf(time) {
  const bucket = buckets.find(({ end }) => time <= end) || buckets[buckets.length - 1];

  return Math.min(Math.max(bucket.left + (time - bucket.start) / axisNs, bucket.left), bucket.right);
}

// The index of the bucket at a place, or of the next one.
function bucketAt(x) {
  const index = buckets.findIndex(({ right }) => x < right);

  return index < 0 ? buckets.length - 1 : index;
}

const gaps = buckets.slice(1).map((bucket, i) =>
  ({ left: buckets[i].right, right: bucket.left, ns: bucket.start - buckets[i].end }))
  .filter(({ left, right }) => right - left > 0.001);

function tickText(ms, stepMs) {
  const text = clockText(ms, stepMs * 1e6);

  if (stepMs >= 100 && (stepMs < 1e3 || !hasWallClock)) return text.slice(0, -2);
  return stepMs >= 60e3 ? text.slice(0, 5) : text;
}

// Round times of day, no closer than their labels allow. The first of a new day has the date.
function ticks(pixels) {
  const leastMs = axisNs / 1e6 * TICK_PIXELS / Math.max(pixels, TICK_PIXELS);
  const stepMs = STEPS_MS.find((step) => step >= leastMs) || Math.ceil(leastMs / DAY_MS) * DAY_MS;
  const found = [];

  for (const bucket of buckets) {
    const startMs = localMs(bucket.start);
    const endMs = startMs + (bucket.end - bucket.start) / 1e6;

    for (let ms = Math.ceil(startMs / stepMs) * stepMs; ms < endMs; ms += stepMs) {
      const time = bucket.start + (ms - startMs) * 1e6;
      const last = found[found.length - 1] || { x: -1, date: dateOf(0) };
      const tick = { x: xOf(time), date: dateOf(time + 1e3), text: tickText(ms, stepMs) };

      if (tick.date !== last.date) tick.text = `${tick.date.slice(5)} ${tick.text}`;
      if ((tick.x - last.x) * pixels > 0.9 * TICK_PIXELS) found.push(tick);
    }
  }
  return found;
}

// The style of an element that covers a part of the axis.
const extent = (left, right) => `left: ${100 * left}%; width: ${100 * (right - left)}%`;

export { xOf, bucketAt, gaps, ticks, extent };
