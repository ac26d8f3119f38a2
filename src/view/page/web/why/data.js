// What page.c wrote. Times on the axis are nanoseconds from the start.
import { byId } from "../common/dom.js";
import { decodeStacks } from "../flame/stacks.js";

const data = JSON.parse(byId("data").textContent);
const { buckets } = data;
const stacks = decodeStacks(data.stacks);

// Each bucket gets the index of its list of samples.
[...data.sums, ...buckets].forEach((bucket, list) => { bucket.list = list; });

const episodes = (data.episodes || []).map((episode, i) => ({ ...episode, number: i + 1,
  start: episode.start_ns - data.start_ns, end: episode.end_ns - data.start_ns, bucket: data.sums[i + 1] }));
const hasTarget = data.subject !== "machine";
const measures = (what) => (data.measured[what] || []).includes("sched");
const hasSleeps = Boolean(data.measured.sleeps);
const hasRuntimes = measures("runtime");
const hasWaits = measures("latency") || hasSleeps;

export { data, buckets, episodes, stacks, hasTarget, hasRuntimes, hasSleeps, hasWaits };
