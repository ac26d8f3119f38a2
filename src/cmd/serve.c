/* kwork serve: exports metrics to Prometheus, and profiles to pprof clients. */
#include "cmd/command.h"
#include "cmd/run/run.h"

#include "serve/server.h"
#include "system/cgroups.h"
#include "system/machine.h"
#include "system/privilege.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_ADDRESS "127.0.0.1:9477"
#define DEFAULT_NAMES 200
#define DEFAULT_CGROUPS 200
#define PAIRS_PER_CGROUP 10
#define MAX_MEMBERS 10000
#define DEFAULT_FREQUENCY 99

/* Windows also end without a scrape, so that memory stays bounded. */
#define INTERVAL_NS (10 * NS_PER_S)

static const struct option_spec metrics[] = {
	{ "listen", 0, "HOST:PORT", DEFAULT_ADDRESS " by default; with no HOST, every IPv4 address",
	  OPT_TEXT(listen) },
	{ "per-cpu", 0, NULL, "Add a cpu label to the counters of CPU time",
	  OPT_TRUE(metrics.per_cpu) },
	{ "no-blame", 0, NULL, "Leave out who made each cgroup wait, which costs the most",
	  OPT_TRUE(no_blame) },
	{ "off-cpu", 0, NULL, "Add each cgroup's time asleep, by kind",
	  OPT_BITS(query.sections, SECTION(SLEEPS)) },
	{ "min", 0, "TIME", "Blame the waits of at least TIME; 100us by default",
	  OPT_CALL(options_set_min) },
	{ "max-names", 0, "N",
	  "Handlers and work functions with series of their own; 200 by default",
	  OPT_U64(metrics.max_names, 0, MAX_MEMBERS) },
	{ "max-cgroups", 0, "N", "Cgroups with series of their own; 200 by default",
	  OPT_U64(metrics.max_cgroups, 0, MAX_MEMBERS) },
	{ 0 },
};

static const struct option_spec profiles[] = {
	{ "profile", 0, NULL,
	  "Answer /debug/pprof/profile?seconds=N, with cpu-clock at 99 Hz by default",
	  OPT_BITS(query.sections, SECTION(PROFILE)) },
	{ "all-cpus", 'a', NULL, "The whole system, as by default", OPT_IGNORE },
	{ 0 },
};

static const struct option_group groups[] = {
	{ metrics, "Metrics:" },
	{ profiles, "Profiles:" },
	{ target_options, "Profile only:" },
	{ sample_options, "Sampling, with --profile:" },
	{ unwind_options, NULL },
	{ runtime_options, NULL },
	{ limit_options, "Table sizes (kwork_lost_total shows if one was too small):" },
	{ sleep_limit_options, NULL },
	{ 0 },
};

/* Returns the host, which the caller frees. */
static char *parse_address(const char *text, int *port)
{
	const char *colon = strrchr(text, ':');
	bool bracketed = colon && *text == '[' && colon[-1] == ']';

	if (!colon || (!bracketed && strchr(text, ':') != colon))
		log_usage_error(
			"--listen: '%s' is not HOST:PORT; write it like 10.0.0.5:9477, [::1]:9477 or :9477",
			text);
	*port = (int)option_number("--listen's port", colon + 1, 0, UINT16_MAX);
	return mem_format("%.*s", (int)(colon - text) - 2 * bracketed, text + bracketed);
}

static bool cgroup_exists(const char *path)
{
	return cgroup_id(path);
}

/*
 * The collector thread sets its priority. Root owns the files that name containers. Profiling loads
 * programs and reads other users' files.
 */
static int drop_capabilities(bool can_profile)
{
	uint64_t kept = PRIVILEGE(CAP_SYS_NICE);

	if (geteuid())
		kept |= PRIVILEGE(CAP_DAC_READ_SEARCH);
	if (can_profile)
		kept |= PRIVILEGE(CAP_BPF) | PRIVILEGE(CAP_PERFMON) | PRIVILEGE(CAP_SYS_PTRACE) |
			PRIVILEGE(CAP_DAC_READ_SEARCH) | PRIVILEGE(CAP_CHECKPOINT_RESTORE) |
			PRIVILEGE(CAP_SETUID) | PRIVILEGE(CAP_SETGID);
	if (can_profile && machine_setting("perf_event_paranoid", 0) > 2)
		kept |= PRIVILEGE(CAP_SYS_ADMIN);
	return privilege_keep_only(kept);
}

static struct query totals_query(const struct options *options)
{
	static const struct filter nothing;

	return (struct query){ .runtime = CLASSES_ALL,
			       .latency = CLASSES_ALL & ~CLASS_BIT(CLASS_IRQ),
			       .sections = (options->no_blame ? 0 : SECTION(BLAME)) |
					   (options->query.sections & SECTION(SLEEPS)),
			       .blame_min_ns = options_min_ns(options, DEFAULT_BLAME_MIN_NS),
			       .opens_no_files = true,
			       .filter = &nothing,
			       .keys = BY(CGROUP),
			       .by = BY(CGROUP),
			       .interval_ns = INTERVAL_NS };
}

/* The query in the options is the one for profiles. */
static int run_serve(struct options *options)
{
	struct query totals = totals_query(options);
	struct server_options server = { .totals = &totals,
					 .metrics = options->metrics,
					 .open = run_open_source,
					 .context = options,
					 .drop_capabilities = drop_capabilities };
	autofree char *host = parse_address(options->listen, &server.port);

	options->query.sections &= SECTION(PROFILE);
	server.profile = options->query.sections ? &options->query : NULL;
	server.host = *host ? host : "0.0.0.0";
	server.metrics.max_pairs = PAIRS_PER_CGROUP * server.metrics.max_cgroups;
	if (options_pick_tasks(options) && !server.profile)
		log_usage_error(
			"-p, --cgroup and the like narrow profiles, not metrics; add --profile");
	if (!cgroups_have_v2())
		log_note(
			"This machine has only cgroup v1, which kwork does not read, so every task is in /.");
	options_add_task_keys(options);
	return run_prepare(options) ?: server_run(&server);
}

const struct command command_serve = {
	.name = "serve",
	.summary = "Export these numbers to Prometheus.",
	.doc = "Answer /metrics with CPU time, runtimes, latencies and blame, for Prometheus. There is no "
	       "authentication, so only this machine can connect unless --listen says otherwise.\v"
	       "Examples:\n"
	       "  kwork serve                    then: curl localhost:9477/metrics\n"
	       "  kwork serve --per-cpu --no-blame\n"
	       "  kwork serve --off-cpu          time asleep too\n"
	       "  kwork serve --profile          profiles too, for pprof",
	.groups = groups,
	.defaults = { .takes_no_command = true,
		      .listen = DEFAULT_ADDRESS,
		      .metrics = { .max_names = DEFAULT_NAMES,
				   .max_cgroups = DEFAULT_CGROUPS,
				   .cgroup_exists = cgroup_exists },
		      .query = { .keys = BY(CGROUP),
				 .sampling = { BY(THREAD) | BY(CGROUP), .chains = true } },
		      .default_frequency = DEFAULT_FREQUENCY,
		      .prefers_clock = true },
	.run = run_serve,
};
