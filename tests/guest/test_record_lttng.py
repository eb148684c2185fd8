"""What `record --lttng` asks of LTTng, whose modules the guest lacks: a script stands in for it."""

import pytest

from support.recording import outcome, run_in_guest

LTTNG = r"""#!/bin/sh
echo "$*" >>/out/$CASE.calls
[ "$1" != "$FAIL" ] || { echo "Error: no $1 today" >&2; exit 1; }
case "$1 $2" in
"create "*) echo "$4" >/tmp/folder ;;
"start "*) mkdir $(cat /tmp/folder)/kernel; echo $CASE >$(cat /tmp/folder)/kernel/metadata ;;
"list --kernel")
    echo "Kernel events:"
    for name in sched_switch sched_stat_wait $EVENTS; do
        echo "      $name (loglevel: TRACE_EMERG (0)) (type: tracepoint)"
    done ;;
"list "*) echo "      Discarded events: ${DISCARDED:-0}" ;;
esac
"""
SCRIPT = r"""
record() { export CASE=$1; shift; try $CASE kblame record --lttng --no-summary "$@"; }
export SUDO_UID=1000 SUDO_GID=1000
EVENTS="softirq_entry mm_page_free mm_page_free_batched" record old --for irq,pages -- false
EVENTS="irq_softirq_entry kmem_mm_page_free" DISCARDED=12 \
    record new --for irq,pages,syscalls --stacks --counter page-faults -- true
record third -- true
stat -c '%n %a %u' kblame-trace kblame-trace/kernel/metadata >/out/modes
cat kblame-trace/kernel/metadata kblame-trace.old/kernel/metadata >/out/kept

for verb in enable-channel start stop; do FAIL=$verb record fail_$verb -- true; done
record missing -- no-such-program
mkdir theirs; record occupied -o theirs -- true
ls >/out/listing

for signal in INT KILL; do
    CASE=$signal kblame record --lttng --no-summary -o $signal 2>/out/$signal.log &
    await grep -q Ctrl-C /out/$signal.log; kill -$signal $!; finish $signal $!
    await test -e $signal/kernel/metadata
done
rm /usr/bin/lttng; record absent -- true
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return run_in_guest(tmp_path_factory.mktemp("guest"), SCRIPT, {"/usr/bin/lttng": LTTNG})


def last_words(out, case, verb):
    calls = [line.split() for line in (out / f"{case}.calls").read_text().splitlines()]
    return [call[-1] for call in calls if call[0] == verb]


def test_events_are_those_that_this_version_lists(out):
    assert last_words(out, "old", "enable-event") == ["sched_switch,softirq_entry,mm_page_free"]
    assert last_words(out, "new", "enable-event") == [
        "sched_switch,irq_softirq_entry,kmem_mm_page_free",
        "--all",
    ]
    contexts = ["pid", "tid", "procname", "callstack-kernel", "perf:cpu:faults"]
    assert last_words(out, "new", "add-context") == contexts
    assert "12 events were lost" in outcome(out, "new")[1]


@pytest.mark.parametrize(
    ("case", "status"),
    {
        "old": 1,
        "new": 0,
        "fail_enable-channel": 1,
        "fail_start": 1,
        "fail_stop": 1,
        "missing": 127,
        "INT": 0,
        "KILL": 137,
    }.items(),
)
def test_session_is_destroyed_on_every_way_out(out, case, status):
    calls = (out / f"{case}.calls").read_text().splitlines()
    assert calls[-1] == "destroy " + calls[0].split()[1]
    assert outcome(out, case)[0] == status


def test_trace_is_private_and_only_traces_are_replaced(out):
    modes = "kblame-trace 700 1000\nkblame-trace/kernel/metadata 600 1000\n"
    assert (out / "modes").read_text() == modes
    assert (out / "kept").read_text() == "third\nnew\n"
    assert "theirs: this exists" in outcome(out, "occupied")[1]
    listing = ["kblame-trace", "kblame-trace.old", "lost+found", "theirs"]
    assert (out / "listing").read_text().split() == listing


def test_errors_quote_lttng_or_say_what_to_install(out):
    assert "'lttng start' failed: Error: no start today" in outcome(out, "fail_start")[1]
    assert "install lttng-tools" in outcome(out, "absent")[1]
