#include "cmd/options/parser.h"

#include "cmd/options/options.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <argp.h>
#include <assert.h>
#include <ctype.h>
#include <string.h>

#define MAX_GROUPS 24
#define MAX_SPECS 32 /* in a set */
#define FIRST_LONG_KEY 0x100
#define MAX_SIZE_BYTES 1e18

/* An option set in argp's form. It is the input of that parser. */
struct binding {
	struct options *options;
	const struct option_spec *set;
	struct argp_option table[MAX_SPECS + 1];
	struct argp argp;
};

uint64_t option_time(const char *option, const char *text, uint64_t min_ns)
{
	uint64_t ns;
	int err = time_parse(text, &ns);

	if (err == -ERANGE)
		log_usage_error("%s: '%s' is too long; the maximum is 100 years", option, text);
	if (err)
		log_usage_error("%s: '%s' is not a time; write it like 5, 1.5s, 200ms or 2m",
				option, text);
	if (ns < min_ns)
		log_usage_error("%s: '%s' is too short; the minimum is %s", option, text,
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

/* A bare number is in MiB, like the other sizes, and a bare letter is binary, as in du. */
static double bytes_per_unit(const char *unit)
{
	static const struct {
		const char *name;
		double bytes;
	} units[] = { { "", 1 << 20 },	  { "kB", 1e3 },     { "MB", 1e6 },    { "GB", 1e9 },
		      { "K", 1 << 10 },	  { "M", 1 << 20 },  { "G", 1 << 30 }, { "KiB", 1 << 10 },
		      { "MiB", 1 << 20 }, { "GiB", 1 << 30 } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(unit, units[i].name) == 0)
			return units[i].bytes;
	}
	return 0;
}

uint64_t option_size(const char *option, const char *text, uint64_t min_bytes)
{
	char *unit;
	double bytes = strtod(text, &unit);

	bytes *= bytes_per_unit(unit);
	if (!(bytes >= (double)min_bytes && bytes <= MAX_SIZE_BYTES))
		log_usage_error(
			"%s: '%s' is not a size of at least %gkB; write it like 512MB or 2GiB",
			option, text, (double)min_bytes / 1e3);
	return (uint64_t)bytes;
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

void option_words(const char *option, const char *list, option_handler each,
		  struct options *options)
{
	autofree char *copy = mem_strdup(list);
	char *rest;
	const char *word = strtok_r(copy, ", ", &rest);

	if (!word)
		log_usage_error("%s: the list is empty", option);
	for (; word; word = strtok_r(NULL, ", ", &rest))
		each(word, options);
}

static void apply(const struct option_spec *spec, const char *text, struct options *options)
{
	autofree char *name = mem_format("--%s", spec->name);
	void *member = (char *)options + spec->offset;

	if (spec->action == ACTION_ALIAS)
		apply(spec - 1, text, options);
	else if (spec->action == ACTION_TRUE)
		*(bool *)member = true;
	else if (spec->action == ACTION_INT)
		*(int *)member = spec->value;
	else if (spec->action == ACTION_BITS)
		*(unsigned int *)member |= spec->value;
	else if (spec->action == ACTION_TEXT)
		*(const char **)member = text;
	else if (spec->action == ACTION_U32)
		*(uint32_t *)member = option_number(name, text, spec->min, spec->max);
	else if (spec->action == ACTION_U64)
		*(uint64_t *)member = option_number(name, text, spec->min, spec->max);
	else if (spec->action == ACTION_TIME)
		*(uint64_t *)member = option_time(name, text, spec->min);
	else if (spec->action == ACTION_IDS && ids_parse(member, text))
		log_usage_error("%s: '%s' is not a list of numbers; write it like 1,4-7", name,
				text);
	else if (spec->action == ACTION_CALL)
		spec->handler(text, options);
	else if (spec->action == ACTION_WORDS)
		option_words(name, text, spec->handler, options);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	const struct binding *binding = state->input;
	const char *next = state->next < state->argc ? state->argv[state->next] : "-";
	const struct option_spec *spec = binding->set;

	while (spec->name && binding->table[spec - binding->set].key != key)
		spec++;
	if (key == ARGP_KEY_END && spec->finish)
		spec->finish(binding->options);
	if (!spec->name)
		return ARGP_ERR_UNKNOWN;
	/* argp itself takes an optional argument only if it is attached to the option. */
	if (spec->default_argument && !arg)
		apply(spec, *next == '-' ? spec->default_argument : state->argv[state->next++],
		      binding->options);
	else
		apply(spec, arg, binding->options);
	return 0;
}

/* The input is the array of bindings: this parser's own, and then its children's. */
static error_t parse_root(int key, char *arg, struct argp_state *state)
{
	struct binding *bindings = state->input;
	struct options *options = bindings->options;

	for (int i = 0; key == ARGP_KEY_INIT && bindings[i + 1].set; i++)
		state->child_inputs[i] = &bindings[i + 1];
	if (key != ARGP_KEY_ARG)
		return parse_option(key, arg, state);
	if (options->takes_no_command)
		log_usage_error("unexpected '%s'; this command takes only options", arg);
	if (options->view.report == REPORT_DIFF) {
		options_add_input(arg, options);
	} else if (state->quoted) {
		options->workload = &state->argv[state->next - 1];
		options->live.command = *options->workload;
		/* Recordings get shared, and the workload's arguments may hold secrets. */
		options->recorder.nr_arguments = state->next;
		state->next = state->argc;
	} else {
		log_usage_error(
			"unexpected '%s'; a time goes after -T, a file after -i, and a command after --",
			arg);
	}
	return 0;
}

static error_t parse_short_help(int key, char *arg, struct argp_state *state)
{
	if (key == 'h')
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	return ARGP_ERR_UNKNOWN;
}

const struct argp short_help_argp = {
	.options = (const struct argp_option[]){ { NULL, 'h', NULL, 0, "Short for --help", -1 },
						 { 0 } },
	.parser = parse_short_help,
};

static char *expand_help(int key, const char *text, void *input)
{
	const struct binding *binding = input;

	if (!binding || text_compare(text, FORMAT_LIST_HELP))
		return (char *)text;
	return options_list_formats(binding->options->view.report);
}

static void bind_set(struct binding *binding, const struct option_spec *set,
		     struct options *options)
{
	*binding = (struct binding){ .options = options, .set = set };
	binding->argp = (struct argp){ binding->table, parse_option, .help_filter = expand_help };
	for (int i = 0; set[i].name; i++) {
		const struct option_spec *spec = &set[i];
		int flags = (spec->action == ACTION_ALIAS ? OPTION_ALIAS : 0) |
			    (spec->default_argument ? OPTION_ARG_OPTIONAL : 0);

		assert(i < MAX_SPECS);
		binding->table[i] = (struct argp_option){ *spec->name ? spec->name : NULL,
							  spec->letter ?: FIRST_LONG_KEY + i,
							  spec->argument,
							  flags,
							  spec->help,
							  set == common_options ? -1 : 0 };
	}
}

void options_parse(struct options *options, const struct option_group *groups, const char *doc,
		   int argc, char **argv)
{
	struct binding bindings[1 + MAX_GROUPS + 1] = { 0 };
	struct argp_child children[MAX_GROUPS + 2] = { 0 };
	int count = 0;
	struct argp *root = &bindings->argp;

	bind_set(bindings, common_options, options);
	for (; groups[count].set; count++) {
		struct binding *binding = &bindings[count + 1];

		assert(count < MAX_GROUPS);
		bind_set(binding, groups[count].set, options);
		children[count] =
			(struct argp_child){ &binding->argp, 0, groups[count].heading, count + 1 };
	}
	children[count].argp = &short_help_argp;
	root->parser = parse_root;
	root->children = children;
	root->doc = doc;
	if (!options->takes_no_command)
		root->args_doc = options->view.report == REPORT_DIFF
					 ? "BEFORE [AFTER]"
					 : "[FILE... | [--] CMD [ARG...]]";
	options->recorder.arguments = argv;
	options->recorder.nr_arguments = argc;
	options->query.filter = options->view.filter = &options->filter;
	argp_parse(root, argc, argv, ARGP_IN_ORDER, NULL, bindings);
}
