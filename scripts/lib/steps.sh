# shellcheck shell=bash
# Runs steps to the end, whatever fails, and adds up the results. Sourced.

passed=0
failed=0
failed_steps=()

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

# step TITLE COMMAND...: the step counts as one, besides the tests that it reports.
step() {
	local title=$1 log status good bad
	shift
	printf '\n== %s\n' "$title"
	log=$(mktemp)
	"$@" 2>&1 | tee "$log"
	status=${PIPESTATUS[0]}
	read -r good bad < <(count_tests "$log")
	rm -f "$log"
	passed=$((passed + good + (status == 0)))
	failed=$((failed + bad + (status != 0)))
	((status == 0)) || failed_steps+=("$title")
	return "$status"
}

finish() {
	echo
	((${#failed_steps[@]} == 0)) || printf 'Failed: %s\n' "${failed_steps[@]}"
	echo "$passed passed, $failed failed"
	((failed == 0))
}

# pytest_on BUILD_FOLDER ARGUMENT...: Debian's Python, which has the modules that were installed.
pytest_on() {
	KBLAME=$1/kblame /usr/bin/python3 -m pytest -q "${@:2}"
}
