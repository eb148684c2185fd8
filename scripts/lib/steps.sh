# shellcheck shell=bash
# Runs steps to the end, whatever fails, and adds up the results. Sourced.

passed=0
failed=0
failures=()

# Prints the passed and failed tests in a log, from the summary of Meson, pytest or `finish`.
count_tests() {
	awk '
		/^Ok: +[0-9]+/ { good = $2 }
		/^(Fail|Timeout|Unexpected Pass): +[0-9]+/ { bad += $NF }
		/^[0-9]+ (passed|failed|error)/ {
			good = bad = 0
			for (i = 2; i <= NF; i++) {
				if ($i ~ /^passed/) good += $(i - 1)
				if ($i ~ /^(failed|error)/) bad += $(i - 1)
			}
		}
		END { print good + 0, bad + 0 }' "$1"
}

# Prints why a step failed: pytest's errors and the tests' names, or else the end of its log.
cause_of_failure() {
	if grep -a -q -E '^(FAILED|ERROR) ' "$1"; then
		grep -a -m 15 '^E  ' "$1"
		grep -a -m 10 -E '^(FAILED|ERROR) ' "$1"
	else
		tail -n 25 "$1"
	fi | cut -c 1-300 | sed 's/^/  | /'
}

# step TITLE COMMAND...: the step counts as one, besides the tests that it reports.
step() {
	local title=$1 log status good bad began=$SECONDS
	shift
	printf '\n== %s\n' "$title"
	log=$(mktemp)
	"$@" 2>&1 | tee "$log"
	status=${PIPESTATUS[0]}
	((SECONDS - began < 10)) || echo "($((SECONDS - began)) s)"
	read -r good bad < <(count_tests "$log")
	((status == 0)) || failures+=("$title"$'\n'"$(cause_of_failure "$log")")
	rm -f "$log"
	passed=$((passed + good + (status == 0)))
	failed=$((failed + bad + (status != 0)))
	return "$status"
}

# start_beside COMMAND...: it runs during the steps that follow, until await_beside shows its output.
start_beside() {
	beside_log=$(mktemp)
	("$@"; echo $? >"$beside_log.status") >"$beside_log" 2>&1 &
	beside_pid=$!
}

# A step runs in a subshell, which cannot wait for its parent's child.
await_beside() {
	local status
	tail -n +1 -f --pid "$beside_pid" "$beside_log"
	status=$(<"$beside_log.status")
	rm -f "$beside_log"{,.status}
	return "${status:-1}"
}

# Repeats the causes, as the end is all that many CI systems keep of a long log.
finish() {
	echo
	((${#failures[@]} == 0)) || printf 'Failed: %s\n' "${failures[@]}"
	echo "$passed passed, $failed failed"
	((failed == 0))
}

# pytest_on BUILD_FOLDER ARGUMENT...: Debian's Python, which has the modules that were installed.
# A file's tests stay in one process, as they share its fixtures.
pytest_on() {
	KBLAME=$1/kblame /usr/bin/python3 -m pytest -q -n auto --dist loadfile "${@:2}"
}
