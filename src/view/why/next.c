#include "view/why/next.h"

#include "data/profile/states.h"
#include "util/mem.h"
#include "util/text.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

/* A longer command after -- would crowd out the findings. */
#define MAX_COMMAND_COLUMNS 110

static bool is_printable(const char *word)
{
	autofree char *escaped = text_escape(word);

	return strcmp(escaped, word) == 0;
}

/* A byte that cannot be shown is left to printf. */
static void print_word(FILE *out, const char *word)
{
	if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
		fprintf(out, " %s", word);
	} else if (is_printable(word)) {
		fputs(" '", out);
		for (; *word; word++)
			fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
		fputc('\'', out);
	} else {
		fputs(" \"$(printf '", out);
		for (; *word; word++)
			fprintf(out,
				strchr("%-", *word) || !strchr(PLAIN_CHARACTERS, *word) ? "\\%03o"
											: "%c",
				(unsigned char)*word);
		fputs("')\"", out);
	}
}

static void print_option(FILE *out, const char *option, const char *argument)
{
	if (!argument || !*argument)
		return;
	fprintf(out, " %s", option);
	print_word(out, argument);
}

static void print_source(FILE *out, const struct why_style *style)
{
	for (const char *const *path = style->paths; path && *path; path++)
		print_option(out, "-i", *path);
	print_option(out, "--time", style->time);
	if (!style->paths)
		fputs(" -T 5", out);
}

static void print_filter(FILE *out, const struct filter *target, bool with_tree)
{
	autofree char *pids = ids_text(&target->pids), *tids = ids_text(&target->tids);

	print_option(out, "-p", pids);
	for (char *const *name = target->processes; *name; name++)
		print_option(out, "-p", *name);
	fputs(with_tree ? " --tree" : "", out);
	print_option(out, "-t", tids);
	print_option(out, "-u", target->user);
	print_option(out, "--cgroup",
		     target->cgroup ? target->cgroup + target->cgroup_may_be_short : NULL);
	print_option(out, "--container", target->container);
	print_option(out, "--pod", target->pod);
}

/* Some names would read as a list or a number, so those are given as a prefix. To be freed. */
static char *pattern_for(const char *name)
{
	int length = (int)strcspn(name, ",*?[");

	if (!length || strchr("-/ ", *name))
		return NULL;
	return mem_format("%.*s%s", length, name,
			  name[length] || !name[strspn(name, "0123456789- ")] ? "*" : "");
}

/* A name also selects the processes that start later, so it outlasts any pid. */
static void print_victim(FILE *out, const struct share *victim, bool has_exited)
{
	const struct task *task = &victim->row.task;
	autofree char *pattern = pattern_for(task->process ?: victim->row.name ?: "");

	if (task->cgroup.container && !task->cgroup.pod)
		print_option(out, "--container", task->cgroup.container);
	else if (pattern && (has_exited || victim->processes > 1 || task->id.pid == NO_ID))
		print_option(out, "-p", pattern);
	else
		fprintf(out, " -p %d", task->id.pid);
}

/* Returns NULL if the line may not be shown, or is too long. To be freed. */
static char *command_text(const struct why_style *style)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);
	char *text;

	for (char *const *word = style->command; *word; word++)
		print_word(out, *word);
	text = text_end(&builder);
	if (text_width(text) <= MAX_COMMAND_COLUMNS &&
	    (style->shows_cmdlines || !style->command[1]))
		return text;
	free(text);
	return NULL;
}

static void print_target(FILE *out, const struct why_report *report, const struct cause *cause)
{
	const struct why_style *style = report->style;
	autofree char *command = style->command ? command_text(style) : NULL;

	if (command) {
		fprintf(out, "%s --%s", report->why.subject == WHY_OF_COMMAND ? "" : " -T 5",
			command);
		return;
	}
	if (style->command || (report->why.subject == WHY_OF_MACHINE && cause->victim.ns))
		print_victim(out, &cause->victim,
			     !style->paths && (style->command || cause->victim.row.exited));
	else
		print_filter(out, &report->target, report->why.has_descendants);
	print_source(out, style);
}

static bool has_stacks(const struct why_report *report, unsigned int states)
{
	const struct profile *profile = report->snapshot->profile;

	return !report->style->paths || (profile && !profile_missing_states(profile, states));
}

static const char *command_for_target(const struct why_report *report, const struct cause *cause)
{
	enum cause_kind kind = cause->kind;

	if (cause_is_mostly_short_waits(cause) && !report->style->paths)
		return "blame --min 0";
	if (kind == CAUSE_MEMORY && has_stacks(report, STATES_ALL))
		return "profile --wall -g";
	if (kind == CAUSE_CPU || (kind == CAUSE_MEMORY && !report->snapshot->measured.sleeps))
		return has_stacks(report, STATE(RUNNING)) ? "profile -g" : "top --stdio";
	if (kind == CAUSE_STEAL)
		return "offcpu";
	if (!cause_kind_is_sleep(kind) && report->snapshot->blame)
		return "blame";
	if (!cause_kind_is_sleep(kind))
		return report->snapshot->measured.latency & CLASS_BIT(CLASS_TASK)
			       ? "latency -k sched"
			       : "offcpu";
	if (!has_stacks(report, STATE(ASLEEP)))
		return "offcpu";
	return kind == CAUSE_TIMER ? "profile --off-cpu -g" : "profile --off-cpu --wakers -g";
}

static void print_for_handler(FILE *out, const struct why_report *report, const struct row *handler)
{
	const struct profile *profile = report->snapshot->profile;
	bool is_sampled = handler->class == CLASS_SOFTIRQ && has_stacks(report, STATE(RUNNING)) &&
			  profile && (profile->keys & BY(CONTEXT));

	fprintf(out, "%s -k %s", is_sampled ? "profile" : "report", class_word(handler->class));
	print_option(out, "--name", handler->name);
	print_source(out, report->style);
}

char *next_command(const struct why_report *report, const struct finding *finding)
{
	const struct cause *cause = &finding->cause;
	bool of_machine = report->why.subject == WHY_OF_MACHINE;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs(report->style->needs_sudo ? "sudo kwork " : "kwork ", out);
	if (cause->kind == CAUSE_INTERRUPTS && cause->culprits->ns) {
		print_for_handler(out, report, &cause->culprits->row);
	} else if ((of_machine && !cause->victim.ns) ||
		   (cause->kind == CAUSE_STEAL &&
		    (of_machine || !report->snapshot->measured.sleeps))) {
		fputs("top --stdio", out);
		print_source(out, report->style);
	} else {
		fputs(of_machine ? "why" : command_for_target(report, cause), out);
		print_target(out, report, cause);
	}
	return text_end(&builder);
}

char *next_command_for_file(const char *path, const struct filter *target, bool needs_sudo)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs(needs_sudo ? "sudo kwork why" : "kwork why", out);
	print_option(out, "-i", path);
	print_filter(out, target, false);
	return text_end(&builder);
}
