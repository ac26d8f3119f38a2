/* The readers of the parts of a line. Strings that they give stay in the line's text. */
#pragma once

#include "model/source.h"
#include "json/scan.h"

/* In decode_row.c. */
uint64_t decode_date(struct scan *scan);
enum row_class decode_class(struct scan *scan);

/* Reads the value if the key is one of a row's, and returns whether it was. */
bool decode_row_key(struct scan *scan, struct word key, struct row *row);

/* Call it after the last key. */
void decode_row_finish(struct row *row);
struct row decode_row(struct scan *scan, enum row_class class);

/* In decode_window.c. */
unsigned int decode_bits(struct scan *scan, const char *const *names);
unsigned int decode_dimensions(struct scan *scan, enum dimension_use use);
struct measured decode_measured(struct scan *scan);
struct snapshot *decode_window(struct scan *scan, const struct query *query);

/* In decode_blame.c. Each is the scan at a member's value, or has a null `at`. */
void decode_blame(struct scan *scan, struct scan victims, struct scan culprits,
		  struct snapshot *snapshot);

/* In decode_profile.c. */
struct frame decode_frame(struct scan *scan);
struct profile *decode_profile(struct scan *scan);

/* In decode_event.c. */
void decode_event(struct scan *scan, struct trace_event *event);

/* For a part of the text that was read later, with a scan of its own. */
void decode_pass_on_problem(struct scan *scan, const struct scan *part);
