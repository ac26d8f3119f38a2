source "$BATS_TEST_DIRNAME/../helpers.bash"
@test "load" {
 for a in "profile" "profile -g" "profile --wall --wakers" "profile --off-cpu --unwind fp" "timehist -g --min 1s -k irq,softirq,workqueue,sched --sleeps" "record --profile -g -o x" offcpu; do
 kwork $a -v -- true 2>&1 >/dev/null | grep -B14 -E "^processed|END PROG" | tail -n 18 | cut -c1-200 | sed 's/^/# /' >&3 || true
 done
}
