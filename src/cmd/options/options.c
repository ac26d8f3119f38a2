#include "cmd/options/options.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <ctype.h>
#include <string.h>

uint64_t option_time(const char *option, const char *text, uint64_t min_ns)
{
	uint64_t ns;
	int err = time_parse(text, &ns);

	if (err == -ERANGE)
		log_usage_error("%s: '%s' is too long; the most is 100 years", option, text);
	if (err)
		log_usage_error("%s: '%s' is not a time; write it like 5, 1.5s, 200ms or 2m",
				option, text);
	if (ns < min_ns)
		log_usage_error("%s: '%s' is too short; the least is %s", option, text,
				time_text(min_ns).text);
	return ns;
}

unsigned long option_number(const char *option, const char *text, unsigned long min,
			    unsigned long max)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number < min || number > max)
		log_usage_error("%s: '%s' is not a whole number from %lu to %lu", option, text, min,
				max);
	return number;
}

double option_percent(const char *option, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || end != text + strspn(text, "0123456789.") || end[*end == '%'] ||
	    percent > 100)
		log_usage_error("%s: '%s' is not a percentage from 0 to 100", option, text);
	return percent;
}

void option_ids(const char *option, const char *text, struct ids *ids)
{
	if (ids_parse(ids, text))
		log_usage_error("%s: '%s' is not a list of numbers; write it like 1,4-7", option,
				text);
}

size_t option_entries(const char *text)
{
	return option_number("--entries", text, 0, INT_MAX) ?: SIZE_MAX;
}

int option_prefix(const char *word, const char *const *choices)
{
	for (int i = 0; choices[i]; i++) {
		if (strncasecmp(word, choices[i], strlen(word)) == 0)
			return i;
	}
	return -1;
}

unsigned int option_choice(const char *what, const char *word, const char *const *choices)
{
	char known[512] = "";

	for (unsigned int i = 0; choices[i]; i++) {
		if (strcasecmp(word, choices[i]) == 0)
			return i;
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 i ? ", " : "", choices[i]);
	}
	log_usage_error("unknown %s '%s'; choose from %s", what, word, known);
}

void option_words(const char *option, const char *list,
		  void (*each)(const char *, struct options *), struct options *options)
{
	autofree char *copy = mem_strdup(list);
	char *rest;
	const char *word = strtok_r(copy, ", ", &rest);

	if (!word)
		log_usage_error("%s: the list is empty", option);
	for (; word; word = strtok_r(NULL, ", ", &rest))
		each(word, options);
}

enum {
	OPTION_STDIO = 0x100
};

static const struct argp_option common[] = {
	{ "verbose", 'v', NULL, 0, "Show libbpf's log", -1 },
	{ "force", 'f', NULL, 0, "Replace a recording or a perf.data that exists", -1 },
	{ "use-bpf", 'b', NULL, 0, "Accepted, as in perf; BPF is always used", -1 },
	{ "stdio", OPTION_STDIO, NULL, 0, "Plain text, also on a terminal", -1 },
	{ 0 },
};

static void take_argument(struct options *options, const char *arg, struct argp_state *state)
{
	if (options->view.report == REPORT_DIFF) {
		options_add_input(options, arg);
	} else if (options->takes_no_command) {
		log_usage_error("unexpected '%s'; this command takes only options", arg);
	} else if (state->quoted) {
		options->workload = &state->argv[state->next - 1];
		options->live.command = *options->workload;
		/* A recording is passed on, and a command's arguments may hold secrets. */
		options->recorder.nr_arguments = state->next;
		state->next = state->argc;
	} else {
		log_usage_error(
			"unexpected '%s'; a time goes after -T, a file after -i, and a command after --",
			arg);
	}
}

static error_t parse_common(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		/* argp puts a command's parser first among the children of its own. */
		for (int i = 0; state->root_argp->children->argp->children[i].argp; i++)
			state->child_inputs[i] = options;
		return 0;
	case 'v':
		log_set_verbose(true);
		return 0;
	case 'f':
		options->recorder.force = true;
		return 0;
	case OPTION_STDIO:
		options->plain = true;
		return 0;
	case 'b':
		return 0;
	case ARGP_KEY_ARG:
		take_argument(options, arg, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

bool options_pick_tasks(const struct options *options)
{
	return filter_picks_tasks(&options->filter) || options->cgroup;
}

void options_check_tasks(const struct options *options)
{
	if (options_pick_tasks(options) && !(options->filter.classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error(
			"-p, -t and --cgroup pick tasks, but none are measured; add -k sched");
}

void options_release(struct options *options)
{
	filter_release(&options->filter);
	free(options->files.paths);
}

void options_parse(struct options *options, const struct argp_child *children, const char *doc,
		   int argc, char **argv)
{
	const struct argp argp = {
		.options = common,
		.parser = parse_common,
		.args_doc = options->view.report == REPORT_DIFF ? "BEFORE [AFTER]"
			    : options->takes_no_command		? NULL
								: "[-- CMD [ARG...]]",
		.doc = doc,
		.children = children,
	};

	options->recorder.arguments = argv;
	options->recorder.nr_arguments = argc;
	options->query.filter = &options->filter;
	options->view.filter = &options->filter;
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, options);
}
