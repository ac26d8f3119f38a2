/* Processes that rewrite their title or change their user, as a server's children do. */
#include "load.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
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

void load_titles(char **arguments)
{
	long count = argument(arguments, 0), ms = argument(arguments, 1);

	for (int i = 0; i < count; i++) {
		if (must(fork()))
			continue;
		set_title("worker", i);
		usleep(1000);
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
