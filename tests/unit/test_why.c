/* Feeds snapshots to the analysis of `kwork why`, and checks the rules of docs/why.md. */
#include "any_window.h"
#include "data/sleeps/sleeps.h"
#include "scene.h"
#include "util/text.h"
#include "view/why/report.h"

#define THREAD(...) scene_thread(scene, (struct scene_thread){ __VA_ARGS__, .cmdline = NULL })
#define SLEEP(...) scene_sleep(scene, (struct scene_sleep){ __VA_ARGS__, .count = 0 })
#define MS NS_PER_MS
#define PYTHON "@/usr/lib/python3.11/"

static struct snapshot *scene;
static struct why why;

static int release(void **state)
{
	why_release(&why);
	why = (struct why){ 0 };
	snapshot_free(scene);
	return 0;
}

static void reset(void)
{
	release(NULL);
	scene = scene_new();
}

/* Begins a new scene, which has a thread 1 that runs for 10 ms, and a peer 20. */
static void begin(void)
{
	reset();
	THREAD("app", 1, .running_ms = 10);
	THREAD("peer", 20, .running_ms = 10);
}

static const struct finding *explain(const char *pids)
{
	why_release(&why);
	why = scene_explain(scene, pids, false);
	return why.nr_shown ? why.findings : NULL;
}

static const char *place_of(const struct cause *cause)
{
	return cause->place ? cause->place->name : "";
}

static void assert_first(const char *pids, enum cause_kind kind, int ms)
{
	assert_non_null(explain(pids));
	assert_string_equal(cause_kind_name(why.findings->cause.kind), cause_kind_name(kind));
	assert_in_range(why.findings->cause.ns, (ms - 1) * MS, (ms + 1) * MS);
}

