#include "perfdata/tracepoints.h"

#include "shared/tables.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/text.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <regex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <traceevent/event-parse.h>

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define MAX_FORMAT_BYTES 16384

#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE "(__(data|rel)_loc char\\[]|" WORD "( " WORD ")*( \\*)?)"
#define FIELDS                                                                                     \
	"(\tfield:" TYPE " " WORD "(\\[(" WORD                                                     \
	"|[0-9]+)])?;\toffset:[0-9]+;\tsize:[0-9]+;\tsigned:[01];\n)+\n"
#define PLAIN_FORMAT "^name: " WORD "\nID: [0-9]+\nformat:\n" FIELDS FIELDS "print fmt:"

static const struct known {
	const char *system;
	const char *name;
	enum role role;
	const char *fields[FIELD_USES - 1]; /* from FIELD_SUBJECT on */
	const char *vector;
} known[] = {
	{ "irq", "irq_handler_entry", ROLE_IRQ_ENTRY, .fields = { "irq", "name" } },
	{ "irq", "irq_handler_exit", ROLE_IRQ_EXIT, .fields = { "irq", NULL, "ret" } },
	{ "irq", "softirq_raise", ROLE_SOFTIRQ_RAISE, .fields = { "vec" } },
	{ "irq", "softirq_entry", ROLE_SOFTIRQ_ENTRY, .fields = { "vec" } },
	{ "irq", "softirq_exit", ROLE_SOFTIRQ_EXIT, .fields = { "vec" } },
	{ "workqueue", "workqueue_queue_work", ROLE_WORK_QUEUE,
	  .fields = { "work", "workqueue", "function" } },
	{ "workqueue", "workqueue_activate_work", ROLE_WORK_ACTIVATE, .fields = { "work" } },
	{ "workqueue", "workqueue_execute_start", ROLE_WORK_START,
	  .fields = { "work", NULL, "function" } },
	{ "workqueue", "workqueue_execute_end", ROLE_WORK_END, .fields = { "work" } },
	{ "sched", "sched_switch", ROLE_SWITCH,
	  .fields = { "prev_pid", "prev_comm", "prev_state", "next_pid", "next_comm" } },
	{ "sched", "sched_waking", ROLE_WAKING, .fields = { "pid", "comm", "target_cpu" } },
	{ "sched", "sched_wakeup", ROLE_WAKEUP, .fields = { "pid", "comm", "target_cpu" } },
	{ "sched", "sched_wakeup_new", ROLE_WAKEUP_NEW, .fields = { "pid", "comm", "target_cpu" } },
	{ "sched", "sched_migrate_task", ROLE_MIGRATE, .fields = { "pid", NULL, "dest_cpu" } },
#define X(name)                                                                                    \
	{ "irq_vectors", #name "_entry", ROLE_VECTOR_ENTRY, { "vector" }, #name },                 \
		{ "irq_vectors", #name "_exit", ROLE_VECTOR_EXIT, { "vector" }, #name },
	KW_VECTORS(X)
#undef X
};

_Static_assert(ARRAY_SIZE(known) <= MAX_TRACEPOINTS, "each has an entry in struct tracepoints");

static bool find_fields(struct tracepoint *point, const struct known *kind, struct tep_event *event)
{
	const struct tep_format_field *flags = tep_find_any_field(event, "common_flags");

	if (flags)
		point->flags = (struct field){ .offset = flags->offset, .size = 1 };
	for (enum field_use use = 0; use < FIELD_USES; use++) {
		const char *name = use ? kind->fields[use - 1] : "common_pid";
		const struct tep_format_field *field =
			name ? tep_find_any_field(event, name) : NULL;

		if (name && !field)
			return false;
		if (field)
			point->fields[use] = (struct field){ field->offset, field->size,
							     field->flags & TEP_FIELD_IS_DYNAMIC,
							     field->flags & TEP_FIELD_IS_RELATIVE };
	}
	return true;
}

/*
 * libtraceevent is not safe on hostile input, so it gets only the lines before "print fmt", and
 * only if they match a strict pattern. Returns those lines, which the caller frees, or NULL.
 */
static char *fields_of(struct bytes format)
{
	autofree char *text =
		mem_check(strndup((const char *)format.at, MIN(format.left, MAX_FORMAT_BYTES)));
	regmatch_t match;
	regex_t pattern;
	bool is_plain;

	mem_check(regcomp(&pattern, PLAIN_FORMAT, REG_EXTENDED) ? NULL : &pattern);
	is_plain = !regexec(&pattern, text, 1, &match, 0);
	regfree(&pattern);
	return is_plain ? mem_format("%.*s \"\"\n", (int)match.rm_eo, text) : NULL;
}

static void parse_format(struct tracepoints *tracepoints, const struct known *kind,
			 struct bytes format)
{
	struct tracepoint point = { kind->system, kind->name, kind->vector, .role = kind->role };
	struct tep_handle *parser = mem_check(tep_alloc());
	autofree char *text = fields_of(format);
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	if (text && !tep_parse_format(parser, &event, text, strlen(text), kind->system) &&
	    find_fields(&point, kind, event)) {
		point.id = event->id;
		tracepoints->at[kind - known] = point;
		tracepoints->usable++;
	}
	tracepoints->at[kind - known].parsed = true;
	tep_free(parser);
}

static void add_format(struct tracepoints *tracepoints, const char *system, struct bytes format)
{
	array_for_each(kind, known, ARRAY_SIZE(known)) {
		char first_line[64];
		size_t length = snprintf(first_line, sizeof(first_line), "name: %s\n", kind->name);

		if (!tracepoints->at[kind - known].parsed && strcmp(system, kind->system) == 0 &&
		    format.at && format.left > length && memcmp(format.at, first_line, length) == 0)
			parse_format(tracepoints, kind, format);
	}
}

static void add_system(struct tracepoints *tracepoints, const char *system, struct bytes *data)
{
	for (uint32_t count = bytes_u32(data); count && !data->overrun; count--)
		add_format(tracepoints, system, bytes_part(data, bytes_u64(data)));
}

void tracepoints_read(struct tracepoints *tracepoints, struct bytes data)
{
	if (!text_starts_with(bytes_text(&data), TRACING_MAGIC))
		return;
	/* The byte order, the sizes of a long and of a page, and two named headers. */
	bytes_take(&data, 2 + sizeof(uint32_t));
	for (int header = 0; header < 2; header++) {
		bytes_text(&data);
		bytes_take(&data, bytes_u64(&data));
	}
	add_system(tracepoints, "ftrace", &data);
	for (uint32_t count = bytes_u32(&data); count && !data.overrun; count--)
		add_system(tracepoints, bytes_text(&data), &data);
}

/* Uses a detached tracefs mount, which goes away with its descriptor. */
void tracepoints_read_running(struct tracepoints *tracepoints)
{
	autoclose int setup = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	autoclose int root =
		syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0)
			? -1
			: (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);

	array_for_each(kind, known, ARRAY_SIZE(known)) {
		autofree char *path = mem_format("events/%s/%s/format", kind->system, kind->name);
		autoclose int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
		char text[MAX_FORMAT_BYTES];
		ssize_t size = read(fd, text, sizeof(text));

		add_format(tracepoints, kind->system, bytes_of(text, MAX(size, 0)));
	}
}

struct tracepoint *tracepoints_find(struct tracepoints *tracepoints, uint64_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (tracepoints->at[i].name && tracepoints->at[i].id == id)
			return &tracepoints->at[i];
	}
	return NULL;
}
