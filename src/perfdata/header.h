/* A perf.data's metadata, from its header and features or from a pipe's first records. */
#pragma once

#include "perfdata/attrs.h"
#include "perfdata/tracepoints.h"
#include "symbols/recorded.h"

#define PIPE_HEADER_BYTES 16
#define MAX_CPUS 8192

struct header {
	uint64_t data_size; /* or STREAM_TO_END */
	bool ends_early;    /* the features are missing or truncated */
	bool unfinished;    /* perf never wrote the data's size */
	bool file_for_each_cpu;
	bool is_directory; /* more records are in data.0 and so on */

	struct attrs attrs;
	struct tracepoints tracepoints;
	struct recorded *files;
	char host[ORIGIN_TEXT_SIZE]; /* each may be empty */
	char release[ORIGIN_TEXT_SIZE];
	char arch[ORIGIN_TEXT_SIZE];
	struct origin_details details;
	uint32_t online_cpus;
	bool cpus[MAX_CPUS]; /* those on which events were opened */
	size_t nr_cpus;	     /* how many those are */
	bool per_task;
	uint64_t wall_offset_ns; /* from perf's clock to the wall clock; or 0 */
	uint64_t hardware_trace_bytes;
};

/* For a file not in pipe format. Seeks to its first record. Returns an error message, or NULL. */
const char *header_read(struct header *header, int fd, uint64_t file_size);

/* For the records that perf itself writes. Consumes any payload from the stream. */
void header_take_record(struct header *header, const struct record *record, struct stream *stream);
