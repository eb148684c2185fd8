"""`top` off a terminal, on traces. tests/guest has it on a running kernel."""

import csv
import json
from collections import Counter

import pytest

from support.cgroups import BEGIN, END, OPEN_CALL, OPEN_REQUEST, STATE, STEAL
from support.run import DEMO, FIXTURES, report, rows, rows_by, run
from support.scenario import IDLE
from support.stalls import DISK, MS, Stalls

RUNNING, PREEMPTED, WOKEN, SLEEPING, BLOCKED = range(1, 6)
LOSSES = "cpu_wait_ns", "disk_ns", "throttled_ns", "lock_ns", "kernel_ns", "unknown_ns"
WHOLE = "--interval", "1h"


@pytest.fixture
def trace(tmp_path):
    return Stalls().staged().save("perf", tmp_path)


def seconds(trace, *options, key="comm"):
    windows = report("top", *options, trace)["windows"]
    return [{row[key]: row for row in window["tables"]["top"]["rows"]} for window in windows]


def test_each_second_has_its_stall_and_culprit(trace):
    first, second, third = seconds(trace)
    assert (first["hog"]["cpu_ns"], first["hog"]["lost_ns"]) == (500 * MS, 0)
    assert first["hog"]["culprit"] is first["hog"]["explanation"] is None
    audio = first["audio"]
    assert (audio["cpu_ns"], audio["cpu_wait_ns"], audio["lost_ns"]) == (50 * MS, *[400 * MS] * 2)
    assert (audio["cause"], audio["culprit"], audio["culprit_pid"]) == ("cpu_wait", "hog", 200)
    assert audio["explanation"] == "hog 200, on its CPU"
    assert (second["job"]["throttled_ns"], second["job"]["cpu_wait_ns"]) == (80 * MS, 0)
    assert second["job"]["explanation"] == "cpu.max 20000 100000 (0.2 CPUs) of /batch"
    assert (third["reader"]["disk_ns"], third["reader"]["explanation"]) == (300 * MS, "disk 254:0")
    assert [set(each) for each in (second, third)] == [{"job"}, {"reader"}]


def test_a_group_has_the_culprit_of_its_sum_and_not_of_its_worst_thread(tmp_path):
    s = Stalls()
    s.switch(s.hog).waking(s.audio).waking(s.mixer).ms(30).switch(s.audio, "S")
    s.switch(s.mixer, "S").switch(s.job, "S").waking(s.audio).ms(70).switch(s.audio, "S")
    trace = s.ms(71).switch(IDLE, "S").save("perf", tmp_path)
    assert seconds(trace)[0]["audio"]["culprit"] == "job"
    process = seconds(trace, "--by", "process")[0]["audio"]
    assert (process["culprit"], process["culprit_ns"], process["tasks"]) == ("hog", 60 * MS, 2)
    assert process["lost_ns"] == 100 * MS


def test_by_cgroup_another_cgroup_is_the_culprit(trace):
    media = seconds(trace, "--by", "cgroup", key="cgroup")[0]["/media"]
    assert (media["cpu_wait_ns"], media["culprit"], media["culprit_pid"]) == (
        450 * MS,
        "noisy",
        None,
    )


def test_a_task_that_moves_counts_in_each_of_its_cgroups(tmp_path):
    s = Stalls()
    s.switch(s.hog).waking(s.audio).ms(10).switch(s.audio, "S").ms(15)
    s.groups.move(s.audio, s.batch, whole=False)
    s.ms(17).switch(s.job).ms(47).switch(s.audio, "S").ms(48).switch(IDLE, "S")
    found = seconds(s.save("perf", tmp_path), "--by", "cgroup", key="cgroup")[0]
    assert (found["/media"]["cpu_ns"], found["/media"]["culprit"]) == (5 * MS, "noisy")
    assert (found["/batch"]["cpu_wait_ns"], found["/batch"]["culprit"]) == (30 * MS, "job")


def test_many_processes_of_one_name_are_one_culprit(tmp_path):
    s = Stalls()
    s.switch(s.hog).waking(s.audio)
    for number in range(3):
        s.ms(15 + 10 * number).switch(s.task(500 + number, "cc1"), "S")
    trace = s.ms(45).switch(s.audio, "S").ms(46).switch(IDLE, "S").save("perf", tmp_path)
    audio = seconds(trace)[0]["audio"]
    assert (audio["explanation"], audio["culprit_ns"]) == ("cc1, on its CPU", 30 * MS)


def test_a_wait_for_the_disk_that_outlasts_an_interval_is_the_disks_in_each(tmp_path):
    s = Stalls()
    s.switch(s.reader).ms(500).block("rq_issue", DISK, 64, 8).switch(IDLE, "D")
    trace = s.ms(2500).complete_read(64).ms(2600).switch(IDLE, "S").save("perf", tmp_path)
    waits = [(each["reader"]["disk_ns"], each["reader"]["kernel_ns"]) for each in seconds(trace)]
    assert waits == [(500 * MS, 0), (1000 * MS, 0), (500 * MS, 0)]


