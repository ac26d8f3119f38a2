/* Reads the tables in which libjvm describes its own structs, from a process that has loaded it. */
#pragma once

#include "runtimes/runtime.h"
#include "util/hash.h"

struct hotspot_tables {
	struct hotspot_entry *entries;
	const char *missing; /* the last name that was asked for in vain; or NULL */
};

/* The static constructors of libjvm fill in parts of the tables, so they may not be complete. */
struct hotspot_tables hotspot_tables_read(struct candidate *candidate);

/*
 * For "TYPE::FIELD", the field's offset, or its address if it is static. For "TYPE", the size.
 * `name` must be a literal.
 */
uint64_t hotspot_tables_get(struct hotspot_tables *tables, const char *name);
void hotspot_tables_release(struct hotspot_tables *tables);
