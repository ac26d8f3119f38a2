// Controls whose values are keys of the address.
import { address } from "./address.js";
import { html } from "./dom.js";

// Options are [value, label, disabled]. The address has no key for the default.
function choice(key, label, options, fallback = options[0][0]) {
  const select = html("select", { id: key }, options.map(([value, text, disabled]) =>
    html("option", { value, disabled: Boolean(disabled) && "" }, text)));
  const allows = (wanted) => options.some(([value, , disabled]) => value === wanted && !disabled);
  const value = () => (allows(address.get(key)) ? address.get(key) : fallback);

  select.onchange = () => address.set({ [key]: select.value === fallback ? "" : select.value });
  address.watch(() => { select.value = value(); });
  return { node: html("label", {}, label, select), value };
}

function toggle(key, label, fallback = false) {
  const input = html("input", { id: key, type: "checkbox" });
  const value = () => (address.get(key) ? address.get(key) === "1" : fallback);

  input.onchange = () => address.set({ [key]: input.checked === fallback ? "" : `${Number(!fallback)}` });
  address.watch(() => { input.checked = value(); });
  return { node: html("label", {}, input, label), value };
}

// Text to paste in a shell, with a button that copies it. The Clipboard API is absent under plain http.
function copyable(text) {
  const code = html("code", {}, text);
  const button = html("button", { "aria-label": `Copy ${text}` }, "Copy");

  button.onclick = () => {
    getSelection().selectAllChildren(code);
    if (document.execCommand("copy")) button.textContent = "Copied";
  };
  button.onblur = () => { button.textContent = "Copy"; };
  return html("span", { class: "copyable" }, code, button);
}

export { choice, toggle, copyable };