def test_one_that_a_limit_held_back_first_is_divided_at_its_release(tmp_path):
    s = Stalls()
    bio = {"bio": 1, "dev": DISK, "sector": 64, "bytes": 4096, "op": 0}
    s.switch(s.reader).event("kblame_bio_held", **bio, cgroup=s.media.id, root=0).switch(IDLE, "D")
    s.ms(1300).block("bio_queue", DISK, 64, 8).block("rq_issue", DISK, 64, 8)
    trace = s.ms(2500).complete_read(64).ms(2600).switch(IDLE, "S").save("perf", tmp_path)
    waits = [(each["reader"]["throttled_ns"], each["reader"]["disk_ns"]) for each in seconds(trace)]
    assert waits == [(1000 * MS, 0), (300 * MS, 700 * MS), (0, 500 * MS)]


def test_a_blocked_task_without_io_of_its_own_is_not_the_disks(tmp_path):
    s = Stalls()
    s.switch(s.reader).block("rq_issue", DISK, 64, 8).switch(s.job, "D").switch(IDLE, "D")
    first = seconds(s.ms(1500).complete_read(64).save("perf", tmp_path))[0]
    assert (first["job"]["disk_ns"], first["job"]["kernel_ns"]) == (0, 1000 * MS)


def test_stolen_time_is_shared_among_those_that_ran(tmp_path):
    s = Stalls()
    s.recorder_note(STEAL, True)
    s.switch(s.hog).ms(30).switch(s.job, "S").ms(40).switch(IDLE, "S")
    s.ms(50).recorder_note(STEAL, number=20 * MS, flags=50_000)
    first = seconds(s.ms(60).switch(IDLE).save("perf", tmp_path))[0]
    assert (first["hog"]["steal_ns"], first["job"]["steal_ns"]) == (15 * MS, 5 * MS)


def note_state(s, task, state, since_ns, cpu=0, function="", at_start=True):
    values = {"pid": task.tid, "number": since_ns, "flags": cpu << 8 | state, "text": function}
    return s.recorder_note(STATE, at_start, **values)


def test_a_checkpoint_tells_of_tasks_that_have_no_event(tmp_path):
    """CPU 0 never switches, and one task is hung."""
    s = Stalls()
    note_state(s, s.hog, RUNNING, 1)
    note_state(s, s.audio, PREEMPTED, 1)
    note_state(s, s.reader, BLOCKED, 1, function="nfs_wait_bit_killable")
    note_state(s, s.job, SLEEPING, 1)
    (found,) = seconds(s.ms(700, cpu=1).switch(IDLE).save("perf", tmp_path))
    assert set(found) == {"hog", "audio", "reader"}
    assert (found["hog"]["cpu_ns"], found["audio"]["culprit"]) == (700 * MS, "hog")
    assert found["reader"]["explanation"] == "a kernel wait in nfs_wait_bit_killable"
    assert found["audio"]["cpu_wait_ns"] == found["reader"]["kernel_ns"] == 700 * MS


