/* The options of `perf report` that shape a profile's rows, columns and call graphs. */
#include "cmd/options/hist.h"

#include "util/log.h"
#include "util/mem.h"

#include <ctype.h>
#include <string.h>

/* Also accepts the other commands' --by words. "overhead" is skipped, since it always sorts. */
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

/* Each list is in the order of its enum. */
static const char *const layouts[] = { "none", "graph", "flat", "fractal", "folded", NULL };
static const char *const orders[] = { "caller", "callee", NULL };
static const char *const chain_keys[] = { "function", "address", "srcline", NULL };
static const char *const values[] = { "percent", "period", "count", NULL };

static bool is_chain_word(const char *word)
{
	return option_prefix(word, layouts) >= 0 || option_prefix(word, orders) >= 0 ||
	       option_prefix(word, chain_keys) >= 0 || option_prefix(word, values) >= 0 ||
	       strcasecmp(word, "dwarf") == 0 || strcasecmp(word, "fp") == 0;
}

/* The lists are tried in the same order as in perf. */
static void take_chain_word(const char *word, struct options *options)
{
	struct hist_style *style = &options->view.profile;
	bool is_unwind_mode = strcasecmp(word, "dwarf") == 0 || strcasecmp(word, "fp") == 0;

	style->layout_is_chosen |= !is_unwind_mode;
	if (option_prefix(word, layouts) >= 0)
		style->chains.layout = option_prefix(word, layouts);
	else if (option_prefix(word, orders) >= 0)
		options->callers_first = option_prefix(word, orders) ? -1 : 1;
	else if (option_prefix(word, chain_keys) >= 0)
		style->spec.chain_key = option_prefix(word, chain_keys);
	else if (option_prefix(word, values) >= 0)
		style->chains.value = option_prefix(word, values);
	else if (is_unwind_mode)
		options->live.by_frame_pointer = strcasecmp(word, "fp") == 0;
	else
		log_usage_error(
			"-g: unknown token '%s'; write it like fractal,5,callee, and a command after --",
			word);
}

static void parse_chains(const char *tokens, struct options *options)
{
	struct chain_style *chains = &options->view.profile.chains;
	autofree char *copy = mem_strdup(tokens);
	int numbers = 0;
	char *rest;

	chains->layout = CHAIN_GRAPH;
	options->chains = true;
	if (!*tokens)
		options->callers_first = 1;
	for (char *word = strtok_r(copy, "=, ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
		if (!isdigit((unsigned char)*word) && *word != '.')
			take_chain_word(word, options);
		else if (!numbers++)
			chains->threshold = option_percent("-g", word);
		else
			chains->limit = option_number("-g", word, 0, INT_MAX);
	}
	options->view.profile.layout_is_chosen |= numbers > 0;
}

static void set_percent_limit(const char *text, struct options *options)
{
	struct hist_style *style = &options->view.profile;

	style->chains.threshold = style->percent_limit = option_percent("--percent-limit", text);
	style->layout_is_chosen = true;
}

static void choose_layout(struct options *options)
{
	struct hist_style *style = &options->view.profile;
	struct hist_spec *spec = &style->spec;

	if (style->inverted && !options->chains)
		parse_chains("", options);
	spec->children =
		options->children ? options->children > 0 : options->chains && !style->hierarchy;
	spec->callers_first =
		style->inverted ||
		(options->callers_first ? options->callers_first > 0 : spec->children);
	style->hot_paths = !style->layout_is_chosen && !style->inverted && !style->hierarchy &&
			   !style->separator && !options->children && !options->view.entries;
}

static void finish(struct options *options)
{
	struct hist_spec *spec = &options->view.profile.spec;
	const char *separator = options->view.profile.separator;

	if (separator && (!*separator || strchr(separator, '.')))
		log_usage_error(
			"--field-separator: '.' replaces the separator inside values, so it must be some other text");
	if (!spec->nr_keys) {
		if (options->wall)
			spec->keys[spec->nr_keys++] = DIM_STATE;
		if (!options->full_screen)
			spec->keys[spec->nr_keys++] = DIM_COMM;
		spec->keys[spec->nr_keys++] = DIM_DSO;
		spec->keys[spec->nr_keys++] = DIM_SYMBOL;
	}
	choose_layout(options);
}

const struct option_spec hist_options[] = {
	{ "sort", 's', "KEYS",
	  "Group rows by: comm, pid, tid, dso, symbol, srcline, cpu, user, cgroup, container, pod, unit, context, host, state",
	  OPT_WORDS(add_sort_key) },
	{ "by", OPT_ALIAS },
	{ "call-graph", 'g', "TOKENS",
	  "The hot paths. With TOKENS, perf's call graph under each row: graph, flat, fractal or folded; a threshold in percent, and a limit; caller or callee; function, address or srcline; percent, period or count",
	  .default_argument = "", .is_keyword = is_chain_word, OPT_CALL(parse_chains) },
	{ "inverted", 'G', NULL, "perf's call graphs with callers first, like -g caller",
	  OPT_TRUE(view.profile.inverted) },
	{ "hierarchy", 'H', NULL, "Nest the rows, with a level for each sort key",
	  OPT_TRUE(view.profile.hierarchy) },
	{ "header", 0, NULL, "Begin with the host, the kernel and how the file was made",
	  OPT_TRUE(view.profile.header) },
	{ "header-only", 0, NULL, "Print only that, for the files of -i",
	  OPT_TRUE(view.profile.header_only) },
	{ "children", 0, NULL, "Also count each sample for its callers; the default with -g",
	  OPT_INT(children, 1) },
	{ "no-children", 0, NULL, "Count only self time", OPT_INT(children, -1) },
	{ "show-nr-samples", 'n', NULL, "Add the number of samples",
	  OPT_TRUE(view.profile.samples) },
	{ "show-total-period", 0, NULL, "Add the sum of the samples' periods",
	  OPT_TRUE(view.profile.periods) },
	{ "entries", 'E', "N", "Show at most N rows; 0 shows all", OPT_CALL(options_set_entries) },
	{ "percent-limit", 0, "PERCENT", "Hide rows and branches below PERCENT",
	  OPT_CALL(set_percent_limit) },
	{ "field-separator", 0, "TEXT", "Separate the columns with TEXT, without padding",
	  OPT_TEXT(view.profile.separator) },
	{ "group", 0, NULL, "Show all events in one table", OPT_TRUE(view.profile.one_group) },
	{ .finish = finish },
};

void hist_options_check(const struct options *options)
{
	const struct hist_style *style = &options->view.profile;
	const char *flag = style->hierarchy	? "--hierarchy"
			   : style->header_only ? "--header-only"
			   : style->header	? "--header"
						: NULL;

	if (flag && (!options->prints || !options->view.format->is_hist_text))
		log_usage_error("%s is for --format table and perf", flag);
	if (flag && options->full_screen && !options->plain)
		log_usage_error("%s is not for the full screen; add --stdio, or leave out --live",
				flag);
	if (style->header_only && !options->files.paths)
		log_usage_error("--header-only describes a file; name one with -i");
	if (style->header_only && options->records)
		log_usage_error("--header-only reads no data, so it cannot make a recording");
	if (style->hierarchy && (style->spec.children || style->separator))
		log_usage_error("--hierarchy nests self time in aligned columns; leave out %s",
				style->separator ? "--field-separator" : "--children");
}
