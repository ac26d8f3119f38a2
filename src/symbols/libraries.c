#include "symbols/libraries.h"

#include "symbols/elf_file.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/opener.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* Searches $PATH as execvp() does. Returns a path to be freed, or NULL. */
static char *find_on_path(const char *command)
{
	autofree char *list = mem_strdup(getenv("PATH") ?: "/bin:/usr/bin");

	if (strchr(command, '/'))
		return mem_strdup(command);
	for (char *rest = list; rest;) {
		const char *directory = strsep(&rest, ":");
		char *path = mem_format("%s/%s", *directory ? directory : ".", command);

		if (!access(path, X_OK))
			return path;
		free(path);
	}
	return NULL;
}

/* Reads the file's interpreter: the program after "#!", or else the dynamic loader. */
static bool read_interpreter(const char *path, char interpreter[PATH_MAX], bool *is_script)
{
	autoclose int fd = opener_open(NULL, path, &(struct stat){ 0 });
	char start[256] = "";
	GElf_Phdr segment;
	Elf *elf;

	*interpreter = '\0';
	if (fd < 0)
		return false;
	*is_script = read(fd, start, sizeof(start) - 1) > 0 &&
		     sscanf(start, "#! %255s", interpreter) == 1;
	elf = elf_file_begin(fd);
	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		ssize_t got = segment.p_type == PT_INTERP ? pread(fd, interpreter, PATH_MAX - 1,
								  (off_t)segment.p_offset)
							  : 0;

		if (got > 0)
			interpreter[got] = '\0';
	}
	elf_end(elf);
	return *interpreter;
}

/* Runs `LOADER --list`, as only the loader knows its search rules. The program is not run. */
static FILE *spawn_loader(char *loader, char *program, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	err = posix_spawn(child, loader, &actions, NULL,
			  (char *[]){ loader, "--list", program, NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (err)
		close(ends[0]);
	return err ? NULL : mem_check(fdopen(ends[0], "r"));
}

/* A line is "NAME => /PATH (ADDRESS)", or has the path alone. */
static void list_libraries(char *loader, char *program, void (*each)(const char *, void *),
			   void *context)
{
	pid_t child;
	FILE *list = spawn_loader(loader, program, &child);
	char line[2 * PATH_MAX];

	if (!list)
		return;
	while (fgets(line, sizeof(line), list)) {
		char *path = strchr(line, '/'), *address = strrchr(line, '(');

		if (path && address > path) {
			address[-1] = '\0';
			each(path, context);
		}
	}
	fclose(list);
	waitpid(child, NULL, 0);
}

void libraries_of(const char *command, void (*each)(const char *path, void *context), void *context)
{
	autofree char *found = find_on_path(command);
	autofree char *program = NULL;
	char interpreter[PATH_MAX];
	bool is_script = false;

	if (!found)
		return;
	program = realpath(
		read_interpreter(found, interpreter, &is_script) && is_script ? interpreter : found,
		NULL);
	if (program)
		each(program, context);
	if (program && read_interpreter(program, interpreter, &is_script) && !is_script)
		list_libraries(interpreter, program, each, context);
}