static const struct {
	const char *expected; /* a kind and a place, or NULL if the sleep is idle */
	struct scene_sleep sleep;
} cases[] = {
#define CASE(expected, ...)                                                                        \
	{                                                                                          \
		expected,                                                                          \
		{                                                                                  \
			1, 4990, __VA_ARGS__, .count = 0                                           \
		}                                                                                  \
	}
	CASE(NULL, "epoll_wait", SLEEP_NETWORK, 20, .stack = "epoll_wait@libc loop main"),
	CASE(NULL, "epoll_wait", SLEEP_PIPE, 20, .stack = "wait secure_read main"),
	CASE("lock wait", "epoll_wait", SLEEP_OTHER, 20, .stack = "wait LockAcquire main"),
	CASE("lock wait", "epoll_wait", SLEEP_OTHER, .stack = "wait LockAcquire", .idle = true),
	CASE(NULL, "epoll_wait", SLEEP_OTHER, 20, .stack = "wait block_clock unlock main"),
	CASE(NULL, "epoll_wait", SLEEP_OTHER, .idle = true,
	     .stack = "sun.nio.Selector.lockAndDoSelect@java"),
	CASE("network get", "poll", SLEEP_NETWORK, 20, .stack = "poll@libc get@/srv/app.py"),
	CASE("network get", "poll", SLEEP_NETWORK, 20,
	     .stack = "readinto" PYTHON "socket.py getresponse" PYTHON "client.py get@/srv/app.py"),
	CASE(NULL, "poll", SLEEP_NETWORK, 20,
	     .stack = "readinto" PYTHON "socket.py handle_one_request" PYTHON "server.py"),
	CASE("network fetch", "recvfrom", SLEEP_NETWORK, 20, .stack = "recv@libc fetch main"),
	CASE(NULL, "recvfrom", SLEEP_NETWORK, 20, .resource = RESOURCE_SERVER_SOCKET),
	CASE("network ", "sendto", SLEEP_NETWORK, 20, .resource = RESOURCE_SERVER_SOCKET),
	CASE(NULL, "futex", SLEEP_LOCK, 20, .stack = "pthread_cond_wait@libc next main"),
	CASE("lock add", "futex", SLEEP_LOCK, 20, .stack = "pthread_mutex_lock@libc add"),
	CASE("lock ", "futex", SLEEP_LOCK, 20, .resource = RESOURCE_MUTEX),
	CASE("lock A.add", "futex", SLEEP_LOCK, 20, .stack = "pthread_cond_wait@libc A.add@java"),
	CASE(NULL, "futex", SLEEP_LOCK, 20,
	     .stack =
		     "java.util.concurrent.locks.LockSupport.park@java java.util.Queue.take@java A.run@java"),
	CASE("timer A.retry", "futex", SLEEP_TIMER, .handler = "HRTIMER", .idle = true,
	     .stack = "java.lang.Thread.sleep@java A.retry@java"),
	CASE(NULL, "futex", SLEEP_LOCK, 20,
	     .stack = "_wait_for_tstate_lock" PYTHON "threading.py join" PYTHON
		      "threading.py f@/srv/app.py"),
	CASE("timer retry", "nanosleep", SLEEP_TIMER, .handler = "HRTIMER",
	     .stack = "sleep@libc retry main"),
	CASE(NULL, "nanosleep", SLEEP_TIMER, .handler = "HRTIMER",
	     .stack = "runtime.usleep runtime.sysmon"),
	CASE("disk main.walk", "getdents64", SLEEP_DISK,
	     .stack = "os.ReadDir path/filepath.WalkDir main.walk"),
	CASE("disk main.render", "write", SLEEP_DISK,
	     .stack = "text/template.Execute slices.Values vendor/golang.org/x/a.F main.render"),
	CASE("disk log.isra.0", "write", SLEEP_DISK, .stack = "write@libc log.isra.0 main"),
	CASE(NULL, "pselect6", SLEEP_TIMER, .handler = "HRTIMER", .idle = true,
	     .stack = "sleep@/usr/lib/python3/dist-packages/a.py <module>@/srv/app.py"),
	CASE(NULL, "wait4", SLEEP_CHILD, .stack = "wait@libc main"),
	CASE("child run", "wait4", SLEEP_CHILD, 20, .stack = "wait@libc run main"),
	CASE(NULL, "read", SLEEP_PIPE, .stack = "read@libc main"),
	CASE("pipe ask", "read", SLEEP_PIPE, .stack = "read@libc ask main",
	     .resource = RESOURCE_UNIX_CLIENT),
	CASE("other f", "futex", SLEEP_LOCK, .idle = true,
	     .stack = "wait" PYTHON "threading.py result" PYTHON "_base.py f@/srv/app.py"),
	CASE(NULL, "poll", SLEEP_OTHER, .idle = true,
	     .stack = "select" PYTHON "selectors.py wait_result" PYTHON "process.py"),
	CASE(NULL, "futex", SLEEP_LOCK, 20, .stack = "sem_wait@libc worker@/srv/app.py"),
	CASE("pipe log", "write", SLEEP_PIPE, .stack = "write@libc std::ostream::flush log"),
	CASE("disk save", "fsync", SLEEP_DISK, .handler = "BLOCK",
	     .stack = "io_schedule@kernel save"),
	CASE("fault scan", NULL, SLEEP_FAULT, .handler = "BLOCK", .stack = "scan"),
	CASE("memory grow", NULL, SLEEP_MEMORY, .handler = "TIMER", .stack = "grow"),
	CASE("stopped ", NULL, SLEEP_STOPPED),
};

static void a_sleep_is_idle_or_a_finding_by_its_call_and_its_stack(void **state)
{
	array_for_each(each, cases, ARRAY_SIZE(cases)) {
		autofree char *found = NULL;

		begin();
		scene_sleep(scene, each->sleep);
		found = explain("1")
				? mem_format("%s %s", cause_kind_name(why.findings->cause.kind),
					     place_of(&why.findings->cause))
				: NULL;
		if (text_compare(found, each->expected))
			fail_msg("case %td gives '%s'", each - cases, found ?: "no finding");
		assert_int_equal(why.budget[found ? BUDGET_BLOCKED : BUDGET_IDLE], 4990 * MS);
	}
}

