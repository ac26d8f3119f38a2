/*
 * floor TRACEPOINT...: attaches the floor to each until it is killed. With none, only loads it.
 * The word `meter' has the kernel time every BPF program meanwhile.
 */
#include "floor.skel.h"

#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct floor *skel = floor__open_and_load();

	if (!skel)
		err(1, "cannot load BPF programs");
	for (int i = 1; i < argc; i++) {
		struct bpf_program *program = bpf_object__find_program_by_name(skel->obj, argv[i]);

		if (strcmp(argv[i], "meter") == 0 ? bpf_enable_stats(BPF_STATS_RUN_TIME) < 0
						  : !program || !bpf_program__attach(program))
			err(1, "%s", argv[i]);
	}
	if (argc > 1) {
		fputs("Measuring\n", stderr);
		pause();
	}
	floor__destroy(skel);
	return 0;
}
