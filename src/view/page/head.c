#include "view/page/head.h"

#include "data/cpus/cpus.h"
#include "data/profile/states.h"
#include "util/text.h"
#include "view/text/notes.h"
#include "view/why/budget.h"
#include "view/why/episodes.h"
#include "view/why/json.h"
#include "view/why/sentences.h"
#include "view/why/words.h"
#include "json/put.h"

#define MAX_MINOR_FINDINGS 10

/* The flame graph has the stacks, and the text has the chain. */
static void drop_stacks(struct json_object *line, const char *key)
{
	struct json_object *list = json_object_object_get(line, key);

	for (size_t i = 0; list && i < json_object_array_length(list); i++) {
		struct json_object *finding = json_object_array_get_idx(list, i);

		json_object_object_del(finding, "stacks");
		json_object_object_del(finding, "chain");
	}
}

static struct json_object *encode_sentences(const struct why_report *report,
					    const struct finding *finding)
{
	struct sentences sentences = sentences_of(report, finding);
	struct json_object *list = json_new_array();

	for (size_t i = 0; i < sentences.count; i++) {
		autofree char *escaped = text_escape(sentences.at[i].text);

		json_object_array_add(list, json_object_new_string(escaped));
	}
	sentences_release(&sentences);
	return list;
}

/* The two halves of an episode's `summary`. */
static void put_episode_words(struct json_object *line, const struct episodes *episodes)
{
	for (size_t i = 0; i < episodes->count; i++) {
		struct json_object *object =
			json_object_array_get_idx(json_object_object_get(line, "episodes"), i);
		autofree char *title = episode_title(&episodes->at[i]);
		autofree char *cause = episode_cause(&episodes->at[i]);

		json_put_text(object, "title", title);
		json_put_text(object, "cause", cause);
	}
	json_put_flag(line, "sought_episodes", episodes->were_sought);
}

static void put_findings(struct json_object *line, const struct why_report *report)
{
	struct json_object *findings = json_object_object_get(line, "findings");
	struct json_object *also = json_object_object_get(line, "also");
	size_t nr_minor = json_object_array_length(also);

	for (size_t i = 0; i < report->why.nr_shown; i++)
		json_put(json_object_array_get_idx(findings, i), "sentences",
			 encode_sentences(report, &report->why.findings[i]));
	json_put_number(line, "nr_also", nr_minor);
	if (nr_minor > MAX_MINOR_FINDINGS)
		json_object_array_del_idx(also, MAX_MINOR_FINDINGS, nr_minor - MAX_MINOR_FINDINGS);
	drop_stacks(line, "findings");
	drop_stacks(line, "also");
	drop_stacks(line, "episodes");
}

static struct json_object *encode_budget(const struct why_report *report)
{
	struct json_object *list = json_new_array();
	struct budget budget = budget_of(report);

	array_for_each(entry, budget.at, budget.total_ns ? budget.count : 0) {
		struct json_object *part;

		if (entry->is_rare && !entry->percent)
			continue;
		part = json_add_object(list);
		json_put_text(part, "key", entry->key);
		json_put_text(part, "title", entry->title);
		json_put_number(part, "ns", entry->ns);
		json_put_number(part, "percent", entry->percent);
	}
	return list;
}

static struct json_object *encode_ruled_out(const struct why *why)
{
	struct json_object *list = json_new_array();

	for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
		if (why->ruled_out & CAUSE_BIT(kind))
			json_object_array_add(list, json_object_new_string(words_kind(kind)));
	}
	return list;
}

static struct json_object *encode_cpu_parts(const struct measured *measured)
{
	struct json_object *list = json_new_array();

	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		if (measured_has_part(measured, part))
			json_object_array_add(list, json_object_new_string(cpu_part_names[part]));
	}
	return list;
}

/* The page tells the time as the findings do, wherever it is opened. */
static void put_zone(struct json_object *line, uint64_t wall_ns)
{
	struct tm local;

	if (wall_is_known(wall_ns) &&
	    localtime_r(&(time_t){ (time_t)(wall_ns / NS_PER_S) }, &local))
		json_put(line, "utc_offset_s", json_object_new_int64(local.tm_gmtoff));
}

static void put_notes(struct json_object *line, const struct snapshot *snapshot)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	autofree char *notes = NULL;

	notes_print_losses(out, snapshot);
	notes = text_end(&builder);
	json_put(line, "notes", json_object_new_string(notes));
}

static void put_event(struct json_object *line, const struct profile *profile)
{
	struct json_object *event = json_new_object();

	json_put_text(event, "name", profile->events.at->name);
	json_put_flag(event, "clock",
		      profile_time_event(profile, STATE_RUNNING) < profile->events.count ||
			      perf_event_has_sleeps(profile->events.at));
	json_put(line, "event", event);
}

struct json_object *page_head_encode(const struct why_report *report)
{
	const struct snapshot *snapshot = report->snapshot;
	struct json_object *line = why_report_encode(report);
	autofree char *title = why_report_title(report);

	put_findings(line, report);
	put_episode_words(line, &report->episodes);
	json_put_text(line, "title", title);
	json_put_number(line, "cpus", snapshot_cpus(snapshot)->count);
	json_put_flag(line, "of_files", report->style->paths);
	json_put_flag(line, "several_hosts", snapshot->several_hosts);
	json_put(line, "budget", encode_budget(report));
	json_put(line, "ruled_out", encode_ruled_out(&report->why));
	json_put(line, "cpu_parts", encode_cpu_parts(&snapshot->measured));
	put_zone(line, snapshot->wall_ns);
	put_notes(line, snapshot);
	if (snapshot->profile)
		put_event(line, snapshot->profile);
	return line;
}