static void one_thread_s_sleeps_get_the_stacks_of_their_own_kind(void **state)
{
	begin();
	SLEEP(1, 3000, "read", SLEEP_NETWORK, 20, .stack = "request",
	      .resource = RESOURCE_SERVER_SOCKET);
	SLEEP(1, 1200, "read", SLEEP_NETWORK, 20, .stack = "fetch");
	SLEEP(1, 700, "read", SLEEP_DISK, .handler = "BLOCK", .stack = "load");
	assert_first("1", CAUSE_NETWORK, 1200);
	assert_string_equal(place_of(&why.findings[0].cause), "fetch");
	assert_string_equal(place_of(&why.findings[1].cause), "load");
	assert_int_equal(why.findings[1].cause.worst_ns, 70 * MS);
	assert_int_equal(why.findings[1].chain_end, CHAIN_AT_INTERRUPT);
}

static void add_queue_for_lock(void)
{
	reset();
	THREAD("app", 1, .running_ms = 10);
	THREAD("app", 2, .running_ms = 10);
	THREAD("backend", 20, .running_ms = 10);
	SLEEP(1, 3000, "flock", SLEEP_LOCK, 2, .stack = "stock");
	SLEEP(2, 2990, "flock", SLEEP_LOCK, 1, .stack = "stock");
	SLEEP(1, 1990, "recvfrom", SLEEP_NETWORK, 20, .stack = "fetch stock");
	SLEEP(2, 2000, "recvfrom", SLEEP_NETWORK, 20, .stack = "fetch stock");
}

static void a_holder_is_not_said_to_wait_for_its_own_lock(void **state)
{
	add_queue_for_lock();
	SLEEP(20, 3990, "nanosleep", SLEEP_TIMER, .handler = "HRTIMER", .stack = "reply");
	assert_first("1-2", CAUSE_LOCK, 5990);
	assert_int_equal(why.findings->cause.lock, LOCK_FILE);
	assert_int_equal(why.findings->nr_steps, 2);
	assert_string_equal(place_of(&why.findings->chain[0].activity), "fetch");
	assert_string_equal(why.findings->chain[1].waker.row.name, "backend");
	assert_string_equal(place_of(&why.findings->chain[1].activity), "reply");
	assert_int_equal(why.findings->chain_end, CHAIN_AT_CAUSE);
}

static void a_chain_says_who_kept_a_waker_off_its_cpu(void **state)
{
	add_queue_for_lock();
	THREAD("hog", 30, .running_ms = 4000);
	task_rows(scene)->at[2].wall.wait_ns = 4000 * MS;
	scene_blame(scene, 20, 4000, 30, CLASS_TASK, NULL);
	assert_first("1-2", CAUSE_LOCK, 5990);
	assert_int_equal(why.findings->chain[1].activity.kind, CAUSE_RUNQUEUE);
	assert_string_equal(why.findings->chain[1].activity.culprits->row.name, "hog");
	assert_false(why.ruled_out & CAUSE_BIT(CAUSE_RUNQUEUE));
}

static void a_chain_ends_at_a_cycle_or_after_three_steps(void **state)
{
	begin();
	SLEEP(1, 4990, "recvfrom", SLEEP_NETWORK, 20);
	SLEEP(20, 4990, "recvfrom", SLEEP_NETWORK, 1);
	assert_int_equal(explain("1")->nr_steps, 1);
	assert_int_equal(why.findings->chain_end, CHAIN_AT_CYCLE);

	begin();
	SLEEP(1, 4990, "recvfrom", SLEEP_NETWORK, 20);
	for (int tid = 20; tid < 25; tid++) {
		THREAD("tier", tid + 1, .running_ms = 10);
		SLEEP(tid, 4990, "recvfrom", SLEEP_NETWORK, tid + 1);
	}
	assert_int_equal(explain("1")->nr_steps, 3);
	assert_int_equal(why.findings->chain[2].waker.row.task.id.tid, 22);
	assert_int_equal(why.findings->chain_end, CHAIN_AT_LIMIT);
}

static void threads_that_take_turns_are_blocked_and_so_is_one_that_never_gets_its_turn(void **state)
{
	reset();
	for (int tid = 1; tid <= 3; tid++)
		THREAD("app", tid, .running_ms = 10);
	for (int tid = 1; tid <= 3; tid++) {
		SLEEP(tid, 4990, "futex", SLEEP_LOCK, 3 - tid, .stack = "sem_wait@libc take main",
		      .idle = tid == 3);
	}
	assert_first("1-3", CAUSE_LOCK, 3 * 4990);
	assert_int_equal(why.findings->cause.open_ns, 4990 * MS);
}

