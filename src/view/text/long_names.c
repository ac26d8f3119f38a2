#include "view/text/long_names.h"

#include "data/blame/blame.h"
#include "data/tasks/tasks.h"
#include "util/hash.h"
#include "util/text.h"

#define MAX_NAME_BYTES 64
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

#define for_each_piece(piece, copy, separators, rest)                                              \
	for (const char *(piece) = strtok_r(copy, separators, &(rest)); (piece);                   \
	     (piece) = strtok_r(NULL, separators, &(rest)))

static void count_pieces(struct namesakes *namesakes, const char *cmdline, const char *separators)
{
	autofree char *copy = mem_strdup(cmdline);
	char *rest;

	for_each_piece(piece, copy, separators, rest) {
		struct word_count *count = hash_get_str(namesakes->words, text, piece);

		count->lines += count->last_line != cmdline;
		count->last_line = cmdline;
	}
}

/* The names within a path count as words too. */
static void count_words(struct namesakes *namesakes, const char *cmdline)
{
	namesakes->lines++;
	count_pieces(namesakes, cmdline, " ");
	count_pieces(namesakes, cmdline, " /");
}

static size_t lines_with(const struct namesakes *namesakes, const char *word)
{
	const struct word_count *count = hash_find_str(namesakes->words, word);

	return count ? count->lines : 0;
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

/* A long path is its file's name, after the directories that it takes to tell that apart. */
static void print_word(FILE *out, const struct namesakes *namesakes, const char *word)
{
	const char *file = basename(word);
	autofree char *directories = mem_check(strndup(word, file - word));
	char *rest;

	fputc(' ', out);
	if (strlen(word) <= MAX_PATH_BYTES || *word == '-' || !*file) {
		fputs(word, out);
		return;
	}
	for_each_piece(directory, directories, "/", rest) {
		if (lines_with(namesakes, directory) < namesakes->lines &&
		    lines_with(namesakes, file) > lines_with(namesakes, word))
			fprintf(out, "%s/", directory);
	}
	fputs(file, out);
}

static bool is_source_file(const char *word)
{
	static const char *const files[] = { "*.[cCsS]", "*.cc",  "*.cpp",  "*.cxx", "*.rs",
					     "*.go",	 "*.f90", "*.java", "*.jar", "*.py",
					     "*.rb",	 "*.js",  "*.php",  NULL };

	return text_matches_any(word, files);
}

char *long_names_source_files(const char *cmdline)
{
	autofree char *copy = mem_strdup(cmdline);
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	const char *separator = "", *before = "";
	char *rest;

	for_each_piece(word, copy, " ", rest) {
		if (*word != '-' && !strpbrk(word, "=:@") && is_source_file(word) &&
		    !takes_dull_value(before)) {
			fprintf(out, "%s%s", separator, word);
			separator = " ";
		}
		before = word;
	}
	return text_end(&builder);
}

/* With no namesake, only a source file or a script is worth the room. */
static bool is_telling(const struct namesakes *namesakes, const char *word)
{
	return namesakes->lines > 1 ? lines_with(namesakes, word) < namesakes->lines
				    : *word != '-' && is_source_file(word);
}

/* The words that tell the line apart. `only_operands` leaves out options. To be freed. */
static char *own_words(const struct namesakes *namesakes, const char *cmdline, bool only_operands)
{
	autofree char *copy = mem_strdup(cmdline);
	struct names shown = { 0 };
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	const char *before = "";
	char *rest;

	for_each_piece(word, copy, " ", rest) {
		bool is_operand = *word != '-' && !takes_dull_value(before) && !strstr(word, "...");

		before = word;
		if (!is_telling(namesakes, word) || (only_operands && !is_operand) ||
		    names_has(&shown, word))
			continue;
		print_word(out, namesakes, word);
		names_add(&shown, word);
	}
	names_free(&shown);
	return text_end(&builder);
}

/* A short command line is shown whole. To be freed. */
static char *long_name_of(const struct namesakes *namesakes, const struct row *row)
{
	const char *cmdline = row->task.cmdline, *rest = after_name(cmdline, row->name);
	const char *arguments = strchrnul(rest ?: cmdline, ' ');
	autofree char *operands = NULL, *words = NULL, *long_name = NULL;

	if (rest && namesakes->lines > 1 && strlen(row->name) + strlen(rest) <= MAX_NAME_BYTES)
		return mem_format("%s%s", row->name, rest);
	operands = own_words(namesakes, rest ? arguments : cmdline, true);
	words = own_words(namesakes, rest ? arguments : cmdline, false);
	long_name = mem_format("%s%s", row->name, *operands ? operands : words);
	return mem_format("%.*s%s", text_prefix(long_name, MAX_NAME_BYTES), long_name,
			  strlen(long_name) > MAX_NAME_BYTES ? "..." : "");
}

/* The rows have one name, and are sorted by command line. */
static void name_namesakes(struct row **rows, size_t count, struct names *names)
{
	struct namesakes namesakes = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!i || strcmp(rows[i]->task.cmdline, rows[i - 1]->task.cmdline) != 0)
			count_words(&namesakes, rows[i]->task.cmdline);
	}
	for (size_t i = 0; i < count; i++) {
		const struct task_id *id = &rows[i]->task.id;
		bool is_process = id->tid == id->pid || id->tid == NO_ID;
		autofree char *long_name = namesakes.lines > 1 || is_process
						   ? long_name_of(&namesakes, rows[i])
						   : NULL;

		rows[i]->long_name = names_add(names, long_name);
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

void long_names_set_rows(struct row **rows, size_t count, struct names *names)
{
	mem_sort(rows, count, sizeof(struct row *), by_name_then_cmdline);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && strcmp(rows[end]->name, rows[first]->name) == 0)
			end++;
		name_namesakes(rows + first, end - first, names);
	}
}

void long_names_set(struct snapshot *snapshot)
{
	size_t count = 0;
	autofree struct row **rows = list_rows(snapshot, &count);

	long_names_set_rows(rows, count, &snapshot->names);
}
