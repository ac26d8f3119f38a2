/* Takes command lines as users of perf, BCC and top type them, or says which line to type. */
#pragma once

#include "cmd/command.h"
#include "cmd/compat/words.h"

/*
 * Returns the argv for options_parse(), from the arguments of a command, which end in NULL. Exits
 * if they were meant for another tool, or are ambiguous.
 */
struct words compat_arguments(const struct command *command, char *const *words);

/* Exits with the line to type if the words, which end in NULL, start with another tool's name. */
void compat_check_tool(char *const *words);

/* Prints the tables of docs/moving.md. */
void compat_print_tables(FILE *out);