static void a_timer_ranks_last_and_only_three_findings_are_shown(void **state)
{
	begin();
	SLEEP(1, 3000, "nanosleep", SLEEP_TIMER, .handler = "HRTIMER", .stack = "retry");
	SLEEP(1, 500, "fsync", SLEEP_DISK, .handler = "BLOCK");
	assert_first("1", CAUSE_DISK, 500);
	assert_int_equal(why.findings[1].cause.kind, CAUSE_TIMER);
	SLEEP(1, 600, "flock", SLEEP_LOCK, 20);
	SLEEP(1, 400, "read", SLEEP_PIPE, 20);
	assert_first("1", CAUSE_LOCK, 600);
	assert_int_equal(why.nr_shown, 3);
	assert_int_equal(why.findings[3].cause.kind, CAUSE_TIMER);
}

static void add_waiter(int waiting_ms, int culprit, enum row_class class, const char *name)
{
	reset();
	THREAD("app", 1, .running_ms = SCENE_MS - waiting_ms, .waiting_ms = waiting_ms,
	       .stack = "hot main", .affinity = "1");
	THREAD("other", 2, .running_ms = 10);
	scene_cpu(scene, 1, SCENE_MS, 0);
	scene_blame(scene, 1, waiting_ms, culprit, class, name);
}

static void a_wait_has_the_kind_of_its_culprit(void **state)
{
	add_waiter(2400, 2, CLASS_TASK, NULL);
	assert_first("1", CAUSE_RUNQUEUE, 2400);
	assert_string_equal(why.findings->cause.culprits->row.name, "other");
	assert_int_equal(why.nr_shown, 1);
	assert_true(why.findings[1].gives_way);
	assert_first("1-2", CAUSE_CPU, 5010);
	assert_int_equal(why.findings->cause.queued_ns, 2400 * MS);
	add_waiter(2400, 0, CLASS_THROTTLED, "/shop");
	assert_first("1", CAUSE_THROTTLED, 2400);
	add_waiter(2400, 0, CLASS_SOFTIRQ, "NET_RX");
	assert_first("1", CAUSE_INTERRUPTS, 2400);
	add_waiter(1000, 0, CLASS_IDLE, "idle");
	assert_first("1", CAUSE_CPU, 4000);
	assert_int_equal(why.nr_findings, 1);
	add_waiter(1000, 2, CLASS_TASK, NULL);
	assert_first("1", CAUSE_CPU, 4000);
	assert_int_equal(why.findings[1].cause.kind, CAUSE_RUNQUEUE);
}

/* The app runs for half of the window on CPU 1. Only 20 ms of its waits are long enough to split.
 */
static void add_short_waits(int idle_ms, const char *affinity)
{
	reset();
	scene->blame->min_ns = 100 * NS_PER_US;
	THREAD("app", 1, .running_ms = 2500, .waiting_ms = 1500, .affinity = affinity);
	THREAD("other", 2, .running_ms = SCENE_MS - 2500 - idle_ms);
	SLEEP(1, 1000, "epoll_wait", SLEEP_NETWORK, 2);
	scene_cpu(scene, 1, SCENE_MS - idle_ms, 0);
	scene_blame(scene, 1, 20, 2, CLASS_TASK, NULL);
}

static void short_waits_are_no_finding_if_they_fit_in_the_idle_time_of_a_cpu(void **state)
{
	add_short_waits(2480, "1");
	assert_first("1", CAUSE_CPU, 2500);
	assert_int_equal(why.nr_findings, 1);
	assert_false(why.ruled_out & CAUSE_BIT(CAUSE_RUNQUEUE));
	add_short_waits(2480, "0-1");
	scene_cpu(scene, 0, SCENE_MS, 0);
	assert_first("1", CAUSE_CPU, 2500);
	add_short_waits(500, NULL);
	assert_first("1", CAUSE_RUNQUEUE, 1500);
	add_short_waits(500, "1");
	scene_cpu(scene, 0, 2500, 0);
	assert_first("1", CAUSE_RUNQUEUE, 1500);
	assert_int_equal(why.findings->cause.short_ns, 1480 * MS);
}

