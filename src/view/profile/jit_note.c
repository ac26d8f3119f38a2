#include "view/profile/jit_note.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#define MIN_PERCENT 1

/* The runtimes are those that src/symbols/spaces.c tells apart. The last is for all others. */
static const struct runtime {
	const char *name;
	const char *advice;
} runtimes[] = {
	{ "node ", "Start Node with --perf-basic-prof." },
	{ "java ",
	  "Start Java with -XX:+PreserveFramePointer, and run `jcmd PID Compiler.perfmap' before the profile ends." },
	{ "dotnet ", "Start .NET with DOTNET_PerfMapEnabled=1." },
	{ "erlang ", "Start Erlang with +JPperf true." },
	{ "wasmtime ", "Start Wasmtime with --profile=perfmap." },
	{ "ruby ", "Start Ruby with --yjit-perf." },
	{ "php ", "Start PHP with -d opcache.jit_debug=0x10." },
	{ "postgres ", "Set jit_profiling_support=on in PostgreSQL." },
	{ "", "Have its runtime write a /tmp/perf-PID.map or a jitdump." },
};

/* The runtime of the stack's innermost unnamed JIT code, or NULL. */
static const struct runtime *runtime_of(const struct profile *profile, const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack_frame(profile, stack, i);
		const struct runtime *runtime = runtimes;

		if (!frame->object || !text_starts_with(frame->object, FRAME_JIT_OBJECT))
			continue;
		while (!text_starts_with(frame->object + strlen(FRAME_JIT_OBJECT), runtime->name))
			runtime++;
		return runtime;
	}
	return NULL;
}

static bool has_unnamed_code(const struct profile *profile)
{
	pointers_for_each(frame, profile->frames, profile->nr_frames) {
		if (strcmp(frame->name, FRAME_JIT) == 0)
			return true;
	}
	return false;
}

bool jit_note_log(const struct profile *profile)
{
	uint64_t periods[ARRAY_SIZE(runtimes)] = { 0 }, total;
	bool any = false;

	if (!has_unnamed_code(profile))
		return false;
	total = profile_total(profile, 0).period;
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		const struct runtime *runtime = runtime_of(profile, stack);

		if (runtime)
			periods[runtime - runtimes] += stack->counts->period;
	}
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (percent_of(periods[i], total) < MIN_PERCENT)
			continue;
		log_note("%.0f%% of the profile has JIT code with no name. %s",
			 percent_of(periods[i], total), runtimes[i].advice);
		any = true;
	}
	return any;
}
