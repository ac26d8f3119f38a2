/* Bytes through terminals. With one in flight at a time, each is one run of flush_to_ldisc. */
#include "load.h"

#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <termios.h>
#include <unistd.h>

#define MODEM_LOOPBACK 0x8000

static void pass_bytes(int in, int out, long count)
{
	struct termios modes;
	char byte = 'x';

	must(tcgetattr(out, &modes));
	cfmakeraw(&modes);
	modes.c_cflag |= CLOCAL;
	must(tcsetattr(out, TCSANOW, &modes));
	for (; count > 0; count--) {
		must(write(in, &byte, 1));
		must(read(out, &byte, 1));
	}
}

/* They stay open, so that each has a work item at an address of its own. */
void load_ptys(char **arguments)
{
	for (long left = argument(arguments, 0); left > 0; left--) {
		int outer, inner;

		must(openpty(&outer, &inner, NULL, NULL, NULL));
		pass_bytes(outer, inner, argument(arguments, 1));
	}
}

void load_queuers(char **arguments)
{
	int outer, inner;

	must(openpty(&outer, &inner, NULL, NULL, NULL));
	for (long number = 0; number < argument(arguments, 1); number++) {
		char name[32];

		snprintf(name, sizeof(name), "%s%ld", arguments[0], number);
		must(prctl(PR_SET_NAME, name));
		pass_bytes(outer, inner, 1);
		usleep(argument(arguments, 2));
	}
}

/* Never waits, so the work item is requeued as it starts. A line that is too long is dropped. */
void load_pty_flood(char **arguments)
{
	struct termios quiet = { .c_lflag = ICANON };
	char bytes[1024];
	size_t size = MIN((size_t)argument(arguments, 1), sizeof(bytes));
	int outer, inner;

	memset(bytes, 'x', sizeof(bytes));
	must(openpty(&outer, &inner, NULL, &quiet, NULL));
	for (long left = argument(arguments, 0); left > 0; left--)
		must(write(outer, bytes, size));
}

void load_serial_loop(char **arguments)
{
	int fd = (int)must(open(arguments[0], O_RDWR | O_NOCTTY));

	must(ioctl(fd, TIOCMBIS, &(int){ MODEM_LOOPBACK }));
	pass_bytes(fd, fd, argument(arguments, 1));
}
