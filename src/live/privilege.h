/* The capabilities of this thread. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>

bool privilege_has(unsigned int capability);