static void threads_cannot_all_claim_the_same_idle_time_for_their_short_waits(void **state)
{
	reset();
	scene->blame->min_ns = 100 * NS_PER_US;
	for (int tid = 1; tid <= 10; tid++)
		THREAD("app", tid, .pid = 1, .running_ms = 100, .waiting_ms = 400);
	scene_cpu(scene, 0, SCENE_MS, 0);
	scene_cpu(scene, 1, SCENE_MS - 500, 0);
	assert_first("1", CAUSE_RUNQUEUE, 4000);
}

static void an_idle_cpu_is_named_with_whether_it_may_be_used(void **state)
{
	add_waiter(2400, 2, CLASS_TASK, NULL);
	assert_int_equal(explain("1")->idle_cpu.cpu, 0);
	assert_false(why.findings->idle_cpu.is_allowed);
	scene->blame->victims->row.affinity = "0-1";
	scene_cpu(scene, 0, 1000, 0);
	assert_true(explain("1")->idle_cpu.is_allowed);
	assert_int_equal(why.findings->idle_cpu.overlap_ns, 1400 * MS);
	scene_cpu(scene, 0, 4000, 0);
	assert_int_equal(explain("1")->idle_cpu.idle_ns, 0);
}

static void steal_and_interrupts_are_findings_but_a_task_s_own_softirqs_are_not(void **state)
{
	struct stack in_softirq = { .context = "softirq:NET_RX", .cpu = 1, .class = CLASS_SOFTIRQ };

	reset();
	THREAD("app", 1, .running_ms = 3000, .stolen_ms = 2000);
	THREAD("sender", 2, .running_ms = 3000, .interrupted_ms = 2000);
	THREAD("victim", 3, .running_ms = 3000, .interrupted_ms = 2000);
	scene_cpu(scene, 1, 3000, 2000);
	scene_stack(scene, in_softirq, 2, "__local_bh_enable_ip@kernel send",
		    (struct count){ 1, 2000 * MS });
	scene_stack(scene, in_softirq, 3, "irq_exit@kernel hot", (struct count){ 1, 2000 * MS });
	assert_first("1", CAUSE_STEAL, 2000);
	assert_first("2", CAUSE_CPU, 5000);
	assert_first("3", CAUSE_INTERRUPTS, 2000);
	assert_string_equal(why.findings->cause.culprits->row.name, "NET_RX");
}

static void the_place_of_spread_out_work_is_the_caller_that_has_it_all(void **state)
{
	static const char *const stacks[] = { "memcpy@libc a scan run main", "b scan run main",
					      "c scan run main", "d scan run main",
					      "other run main" };

	reset();
	THREAD("app", 1, .running_ms = 5000);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		scene_stack(scene, (struct stack){ 0 }, 1, stacks[i], (struct count){ 1, 100 });
	assert_string_equal(place_of(&explain("1")->cause), "scan");
	assert_int_equal(why.findings->cause.place_ns, 4000 * MS);
	assert_string_equal(why.findings->cause.callers[0]->name, "run");
	scene_stack(scene, (struct stack){ 0 }, 1, stacks[0], (struct count){ 1, 200 });
	assert_string_equal(place_of(&explain("1")->cause), "a");
	scene_stack(scene, (struct stack){ 0 }, 1, "shrink_node@kernel grow main",
		    (struct count){ 1, 700 });
	assert_first("1", CAUSE_MEMORY, 2500);
}

static void goroutines_wait_for_a_mutex_only_if_it_is_often_handed_over(void **state)
{
	struct scene_sleep parked = {
		1,
		4990,
		"futex",
		SLEEP_LOCK,
		20,
		.count = 4,
		.stack = "runtime.wakep sync.(*Mutex).unlockSlow main.add ^peer runtime.futexsleep"
	};

	begin();
	scene_sleep(scene, parked);
	assert_null(explain("1"));
	assert_string_equal(why.contended->name, "main.add");
	begin();
	parked.count = 5;
	scene_sleep(scene, parked);
	assert_first("1", CAUSE_LOCK, 4990);
	assert_string_equal(place_of(&why.findings->cause), "main.add");
}

