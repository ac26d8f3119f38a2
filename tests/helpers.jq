# Definitions for the checks in the tests. A check fails by raising an error that shows the value.

def is($wanted): if . == $wanted then . else error("\(.) is not \($wanted)") end;
def within($least; $most):
  if type == "number" and . >= $least and . <= $most then .
  else error("\(.) is not within \($least) to \($most)") end;
def at_least($least): within($least; infinite);
def near($wanted; $percent): within($wanted * (1 - $percent / 100); $wanted * (1 + $percent / 100));
def not_empty($what): if length == 0 then error("\($what) matches nothing") else . end;
def each(check): not_empty("each()") | map([check] | not_empty("a check in each()")[]);

# The way to say that a selector should match nothing.
def none(values): [values] | is([]);

# check() in helpers.bash turns each assertion into one of these, which log that they ran.
def logged($number): ($number | debug | empty), .;
def is($number; $wanted): logged($number) | is($wanted);
def within($number; $least; $most): logged($number) | within($least; $most);
def at_least($number; $least): logged($number) | at_least($least);
def near($number; $wanted; $percent): logged($number) | near($wanted; $percent);
def each($number; check): logged($number) | each(check);
def none($number; values): logged($number) | none(values);

def total(values): [values] | add // 0;
def window: .end_ns - .start_ns;
def on_cpu: .runtime_ns + .stolen_ns;
def interrupts: total(.cpus[] | .irq_ns + .softirq_ns);

# The most that the CPU clocks of those tasks can have counted. The clocks include interrupts, and any
# run time that a lost switch gave to another task.
def cpu_clock_limit(tasks): total(tasks | .runtime_ns) + interrupts + (.lost_ns.switch_events // 0);

# any_work and any_tasks may match nothing. work and tasks fail if they do.
def any_work($name): .work[] | select(.name == $name);
def any_tasks($comm): .tasks[] | select(.comm == $comm);
def work($name): [any_work($name)] | not_empty("work \($name)")[];
def tasks($comm): [any_tasks($comm)] | not_empty("task \($comm)")[];
def runs($name): total(any_work($name).runtime.count);
def sleeps($comm): [.sleeps[] | select(.comm == $comm)] | not_empty("sleeps of \($comm)")[];

# The sum of the five parts of a task's wall time.
def parts: .runtime_ns + .interrupted_ns + (.stolen_ns // 0) + .wait_ns + .asleep_ns;

# After a lost switch, the next task is also charged with the run time of the one before it, and the
# report gives that time. This is the sum without as much of its excess as that explains.
def parts_in($report): [parts, ([.lifetime_ns, parts - ($report.lost_ns.switch_events // 0)] | max)] | min;

# The stacks of a profile, each with the `names` of its frames and its `leaf`.
def stacks: .profile | .frames as $frames | .stacks[]
  | .names = [$frames[.frames[]].name] | .leaf = $frames[.frames[0]];
def through($name): any(.names[]; . == $name);
def samples(wanted): total(stacks | select(wanted).samples[0]);
def weight(wanted): total(stacks | select(wanted).periods[0]);
def share(wanted): 100 * samples(wanted) / samples(true);

def delay(wanted): total(.blame[] | select(wanted).delay_ns);
def blamed(wanted): 100 * delay(wanted) / delay(true);

# Each victim's culprits add up to its delay, and to its worst wait.
def keyed: to_entries | sort_by(.key) | tojson;
def adds_up: ([.blame[] | .key = (.victim | keyed)] | group_by(.key) | INDEX(.[0].key)) as $culprits | .victims
  | each(. as $victim | $culprits[del(.exited, .delay_ns, .waits, .max_ns, .max_start_ns, .max_cpu, .waiting_ns, .waiting_cpu, .affinity) | keyed] // []
    | (total(.[].delay_ns) | is($victim.delay_ns)), (total(.[].waiting_ns // 0) | is($victim.waiting_ns // 0)),
      (total(.[].in_worst_ns) | is($victim.max_ns // 0)));

# For all the lines of timehist or of a recording, slurped.
def events: .[] | select(.type == "event");
def summary: .[-1] | select(.type | is("summary"));

# Events are sorted by their ends, except for as many as the summary counts as late.
def in_order: summary.lost.late_events as $late | [.[] | select(.type != "summary").end_ns] | not_empty("in_order")
  | reduce .[] as $end_ns ({ latest: 0, late: 0 }; if $end_ns < .latest then .late += 1 else .latest = $end_ns end)
  | .late | within(0; $late);
