/* The options that choose files to read instead of the running system. */
#include "cmd/options/options.h"
#include "util/cgroup_name.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/pool.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	OPTION_TIME = 0x100,
	OPTION_SYMFS,
	OPTION_KALLSYMS,
	OPTION_VMLINUX,
	OPTION_BUILDID_DIR,
};

static const struct argp_option input[] = {
	{ "input", 'i', "FILE", 0,
	  "A recording, a perf.data or saved --json output; - is standard input. Several merge",
	  0 },
	{ "time", OPTION_TIME, "START,STOP", 0,
	  "A part of it, in perf's seconds, as offsets (+1m,+2m) or by the clock (12:00,12:05 or 11:00Z,11:05Z); either may be empty",
	  0 },
	{ "jobs", 'j', "N", 0, "Threads for samples and symbols; one for each CPU by default", 0 },
	{ "symfs", OPTION_SYMFS, "DIR", 0, "The root under which a perf.data's binaries are", 0 },
	{ "kallsyms", OPTION_KALLSYMS, "FILE", 0, "Its kernel's symbols, as in /proc/kallsyms", 0 },
	{ "vmlinux", OPTION_VMLINUX, "FILE", 0, "Or its kernel", 0 },
	{ "buildid-dir", OPTION_BUILDID_DIR, "DIR", 0, "perf's build-id cache; ~/.debug by default",
	  0 },
	{ 0 },
};

void options_add_input(struct options *options, const char *path)
{
	options->files.paths =
		mem_check(reallocarray(options->files.paths, options->nr_inputs + 2, sizeof(path)));
	options->files.paths[options->nr_inputs++] = path;
	options->files.paths[options->nr_inputs] = NULL;
}

static void add_span(struct options *options, const char *text)
{
	size_t max = options->view.report == REPORT_DIFF ? ARRAY_SIZE(options->spans) : 1;
	int err;

	if (options->nr_spans == max)
		log_usage_error("--time is given too often; it takes START,STOP");
	err = span_parse(&options->spans[options->nr_spans++], text);
	if (err == -ERANGE)
		log_usage_error("--time: '%s' stops before it starts", text);
	if (err)
		log_usage_error(
			"--time: '%s' is not START,STOP; write it like 8123.5,8125 or +1m,+90s or "
			"12:00,12:05:30 or 2026-01-31T12:00Z,",
			text);
}

static const char *readable(const char *option, const char *path, bool is_directory)
{
	struct stat info;

	if (stat(path, &info) || access(path, is_directory ? X_OK : R_OK))
		log_usage_error("%s: cannot open %s: %s", option, path, strerror(errno));
	if (S_ISDIR(info.st_mode) != is_directory)
		log_usage_error("%s: %s is %s directory", option, path,
				is_directory ? "not a" : "a");
	return path;
}

static void settle(struct options *options)
{
	const struct symbol_paths *places = &options->files.symbols;

	if (!options->files.paths &&
	    (places->symfs || places->kallsyms || places->vmlinux || places->cache))
		log_usage_error(
			"--symfs, --kallsyms, --vmlinux and --buildid-dir are for a perf.data; add -i FILE");
	if (!options->files.paths && options->nr_spans)
		log_usage_error(
			"--time picks a part of a file; add -i FILE, or use -T for how long to measure");
	if (!options->files.paths)
		return;
	if (options->workload)
		log_usage_error(
			"-i reads a file, so there is no command to run; leave out one of them");
	if (options->query.duration_ns)
		log_usage_error("-T is for measuring; `--time ,+TIME' reads the start of a file");
	options->files.span = options->spans[0];
	options->filter.cgroup = options->cgroup ? cgroup_from_root(options->cgroup) : NULL;
	options->filter.cgroup_may_be_short = options->cgroup && *options->cgroup != '/';
}

static error_t parse_input(int key, char *arg, struct argp_state *state)
{
	struct symbol_paths *places = &((struct options *)state->input)->files.symbols;

	if (key == 'i')
		options_add_input(state->input, arg);
	else if (key == OPTION_TIME)
		add_span(state->input, arg);
	else if (key == 'j')
		pool_set_threads(option_number("--jobs", arg, 1, MAX_THREADS));
	else if (key == OPTION_SYMFS)
		places->symfs = readable("--symfs", arg, true);
	else if (key == OPTION_KALLSYMS)
		places->kallsyms = readable("--kallsyms", arg, false);
	else if (key == OPTION_VMLINUX)
		places->vmlinux = readable("--vmlinux", arg, false);
	else if (key == OPTION_BUILDID_DIR)
		places->cache = readable("--buildid-dir", arg, true);
	else if (key == ARGP_KEY_END)
		settle(state->input);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp input_options = { .options = input, .parser = parse_input };
