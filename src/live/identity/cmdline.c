#include "live/identity/cmdline.h"

#include "shared/processes.h"
#include "util/cleanup.h"
#include "util/mem.h"

#include <fcntl.h>

char *cmdline_text(const char *arguments, size_t size, bool is_cut)
{
	autofree char *text = mem_dup(arguments, size);
	int head = is_cut ? KW_CMDLINE_HEAD : 0;

	for (char *end = text; (end = memchr(end, '\0', text + size - end));)
		*end = ' ';
	/* A title is padded to the length of the arguments that it replaced. */
	while (size > (size_t)head && text[size - 1] == ' ')
		size--;
	return mem_format("%.*s%s%.*s", head, text, is_cut ? "..." : "", (int)size - head,
			  text + head);
}

char *cmdline_read(int pid)
{
	const size_t tail = KW_LONG_CMDLINE - KW_CMDLINE_HEAD;
	autofree char *path = mem_format("/proc/%d/cmdline", pid), *arguments = NULL;
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = 0;
	ssize_t got;

	do {
		arguments = mem_grow(arguments, size + KW_LONG_CMDLINE, 1);
		got = read(fd, arguments + size, KW_LONG_CMDLINE);
		size += MAX(got, 0);
	} while (got > 0);
	if (!size)
		return NULL;
	while (size > 1 && !arguments[size - 1])
		size--;
	if (size <= KW_LONG_CMDLINE)
		return cmdline_text(arguments, size, false);
	memmove(arguments + KW_CMDLINE_HEAD, arguments + size - tail, tail);
	return cmdline_text(arguments, KW_LONG_CMDLINE, true);
}
