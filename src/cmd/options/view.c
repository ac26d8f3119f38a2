/* The options that shape the result and say where it goes. */
#include "cmd/options/options.h"
#include "util/log.h"
#include "util/text.h"

#include <string.h>

static const struct column *choose_column(const char *what, const char *word, enum report report)
{
	const struct column *column = column_find(word, report);
	struct columns all = columns_all(report);
	const char *keys[MAX_COLUMNS + 1] = { 0 };

	for (size_t i = 0; i < all.count; i++)
		keys[i] = all.at[i]->key;
	return column ?: all.at[option_choice(what, word, keys)];
}

/* Also accepts perf's pid and tid. */
static void add_group_key(const char *word, struct options *options)
{
	struct dimension_list keys = dimension_list(USE_BY);
	enum dimension key = dimension_named(USE_SORT, word);

	if (key != DIM_PROCESS && key != DIM_THREAD)
		key = keys.at[option_choice("--by key", word, keys.words)];
	options->view.by |= DIMENSION_BIT(key);
}

/* perf accepts `rate` in every report. Waits have no share of a CPU, so sort by their total. */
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

static void add_fields(const char *list, struct options *options)
{
	options->view.fields_are_extra = *list == '+';
	option_words("--fields", list + (*list == '+'), add_field, options);
}

/* -E 0 means every row, but to a view 0 means the format's default. */
void options_set_entries(const char *text, struct options *options)
{
	options->view.entries = option_number("--entries", text, 0, INT_MAX) ?: SIZE_MAX;
}

const struct option_spec table_options[] = {
	{ "by", 0, "KEYS",
	  "Group rows by: name, cpu, class, queue, queuer, thread (tid), process (pid), comm, user, cgroup, container, pod, unit, host",
	  OPT_WORDS(add_group_key) },
	{ "sort", 's', "KEYS", "Sort by any columns, or by perf's sort keys",
	  OPT_WORDS(add_sort_key) },
	{ "fields", 0, "LIST",
	  "The columns to show; +LIST adds to the default ones, and `all' shows every column",
	  OPT_CALL(add_fields) },
	{ "entries", 'E', "N", "Show at most N rows; 0 shows all", OPT_CALL(options_set_entries) },
	{ "hist", 0, NULL, "Draw a histogram for each row", OPT_TRUE(view.histograms) },
	{ "with-summary", 'S', NULL, "Add the totals", OPT_TRUE(view.summary) },
	{ 0 },
};

void options_check_task_keys(const struct options *options, const char *command)
{
	if (options->view.by & ~(BY_TASK_KEYS | BY(NAME) | BY(HOST)))
		log_usage_error(
			"%s groups --by thread, process, comm, user, cgroup, container, pod, unit or host",
			command);
}

void options_check_fields(const struct options *options)
{
	const struct view *view = &options->view;

	if (view->fields.count && view->format->fixed_fields)
		log_usage_error("--format %s has fixed fields; --fields is for table and csv",
				view->format->name);
}

static void set_format(const char *name, struct options *options)
{
	const struct format *const *formats = formats_for(options->view.report);
	const char *names[MAX_FORMATS + 1] = { 0 };

	for (size_t i = 0; formats[i]; i++) {
		names[i] = formats[i]->name;
		if (strcmp(names[i], "folded") == 0 && strcasecmp(name, "collapsed") == 0)
			name = names[i];
	}
	options->view.format = formats[option_choice("format", name, names)];
}

static void set_json(const char *unused, struct options *options)
{
	set_format("json", options);
}

char *options_list_formats(enum report report)
{
	struct text_builder list;
	FILE *out = text_begin(&list);

	for (const struct format *const *at = formats_for(report); *at; at++) {
		fprintf(out, (*at)->extension ? "%s (%s)" : "%s", (*at)->name, (*at)->extension);
		fputs(at[1] ? ", " : "", out);
	}
	return text_end(&list);
}

/* With -o FILE.kwork, a report is printed only if a format is named, and goes to stdout. */
static void finish_output(struct options *options)
{
	struct view *view = &options->view;

	options->plain |= view->format || options->output;
	if (text_compare(options->output, "-") == 0)
		options->output = NULL;
	options->records = options->output && text_ends_with(options->output, ".kwork");
	options->prints = !options->records || view->format;
	if (options->records) {
		options->recorder.path = options->output;
		options->output = NULL;
	}
	view->format = view->format ?: extension_format(options->output ?: "", view->report);
}

const struct option_spec output_options[] = {
	{ "format", 0, "NAME", FORMAT_LIST_HELP, OPT_CALL(set_format) },
	{ "json", 0, NULL, "Short for --format json", OPT_CALL(set_json) },
	{ "output", 'o', "FILE",
	  "Write to FILE, in the format of its file extension; .kwork makes a recording",
	  OPT_TEXT(output) },
	{ .finish = finish_output },
};
