#include "cmd/triggers/condition.h"

#include "cmd/options/parser.h"
#include "system/pressure.h"
#include "util/log.h"
#include "util/mem.h"

#include <ctype.h>

#define OPTION "--save-on"
#define EXAMPLE_TIME "50ms"
#define EXAMPLE_PERCENT "40%"

/* --min applies to all classes, and shorter events of some class would flood the recording. */
#define MIN_EVENT_NS NS_PER_MS

static const char *const quantities[] = { "wait",    "sleep",	 "run", "runtime",
					  "latency", "pressure", NULL };

const char *quantity_name(enum quantity quantity)
{
	return quantities[quantity];
}

static char *trim(char *text)
{
	char *end = strchr(text, '\0');

	while (end > text && end[-1] == ' ')
		*--end = '\0';
	return text + strspn(text, " ");
}

/* A bare number would be seconds, and wait>50 would never fire. */
static void parse_threshold(struct condition *condition, const char *text)
{
	if (condition->quantity == QUANTITY_PRESSURE) {
		condition->threshold_percent = option_percent(OPTION, text);
		if (condition->threshold_percent >= 100)
			log_usage_error(OPTION ": pressure is never over 100%%");
		return;
	}
	condition->threshold_ns = option_time(OPTION, text, NS_PER_US);
	if (!isalpha((unsigned char)strchr(text, '\0')[-1]))
		log_usage_error(OPTION ": '%s' has no unit; write it like %sms or %ss",
				condition->text, text, text);
}

/* For handlers, the name may be that of a class. */
static void parse_name(struct condition *condition, const char *name)
{
	enum row_class class = class_named(name, strlen(name));

	if (!*name)
		log_usage_error(OPTION ": '%s' has no name before its colon", condition->text);
	if (condition->quantity == QUANTITY_LATENCY && class == CLASS_IRQ)
		log_usage_error(OPTION ": an IRQ has no latency; use irq:runtime");
	if (condition->quantity == QUANTITY_PRESSURE)
		name = pressure_resources[option_choice("resource", name, pressure_resources)];
	if (condition->classes & CLASSES_WORK & CLASS_BIT(class))
		condition->classes = CLASS_BIT(class);
	else
		condition->name = mem_strdup(name);
}

static unsigned int classes_of(enum quantity quantity)
{
	if (quantity == QUANTITY_PRESSURE)
		return 0;
	if (quantity == QUANTITY_LATENCY)
		return CLASSES_WORK & ~CLASS_BIT(CLASS_IRQ);
	return quantity == QUANTITY_RUNTIME ? CLASSES_WORK : CLASS_BIT(CLASS_TASK);
}

/* A name may hold colons itself, as kworker/0:1 does. */
struct condition condition_parse(const char *text)
{
	autofree char *copy = mem_strdup(text);
	char *threshold = copy, *subject = strsep(&threshold, ">");
	char *colon = strrchr(subject, ':');
	struct condition condition = { .text = text };

	if (!threshold && strpbrk(text, "<="))
		log_usage_error(OPTION ": '%s' is not a condition; write it like 'wait>%s'", text,
				EXAMPLE_TIME);
	condition.quantity =
		option_choice("condition", trim(colon ? colon + 1 : subject), quantities);
	condition.classes = classes_of(condition.quantity);
	if (!threshold)
		log_usage_error(
			OPTION
			": '%s' has no threshold. Put the condition in quotes, like '%s>%s', or the shell takes > for a redirection",
			text, text,
			condition.quantity == QUANTITY_PRESSURE ? EXAMPLE_PERCENT : EXAMPLE_TIME);
	parse_threshold(&condition, trim(threshold));
	if (colon) {
		*colon = '\0';
		parse_name(&condition, trim(subject));
	}
	return condition;
}

bool condition_applies_to(const struct condition *condition, const struct row *row)
{
	const struct filter by_name = { .name = condition->name };

	return (condition->classes & CLASS_BIT(row->class)) &&
	       (filter_allows_name(&by_name, row->name) ||
		filter_allows_name(&by_name, row->task.process));
}

/* Stacks are not added, since they read the memory of other processes. */
static void query_task_state(struct query *query, enum task_state state, uint64_t min_ns)
{
	bool has_min = query->states & ~STATE(WAITING);

	query->opens_no_files |= !query_has_stacks(query);
	query->sections |= SECTION(SLEEPS);
	query->states |= STATE(WAITING) | STATE_BIT(state);
	query->sleeps_min_ns = has_min ? MIN(query->sleeps_min_ns, min_ns) : min_ns;
	query->skips_idle_sleeps = true;
}

void condition_widen_query(const struct condition *condition, struct query *query)
{
	uint64_t ns = condition->threshold_ns;

	switch (condition->quantity) {
	case QUANTITY_SLEEP:
		query_task_state(query, STATE_ASLEEP, ns);
		break;
	case QUANTITY_RUN:
		query_task_state(query, STATE_RUNNING, ns);
		break;
	case QUANTITY_WAIT:
		query->sections |= SECTION(BLAME);
		query->blame_min_ns = MIN(query->blame_min_ns, ns);
		/* fallthrough */
	case QUANTITY_RUNTIME:
	case QUANTITY_LATENCY:
		query->events_min_ns = MIN(query->events_min_ns, MAX(ns, MIN_EVENT_NS));
		break;
	case QUANTITY_PRESSURE:
		break;
	}
}
