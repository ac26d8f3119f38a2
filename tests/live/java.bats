#!/usr/bin/env bats
# The frames of HotSpot, with its default flags.

source "$BATS_TEST_DIRNAME/../runtimes.bash"

export CLASSPATH=$FIXTURES/java

# Without this the JVM would leave a file in /tmp.
JAVA=(bin/java -XX:+PerfDisableSharedMem Cases)

# bats test_tags=sanitized,threaded,runtimes
@test "Java methods get their shares of the time, though they are inlined, in whole stacks" {
	for jdk in "${jdks[@]}"; do
		profile -- "$jdk/${JAVA[0]}" "${JAVA[@]:1}" shares "$(host_or_guest 1.5 20)"
		check_shares
		# The JVM loads libjvm itself, so its first samples come before that table.
		check_runtime '(100 * samples(under("spin") and is_whole) / samples(under("spin") and .names[-1] != "[no-unwind-table]") | at_least(99)),
			(100 * samples(under("spin") and is_whole) / samples(under("spin")) | at_least(50)),
			([full_stacks | select(under("sixty") and under("spin") and is_whole)
				| [.own[] | select(.runtime == "java").name | select(test("Lambda|mix") | not)]] | unique
				| is([["Cases.spin", "Cases.sixty", "Cases.round", "Cases.repeat", "Cases.main"]]))'
	done
}

# bats test_tags=runtimes
@test "Java stacks go through JNI and stubs, and the JVM's own threads are whole" {
	for jdk in "${jdks[@]}"; do
		profile -- "$jdk/${JAVA[0]}" "${JAVA[@]:1}" kinds "$(host_or_guest 0.4 6)"
		check_runtime '
			([stacks | select(through("Java_java_util_zip_Deflater_deflateBytesBytes") and is_whole).names
				| .[index("Java_java_util_zip_Deflater_deflateBytesBytes") + 1:][:4]] | unique
				| is([["deflateBytesBytes", "deflate", "deflate"] | map("java.util.zip.Deflater." + .) + ["Cases.lambda$kinds$0"]])),
			(samples((.names[0] | startswith("StubRoutines")) and under("lambda$kinds$1") and is_whole) | at_least(20)),
			(samples((.comm | test("Compiler")) and is_whole) | at_least(5)),
			(100 * samples(under("repeat") and is_whole) / samples(under("repeat") and .names[-1] != "[no-unwind-table]") | at_least(95))'
	done
}

@test "without a compiler, and without -g, the table names Java methods and lines" {
	line=$(grep -n 'value >>> 29' "$ROOT/tests/fixtures/java/Cases.java" | cut -d: -f1)
	for jdk in "${jdks[@]}"; do
		run -0 kwork profile -e cpu-clock -s dso,symbol,srcline -- "$jdk/${JAVA[0]}" -Xint "${JAVA[@]:1}" shares 0.5
		has_line "^ +[1-9][0-9]\\.[0-9]+% +\\[java\\] +\\[\\.\\] Cases.mix +Cases.java:$line$"
	done
}

# Prints the frames of each thread that has some, as [NAME, FILE:LINE or null].
jstack_frames() {
	jq -Rsc 'split("\n\n") | map([split("\n")[] | capture("^\tat (?<name>[^(]*)\\(([^/]*/)?(?<line>.*)\\)$")
		| [.name, (.line | if contains(":") then . else null end)]] | select(length > 0)) | unique'
}

# bats test_tags=runtimes
@test "a stopped JVM has the frames and lines of jstack, whether compiled, inlined or deoptimized" {
	mkfifo input
	for jdk in "${jdks[@]}"; do
		rm -f log
		background sh -c 'exec "$@" <>input >log' - "$jdk/${JAVA[0]}" -Xbatch "${JAVA[@]:1}" parked 600
		eventually grep -qs ready log || eventually grep -qs ready log
		# jstack garbles the one name that has a character beyond 16 bits.
		"$jdk/bin/jstack" $! | LC_ALL=C sed 's/Cases\.handle[^(]*/Cases.handle𝒳/' | jstack_frames >truth
		kill -STOP $!
		kwork profile --off-cpu -T 0.1 --json -o out -p $!
		check_runtime --slurpfile truth truth '[full_stacks | [.own[] | [.name, .srcline]] | select(length > 0)] | unique
			| (length | at_least(5)), is($truth[0])'
	done
}

# Usage: check_unloading SECONDS LEAST_CLASSES
check_unloading() {
	for jdk in "${jdks[@]}"; do
		profile -- "$jdk/${JAVA[0]}" "${JAVA[@]:1}" unload "$1" >truth
		jq -e --argjson least "$2" '.unloaded >= $least' truth
		check --argjson least "$2" '[stacks | [.names[] | select(test("^Cases(\\$Copy[0-9]+\\.accept|\\.marker[0-9])$"))] | select(.[0] // "" | contains("marker"))]
			| (map(.[1] // empty) | unique | length | at_least($least)),
			(map(select(.[1])) | each(.[0][-1:] as $marker | .[1][10:15] | tonumber % 3 | tostring | is($marker)))'
	done
}

# bats test_tags=sanitized
@test "a class that is loaded in the place of an unloaded one has its own name" {
	check_unloading 1 45
}

# Among 1,000 names, about 8 pairs have the same 16-bit hash in the JVM.
# bats test_tags=slow
@test "classes in the same place whose names have the same hash keep their own names" {
	check_unloading 20 900
}

# bats test_tags=slow
@test "95% of the stacks of a running javac are whole and named" {
	find "$ROOT/build/peers/java-sources" -name '*.java' >sources
	for jdk in "${jdks[@]}"; do
		background "$jdk/bin/javac" -J-XX:+PerfDisableSharedMem -nowarn -d classes \
			--patch-module "java.xml=$ROOT/build/peers/java-sources/java.xml" @sources 2>/dev/null
		eventually grep -qs libjimage "/proc/$!/maps"
		kwork profile -e cpu-clock -F 999 -T 3 --json -o out -p $!
		stop_started
		check_runtime '(100 * samples(is_whole) / samples(true) | at_least(95)),
			(100 * samples(is_whole and through("com.sun.tools.javac.Main.main")) / samples(.comm == "javac") | at_least(85))'
	done
}

@test "serve gives Java frames to pprof, with the capabilities that it keeps" {
	background "${jdks[0]}/${JAVA[0]}" "${JAVA[@]:1}" shares 60
	start_kwork serve --listen 127.0.0.1:0 --profile -p $!
	run -0 env PPROF_TMPDIR="$PWD" no_proxy='*' "$ROOT/build/peers/pprof" -symbolize=none -top -cum -seconds 1 \
		"http://$(grep -oE '127.0.0.1:[0-9]+' err)/debug/pprof/profile"
	has_line '%  Cases.sixty$'
	stop_kwork
}
