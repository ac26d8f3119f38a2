#include "util/cgroup_name.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

#define HEX "0123456789abcdef"
#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12

const char *cgroup_skip_slices(const char *path)
{
	const char *slash;

	while (*path && (slash = strchr(path + 1, '/')) && slash - path > (long)strlen(".slice") &&
	       strncmp(slash - strlen(".slice"), ".slice", strlen(".slice")) == 0)
		path = slash + 1;
	return path;
}

/* Returns the first container id in the text, or else the text's end. */
static const char *find_id(const char *text)
{
	for (size_t digits; *text && (digits = strspn(text, HEX)) != ID_DIGITS;)
		text += MAX(digits, 1);
	return text;
}

char *cgroup_short_name(const char *path)
{
	char *name = mem_strdup(cgroup_skip_slices(path));

	for (char *id = name; *(id = (char *)find_id(id)); id += SHORT_ID_DIGITS)
		memmove(id + SHORT_ID_DIGITS, id + ID_DIGITS, strlen(id + ID_DIGITS) + 1);
	return name;
}

/* Podman and CRI-O put a container's id on the cgroup of its monitor too. */
bool cgroup_matches_name(const char *path, const char *name)
{
	autofree char *short_name = cgroup_short_name(path);

	name += *name == '/';
	return strcmp(short_name + (*short_name == '/'), name) == 0 ||
	       (strlen(name) >= SHORT_ID_DIGITS && !strstr(basename(path), "-conmon-") &&
		strncmp(find_id(basename(path)), name, strlen(name)) == 0);
}

char *cgroup_from_root(const char *path)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/unified", "/sys/fs/cgroup" };
	size_t length;

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (text_starts_with(path, mounts[i]) && strchr("/", path[strlen(mounts[i])]))
			path += strlen(mounts[i]);
	}
	path += strspn(path, "/");
	for (length = strlen(path); length && path[length - 1] == '/';)
		length--;
	return mem_format("/%.*s", (int)length, path);
}
