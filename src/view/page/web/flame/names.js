// Fits the name of a function in a box, and gives up its own name last.

const FILE = / (\(|\/|file:|node:)(?!.*::).*$/;
const CLONE_SUFFIX = /(\.(isra|part|constprop|llvm|lto_priv)\.[\w.]+|\.cold(\.\d+)?|@[@\w.]+)$/;

// The name of a closure says nothing without that of its function, so it starts no scope.
const SCOPE_END = /(::|[./])(?!func\d|operator\(\)|\d)(?=[\w(~$<]|[^\0-\x7f])/g;

// From the longest to the shortest. short_name() has already emptied the argument lists.
function* formsOf({ name, short, origin }) {
  yield name;
  if (origin.kind === "other" || name.includes("+0x")) return;
  yield short;
  const bare = short.replace(FILE, "").replace(CLONE_SUFFIX, "") || short;
  let inner = bare;

  yield bare;
  for (const scope of bare.matchAll(SCOPE_END)) {
    inner = bare.slice(scope.index + scope[0].length);
    yield `…${inner}`;
  }
  yield inner.replace(/(.)(<>)?\(\)( const)?$/, (all, last) => (inner.startsWith("operator") ? all : last));
}

// Returns a function of a symbol and a width in pixels. If nothing fits, CSS cuts the shortest form.
function nameFitter(font) {
  const canvas = Object.assign(document.createElement("canvas").getContext("2d"), { font });

  return (symbol, pixels) => {
    let form;

    for (form of formsOf(symbol)) {
      if (canvas.measureText(form).width <= pixels) break;
    }
    return form;
  };
}

export { nameFitter };
