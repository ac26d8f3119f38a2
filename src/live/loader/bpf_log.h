/* Explains why BPF cannot run: the cause and the fix, and with -v libbpf's log. */
#pragma once

#include <stdbool.h>

/* Whether bpf_probe_read_kernel() is forbidden, as in lockdown's confidentiality mode. */
bool bpf_is_locked_down(void);

void bpf_log_init(void);

/* Explains a negative errno from loading the programs. */
void bpf_log_load_error(int err);
