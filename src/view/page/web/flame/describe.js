// The words for a frame of a flame graph.
import { counted, countText, percentText, timeText } from "../common/format.js";
import { STATES } from "./stacks.js";

function describeChange(frame, amount) {
  const change = frame.after - frame.before;

  return `${change < 0 ? "-" : "+"}${amount(Math.abs(change))}` +
    ` (${amount(frame.before)} to ${amount(frame.after)})`;
}

// The samples of sleeps have unequal weights, so their number would say little.
function describeSize(tree, frame, amount, hasSleeps) {
  const self = tree.selfPeriod(frame);
  const states = STATES.map((state, i) => frame.states[i] && `${amount(frame.states[i])} ${state}`);
  const parts = hasSleeps ? states : [amount(frame.period), frame.count && counted(frame.count, "sample")];

  return [percentText(frame.period, tree.root.period, 2), ...parts,
    self && self < frame.period && `self ${amount(self)}`].filter(Boolean).join(", ");
}

// Returns the whole name, the size and the file.
function describeFrame(tree, frame, { isClock, isDiff, hasSleeps }) {
  const amount = isClock ? timeText : countText;

  return [frame.symbol.name,
    isDiff ? describeChange(frame, amount) : describeSize(tree, frame, amount, hasSleeps),
    frame.symbol.origin.file];
}

export { describeFrame };
