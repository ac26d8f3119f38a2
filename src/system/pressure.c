#include "system/pressure.h"

#include "system/cgroups.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/units.h"

#define TOTAL_LABEL "total="

const char *const pressure_resources[] = { "cpu", "io", "memory", NULL };

char *pressure_path(const char *cgroup, const char *resource)
{
	autofree char *directory = cgroup ? cgroup_directory(NULL, cgroup) : NULL;

	return cgroup ? mem_format("%s/%s.pressure", directory ?: cgroup, resource)
		      : mem_format("/proc/pressure/%s", resource);
}

bool pressure_read(const char *path, uint64_t *stalled_ns)
{
	autofree char *line = procfile_find(path, "some ");
	const char *total = line ? strstr(line, TOTAL_LABEL) : NULL;

	if (total)
		*stalled_ns = strtoull(total + strlen(TOTAL_LABEL), NULL, 10) * NS_PER_US;
	return total;
}
