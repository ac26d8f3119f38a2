/* The options that shape the result and say where it goes. */
#include "cmd/options/extensions.h"
#include "cmd/options/options.h"
#include "model/group.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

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
	struct dimension_list keys = dimension_list(USE_BY);

	options->view.by |= DIMENSION_BIT(keys.at[option_choice("--by key", word, keys.words)]);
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
		options->view.entries = option_entries(arg);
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

void options_check_fields(const struct options *options)
{
	const struct view *view = &options->view;

	if (view->fields.count && view->format->fixed_fields)
		log_usage_error("--format %s has fixed fields; --fields is for table and csv",
				view->format->name);
}

static const struct argp_option output[] = {
	{ "format", OPTION_FORMAT, "NAME", 0, "", 0 },
	{ "json", OPTION_JSON, NULL, 0, "Short for --format json", 0 },
	{ "output", 'o', "FILE", 0,
	  "Write there, in the format that its ending stands for; .kwork makes a recording", 0 },
	{ 0 },
};

static const struct format *format_named(const char *name, enum report report)
{
	const struct format *const *formats = formats_for(report);
	const char *names[MAX_FORMATS] = { 0 };

	for (size_t i = 0; formats[i]; i++)
		names[i] = formats[i]->name;
	return formats[option_choice("format", name, names)];
}

/* Each command's help lists its own formats. */
static char *describe_output(int key, const char *text, void *input)
{
	const struct options *options = input;
	char list[256] = "";

	if (key != OPTION_FORMAT || !options)
		return (char *)text;
	for (const struct format *const *at = formats_for(options->view.report); *at; at++) {
		snprintf(list + strlen(list), sizeof(list) - strlen(list),
			 (*at)->extension ? "%s%s (%s)" : "%s%s", *list ? ", " : "", (*at)->name,
			 (*at)->extension);
	}
	return mem_strdup(list);
}

/* With a recording, a format that is named too goes to standard output. */
static void choose_output(struct options *options)
{
	struct view *view = &options->view;

	options->records = options->output && text_ends_with(options->output, ".kwork");
	options->prints = !options->records || view->format;
	if (options->records) {
		options->recorder.path = options->output;
		options->output = NULL;
	}
	view->format = view->format ?: extension_format(options->output ?: "", view->report);
}

static error_t parse_output(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	options->plain |= key == OPTION_FORMAT || key == OPTION_JSON || key == 'o';
	switch (key) {
	case OPTION_FORMAT:
		options->view.format = format_named(arg, options->view.report);
		return 0;
	case OPTION_JSON:
		options->view.format = format_named("json", options->view.report);
		return 0;
	case 'o':
		options->output = strcmp(arg, "-") == 0 ? NULL : arg;
		return 0;
	case ARGP_KEY_END:
		choose_output(options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp output_options = { .options = output,
				     .parser = parse_output,
				     .help_filter = describe_output };
