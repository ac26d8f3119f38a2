/* Writes scanned arguments in the form that kwork's parser takes. */
#pragma once

#include "cmd/compat/arguments.h"
#include "cmd/compat/words.h"

/*
 * Adds the arguments to `line`, with kwork's options for those of other tools, -i before a file,
 * -I and -T for numbers, and -- before a program. `tool` says what a number means, and may be NULL.
 */
void translate_arguments(struct words *line, const struct arguments *arguments,
			 const struct command *command, const struct tool *tool);

/* Adds "COMMAND OPTION...", less those options that `arguments` make unnecessary. */
void translate_defaults(struct words *line, const char *defaults, char *const *arguments);

/* The command that "COMMAND OPTION..." starts with. */
const struct command *translate_command(const char *defaults);

/* The words of a row's `instead`, with the value, which may be NULL, filled in. */
struct words translate_instead(const char *instead, const char *value);

/* record could read a plain file or write it, unless -o is given. */
bool translate_may_write(const struct arguments *arguments, const struct command *command);
