/* Reads one recording, or saved --json output, and says what is wrong with one that is not. */
#pragma once

#include "file/lines.h"
#include "json/decode.h"

struct recording {
	const char *name;
	uint64_t size;	       /* 0 if it is not known */
	struct origin origin;  /* from its header, or else from its first line of data */
	struct json_line line; /* the next window or single event; of another type at the end */
	bool ends_early;
	char *problem; /* why it cannot be read on; or NULL */

	struct lines lines;
	const struct request *request;
	bool may_jump;
	bool recognised;
	bool unfinished; /* a header has come, and its last line not yet */
	bool has_header;
};

/* "-" is standard input. Reads up to the first line of data. Close it also if it has a problem.
 * Only one that is `alone` may give sums of its windows. */
void recording_open(struct recording *recording, const char *path, const struct request *request,
		    bool alone);

/* Moves on to the next line of data. A caller that keeps a part of the last must clear it there. */
void recording_advance(struct recording *recording);

void recording_close(struct recording *recording);
