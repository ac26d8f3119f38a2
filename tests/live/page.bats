#!/usr/bin/env bats
# The data in the page of a live `why`. tests/formats/page.bats has the page in a browser.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Puts the JSON of page.html in `out`.
read_page() {
	sed -n 's|^<script id="data" type="application/json">\(.*\)</script>$|\1|p' page.html >out
}

# bats test_tags=sanitized
@test "a command's page has a bar for each process, is private, and has arguments only with --cmdlines" {
	umask 022
	script="sleep 0.3; $LOAD clocked-spin 200 >clock; : s3cret"
	kwork why -o page.html -- sh -c "$script"
	[ "$(stat -c %a page.html)" = 600 ]
	run -1 grep -c s3cret page.html
	read_page
	check --argjson clock "$(tail -n 1 clock)" '(.bars | map(.name) | is(["sh", "sleep", "load"])), (.buckets | length | at_least(2)),
		(.bars[1].asleep | at_least(295e6)), (.bars[2].start - .bars[1].end | at_least(-20e6)),
		(.bars[2].running | near($clock; 25)), (.stacks.names | index("main") | at_least(0))'
	kwork why -o page.html --cmdlines -- sh -c 'true; : s3cret'
	grep -q s3cret page.html
}

# bats test_tags=full
@test "the machine's page has steps that add up to its time, and USR1 rewrites it" {
	spinner hog 1
	mkfifo end
	start_kwork why -a -o page.html -- cat end
	gets_cpu "${started[0]}"
	kill -USR1 "$measuring"
	eventually grep -qs '</script>$' page.html
	sleep 0.3
	: >end
	wait "$measuring"
	[ "$(grep -c DOCTYPE page.html)" = 1 ]
	read_page
	check '(.subject | is("machine")), (.buckets | length | at_least(2)),
		(total(.buckets[].length) / window | near(1; 0.01)), (total(.buckets[].cpu[]) / .cpus / window | near(1; 1)),
		(.keys | map(.[3]) | index("hog") | at_least(0)), (.stacks.origins | none(.[] | select(startswith("user"))))'
}
