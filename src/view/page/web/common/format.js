// Numbers for people, written as the text reports write them.

const UNITS = [[3600e9, "h", 2], [60e9, "min", 10], [1e9, "s", 1], [1e6, "ms", 1], [1e3, "µs", 1]];

function threeFigures(number) {
  return number.toFixed(number < 9.995 ? 2 : number < 99.95 ? 1 : 0);
}

function timeText(ns) {
  const [size, unit] = UNITS.find(([each, , least]) => ns >= each * least * 0.9995) || [];

  if (!size) return ns ? `${Math.round(ns)} ns` : "0";
  return `${threeFigures(ns / size)} ${unit}`;
}

const countText = (count) => Math.round(count).toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${countText(count)} ${count === 1 ? noun : plural}`;
const percentText = (part, whole, digits = 0) => `${(whole ? 100 * part / whole : 0).toFixed(digits)}%`;
const sum = (list, valueOf) => list.reduce((total, each) => total + valueOf(each), 0);
const largest = (list, valueOf) => list.reduce((max, each) => Math.max(max, valueOf(each)), 0);

export { threeFigures, timeText, countText, counted, percentText, sum, largest };
