#!/usr/bin/env bats
# The size of the programs that run for every event, with all their options, as Debian's clang 14
# builds them. Raise a figure only with a run of `make bench` that shows what it costs.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "no hot program has more instructions than its budget" {
	readelf -sW "$ROOT/build/bpf/kwork.linked.o" >symbols 2>/dev/null
	while read -r program budget; do
		size=$(awk -v name="$program" '$8 == name { print $3 / 8; exit }' symbols)
		echo "$program has $size instructions, and a budget of $budget"
		((size > 0 && size <= budget))
	done <<-'EOF'
		on_switch 423
		on_waking 493
		on_softirq_raise 45
		on_softirq_entry 162
		on_softirq_exit 157
		on_irq_entry 249
		on_irq_exit 156
		on_local_timer_entry 143
		on_vector_exit 155
		on_work_queued 259
		on_work_start 673
		on_work_end 435
		switch_with_blame 874
		timeline_note_owner_in_irq 360
		switch_with_sleeps 734
		waking_with_sleeps 1518
		on_contention_begin 25
		on_contention_end 25
		on_sched_exit 75
		on_sample 981
		stack_insert 146
		capture_frame 61
		unwind_step 344
		frame_leave 794
		python_step_current 788
		hotspot_step_current 1854
	EOF
}
