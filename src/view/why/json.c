#include "view/why/json.h"

#include "util/text.h"
#include "view/view.h"
#include "view/why/budget.h"
#include "view/why/episodes.h"
#include "view/why/gaps.h"
#include "view/why/next.h"
#include "view/why/sentences.h"
#include "view/why/words.h"
#include "json/put.h"
#include "json/row.h"
#include "json/window.h"

static struct json_object *encode_share(const struct share *share)
{
	struct json_object *object = json_new_object();
	struct row row = share->row;

	row.task.ancestors = NULL;
	json_put_culprit_keys(object, &row);
	json_put_text(object, "long_name", row.long_name);
	if (row.class == CLASS_TASK)
		json_put_number(object, "processes", share->processes);
	json_put_number(object, "ns", share->ns);
	return object;
}

static void put_share(struct json_object *object, const char *key, const struct share *share)
{
	if (share->ns)
		json_put(object, key, encode_share(share));
}

static struct json_object *encode_stacks(const struct profile *profile, const struct cause *cause)
{
	struct json_object *stacks = json_new_array();

	for (size_t i = 0; i < MAX_STACKS && cause->stacks[i].stack; i++) {
		const struct stack *stack = cause->stacks[i].stack;
		struct json_object *entry = json_add_object(stacks), *frames = json_new_array();

		for (size_t depth = 0; depth < stack->depth; depth++)
			json_object_array_add(
				frames, json_encode_frame(stack_frame(profile, stack, depth)));
		json_put_number(entry, "ns", cause->stacks[i].ns);
		json_put(entry, "frames", frames);
	}
	return stacks;
}

static void put_worst(struct json_object *object, const struct snapshot *snapshot,
		      const struct cause *cause)
{
	struct json_object *worst;

	if (!cause->worst_ns)
		return;
	worst = json_new_object();
	json_put_number(worst, "ns", cause->worst_ns);
	json_put_number(worst, "start_ns", cause->worst_start_ns);
	json_put_time(worst, snapshot_wall_ns(snapshot, cause->worst_start_ns), true);
	json_put(object, "worst", worst);
}

static void put_cause(struct json_object *object, const struct snapshot *snapshot,
		      const struct cause *cause, const char *time_key)
{
	static const char *const locks[] = { NULL, "file", "kernel", "gil" };
	struct json_object *culprits = json_new_array();

	json_put_text(object, "kind", cause_kind_name(cause->kind));
	json_put_number(object, time_key, cause->ns);
	json_put_text(object, "lock", locks[cause->lock]);
	json_put_text(object, "call", cause->call);
	json_put_flag(object, "idle", cause->idle);
	json_put_flag(object, "inferred", cause->inferred);
	if (cause->place)
		json_put(object, "place", json_encode_frame(cause->place));
	put_worst(object, snapshot, cause);
	for (size_t i = 0; i < MAX_CULPRITS && cause->culprits[i].ns; i++)
		json_object_array_add(culprits, encode_share(&cause->culprits[i]));
	json_put(object, "culprits", culprits);
	json_put(object, "stacks", encode_stacks(snapshot->profile, cause));
}

static void put_chain(struct json_object *object, const struct snapshot *snapshot,
		      const struct finding *finding)
{
	static const char *const ends[] = { "cause",	  "interrupt", "cycle",
					    "open_sleep", "unknown",   "limit" };
	struct json_object *chain = json_new_array();

	array_for_each(step, finding->chain, finding->nr_steps) {
		struct json_object *waker = encode_share(&step->waker);

		if (step->activity.ns)
			put_cause(waker, snapshot, &step->activity, "spent_ns");
		json_object_array_add(chain, waker);
	}
	json_put(object, "chain", chain);
	json_put_text(object, "chain_end", ends[finding->chain_end]);
}

static void put_idle_cpu(struct json_object *object, const struct idle_cpu *idle)
{
	struct json_object *cpu;

	if (!idle->idle_ns)
		return;
	cpu = json_new_object();
	json_put_id(cpu, "cpu", idle->cpu);
	json_put_number(cpu, "idle_ns", idle->idle_ns);
	json_put_text(cpu, "affinity", idle->affinity);
	json_put_flag(cpu, "allowed", idle->is_allowed);
	if (idle->overlap_ns)
		json_put_number(cpu, "overlap_ns", idle->overlap_ns);
	json_put(object, "idle_cpu", cpu);
}

static void put_text(struct json_object *object, const struct why_report *report,
		     const struct finding *finding)
{
	struct sentences sentences = sentences_of(report, finding);
	autofree char *text = NULL;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < sentences.count; i++)
		fprintf(out, "%s%s.", i ? " " : "", sentences.at[i].text);
	text = text_end(&builder);
	json_put_text(object, "text", text);
	sentences_release(&sentences);
}

