// The tables of the selected time.
import { address } from "../common/address.js";
import { byId, html, replace } from "../common/dom.js";
import { countText, largest, threeFigures, timeText } from "../common/format.js";
import { hasRuntimes, hasSleeps, hasWaits } from "./data.js";
import { detailOf, sumRows } from "./rows.js";
import { whole } from "./selection.js";

const FIRST_ROWS = 6;

// A machine whose tasks are all in one cgroup has nothing to show by it.
function titleOfGroups() {
  const kinds = [...sumRows(whole.buckets, "cgroups").values()].filter((row) => !row.isRest)
    .map(({ fields }) => fields[1]);

  if (kinds.includes("container")) return kinds.includes("cgroup") ? "Containers and cgroups" : "Containers";
  return kinds.length > 1 && "Cgroups";
}

const groupsTitle = titleOfGroups();
const shortCount = (count) => (count < 1e6 ? countText(count) : `${threeFigures(count / 1e6)} M`);
const named = (name, detail) => [name, detail && html("small", {}, ` ${detail}`)];
const ownName = (row) => named(row.fields[0], detailOf(row));
const TASK_VALUES = [hasRuntimes && ["running", "Running"], hasWaits && ["waiting", "Waiting"],
  hasWaits && ["max", "Worst wait"], hasSleeps && ["asleep", "Asleep", "minor"]].filter(Boolean);

// A value is [key, title, class]. The first one is the default order.
const TABLES = [
  { table: "tasks", title: "Tasks", names: [["Task", ownName]], values: TASK_VALUES },
  { table: "blame", title: "Who made whom wait",
    names: [["Victim", ownName], ["Culprit", ({ fields }) => named(fields[1], fields[2])]],
    values: [["waiting", "Delay"], ["count", "Waits", "minor"], ["max", "Longest"]] },
  { table: "sleeps", title: "Sleeps", remark: ", except idle ones",
    names: [["Task", ownName], ["Kind, waker", ({ fields }) => named(fields[1], fields[2])]],
    values: [["asleep", "Asleep"], ["count", "Sleeps", "minor"], ["max", "Longest"]] },
  { table: "work", title: "Kernel work", isOfMachine: true,
    names: [["Handler", (row) => named(row.fields[0], `${row.fields[1]} ${detailOf(row)}`)]],
    values: [["running", "Running"], ["count", "Runs"], ["max", "Longest"]] },
  { table: "cgroups", title: groupsTitle, isOfMachine: true, names: [["Name", ownName]], values: TASK_VALUES },
].filter(({ table, title, values }) => title && values.length && sumRows(whole.buckets, table).size);

function headOf({ table, names, values }, order) {
  const sort = (key) => address.set({ [`sort-${table}`]: key === values[0][0] ? "" : key });

  return html("thead", {}, html("tr", {}, names.map(([title]) => html("th", {}, title)),
    values.map(([key, title, kind = ""]) =>
      html("th", { class: `number ${kind}`, "aria-sort": key === order && "descending" },
        html("button", { "data-focus": `${table} ${key}`, onclick: () => sort(key) }, title)))));
}

function rowOf({ names, values }, row, order, most) {
  const nameCells = row.isRest ? html("td", { class: "muted", colspan: names.length }, "others") :
    names.map(([, nameOf]) => html("td", {}, nameOf(row))).map((cell) =>
      Object.assign(cell, { title: cell.textContent }));

  return html("tr", {}, nameCells, values.map(([key, , kind = ""]) =>
    html("td", { class: `number ${kind}`, style: key === order && `--share: ${100 * row[key] / most}%` },
      (key === "count" ? shortCount : timeText)(row[key]))));
}

function tableOf(spec, span, ofTarget) {
  const { table, title, values } = spec;
  const [order] = values.find(([key]) => key === address.get(`sort-${table}`)) || values[0];
  const rows = [...sumRows(span.buckets, table, (key) => key.isTarget || !ofTarget || spec.isOfMachine).values()]
    .sort((a, b) => a.isRest - b.isRest || b[order] - a[order]);
  const showsAll = address.get(`all-${table}`) === "1";
  const most = largest(rows, (row) => row[order]) || 1;

  return html("section", { class: "card", id: table },
    html("h2", {}, title, html("small", {}, ofTarget && (spec.isOfMachine ? " of the machine" : " of the target"),
      spec.remark)),
    !rows.length ? html("p", { class: "hint" }, "None in this time.") : html("table", {}, headOf(spec, order),
      html("tbody", {}, rows.slice(0, showsAll ? Infinity : FIRST_ROWS).map((row) => rowOf(spec, row, order, most)))),
    rows.length > FIRST_ROWS && html("button", { class: "link", "data-focus": table,
      onclick: () => address.set({ [`all-${table}`]: showsAll ? "" : "1" }) },
    showsAll ? "Show fewer" : `Show all ${countText(rows.length)}`));
}

const tablesState = () => TABLES.map(({ table }) => address.get(`sort-${table}`) + address.get(`all-${table}`)).join();

function drawTables(span, ofTarget) {
  replace(byId("tables"), TABLES.map((spec) => tableOf(spec, span, ofTarget)));
}

export { groupsTitle, drawTables, tablesState };
