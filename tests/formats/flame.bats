#!/usr/bin/env bats
# The flame graph, clicked and typed into in headless Chromium.

source "$BATS_TEST_DIRNAME/setup.bash"

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	"$ROOT/build/known-profile" html >page.html
	"$ROOT/build/known-profile" json >known.json
	start_browser
}

search() {
	click "//input[@id='search']"
	press Escape
	drive POST "/element/$(element "//input[@id='search']")/value" "{\"text\": $(quoted "$1")}"
}

colour() {
	evaluate "getComputedStyle($(boxes "$1")[0]).backgroundColor"
}

# Usage: colours NAME... Prints how many different colours their boxes have.
colours() {
	for name; do colour "$name"; done | sort -u | wc -l
}

LEGEND='[...legend.children].map((key) => key.textContent).join()'

@test "boxes are as wide as their share, a click zooms in, and the button zooms out" {
	open_page page.html
	shows '[48,8,24]' "$(widths spin)"
	click "$(box thirty)"
	shows '[[100],[]]' "[$(widths spin), $(widths sixty)]"
	click "$(box main)"
	shows '[56]' "$(widths sixty)"
	click "//button[@id='reset']"
	shows '[48]' "$(widths sixty)"
}

@test "the keys move and zoom, the pointer gets a tooltip, and the address keeps the view" {
	open_page page.html
	point mouse "$(move_to '#graph > :last-child' 0.5)"
	shows true 'tooltip.firstChild.textContent === graph.lastChild.frame.symbol.name && !tooltip.hidden'
	press / t e n Tab Down Down Down Down Right Right Left Up Down Right Right
	shows '"thirty24.00%, 240 ms, 240 samples/bin/app"' detail.textContent
	press Enter
	drive POST /refresh '{}'
	shows '[[100],"ten"]' "[$(widths spin), search.value]"
	press Escape
	shows '[48,8,24]' "$(widths spin)"
}

@test "a search marks its matches, and counts a recursive one once" {
	open_page page.html
	search WALK
	shows '[3,"Matched 20.00%"]' '[document.querySelectorAll(".match").length, matched.textContent]'
	search '/^(ten|thirty)$/'
	shows '"Matched 32.00%"' matched.textContent
	search '/(/'
	shows '"Matched 0.00%"' matched.textContent
}

@test "reversed, a function has all its self time at the top, and its callers under it" {
	open_page page.html
	click "//input[@id='reversed']"
	shows '[[80],"20px",[48],"40px"]' "[$(widths spin), $(boxes spin)[0].style.top, $(widths sixty), $(boxes sixty)[0].style.top]"
}

@test "colour tells the kernel from user code, and one context from another" {
	open_page page.html
	kernel=$(colour RECEIVE)
	[ "$kernel" != "$(colour sixty)" ]
	[ "$(colours softirq:NET_RX task)" = 1 ]
	click "//option[@value='context']"
	[ "$(colours RECEIVE softirq:NET_RX)" = 1 ]
	[ "$(colours RECEIVE sixty)" = 2 ]
	[ "$(colour RECEIVE)" != "$kernel" ]
}

@test "another event can be chosen" {
	open_page page.html
	click "//option[text()='page-faults']"
	shows '[25]' "$(widths sixty)"
}

@test "the page says what was lost, escapes a hostile name, and loads nothing from outside" {
	open_page 'page.html#event=page-faults'
	shows true 'notes.textContent.startsWith("Lost: 0.7% of the samples: 7 samples")'
	shows '[true,0,0]' '[graph.textContent.includes("</script><img src=x"), document.images.length,
		performance.getEntriesByType("resource").length]'
}

@test "a diff is red where a function's own time rose and blue where it fell, at either side's widths" {
	jq -c '.profile.stacks |= (.[1].periods[0] *= 2 | .[0].periods[0] /= 2 | del(.[2]))
		| .profile.events[0] = "task-clock:ppp" | .profile.frames[].object |= sub("app"; "new")' known.json >after
	kwork diff known.json after -o diff.html
	open_page diff.html
	shows '["blue","red"]' "$(boxes spin).map((box) => getComputedStyle(box).backgroundColor.match(/[0-9]+/g))
		.map(([red, , blue]) => red - blue > 0 ? 'red' : 'blue')"
	[ "$(colours thirty all)" = 1 ]
	shows '[]' "$(widths ten)"
	click "//option[@value='before']"
	shows '[8]' "$(widths ten)"
	click "$(box thirty)"
	shows '"thirty+240 ms (240 ms to 480 ms)/bin/new"' detail.textContent
}

@test "a profile of wall time is coloured by state, with a band for each state of a function" {
	jq -c '.profile |= (.events = ["cpu-clock", "offcpu-time"] | .sampling[1] = .sampling[0]
		| .stacks |= (.[:3] | map(.samples[1] = 0 | .periods[1] = 0)
			| .[1:] |= map(.samples |= reverse | .periods |= reverse) | .[1].state = "asleep" | .[2].state = "waiting"))' \
		known.json >wall
	kwork profile --wall -i wall -o wall.html
	open_page wall.html
	shows '"running,waiting,asleep"' "$LEGEND"
	[ "$(colours sixty thirty ten)" = 3 ]
	[[ $(evaluate "getComputedStyle($(boxes main)[0]).backgroundImage") =~ linear-gradient.*\ 60%.*\ 70% ]]
	click "//input[@id='running']"
	shows '[[],[75],"all100.00%, 80.0 ms waiting, 240 ms asleep"]' "[$(widths sixty), $(widths thirty), detail.textContent]"
}

@test "each library and runtime has a colour, and a frame of Python has its file" {
	jq -c '(.profile.frames[] | select(.name == "sixty")) += { runtime: "python", object: "/srv/shop.py" }
		| (.profile.frames[] | select(.name == "ten")).object = "/usr/lib/libz.so.1"' known.json >mixed
	kwork profile -i mixed -o mixed.html
	open_page mixed.html
	shows '"kernel,app,python,libz.so.1"' "$LEGEND"
	[ "$(colours 'sixty (shop.py)' thirty ten RECEIVE)" = 4 ]
	click "//option[@value='mode']"
	shows '"kernel,user,runtime"' "$LEGEND"
	[ "$(colours 'sixty (shop.py)' thirty ten RECEIVE)" = 3 ]
}

@test "a name that does not fit keeps its function" {
	jq -c '.profile.frames[].name |= ({
		sixty: "shop::Table<std::basic_string<char, std::char_traits<char>, std::allocator<char> >, std::vector<long, std::allocator<long> > >::insert",
		thirty: "<tokio::runtime::blocking::task::BlockingTask<T> as core::future::future::Future>::poll",
		ten: "github.com/example/shop/store.(*Cache).evict.func1" }[.] // .)' known.json >long
	kwork profile -i long -o long.html
	open_page long.html
	shows '["…task::BlockingTask<>::poll","…evict.func1","shop::Table<>::insert"]' \
		"[...graph.children].filter((box) => box.frame.depth === 3 && box.textContent !== 'walk')
			.map((box) => box.textContent.replace(/^.*(task::)/, '…\$1'))"
}