static void a_disk_names_the_neighbour_that_waits_for_one_too(void **state)
{
	begin();
	SLEEP(1, 4000, "fdatasync", SLEEP_DISK, .handler = "BLOCK");
	assert_int_equal(explain("1")->disk_neighbour.ns, 0);
	SLEEP(20, 3000, "fsync", SLEEP_DISK, .handler = "BLOCK");
	assert_string_equal(explain("1")->disk_neighbour.row.name, "peer");
}

static void a_command_s_elapsed_time_goes_to_the_processes_at_work(void **state)
{
	reset();
	THREAD("make", 1, .running_ms = 1);
	for (int tid = 2; tid < 6; tid++)
		THREAD("cc1", tid, .start_ms = 1 + (tid - 2) / 2 * 1500,
		       .end_ms = 1500 + (tid - 2) / 2 * 1500, .running_ms = 1499);
	THREAD("cc1", 6, .start_ms = 3000, .end_ms = 5000, .running_ms = 2000);
	SLEEP(1, 4999, "wait4", SLEEP_CHILD, 6);
	why = scene_explain(scene, "1-6", true);
	assert_int_equal(why.findings->cause.victim.row.task.id.pid, 6);
	assert_int_equal(why.findings->role, ROLE_SERIAL_TAIL);
	assert_in_range(why.findings->cause.ns, 1990 * MS, 2000 * MS);
	assert_in_range(why.budget[BUDGET_RUNNING], 4990 * MS, 5000 * MS);

	reset();
	THREAD("first", 1, .running_ms = 500);
	THREAD("slow", 2, .running_ms = 5000);
	THREAD("watchdog", 3, .running_ms = 0);
	SLEEP(1, 4500, "write", SLEEP_PIPE, 2);
	SLEEP(3, 5000, "nanosleep", SLEEP_TIMER, .handler = "HRTIMER");
	why = scene_explain(scene, "1-3", true);
	assert_int_equal(why.nr_findings, 1);
	assert_string_equal(why.findings->cause.victim.row.name, "slow");
	assert_int_equal(why.findings->role, ROLE_SLOW_STAGE);
}

static void a_command_is_not_held_up_by_a_sleeper_that_outlives_it(void **state)
{
	reset();
	THREAD("daemon", 1, .running_ms = 0);
	THREAD("nap", 2, .start_ms = 10, .end_ms = 4990, .running_ms = 5);
	SLEEP(1, 5000, "nanosleep", SLEEP_TIMER, .stack = "f");
	SLEEP(2, 4975, "nanosleep", SLEEP_TIMER, .handler = "HRTIMER", .stack = "f");
	why = scene_explain(scene, "1-2", true);
	assert_int_equal(why.nr_findings, 1);
	assert_string_equal(why.findings->cause.victim.row.name, "nap");
}

static void what_takes_much_time_is_not_ruled_out(void **state)
{
	add_waiter(1000, 0, CLASS_IDLE, "idle");
	assert_first("1", CAUSE_CPU, 4000);
	assert_int_equal(why.ruled_out & (CAUSE_BIT(CAUSE_RUNQUEUE) | CAUSE_BIT(CAUSE_FAULT)),
			 CAUSE_BIT(CAUSE_FAULT));
	reset();
	THREAD("app", 1, .running_ms = 5000);
	scene_stack(scene, (struct stack){ 0 }, 1, "fill", (struct count){ 1, 100 });
	scene_stack(scene, (struct stack){ 0 }, 1, "munmap@kernel fill", (struct count){ 1, 100 });
	scene_stack(scene, (struct stack){ 0 }, 1, "handle_mm_fault@kernel fill",
		    (struct count){ 1, 200 });
	assert_int_equal(explain("1")->cause.kernel_ns, 3750 * MS);
	assert_int_equal(why.findings->cause.fault_ns, 2500 * MS);
	assert_false(why.ruled_out & CAUSE_BIT(CAUSE_FAULT));
}

