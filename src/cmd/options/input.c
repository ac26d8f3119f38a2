/* The options that choose files to read instead of the running system. */
#include "cmd/options/options.h"
#include "file/probe.h"
#include "util/cgroup_name.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/pool.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void options_add_input(const char *path, struct options *options)
{
	options->files.paths =
		mem_check(reallocarray(options->files.paths, options->nr_inputs + 2, sizeof(path)));
	options->files.paths[options->nr_inputs++] = path;
	options->files.paths[options->nr_inputs] = NULL;
}

static void add_span(const char *text, struct options *options)
{
	size_t max = options->view.report == REPORT_DIFF ? ARRAY_SIZE(options->spans) : 1;
	int err;

	if (options->nr_spans == max)
		log_usage_error("--time is given too many times; it takes START,STOP");
	err = span_parse(&options->spans[options->nr_spans++], text);
	options->view.why.time = text;
	if (err == -ERANGE)
		log_usage_error("--time: '%s' stops before it starts", text);
	if (err)
		log_usage_error(
			"--time: '%s' is not START,STOP; write it like 8123.5,8125 or +1m,+90s or -10s, or 12:00,12:05:30 or 2026-01-31T12:00Z,",
			text);
}

static void set_jobs(const char *text, struct options *options)
{
	pool_set_threads(option_number("--jobs", text, 1, MAX_THREADS));
}

static void check_readable(const char *option, const char *path, bool is_directory)
{
	struct stat info;

	if (!path)
		return;
	if (stat(path, &info) || access(path, is_directory ? X_OK : R_OK))
		log_usage_error("%s: cannot open %s: %s", option, path, strerror(errno));
	if (S_ISDIR(info.st_mode) != is_directory)
		log_usage_error("%s: %s is %s directory", option, path,
				is_directory ? "not a" : "a");
}

static void check_seekable(const struct options *options)
{
	if (!span_needs_length(&options->spans[0]) && !span_needs_length(&options->spans[1]))
		return;
	pointers_for_each(path, options->files.paths, options->nr_inputs) {
		if (probe_is_stream(path))
			log_usage_error(
				"--time from the end needs two passes, so save %s to a file first",
				strcmp(path, "-") == 0 ? "standard input" : path);
	}
}

static void mention_stacks(const struct options *options)
{
	pointers_for_each(path, options->files.paths, options->nr_inputs) {
		struct contents contents = probe_contents(path);

		probe_mention_stacks(path, &contents);
	}
}

static void finish(struct options *options)
{
	const struct symbol_paths *paths = &options->files.symbols;

	options->view.why.paths = options->files.paths;
	options->view.why.needs_sudo = getenv("SUDO_USER");
	check_readable("--symfs", paths->symfs, true);
	check_readable("--kallsyms", paths->kallsyms, false);
	check_readable("--vmlinux", paths->vmlinux, false);
	check_readable("--buildid-dir", paths->cache, true);
	if (!options->files.paths &&
	    (paths->symfs || paths->kallsyms || paths->vmlinux || paths->cache))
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
	check_seekable(options);
	if (options->view.report == REPORT_RUNTIME)
		mention_stacks(options);
	options->files.span = options->spans[0];
	options->filter.cgroup = options->cgroup ? cgroup_from_root(options->cgroup) : NULL;
	options->filter.cgroup_may_be_short = options->cgroup && *options->cgroup != '/';
}

const struct option_spec input_options[] = {
	{ "input", 'i', "FILE",
	  "A recording, a perf.data or saved --json output; - is standard input. Repeat it to merge files",
	  OPT_CALL(options_add_input) },
	{ "time", 0, "START,STOP",
	  "Read only this time range: in perf's seconds, as offsets from the start (+1m,+2m) or the end (-10s,), or by the clock (12:00,12:05 or 11:00Z,11:05Z); either end may be empty",
	  OPT_CALL(add_span) },
	{ "jobs", 'j', "N", "Threads that process samples and symbols; one for each CPU by default",
	  OPT_CALL(set_jobs) },
	{ "symfs", 0, "DIR", "Look for a perf.data's binaries under DIR",
	  OPT_TEXT(files.symbols.symfs) },
	{ "kallsyms", 0, "FILE", "A copy of /proc/kallsyms from the recorded kernel",
	  OPT_TEXT(files.symbols.kallsyms) },
	{ "vmlinux", 0, "FILE", "Or the recorded kernel's vmlinux",
	  OPT_TEXT(files.symbols.vmlinux) },
	{ "buildid-dir", 0, "DIR", "perf's build-id cache; ~/.debug by default",
	  OPT_TEXT(files.symbols.cache) },
	{ .finish = finish },
};
