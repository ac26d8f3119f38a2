/* kwork serve: the same numbers for Prometheus, and profiles for whoever pulls them. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "live/live.h"
#include "model/group.h"
#include "serve/server.h"
#include "system/cgroups.h"
#include "system/machine.h"
#include "system/privilege.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT 9477
#define DEFAULT_NAMES 200
#define DEFAULT_CGROUPS 200
#define PAIRS_PER_CGROUP 10
#define MAX_MEMBERS 10000
#define DEFAULT_FREQUENCY 99

/* With no scrape, windows still end, so that none grows. */
#define INTERVAL_NS (10 * NS_PER_S)

enum {
	OPTION_LISTEN = 0x100,
	OPTION_PER_CPU,
	OPTION_NO_BLAME,
	OPTION_MIN,
	OPTION_MAX_NAMES,
	OPTION_MAX_CGROUPS,
	OPTION_PROFILE,
	OPTION_CGROUP,
};

struct serve_options {
	struct options common; /* its request is the profile's */
	struct server_options server;
	struct query totals;
	char *host;
};

static const struct argp_option own[] = {
	{ "listen", OPTION_LISTEN, "HOST:PORT", 0,
	  DEFAULT_HOST ":9477 by default; with no HOST, every IPv4 address", 0 },
	{ "per-cpu", OPTION_PER_CPU, NULL, 0, "Add a cpu label to the counters of CPU time", 0 },
	{ "no-blame", OPTION_NO_BLAME, NULL, 0,
	  "Leave out who made each cgroup wait, which costs the most", 0 },
	{ "min", OPTION_MIN, "TIME", 0, "Blame the waits of at least TIME; 100us by default", 0 },
	{ "max-names", OPTION_MAX_NAMES, "N", 0,
	  "Handlers and work functions with series of their own; 200 by default", 0 },
	{ "max-cgroups", OPTION_MAX_CGROUPS, "N", 0, "The same for cgroups; 200 by default", 0 },
	{ NULL, 0, NULL, 0, "Profiles:", 2 },
	{ "profile", OPTION_PROFILE, NULL, 0,
	  "Answer /debug/pprof/profile?seconds=N, with cpu-clock at 99 Hz by default", 0 },
	{ "pid", 'p', "LIST", 0, "Profile only these processes", 0 },
	{ "cgroup", OPTION_CGROUP, "PATH", 0, "Profile only the tasks in this cgroup and below it",
	  0 },
	{ 0 },
};

static void take_address(struct serve_options *options, const char *text)
{
	const char *colon = strrchr(text, ':');
	bool bracketed = colon && *text == '[' && colon[-1] == ']';

	if (!colon || (!bracketed && strchr(text, ':') != colon))
		log_usage_error(
			"--listen: '%s' is not HOST:PORT; write it like 10.0.0.5:9477, [::1]:9477 or :9477",
			text);
	free(options->host);
	options->host = mem_format("%.*s", (int)(colon - text) - 2 * bracketed, text + bracketed);
	options->server.host = *options->host ? options->host : "0.0.0.0";
	options->server.port = (int)option_number("--listen's port", colon + 1, 0, UINT16_MAX);
}

