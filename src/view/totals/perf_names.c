#include "view/totals/perf_names.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

#define NAME_BYTES 29

/* A bar inside a name would read as the end of the cell. */
char *perf_name(const struct row *row)
{
	autofree char *label = text_escape(row_label(row) ?: "");
	int id = row->class == CLASS_TASK ? row->task.id.tid : row->id;
	const char *mark = "";
	char *name;

	for (char *bar = label; (bar = strchr(bar, '|'));)
		*bar = '_';
	if (row->class == CLASS_SOFTIRQ)
		mark = "(s)";
	if (row->class == CLASS_WORKQUEUE)
		mark = "(w)";
	name = id == NO_ID ? mem_format("%s%s", mark, label)
			   : mem_format("%s%s:%d", mark, label, id);
	name[text_prefix(name, NAME_BYTES)] = '\0';
	return name;
}

struct short_text perf_timestamp(uint64_t ns)
{
	struct short_text out;

	snprintf(out.text, sizeof(out.text), "%10llu.%06llu", ns / NS_PER_S,
		 ns % NS_PER_S / NS_PER_US);
	return out;
}
