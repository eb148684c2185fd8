"""Recordings in which perf kept only some events, or kept some twice."""

import struct

import pytest

from support.inputs import event_counts, warnings, written
from support.perf_forms import Recording, record
from support.perf_writer import feature_string
from support.run import events, rows, rows_by
from support.scenario import Scenario

RECORD_THREAD_MAP, FEATURE_COMMAND_LINE = 73, 11
ATTR_PERIOD_AT = 16
# Who is switched in, and when. `ours` runs for 300 in all.
SCHEDULE = {1000: 2, 2000: 1, 2100: 2, 2500: 3, 3000: 2, 4000: 1, 4200: 3, 9000: 2}
NAMES = {1: "ours", 2: "other", 3: "third"}


def switches(tmp_path, keeps):
    """The schedule with only those switches for which keeps(prev_tid, next_tid) is true."""
    s = Scenario()
    tasks = {tid: s.task(tid, comm) for tid, comm in NAMES.items()}
    s.at(1).event("test:edge", n=0)
    for time_ns, tid in SCHEDULE.items():
        s.at(time_ns).switch(tasks[tid])
    s.at(10000).event("test:edge", n=0)
    recording = Recording(s.save_perf(tmp_path / "whole.data"))
    pairs = zip([0, *SCHEDULE.values()], SCHEDULE.values(), strict=False)
    for sample, pair in zip(recording.samples[1:-1], pairs, strict=True):
        if not keeps(*pair):
            recording.records.remove(sample)
    return recording


def cpu_times(recording, tmp_path, *command_line):
    words = ["perf", "record", *command_line]
    body = struct.pack("<I", len(words)) + b"".join(map(feature_string, words))
    recording.features[FEATURE_COMMAND_LINE] = body
    path = written(tmp_path / "perf.data", recording.file_bytes())
    return {row["comm"]: row["cpu_ns"] for row in rows("cpu_threads", "cpu", path) if row["cpu_ns"]}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("prev_pid == 1 || next_pid == 1", {"ours": 300}),
        ("(next_pid==1)||(prev_pid==1)", {"ours": 300}),
        ('prev_comm ~ "ou*" || next_comm ~ "ou*"', {"ours": 300}),
        ("prev_comm==ours || next_comm==ours", {"ours": 300}),
        ("(prev_pid == 1 || next_pid == 1) && prev_prio == 120", {}),
        ("!(prev_pid != 1) || next_pid == 1", {}),
    ],
)
def test_a_filter_leaves_only_the_runs_that_it_shows_whole(expression, expected, tmp_path):
    recording = switches(tmp_path, lambda *pair: 1 in pair)
    options = "-e", "sched:sched_switch", "--filter", expression
    assert cpu_times(recording, tmp_path, *options) == expected


@pytest.mark.parametrize("words", ["-e raw_syscalls:* --filter comm==sh", "docker ps --filter a=b"])
def test_another_filter_leaves_the_switches_alone(words, tmp_path):
    options = "-e", "sched:sched_switch", *words.split()
    times = cpu_times(switches(tmp_path, lambda *_: True), tmp_path, *options)
    assert times == {"ours": 300, "other": 3400, "third": 5300}


def test_nobody_is_charged_for_what_a_followed_task_did_not_see(tmp_path):
    recording = switches(tmp_path, lambda prev, _: prev == 1)
    recording.records.insert(0, record(RECORD_THREAD_MAP, struct.pack("<Qq16x", 1, 1)))
    assert cpu_times(recording, tmp_path) == {}


def calls(tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(1, "caller"))
    for _ in range(5):
        s.after(100).syscall("getpid")
    return Recording(s.save_perf(tmp_path / "plain.data"))


def test_an_event_that_was_enabled_twice_counts_once(tmp_path):
    recording = calls(tmp_path)
    for attribute, ids in list(recording.events):
        recording.events.append((attribute, struct.pack("<Q", struct.unpack("<Q", ids)[0] + 100)))
    for sample in recording.samples:
        twin = sample[:8] + struct.pack("<Q", struct.unpack_from("<Q", sample, 8)[0] + 100)
        recording.records.insert(recording.records.index(sample), twin + sample[16:])
    path = written(tmp_path / "perf.data", recording.file_bytes())
    assert rows_by("syscall", "syscalls", "syscalls", path)["getpid"]["calls"] == 5
    assert rows("cpu_totals", "cpu", path)[0]["switches"] == 1
    assert event_counts(path)["sys_enter"] == 10
    assert "repeated_event" in warnings(path)


def test_a_sample_of_the_events_is_listed_and_not_analysed(tmp_path):
    recording = calls(tmp_path)
    for index, (attribute, ids) in enumerate(recording.events):
        changed = bytearray(attribute)
        struct.pack_into("<Q", changed, ATTR_PERIOD_AT, 10)
        recording.events[index] = bytes(changed), ids
    path = written(tmp_path / "perf.data", recording.file_bytes())
    assert events(path) == events(tmp_path / "plain.data")
    assert rows("syscalls", "syscalls", path) == []
    assert "sampled_events" in warnings(path)
