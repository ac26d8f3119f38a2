// Builds elements. Names are untrusted, so they only ever become text nodes and attribute values.

const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);

// An attribute or a child that is false or absent is left out. onNAME adds a listener.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

// Where the keyboard's focus was inside, it goes to the new element with the same data-focus.
function replace(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.dataset.focus;

  node.replaceChildren(...children.flat(2).filter(Boolean));
  for (const each of focused ? node.querySelectorAll("[data-focus]") : []) {
    if (each.dataset.focus === focused) each.focus({ preventScroll: true });
  }
}

// An entry of a legend.
const swatch = (colour, ...label) =>
  html("span", { class: "key" }, html("i", { style: `background: ${colour}` }), label);

// Calls the handler for the event's key, if there is one and no shortcut of the browser is meant.
function onKey(event, handlers) {
  if (event.ctrlKey || event.metaKey || event.altKey || !handlers[event.key]) return;
  event.preventDefault();
  event.stopPropagation();
  handlers[event.key](event);
}

// The same for the whole page, except while text is being typed.
function onPageKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    if (!event.target.matches("input[type=search], select")) onKey(event, handlers);
  });
}

function onWidthChange(node, redraw) {
  let width = node.clientWidth;

  new ResizeObserver(() => {
    if (node.clientWidth !== width) redraw();
    width = node.clientWidth;
  }).observe(node);
}

export { byId, html, svg, replace, swatch, onKey, onPageKeys, onWidthChange };
