// A flame graph with its controls, legend and notes. Both pages have one.
import { address, whenChanged } from "../common/address.js";
import { choice, toggle } from "../common/controls.js";
import { html, onKey, onPageKeys, onWidthChange, replace, swatch } from "../common/dom.js";
import { percentText } from "../common/format.js";
import { byChange, byContext, byLibrary, byMode, byState } from "./colours.js";
import { describeFrame } from "./describe.js";
import { FlameGraph } from "./graph.js";
import { STATES, THINNED } from "./stacks.js";
import { CallTree, pathTo } from "./tree.js";

// Names are full of brackets and dots, so only a /text/ between slashes is a regular expression.
function matcher(text) {
  const pattern = /^\/(.+)\/$/.exec(text);

  if (!pattern) return (name) => text !== "" && name.toLowerCase().includes(text.toLowerCase());
  try {
    const expression = new RegExp(pattern[1], "i");
    return (name) => expression.test(name);
  } catch (error) {
    return () => false;
  }
}

function colourChoice({ isDiff, hasContexts, hasSleeps, prefersState }) {
  return choice("colour", "Colour by", [
    ["library", "library"],
    ["mode", "kernel or user"],
    ["state", "state", !hasSleeps],
    ["context", hasContexts ? "context" : "context (sample with -s context)", !hasContexts],
    ...(isDiff ? [["change", "change in self time"]] : []),
  ], isDiff ? "change" : prefersState && hasSleeps ? "state" : "library");
}

function searchBox() {
  const input = html("input", { id: "search", type: "search", placeholder: "Search: text or /regexp/",
    "aria-label": "Search the flame graph", autocomplete: "off", spellcheck: "false",
    oninput: () => address.set({ search: input.value }),
    onkeydown: (event) => onKey(event, { Escape: () => address.set({ search: "" }) }) });

  address.watch(() => { input.value = address.get("search"); });
  onPageKeys({ "/": () => input.focus() });
  return input;
}

// `options` has the stacks, all their `samples`, the page's own `controls`, and the flags above.
class FlamePanel {
  constructor(container, options) {
    const zoom = (frame) => address.set({ zoom: pathTo(frame).slice(1).map(({ id }) => id).join(".") }, true);

    this.options = options;
    this.colour = colourChoice(options);
    this.reversed = toggle("reversed", "Reversed");
    this.states = options.hasSleeps ? STATES.map((state) => toggle(state, state, true)) : [];
    this.byLibrary = byLibrary(options.stacks, options.samples);
    this.graph = new FlameGraph({ zoom, describe: (frame) => this.describe(frame),
      point: (frame) => this.showDetail(frame) });
    this.reset = html("button", { id: "reset", onclick: () => address.set({ zoom: "" }, true) },
      "Reset zoom");
    this.matched = html("span", { id: "matched", role: "status" });
    this.legend = html("div", { id: "legend", class: "legend" });
    this.thinned = html("p", { id: "thinned", class: "note" });
    this.detail = html("div", { id: "detail", "aria-live": "polite" });
    this.reversed.node.onchange = () => address.set({ zoom: "" });
    replace(container,
      html("div", { class: "controls" }, this.colour.node, this.reversed.node,
        options.hasSleeps && html("span", { class: "states" }, this.states.map(({ node }) => node)),
        options.controls,
        html("span", { class: "find" }, this.matched, searchBox(), this.reset)),
      this.legend, this.thinned, html("div", {}, this.graph.node, this.detail));
    this.build = whenChanged((...inputs) => this.buildTree(...inputs));
    this.redraw = whenChanged(() => this.draw());
    onWidthChange(container, () => this.draw());
  }

  // Call it after each change of the address. It does only the work that the change needs.
  show(samples, { isClock, showsBefore = false }) {
    const hidden = this.states.map(({ value }, i) => (value() ? "" : i)).join("");

    this.isClock = isClock;
    this.tree = this.build(samples, showsBefore, this.reversed.value(), hidden);
    this.redraw(this.tree, address.get("zoom"), this.colour.value(), address.get("search"));
  }

  buildTree(samples, showsBefore, reversed, hidden) {
    const { stacks } = this.options;
    const shown = hidden ? samples.filter(({ state }) => !hidden.includes(state)) : samples;
    const tree = new CallTree(stacks, shown, { reversed, showsBefore });
    const thinned = tree.periodWith(stacks.symbols.map(({ name }) => name === THINNED));

    this.byChange = this.options.isDiff && byChange(tree.largestChange());
    this.thinned.textContent = thinned ? `To keep this page small, the smallest call paths were cut short at
      ${THINNED}. They are ${percentText(thinned, tree.root.period, 2)} of this graph, and a search finds only
      what is left of them. No width has changed.` : "";
    return tree;
  }

  describe(frame) {
    return describeFrame(this.tree, frame, { ...this.options, isClock: this.isClock });
  }

  showDetail(frame) {
    const [name, ...rest] = this.tree.root.period ? this.describe(frame) : ["No samples."];

    replace(this.detail, html("b", {}, name), rest.map((line) => line && html("span", {}, line)));
  }

  draw() {
    const { tree } = this;
    const zoomed = tree.find(address.get("zoom").split(".").filter(Boolean).map(Number));
    const matches = matcher(address.get("search"));
    const marks = tree.stacks.symbols.map(({ name }) => matches(name));
    const bandsOf = { library: this.byLibrary, mode: byMode, state: byState, context: byContext,
      change: this.byChange }[this.colour.value()];
    const keys = [...this.graph.draw(tree, zoomed, bandsOf, marks)].filter(({ label }) => label);

    replace(this.legend, keys.sort((a, b) => a.order - b.order).map(({ colour, label }) => swatch(colour, label)));
    this.matched.textContent =
      address.get("search") && `Matched ${percentText(tree.periodWith(marks), tree.root.period, 2)}`;
    this.reset.disabled = zoomed === tree.root;
  }
}

export { FlamePanel };
