/* The list of commands. */
#pragma once

#include "cmd/command.h"

/* In the order of the help. Ends in NULL. */
extern const struct command *const commands[];

/* The command that `word` names or abbreviates, or NULL. Exits if there are several. */
const struct command *command_find(const char *word);

const struct command *command_nearest(const char *word);

/* The command that best shows what the file holds. */
const struct command *command_for_file(const char *path);
