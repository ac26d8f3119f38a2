/* The options that shape the result and say where it goes. */
#include "cmd/options.h"
#include "model/group.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

#define MAX_FORMATS 16

enum {
	OPTION_BY = 0x100,
	OPTION_FIELDS,
	OPTION_HIST,
	OPTION_FORMAT,
	OPTION_JSON,
};

static const struct argp_option table[] = {
	{ "by", OPTION_BY, "KEYS", 0,
	  "What makes a row: name, cpu, class, queue, queuer, thread, process, comm, cgroup, host",
	  0 },
	{ "sort", 's', "KEYS", 0, "Any columns, or perf's keys", 0 },
	{ "fields", OPTION_FIELDS, "LIST", 0,
	  "The columns; +LIST adds to the usual ones, and `all' is all", 0 },
	{ "entries", 'E', "N", 0, "The number of rows; 0 is all", 0 },
	{ "hist", OPTION_HIST, NULL, 0, "Draw each row's distribution", 0 },
	{ "with-summary", 'S', NULL, 0, "Add the totals", 0 },
	{ 0 },
};

static const struct column *choose_column(const char *what, const char *word, enum report report)
{
	const struct column *column = column_find(word, report);
	struct columns all = columns_all(report);
	const char *keys[MAX_COLUMNS + 1] = { 0 };

	for (size_t i = 0; i < all.count; i++)
		keys[i] = all.at[i]->key;
	return column ?: all.at[option_choice(what, word, keys)];
}

static void add_group_key(const char *word, struct options *options)
{
	options->view.by |= 1U << option_choice("--by key", word, group_key_names);
}

/* perf takes `rate` everywhere. A wait has no share of a CPU, but its total sorts alike. */
static void add_sort_key(const char *word, struct options *options)
{
	struct view *view = &options->view;

	if (view->report == REPORT_LATENCY && strcasecmp(word, "rate") == 0)
		word = "total";
	columns_add(&view->sort, choose_column("sort key", word, view->report));
}

static void add_field(const char *word, struct options *options)
{
	struct view *view = &options->view;

	if (strcasecmp(word, "all") == 0)
		view->fields = columns_all(view->report);
	else
		columns_add(&view->fields, choose_column("field", word, view->report));
}

static error_t parse_table(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_BY:
		option_words("--by", arg, add_group_key, options);
		return 0;
	case 's':
		option_words("--sort", arg, add_sort_key, options);
		return 0;
	case OPTION_FIELDS:
		options->view.fields_are_extra = *arg == '+';
		option_words("--fields", arg + (*arg == '+'), add_field, options);
		return 0;
	case 'E':
		options->view.entries = option_number("--entries", arg, 0, INT_MAX) ?: SIZE_MAX;
		return 0;
	case OPTION_HIST:
		options->view.hist = true;
		return 0;
	case 'S':
		options->view.summary = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp table_options = { .options = table, .parser = parse_table };

static const struct argp_option output[] = {
	{ "format", OPTION_FORMAT, "NAME", 0, "table, perf, csv or json", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Short for --format json", 0 },
	{ "output", 'o', "FILE", 0, "Write there; .csv and .json pick the format", 0 },
	{ 0 },
};

static const struct format *format_named(const char *name)
{
	const char *names[MAX_FORMATS] = { 0 };

	for (size_t i = 0; formats[i]; i++)
		names[i] = formats[i]->name;
	return formats[option_choice("format", name, names)];
}

static bool ends_with(const char *path, const char *ending)
{
	return ending && strlen(path) >= strlen(ending) &&
	       strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

static const struct format *format_for(const char *path)
{
	static const char *const foreign[] = { ".folded", ".pb.gz", ".html", ".kwork" };

	for (size_t i = 0; formats[i]; i++) {
		if (ends_with(path, formats[i]->ending))
			return formats[i];
	}
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		if (ends_with(path, foreign[i]))
			log_usage_error("this command cannot write a %s file; use .csv or .json",
					foreign[i]);
	}
	return &format_table;
}

static error_t parse_output(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case OPTION_FORMAT:
		options->view.format = format_named(arg);
		return 0;
	case OPTION_JSON:
		options->view.format = &format_json;
		return 0;
	case 'o':
		options->output = strcmp(arg, "-") == 0 ? NULL : arg;
		return 0;
	case ARGP_KEY_END:
		options->view.format = options->view.format ?: format_for(options->output ?: "");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp output_options = { .options = output, .parser = parse_output };