static void the_machine_has_its_losers_its_storms_and_its_full_cpus(void **state)
{
	begin();
	SLEEP(1, 4990, "recvfrom", SLEEP_NETWORK, 20);
	assert_null(explain(NULL));
	scene_cpu(scene, 1, 1000, 3000);
	assert_first(NULL, CAUSE_INTERRUPTS, 3000);
	begin();
	snapshot_cpu(scene, NULL, 1)->steal_ns = 1000 * MS;
	assert_first(NULL, CAUSE_STEAL, 1000);
	add_waiter(100, 2, CLASS_TASK, NULL);
	assert_first(NULL, CAUSE_CPU, 5000);
	assert_int_equal(why.findings->cpu, 1);
	assert_string_equal(why.findings->cause.victim.row.name, "app");
	add_waiter(2400, 0, CLASS_THROTTLED, "/shop");
	assert_first(NULL, CAUSE_THROTTLED, 2400);
}

static void what_was_not_measured_is_not_ruled_out(void **state)
{
	unsigned int kinds = CAUSE_BIT(CAUSE_THROTTLED) | CAUSE_BIT(CAUSE_DISK);

	begin();
	assert_null(explain("1"));
	assert_int_equal(why.ruled_out & kinds, kinds);
	scene->measured.sleeps = scene->blame->throttling_measured = false;
	assert_null(explain("1"));
	assert_int_equal(why.ruled_out & kinds, 0);
	assert_int_equal(why.unmeasured & kinds, kinds);
	assert_null(explain("99"));
	assert_int_equal(why.ruled_out, 0);
}

static void add_any_thread(int tid)
{
	static const char *const calls[] = { "futex", "poll", "read", "flock", "epoll_wait", NULL };
	static const char *const stacks[] = {
		"f g", "mutex_lock g", "\033[31m\xff\n g", NULL,
		"a_very_long_name_of_a_function_that_goes_on_and_on_for_more_than_a_whole_line_of_text f"
	};

	THREAD(random_below(2) ? "app" : "\033]0;x\a 界界界", tid, .running_ms = random_below(1000),
	       .interrupted_ms = random_below(500), .stolen_ms = random_below(500),
	       .waiting_ms = 900, .stack = stacks[random_below(5)], .affinity = "1");
	scene_blame(scene, tid, 1 + (int)random_below(900), 1 + (int)random_below(tid), CLASS_TASK,
		    NULL);
	for (int i = 0; i < 3; i++)
		SLEEP(tid, 1 + random_below(2000), calls[random_below(6)],
		      1 + random_below(SLEEP_OTHER), random_below(tid + 1),
		      .stack = stacks[random_below(5)], .idle = !random_below(4));
}

static void assert_fits(const struct why_report *report)
{
	struct text_builder builder;
	autofree char *text = NULL;
	int lines = 0;

	why_report_print(text_begin(&builder), report, 80, 22);
	text = text_end(&builder);
	for (char *rest = text; *rest; lines++) {
		const char *line = strsep(&rest, "\n");

		assert_null(strchr(line, '\033'));
		assert_in_range(text_width(line), 0, strstr(line, "More:") ? 160 : 80);
	}
	assert_in_range(lines, 5, 22);
}

static void any_budget_adds_up_and_any_report_fits_the_screen(void **state)
{
	for (unsigned int seed = 1; seed <= 150; seed++) {
		struct filter target = { .pids = { &(struct id_range){ 1, 4 }, seed % 3 != 0 } };
		struct why_style style = { .command = seed % 3 == 2 ? (char *[]){ "make", NULL }
								    : NULL };
		uint64_t expected_ns = 0, budget_ns = 0;
		struct why_report report;

		random_seed(seed);
		reset();
		for (int tid = 1; tid < 8; tid++)
			add_any_thread(tid);
		snapshot_coalesce(scene);
		report = why_report_make(scene, &target, &style);
		array_for_each(row, task_rows(scene)->at, target.pids.count ? 4 : 0)
			expected_ns += row->runtime_ns + row->stolen_ns + row->wall.interrupted_ns +
				       row->wall.wait_ns + row->wall.asleep_ns;
		for (int part = 0; part < BUDGET_PARTS; part++)
			budget_ns += report.why.budget[part];
		assert_int_equal(budget_ns, style.command ? SCENE_MS * MS : expected_ns);
		assert_fits(&report);
		why_report_release(&report);
	}
}

