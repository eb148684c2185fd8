"""`kblame events` agrees with babeltrace2 and perf on every event and field of every fixture."""

import re

import pytest

from support import peers
from support.run import DEMO, FIXTURES, events
from support.tour import tour

CTF_FIXTURES = [DEMO, *sorted(path.parent for path in FIXTURES.rglob("metadata"))]
PERF_FIXTURES = sorted(FIXTURES.glob("*.data"))
# Only times and names are compared. `perf data convert` fails on both, and in the second perf gives
# the ids of the recorder's namespace. Their fields are checked against the workload's counts.
OWN_RECORDINGS = {"kblame-files.data", "kblame-tasks.data"}


def assert_same(found, expected):
    """Compares the keys that the peer knows. Readers break ties between CPUs differently."""
    times = [event["time_ns"] for event in found]
    assert times == sorted(times)
    assert len(found) == len(expected) > 0
    ordered = (sorted(side, key=lambda e: (e["time_ns"], e["cpu"])) for side in (found, expected))
    for got, wanted in zip(*ordered, strict=True):
        assert {key: got[key] for key in wanted} == wanted


def check_ctf(trace):
    assert_same(events(trace), peers.babeltrace_events(trace))


def pointer_fields(path):
    """(event, field) for each pointer in the formats, which perf.data holds as text."""
    formats = re.findall(r"name: (\w+)\nID:(.*?)print fmt", path.read_text("latin-1"), re.DOTALL)
    return {(name, f) for name, body in formats for f in re.findall(r"field:.*\* ?(\w+);", body)}


def as_number(value):
    if isinstance(value, list):
        return [as_number(item) for item in value]
    return int(value, 16) if re.fullmatch("0x[0-9a-f]+", str(value)) else value


def check_perf(path, scratch):
    found = events(path)
    printed = peers.perf_script_events(path)
    assert_same(found, [{key: e[key] for key in ("time_ns", "cpu", "name")} for e in printed])
    if path.name in OWN_RECORDINGS:
        return
    assert_same_tasks(found, printed)
    converted = peers.perf_converted_events(path, scratch)
    pointers = pointer_fields(path)
    for event in converted:
        event["fields"] = {
            name: value if (event["name"], name) in pointers else as_number(value)
            for name, value in event["fields"].items()
        }
    assert_same(found, converted)


def assert_same_tasks(found, printed):
    """perf has no ids for a task that is past its exit, where the tracepoint still has its own."""
    ours = {(e["time_ns"], e["cpu"], e["pid"], e["tid"]) for e in found}
    theirs = {(e["time_ns"], e["cpu"], e["pid"], e["tid"]) for e in printed if e["tid"] >= 0}
    assert not theirs - ours


@pytest.mark.parametrize("trace", CTF_FIXTURES, ids=lambda path: path.name)
def test_recorded_ctf(trace):
    check_ctf(trace)


@pytest.mark.parametrize("path", PERF_FIXTURES, ids=lambda path: path.name)
def test_recorded_perf(path, tmp_path):
    check_perf(path, tmp_path / "ctf")


@pytest.mark.parametrize("byte_order", ["le", "be"])
@pytest.mark.parametrize("header", ["compact", "large"])
def test_every_kind_of_lttng_event(header, byte_order, tmp_path):
    contexts = ["tid", "procname", "perf_cpu_cycles", "callstack_kernel", "callstack_user"]
    check_ctf(tour().save_lttng(tmp_path, contexts=contexts, header=header, byte_order=byte_order))


@pytest.mark.parametrize("old_slab", [False, True])
def test_every_kind_of_perf_event(old_slab, tmp_path):
    check_perf(tour(old_slab=old_slab).save_perf(tmp_path / "perf.data"), tmp_path / "ctf")
