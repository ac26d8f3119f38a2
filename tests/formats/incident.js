#!/usr/bin/env node
// Usage: incident.js SECONDS [PROGRAMS [STACKS]]
// Prints the windows of a made-up web shop, one for each second, as `record --full` would have them.
// Three things go wrong, at shares of the time that INCIDENTS gives. PROGRAMS adds so many tasks to each
// window, whose names come and go, and STACKS adds so many stacks of C++ that seldom repeat.
"use strict";

const fs = require("fs");

const [SECONDS, PROGRAMS = 0, STACKS = 0] = process.argv.slice(2).map(Number);
const [US, MS, SECOND] = [1e3, 1e6, 1e9];
const CPUS = 4;
const BOOT_NS = 1000 * SECOND;
const START_MS = Date.parse("2026-03-14T09:00:00Z");

// The first second and the length in seconds.
const INCIDENTS = { keys: [0.2, 1], backup: [0.45, Math.ceil(SECONDS / 8)], storm: [0.8, 4] };

let seed = 1;
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
const near = (value) => Math.round(value * (0.85 + 0.3 * random()));
const total = (list, key) => list.reduce((sum, each) => sum + each[key], 0);

// A path is FILE:FUNCTION,FUNCTION...;FILE:..., from the root.
const C = "/usr/lib/libc.so.6:__libc_start_main;";
const PYTHON = `${C}/usr/bin/python3:Py_RunMain;/srv/gunicorn/sync.py:run,handle;`;
const REDIS = `${C}/usr/bin/redis-server:main,aeMain;`;
const COMMAND = `${REDIS}/usr/bin/redis-server:readQueryFromClient,processCommand,call,`;
const POSTGRES = `${C}/usr/bin/postgres:main,PostgresMain,`;
const call = (name, ...rest) => `/usr/lib/libc.so.6:${name};[kernel.kallsyms]:do_syscall_64,${rest}`;
const PATHS = {
  gunicorn: [[5, `${PYTHON}/srv/shop/views.py:checkout;/srv/shop/prices.py:total,discount`],
    [3, `${PYTHON}/srv/shop/views.py:search;/usr/lib/_json.so:encoder_listencode_obj`],
    [2, `${PYTHON}/srv/shop/views.py:search;/usr/lib/libssl.so.3:SSL_write;${call("send", "tcp_sendmsg")}`]],
  "redis-server": [[3, `${COMMAND}getCommand,dictFind`], [2, REDIS + call("write", "tcp_sendmsg")]],
  postgres: [[4, `${POSTGRES}ExecScan,heap_getnextslot`], [1, `${POSTGRES}pg_plan_query`]],
  nginx: [[1, `${C}/usr/sbin/nginx:main,ngx_process_events;${call("writev", "tcp_sendmsg")}`]],
  pigz: [[9, `${C}/usr/bin/pigz:compress_thread;/usr/lib/libz.so.1:deflate,longest_match`],
    [1, `${C}/usr/bin/pigz:compress_thread;/usr/lib/libz.so.1:crc32`]],
};
const KEYS_PATH = `${COMMAND}keysCommand,stringmatchlen`;
const IDLE_PATH = C + call("epoll_wait", "ep_poll");
const BLOCKED_PATH = `${PYTHON}/srv/shop/views.py:checkout;/srv/shop/cache.py:get;${call("recv", "tcp_recvmsg")}`;

function taskKeys(pid, comm, container) {
  return { tid: pid, pid, comm, process: comm, ppid: 1, ancestors: "1:init", start_ns: pid * MS, exec_id: 1,
    process_start_ns: pid * MS, cgroup: container ? `/docker/${container}` : "/system.slice", container };
}

// Each group is a length and a count.
function durations(groups, startNs) {
  const used = groups.filter(([, count]) => count).sort((a, b) => a[0] - b[0]);
  const hist = used.map(([ns, count]) => {
    const width = 2 ** (Math.floor(Math.log2(ns)) - 3);

    return [ns - ns % width, ns - ns % width + width, count];
  });

  return { count: total(used, 1), total_ns: used.reduce((sum, [ns, count]) => sum + ns * count, 0),
    max_ns: used[used.length - 1][0], max_start_ns: startNs + 10 * MS, hist };
}

class Window {
  constructor(second) {
    this.startNs = BOOT_NS + second * SECOND;
    this.time = new Date(START_MS + second * 1e3).toISOString();
    Object.assign(this, { tasks: [], sleeps: [], victims: [], blame: [], work: [], stacks: [], frames: new Map() });
  }

