/*
 * The commands and options of perf, BCC and top, and what to type in their place. The usage errors
 * come from these tables, and so does the end of docs/moving.md, through `kwork help moving`.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* In `instead`, it stands for the option's value. */
#define VALUE_MARK '$'

#define PERF_PREFIX "perf "

struct tool {
	const char *name;     /* typed after `kwork`, less PERF_PREFIX */
	const char *line;     /* the arguments for kwork; NULL if it has no equivalent */
	const char *why;      /* if it has none */
	const char *twin;     /* the command of kwork that is mistaken for it; or NULL */
	const char *commands; /* those in which its options are recognized; or NULL */
	const char *number;   /* `instead` for one plain number; NULL if that is an interval */
};

enum verdict {
	OPTION_REFUSED,
	OPTION_IGNORED, /* it asks for what kwork does anyway, or tunes what kwork has not */
	OPTION_OURS,	/* kwork has another option of that name, and nothing tells them apart */
	OPTION_NOTED,	/* the same, and a note says so */
};

/*
 * Options that share an answer. If the command has an option of the same name, that one wins unless
 * the value, or the lack of one, shows that the other tool's was meant.
 */
struct tool_option {
	unsigned int tools;  /* a mask of indexes in `tools` */
	const char *names;   /* one that takes a value ends in "=", and then any example of it */
	const char *instead; /* kwork's options; NULL to leave it out */
	const char *why;     /* or NULL */
	enum verdict verdict;
	const char *value;  /* a glob that the value, or else the next word, must match; or NULL */
	const char *unless; /* long options that show that kwork's own was meant; or NULL */
	const char *line;   /* replaces the tool's; or NULL */
	bool needs_name;    /* only after the name of the tool or of its twin */
	bool is_count;	    /* its value is a number of intervals */
};

extern const struct tool tools[];		/* ends in an entry with no name */
extern const struct tool_option tool_options[]; /* ends likewise; the first that fits wins */

static inline unsigned int tool_bit(const struct tool *tool)
{
	return 1U << (tool - tools);
}
