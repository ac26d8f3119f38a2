/* The names of this machine's system calls. */
#pragma once

/* NULL for a number that the build's headers do not have. */
const char *system_call_name(unsigned int number);
