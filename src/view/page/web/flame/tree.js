// The call tree of some samples. A branch is worked out only when it is drawn.
import { largest, sum } from "../common/format.js";
import { CONTEXTS, STATES } from "./stacks.js";

const ALL = { name: "all", short: "all", origin: { kind: "other", file: "" } };

function newFrame(parent, id, symbol) {
  return { parent, id, symbol, depth: parent ? parent.depth + 1 : 0, members: [], children: null,
    period: 0, count: 0, before: 0, after: 0, ownChange: 0,
    states: STATES.map(() => 0), contexts: CONTEXTS.map(() => 0) };
}

// A sample has a `period`. In a diff it has an `isBefore` too, and only one side adds to the widths.
class CallTree {
  constructor(stacks, samples, { reversed, showsBefore }) {
    Object.assign(this, { stacks, samples, reversed, showsBefore });
    this.starts = new Uint32Array(samples.length + 1);
    samples.forEach((sample, i) => { this.starts[i + 1] = this.starts[i] + stacks.depths[sample.node]; });
    this.paths = new Uint32Array(this.starts[samples.length]);
    this.root = newFrame(null, -1, ALL);
    samples.forEach((sample, i) => {
      this.storePath(i);
      this.addMember(this.root, i);
    });
  }

  storePath(i) {
    const { parents, symbolOf } = this.stacks;
    const step = this.reversed ? 1 : -1;
    let at = this.reversed ? this.starts[i] : this.starts[i + 1] - 1;

    for (let node = this.samples[i].node; node; node = parents[node], at += step) {
      this.paths[at] = symbolOf[node];
    }
  }

  width(sample) {
    return Boolean(sample.isBefore) === this.showsBefore ? sample.period : 0;
  }

  // In a reversed tree all the time of a frame is the self time of its function at the top.
  addMember(frame, i) {
    const sample = this.samples[i];
    const width = this.width(sample);
    const isOwn = this.reversed ? frame.parent : this.starts[i] + frame.depth === this.starts[i + 1];

    frame.members.push(i);
    frame.period += width;
    frame.count += width ? sample.count : 0;
    frame.states[sample.state] += width;
    frame.contexts[sample.context] += width;
    if (sample.isBefore) frame.before += sample.period;
    else frame.after += sample.period;
    if (isOwn) frame.ownChange += sample.isBefore ? -sample.period : sample.period;
  }

  // In order of their names; reversed, the widest come first. Those with no width are left out.
  childrenOf(frame) {
    if (frame.children) return frame.children;
    const found = new Map();

    for (const i of frame.members) {
      if (this.starts[i] + frame.depth === this.starts[i + 1]) continue;
      const id = this.paths[this.starts[i] + frame.depth];

      if (!found.has(id)) found.set(id, newFrame(frame, id, this.stacks.symbols[id]));
      this.addMember(found.get(id), i);
    }
    frame.members = null;
    frame.children = [...found.values()].filter((child) => child.period).sort((a, b) =>
      (this.reversed && b.period - a.period) || (a.symbol.name < b.symbol.name ? -1 : 1));
    return frame.children;
  }

  // Follows these symbols from the root, for as long as the tree has them.
  find(ids) {
    let frame = this.root;

    for (const id of ids) {
      const child = this.childrenOf(frame).find((each) => each.id === id);

      if (!child) break;
      frame = child;
    }
    return frame;
  }

  // The period of the samples that have a marked symbol, each counted once.
  periodWith(marks) {
    if (!marks.includes(true)) return 0;
    return this.samples.reduce((total, sample, i) => {
      for (let at = this.starts[i]; at < this.starts[i + 1]; at++) {
        if (marks[this.paths[at]]) return total + this.width(sample);
      }
      return total;
    }, 0);
  }

  largestChange() {
    const changes = new Map();

    for (const { node, isBefore, period } of this.samples) {
      const key = this.reversed ? this.stacks.symbolOf[node] : node;

      changes.set(key, (changes.get(key) || 0) + (isBefore ? -period : period));
    }
    return largest([...changes.values()], Math.abs);
  }

  selfPeriod(frame) {
    if (this.reversed) return frame.depth === 1 ? frame.period : 0;
    return frame.period - sum(this.childrenOf(frame), (child) => child.period);
  }
}

// From the root, and with the frame itself.
function pathTo(frame) {
  const path = [];

  for (let each = frame; each; each = each.parent) path.push(each);
  return path.reverse();
}

export { CallTree, pathTo };
