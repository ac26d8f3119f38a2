/* Splits a command's arguments into kwork's options, those of other tools, and plain arguments. */
#pragma once

#include "cmd/command.h"
#include "cmd/compat/operand.h"
#include "cmd/compat/table.h"

/* Whose options the arguments may be. */
struct dialect {
	const struct command *command;
	unsigned int tools; /* a mask */
	unsigned int named; /* the tools whose name or twin was typed */
	bool tools_win;	    /* over the command, where both have an option */
};

struct argument {
	char *name;	   /* "-g" or "--sort"; NULL for a file or a number */
	const char *value; /* or NULL */
	bool is_attached;  /* the value was in the same word */
	bool is_number;
	const struct option_spec *spec;	   /* the command's option of that name; or NULL */
	const struct tool_option *foreign; /* set if another tool's was meant */
};

enum scan_stop {
	STOP_END, /* or at "--" */
	STOP_UNKNOWN_OPTION,
	STOP_OPERAND, /* at one that is neither a file nor a number */
};

struct arguments {
	struct argument *at;
	size_t count;
	enum scan_stop stop;
	enum operand operand; /* with STOP_OPERAND */
	char *const *rest;    /* the words from the stop on */
};

/* The result points into `words`, which ends in NULL. */
struct arguments arguments_scan(const struct dialect *dialect, char *const *words);

/* The last use of kwork's option with this long name, or NULL. A plain file counts as "input". */
const struct argument *arguments_find(const struct arguments *arguments, const char *long_name);

/* The first of kwork's options that took another option for its value, or NULL. */
const struct argument *arguments_find_valueless(const struct arguments *arguments);

void arguments_release(struct arguments *arguments);
