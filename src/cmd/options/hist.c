/* The options of `perf report` that shape a profile's rows, columns and call graphs. */
#include "cmd/options/options.h"
#include "util/log.h"
#include "util/mem.h"

#include <ctype.h>
#include <string.h>

#define DEFAULT_THRESHOLD 0.5

enum {
	OPTION_BY = 0x100,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
	OPTION_TOTAL_PERIOD,
	OPTION_PERCENT_LIMIT,
	OPTION_SEPARATOR,
	OPTION_GROUP,
};

static const struct argp_option hist[] = {
	{ "sort", 's', "KEYS", 0,
	  "What makes a row: comm, pid, tid, dso, symbol, srcline, cpu, cgroup, context, host", 0 },
	{ "by", OPTION_BY, NULL, OPTION_ALIAS, NULL, 0 },
	{ "call-graph", 'g', "TOKENS", OPTION_ARG_OPTIONAL,
	  "Call graphs: graph, flat, fractal or folded; a threshold in percent, and a limit; caller "
	  "or callee; function, address or srcline; percent, period or count",
	  0 },
	{ "children", OPTION_CHILDREN, NULL, 0, "Count samples for their callers too, as -g does",
	  0 },
	{ "no-children", OPTION_NO_CHILDREN, NULL, 0, "Do not", 0 },
	{ "show-nr-samples", 'n', NULL, 0, "Add the number of samples", 0 },
	{ "show-total-period", OPTION_TOTAL_PERIOD, NULL, 0, "Add the sum of their periods", 0 },
	{ "entries", 'E', "N", 0, "The number of rows; 0 is all", 0 },
	{ "percent-limit", OPTION_PERCENT_LIMIT, "PERCENT", 0, "Hide rows and branches below it",
	  0 },
	{ "field-separator", OPTION_SEPARATOR, "TEXT", 0, "Part the columns with it, unpadded", 0 },
	{ "group", OPTION_GROUP, NULL, 0, "Show all events in one table", 0 },
	{ 0 },
};

/* The words of --by in the other commands work too. Every report is sorted by overhead. */
static void add_sort_key(const char *word, struct options *options)
{
	struct hist_spec *spec = &options->view.profile.spec;
	struct dimension_list keys = dimension_list(USE_SORT);
	enum dimension key = dimension_named(USE_BY, word);
	int prefix = option_prefix(word, keys.words);

	if (strcasecmp(word, "overhead") == 0)
		return;
	if (key == DIM_NAME || key == DIM_CLASS)
		key = key == DIM_NAME ? DIM_SYMBOL : DIM_CONTEXT;
	else if (key == DIMENSIONS || !dimensions[key].title)
		key = keys.at[prefix < 0 ? (int)option_choice("sort key", word, keys.words)
					 : prefix];
	if (!hist_has_key(spec, key))
		spec->keys[spec->nr_keys++] = key;
}

/* Each list is in the order of its enum, and the lists in the order in which perf tries them. */
static void take_chain_word(const char *word, struct options *options)
{
	static const char *const layouts[] = { "none", "graph", "flat", "fractal", "folded", NULL };
	static const char *const orders[] = { "caller", "callee", NULL };
	static const char *const keys[] = { "function", "address", "srcline", NULL };
	static const char *const values[] = { "percent", "period", "count", NULL };
	struct hist_style *style = &options->view.profile;

	if (option_prefix(word, layouts) >= 0)
		style->chains.layout = option_prefix(word, layouts);
	else if (option_prefix(word, orders) >= 0)
		options->callers_first = option_prefix(word, orders) ? -1 : 1;
	else if (option_prefix(word, keys) >= 0)
		style->spec.chain_key = option_prefix(word, keys);
	else if (option_prefix(word, values) >= 0)
		style->chains.value = option_prefix(word, values);
	else if (strcasecmp(word, "dwarf") == 0 || strcasecmp(word, "fp") == 0)
		options->live.by_frame_pointer = strcasecmp(word, "fp") == 0;
	else
		log_usage_error("-g: unknown token '%s'; write it like fractal,5,callee, and a "
				"command after --",
				word);
}

static void parse_chains(const char *tokens, struct options *options)
{
	struct chain_style *chains = &options->view.profile.chains;
	autofree char *copy = mem_strdup(tokens ?: "caller");
	int numbers = 0;
	char *rest;

	chains->layout = CHAIN_GRAPH;
	options->chains = true;
	for (char *word = strtok_r(copy, "=, ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
		if (!isdigit((unsigned char)*word) && *word != '.')
			take_chain_word(word, options);
		else if (!numbers++)
			chains->threshold = option_percent("-g", word);
		else
			chains->limit = option_number("-g", word, 0, INT_MAX);
	}
}

/* argp takes an optional argument only when it is attached. */
static const char *attached_or_next(const char *arg, struct argp_state *state)
{
	bool follows = !arg && state->next < state->argc && *state->argv[state->next] != '-';

	return follows ? state->argv[state->next++] : arg;
}

static void settle(struct options *options)
{
	struct hist_spec *spec = &options->view.profile.spec;

	if (!spec->nr_keys)
		option_words("--sort", options->full_screen ? "dso,symbol" : "comm,dso,symbol",
			     add_sort_key, options);
	spec->children = options->children ? options->children > 0 : options->chains;
	spec->callers_first = options->callers_first ? options->callers_first > 0 : spec->children;
}

static bool parse_flag(int key, struct options *options)
{
	struct hist_style *style = &options->view.profile;

	if (key == OPTION_CHILDREN || key == OPTION_NO_CHILDREN)
		options->children = key == OPTION_CHILDREN ? 1 : -1;
	else if (key == 'n')
		style->samples = true;
	else if (key == OPTION_TOTAL_PERIOD)
		style->periods = true;
	else if (key == OPTION_GROUP)
		style->one_group = true;
	else
		return false;
	return true;
}

static error_t parse_hist(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;
	struct hist_style *style = &options->view.profile;

	switch (key) {
	case ARGP_KEY_INIT:
		style->chains.threshold = DEFAULT_THRESHOLD;
		return 0;
	case 's':
	case OPTION_BY:
		option_words("--sort", arg, add_sort_key, options);
		return 0;
	case 'g':
		parse_chains(attached_or_next(arg, state), options);
		return 0;
	case 'E':
		options->view.entries = option_entries(arg);
		return 0;
	case OPTION_PERCENT_LIMIT:
		style->percent_limit = option_percent("--percent-limit", arg);
		style->chains.threshold = style->percent_limit;
		return 0;
	case OPTION_SEPARATOR:
		if (!*arg || strchr(arg, '.'))
			log_usage_error(
				"--field-separator: a point stands in for it inside values, so "
				"it must be some other text");
		style->separator = arg;
		return 0;
	case ARGP_KEY_END:
		settle(options);
		return 0;
	default:
		return parse_flag(key, options) ? 0 : ARGP_ERR_UNKNOWN;
	}
}

const struct argp hist_options = { .options = hist, .parser = parse_hist };
