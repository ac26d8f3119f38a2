/* Bytes through terminals. With one in flight at a time, each is one run of flush_to_ldisc. */
#include "load.h"

#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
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

/* So the work item is queued again while it starts. A line that is too long is dropped. */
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
