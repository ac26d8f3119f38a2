#!/usr/bin/env bats
# The flame graph, clicked and typed into in headless Chromium.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: drive METHOD PATH [JSON]. Prints the value that WebDriver answers.
drive() {
	curl -sS --noproxy '*' --fail-with-body -X "$1" ${3:+--data-binary "$3"} "$driver$2" | jq -c .value
	[ "${PIPESTATUS[0]}" = 0 ]
}

setup_file() {
	local flags='["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--window-size=1200,800"]'
	cd "$BATS_FILE_TMPDIR" || return
	"$ROOT/build/known-profile" html >page.html
	chromedriver --port=0 >driver.log 2>&1 3>&- &
	export driver driver_pid=$!
	eventually grep -qs 'started successfully' driver.log
	driver=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' driver.log)/session
	# Chromium does not start as root with its sandbox.
	driver+=/$(drive POST '' "$(jq -n --argjson flags "$flags" --argjson uid "$(id -u)" '{ capabilities:
		{ alwaysMatch: { "goog:chromeOptions": { args: ($flags + [select($uid == 0) | "--no-sandbox"]) } } } }')" |
		jq -r .sessionId)
}

teardown_file() {
	drive DELETE '' || true
	kill "$driver_pid"
}

setup() {
	drive POST /url "{\"url\": \"file://$BATS_FILE_TMPDIR/page.html\"}"
}

element() {
	drive POST /element "$(jq -n --arg path "$1" '{ using: "xpath", value: $path }')" | jq -r '.[]'
}

box() {
	element "//div[@id='graph']/div[text()='$1']"
}

click() {
	drive POST "/element/$1/click" '{}'
}

search() {
	drive POST "/element/$(element "//input")/clear" '{}'
	drive POST "/element/$(element "//input")/value" "$(jq -n --arg text "$1" '{ text: $text }')"
}

# Usage: shows WANTED JAVASCRIPT
shows() {
	local found
	found=$(drive POST /execute/sync "$(jq -n --arg code "return $2" '{ script: $code, args: [] }')")
	echo "found $found"
	[ "$found" = "$1" ]
}

# The widths of the boxes of a name, in percent of the graph.
widths() {
	echo "[...graph.children].filter((box) => box.textContent === '$1')
		.map((box) => Math.round(100 * box.offsetWidth / graph.offsetWidth))"
}

colour() {
	drive GET "/element/$(box "$1")/css/background-color"
}

@test "boxes are as wide as their share, a click zooms in, and the button zooms out" {
	shows '[48,8,24]' "$(widths spin)"
	click "$(box thirty)"
	shows '[100]' "$(widths spin)"
	shows '[]' "$(widths sixty)"
	click "$(box main)"
	shows '[56]' "$(widths sixty)"
	click "$(element //button)"
	shows '[48]' "$(widths sixty)"
}

@test "a search marks its matches, and counts a recursive one once" {
	search WALK
	shows '[3,"Matched 20.00%"]' '[document.querySelectorAll(".match").length, matched.textContent]'
	search '/^(ten|thirty)$/'
	shows '"Matched 32.00%"' matched.textContent
	search '/(/'
	shows '"Matched 0.00%"' matched.textContent
}

@test "colour tells the kernel from user code, and one context from another" {
	kernel=$(colour RECEIVE)
	[ "$kernel" != "$(colour sixty)" ]
	[ "$(colour softirq:NET_RX)" = "$(colour task)" ]
	click "$(element "//option[@value='context']")"
	[ "$(colour RECEIVE)" = "$(colour softirq:NET_RX)" ]
	[ "$(colour RECEIVE)" != "$(colour sixty)" ]
	[ "$(colour RECEIVE)" != "$kernel" ]
}

@test "another event can be chosen" {
	click "$(element "//option[text()='page-faults']")"
	shows '[25]' "$(widths sixty)"
}

@test "the page says what was lost, escapes a hostile name, and loads nothing from outside" {
	shows true 'notes.textContent.startsWith("Lost: 0.7% of the samples: 7 samples")'
	shows '[true,0,0]' '[graph.textContent.includes("</script><img src=x"), document.images.length,
		performance.getEntriesByType("resource").length]'
}

@test "a diff is red where a function's own time rose and blue where it fell, at either side's widths" {
	cd "$BATS_TEST_TMPDIR"
	"$ROOT/build/known-profile" json >before
	jq -c '.profile.stacks |= (.[1].periods[0] *= 2 | .[0].periods[0] /= 2 | del(.[2]))
		| .profile.events[0] = "task-clock:ppp"' before >after
	kwork diff before after -o diff.html
	drive POST /url "{\"url\": \"file://$PWD/diff.html\"}"
	shows '["box less","box more"]' '[...graph.children].filter((box) => box.textContent === "spin").map((box) => box.className)'
	shows '["box same"]' '[...graph.children].filter((box) => box.textContent === "thirty").map((box) => box.className)'
	shows '[]' "$(widths ten)"
	click "$(element "//option[@value='before']")"
	shows '[8]' "$(widths ten)"
	[ "$(drive GET "/element/$(box thirty)/attribute/title")" = '"+240.0 ms (240.0 ms to 480.0 ms): thirty in /bin/app"' ]
}

@test "a profile of wall time is coloured by state, with a band for each state of a function" {
	cd "$BATS_TEST_TMPDIR"
	"$ROOT/build/known-profile" json | jq -c '.profile |= (.events = ["cpu-clock", "offcpu-time"] | .sampling[1] = .sampling[0]
		| .stacks |= (.[:3] | map(.samples[1] = 0 | .periods[1] = 0)
			| .[1:] |= map(.samples |= reverse | .periods |= reverse) | .[1].state = "asleep" | .[2].state = "waiting"))' >file
	kwork profile --wall -i file -o wall.html
	drive POST /url "{\"url\": \"file://$PWD/wall.html\"}"
	shows '"runningwaitingasleep"' legend.textContent
	[ "$(printf '%s\n' "$(colour sixty)" "$(colour thirty)" "$(colour ten)" | sort -u | wc -l)" = 3 ]
	[[ $(drive GET "/element/$(box main)/css/background-image") =~ linear-gradient.*\ 60%.*\ 70% ]]
	[[ $(drive GET "/element/$(box thirty)/attribute/title") == *'240.0 ms asleep: thirty'* ]]
}

@test "a frame of Python has its file, and a colour of its own" {
	cd "$BATS_TEST_TMPDIR"
	"$ROOT/build/known-profile" json |
		jq -c '(.profile.frames[] | select(.name == "sixty")) += { runtime: "python", object: "/srv/shop.py" }' >file
	kwork profile -i file -o python.html
	drive POST /url "{\"url\": \"file://$PWD/python.html\"}"
	shows '"runtimeuserkernel"' legend.textContent
	[ "$(printf '%s\n' "$(colour 'sixty (shop.py)')" "$(colour thirty)" "$(colour RECEIVE)" | sort -u | wc -l)" = 3 ]
}
