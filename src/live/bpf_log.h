/* What the user is told when BPF cannot run: the cause and the fix, and libbpf's log with -v. */
#pragma once

void bpf_log_init(void);

/* For a negative errno from loading an object. */
void bpf_log_load_error(int err);
