#include "scene.h"

#include "data/sleeps/sleeps.h"
#include "util/text.h"

static uint64_t ns_of(int ms)
{
	return ms * NS_PER_MS;
}

struct snapshot *scene_new(void)
{
	struct snapshot *scene = snapshot_new();

	scene->host = "box";
	scene->start_ns = SCENE_START_NS;
	scene->end_ns = SCENE_START_NS + ns_of(SCENE_MS);
	scene->wall_ns = 1767268800 * NS_PER_S;
	scene->measured = (struct measured){ .runtime = CLASSES_ALL,
					     .latency = CLASS_BIT(CLASS_TASK),
					     .sleeps = true,
					     .steal = true,
					     .stolen = true };
	scene->blame = blame_like(&(struct blame){ .throttling_measured = true });
	scene->profile = profile_like(&(struct profile){
		.events = { { perf_event_off_cpu() }, 1 }, .keys = BY(THREAD), .chains = true });
	scene_cpu(scene, 0, 0, 0);
	scene_cpu(scene, 1, 0, 0);
	return scene;
}

void scene_cpu(struct snapshot *scene, int cpu, int task_ms, int softirq_ms)
{
	uint64_t *parts = snapshot_cpu(scene, NULL, cpu)->parts;
	struct row row = row_blank(CLASS_SOFTIRQ);

	parts[PART_TASK] = ns_of(task_ms);
	parts[PART_SOFTIRQ] = ns_of(softirq_ms);
	parts[PART_IDLE] = ns_of(SCENE_MS - task_ms - softirq_ms);
	row.name = "NET_RX";
	row.cpu = cpu;
	row.cpu_ns = ns_of(softirq_ms);
	if (softirq_ms)
		snapshot_add_row(scene, &row);
}

static struct row *row_of(struct snapshot *scene, int tid)
{
	for_each_row(row, task_rows(scene)) {
		if (row->task.id.tid == tid)
			return row;
	}
	abort();
}

static struct row keys_of(struct snapshot *scene, int tid)
{
	struct row keys = row_blank(CLASS_TASK);

	keys.name = row_of(scene, tid)->name;
	keys.task = row_of(scene, tid)->task;
	keys.affinity = row_of(scene, tid)->affinity;
	return keys;
}

static uint32_t add_frame(struct profile *profile, char *word)
{
	const char *name = strsep(&word, "@");
	struct frame frame = { name, .object = word ?: "/srv/program" };
	autofree char *marker = mem_format(FRAME_WOKEN_BY "%s]", name + 1);

	if (*name == '^')
		return profile_add_marker(profile, marker);
	if (!strcmp(frame.object, "libc"))
		frame.object = "/usr/lib/libc.so.6";
	else if (!strcmp(frame.object, "kernel"))
		frame.kind = FRAME_KERNEL;
	else if (!strcmp(frame.object, "java"))
		frame = (struct frame){ name, "[java]", .runtime = "java" };
	else if (text_ends_with(frame.object, ".py"))
		frame.runtime = "python";
	return profile_add_frame(profile, &frame);
}

void scene_stack(struct snapshot *scene, struct stack keys, int tid, const char *frames,
		 struct count count)
{
	autofree char *copy = mem_strdup(frames);
	uint32_t indexes[64];

	keys.comm = row_of(scene, tid)->name;
	keys.task = row_of(scene, tid)->task;
	keys.frames = indexes;
	for (char *rest = copy; rest;)
		indexes[keys.depth++] = add_frame(scene->profile, strsep(&rest, " "));
	counts_add(profile_add_stack(scene->profile, &keys), &count, 1);
}

void scene_thread(struct snapshot *scene, struct scene_thread thread)
{
	uint64_t start_ns = thread.start_ms ? SCENE_START_NS + ns_of(thread.start_ms) : 1;
	struct row row = row_blank(CLASS_TASK);

	row.name = row.task.process = thread.name;
	row.task.id = (struct task_id){ .start_ns = start_ns,
					.process_start_ns = 1,
					.tid = thread.tid,
					.pid = thread.pid ?: thread.tid };
	row.task.cmdline = thread.cmdline;
	row.affinity = thread.affinity;
	row.exited = thread.end_ms;
	row.slices = thread.running_ms;
	row.runtime_ns = row.cpu_ns = ns_of(thread.running_ms);
	row.stolen_ns = ns_of(thread.stolen_ms);
	row.wall = (struct wall_split){ ns_of((thread.end_ms ?: SCENE_MS) - thread.start_ms),
					ns_of(thread.interrupted_ms), ns_of(thread.waiting_ms), 0 };
	snapshot_add_row(scene, &row);
	if (thread.stack)
		scene_stack(scene, (struct stack){ .cpu = 1 }, thread.tid, thread.stack,
			    (struct count){ 1, row.runtime_ns });
}

static struct stats *equal_stats(int ms, int count)
{
	return mem_new(struct stats, .count = count, .total_ns = ns_of(ms),
		       .max_ns = ns_of(ms) / count, .max_start_ns = SCENE_START_NS + NS_PER_S);
}

void scene_sleep(struct snapshot *scene, struct scene_sleep sleep)
{
	struct row row = keys_of(scene, sleep.tid);
	bool is_open = !sleep.waker && !sleep.handler;

	row.sleep = (struct sleep){
		sleep.call,	    sleep.handler,
		.waker_tid = NO_ID, .waker_pid = NO_ID,
		.kind = sleep.kind, .resource = sleep.resource,
		.idle = sleep.idle, .waker_class = sleep.handler ? CLASS_SOFTIRQ : CLASS_NONE,
		.open = is_open
	};
	if (sleep.waker) {
		row.sleep.waker = row.sleep.waker_process = row_of(scene, sleep.waker)->name;
		row.sleep.waker_class = CLASS_TASK;
		row.sleep.waker_tid = sleep.waker;
		row.sleep.waker_pid = row_of(scene, sleep.waker)->task.id.pid;
	}
	row.latency = equal_stats(sleep.ms, is_open ? 1 : sleep.count ?: 10);
	row_of(scene, sleep.tid)->wall.asleep_ns += ns_of(sleep.ms);
	if (sleep.stack)
		scene_stack(scene,
			    (struct stack){ .call = sleep.call,
					    .state = STATE_ASLEEP,
					    .kind = is_open ? SLEEP_NONE : sleep.kind,
					    .resource = is_open ? RESOURCE_NONE : sleep.resource },
			    sleep.tid, sleep.stack,
			    (struct count){ row.latency->count, ns_of(sleep.ms) });
	rows_add(sleep_rows(scene), &row);
}

void scene_blame(struct snapshot *scene, int victim, int ms, int culprit, enum row_class class,
		 const char *name)
{
	struct row waiter = keys_of(scene, victim),
		   holder = culprit ? keys_of(scene, culprit) : row_blank(class);

	holder.name = culprit ? holder.name : name;
	waiter.latency = equal_stats(ms, 10);
	holder.latency = equal_stats(ms, 10);
	holder.in_worst_ns = holder.latency->max_ns;
	blame_add_victim(scene->blame, &waiter, 1);
	blame_add_culprit(scene->blame, &holder);
}

struct why scene_explain(struct snapshot *scene, const char *pids, bool is_command)
{
	struct filter target = { 0 };
	struct why why;

	if (pids)
		ids_parse(&target.pids, pids);
	snapshot_coalesce(scene);
	why = why_explain(scene, &(struct why_request){ &target, .is_command = is_command });
	filter_release(&target);
	return why;
}
