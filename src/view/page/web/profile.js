// The page of `profile` and `diff`; see flame.c.
import { address, whenChanged } from "./common/address.js";
import { choice } from "./common/controls.js";
import { byId, onPageKeys } from "./common/dom.js";
import { timeText } from "./common/format.js";
import { FlamePanel } from "./flame/panel.js";
import { decodeStacks } from "./flame/stacks.js";

const data = JSON.parse(byId("data").textContent);
const stacks = decodeStacks(data.stacks);
const isDiff = "scale" in data;

const samplesOf = whenChanged((event) => stacks.samples(0)
  .filter(({ subset }) => (subset & ~1) === event.subset)
  .map((each) => (each.subset & 1 ? { ...each, isBefore: true, period: each.period * data.scale } : each)));

function showHeader() {
  const length = timeText(data.length_ns || data.end_ns - data.start_ns);

  byId("title").textContent = `${isDiff ? "Diff" : "Profile"} of ${data.host}`;
  byId("subtitle").textContent = data.time ? `${length} from ${data.time}` : length;
  byId("notes").textContent = data.notes;
  document.title = `kwork ${isDiff ? "diff" : "profile"} of ${data.host}: ${byId("subtitle").textContent}`;
}

function start() {
  const event = choice("event", "Event", data.events.map(({ name }) => [name, name]));
  const side = choice("side", "Widths", [["after", "after"], ["before", "before"]]);
  const panel = new FlamePanel(byId("flame"), { stacks, isDiff, samples: samplesOf(data.events[0]),
    controls: [event.node, isDiff && side.node], hasContexts: data.contexts,
    hasSleeps: stacks.samples(0).some(({ state }) => state),
    prefersState: data.events[0].name === "wall-time" });

  showHeader();
  onPageKeys({ Escape: () => address.set({ zoom: "" }, true) });
  address.watch(() => {
    const chosen = data.events.find(({ name }) => name === event.value());

    panel.show(samplesOf(chosen), { isClock: chosen.clock, showsBefore: isDiff && side.value() === "before" });
  });
}

start();
