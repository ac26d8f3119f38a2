# shellcheck shell=bash
# Drives headless Chromium through WebDriver. The functions of helpers.bash must be defined.

# Usage: drive METHOD PATH [JSON]. Prints the value that WebDriver answers.
drive() {
	local answer
	answer=$(curl -sS --noproxy '*' --fail-with-body -X "$1" ${3:+--data-binary "$3"} "$driver$2") ||
		{ echo "$answer" >&2 && return 1; }
	answer=${answer#'{"value":'}
	echo "${answer%\}}"
}

# Prints its argument as a JSON string. jq would take longer to start than most commands take.
quoted() {
	local text=${1//\\/\\\\}
	text=${text//\"/\\\"}
	echo "\"${text//[$'\n\t']/ }\""
}

# Call it in a directory for its log.
start_browser() {
	local flags='["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update"]'
	chromedriver --port=0 >driver.log 2>&1 3>&- &
	export driver driver_pid=$!
	eventually grep -qs 'started successfully' driver.log
	driver=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' driver.log)/session
	# Chromium does not start as root with its sandbox.
	driver+=/$(drive POST '' "$(jq -n --argjson flags "$flags" --argjson uid "$(id -u)" '{ capabilities:
		{ alwaysMatch: { "goog:chromeOptions": { args: ($flags + [select($uid == 0) | "--no-sandbox"]) } } } }')" |
		jq -r .sessionId)
	set_width 1280
}

stop_browser() {
	drive DELETE '' || true
	kill "$driver_pid"
}

# Usage: devtools COMMAND JSON
devtools() {
	drive POST /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}"
}

# A narrow one is a phone's.
set_width() {
	devtools Emulation.setDeviceMetricsOverride \
		"{\"width\": $1, \"height\": 900, \"deviceScaleFactor\": 1, \"mobile\": $( (($1 < 700)) && echo true || echo false)}"
}

# Usage: open_page FILE[#FRAGMENT]. The query makes it load anew, even if only the fragment differs.
open_page() {
	local path=${1%%#*}
	drive POST /url "{\"url\": \"file://$(realpath "$path")?$RANDOM$RANDOM${1#"$path"}\"}"
}

# Fails if a script of the page has thrown, or broken its security policy.
no_errors() {
	local log
	log=$(drive POST /se/log '{"type": "browser"}')
	[ "$log" = '[]' ] || { echo "$log" && return 1; }
}

# Takes an XPath, and prints WebDriver's id of the element.
element() {
	local found
	found=$(drive POST /element "{\"using\": \"xpath\", \"value\": $(quoted "$1")}") || return
	found=${found##*:\"}
	echo "${found%\"\}}"
}

click() {
	drive POST "/element/$(element "$1")/click" '{}'
}

# Usage: press KEY... Sends them to whatever has the focus. Shift+KEY holds Shift down.
press() {
	local -A codes=([Tab]=04 [Enter]=07 [Escape]=0C [PageDown]=0F [End]=10 [Home]=11 [Left]=12 [Up]=13 [Right]=14 [Down]=15)
	local key name value actions=()
	for key; do
		name=${key#Shift+} value=${key#Shift+}
		[[ ${#name} == 1 ]] || value=\\uE0${codes[$name]}
		[ "$name" = "$key" ] || actions+=('{"type": "keyDown", "value": "\uE008"}')
		actions+=("{\"type\": \"keyDown\", \"value\": \"$value\"}" "{\"type\": \"keyUp\", \"value\": \"$value\"}")
		[ "$name" = "$key" ] || actions+=('{"type": "keyUp", "value": "\uE008"}')
	done
	drive POST /actions "{\"actions\": [{\"type\": \"key\", \"id\": \"keys\", \"actions\": [$(IFS=,; echo "${actions[*]}")]}]}"
}

# Usage: point mouse|touch ACTIONS
point() {
	drive POST /actions "{\"actions\": [{\"type\": \"pointer\", \"id\": \"$1\",
		\"parameters\": {\"pointerType\": \"$1\"}, \"actions\": [$2]}]}"
}

# Usage: move_to SELECTOR X [Y]. Prints the action that points there, given in shares of the element's size.
move_to() {
	evaluate "((node) => {
		node.scrollIntoView({ block: 'nearest' });
		const { left, top, width, height } = node.getBoundingClientRect();
		return { type: 'pointerMove', duration: 0, x: Math.round(left + $2 * width), y: Math.round(top + ${3:-0.5} * height) };
	})(document.querySelector('$1'))"
}

# Prints the value of a JavaScript expression, as JSON.
evaluate() {
	drive POST /execute/sync "{\"script\": $(quoted "return $1"), \"args\": []}"
}

# Usage: shows WANTED JAVASCRIPT
shows() {
	local found
	found=$(evaluate "$2") || return
	found=${found//\\u003C/<}
	echo "found $found"
	[ "$found" = "$1" ]
}

# The XPath of a box of the flame graph.
box() {
	echo "//div[@id='graph']/div[text()='$1']"
}

# An expression for the boxes of a function, whatever is left of its name.
boxes() {
	echo "[...graph.children].filter((box) => box.frame.symbol.name === '$1')"
}

# An expression for their widths, in percent of the graph.
widths() {
	echo "$(boxes "$1").map((box) => Math.round(100 * box.getBoundingClientRect().width / graph.offsetWidth))"
}
