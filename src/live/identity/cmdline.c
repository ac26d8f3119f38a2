#include "live/identity/cmdline.h"

#include "shared/processes.h"
#include "util/cleanup.h"
#include "util/mem.h"

#include <fcntl.h>

#define MAX_ARGUMENT_BYTES (64 << 10)

char *cmdline_text(const char *arguments, size_t size, bool is_cut)
{
	autofree char *text = mem_dup(arguments, size);
	int head = is_cut ? KW_CMDLINE_HEAD : 0;

	for (char *end = text; (end = memchr(end, '\0', text + size - end));)
		*end = ' ';
	/* A title is padded to the length of the arguments that it replaced. */
	while (size > (size_t)head && text[size - 1] == ' ')
		size--;
	return size ? mem_format("%.*s%s%.*s", head, text, is_cut ? "..." : "", (int)size - head,
				 text + head)
		    : NULL;
}

char *cmdline_read(int pid)
{
	const size_t tail = KW_LONG_CMDLINE - KW_CMDLINE_HEAD;
	autofree char *path = mem_format("/proc/%d/cmdline", pid);
	autofree char *arguments = mem_check(malloc(MAX_ARGUMENT_BYTES));
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, arguments, MAX_ARGUMENT_BYTES);

	while (size > 0 && !arguments[size - 1])
		size--;
	if (size <= KW_LONG_CMDLINE)
		return size > 0 ? cmdline_text(arguments, size, false) : NULL;
	memmove(arguments + KW_CMDLINE_HEAD, arguments + size - tail, tail);
	return cmdline_text(arguments, KW_LONG_CMDLINE, true);
}
