#include "view/profile/origin_text.h"

#include "view/text/notes.h"

#include <inttypes.h>

#define RULE "# ========\n"

static void print_text(FILE *out, const char *label, const char *text)
{
	if (*text)
		print_escaped(out, "# %s : %s\n", label, text);
}

void origin_print(FILE *out, const struct origin *origin)
{
	const struct origin_details *details = &origin->details;

	fputs(RULE, out);
	if (wall_is_known(origin->wall_ns))
		print_text(out, "captured on", wall_text(origin->wall_ns, WALL_DATE).text);
	print_text(out, "hostname", origin->host);
	print_text(out, "os release", origin->kernel);
	print_text(out, "perf version", details->perf_version);
	print_text(out, "kwork version", details->kwork_version);
	print_text(out, "arch", details->arch);
	if (origin->cpus)
		fprintf(out, "# nrcpus online : %u\n", origin->cpus);
	print_text(out, "cpudesc", details->cpu_model);
	if (details->memory_kib)
		fprintf(out, "# total memory : %" PRIu64 " kB\n", details->memory_kib);
	print_text(out, "cmdline", details->command);
	print_text(out, "saved on", details->trigger);
	if (origin->several_hosts)
		fputs("# The data is from several hosts, and this is the earliest.\n", out);
	fputs(RULE, out);
}
