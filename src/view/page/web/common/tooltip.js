// A few lines beside the pointer.
import { html, replace } from "./dom.js";

const MARGIN = 14;
const tip = document.body.appendChild(html("div", { id: "tooltip", role: "tooltip", hidden: "" }));

function show(event, [title, ...lines]) {
  const { clientWidth, clientHeight } = document.documentElement;

  replace(tip, html("b", {}, title), lines.filter(Boolean).map((line) => html("div", {}, line)));
  tip.hidden = false;
  const left = Math.min(event.clientX + MARGIN, clientWidth - tip.offsetWidth - MARGIN);
  const fitsBelow = event.clientY + MARGIN + tip.offsetHeight < clientHeight;
  const top = fitsBelow ? event.clientY + MARGIN : event.clientY - MARGIN - tip.offsetHeight;

  tip.style.transform = `translate(${Math.max(left, 0)}px, ${Math.max(top, 0)}px)`;
}

function hide() {
  tip.hidden = true;
}

// `linesAt` returns the lines for a pointer event, or nothing.
function addTooltip(node, linesAt) {
  node.addEventListener("pointermove", (event) => {
    const lines = linesAt(event);

    if (lines) show(event, lines);
    else hide();
  });
  for (const type of ["pointerleave", "pointercancel", "click"]) node.addEventListener(type, hide);
}

window.addEventListener("scroll", hide, { passive: true });

export { addTooltip };
