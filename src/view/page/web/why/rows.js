// Decodes the rows of buckets, and sums them; see row_table.c.
import { VlqReader } from "../common/vlq.js";
import { data } from "./data.js";

const TABLES = ["tasks", "cgroups", "work", "blame", "sleeps", "processes", "waits"];
const NO_PID = -1;

// A row with no name is the sum of those that did not fit.
const keys = data.keys.map(([table, isTarget, pid, ...fields]) =>
  ({ table: TABLES[table], isTarget: Boolean(isTarget), pid, fields, id: fields.join("\n"), isRest: !fields[0] }));

function cellsOf(bucket, table) {
  if (!bucket.tables) {
    bucket.tables = Object.fromEntries(TABLES.map((name) => [name, []]));
    for (const reader = new VlqReader(bucket.cells); !reader.done;) {
      const key = keys[reader.next()];
      const time = () => reader.next() * 1000;

      bucket.tables[key.table].push(
        { key, running: time(), waiting: time(), asleep: time(), count: reader.next(), max: time() });
    }
  }
  return bucket.tables[table];
}

// One row for each name, of the keys that `wanted` allows.
function sumRows(buckets, table, wanted = () => true) {
  const rows = new Map();

  for (const { key, ...cell } of buckets.flatMap((bucket) => cellsOf(bucket, table))) {
    if (!wanted(key)) continue;
    const row = rows.get(key.id) || { ...key, running: 0, waiting: 0, asleep: 0, count: 0, max: 0 };

    for (const value of ["running", "waiting", "asleep", "count"]) row[value] += cell[value];
    row.max = Math.max(row.max, cell.max);
    row.pid = row.pid === key.pid ? row.pid : NO_PID;
    rows.set(key.id, row);
  }
  return rows;
}

// What follows a row's name: its process, pid, container and host, where it has them.
function detailOf({ table, fields, pid }) {
  const [, process, container, host] = table === "tasks" ? fields : ["", "", "", fields[3]];

  return [process && `of ${process}`, pid !== NO_PID && `pid ${pid}`, container && `in ${container}`,
    host && `on ${host}`].filter(Boolean).join(" ");
}

export { sumRows, detailOf };
