#include "cmd/compat/arguments.h"

#include "cmd/compat/words.h"
#include "util/mem.h"
#include "util/text.h"

#include <ctype.h>
#include <fnmatch.h>

struct scanner {
	const struct dialect *dialect;
	struct arguments found; /* its `rest` is the next word */
};

/* Returns what follows `name` in the row's names, or NULL if it is not among them. */
static const char *find_name(const struct tool_option *row, const char *name)
{
	for (const char *at = row->names; at; at = strchr(at, ' ')) {
		at += *at == ' ';
		if (text_is(name, at, strcspn(at, " =")))
			return at + strlen(name);
	}
	return NULL;
}

/* "-5", "-10s," and "-bash" can be values. */
static bool looks_like_option(const char *word)
{
	return word[0] == '-' && (word[1] == '-' || (isalpha((unsigned char)word[1]) && !word[2]));
}

/* Whether the value, which is NULL at the end of the line, cannot be meant for kwork's option. */
static bool lacks_value(const struct argument *option, const char *value)
{
	const struct option_spec *spec = option->spec;

	if (!spec->argument || spec->default_argument)
		return false;
	if (!value || (!option->is_attached && looks_like_option(value)))
		return true;
	if (spec->action != ACTION_TIME || isdigit((unsigned char)*value) || *value == '.')
		return false;
	return option->is_attached ? option->name[1] != '-'
				   : operand_classify(value) == OPERAND_PROGRAM;
}

const struct argument *arguments_find_valueless(const struct arguments *arguments)
{
	array_for_each(option, arguments->at, arguments->count) {
		if (option->spec && !option->foreign && option->value && !option->is_attached &&
		    looks_like_option(option->value))
			return option;
	}
	return NULL;
}

static bool row_fits(const struct dialect *dialect, const struct tool_option *row,
		     const struct argument *option, const char *value)
{
	const char *after_name = find_name(row, option->name);

	if (!after_name || row->verdict == OPTION_OURS ||
	    !(row->tools & (row->needs_name ? dialect->named : dialect->tools)))
		return false;
	if (row->value)
		return !fnmatch(row->value, value ?: "", FNM_EXTMATCH);
	if (!option->spec || dialect->tools_win || row->needs_name || row->unless)
		return true;
	if (*after_name != '=')
		return lacks_value(option, value);
	return !option->spec->argument && value && *value != '-' &&
	       operand_classify(value) == OPERAND_UNKNOWN;
}

/* Another tool's whole name wins over an abbreviation of kwork's. */
static bool identify(const struct dialect *dialect, struct argument *option, const char *value)
{
	const struct tool_option *row = tool_options;

	option->spec = option_find(dialect->command->groups, option->name, false);
	while (row->names && !row_fits(dialect, row, option, value))
		row++;
	option->foreign = row->names ? row : NULL;
	if (!option->spec && !option->foreign)
		option->spec = option_find(dialect->command->groups, option->name, true);
	return option->spec || option->foreign;
}

static bool takes_value(const struct argument *option)
{
	return option->foreign ? *find_name(option->foreign, option->name) == '='
			       : option->spec->argument != NULL;
}

/* An optional value yields to a file or a program: -g make. */
static bool takes_next_word(const struct argument *option, const char *next)
{
	const struct option_spec *spec = option->spec;
	enum operand operand;

	if (!next || !takes_value(option))
		return false;
	if (option->foreign)
		return !looks_like_option(next);
	if (!spec->default_argument || (spec->is_keyword && spec->is_keyword(next)))
		return true;
	operand = operand_classify(next);
	return *next != '-' && (operand == OPERAND_UNKNOWN || operand == OPERAND_NUMBER);
}

/*
 * Takes ownership of `name`. `attached` is the rest of the word, or NULL. Returns NULL if the
 * option is unknown, or lacks its value.
 */
static const struct argument *add_option(struct scanner *scanner, char *name, const char *attached)
{
	struct arguments *found = &scanner->found;
	struct argument *option = array_push(found->at, found->count);

	*option = (struct argument){ .name = name, .is_attached = attached };
	if (!identify(scanner->dialect, option, attached ?: *found->rest))
		return NULL;
	option->is_attached = attached && (name[1] == '-' || takes_value(option));
	if (option->is_attached)
		option->value = attached;
	else if (!attached && takes_next_word(option, *found->rest))
		option->value = *found->rest++;
	if (!option->foreign && !option->value && takes_value(option) &&
	    !option->spec->default_argument)
		return NULL;
	return option;
}

static bool add_long_option(struct scanner *scanner, const char *word)
{
	const char *equals = strchrnul(word, '=');

	return add_option(scanner, mem_format("%.*s", (int)(equals - word), word),
			  *equals ? equals + 1 : NULL);
}

static bool add_short_options(struct scanner *scanner, const char *word)
{
	const struct argument *option;

	do {
		word++;
		option = add_option(scanner, mem_format("-%c", *word), word[1] ? word + 1 : NULL);
	} while (option && !option->value && word[1]);
	return option;
}

static void truncate_to(struct arguments *arguments, size_t count)
{
	while (arguments->count > count)
		free(arguments->at[--arguments->count].name);
}

static enum scan_stop add_options(struct scanner *scanner)
{
	struct arguments *found = &scanner->found;
	char *const *word = found->rest++;
	size_t count = found->count;

	if ((*word)[1] == '-' ? add_long_option(scanner, *word) : add_short_options(scanner, *word))
		return STOP_END;
	truncate_to(found, count);
	found->rest = word;
	return STOP_UNKNOWN_OPTION;
}

static enum scan_stop add_operand(struct scanner *scanner)
{
	const struct options *defaults = &scanner->dialect->command->defaults;
	struct arguments *found = &scanner->found;

	if (defaults->takes_no_command)
		return STOP_UNKNOWN_OPTION;
	found->operand = defaults->view.report == REPORT_DIFF ? OPERAND_FILE
							      : operand_classify(*found->rest);
	if (found->operand != OPERAND_FILE && found->operand != OPERAND_NUMBER)
		return STOP_OPERAND;
	*array_push(found->at, found->count) =
		(struct argument){ .value = *found->rest++,
				   .is_number = found->operand == OPERAND_NUMBER };
	return STOP_END;
}

static const char *long_name_of(const struct argument *argument)
{
	if (!argument->name)
		return argument->is_number ? "" : "input";
	return argument->foreign ? "" : argument->spec->name;
}

const struct argument *arguments_find(const struct arguments *arguments, const char *long_name)
{
	const struct argument *last = NULL;

	array_for_each(argument, arguments->at, arguments->count)
		last = strcmp(long_name_of(argument), long_name) == 0 ? argument : last;
	return last;
}

static void apply_unless(struct arguments *arguments)
{
	array_for_each(option, arguments->at, arguments->count) {
		array_for_each(other, arguments->at, arguments->count) {
			if (option->spec && option->foreign &&
			    words_contain(option->foreign->unless, long_name_of(other)))
				option->foreign = NULL;
		}
	}
}

struct arguments arguments_scan(const struct dialect *dialect, char *const *words)
{
	struct scanner scanner = { dialect, { .rest = words } };
	struct arguments *found = &scanner.found;

	while (found->stop == STOP_END && *found->rest && strcmp(*found->rest, "--") != 0) {
		const char *word = *found->rest;

		found->stop =
			word[0] == '-' && word[1] ? add_options(&scanner) : add_operand(&scanner);
	}
	if (!dialect->tools_win)
		apply_unless(found);
	return *found;
}

void arguments_release(struct arguments *arguments)
{
	truncate_to(arguments, 0);
	free(arguments->at);
}