/* Where no other task is at fault, as in computing or on a timer, the culprit is the victim. */
static const struct share *culprit_of(const struct finding *finding)
{
	const struct cause *cause = &finding->cause;

	if (cause->kind == CAUSE_DISK && finding->disk_neighbour.ns)
		return &finding->disk_neighbour;
	if (cause->kind == CAUSE_CPU || cause->kind == CAUSE_TIMER || cause->kind == CAUSE_MEMORY)
		return &cause->victim;
	return cause->culprits;
}

/* Takes over `next`. */
static void put_finding(struct json_object *object, const struct why_report *report,
			const struct finding *finding, char *next)
{
	static const char *const roles[] = { NULL, "slow_stage", "serial_part", "serial_tail" };

	put_cause(object, report->snapshot, &finding->cause, "lost_ns");
	put_text(object, report, finding);
	json_put(object, "next", json_object_new_string(next));
	free(next);
	put_share(object, "victim", &finding->cause.victim);
	json_object_object_add(object, "culprit",
			       culprit_of(finding)->ns ? encode_share(culprit_of(finding)) : NULL);
	put_chain(object, report->snapshot, finding);
	json_put_id(object, "cpu", finding->cpu);
	put_idle_cpu(object, &finding->idle_cpu);
	json_put_text(object, "role", roles[finding->role]);
}

static struct json_object *encode_findings(const struct why_report *report, size_t first,
					   size_t end)
{
	struct json_object *list = json_new_array();

	for (size_t i = first; i < end; i++)
		put_finding(json_add_object(list), report, &report->why.findings[i],
			    next_command(report, &report->why.findings[i]));
	return list;
}

static void put_episode(struct json_object *object, const struct why_report *whole,
			const struct episode *episode)
{
	autofree char *span = episode_span(whole, episode), *summary = episode_summary(episode);
	struct why_report report = episode_report(episode, whole->style);
	struct json_object *held_up = json_new_array();

	json_put_text(object, "episode", episode_kind_name(episode->kind));
	json_put_number(object, "start_ns", episode->start_ns);
	json_put_number(object, "end_ns", episode->end_ns);
	json_put_time(object, snapshot_wall_ns(whole->snapshot, episode->start_ns), true);
	json_put_text(object, "span", span);
	json_put_text(object, "summary", summary);
	put_finding(object, &report, &episode->finding, episode_next(whole, episode));
	for (size_t i = 0; i < MAX_HELD_UP && episode->held_up[i].ns; i++)
		json_object_array_add(held_up, encode_share(&episode->held_up[i]));
	json_put(object, "held_up", held_up);
}

static struct json_object *encode_episodes(const struct why_report *report)
{
	struct json_object *list = json_new_array();

	array_for_each(episode, report->episodes.at, report->episodes.count)
		put_episode(json_add_object(list), report, episode);
	return list;
}

static void put_budget(struct json_object *line, const struct why_report *report)
{
	struct json_object *parts = json_new_object();
	struct budget budget = budget_of(report);

	array_for_each(entry, budget.at, budget.count)
		json_put_number(parts, entry->key, entry->ns);
	json_put_number(line, "total_ns", budget.total_ns);
	json_put(line, "budget", parts);
}

static void put_limits(struct json_object *line, const struct why_report *report)
{
	struct json_object *ruled_out = json_new_array(), *not_seen = json_new_array();
	struct gaps gaps = gaps_list(report);

	for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
		if (report->why.ruled_out & CAUSE_BIT(kind)) {
			struct json_object *entry = json_add_object(ruled_out);

			json_put_text(entry, "kind", cause_kind_name(kind));
			json_put_number(entry, "ns", report->why.by_kind[kind]);
		}
	}
	for (size_t i = 0; i < gaps.count; i++) {
		autofree char *escaped = text_escape(gaps.at[i]);

		json_object_array_add(not_seen, json_object_new_string(escaped));
	}
	json_put(line, "ruled_out", ruled_out);
	json_put(line, "not_seen", not_seen);
	gaps_release(&gaps);
}

struct json_object *why_report_encode(const struct why_report *report)
{
	static const char *const subjects[] = { "target", "command", "machine" };
	const struct why *why = &report->why;
	struct json_object *line = json_new_line("why");
	autofree char *title = why_report_title(report);

	json_put_head(line, report->snapshot);
	json_put_text(line, "subject", subjects[why->subject]);
	if (why->subject != WHY_OF_MACHINE) {
		json_put_text(line, "target", title);
		json_put_number(line, "processes", why->nr_processes);
		json_put_number(line, "threads", why->nr_threads);
	}
	if (report->style->search)
		json_put(line, "episodes", encode_episodes(report));
	put_budget(line, report);
	json_put(line, "findings", encode_findings(report, 0, why->nr_shown));
	json_put(line, "also", encode_findings(report, why->nr_shown, why->nr_findings));
	put_limits(line, report);
	return line;
}

static void print(const struct view *view, const struct page *page)
{
	json_write_line(view->out, why_report_encode(page->why));
}

const struct format format_why_json = { .name = "json", .extension = ".json", .print = print };
