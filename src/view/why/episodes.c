#include "view/why/episodes.h"

#include "util/text.h"
#include "view/text/notes.h"
#include "view/why/next.h"
#include "view/why/sentences.h"
#include "view/why/words.h"

#include <ctype.h>

#define HALF_DAY_NS (12 * 3600 * NS_PER_S)
#define INDENT "    "

struct why_report episode_report(const struct episode *episode, const struct why_style *style)
{
	return (struct why_report){ episode->snapshot, .style = style,
				    .why.subject = WHY_OF_MACHINE };
}

static char *victim_text(const struct episode *episode)
{
	const struct cause *cause = &episode->finding.cause;

	if (!cause->victim.ns)
		return cause->culprits->ns ? words_share(cause->culprits) : mem_strdup("all tasks");
	return (cause->victim.processes > 1 ? words_process : words_waker)(&cause->victim);
}

char *episode_title(const struct episode *episode)
{
	static const char *const kinds[] = { "Stall", "Long run", "Waits", "Storm", "Throttling" };
	autofree char *victim = victim_text(episode);
	bool names_host = episode->snapshot->several_hosts;

	return mem_format(
		"%s of %s%s%s%s", kinds[episode->kind], victim,
		episode->victim.class || !episode->finding.cause.victim.ns ? "" : " and others",
		names_host ? " on " : "", names_host ? episode->victim.host : "");
}

static void print_held_up(FILE *out, const struct episode *episode)
{
	for (size_t i = 0; i < MAX_HELD_UP && episode->held_up[i].ns; i++) {
		autofree char *name = words_waker(&episode->held_up[i]);

		fprintf(out, "%s%s", i ? ", " : "; also held up ", name);
	}
}

char *episode_cause(const struct episode *episode)
{
	struct why_report report = episode_report(episode, &(struct why_style){ 0 });
	struct finding finding = episode->finding;
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	struct sentences sentences;

	/* The title has the victim, or the handler. */
	*finding.cause.culprits =
		finding.cause.victim.ns ? *finding.cause.culprits : (struct share){ 0 };
	report.why.subject = WHY_OF_TARGET;
	sentences = sentences_of(&report, &finding);
	fputs(sentences.at->text, out);
	for (size_t i = 0; i < sentences.count; i++) {
		const char *text = sentences.at[i].text;

		if (sentences.at[i].detail == DETAIL_CULPRIT) {
			fprintf(out, "; %c%s", tolower(*text), text + 1);
			break;
		}
	}
	print_held_up(out, episode);
	sentences_release(&sentences);
	return text_end(&builder);
}

char *episode_summary(const struct episode *episode)
{
	autofree char *title = episode_title(episode), *cause = episode_cause(episode);

	return mem_format("%s: %s.", title, cause);
}

static struct short_text moment_text(struct moment moment, bool with_date)
{
	struct short_text out;

	if (moment.kind == MOMENT_WALL)
		return wall_text(moment.ns, (moment.ns % NS_PER_S ? WALL_TIME : WALL_SECONDS) |
						    (with_date ? WALL_DATE : 0));
	snprintf(out.text, sizeof(out.text), "%.3f", (double)moment.ns / NS_PER_S);
	return out;
}

/* A time of day means the first one in the file, which may have begun long before --time. */
char *episode_span(const struct why_report *report, const struct episode *episode)
{
	const struct span *span = &episode->span;
	bool is_late =
		report->style->time || span->start.ns > report->snapshot->wall_ns + HALF_DAY_NS;

	return mem_format(
		"%s,%s", moment_text(span->start, is_late).text,
		moment_text(span->stop, span->stop.ns > span->start.ns + HALF_DAY_NS).text);
}

char *episode_next(const struct why_report *whole, const struct episode *episode)
{
	autofree char *span = episode_span(whole, episode);
	struct why_style style = { .paths = whole->style->paths,
				   span,
				   .needs_sudo = whole->style->needs_sudo };
	struct why_report report = episode_report(episode, &style);

	return next_command(&report, &episode->finding);
}

static void print_episode(FILE *out, const struct why_report *report, const struct episode *episode)
{
	autofree char *title = episode_title(episode), *cause = episode_cause(episode);
	autofree char *escaped_title = text_escape(title), *escaped_cause = text_escape(cause);
	autofree char *span = episode_span(report, episode);

	fprintf(out, "%s %7s  %s  --time %s\n" INDENT "%s\n",
		notes_timestamp_text(report->snapshot, episode->start_ns).text,
		time_text(episode->end_ns - episode->start_ns).text, escaped_title, span,
		escaped_cause);
	if (report->style->time && report->why.subject == WHY_OF_MACHINE) {
		autofree char *next = episode_next(report, episode);

		fprintf(out, INDENT "More: %s\n", next);
	}
}

void episodes_print(FILE *out, const struct why_report *report)
{
	const struct episodes *episodes = &report->episodes;

	if (!episodes->were_sought)
		return;
	if (!episodes->count)
		fputs("No episodes: nothing in this time was unusual for its task or handler.\n",
		      out);
	else if (episodes->count == MAX_EPISODES)
		fprintf(out, "The %d episodes that cost most:\n", MAX_EPISODES);
	else
		fprintf(out, "%zu episode%s:\n", episodes->count, plural(episodes->count));
	array_for_each(episode, episodes->at, episodes->count)
		print_episode(out, report, episode);
	fputc('\n', out);
}
