/* Short tasks that move themselves to cgroups. */
#include "load.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_child_in(const char *directory)
{
	if (!must(fork())) {
		must(chdir(directory));
		must(write((int)must(open("cgroup.procs", O_WRONLY)), "0", 1));
		must(prctl(PR_SET_NAME, "joined"));
		_exit(0);
	}
	must(wait(NULL));
}

void load_joiners(char **arguments)
{
	char directory[PATH_MAX];

	for (long i = 0; i < argument(arguments, 1); i++) {
		snprintf(directory, sizeof(directory), "%s%ld", arguments[0], i);
		must(mkdir(directory, 0755));
		run_child_in(directory);
		must(rmdir(directory));
	}
}
