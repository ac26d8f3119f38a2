// The time that the tables and the flame graph show: all of it, a run of buckets, or an episode.
import { address, whenChanged } from "../common/address.js";
import { sum } from "../common/format.js";
import { buckets, data, episodes } from "./data.js";

const middleOf = ({ start, end }) => (start + end) / 2;

function spanOf(chosen, more) {
  return { buckets: chosen, start: chosen[0].start, end: chosen[chosen.length - 1].end,
    length: sum(chosen, ({ length }) => length), ...more };
}

const whole = spanOf([data.sums[0]], { isWhole: true });

// As with --time, a bucket counts if it or the span contains the other's midpoint.
const decode = whenChanged((number, time) => {
  const episode = episodes[number - 1];
  const [start, end] = time.split(",").map((seconds) => parseFloat(seconds) * 1e9);
  const middle = middleOf({ start, end });
  const chosen = buckets.filter((bucket) =>
    (middleOf(bucket) >= start && middleOf(bucket) < end) || (middle >= bucket.start && middle < bucket.end));

  if (episode) return spanOf([episode.bucket], { episode });
  if (!chosen.length || chosen.length === buckets.length) return whole;
  return spanOf(chosen);
});

const selection = () => decode(address.get("episode"), address.get("time"));

// Takes the indexes of two buckets, in either order.
function selectBuckets(one, other, isStep = true) {
  const edges = [buckets[Math.min(one, other)].start, buckets[Math.max(one, other)].end];

  address.set({ episode: "", time: edges.map((ns) => Number((ns / 1e9).toFixed(4))).join(",") }, isStep);
}

const selectEpisode = ({ number }) => address.set({ time: "", episode: `${number}` }, true);
const selectAll = () => address.set({ time: "", episode: "" }, true);

// Goes to the next or the previous episode, counting from the selection.
function stepEpisode(step) {
  const { episode, start, isWhole } = selection();
  const ahead = episodes.filter((each) =>
    isWhole || step * (episode ? each.number - episode.number : each.start - start) > 0);

  if (ahead.length) selectEpisode(ahead[step > 0 ? 0 : ahead.length - 1]);
}

export { whole, selection, selectBuckets, selectEpisode, selectAll, stepEpisode };
