// Draws a call tree as boxes, with its root at the top, and moves a cursor among them.
import { html, onKey } from "../common/dom.js";
import { largest } from "../common/format.js";
import { addTooltip } from "../common/tooltip.js";
import { backgroundOf } from "./colours.js";
import { nameFitter } from "./names.js";
import { pathTo } from "./tree.js";

const ROW_PIXELS = 20;
const PADDING_PIXELS = 8;
const MIN_TEXT_PIXELS = 22;
const MAX_BOXES = 5000;

// Returns nothing if that would take too many boxes. Edges are shares of the graph's width.
function layOut(tree, zoomed, minShare) {
  const places = pathTo(zoomed).map((frame) => ({ frame, left: 0, width: 1 }));

  for (let at = places.length - 1; at < places.length; at++) {
    let { left } = places[at];

    for (const frame of tree.childrenOf(places[at].frame)) {
      const width = frame.period / zoomed.period;

      if (width >= minShare) places.push({ frame, left, width });
      left += width;
    }
    if (places.length > MAX_BOXES + zoomed.depth && minShare < 1) return null;
  }
  return places;
}

// `listener` has zoom(frame), describe(frame), which returns lines, and point(frame).
class FlameGraph {
  constructor(listener) {
    this.listener = listener;
    this.node = html("div", { id: "graph", tabindex: 0, role: "application",
      "aria-label": "Flame graph. The arrow keys move, Enter zooms in, and Escape zooms out.",
      onclick: (event) => event.target.frame && listener.zoom(event.target.frame),
      onkeydown: (event) => this.handleKey(event) });
    addTooltip(this.node, ({ target }) => target.frame && listener.describe(target.frame));
  }

  // `bandsOf` is a way to colour, and `marks` says for each symbol whether the search found it.
  draw(tree, zoomed, bandsOf, marks) {
    const pixels = this.node.clientWidth;
    const style = getComputedStyle(this.node);
    const fit = nameFitter(`${style.fontSize} ${style.fontFamily}`);
    const keys = new Set();
    let places = tree.root.period ? null : [];

    for (let least = 1; !places; least *= 2) places = layOut(tree, zoomed, least / Math.max(pixels, 1));
    this.boxes = new Map(places.map(({ frame, left, width }) => {
      const box = Object.assign(document.createElement("div"), { frame });
      const bands = bandsOf(frame);

      bands.forEach(([key]) => keys.add(key));
      box.className = `${frame.depth < zoomed.depth ? "above" : ""} ${marks[frame.id] ? "match" : ""}`;
      box.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * ROW_PIXELS}px;
        --bands: ${backgroundOf(bands)}`;
      if (width * pixels >= MIN_TEXT_PIXELS) box.append(fit(frame.symbol, width * pixels - PADDING_PIXELS));
      return [frame, box];
    }));
    this.node.replaceChildren(...this.boxes.values());
    this.node.style.height = `${ROW_PIXELS * largest(places, ({ frame }) => frame.depth + 1)}px`;
    this.moveCursor(zoomed === this.zoomed && this.boxes.has(this.cursor) ? this.cursor : zoomed);
    Object.assign(this, { tree, zoomed });
    return keys;
  }

  moveCursor(frame) {
    if (this.boxes.has(this.cursor)) this.boxes.get(this.cursor).classList.remove("cursor");
    if (this.boxes.has(frame)) this.boxes.get(frame).classList.add("cursor");
    this.cursor = frame;
    this.listener.point(frame);
  }

  // The boxes are in order of depth, and then from left to right.
  neighbour(step) {
    const row = [...this.boxes.keys()].filter((frame) => frame.depth === this.cursor.depth);

    return row[row.indexOf(this.cursor) + step];
  }

  widestChild() {
    return this.tree.childrenOf(this.cursor).filter((frame) => this.boxes.has(frame))
      .sort((a, b) => b.period - a.period)[0];
  }

  handleKey(event) {
    const go = (frame) => {
      if (!this.boxes.has(frame)) return;
      this.moveCursor(frame);
      this.boxes.get(frame).scrollIntoView({ block: "nearest" });
    };

    onKey(event, {
      ArrowUp: () => go(this.cursor.parent),
      ArrowDown: () => go(this.widestChild()),
      ArrowLeft: () => go(this.neighbour(-1)),
      ArrowRight: () => go(this.neighbour(1)),
      Enter: () => this.listener.zoom(this.cursor),
      Escape: this.zoomed.parent && (() => this.listener.zoom(this.tree.root)),
    });
  }
}

export { FlameGraph };
