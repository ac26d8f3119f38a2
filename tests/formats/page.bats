#!/usr/bin/env bats
# The page of `why`, in headless Chromium. incident.js makes up two minutes, in which Redis stalls in
# second 24, a backup runs from 54 to 69, and packets arrive in a storm from 96 to 100.

source "$BATS_TEST_DIRNAME/setup.bash"

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$BATS_TEST_DIRNAME/incident.js" 120 >shop.json
	kwork why -i shop.json -o shop.html
	start_browser
}

# Usage: column TABLE INDEX. An expression for the texts of that column, without their small print.
column() {
	echo "[...document.querySelectorAll('#$1 tbody tr')].map((row) => row.cells[$2].firstChild.textContent)"
}

# Usage: cell TABLE NAME INDEX
cell() {
	echo "$(column "$1" "$3")[$(column "$1" 0).indexOf('$2')]"
}

# Usage: runs_for FILE FIRST END NAME. That task's CPU time in those lines, worded as on the page.
runs_for() {
	sed -n "$(($2 + 1)),$3p" "$1" | jq -s "[.[].tasks[] | select(.comm == \"$4\").cpu_ns] | add / 1e9" |
		awk '{ printf "\"%#.3g s\"", $1 }' | sed 's/\. / /'
}

# Usage: drag mouse|touch FROM TO, in shares of the time axis.
drag() {
	point "$1" "$(move_to '.cpu .plot' "$2"), {\"type\": \"pointerDown\", \"button\": 0},
		$(move_to '.cpu .plot' "($2 + $3) / 2"), $(move_to '.cpu .plot' "$3"), {\"type\": \"pointerUp\", \"button\": 0}"
}

LABELS='[...document.querySelectorAll(".lane .label > span")].map((label) => label.textContent).join()'

@test "the findings come first, and then the lanes, on one axis" {
	open_page shop.html
	shows "$(kwork why -i shop.json --json | jq '.findings[0].text | split(". ")[0]')" 'findings.querySelector("h3").textContent'
	shows '",Episodes,CPU,Waits for a CPU,gunicorn,postgres,pigz,redis-server,nginx,web,db,backup"' "$LABELS"
	shows '[[54,69],[54,69],[96,100]]' '[[".marks .extent", 1], [".row svg", 2], [".marks .extent", 2]]
		.map(([selector, index]) => document.querySelectorAll(selector)[index])
		.map((node) => (node.querySelector("path") || node).getBoundingClientRect())
		.map(({ left, right }) => [left, right].map((x) =>
			Math.round(120 * (x - overlay.getBoundingClientRect().left) / overlay.offsetWidth)))'
	point mouse "$(move_to '.heat .plot' 0.505 0.22)"
	shows "\"09:01:00.000 – 09:01:01.000Z$(sed -n 61p shop.json |
		jq '[.tasks[].latency.hist[] | select(.[0] >= 2097152 and .[0] < 4194304)[2]] | add') waits of 2.10 ms to 4.19 ms\"" \
		'tooltip.innerText.replace("\n", "")'
	shows '[0,0]' '[performance.getEntriesByType("resource").length, document.documentElement.scrollWidth - document.body.clientWidth]'
}

@test "a drag narrows the tables and the flame graph, and the address and --time keep the span" {
	open_page shop.html
	shows "$(runs_for shop.json 0 120 pigz)" "$(cell tasks pigz 1)"
	drag mouse 0.67 0.505
	drive POST /refresh '{}'
	shows "[\"#time=60,81\",$(runs_for shop.json 60 81 pigz)]" "[location.hash, $(cell tasks pigz 1)]"
	click "//input[@id='waiting']"
	click "//input[@id='asleep']"
	click "$(box pigz)"
	shows "$(runs_for shop.json 60 81 pigz)" 'detail.textContent.match(/, (.*) running$/)[1]'
	click "//*[@id='option']//button"
	shows '"Copied"' 'option.querySelector("button").textContent'
	read -r option span < <(evaluate 'String(getSelection())' | jq -r .)
	kwork top -i shop.json "$option" "$span" --json >out
	check '(.start_ns | is(1060e9)), (.end_ns | is(1081e9))'
	click "//button[@id='whole']"
	shows "$(runs_for shop.json 0 120 pigz)" "$(cell tasks pigz 1)"
	drive POST /back '{}'
	eventually shows '"Span 09:01:00 – 09:01:21Z 21.0 s"' chosen.textContent
}

@test "an episode narrows them to its own windows, though the axis is coarser" {
	"$BATS_TEST_DIRNAME/incident.js" 450 >long.json
	kwork why -i long.json -o long.html
	open_page long.html
	shows "$(runs_for long.json 0 450 postgres)" "$(cell tasks postgres 1)"
	shows true 'limits.innerText.includes("450 windows that were measured are summed into 225 steps of at most 2.00 s")'
	click "//ol[@id='episodes']//button"
	shows '["967 ms","960 ms",[24]]' "[$(cell tasks redis-server 1), $(cell sleeps gunicorn 4), $(widths keysCommand)]"
	click "//input[@id='all-sleeps']"
	shows '[16]' "$(widths keysCommand)"
	click "//*[@id='episode']//button[@class='link']"
	shows '["#episode=1&all-sleeps=1&search=get",48]' '[location.hash, parseInt(matched.textContent.slice(8))]'
	evaluate 'scrollTo(0, 0)'
	click "//*[@class='lane marks']//button[text()=3]"
	shows '"Storm of NET_RX (softirq)"' 'episode.querySelector("h3").textContent'
	open_page 'long.html#time=200,240'
	shows "$(runs_for long.json 200 240 pigz)" "$(cell tasks pigz 1)"
}

