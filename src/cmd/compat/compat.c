#include "cmd/compat/compat.h"

#include "cmd/compat/refusal.h"
#include "cmd/compat/translate.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <unistd.h>

static struct dialect dialect_of(const struct command *command)
{
	struct dialect dialect = { .command = command };

	for (const struct tool *tool = tools; tool->name; tool++) {
		if (!words_contain(tool->commands, command->name))
			continue;
		dialect.tools |= tool_bit(tool);
		dialect.named |= text_compare(tool->twin, command->name) == 0 ? tool_bit(tool) : 0;
	}
	return dialect;
}

static struct dialect dialect_of_tool(const struct tool *tool, bool tool_wins)
{
	return (struct dialect){ translate_command(tool->line), tool_bit(tool), tool_bit(tool),
				 tool_wins };
}

/* Whether the tool's table has an option that neither the command nor its other tools have. */
static bool has_option_of(const struct tool *tool, struct dialect dialect, char *const *words)
{
	unsigned int others = dialect.tools;
	struct arguments arguments;
	bool found = false;

	dialect.tools |= tool_bit(tool);
	dialect.named |= tool_bit(tool);
	arguments = arguments_scan(&dialect, words);
	array_for_each(option, arguments.at, arguments.count)
		found |= option->foreign && !(option->foreign->tools & others);
	arguments_release(&arguments);
	return found;
}

static bool starts_with_option(const struct dialect *dialect, char *const *words)
{
	struct arguments arguments = arguments_scan(dialect, words);

	arguments_release(&arguments);
	return arguments.rest > words;
}

/* `kwork top` is not `perf top`: exits if the words are for such a tool. */
static void check_twin(const struct tool *tool, const struct dialect *own,
		       const struct arguments *as_own, char *const *words)
{
	struct dialect dialect = dialect_of_tool(tool, false);
	struct arguments arguments;

	if (dialect.command == own->command)
		return;
	if ((as_own->stop == STOP_UNKNOWN_OPTION && starts_with_option(&dialect, as_own->rest)) ||
	    has_option_of(tool, *own, words)) {
		arguments = arguments_scan(&dialect, words);
		refusal_redirect(tool, &dialect, &arguments);
	}
}

/* perf report reads a file by default, whereas kwork report measures. */
static void mention_default_file(const struct arguments *arguments)
{
	const char *path = operand_default_file();

	if (path && !*arguments->rest && !arguments_find(arguments, "input") &&
	    !arguments_find(arguments, "duration") && !arguments_find(arguments, "interval") &&
	    !arguments_find(arguments, "use-bpf") && isatty(STDERR_FILENO))
		log_note("This measures the running system; `kwork %s' reads that file.", path);
}

struct words compat_arguments(const struct command *command, char *const *words)
{
	const struct dialect dialect = dialect_of(command);
	struct arguments arguments = arguments_scan(&dialect, words);
	autofree char *name = mem_format("kwork %s", command->name); /* for argp's messages */
	struct words argv = { 0 };

	for (const struct tool *tool = tools; tool->name; tool++) {
		if (text_compare(tool->twin, command->name) == 0)
			check_twin(tool, &dialect, &arguments, words);
	}
	refusal_check(&dialect, &arguments);
	if (command == &command_report)
		mention_default_file(&arguments);
	words_add(&argv, name);
	translate_arguments(&argv, &arguments, command, NULL);
	arguments_release(&arguments);
	return argv;
}

/* Returns how many of the words spell the tool's name, or 0. */
static size_t match_name(const struct tool *tool, char *const *words)
{
	struct words name = words_split(
		tool->name + (text_starts_with(tool->name, PERF_PREFIX) ? strlen(PERF_PREFIX) : 0));
	size_t count = 0;

	while (count < name.count && text_compare(name.at[count], words[count]) == 0)
		count++;
	count = count == name.count ? count : 0;
	words_release(&name);
	return count;
}

void compat_check_tool(char *const *words)
{
	const struct tool *found = NULL;
	struct arguments arguments;
	struct dialect dialect;
	size_t length = 0;

	for (const struct tool *tool = tools; tool->name; tool++) {
		found = match_name(tool, words) > length ? tool : found;
		length = MAX(length, match_name(tool, words));
	}
	if (!found)
		return;
	if (!found->line)
		log_usage_error("%s has no equivalent: %s", found->name, found->why);
	dialect = dialect_of_tool(found, true);
	arguments = arguments_scan(&dialect, words + length);
	refusal_redirect(found, &dialect, &arguments);
}
