// Times of day, in the zone that the findings use. Without a wall clock they are perf's seconds.
import { buckets, data } from "./data.js";

const hasWallClock = "utc_offset_s" in data;
const offsetMs = 1000 * (data.utc_offset_s || 0);

function zoneText() {
  const hours = new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);

  return !hasWallClock ? "" : offsetMs ? `${offsetMs < 0 ? "-" : "+"}${hours}` : "Z";
}

const zone = zoneText();

// Each bucket has its own reading, since the clock may have been set. The result is in the zone.
function localMs(time) {
  const bucket = buckets.reduce((last, each) => (each.start <= time ? each : last));

  return bucket.wall_us / 1e3 + (time - bucket.start) / 1e6 + offsetMs;
}

const isoText = (ms) => new Date(Math.floor(ms)).toISOString().slice(0, -1);

// As fine as suits things of that length.
function clockText(ms, lengthNs) {
  if (!hasWallClock) return (ms / 1e3).toFixed(3);
  return isoText(ms).slice(11, lengthNs < 1e9 ? 23 : 19);
}

const timeOfDay = (time, lengthNs) => clockText(localMs(time), lengthNs);
const dateOf = (time) => (hasWallClock ? isoText(localMs(time)).slice(0, 10) : "");

// The date is given only where it differs from that of the start.
function spanText(start, end) {
  const text = (time, day) =>
    `${dateOf(time) === day ? "" : `${dateOf(time)} `}${timeOfDay(time, (end - start) / 10)}`;

  return `${text(start, dateOf(0))} – ${text(end, dateOf(start))}${zone}`;
}

// The argument of --time.
const timeOption = (start, end) => [start, end].map(localMs)
  .map((ms) => (hasWallClock ? isoText(ms) + zone : (ms / 1e3).toFixed(3))).join(",");

export { hasWallClock, zone, localMs, clockText, timeOfDay, dateOf, spanText, timeOption };
