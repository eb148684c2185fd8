#!/usr/bin/env bash
# Summarises a trace on each of many hosts with GNU parallel, and merges the results here.
# The traces stay where they are. Each host needs kblame, and Perl for GNU parallel.
set -euo pipefail

if (($# < 3 || $# > 4)); then
	cat >&2 <<-EOF
		Usage: $0 HOSTS FOLDER TRACE [COMMAND]
		  HOSTS    a file with an ssh login on each line
		  FOLDER   a new folder, for HOST.kblame and GNU parallel's joblog
		  TRACE    the trace's path on the hosts
		  COMMAND  a shell command that each host runs first, to record TRACE
		\$TRIES (3) is how often a host is tried, and \$JOBS (32) how many work at once.
	EOF
	exit 2
fi
hosts=$(realpath -e -- "$1") folder=$2 trace=$3 record=${4:-true}

# A result that an earlier run left would pass for today's.
mkdir -- "$folder"
cd -- "$folder"

# Only the saved result goes to standard output, and only once it is whole.
# shellcheck disable=SC2016 # The hosts expand these.
job='result=$(mktemp) && trap "rm -f $result" EXIT && ('$record') >&2 &&
	kblame summary --host "$PARALLEL_SSHLOGIN" --save "$result" -- '${trace@Q}' >/dev/null &&
	cat "$result"'

# --tag puts the login and a tab before each line, and keeps a host's lines together.
status=0
parallel --nonall --sshloginfile "$hosts" --jobs "${JOBS:-32}" --retries "${TRIES:-3}" \
	--joblog joblog --tag "$job" |
	awk -F '\t' '
		$1 != login { close(file); login = file = $1; gsub(/[^A-Za-z0-9@._-]/, "_", file)
			file = "./" file ".kblame" }
		{ print $2 > file }' || status=1

awk -F '\t' 'NR > 1 && ($7 || $8) { print "no result from " $2 }' joblog >&2
shopt -s nullglob
results=(./*.kblame)
((${#results[@]})) || exit 1
kblame merge "${results[@]}"
exit "$status"
