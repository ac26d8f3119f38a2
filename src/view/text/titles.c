#include "view/text/titles.h"

#include "data/blame/blame.h"
#include "data/tasks/tasks.h"
#include "util/hash.h"
#include "util/text.h"

#define MAX_TITLE_BYTES 64
#define MAX_PATH_BYTES 32
#define PROGRAM_WORDS 3 /* a script follows its interpreter, and perhaps an option */

/* How many of the distinct command lines of one name have a word. */
struct word_count {
	UT_hash_handle hh;
	size_t lines;
	const char *last_line;
	char text[];
};

struct namesakes {
	struct word_count *words;
	size_t lines;
};

#define for_each_word(word, copy, rest)                                                            \
	for (const char *(word) = strtok_r(copy, " ", &(rest)); (word);                            \
	     (word) = strtok_r(NULL, " ", &(rest)))

static void count_words(struct namesakes *namesakes, const char *cmdline)
{
	autofree char *copy = mem_strdup(cmdline);
	char *rest;

	namesakes->lines++;
	for_each_word(word, copy, rest)
	{
		struct word_count *count = hash_get_str(namesakes->words, text, word);

		count->lines += count->last_line != cmdline;
		count->last_line = cmdline;
	}
}

/* Returns where the command line goes on after the task's name, or NULL if it lacks the name. */
static const char *after_name(const char *cmdline, const char *name)
{
	for (int i = 0; i < PROGRAM_WORDS && *cmdline; i++) {
		size_t length = strcspn(cmdline, " ");
		const char *slash = memrchr(cmdline, '/', length),
			   *file = slash ? slash + 1 : cmdline;

		if (text_starts_with(file, name))
			return file + strlen(name);
		cmdline += length + (cmdline[length] == ' ');
	}
	return NULL;
}

/* A compiler's input is what tells it apart, and not these values. */
static bool takes_dull_value(const char *option)
{
	static const char *const options[] = { "-o",
					       "-M[DFQT]",
					       "-MMD",
					       "-dump*",
					       "-[DIL]",
					       "-i[nmpqs]*",
					       "-main-file-name",
					       "-dependency-file",
					       NULL };

	return text_matches_any(option, options);
}

/* The words that some namesake lacks. `only_operands` leaves out options. To be freed. */
static char *own_words(const struct namesakes *namesakes, const char *cmdline, bool only_operands)
{
	autofree char *copy = mem_strdup(cmdline);
	struct names shown = { 0 };
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	const char *before = "";
	char *rest;

	for_each_word(word, copy, rest)
	{
		const struct word_count *count = hash_find_str(namesakes->words, word);
		bool is_operand = *word != '-' && !takes_dull_value(before) && !strstr(word, "...");
		const char *file = *word != '-' && *basename(word) ? basename(word) : word;

		before = word;
		if ((count && count->lines == namesakes->lines) || (only_operands && !is_operand) ||
		    names_has(&shown, file))
			continue;
		fprintf(out, " %s", strlen(word) > MAX_PATH_BYTES ? file : word);
		names_add(&shown, file);
	}
	names_free(&shown);
	return text_end(&builder);
}

/* A short command line is shown whole. To be freed. */
static char *title_of(const struct namesakes *namesakes, const struct row *row)
{
	const char *cmdline = row->task.cmdline, *rest = after_name(cmdline, row->name);
	const char *arguments = strchrnul(rest ?: cmdline, ' ');
	autofree char *operands = NULL, *words = NULL, *title = NULL;

	if (rest && strlen(row->name) + strlen(rest) <= MAX_TITLE_BYTES)
		return mem_format("%s%s", row->name, rest);
	operands = own_words(namesakes, rest ? arguments : cmdline, true);
	words = own_words(namesakes, rest ? arguments : cmdline, false);
	title = mem_format("%s%s", row->name, *operands ? operands : words);
	return mem_format("%.*s%s", text_prefix(title, MAX_TITLE_BYTES), title,
			  strlen(title) > MAX_TITLE_BYTES ? "..." : "");
}

/* The rows have one name, and are sorted by command line. */
static void set_titles(struct row **rows, size_t count, struct names *names)
{
	struct namesakes namesakes = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!i || strcmp(rows[i]->task.cmdline, rows[i - 1]->task.cmdline) != 0)
			count_words(&namesakes, rows[i]->task.cmdline);
	}
	for (size_t i = 0; namesakes.lines > 1 && i < count; i++) {
		autofree char *title = title_of(&namesakes, rows[i]);

		rows[i]->title = names_add(names, title);
	}
	hash_free(namesakes.words, free);
}

static int by_name_then_cmdline(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	return strcmp(a->name, b->name) ?: strcmp(a->task.cmdline, b->task.cmdline);
}

/* The rows that have a name and a command line. To be freed. */
static struct row **list_rows(struct snapshot *snapshot, size_t *count)
{
	autofree struct row **blamed = snapshot->blame ? blame_list_rows(snapshot->blame) : NULL;
	struct row **rows = NULL;

	for_each_row(row, snapshot_tasks(snapshot)) {
		if (row->name && row->task.cmdline)
			*array_push(rows, *count) = row;
	}
	for (size_t i = 0; blamed && i < snapshot->blame->nr_rows; i++) {
		if (blamed[i]->name && blamed[i]->task.cmdline)
			*array_push(rows, *count) = blamed[i];
	}
	return rows;
}

void titles_set_rows(struct row **rows, size_t count, struct names *names)
{
	mem_sort(rows, count, sizeof(struct row *), by_name_then_cmdline);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && strcmp(rows[end]->name, rows[first]->name) == 0)
			end++;
		set_titles(rows + first, end - first, names);
	}
}

void titles_set(struct snapshot *snapshot)
{
	size_t count = 0;
	autofree struct row **rows = list_rows(snapshot, &count);

	titles_set_rows(rows, count, &snapshot->names);
}
