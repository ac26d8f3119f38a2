#include "util/cgroup_name.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

#define HEX "0123456789abcdef"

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
static bool has_container_id(const char *name)
{
	return *find_id(name) && !strstr(name, "-conmon-");
}

static bool is_unit(const char *name)
{
	return text_matches_any(name, (const char *[]){ "*.service", "*.scope", "*.socket",
							"*.mount", "*.swap", NULL });
}

/* Returns the last name in the path that passes the test, to be freed; or NULL. */
static char *find_innermost(const char *path, bool (*test)(const char *name))
{
	autofree char *rest = mem_strdup(path);

	for (char *slash; (slash = strrchr(rest, '/')); *slash = '\0') {
		if (test(slash + 1))
			return mem_strdup(slash + 1);
	}
	return NULL;
}

char *cgroup_container_id(const char *path)
{
	autofree char *name = *find_id(path) ? find_innermost(path, has_container_id) : NULL;

	return name ? mem_format("%.*s", ID_DIGITS, find_id(name)) : NULL;
}

char *cgroup_unit(const char *path)
{
	autofree char *name = find_innermost(path, is_unit);

	return name ? cgroup_short_name(name) : NULL;
}

bool cgroup_matches_name(const char *path, const char *name)
{
	autofree char *short_name = cgroup_short_name(path);

	name += *name == '/';
	return strcmp(short_name + (*short_name == '/'), name) == 0 ||
	       (strlen(name) >= SHORT_ID_DIGITS && has_container_id(basename(path)) &&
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
