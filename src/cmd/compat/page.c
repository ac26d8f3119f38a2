/* Prints the tables of tools and their options in Markdown. */
#include "cmd/compat/compat.h"
#include "cmd/compat/translate.h"
#include "util/mem.h"
#include "util/text.h"

static void print_tools(FILE *out)
{
	fputs("## Commands\n\n| Instead of | Type |\n|---|---|\n", out);
	for (const struct tool *tool = tools; tool->name; tool++) {
		if (tool->line)
			fprintf(out, "| `%s` | `kwork %s` |\n", tool->name, tool->line);
		else
			fprintf(out, "| `%s` | None: %s |\n", tool->name, tool->why);
	}
}

static void print_owners(FILE *out, const struct tool_option *row)
{
	const char *separator = "";

	for (const struct tool *tool = tools; tool->name; tool++) {
		if (row->tools & tool_bit(tool)) {
			fprintf(out, "%s%s", separator, tool->name);
			separator = ", ";
		}
	}
}

static void print_names(FILE *out, const struct tool_option *row)
{
	struct words names = words_split(row->names);

	for (size_t i = 0; i < names.count; i++) {
		char *example = names.at[i];
		const char *name = strsep(&example, "=");

		fprintf(out, "%s`%s%s%s`", i ? " " : "", name, example && *example ? " " : "",
			example ?: "");
	}
	words_release(&names);
}

static void print_instead(FILE *out, const struct tool_option *row)
{
	const char *example = strchrnul(row->names, '=');
	autofree char *value = NULL, *text = NULL;
	struct words words;

	example += *example == '=';
	value = mem_format("%.*s", (int)strcspn(example, " "), example);
	words = translate_instead(row->instead ?: row->line, value);
	text = words_quote(&words);
	fprintf(out, "`%s%s`", row->line ? "kwork " : "", text);
	words_release(&words);
}

static bool is_of_perf(const struct tool_option *row)
{
	return text_starts_with(tools[__builtin_ctz(row->tools)].name, PERF_PREFIX);
}

static void print_options(FILE *out, bool of_perf)
{
	static const char *const verdicts[] = { [OPTION_REFUSED] = "None",
						[OPTION_IGNORED] = "Ignored",
						[OPTION_OURS] = "kwork's own",
						[OPTION_NOTED] = "kwork's own" };

	fprintf(out, "\n## Options of %s\n\n| Of | Instead of | Type |\n|---|---|---|\n",
		of_perf ? "perf" : "BCC and top");
	for (const struct tool_option *row = tool_options; row->names; row++) {
		if (is_of_perf(row) != of_perf)
			continue;
		fputs("| ", out);
		print_owners(out, row);
		fputs(" | ", out);
		print_names(out, row);
		fputs(" | ", out);
		if (row->instead || row->line)
			print_instead(out, row);
		else
			fputs(verdicts[row->verdict], out);
		fprintf(out, "%s%s |\n", row->why ? ": " : "", row->why ?: "");
	}
}

void compat_print_tables(FILE *out)
{
	print_tools(out);
	print_options(out, true);
	print_options(out, false);
}
