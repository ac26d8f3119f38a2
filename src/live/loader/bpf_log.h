/* What the user is told when BPF cannot run: the cause and the fix, and libbpf's log with -v. */
#pragma once

#include <stdbool.h>

/* Whether programs may not read kernel memory at will, as in lockdown's confidentiality mode. */
bool bpf_is_locked_down(void);

void bpf_log_init(void);

/* For a negative errno from loading an object. */
void bpf_log_load_error(int err);
