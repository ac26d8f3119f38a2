/* Says why kwork does not take a command line, and which line to type. */
#pragma once

#include "cmd/compat/arguments.h"

/*
 * Exits with a usage error if the arguments have a refused option or an unclear plain argument.
 * Otherwise logs the notes that the table asks for.
 */
void refusal_check(const struct dialect *dialect, const struct arguments *arguments);

/* For arguments that were meant for the tool, and were scanned for the command of its line. */
_Noreturn void refusal_redirect(const struct tool *tool, const struct dialect *dialect,
				const struct arguments *arguments);
