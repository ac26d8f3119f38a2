/* Lets writers use one generation of a table while the reader drains the other. */
#pragma once

#include "core/maps.h"

extern __u32 generations_in_use[KW_FLIPPED_TABLES];

/* With a full barrier, so that the reader either sees the writer or has its flip seen. */
static __always_inline __u32 generation_enter(struct kw_cpu *cpu, enum kw_flipped_table table)
{
	__sync_lock_test_and_set(&cpu->writing[table], cpu->writing[table] + 1);
	return kw_once(generations_in_use[table]) % 2;
}

static __always_inline void generation_leave(struct kw_cpu *cpu, enum kw_flipped_table table)
{
	__sync_lock_test_and_set(&cpu->writing[table], cpu->writing[table] + 1);
}
