/* Lists the files that a command will map when it starts. */
#pragma once

/* Calls `each` with the program, or its interpreter if it is a script, and with its libraries. */
void libraries_of(const char *command, void (*each)(const char *path, void *context),
		  void *context);
