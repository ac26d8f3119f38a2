#include "system/tracefs.h"

#include "util/cleanup.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/text.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOUNT_POINT "/sys/kernel/tracing"
#define LIST_FILE "available_events"

/* The mount is attached nowhere, and goes away with its descriptor. */
static int mount_privately(void)
{
	autoclose int setup = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (setup < 0 || syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static int open_root(void)
{
	if (faccessat(AT_FDCWD, MOUNT_POINT "/" LIST_FILE, R_OK, AT_EACCESS))
		return mount_privately();
	return open(MOUNT_POINT, O_PATH | O_CLOEXEC);
}

static struct procfile open_file(const struct tracefs *tracefs, const char *path)
{
	int fd = openat(tracefs->root, path, O_RDONLY | O_CLOEXEC);

	return (struct procfile){ .stream = fd < 0 ? NULL : mem_check(fdopen(fd, "r")) };
}

struct tracefs tracefs_open(void)
{
	struct tracefs tracefs = { .root = open_root() };
	scoped_procfile list = open_file(&tracefs, LIST_FILE);

	while (procfile_next(&list)) {
		if (strchr(list.line, ':'))
			*array_push(tracefs.names, tracefs.count) = mem_strdup(list.line);
	}
	return tracefs;
}

void tracefs_close(struct tracefs *tracefs)
{
	for (size_t i = 0; i < tracefs->count; i++)
		free(tracefs->names[i]);
	free(tracefs->names);
	fd_close_at(&tracefs->root);
}

struct tracefs_event tracefs_describe(const struct tracefs *tracefs, const char *name)
{
	int system = (int)strcspn(name, ":");
	autofree char *path = mem_format("events/%.*s/%s/format", system, name, name + system + 1);
	scoped_procfile format = open_file(tracefs, path);
	struct tracefs_event event = { 0 };

	while (procfile_next(&format)) {
		if (text_starts_with(format.line, "ID: "))
			event.id = strtoull(format.line + strlen("ID: "), NULL, 10);
		event.is_probe |= strstr(format.line, " __probe_") != NULL;
	}
	return event;
}
