#include "model/frame.h"

#include "model/row.h"
#include "util/mem.h"
#include "util/text.h"

char *frame_label(const struct frame *frame, bool with_line)
{
	const char *place = with_line && frame->runtime ? frame->srcline : NULL;

	if (!place && frame_is_in_script(frame))
		place = basename(frame->object);
	return place ? mem_format("%s (%s)", frame->name, place) : mem_strdup(frame->name);
}

bool frame_is_unresolved(const struct frame *frame)
{
	const char *file = basename(frame->object ?: "");

	return strcmp(frame->name, ROW_UNKNOWN) == 0 || strcmp(frame->name, FRAME_JIT) == 0 ||
	       (*file && text_starts_with(frame->name, file) &&
		text_starts_with(frame->name + strlen(file), "+0x"));
}

bool frame_is_bpf_dispatch(const struct frame *frame)
{
	static const char *const patterns[] = {
		"bpf_prog_*",	 "bpf_trace_run*",  "__bpf_trace_*",
		"__traceiter_*", "bpf_get_*stack*", NULL,
	};

	return frame->kind == FRAME_KERNEL && text_matches_any(frame->name, patterns);
}

bool frame_is_entry_code(const struct frame *frame)
{
	static const char *const patterns[] = {
		"trace_*",
		"*do_softirq*",
		"handle_softirqs*",
		"*irq_exit",
		"*irq_exit_rcu",
		"invoke_softirq*",
		"__softirqentry_text_start",
		"call_on_irq_stack",
		"__switch_to*",
		"perf_trace_*",
		"*handle_*irq*",
		"el[01]*_interrupt",
		"*el[01]*_irq*",
		"do_interrupt_handler",
		NULL,
	};

	return frame_is_bpf_dispatch(frame) ||
	       (frame->kind == FRAME_KERNEL && text_matches_any(frame->name, patterns));
}
