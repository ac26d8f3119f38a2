#include "cmd/compat/operand.h"

#include "file/recording.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_executable(const char *path)
{
	struct stat info;

	return !stat(path, &info) && S_ISREG(info.st_mode) && !access(path, X_OK);
}

static bool is_in_path(const char *name)
{
	autofree char *list = mem_strdup(getenv("PATH") ?: _PATH_DEFPATH);

	for (char *rest = list; rest;) {
		const char *directory = strsep(&rest, ":");
		autofree char *path = mem_format("%s/%s", *directory ? directory : ".", name);

		if (is_executable(path))
			return true;
	}
	return false;
}

/* On some file systems every file is executable, and execvp() gives any text to the shell. */
static enum operand classify_executable(const char *path)
{
	char magic[SELFMAG + 1] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = read(fd, magic, SELFMAG);

	close(fd);
	if (got < 0 || text_starts_with(magic, ELFMAG) || text_starts_with(magic, "#!"))
		return OPERAND_PROGRAM;
	return recording_kind(path) || text_starts_with(magic, "{\"") ? OPERAND_FILE
								      : OPERAND_FILE_OR_PROGRAM;
}

static enum operand classify_path(const char *path)
{
	autofree char *inner = mem_format("%s/data", path);
	struct stat info;

	/* Reading says why such a file cannot be opened. */
	if (stat(path, &info))
		return text_ends_with(path, ".kwork") || text_ends_with(path, ".data")
			       ? OPERAND_FILE
			       : OPERAND_UNKNOWN;
	if (S_ISDIR(info.st_mode))
		return !stat(inner, &info) && S_ISREG(info.st_mode) && recording_kind(inner)
			       ? OPERAND_FILE
			       : OPERAND_UNKNOWN;
	return is_executable(path) ? classify_executable(path) : OPERAND_FILE;
}

enum operand operand_classify(const char *word)
{
	enum operand here;
	uint64_t ns;

	if (time_parse(word, &ns) != -EINVAL)
		return OPERAND_NUMBER;
	if (strcmp(word, "-") == 0)
		return OPERAND_FILE;
	here = classify_path(word);
	if (strchr(word, '/'))
		return here;
	if (is_in_path(word))
		return here == OPERAND_FILE ? OPERAND_FILE_OR_PROGRAM : OPERAND_PROGRAM;
	return here == OPERAND_PROGRAM || here == OPERAND_FILE_OR_PROGRAM ? OPERAND_PROGRAM_OFF_PATH
									  : here;
}

const char *operand_default_file(void)
{
	static const char *const names[] = { "perf.data", "out.kwork" };
	const char *newest = NULL;
	time_t newest_time = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct stat info;

		if (!stat(names[i], &info) && (!newest || info.st_mtime > newest_time)) {
			newest = names[i];
			newest_time = info.st_mtime;
		}
	}
	return newest;
}
