#!/usr/bin/env bats
# The size of the hot programs that live/budget.bats has no load for, with all their options, as Debian's clang 14
# builds them. Raise a figure only with a run of `make bench` that shows what it costs.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "no hot program has more instructions than its budget" {
	readelf -sW "$ROOT/build/bpf/kwork.linked.o" >symbols 2>/dev/null
	while read -r program budget; do
		size=$(awk -v name="$program" '$8 == name { print $3 / 8; exit }' symbols)
		echo "$program has $size instructions, and a budget of $budget"
		((size > 0 && size <= budget))
	done <<-'EOF'
		on_irq_entry 272
		on_irq_exit 159
		on_local_timer_entry 170
		on_vector_exit 155
		timeline_note_owner_in_irq 86
		on_contention_begin 45
		on_contention_end 45
		on_sample 981
		stack_insert 146
		capture_frame 61
		unwind_step 344
		frame_leave 794
		python_step_current 788
		hotspot_step_current 1928
	EOF
}
