/* kwork check: what works on this machine, and whether the numbers are right here. */
#include "check/facts.h"
#include "check/trials.h"
#include "cmd/command.h"
#include "cmd/options/perf_events.h"
#include "cmd/run/output.h"
#include "cmd/run/run.h"
#include "util/mem.h"
#include "view/text/notes.h"
#include "json/put.h"

#include <errno.h>
#include <string.h>

static const struct option_spec specs[] = {
	{ "json", 0, NULL, "A line of JSON for each finding", OPT_TRUE(json_findings) },
	{ "all-cpus", 'a', NULL, "The whole system, as always", OPT_IGNORE },
	{ 0 },
};

static const struct option_group groups[] = { { specs, NULL }, { 0 } };

static const char *const verdicts[] = { "ok", "limited", "failed" };

static void print_json(const struct finding *finding)
{
	static const char *const keys[FINDING_GROUPS] = { "machine", "commands", "answers" };
	struct json_object *line = json_new_line("finding");

	json_put_text(line, "section", keys[finding->group]);
	json_put_text(line, "topic", finding->topic);
	json_put_text(line, "verdict", verdicts[finding->verdict]);
	json_put_text(line, "text", finding->text);
	json_write_line(stdout, line);
}

/* `last` is the previous finding of the same group, or NULL. */
static void print_text(const struct finding *finding, const struct finding *last)
{
	static const char *const headings[FINDING_GROUPS] = { "This machine", "\nCommands",
							      "\nKnown answers" };
	autofree char *prefix =
		mem_format("  %-8s %-10s ", verdicts[finding->verdict], finding->topic);
	bool repeats = last && finding->verdict && strcmp(finding->text, last->text) == 0;

	if (!last)
		puts(headings[finding->group]);
	notes_print_wrapped(stdout, prefix, repeats ? "the same" : finding->text);
}

static void print(const struct findings *findings, bool json)
{
	for (enum finding_group group = 0; group < FINDING_GROUPS; group++) {
		const struct finding *last = NULL;

		array_for_each(at, findings->at, findings->count) {
			if (at->group != group)
				continue;
			if (json)
				print_json(at);
			else
				print_text(at, last);
			last = at;
		}
	}
}

static int run_check(struct options *options)
{
	struct findings findings = { 0 };
	struct perf_events faults = { 0 };
	bool failed = false;

	if (run_prepare(options))
		return EXIT_FAILURE;
	options_choose_events(options);
	perf_events_parse(&faults, "page-faults/period=1/");
	facts_find(&findings, options->live.perf_events.at);
	trials_run(&findings, &faults);
	findings_add(&findings, FINDING_COMMANDS, "diff, -i", VERDICT_FINE, "need none of this");
	print(&findings, options->json_findings);
	for (size_t i = 0; i < findings.count; i++)
		failed |= findings.at[i].verdict == VERDICT_FAILED;
	findings_release(&findings);
	return output_close(options, fflush(stdout) ? -errno : 0) || failed;
}

const struct command command_check = {
	.name = "check",
	.summary = "What works on this machine, and are the numbers right here?",
	.doc = "Report what this machine allows, which commands work and how to fix the others, and "
	       "compare a few results with the kernel's own counters. The exit status is 1 if anything fails.\v"
	       "Examples:\n"
	       "  kwork check\n"
	       "  kwork check --json | jq 'select(.verdict != \"ok\")'",
	.groups = groups,
	.defaults.takes_no_command = true,
	.run = run_check,
};
