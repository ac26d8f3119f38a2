/* The options that mean the same in every command, as argp parsers to put together. */
#pragma once

#include "model/source.h"
#include "view/view.h"

#include <argp.h>

/* What the parsers fill. The filter's cgroup is left for the source to resolve. */
struct options {
	struct filter filter;
	struct request request;
	struct view view;
	const char *cgroup;
	const char *output;
	char **workload; /* or NULL */
};

extern const struct argp window_options; /* when to measure */
extern const struct argp filter_options; /* what to measure */
extern const struct argp output_options; /* where the result goes, and in which format */
extern const struct argp table_options;	 /* its rows and columns */
extern const struct argp limit_options;	 /* sizes of the kernel's tables */

/*
 * Hands `options` to each child of the command's parser. `doc` is argp's: the text before the
 * options, a vertical tab, and the examples. Exits on a usage error.
 */
void options_parse(struct options *options, const struct argp_child *children, const char *doc,
		   int argc, char **argv);

/* For the parsers. Each exits with a message that names `option` if the text will not do. */
uint64_t option_time(const char *option, const char *text, uint64_t least_ns);
unsigned long option_number(const char *option, const char *text, unsigned long least,
			    unsigned long most);

/* Returns the index of a word in `choices`, which ends in NULL. */
unsigned int option_choice(const char *what, const char *word, const char *const *choices);

/* Calls `each` on the words of a list that commas or spaces part. */
void option_words(const char *option, const char *list,
		  void (*each)(const char *, struct options *), struct options *options);
