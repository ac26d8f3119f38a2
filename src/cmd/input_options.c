/* The options that choose files to read instead of the running system. */
#include "cmd/options.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <string.h>

enum {
	OPTION_TIME = 0x100
};

static const struct argp_option input[] = {
	{ "input", 'i', "FILE", 0,
	  "A recording or saved --json output; - is standard input. Several merge", 0 },
	{ "time", OPTION_TIME, "START,STOP", 0,
	  "A part of it, in perf's seconds, as offsets (+1m,+2m) or by the clock (12:00,12:05); either may be empty",
	  0 },
	{ 0 },
};

void options_add_input(struct options *options, const char *path)
{
	options->inputs =
		mem_check(reallocarray(options->inputs, options->nr_inputs + 2, sizeof(path)));
	options->inputs[options->nr_inputs++] = path;
	options->inputs[options->nr_inputs] = NULL;
}

static void add_span(struct options *options, const char *text)
{
	size_t most = options->view.report == REPORT_DIFF ? ARRAY_SIZE(options->spans) : 1;
	int err;

	if (options->nr_spans == most)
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

/* The file's machine may have mounted its cgroups elsewhere, but mostly has not. */
static char *cgroup_from_root(const char *path)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };
	size_t length;

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (text_starts_with(path, mounts[i]) && strchr("/", path[strlen(mounts[i])]))
			path += strlen(mounts[i]);
	}
	path += strspn(path, "/");
	for (length = strlen(path); length && path[length - 1] == '/';)
		length--;
	return mem_format("/%.*s", (int)length, path);
}

static void settle(struct options *options)
{
	if (!options->inputs && options->nr_spans)
		log_usage_error(
			"--time picks a part of a file; add -i FILE, or use -T for how long to measure");
	if (!options->inputs)
		return;
	if (options->workload)
		log_usage_error(
			"-i reads a file, so there is no command to run; leave out one of them");
	if (options->request.duration_ns)
		log_usage_error("-T is for measuring; `--time ,+TIME' reads the start of a file");
	options->request.span = options->spans[0];
	options->filter.cgroup = options->cgroup ? cgroup_from_root(options->cgroup) : NULL;
}

static error_t parse_input(int key, char *arg, struct argp_state *state)
{
	if (key == 'i')
		options_add_input(state->input, arg);
	else if (key == OPTION_TIME)
		add_span(state->input, arg);
	else if (key == ARGP_KEY_END)
		settle(state->input);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp input_options = { .options = input, .parser = parse_input };