  frame(object, name) {
    const key = `${object}:${name}`;

    if (!this.frames.has(key)) {
      this.frames.set(key, { index: this.frames.size, json: { name, object,
        kernel: object.startsWith("[") || undefined, runtime: object.endsWith(".py") ? "python" : undefined } });
    }
    return this.frames.get(key).index;
  }

  addStack(keys, state, ns, path, more) {
    const frames = path.split(";").flatMap((part) => {
      const [, object, names] = /^([^:]*):(.*)$/.exec(part);

      return names.split(/,(?! )/).map((name) => this.frame(object, name));
    }).reverse();
    const split = (value) => (state === "running" ? [value, 0] : [0, value]);

    this.stacks.push({ ...keys, cpu: 0, context: "task", state, frames, ...more,
      samples: split(Math.ceil(ns / (20 * MS))), periods: split(Math.round(ns)) });
  }

  addSleep(keys, groups, facts, path) {
    const sleep = { ...keys, kind: "network", idle: false, ...facts, ...durations(groups, this.startNs) };

    this.sleeps.push(sleep);
    if (path) this.addStack(keys, "asleep", sleep.total_ns, path, { call: facts.call, kind: "network" });
    return sleep.total_ns;
  }

  addBlame(keys, latency, { comm, ...culprit }) {
    const delay = { delay_ns: latency.total_ns, waits: latency.count, max_ns: latency.max_ns };

    this.victims.push({ ...keys, ...delay, max_start_ns: latency.max_start_ns, max_cpu: 0 });
    this.blame.push({ victim: keys, class: "task", name: comm, comm, ...culprit, ...delay, in_worst_ns: delay.max_ns });
  }

  // What is left of the second goes to waiting for work.
  addTask(keys, { runNs, waits, culprit, blocked, paths = PATHS[keys.comm] || [], slices }) {
    const latency = durations(waits, this.startNs);
    const redis = { waker_class: "task", waker: "redis-server", waker_tid: 812, waker_pid: 812 };
    const blockedNs = blocked ? this.addSleep(keys, blocked, { call: "recvfrom", ...redis }, BLOCKED_PATH) : 0;
    const idleCount = Math.ceil(latency.count / 2);
    const idleNs = this.addSleep(keys, [[Math.floor((SECOND - runNs - latency.total_ns - blockedNs) / idleCount),
      idleCount]], { call: "epoll_wait", idle: true, waker_class: "softirq", waker: "NET_RX" },
    paths.length && IDLE_PATH);

    this.tasks.push({ ...keys, runtime_ns: runNs, cpu_ns: runNs, slices: slices || latency.count, latency,
      lifetime_ns: runNs + latency.total_ns + blockedNs + idleNs, interrupted_ns: 0, wait_ns: latency.total_ns,
      asleep_ns: blockedNs + idleNs });
    for (const [weight, path] of paths) {
      this.addStack(keys, "running", runNs * weight / total(paths, 0), path);
      this.addStack(keys, "waiting", latency.total_ns * weight / total(paths, 0), path);
    }
    if (culprit) this.addBlame(keys, latency, culprit);
  }

  addWork(keys, ns, count) {
    const runtime = durations([[ns, count]], this.startNs);

    this.work.push({ ...keys, cpu: 0, cpu_ns: ns * count, runtime: { ...runtime, self_ns: ns * count } });
  }

  cpus() {
    const [irq, softirq] = this.work.map((row) => row.cpu_ns);
    let left = total(this.tasks, "cpu_ns");

    return Array.from({ length: CPUS }, (_, cpu) => {
      const work = cpu ? { softirq_ns: 0, irq_ns: 0 } : { softirq_ns: softirq, irq_ns: irq };
      const room = SECOND - work.softirq_ns - work.irq_ns;
      const taskNs = Math.min(Math.round(left / (CPUS - cpu)), room);

      left -= taskNs;
      return { cpu, ...work, task_ns: taskNs, idle_ns: room - taskNs };
    });
  }

