#include "live/loader/self_induced.h"

#include "util/mem.h"
#include "util/text.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool self_induced_is_possible(void)
{
	struct stat info;

	return isatty(STDOUT_FILENO) ||
	       (!fstat(STDOUT_FILENO, &info) && (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)));
}

/* Returns false if the pid is already listed, or the list is full. */
static bool add_pid(__u32 pids[KW_OUTPUT_PIDS], __u32 pid)
{
	for (int i = 0; i < KW_OUTPUT_PIDS && pids[i] != pid; i++) {
		if (!pids[i]) {
			pids[i] = pid;
			return true;
		}
	}
	return false;
}

static void add_with_readers(__u32 pids[KW_OUTPUT_PIDS], long pid, const glob_t *inputs)
{
	autofree char *output = mem_format("/proc/%ld/fd/1", pid);
	char pipe[64] = "";

	if (!add_pid(pids, pid) || readlink(output, pipe, sizeof(pipe) - 1) < 0 ||
	    !text_starts_with(pipe, "pipe:"))
		return;
	pointers_for_each(input, inputs->gl_pathv, inputs->gl_pathc) {
		char link[sizeof(pipe)] = "";

		if (readlink(input, link, sizeof(link) - 1) > 0 && strcmp(link, pipe) == 0)
			add_with_readers(pids, strtol(input + strlen("/proc/"), NULL, 10), inputs);
	}
}

void self_induced_find_pids(__u32 pids[KW_OUTPUT_PIDS])
{
	glob_t inputs = { 0 };

	glob("/proc/[0-9]*/fd/0", GLOB_NOSORT, NULL, &inputs);
	add_with_readers(pids, getpid(), &inputs);
	globfree(&inputs);
}
