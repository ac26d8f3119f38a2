/* Declares each option in one table entry, as perf does, and hands the tables to argp. */
#pragma once

#include "util/ids.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct options;

enum option_action {
	ACTION_IGNORE,
	ACTION_ALIAS,
	ACTION_TRUE,
	ACTION_INT,
	ACTION_BITS,
	ACTION_TEXT,
	ACTION_U32,
	ACTION_U64,
	ACTION_TIME,
	ACTION_IDS,
	ACTION_CALL,
	ACTION_WORDS,
};

typedef void (*option_handler)(const char *text, struct options *options);

/* A set of options is an array that ends in an entry with no name. */
struct option_spec {
	const char *name;     /* empty if it has only a letter */
	int letter;	      /* or 0 */
	const char *argument; /* its name in the help; NULL if the option takes none */
	const char *help;
	const char *default_argument;	      /* if not NULL, the argument is optional */
	bool (*is_keyword)(const char *word); /* such an argument, even if a program has its name */

	/* An OPT_ macro sets the rest. */
	enum option_action action;
	size_t offset; /* in struct options */
	int value;
	uint64_t min, max;
	option_handler handler;
	void (*finish)(struct options *options); /* of the last entry: runs after all arguments */
};

/* A member of the wrong type does not compile. */
#define OPT_STORE(how, type, member)                                                               \
	.action = (how), .offset = _Generic(((struct options *)NULL)->member, __typeof__(type)     \
					    : offsetof(struct options, member))

#define OPT_IGNORE .action = ACTION_IGNORE
#define OPT_ALIAS .action = ACTION_ALIAS /* another name for the option above */
#define OPT_TRUE(member) OPT_STORE(ACTION_TRUE, bool, member)
#define OPT_INT(member, to) OPT_STORE(ACTION_INT, int, member), .value = (to)
#define OPT_BITS(member, bits) OPT_STORE(ACTION_BITS, unsigned int, member), .value = (bits)
#define OPT_TEXT(member) OPT_STORE(ACTION_TEXT, const char *, member)
#define OPT_U32(member, lo, hi) OPT_STORE(ACTION_U32, uint32_t, member), .min = (lo), .max = (hi)
#define OPT_U64(member, lo, hi) OPT_STORE(ACTION_U64, uint64_t, member), .min = (lo), .max = (hi)
#define OPT_TIME(member, min_ns) OPT_STORE(ACTION_TIME, uint64_t, member), .min = (min_ns)
#define OPT_IDS(member) OPT_STORE(ACTION_IDS, struct ids, member)
#define OPT_CALL(function) .action = ACTION_CALL, .handler = (function)
#define OPT_WORDS(function) .action = ACTION_WORDS, .handler = (function) /* for each in a list */

/* A part of a command's help. */
struct option_group {
	const struct option_spec *set;
	const char *heading; /* NULL to continue the group above */
};

/*
 * `groups` ends in an empty entry. `doc` is argp's: the text before the options, a vertical tab,
 * and the examples. Exits on a usage error.
 */
void options_parse(struct options *options, const struct option_group *groups, const char *doc,
		   int argc, char **argv);

/*
 * The option that is called "-T" or "--duration", or the only one that "--dur" abbreviates; or
 * NULL. An alias gives its original.
 */
const struct option_spec *option_find(const struct option_group *groups, const char *name,
				      bool by_prefix);

/* -h, which argp lacks. */
extern const struct argp short_help_argp;

/* For handlers. On invalid text, each exits with a message that names the option. */
uint64_t option_time(const char *option, const char *text, uint64_t min_ns);
unsigned long option_number(const char *option, const char *text, unsigned long min,
			    unsigned long max);
uint64_t option_size(const char *option, const char *text, uint64_t min_bytes);
double option_percent(const char *option, const char *text);

/* Calls `each` for every word of a list that is separated by commas or spaces. */
void option_words(const char *option, const char *list, option_handler each,
		  struct options *options);

/* Returns the index of `word` in `choices`, which ends in NULL. Exits if it is not there. */
unsigned int option_choice(const char *what, const char *word, const char *const *choices);

/* Returns the index of the first choice that starts with `word`, or -1. */
int option_prefix(const char *word, const char *const *choices);
