// Decodes a stack table; see stack_json.c.
import { VlqReader } from "../common/vlq.js";

const STATES = ["running", "waiting", "asleep"];
const CONTEXTS = ["idle", "irq", "softirq", "workqueue", "task"];
const THINNED = "[thinned]";

// The kind is "other", "user", "kernel" or the name of a runtime.
function decodeOrigin(text) {
  const space = text.indexOf(" ");

  return { kind: text.slice(0, space), file: text.slice(space + 1) };
}

function decodeSymbols(json) {
  const origins = json.origins.map(decodeOrigin);
  const reader = new VlqReader(json.origin_of);
  const originOf = Uint32Array.from(json.names, () => reader.next());
  const symbols = json.names.map((entry, i) => {
    const [name, short] = Array.isArray(entry) ? entry : [entry, entry];

    return { name, short, origin: origins[originOf[i]] };
  });

  return { origins, originOf, symbols };
}

function decodeSamples(text) {
  const samples = [];

  for (let reader = new VlqReader(text), node = 0; !reader.done;) {
    node += reader.next();
    const tags = reader.next();

    samples.push({ node, state: tags & 3, context: tags >> 2 & 7, subset: tags >> 5,
      period: reader.next(), count: reader.next() });
  }
  return samples;
}

// Node 0 is the root, and a parent comes before its children.
function decodeStacks(json) {
  const [parents, symbolOf, depths] = [0, 1, 2].map(() => new Uint32Array(json.nr_nodes));
  const reader = new VlqReader(json.nodes);
  const lists = [];

  for (let node = 1; node < json.nr_nodes; node++) {
    const word = reader.next();

    symbolOf[node] = word >>> 1;
    parents[node] = node - (word & 1 ? reader.next() : 1);
    depths[node] = depths[parents[node]] + 1;
  }
  return { ...decodeSymbols(json), parents, symbolOf, depths,
    samples: (index) => (lists[index] = lists[index] || decodeSamples(json.lists[index])) };
}

export { STATES, CONTEXTS, THINNED, decodeStacks };