/* Such windows have rows with no ids, stacks of no task, and sleeps of no row. */
static void a_wait_that_has_no_latency_is_no_finding_where_switches_were_lost(void **state)
{
	begin();
	THREAD("unseen", 2, .waiting_ms = 3000);
	assert_first("2", CAUSE_RUNQUEUE, 3000);
	scene->lost[LOSS_SWITCH] = 1;
	assert_null(explain("2"));
}

static void full_cpus_are_not_put_down_to_the_few_tasks_that_a_filter_left(void **state)
{
	begin();
	scene_cpu(scene, 0, SCENE_MS, 0);
	scene_cpu(scene, 1, SCENE_MS, 0);
	assert_first(NULL, CAUSE_CPU, 2 * SCENE_MS);
	assert_int_equal(why.findings->cause.victim.ns, 0);
}

static void any_window_can_be_explained(void **state)
{
	for (unsigned int seed = 1; seed <= 100; seed++) {
		struct filter target = { .pids = { &(struct id_range){ 0, 1 << 22 },
						   seed % 3 != 0 } };
		struct why_style style = { .command = seed % 3 == 2 ? (char *[]){ "make", NULL }
								    : NULL };
		struct why_report report;

		random_seed(seed);
		snapshot_free(scene);
		scene = any_window(1, 30);
		snapshot_coalesce(scene);
		report = why_report_make(scene, &target, &style);
		assert_fits(&report);
		why_report_release(&report);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sleep_is_idle_or_a_finding_by_its_call_and_its_stack),
		cmocka_unit_test(one_thread_s_sleeps_get_the_stacks_of_their_own_kind),
		cmocka_unit_test(a_holder_is_not_said_to_wait_for_its_own_lock),
		cmocka_unit_test(a_chain_says_who_kept_a_waker_off_its_cpu),
		cmocka_unit_test(a_chain_ends_at_a_cycle_or_after_three_steps),
		cmocka_unit_test(
			threads_that_take_turns_are_blocked_and_so_is_one_that_never_gets_its_turn),
		cmocka_unit_test(a_command_is_not_held_up_by_a_sleeper_that_outlives_it),
		cmocka_unit_test(what_takes_much_time_is_not_ruled_out),
		cmocka_unit_test(a_timer_ranks_last_and_only_three_findings_are_shown),
		cmocka_unit_test(a_wait_has_the_kind_of_its_culprit),
		cmocka_unit_test(short_waits_are_no_finding_if_they_fit_in_the_idle_time_of_a_cpu),
		cmocka_unit_test(threads_cannot_all_claim_the_same_idle_time_for_their_short_waits),
		cmocka_unit_test(an_idle_cpu_is_named_with_whether_it_may_be_used),
		cmocka_unit_test(
			steal_and_interrupts_are_findings_but_a_task_s_own_softirqs_are_not),
		cmocka_unit_test(the_place_of_spread_out_work_is_the_caller_that_has_it_all),
		cmocka_unit_test(goroutines_wait_for_a_mutex_only_if_it_is_often_handed_over),
		cmocka_unit_test(a_disk_names_the_neighbour_that_waits_for_one_too),
		cmocka_unit_test(a_command_s_elapsed_time_goes_to_the_processes_at_work),
		cmocka_unit_test(the_machine_has_its_losers_its_storms_and_its_full_cpus),
		cmocka_unit_test(what_was_not_measured_is_not_ruled_out),
		cmocka_unit_test(any_budget_adds_up_and_any_report_fits_the_screen),
		cmocka_unit_test(a_wait_that_has_no_latency_is_no_finding_where_switches_were_lost),
		cmocka_unit_test(full_cpus_are_not_put_down_to_the_few_tasks_that_a_filter_left),
		cmocka_unit_test(any_window_can_be_explained),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, release);
}
