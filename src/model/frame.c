#include "model/frame.h"

#include "util/text.h"

bool frame_is_entry_code(const struct frame *frame)
{
	static const char *const patterns[] = {
		"bpf_prog_*",
		"bpf_trace_run*",
		"__bpf_trace_*",
		"__traceiter_*",
		"trace_*",
		"bpf_get_*stack*",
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

	return frame->kind == FRAME_KERNEL && text_matches_any(frame->name, patterns);
}
