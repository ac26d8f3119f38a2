#include "view/events/trace/writer.h"

#include "util/units.h"

void trace_writer_begin(struct trace_writer *writer, FILE *out)
{
	*writer = (struct trace_writer){ .out = out };
	fputs("{\"traceEvents\":[", out);
}

void trace_writer_end(struct trace_writer *writer, struct json_object *summary)
{
	fputs("\n],\"otherData\":", writer->out);
	json_write_element(writer->out, 0, summary);
	fputs("}\n", writer->out);
}

void trace_writer_add(struct trace_writer *writer, struct json_object *entry)
{
	fputs(writer->entries++ ? ",\n" : "\n", writer->out);
	json_write_element(writer->out, 0, entry);
}

static struct json_object *new_entry(const char *phase, struct track_id track, const char *name)
{
	struct json_object *entry = json_new_object();

	json_put_text(entry, "ph", phase);
	json_put_number(entry, "pid", track.pid);
	json_put_number(entry, "tid", track.tid);
	json_put_text(entry, "name", name);
	return entry;
}

/*
 * Times are in microseconds. Perfetto multiplies that by 1,000 and truncates, which makes 1.001
 * into 1,000 ns. Such a number gets a hundredth of a nanosecond more.
 */
static void put_time(struct json_object *entry, const char *key, uint64_t ns)
{
	double us = (double)ns / NS_PER_US;
	struct short_text number;

	snprintf(number.text, sizeof(number.text), "%llu.%03llu%s", ns / NS_PER_US, ns % NS_PER_US,
		 us * NS_PER_US < (double)ns ? "01" : "");
	json_put(entry, key, json_object_new_double_s(us, number.text));
}

void trace_writer_name(struct trace_writer *writer, struct track_id track, const char *what,
		       const char *name)
{
	struct json_object *entry = new_entry("M", track, what), *args = json_new_object();

	json_put_text(args, "name", name);
	json_put(entry, "args", args);
	trace_writer_add(writer, entry);
}

struct json_object *trace_entry_slice(struct track_id track, const char *category, const char *name,
				      uint64_t start_ns, uint64_t end_ns)
{
	struct json_object *entry = new_entry("X", track, name);

	json_put_text(entry, "cat", category);
	put_time(entry, "ts", start_ns);
	put_time(entry, "dur", end_ns - start_ns);
	return entry;
}

struct json_object *trace_entry_counter(struct track_id track, const char *name, uint64_t ns,
					struct json_object *values)
{
	struct json_object *entry = new_entry("C", track, name);

	put_time(entry, "ts", ns);
	json_put(entry, "args", values);
	return entry;
}

void trace_entry_bind(struct json_object *slice, const char *end, uint64_t flow)
{
	json_put_number(slice, "bind_id", flow);
	json_put_flag(slice, end, true);
}
