#include "cmd/compat/translate.h"

#include "cmd/list.h"
#include "util/mem.h"
#include "util/text.h"

#include <inttypes.h>
#include <unistd.h>

struct words translate_instead(const char *instead, const char *value)
{
	struct words words = words_split(instead);

	array_for_each(word, words.at, words.count) {
		char *before = *word, *mark = strchr(before, VALUE_MARK);

		if (!mark)
			continue;
		*word = mem_format("%.*s%s%s", (int)(mark - before), before, value ?: "VALUE",
				   mark + 1);
		free(before);
	}
	return words;
}

static void add_instead(struct words *line, const char *instead, const char *value)
{
	struct words words = translate_instead(instead, value);

	words_add_all(line, words.at);
	words_release(&words);
}

static void add_own_option(struct words *line, const struct argument *option)
{
	autofree char *word = mem_format("%s%s%s", option->name,
					 option->is_attached && option->name[1] == '-' ? "=" : "",
					 option->is_attached ? option->value : "");

	words_add(line, word);
	if (option->value && !option->is_attached)
		words_add(line, option->value);
}

static void add_option(struct words *line, const struct argument *option)
{
	const struct tool_option *row = option->foreign;

	if (!row || row->verdict == OPTION_NOTED)
		add_own_option(line, option);
	else if (row->instead && !row->is_count)
		add_instead(line, row->instead, option->value);
}

static void add_duration(struct words *line, const char *interval, const char *count)
{
	autofree char *text = NULL;
	uint64_t ns;

	if (time_parse(interval, &ns) || __builtin_mul_overflow(ns, strtoull(count, NULL, 10), &ns))
		return;
	text = ns % NS_PER_S ? mem_format("%" PRIu64 "ms", (uint64_t)(ns / NS_PER_MS))
			     : mem_format("%" PRIu64, (uint64_t)(ns / NS_PER_S));
	add_instead(line, "-T $", text);
}

/* As in BCC and vmstat, the numbers are an interval and a count of reports. */
static void add_numbers(struct words *line, const struct arguments *arguments,
			const struct command *command, const struct tool *tool)
{
	const struct argument *chosen = arguments_find(arguments, "interval");
	bool repeats = command != &command_timehist;
	const char *interval = NULL, *count = NULL;

	array_for_each(argument, arguments->at, arguments->count) {
		if (argument->foreign && argument->foreign->is_count)
			count = argument->value;
		else if (argument->is_number)
			*(interval || chosen ? &count : &interval) = argument->value;
	}
	if (!interval && !count)
		return;
	if (!count && tool && tool->number)
		add_instead(line, tool->number, interval);
	else if (!chosen && (repeats || !count))
		add_instead(line, repeats ? "-I $" : "-T $", interval ?: "1");
	if (count)
		add_duration(line, chosen ? chosen->value : interval ?: "1", count);
}

bool translate_may_write(const struct arguments *arguments, const struct command *command)
{
	return command == &command_record && !arguments_find(arguments, "output");
}

static void add_rest(struct words *line, const struct arguments *arguments)
{
	char *const *rest = arguments->rest;

	if (arguments->stop == STOP_OPERAND)
		words_add(line, "--");
	if (arguments->stop == STOP_OPERAND && arguments->operand == OPERAND_PROGRAM_OFF_PATH)
		add_instead(line, "./$", *rest++);
	words_add_all(line, rest);
}

void translate_arguments(struct words *line, const struct arguments *arguments,
			 const struct command *command, const struct tool *tool)
{
	bool may_write = translate_may_write(arguments, command);

	array_for_each(argument, arguments->at, arguments->count) {
		if (argument->name)
			add_option(line, argument);
		else if (!argument->is_number)
			add_instead(line,
				    may_write && access(argument->value, F_OK) ? "-o $" : "-i $",
				    argument->value);
	}
	add_numbers(line, arguments, command, tool);
	add_rest(line, arguments);
}

const struct command *translate_command(const char *defaults)
{
	autofree char *name = mem_format("%.*s", (int)strcspn(defaults, " "), defaults);

	return command_find(name);
}

static bool asks_to_measure(const struct arguments *arguments)
{
	return arguments_find(arguments, "duration") || arguments_find(arguments, "freq") ||
	       arguments_find(arguments, "event") || text_compare(*arguments->rest, "--") == 0;
}

void translate_defaults(struct words *line, const char *defaults, char *const *arguments)
{
	const struct dialect own = { .command = translate_command(defaults) };
	struct words words = words_split(defaults);
	struct arguments options = arguments_scan(&own, words.at + 1);
	struct arguments given = arguments_scan(&own, arguments);

	words_add(line, own.command->name);
	array_for_each(option, options.at, options.count) {
		bool is_input = strcmp(option->spec->name, "input") == 0;

		if (is_input)
			option->value = operand_default_file() ?: option->value;
		if (!arguments_find(&given, option->spec->name) &&
		    !(is_input && asks_to_measure(&given)))
			add_own_option(line, option);
	}
	arguments_release(&given);
	arguments_release(&options);
	words_release(&words);
}
