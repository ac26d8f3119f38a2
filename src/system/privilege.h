/* The capabilities of this thread. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

#define PRIVILEGE(capability) (1ULL << (capability))

bool privilege_has(unsigned int capability);

/* For good, and for the threads that it starts. Logs and returns a negative errno on failure. */
int privilege_keep_only(uint64_t kept);
