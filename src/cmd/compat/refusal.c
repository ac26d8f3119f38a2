#include "cmd/compat/refusal.h"

#include "cmd/compat/translate.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

/* The clauses of a message. */
struct reasons {
	struct text_builder text;
	size_t count;
};

static printf_like(2) void add_reason(struct reasons *reasons, const char *format, ...)
{
	autofree char *clause = NULL;
	va_list args;

	va_start(args, format);
	clause = mem_vformat(format, args);
	va_end(args);
	if (reasons->count++)
		fprintf(reasons->text.file, ". %s", clause);
	else
		fputs(clause, text_begin(&reasons->text));
}

/* The first tool of the row, and one whose name was typed if there is any. */
static const char *owner_of(const struct tool_option *row, const struct dialect *dialect)
{
	return tools[__builtin_ctz(row->tools & dialect->named ?: row->tools & dialect->tools)]
		.name;
}

/* Returns "is left out" or "is `...' here", which the caller frees. */
static char *fate_of(const struct argument *option)
{
	const struct tool_option *row = option->foreign;
	autofree char *text = NULL;
	struct words words;

	if (row->is_count)
		return mem_strdup("counts reports, and -T says how long they take");
	if (!row->instead && !row->line)
		return mem_strdup("is left out");
	words = translate_instead(row->instead ?: row->line, option->value);
	text = words_quote(&words);
	words_release(&words);
	return mem_format("is `%s' here", text);
}

static void explain_option(struct reasons *reasons, const struct dialect *dialect,
			   const struct argument *option)
{
	const struct tool_option *row = option->foreign;
	autofree char *fate = fate_of(option);

	add_reason(reasons, "%s of %s %s%s%s", option->name, owner_of(row, dialect), fate,
		   row->why ? ": " : "", row->why ?: "");
	if (option->spec && option->spec->argument && !option->value && !dialect->tools_win)
		add_reason(reasons, "kwork's own %s takes %s", option->name,
			   option->spec->argument);
}

static void explain_arguments(struct reasons *reasons, const struct dialect *dialect,
			      const struct arguments *arguments)
{
	bool has_number = false;

	array_for_each(argument, arguments->at, arguments->count) {
		if (argument->foreign && argument->foreign->verdict == OPTION_REFUSED)
			explain_option(reasons, dialect, argument);
		else if (argument->is_number && !has_number && !dialect->tools_win)
			add_reason(
				reasons,
				"'%s' needs an option: -T is how long, -I how often, -p a process",
				argument->value);
		else if (!argument->name && !argument->is_number &&
			 translate_may_write(arguments, dialect->command))
			add_reason(reasons, "'%s' needs an option: -o writes it, -i reads it",
				   argument->value);
		has_number |= argument->is_number;
	}
}

/*
 * Whether a program's name may be that of a running process: `top nginx`, `profile nginx -T 5`.
 * profile and record run a lone name, as perf record does, and -j is more likely make's.
 */
static bool may_name_process(const struct command *command, char *const *words)
{
	const struct option_spec *next = option_find(command->groups, words[1] ?: "", false);

	if (strchr(words[0], '/'))
		return false;
	if (next && next->action == ACTION_TIME && words[2] &&
	    operand_classify(words[2]) == OPERAND_NUMBER)
		return true;
	return command != &command_profile && command != &command_record && (!words[1] || next) &&
	       text_compare(words[1], "-j") != 0;
}

static void explain_operand(struct reasons *reasons, const struct command *command,
			    const struct arguments *arguments)
{
	const char *word = *arguments->rest;

	if (arguments->operand == OPERAND_UNKNOWN && strchr(word, '/'))
		log_usage_error("'%s' is neither a file to read nor a program", word);
	else if (arguments->operand == OPERAND_UNKNOWN)
		log_usage_error(
			"'%s' is neither a file to read nor a program in PATH; -p picks a running process",
			word);
	else if (arguments->operand == OPERAND_FILE_OR_PROGRAM)
		add_reason(reasons, "'%s' may be a file to read, with -i, or a program to run",
			   word);
	else if (arguments->operand == OPERAND_PROGRAM_OFF_PATH)
		add_reason(reasons, "'%s' is not in PATH", word);
	else if (may_name_process(command, arguments->rest))
		add_reason(reasons, "'%s' may be a running process, for -p, or a program to run",
			   word);
}

static const struct tool *tool_with_numbers(const struct dialect *dialect)
{
	for (const struct tool *tool = tools; tool->name; tool++) {
		if ((dialect->named & tool_bit(tool)) && tool->number)
			return tool;
	}
	return NULL;
}

/* log_line() would cut a long line short, and this one is for pasting. */
static _Noreturn void refuse(struct reasons *reasons, const char *defaults,
			     const struct dialect *dialect, const struct arguments *arguments)
{
	struct words translated = { 0 }, line = { 0 };
	char *text = text_end(&reasons->text), *escaped;

	log_error("%s. Type:", text);
	free(text);
	words_add(&translated, "kwork");
	translate_arguments(&translated, arguments, translate_command(defaults),
			    tool_with_numbers(dialect));
	words_add(&line, "kwork");
	translate_defaults(&line, defaults, translated.at + 1);
	words_add_all(&line, translated.at + 1);
	text = words_quote(&line);
	escaped = text_escape(text);
	fprintf(stderr, "  %s\n", escaped);
	free(escaped);
	free(text);
	words_release(&line);
	words_release(&translated);
	exit(EXIT_USAGE);
}

static void explain(struct reasons *reasons, const struct dialect *dialect,
		    const struct arguments *arguments)
{
	explain_arguments(reasons, dialect, arguments);
	if (arguments->stop == STOP_OPERAND)
		explain_operand(reasons, dialect->command, arguments);
}

void refusal_check(const struct dialect *dialect, const struct arguments *arguments)
{
	const struct argument *valueless = arguments_find_valueless(arguments);
	struct reasons reasons = { 0 };

	explain(&reasons, dialect, arguments);
	/* The words after such an option are out of step, so a line made of them would be wrong. */
	if (reasons.count && valueless) {
		free(text_end(&reasons.text));
		log_usage_error("%s needs a value, and '%s' is another option", valueless->name,
				valueless->value);
	}
	if (reasons.count)
		refuse(&reasons, dialect->command->name, dialect, arguments);
	array_for_each(option, arguments->at, arguments->count) {
		if (option->foreign && option->foreign->verdict == OPTION_NOTED)
			log_note("%s is not the option of %s: %s.", option->name,
				 owner_of(option->foreign, dialect), option->foreign->why);
	}
}

void refusal_redirect(const struct tool *tool, const struct dialect *dialect,
		      const struct arguments *arguments)
{
	static char *const nothing[] = { NULL };
	struct arguments known = *arguments;
	const char *defaults = tool->line;
	struct reasons reasons = { 0 };

	array_for_each(option, known.at, known.count) {
		if (option->foreign && option->foreign->line)
			defaults = option->foreign->line;
	}
	add_reason(&reasons, "`kwork %s' does the work of %s", translate_command(defaults)->name,
		   tool->name);
	if (known.stop == STOP_UNKNOWN_OPTION ||
	    (known.stop == STOP_OPERAND && known.operand == OPERAND_UNKNOWN)) {
		add_reason(&reasons, "It does not take '%s', so the line ends there", *known.rest);
		known.stop = STOP_END;
		known.rest = nothing;
	}
	explain(&reasons, dialect, &known);
	refuse(&reasons, defaults, dialect, &known);
}
