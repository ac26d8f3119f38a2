#include "model/sleep.h"

#include "model/row.h"
#include "util/mem.h"
#include "util/text.h"

const char *const state_names[] = { "running", "waiting", "asleep", NULL };

enum task_state state_named(const char *name, size_t length)
{
	enum task_state state = 0;

	while (state < STATES && !text_is(state_names[state], name, length))
		state++;
	return state;
}

const char *sleep_kind_name(enum sleep_kind kind)
{
#define X(NAME, name) [SLEEP_##NAME] = (name),
	static const char *const names[] = { SLEEP_KINDS(X) };
#undef X

	return names[kind];
}

enum sleep_kind sleep_kind_named(const char *name, size_t length)
{
	enum sleep_kind kind = SLEEP_NONE + 1;

	while (kind < SLEEP_OTHER && !text_is(sleep_kind_name(kind), name, length))
		kind++;
	return kind;
}

const char *sleep_resource_name(enum sleep_resource resource)
{
	static const char *const names[RESOURCES] = { NULL, "mutex", "kernel_lock", "server_socket",
						      "unix_client" };

	return names[resource];
}

enum sleep_resource sleep_resource_named(const char *name, size_t length)
{
	enum sleep_resource resource = RESOURCES - 1;

	while (resource && !text_is(sleep_resource_name(resource), name, length))
		resource--;
	return resource;
}

int sleep_compare(const struct sleep *a, const struct sleep *b)
{
	int order = COMPARE(a->kind, b->kind);

	if (order || !a->kind)
		return order;
	order = COMPARE(a->idle, b->idle) ?: COMPARE(a->waker_class, b->waker_class);
	order = order ?: COMPARE(a->waker_tid, b->waker_tid) ?: COMPARE(a->waker_pid, b->waker_pid);
	order = order ?: COMPARE(a->open, b->open) ?: COMPARE(a->continued, b->continued);
	order = order ?: COMPARE(a->resource, b->resource);
	return order ?: text_compare(a->call, b->call) ?: text_compare(a->waker, b->waker);
}

void sleep_pool_strings(struct sleep *sleep, struct names *names)
{
	if (!sleep->kind)
		return;
	sleep->call = names_add(names, sleep->call);
	sleep->waker = names_add(names, sleep->waker);
	sleep->waker_process = names_add(names, sleep->waker_process);
}

void sleep_forget_ids(struct sleep *sleep)
{
	sleep->waker_tid = sleep->waker_pid = NO_ID;
	sleep->waker_process = NULL;
	sleep->continued = false;
}

char *sleep_waker_text(const struct sleep *sleep)
{
	int id = sleep->waker_tid == NO_ID ? sleep->waker_pid : sleep->waker_tid;

	if (!sleep->waker)
		return mem_strdup(sleep->open ? "(still asleep)" : "-");
	if (CLASS_BIT(sleep->waker_class) & CLASSES_WORK)
		return mem_format("%s (%s)", sleep->waker, class_name(sleep->waker_class));
	return mem_format(id == NO_ID ? "%s" : "%s:%d", sleep->waker, id);
}
