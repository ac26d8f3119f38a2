/* The capabilities of this thread. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

#define PRIVILEGE(capability) (1ULL << (capability))

bool privilege_has(unsigned int capability);

/*
 * Permanently drops all other capabilities, for this thread and those that it starts later. Logs
 * the cause and returns a negative errno on failure.
 */
int privilege_keep_only(uint64_t kept);
