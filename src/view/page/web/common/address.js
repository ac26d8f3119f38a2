// The page's state is the fragment of its address, so a link shows what its sender saw.

const watchers = [];
let state = new URLSearchParams(location.hash.slice(1));

const get = (key) => state.get(key) || "";

// An empty value removes its key. With `isStep`, the browser's Back button undoes the change.
function set(changes, isStep = false) {
  const before = state.toString();

  for (const [key, value] of Object.entries(changes)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  if (state.toString() === before) return;
  history[isStep ? "pushState" : "replaceState"](null, "", `#${state.toString().replace(/%2C/g, ",")}`);
  watchers.forEach((watcher) => watcher());
}

// Calls `watcher` now, and after each change.
function watch(watcher) {
  watchers.push(watcher);
  watcher();
}

// Returns a function that calls `action` only if one of its arguments differs from the last time.
function whenChanged(action) {
  let last;
  let result;

  return (...inputs) => {
    if (!last || inputs.some((input, i) => input !== last[i])) result = action(...inputs);
    last = inputs;
    return result;
  };
}

window.addEventListener("hashchange", () => {
  state = new URLSearchParams(location.hash.slice(1));
  watchers.forEach((watcher) => watcher());
});

const address = { get, set, watch };

export { address, whenChanged };