def test_a_wait_from_before_a_checkpoint_has_its_whole_length(tmp_path):
    s = Stalls()
    note_state(s, s.hog, RUNNING, 1)
    note_state(s, s.audio, WOKEN, MS // 4)
    trace = (
        s.at(5 * MS, 0, s.hog)
        .switch(s.audio, "S")
        .waking(s.job)
        .ms(9)
        .switch(IDLE, "S")
        .save("perf", tmp_path)
    )
    waits = rows_by("comm", "sched_threads", "sched", trace)
    assert waits["audio"]["wakeup_wait_max_ns"] == 5 * MS - MS // 4


def test_a_stored_recording_of_watch_has_its_stall():
    readers = [
        each["reader"] for each in seconds(FIXTURES / "kblame-stall.data") if "reader" in each
    ]
    assert sum(row["disk_ns"] for row in readers) == pytest.approx(1500 * MS, abs=MS)


def test_a_request_and_a_call_from_before_a_checkpoint_have_their_whole_length(tmp_path):
    s = Stalls()
    since = {"pid": s.reader.tid, "number": MS // 4}
    note_state(s, s.reader, BLOCKED, MS // 2)
    s.recorder_note(OPEN_REQUEST, True, **since, flags=DISK, text="40 8 0")
    s.recorder_note(OPEN_CALL, True, **since, text="3 ffffffff 0 0 0 0 read")
    s.at(5 * MS).complete_read(64).at(6 * MS).syscall_exit(4096, "read").syscall("getpid")
    trace = s.block("rq_issue", DISK, 0, 8).switch(IDLE, "S").save("perf", tmp_path)
    request = rows("disk_top", "io", "--top", trace)[0]
    assert (request["comm"], request["duration_ns"]) == ("reader", 5 * MS - MS // 4)
    calls = rows_by("syscall", "syscalls", "syscalls", trace)
    assert calls["read"]["max_ns"] == 6 * MS - MS // 4
    assert rows("io_threads", "io", trace)[0]["read_bytes"] == 4096


def test_a_function_that_was_looked_up_too_late_names_no_later_sleep(tmp_path):
    s = Stalls()
    s.switch(s.reader).ms(10).switch(IDLE, "D").ms(20).waking(s.reader).switch(s.reader)
    s.ms(30).switch(IDLE, "D").ms(40)
    note_state(s, s.reader, BLOCKED, 11 * MS, function="earlier", at_start=False)
    reader = seconds(s.ms(90).switch(IDLE).save("perf", tmp_path))[0]["reader"]
    assert (reader["kernel_ns"], reader["explanation"]) == (70 * MS, "a kernel wait")


def test_a_saved_past_spans_whole_intervals(tmp_path):
    s = Stalls()
    s.recorder_note(BEGIN, True, number=MS // 2).recorder_note(END, True, number=2000 * MS)
    found = report("cpu", s.switch(s.hog).ms(5).switch(IDLE, "S").save("perf", tmp_path))["trace"]
    assert (found["begin_ns"], found["end_ns"]) == (MS // 2, 2000 * MS)


def test_a_pause_for_dirty_pages_needs_no_stack_in_our_recordings(tmp_path):
    s = Stalls()
    s.recorder_note(3, True, pid=999)
    s.switch(s.job).event("writeback:balance_dirty_pages", limit=1000, dirty=900).switch(IDLE, "D")
    s.ms(200).softirq_entry("TIMER").waking(s.job).softirq_exit("TIMER").switch(s.job)
    job = seconds(s.ms(201).switch(IDLE, "S").save("perf", tmp_path))[0]["job"]
    assert (job["throttled_ns"], job["detail"]) == (200 * MS, "dirty pages (vm.dirty_ratio=20)")


def test_what_was_not_recorded_is_unknown():
    row = seconds(FIXTURES / "kblame-tasks.data", key="tid")[0].popitem()[1]
    assert row["disk_ns"] is row["steal_ns"] is None


@pytest.mark.parametrize("trace", [DEMO, FIXTURES / "perf-mixed.data"])
def test_it_agrees_with_cpu_and_with_the_blame_of_sched(trace):
    (top,) = seconds(trace, *WHOLE, key="tid")
    ran = {row["tid"]: row["cpu_ns"] for row in rows("cpu_threads", "cpu", "--all-tasks", trace)}
    assert {tid: row["cpu_ns"] for tid, row in top.items() if row["cpu_ns"]} == {
        tid: ns for tid, ns in ran.items() if ns
    }
    waited = Counter()
    for row in rows("sched_blame", "sched", "--blame", "--all-tasks", trace):
        waited[row["tid"]] += row["ns"]
    assert +waited == +Counter({tid: r["cpu_wait_ns"] + r["unknown_ns"] for tid, r in top.items()})


def test_culprits_and_causes_add_up_to_the_lost_time():
    for window in report("top", "--table", "top", "--table", "top_culprits", DEMO)["windows"]:
        charged = Counter()
        for row in window["tables"]["top_culprits"]["rows"]:
            charged[row["tid"]] += row["ns"] * (row["cause"] not in ("reclaim", "steal"))
        for row in window["tables"]["top"]["rows"]:
            assert row["lost_ns"] == charged[row["tid"]] == sum(row[c] or 0 for c in LOSSES)


def test_every_format_has_a_report_for_each_interval(trace):
    assert run("top", trace).stdout.count("\n==== ") == 2
    lines = run("top", "--format", "jsonl", trace).stdout.splitlines()
    assert len({json.loads(line)["window_begin_ns"] for line in lines}) == 3
    assert len(list(csv.DictReader(run("top", "--format=csv", trace).stdout.splitlines()))) == 5


def test_duration_counts_from_the_beginning(trace):
    assert [set(each) for each in seconds(trace, "--begin", "+1s", "--duration", "1s")] == [{"job"}]
    assert len(seconds(trace, "--duration", "2s", "--interval", "500ms")) == 4


def test_check_has_rules_on_its_table(trace):
    run("check", "--rule", "top[cgroup=/batch].throttled_ns < 81ms", trace)
    run("check", "--rule", "top[comm=audio].lost_ns < 400ms", trace, status=3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["top", "--for", "why", DEMO], "running system"),
        (["top", "--duration", "1s", "--end", "+1s", DEMO], "not both"),
        (["top", DEMO, DEMO], "one trace at a time"),
        (["top", "--begin", "+1s"], "apply to a trace"),
        (["top", "--interval", "1ms"], "at least 10ms"),
        (["top", "--sort", "nothing"], "no table here has a column"),
        (["watch"], "give a rule"),
        (["watch", DEMO], "'kblame check' takes a trace"),
        (["watch", "--when", "top.lost_ns > 1s"], "-o DIR"),
        (["watch", "--metrics", "m.prom", "--keep", "1G"], "without --when"),
        (["watch", "-o", "x", "--when", "top.lost > 1s"], "--when 'top.lost > 1s': column 5"),
        (["watch", "-o", "x", "--when", "why_totals.wall_ns > 1s"], "whole recording"),
        (["watch", "-o", "x", "--when", "wall_time.max_ns > 1s"], "whole recording"),
        (["watch", "-o", "x", "--when", "cpu_totals.busy_ns > baseline"], "needs --baseline"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_recorded(arguments, words, tmp_path):
    assert words in run(*arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
