/* The syntax of Trace Event JSON: one object, whose `traceEvents` has an entry on each line. */
#pragma once

#include "json/put.h"

struct trace_writer {
	FILE *out;
	uint64_t entries;
};

/* The format has only processes and threads, so every track poses as a thread. */
struct track_id {
	uint32_t pid;
	uint32_t tid;
};

void trace_writer_begin(struct trace_writer *writer, FILE *out);

/* Closes the document. Frees `summary`, which becomes its `otherData`. */
void trace_writer_end(struct trace_writer *writer, struct json_object *summary);

/* Writes and frees an entry. */
void trace_writer_add(struct trace_writer *writer, struct json_object *entry);

/* `what` is "process_name" or "thread_name". */
void trace_writer_name(struct trace_writer *writer, struct track_id track, const char *what,
		       const char *name);

struct json_object *trace_entry_slice(struct track_id track, const char *category, const char *name,
				      uint64_t start_ns, uint64_t end_ns);

/* Takes over `values`, each member of which is a series. */
struct json_object *trace_entry_counter(struct track_id track, const char *name, uint64_t ns,
					struct json_object *values);

/* Makes a slice one end of an arrow. `end` is "flow_out" or "flow_in". */
void trace_entry_bind(struct json_object *slice, const char *end, uint64_t flow);
