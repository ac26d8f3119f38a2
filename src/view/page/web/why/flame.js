// The wall-clock flame graph of the selected time.
import { whenChanged } from "../common/address.js";
import { byId, html, replace } from "../common/dom.js";
import { FlamePanel } from "../flame/panel.js";
import { decodeStacks } from "../flame/stacks.js";
import { data, hasTarget } from "./data.js";
import { whole } from "./selection.js";

const stacks = decodeStacks(data.stacks);

// Sums the samples that several buckets have of one stack.
const samplesOf = whenChanged((span, ofTarget) => {
  const sums = new Map();

  for (const { list } of span.buckets) {
    for (const sample of stacks.samples(list)) {
      if (ofTarget && !sample.subset) continue;
      const key = (sample.node * 8 + sample.context) * 4 + sample.state;

      if (sums.has(key)) sums.get(key).period += sample.period;
      else sums.set(key, { ...sample });
    }
  }
  return [...sums.values()];
});

// Returns the function that draws it for a span.
function startFlame() {
  const all = stacks.samples(whole.buckets[0].list);
  const hasSleeps = all.some(({ state }) => state);

  if (!all.length) {
    replace(byId("flame"), html("p", { class: "hint" },
      data.event ? "No samples." : "This file has no stacks. kwork record --full keeps them."));
    return () => {};
  }
  const panel = new FlamePanel(byId("flame"), { stacks, hasSleeps, samples: samplesOf(whole, hasTarget),
    prefersState: true, hasContexts: all.every(({ context }) => context) });
  const title = hasSleeps ? "Wall-clock time" : data.event.clock ? "CPU time" : data.event.name;

  return (span, ofTarget) => {
    replace(byId("flame-title"), `${title} by stack`, ofTarget && html("small", {}, " of the target"));
    panel.show(samplesOf(span, ofTarget), { isClock: data.event.clock });
  };
}

export { startFlame };
