// The wall-clock flame graph of the selected time.
import { whenChanged } from "../common/address.js";
import { toggle } from "../common/controls.js";
import { byId, html, replace } from "../common/dom.js";
import { FlamePanel } from "../flame/panel.js";
import { STATES } from "../flame/stacks.js";
import { data, episodes, hasTarget, stacks } from "./data.js";
import { whole } from "./selection.js";

const ASLEEP = STATES.indexOf("asleep");

// The symbol at the top of each node's path, which is the name of its task.
const taskOf = new Uint32Array(stacks.parents.length);

stacks.parents.forEach((parent, node) => { taskOf[node] = parent ? taskOf[parent] : stacks.symbolOf[node]; });

// The threads of a pool differ only in their digits.
const poolOf = (name) => name.replace(/\d+/g, "");

// For each symbol, whether it names a task that lost time in the episode, or else in any finding.
function victimsOf({ episode }) {
  const pools = new Set((episode ? [episode] : [...data.findings, ...episodes])
    .flatMap((finding) => [finding.victim, ...finding.held_up || []])
    .filter((victim) => victim && victim.name).map(({ name }) => poolOf(name)));

  return stacks.symbols.map(({ name, origin }) => origin.kind === "other" && pools.has(poolOf(name)));
}

// Sums the samples that several buckets have of one stack. Most of a machine's threads are idle, and
// their sleeps would hide all else.
const samplesOf = whenChanged((span, ofTarget, withAllSleeps) => {
  const isVictim = victimsOf(span);
  const isShown = ({ subset: isTarget, state, node }) =>
    isTarget || (!ofTarget && (withAllSleeps || state !== ASLEEP || isVictim[taskOf[node]]));
  const sums = new Map();

  for (const { list } of span.buckets) {
    for (const sample of stacks.samples(list).filter(isShown)) {
      const key = (sample.node * 8 + sample.context) * 4 + sample.state;

      if (sums.has(key)) sums.get(key).period += sample.period;
      else sums.set(key, { ...sample });
    }
  }
  return [...sums.values()];
});

function remarkOn(ofTarget, withAllSleeps) {
  if (ofTarget) return " of the target";
  return !withAllSleeps && ` with the sleeps of only ${hasTarget ? "the target and " : ""}the victims above`;
}

// Returns the function that draws it for a span.
function startFlame() {
  const all = stacks.samples(whole.buckets[0].list);
  const hasSleeps = all.some(({ state }) => state);

  if (!all.length) {
    replace(byId("flame"), html("p", { class: "hint" },
      data.event ? "No samples." : "This file has no stacks. kwork record --full keeps them."));
    return () => {};
  }
  const allSleeps = toggle("all-sleeps", "Sleeps of all tasks");
  const panel = new FlamePanel(byId("flame"), { stacks, hasSleeps, samples: samplesOf(whole, hasTarget, false),
    controls: allSleeps.node, prefersState: true, hasContexts: all.every(({ context }) => context) });
  const title = hasSleeps ? "Wall-clock time" : data.event.clock ? "CPU time" : data.event.name;

  return (span, ofTarget) => {
    allSleeps.node.hidden = ofTarget || !hasSleeps;
    replace(byId("flame-title"), `${title} by stack`,
      html("small", {}, remarkOn(ofTarget, allSleeps.value() || !hasSleeps)));
    panel.show(samplesOf(span, ofTarget, allSleeps.value()), { isClock: data.event.clock });
  };
}

export { startFlame };
