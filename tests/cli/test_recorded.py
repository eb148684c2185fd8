"""Reading what `kblame record` wrote: its notes, its probes, and its files when damaged."""

import random
import struct
from collections import Counter

import pytest

from support.peers import perf_script_events
from support.recording import (
    bytes_by_file,
    counts_by_kblame,
    counts_by_perf,
    read_truth,
    true_bytes_by_file,
)
from support.run import FIXTURES, report, rows, rows_by, run, warning_codes

FILES, TASKS = FIXTURES / "kblame-files.data", FIXTURES / "kblame-tasks.data"
DATA_AT, NOTES_AT = 40, 128


def section(content, at):
    return struct.unpack_from("<QQ", content, at)


@pytest.mark.parametrize("trace", [FILES, TASKS])
def test_perf_reads_the_same_events(trace):
    assert counts_by_kblame(trace) == counts_by_perf(trace) != {}


def test_files_and_sockets_have_their_true_bytes():
    truth = read_truth(FILES.with_suffix(".jsonl"))
    # A server's sockets are named by the client's port, and no call connects the UDP socket.
    named = {comm: task for comm, task in truth.items() if not comm.endswith(("srv", "udp-cli"))}
    expected, found = true_bytes_by_file(named), bytes_by_file(FILES)
    assert {"/scratch/preopened.log", "tcp:[::1]:7101", "pipe"} <= {key[1] for key in expected}
    assert {key: found[key] for key in expected} == expected
    assert "vda" in rows_by("device", "disks", "io", FILES)


def test_focus_is_on_the_command_and_leaves_the_cpus_whole():
    focused, whole = report("cpu", FILES), report("cpu", "--all-tasks", FILES)
    ours = {row["comm"]: row for row in focused["tables"]["cpu_threads"]["rows"]}
    everyone = {row["comm"] for row in whole["tables"]["cpu_threads"]["rows"]}
    assert all(comm.startswith(("wl-", "workload")) for comm in ours)
    assert set(ours) < everyone
    assert "kblame" not in everyone
    assert focused["trace"]["focus_pid"] == ours["workload"]["pid"]
    assert "focus_pid" not in whole["trace"]
    assert focused["tables"]["cpus"] == whole["tables"]["cpus"]
    assert "--all-tasks" in run("cpu", FILES).stdout


def test_followed_tasks_in_a_pid_namespace_have_their_switches():
    threads = rows_by("comm", "cpu_threads", "cpu", TASKS)
    truth = read_truth(TASKS.with_suffix(".jsonl"))
    assert set(threads) == {*truth, "workload"}
    seen = Counter(e["tid"] for e in perf_script_events(TASKS) if e["name"] == "sched_switch")
    for comm, task in truth.items():
        # Its exit stands for its last switch. The kernel also counts preemptions after that.
        assert threads[comm]["switches"] == seen[task["tid"]] + 1 <= task["kernel_timeslices"], comm
    assert {row["idle_ns"] for row in rows("cpus", "cpu", TASKS)} == {None}
    assert report("cpu", TASKS)["trace"]["anomalies"] == {}


def test_file_of_a_killed_recorder_lacks_nothing_that_was_written(tmp_path):
    content = bytearray(FILES.read_bytes())
    offset, size = section(content, DATA_AT)
    struct.pack_into("<Q", content, DATA_AT + 8, 0)
    killed = tmp_path / "killed"
    killed.write_bytes(content[: offset + size])
    assert "cut_trace" in warning_codes("io", killed)
    assert counts_by_kblame(killed) == counts_by_kblame(FILES)
    assert bytes_by_file(killed) == bytes_by_file(FILES)


def test_notes_that_are_cut_short_are_damage(tmp_path):
    content = bytearray(FILES.read_bytes())
    struct.pack_into("<Q", content, NOTES_AT + 8, section(content, NOTES_AT)[1] - 3)
    (tmp_path / "trace").write_bytes(content)
    assert "notes are damaged" in run("cpu", "--strict", tmp_path / "trace", status=3).stderr


@pytest.mark.parametrize("trace", [FILES, TASKS])
def test_any_damage_to_the_notes_is_survived(trace, tmp_path):
    original = trace.read_bytes()
    offset, size = section(original, NOTES_AT)
    places = [*range(104, 144)] * 5 + [*range(offset, offset + size)]
    for seed in range(20):
        content, chance = bytearray(original), random.Random(seed)
        for at in chance.sample(places, 1 + seed):
            content[at] = chance.choice([0, 1, 4, 9, 0x7F, 0xFF])
        (tmp_path / "trace").write_bytes(content)
        assert run(tmp_path / "trace", status=None).returncode in (0, 1), seed