  toJSON() {
    const { tasks, sleeps, victims, blame, work, stacks } = this;

    return { schema: 1, type: "window", host: "shop-2", boot: "b007", time: this.time, start_ns: this.startNs,
      end_ns: this.startNs + SECOND, cpus: this.cpus(), work, tasks, sleeps, min_ns: 100 * US,
      measured: { runtime: ["irq", "softirq", "workqueue", "sched"], latency: ["sched"], sleeps: true,
        cgroups: true, ancestors: true }, throttling_measured: true, victims, blame,
      profile: { events: ["cpu-clock", "offcpu-time"], keys: ["thread", "cpu", "cgroup", "context"],
        sampling: [{ period: 20 * MS, leader: 0, clock: true }, { frequency: 0, leader: 1, clock: true }],
        frames: [...this.frames.values()].map(({ json }) => json), stacks } };
  }
}

function isDuring(name, second) {
  const first = Math.floor(INCIDENTS[name][0] * SECONDS);

  return second >= first && second < first + INCIDENTS[name][1];
}

function addShop(window, second) {
  const [keys, backup, storm] = Object.keys(INCIDENTS).map((name) => isDuring(name, second));
  const load = 1 + 0.2 * Math.sin(20 * second / SECONDS);
  const rare = () => Math.floor(3 * random() ** 3);
  const quick = () => [[near(3 * US), near(150)], [near(7 * US), near(300)], [near(14 * US), near(80)],
    [near(30 * US), near(20)], [near(60 * US), near(4)], [near(150 * US), rare()], [near(300 * US), rare()]];
  const slow = () => [[near(700 * US), near(20)], [near(1.5 * MS), near(30)], [near(3 * MS), near(50)],
    [near(6 * MS), near(15)], [near(12 * MS), rare()]];
  const usual = (runMs) => ({ runNs: near(runMs * load * MS), waits: backup ? [...quick(), ...slow()] : quick(),
    culprit: backup ? taskKeys(4100, "pigz", "backup") : taskKeys(700, "nginx") });
  const stalled = { runNs: 8 * MS, waits: [[9 * US, 4]], blocked: [[960 * MS, 1]] };

  for (const pid of [901, 902, 903]) {
    window.addTask(taskKeys(pid, "gunicorn", "web"),
      keys ? stalled : { ...usual(260), blocked: [[near(300 * US), near(200)]] });
  }
  window.addTask(taskKeys(812, "redis-server", "cache"),
    keys ? { runNs: 967 * MS, waits: [[9 * US, 1]], paths: [[1, KEYS_PATH]] } : usual(120));
  window.addTask(taskKeys(640, "postgres", "db"), usual(keys ? 10 : 340));
  window.addTask(taskKeys(700, "nginx"), { ...usual(70), culprit: undefined });
  for (let i = 0; backup && i < 3; i++) {
    window.addTask({ ...taskKeys(4100, "pigz", "backup"), tid: 4100 + i },
      { runNs: near(720 * MS), waits: [[near(2 * MS), near(60)]], culprit: taskKeys(901, "gunicorn", "web") });
  }
  window.addWork({ class: "irq", name: "eth0-rx-0", id: 41 }, 2 * US, near(storm ? 60000 : 4000));
  window.addWork({ class: "softirq", name: "NET_RX", id: 3 }, 10 * US, near(storm ? 66000 : 4000));
}

// A tenth of the programs have new names in each minute.
function addCrowd(window, second) {
  const keysOf = (i) => taskKeys(10000 + i + (i % 10 ? 0 : PROGRAMS * Math.floor(second / 60)),
    i % 10 ? `service-${i}` : `job-${i}-${Math.floor(second / 60)}`, `pod-${i % 60}`);
  const pick = (count) => Math.floor(count * random() ** 4);

  for (let i = 0; i < PROGRAMS; i++) {
    window.addTask(keysOf(i), { runNs: near(400 * MS / PROGRAMS), waits: [[near(20 * US), near(30)]],
      culprit: i % 3 ? undefined : keysOf(pick(PROGRAMS)) });
  }
  for (let i = 0; i < STACKS; i++) {
    const names = [];

    for (let id = 1; names.length < 12 + id % 24; names.push(id)) id = (id * 31 + pick(3)) % 20011;
    window.addStack(keysOf(pick(9) + 1), "running", near(400 * MS / STACKS), C + names.map((id) =>
      `/usr/lib/libpart${id % 9}.so:shop::part${id % 97}::Table<std::string, long>::step${id}`).join(";"));
  }
}

for (let second = 0; second < SECONDS; second++) {
  const window = new Window(second);

  addShop(window, second);
  addCrowd(window, second);
  fs.writeFileSync(1, `${JSON.stringify(window)}\n`);
}