static error_t parse_own(int key, char *arg, struct argp_state *state)
{
	struct serve_options *options = state->input;
	struct metrics_options *metrics = &options->server.metrics;

	if (key == OPTION_LISTEN)
		take_address(options, arg);
	else if (key == OPTION_PER_CPU)
		metrics->per_cpu = true;
	else if (key == OPTION_NO_BLAME)
		options->totals.sections &= ~SECTION(BLAME);
	else if (key == OPTION_MIN)
		options->totals.blame_min_ns = option_time("--min", arg, 0);
	else if (key == OPTION_MAX_NAMES)
		metrics->max_names = option_number("--max-names", arg, 0, MAX_MEMBERS);
	else if (key == OPTION_MAX_CGROUPS)
		metrics->max_cgroups = option_number("--max-cgroups", arg, 0, MAX_MEMBERS);
	else if (key == OPTION_PROFILE)
		options->common.query.sections |= SECTION(PROFILE);
	else if (key == 'p')
		option_ids("--pid", arg, &options->common.filter.pids);
	else if (key == OPTION_CGROUP)
		options->common.cgroup = arg;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp own_options = { .options = own, .parser = parse_own };

static const struct argp_child children[] = {
	{ &own_options, 0, "Metrics:", 1 },
	{ &sample_options, 0, "Sampling, with --profile:", 3 },
	{ &unwind_options, 0, NULL, 3 },
	{ &limit_options, 0,
	  "Room in the kernel's tables (kwork_lost_total says when it ran out):", 4 },
	{ 0 },
};

static const char doc[] =
	"Answer /metrics with CPU time, runtimes, latencies and blame, for Prometheus. There is no "
	"authentication, so only this machine can connect unless --listen says otherwise.\v"
	"Examples:\n"
	"  kwork serve                    then: curl localhost:9477/metrics\n"
	"  kwork serve --per-cpu --no-blame\n"
	"  kwork serve --profile          profiles too, for pprof";

static bool cgroup_exists(const char *path)
{
	return cgroup_id(path);
}

/* The collector sets its priority. A profile loads programs, and reads other users' files. */
static int give_up_rights(bool profiles)
{
	uint64_t kept = PRIVILEGE(CAP_SYS_NICE);

	if (profiles)
		kept |= PRIVILEGE(CAP_BPF) | PRIVILEGE(CAP_PERFMON) | PRIVILEGE(CAP_SYS_PTRACE) |
			PRIVILEGE(CAP_DAC_READ_SEARCH) | PRIVILEGE(CAP_CHECKPOINT_RESTORE) |
			PRIVILEGE(CAP_SETUID) | PRIVILEGE(CAP_SETGID);
	if (profiles && machine_setting("perf_event_paranoid", 0) > 2)
		kept |= PRIVILEGE(CAP_SYS_ADMIN);
	return privilege_keep_only(kept);
}

static struct source *open_source(const struct query *query, void *settings)
{
	return live_open(query, settings);
}

static void make_queries(struct serve_options *options)
{
	static const struct filter nothing;
	struct query *totals = &options->totals, *profile = &options->common.query;

	totals->runtime = CLASSES_ALL;
	totals->latency = CLASSES_ALL & ~CLASS_BIT(CLASS_IRQ);
	totals->keys = BY(CGROUP);
	totals->by = BY(CGROUP);
	totals->interval_ns = INTERVAL_NS;
	totals->filter = &nothing;
	profile->sampling.chains = true;
	profile->keys = BY(CGROUP);
	profile->sampling.keys = BY(THREAD) | BY(CGROUP);
	options->server.totals = totals;
	options->server.profile = profile->sections ? profile : NULL;
	options->server.metrics.max_pairs = PAIRS_PER_CGROUP * options->server.metrics.max_cgroups;
}

static int run_serve(int argc, char **argv)
{
	struct serve_options options = {
		.common = { .takes_no_command = true,
			    .default_frequency = DEFAULT_FREQUENCY,
			    .samples_time = true },
		.server = { .host = DEFAULT_HOST,
			    .port = DEFAULT_PORT,
			    .metrics = { .max_names = DEFAULT_NAMES,
					 .max_cgroups = DEFAULT_CGROUPS,
					 .cgroup_exists = cgroup_exists },
			    .open = open_source,
			    .context = &options.common.live,
			    .give_up_rights = give_up_rights },
		.totals = { .sections = SECTION(BLAME), .blame_min_ns = DEFAULT_BLAME_MIN_NS },
	};
	int status;

	options_parse(&options.common, children, doc, argc, argv);
	make_queries(&options);
	if (options_pick_tasks(&options.common) && !options.server.profile)
		log_usage_error("-p and --cgroup narrow profiles, not metrics; add --profile");
	if (!cgroups_have_v2())
		log_note(
			"This machine has only cgroup v1, which kwork does not read, so every task is in /.");
	status = run_prepare(&options.common) ?: server_run(&options.server);
	options_release(&options.common);
	free(options.host);
	return status;
}

const struct command command_serve = { "serve", "Give these numbers to Prometheus.", run_serve };
