/* Adds up time by who had a part in it. */
#pragma once

#include "why/why.h"

struct shares {
	struct share *at;
	size_t count;
	size_t nr_summed; /* after the last sum, which bounds the memory */
};

#define scoped_shares __attribute__((cleanup(shares_release))) struct shares

void shares_add(struct shares *shares, const struct row *who, uint64_t ns);

/* Leaves one share for each thread or handler, the largest first. */
void shares_sum_threads(struct shares *shares);

/* Leaves one for each program in each cgroup, or each handler, the largest first. */
void shares_sum_programs(struct shares *shares);

/* The largest after shares_sum_programs(), or one of 0 ns. */
struct share shares_top_program(struct shares *shares);

/* Orders rows by the name of their process or handler, and by cgroup. */
int row_compare_programs(const struct row *a, const struct row *b);
void shares_release(struct shares *shares);
