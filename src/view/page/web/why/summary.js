// The top and the bottom of the page, which no selection changes.
import { address } from "../common/address.js";
import { copyable } from "../common/controls.js";
import { byId, html, replace, swatch } from "../common/dom.js";
import { counted, countText, largest, timeText } from "../common/format.js";
import { dateOf, timeOfDay, zone } from "./clock.js";
import { buckets, data, hasSleeps, hasTarget } from "./data.js";
import { whole } from "./selection.js";

const COLOURS = { running_ns: "running", task_ns: "running", waiting_ns: "waiting", blocked_ns: "blocked",
  idle_ns: "asleep", softirq_ns: "softirq", irq_ns: "irq", interrupted_ns: "irq", stolen_ns: "steal" };

function showTitle() {
  const isCommand = data.subject === "command";
  const host = data.several_hosts ? `${data.host} and other hosts` : data.host;
  const start = `${dateOf(0)} ${timeOfDay(0, Infinity)}${zone}`.trim();
  const facts = [
    hasTarget && counted(data.processes, "process", "processes"),
    data.threads > data.processes && counted(data.threads, "thread"),
    `${hasTarget ? `on ${host}, ` : ""}${counted(data.cpus, "CPU")}`,
    `${timeText(isCommand ? data.total_ns : whole.length)}${isCommand ? " elapsed" : ""} from ${start}`];

  byId("title").textContent = hasTarget ? data.title : host;
  replace(byId("subtitle"), facts.filter(Boolean).map((fact, i, all) =>
    html("span", {}, fact, i + 1 < all.length && " · ")));
  document.title = `kwork why: ${byId("title").textContent}, ${start}`;
}

// Without sleeps the whole is not known, so the parts are given as times.
function showBudget() {
  const colourOf = ({ key }) => `var(--${COLOURS[key]})`;
  const sizeOf = ({ percent, ns }) => (hasSleeps || !hasTarget ? `${percent}%` : timeText(ns));

  replace(byId("budget"), data.budget.length && [
    html("div", { class: "split" }, data.budget.filter(({ ns }) => ns).map((part) =>
      html("i", { style: `flex: ${part.ns / data.total_ns}; background: ${colourOf(part)}` }))),
    html("div", { class: "legend" }, data.budget.map((part) =>
      swatch(colourOf(part), `${part.title} `, html("b", {}, sizeOf(part)))))]);
}

// The command that shows more, and a button that searches the flame graph for the place.
function nextSteps({ next, place }, onSearch = () => {}) {
  const search = () => {
    onSearch();
    address.set({ search: place.name.replace(/\+0x[0-9a-f]+$/, ""), zoom: "" }, true);
    byId("graph").focus({ preventScroll: true });
    byId("stacks").scrollIntoView();
  };

  return html("div", { class: "next" }, next && copyable(next),
    place && html("button", { class: "link", onclick: search }, "Find in the flame graph"));
}

function verdict() {
  if (hasTarget && !data.threads) return "No task of that target was seen in this window.";
  if (data.sought_episodes && data.episodes.length) return "No findings in the whole time, apart from the episodes.";
  return hasSleeps ? "No findings: nothing is holding it up." :
    "As far as the file shows, nothing is holding it up.";
}

function showFindings(onSearch) {
  const items = data.findings.map(({ sentences: [headline, ...rest], ...finding }) =>
    html("li", {}, html("h3", {}, headline), rest.map((line) => html("p", {}, line)),
      nextSteps(finding, onSearch)));
  const unlisted = data.nr_also - data.also.length;

  replace(byId("findings"), items.length ? html("ol", {}, items) : html("p", { class: "verdict" }, verdict()),
    data.also.length && html("details", {}, html("summary", {}, counted(data.nr_also, "smaller finding")),
      data.also.map(({ text }) => html("p", {}, text)),
      unlisted && html("p", {}, `${countText(unlisted)} more are in kwork why --json.`)),
    data.sought_episodes && !data.episodes.length &&
      html("p", { class: "hint" }, "No episodes: nothing in this time was unusual for its task or handler."),
    data.ruled_out.length && html("p", { class: "hint" }, `Ruled out: ${data.ruled_out.join(", ")}.`));
}

function thinningText() {
  const step = timeText(largest(buckets, ({ length }) => length));

  return `${data.windows > buckets.length ? `The ${countText(data.windows)} windows that were measured are summed
    into ${counted(buckets.length, "step")}` : `The time axis has ${counted(buckets.length, "step")}`} of at most
    ${step}, and a span is made of whole steps. Each step keeps the ${data.bucket_rows} largest rows of a table,
    and sums the rest as "others". The whole time and each episode have their own windows, and keep
    ${data.sum_rows} rows.`;
}

function showLimits() {
  const entry = (term, text) => text && [html("dt", {}, term), html("dd", {}, text)];

  replace(byId("limits"),
    entry("Not seen", data.not_seen.length && `${data.not_seen.join("; ")}.`),
    entry("Notes", data.notes),
    entry("Thinned", thinningText()),
    entry("Exact", `Times, waits and wakers. The stacks are samples, so the places, what is idle, and each
      "mostly" and "probably" are inferred.`));
}

function showSummary(onSearch) {
  showTitle();
  showBudget();
  showFindings(onSearch);
  showLimits();
}

export { showSummary, nextSteps };
