/* Processes that rewrite their title or change their user, as a server's children do. */
#include "load.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The title may run on into the environment, which follows the arguments. */
static void set_title(const char *state, int number)
{
	char *start = program_invocation_name, *end = start;

	for (char **variable = environ; *variable; variable++)
		end = strchr(*variable, '\0');
	memset(start, 0, end - start);
	snprintf(start, end - start, "load: %s %d", state, number);
}

/* In a slow guest, a short sleep can be over before the task has been switched out. */
static void leave_cpu(void)
{
	struct rusage before, now;

	getrusage(RUSAGE_SELF, &before);
	do {
		usleep(1000);
		getrusage(RUSAGE_SELF, &now);
	} while (now.ru_nvcsw == before.ru_nvcsw);
}

void load_titles(char **arguments)
{
	long count = argument(arguments, 0), ms = argument(arguments, 1);

	for (int i = 0; i < count; i++) {
		if (must(fork()))
			continue;
		set_title("worker", i);
		leave_cpu();
		burn(ms);
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;
}

void load_late_title(char **arguments)
{
	long ms = argument(arguments, 0);

	for (int i = 0; i < 20; i++)
		usleep(100);
	burn(ms);
	set_title(
		"a title that is much longer than the arguments which it replaces, and so runs on into the environment, number",
		1);
	pause();
}

void load_become(char **arguments)
{
	burn(argument(arguments, 1));
	must(setuid(argument(arguments, 0)));
	burn(argument(arguments, 1));
}
