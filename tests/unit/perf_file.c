#include "perf_file.h"

#include "perfdata/stream.h"
#include "util/mem.h"

#define TRACE_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)

struct raw {
	uint32_t name; /* a __data_loc that points at `text` */
	int32_t current;
	uint64_t value;
	uint64_t subject;
	int32_t next;
	char next_name[16];
	char text[16];
	uint32_t flags;
} __attribute__((packed));

static const struct {
	const char *system, *name, *subject, *value, *text;
} points[POINTS] = {
	[IRQ_ENTRY] = { "irq", "irq_handler_entry", "irq", "spare", "name" },
	[IRQ_EXIT] = { "irq", "irq_handler_exit", "irq", "ret", "name" },
	[SOFTIRQ_RAISE] = { "irq", "softirq_raise", "vec", "spare", "name" },
	[SOFTIRQ_ENTRY] = { "irq", "softirq_entry", "vec", "spare", "name" },
	[SOFTIRQ_EXIT] = { "irq", "softirq_exit", "vec", "spare", "name" },
	[WORK_QUEUE] = { "workqueue", "workqueue_queue_work", "work", "function", "workqueue" },
	[WORK_START] = { "workqueue", "workqueue_execute_start", "work", "function", "name" },
	[WORK_END] = { "workqueue", "workqueue_execute_end", "work", "function", "name" },
	[SWITCH] = { "sched", "sched_switch", "prev_pid", "prev_state", "prev_comm" },
	[WAKING] = { "sched", "sched_waking", "pid", "target_cpu", "comm" },
	[MIGRATE] = { "sched", "sched_migrate_task", "pid", "dest_cpu", "comm" },
};

static void put_u32(FILE *out, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_u64(FILE *out, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_header(FILE *out, uint32_t type, uint16_t misc, size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	fwrite(&header, sizeof(header), 1, out);
}

static void put_tid_time_cpu(FILE *out, int tid, uint64_t time, int cpu)
{
	put_u32(out, tid);
	put_u32(out, tid);
	put_u64(out, time);
	put_u32(out, cpu);
	put_u32(out, 0);
}

void perf_file_record(struct perf_file *file, uint32_t type, const void *body, size_t size)
{
	put_header(file->out, type, 0, size);
	fwrite(body, 1, size, file->out);
}

void perf_file_event(struct perf_file *file, uint64_t id, struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME;
	put_header(file->out, RECORD_ATTR, 0, sizeof(attr) + sizeof(id));
	fwrite(&attr, sizeof(attr), 1, file->out);
	put_u64(file->out, id);
}

static void put_format(FILE *out, enum point point)
{
	autofree char *text =
		mem_format("name: %s\nID: %d\nformat:\n"
			   "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
			   "\tfield:unsigned char common_flags;\toffset:60;\tsize:1;\tsigned:0;\n\n"
			   "\tfield:__data_loc char[] %s;\toffset:0;\tsize:4;\tsigned:0;\n"
			   "\tfield:long %s;\toffset:8;\tsize:8;\tsigned:1;\n"
			   "\tfield:void * %s;\toffset:16;\tsize:8;\tsigned:0;\n"
			   "\tfield:pid_t next_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
			   "\tfield:char next_comm[16];\toffset:28;\tsize:16;\tsigned:0;\n\n"
			   "print fmt: \"%%d\", REC->next_pid\n",
			   points[point].name, 100 + point, points[point].text, points[point].value,
			   points[point].subject);

	fwrite(points[point].system, 1, strlen(points[point].system) + 1, out);
	put_u32(out, 1);
	put_u64(out, strlen(text));
	fputs(text, out);
}

static void put_tracing_data(struct perf_file *file, enum recorder recorder)
{
	static const char start[] =
		"\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0header_page\0\0\0\0\0\0\0\0\0"
		"header_event\0\0\0\0\0\0\0\0\0\0\0\0";
	size_t padding = recorder == BY_PERF ? sizeof(uint32_t) : 0;
	autofree char *data = NULL;
	size_t size;
	FILE *out = open_memstream(&data, &size);

	fwrite(start, 1, sizeof(start), out);
	put_u32(out, POINTS - 1);
	for (enum point point = 1; point < POINTS; point++)
		put_format(out, point);
	fclose(out);
	put_header(file->out, RECORD_TRACING_DATA, 0,
		   sizeof(uint32_t) + (recorder == BY_SIMPLEPERF ? size : padding));
	fwrite((uint32_t[]){ size, 0 }, 1, sizeof(uint32_t) + padding, file->out);
	fwrite(data, 1, size, file->out);
}

/* The features from HEADER_HOSTNAME to HEADER_GROUP_DESC, each as a string. */
static void put_chrome_os_features(struct perf_file *file)
{
	const struct {
		uint32_t length;
		char text[64];
	} feature = { sizeof(feature.text), "3.8.11" };

	for (uint32_t type = 69; type <= 83; type++)
		perf_file_record(file, type, &feature, sizeof(feature));
}

void perf_file_begin_by(struct perf_file *file, enum recorder recorder)
{
	file->out = open_memstream(&file->bytes, &file->size);
	fputs("PERFILE2", file->out);
	put_u64(file->out, 16);
	for (enum point point = 1; point < POINTS; point++) {
		perf_file_event(file, point,
				(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
							  .config = 100 + point,
							  .sample_period = 1,
							  .sample_type = TRACE_FIELDS,
							  .sample_id_all = 1 });
	}
	if (recorder == BY_CHROME_OS)
		put_chrome_os_features(file);
	put_tracing_data(file, recorder);
}

void perf_file_begin(struct perf_file *file)
{
	perf_file_begin_by(file, BY_PERF);
}

void perf_file_trace(struct perf_file *file, struct traced event)
{
	struct raw raw = { sizeof(raw.text) << 16 | offsetof(struct raw, text),
			   event.current,
			   event.value,
			   event.point == SWITCH ? (uint64_t)event.current : event.subject,
			   .next = event.next,
			   .flags = event.flags };

	snprintf(raw.next_name, sizeof(raw.next_name), "task%d", event.next);
	if (event.name)
		snprintf(raw.text, sizeof(raw.text), "%s", event.name);
	else
		snprintf(raw.text, sizeof(raw.text), "task%d", (int)raw.subject);
	put_header(file->out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 36 + sizeof(raw));
	put_u64(file->out, event.point);
	put_tid_time_cpu(file->out, event.current, event.time, event.cpu);
	put_u32(file->out, sizeof(raw));
	fwrite(&raw, sizeof(raw), 1, file->out);
}

void perf_file_sideband(struct perf_file *file, uint32_t type, uint16_t misc, const void *body,
			size_t size, uint64_t time)
{
	put_header(file->out, type, misc, size + 32);
	fwrite(body, 1, size, file->out);
	put_tid_time_cpu(file->out, 0, time, 0);
	put_u64(file->out, time ? IRQ_ENTRY : 0);
}

void perf_file_end(struct perf_file *file)
{
	fclose(file->out);
}
