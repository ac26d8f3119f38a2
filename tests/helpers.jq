# Definitions for the checks in the tests. A check fails by raising an error that shows the value.

def is($wanted): if . == $wanted then . else error("\(.) is not \($wanted)") end;
def within($least; $most):
  if type == "number" and . >= $least and . <= $most then .
  else error("\(.) is not within \($least) to \($most)") end;
def at_least($least): within($least; infinite);
def near($wanted; $percent): within($wanted * (1 - $percent / 100); $wanted * (1 + $percent / 100));
def each(check): if length == 0 then error("there is nothing to check") else map(check) end;

def total(values): [values] | add // 0;
def window: .end_ns - .start_ns;
def work($name): .work[] | select(.name == $name);
def runs($name): total(work($name).runtime.count);
def tasks($comm): .tasks[] | select(.comm == $comm);

# The stacks of a profile, each with the `names` of its frames and its `leaf`.
def stacks: .profile | .frames as $frames | .stacks[]
  | .names = [$frames[.frames[]].name] | .leaf = $frames[.frames[0]];
def through($name): any(.names[]; . == $name);
def samples(wanted): total(stacks | select(wanted).samples[0]);
def share(wanted): 100 * samples(wanted) / samples(true);

def delay(wanted): total(.blame[] | select(wanted).delay_ns);
def blamed(wanted): 100 * delay(wanted) / delay(true);

# Each victim's culprits add up to its delay, and to its worst wait.
def keyed: to_entries | sort_by(.key) | tojson;
def adds_up: ([.blame[] | .key = (.victim | keyed)] | group_by(.key) | INDEX(.[0].key)) as $culprits | .victims
  | each(. as $victim | $culprits[del(.exited, .delay_ns, .waits, .max_ns, .max_start_ns, .max_cpu) | keyed] // []
    | (total(.[].delay_ns) | is($victim.delay_ns)), (total(.[].in_worst_ns) | is($victim.max_ns // 0)));

# For all the lines of timehist or of a recording, slurped.
def events: .[] | select(.type == "event");
def summary: .[-1] | select(.type | is("summary"));
def in_order: if summary.lost.late_events > 0 then . else
  [.[] | select(.type != "summary").end_ns] | . == sort | is(true) end;