@test "the keys select spans and episodes" {
	open_page shop.html
	evaluate 'timeline.focus()'
	press Right PageDown Right Shift+Right Shift+Right Left
	shows '"#time=10,13"' location.hash
	press Shift+End
	shows '"#time=10,120"' location.hash
	press ']' ']' ']' '['
	shows '["#episode=2","timeline"]' '[location.hash, document.activeElement.id]'
	press Left
	shows '"#time=53,68"' location.hash
	press Escape Tab Enter
	shows '["#episode=1","true"]' '[location.hash, document.activeElement.ariaPressed]'
}

@test "a table can be sorted and unfolded, and a target's page can show the machine" {
	kwork why -i shop.json --container web -o web.html
	open_page web.html
	shows '[["gunicorn"],[100],[]]' "[$(column tasks 0), $(widths gunicorn), $(widths pigz)]"
	click "//option[@value='machine']"
	click "//*[@id='tasks']//button[text()='Asleep']"
	shows '["gunicorn","nginx","redis-server","postgres","pigz"]' "$(column tasks 0)"
	click "//*[@id='blame']/button"
	shows '[7,"Show fewer",1]' "[$(column blame 0).length, document.activeElement.textContent, $(boxes pigz).length]"
}

@test "on a phone, in the dark, nothing overflows and a finger selects" {
	set_width 360
	devtools Emulation.setEmulatedMedia '{"features": [{"name": "prefers-color-scheme", "value": "dark"}]}'
	open_page shop.html
	drag touch 0.254 0.504
	found=$(evaluate '[location.hash, document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]')
	set_width 1280
	devtools Emulation.setEmulatedMedia '{}'
	[ "$found" = '["#time=30,61",360,"rgb(15, 18, 22)"]' ]
}

@test "hostile names stay text, a gap is drawn short, and each host has its own rows" {
	head -n 3 shop.json | sed 's|redis-server|</script><img src=x>|g' >one.json
	sed 's/shop-2/shop-3/; s/T09:/T21:/' one.json >two.json
	kwork why -i one.json -i two.json -o two.html
	open_page 'two.html#all-tasks=1&time=junk&episode=99&zoom=x.7'
	shows '[0,["shop-2","shop-3"]]' "[document.images.length, [...tasks.querySelectorAll('td:first-child')]
		.filter((cell) => cell.title.startsWith('</script><img src=x>')).map((cell) => cell.title.slice(-6))]"
	point mouse "$(move_to '.cpu .plot' 0.5)"
	shows '"Nothing was recorded for 12.0 h"' tooltip.textContent
}

@test "a recorded command has a bar for each process, from its start to its exit" {
	jq -c 'del(.profile) | .start_ns as $now | (($now - 1000e9) / 1e9) as $second
		| .tasks += [range(25) as $i | select($i == 0 or $i == $second) | { comm: "step\($i)", process: "step\($i)",
			tid: (5000 + $i), pid: (5000 + $i), ancestors: (if $i > 0 then "5000:step0" else "1:init" end), exec_id: 1,
			start_ns: (1000e9 + $i * 1e9), process_start_ns: (1000e9 + $i * 1e9), exited: ($i > 0 or $second == 29), slices: 1,
			lifetime_ns: 1e9, cpu_ns: 5e8, runtime_ns: 5e8, interrupted_ns: 0, wait_ns: 2e8, asleep_ns: 3e8 }]' \
		< <(head -n 30 shop.json) >windows.json
	jq -c '{ schema, type: "header", host, time, measured, whole_run: true, options: ["kwork record", "--", "step0"] }' \
		< <(head -n 1 shop.json) | cat - windows.json >make.json
	kwork why -i make.json -o make.html
	open_page make.html
	click "//button[@id='all-bars']"
	shows '[25,"step71.00 s",[[7,1,50],[7,1,20],[7,1,30]]]' '[document.querySelectorAll(".bar").length,
		document.querySelectorAll(".bar")[7].textContent, [...document.querySelectorAll(".bar")[7].querySelectorAll("path")]
			.map((path) => path.getBBox()).map(({ x, width, height }) => [x * 0.03, width * 0.03, height].map(Math.round))]'
}

@test "a file with only CPU times has a page that says what it lacks" {
	kwork top -i shop.json -I 10 --json >top.json
	kwork why -i top.json -o top.html
	open_page top.html
	shows '["tasks,work",true,true]' '[[...tables.children].map(({ id }) => id).filter((id) => id !== "cgroups").join(),
		flame.textContent.startsWith("This file has no stacks."), limits.textContent.includes("waits for a CPU; who held the CPU; sleeps")]'
}
