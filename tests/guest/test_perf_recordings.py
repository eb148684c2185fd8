"""What perf itself writes in each of its modes, read by kblame and by `perf script`."""

import shutil

import pytest

from support import peers
from support.guest import Guest
from support.inputs import event_counts, warnings
from support.run import events, report

SCRIPT = """
mkdir -p /tmp; cd /out
LOAD='for i in $(seq 60); do ls / >/dev/null; done'
record() { perf record -q --no-buildid --no-bpf-event --synth=task "$@"; }
EVENTS='-e sched:sched_switch -e raw_syscalls:sys_enter'
record -a $EVENTS -z -m 16 -o - -- sh -c "$LOAD" >compressed-pipe
record -a $EVENTS -z --threads=package -o compressed-directory -- sh -c "$LOAD"
record -a $EVENTS --overwrite -m 4 -o overwritten -- sh -c "$LOAD"
record -a -e sched:sched_switch --switch-events -o both -- sh -c "$LOAD"
record -a -e cpu-clock -F 10 --switch-events -o switch-records -- sh -c "$LOAD"
record $EVENTS --filter 'id == 1' -o one-task -- sh -c "$LOAD"
record -a $EVENTS -m 16 -o killed -- sh -c "$LOAD"'; kill -9 $PPID' || true
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("guest"))
    guest.add_program(shutil.which("perf"), "/usr/bin/perf")
    return guest.run(SCRIPT)


def moments(found):
    return sorted((event["time_ns"], event["cpu"], event["name"]) for event in found)


@pytest.mark.parametrize("name", ["compressed-pipe", "compressed-directory", "both", "one-task"])
def test_same_events_as_perf(name, out):
    assert moments(events(out / name)) == moments(peers.perf_script_events(out / name))


def test_overwritten_buffers(out):
    printed = moments(peers.perf_script_events(out / "overwritten"))
    begin_ns = report("cpu", out / "overwritten")["trace"]["begin_ns"]
    assert sum(event_counts(out / "overwritten").values()) == len(printed)
    assert "late_events" not in warnings(out / "overwritten")
    assert begin_ns in {min(t for t, c, _ in printed if c == cpu) for _, cpu, _ in printed}


def test_switch_records(out):
    path = out / "switch-records"
    printed = peers.perf("script", "-i", path, "--show-switch-events", "-F", "time")
    assert event_counts(path)["context_switch"] == printed.count("SWITCH_CPU_WIDE OUT") > 60
    assert "ls" in {row["comm"] for row in report("cpu", path)["tables"]["cpu_threads"]["rows"]}


def test_only_a_selection_is_pointed_out(out):
    selections = {"partial_recording", "filtered_events"}
    assert selections <= set(warnings(out / "one-task"))
    assert not selections & set(warnings(out / "both"))


def test_killed_recorder(out):
    assert "killed" in warnings(out / "killed")["cut_trace"]
    assert sum(event_counts(out / "killed").values()) > 100
