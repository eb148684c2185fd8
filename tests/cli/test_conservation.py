"""Laws that hold for any schedule: nothing is lost, and nothing is counted twice."""

from collections import Counter

import pytest

from support.run import DEMO, FIXTURES, report, rows
from support.schedules import BEGIN_NS, CPUS, Schedule

STATES = ["running", "runnable", "sleeping", "uninterruptible", "unknown"]
# Command, table, key columns, and columns that add up.
SUMS = [
    ("cpu", "cpu_threads", ["tid"], ["cpu_ns", "switches", "migrations"]),
    ("sched", "sched_threads", ["tid"], ["wakeups", "wakeup_wait_ns", "preempted_ns"]),
    ("sched", "sched_states", ["tid"], [f"{state}_ns" for state in STATES]),
    ("irq", "irqs", ["kind", "number"], ["count", "total_ns"]),
    ("syscalls", "syscalls", ["tid", "syscall"], ["calls", "errors", "total_ns"]),
]


@pytest.fixture(scope="module", params=[*range(6), "lttng", "perf"])
def trace(request, tmp_path_factory):
    if request.param in ("lttng", "perf"):
        return DEMO if request.param == "lttng" else FIXTURES / "perf-mixed.data"
    seed = request.param
    schedule = Schedule(seed, lossy=seed >= 4)
    return schedule.s.save("perf" if seed % 2 else "lttng", tmp_path_factory.mktemp("schedule"))


def add_up(reports, table, keys, columns):
    sums = Counter()
    for found in reports:
        for row in found["tables"][table]["rows"]:
            for column in columns:
                sums[(*(row[key] for key in keys), column)] += row[column] or 0
    return +sums


@pytest.mark.parametrize("seed", range(8))
def test_states_match_the_schedule(tracer, tmp_path, seed):
    schedule = Schedule(seed)
    trace = schedule.s.save(tracer, tmp_path)
    found = Counter()
    for row in rows("sched_states", "sched", trace):
        if row["tid"] == 10 or row["tid"] > 100:
            found.update({(row["tid"], state): row[f"{state}_ns"] for state in STATES})
    assert +found == +schedule.truth
    window_ns = schedule.end_ns - BEGIN_NS
    assert [r["busy_ns"] + r["idle_ns"] for r in rows("cpus", "cpu", trace)] == [window_ns] * CPUS


def test_task_times_and_idle_fill_each_cpu(trace):
    for cpu in range(report("cpu", trace)["trace"]["cpus"]):
        found = report("cpu", "--cpu", cpu, trace)
        [usage] = found["tables"]["cpus"]["rows"]
        tasks_ns = sum(row["cpu_ns"] or 0 for row in found["tables"]["cpu_threads"]["rows"])
        window_ns = found["trace"]["end_ns"] - found["trace"]["begin_ns"]
        busy_ns, idle_ns = usage["busy_ns"] or 0, usage["idle_ns"] or 0
        assert tasks_ns == busy_ns == window_ns - idle_ns - usage["unknown_ns"]


def test_running_time_is_cpu_time(trace):
    running = add_up([report("sched", trace)], "sched_states", ["tid"], ["running_ns"])
    cpu = add_up([report("cpu", trace)], "cpu_threads", ["tid"], ["cpu_ns"])
    assert {key[0]: ns for key, ns in running.items()} == {key[0]: ns for key, ns in cpu.items()}


@pytest.mark.parametrize(("command", "table", "keys", "columns"), SUMS)
def test_intervals_sum_to_the_whole(trace, command, table, keys, columns):
    whole = report(command, trace)
    step_ns = (whole["trace"]["end_ns"] - whole["trace"]["begin_ns"]) // 7 + 1
    windows = report(command, "--interval", f"{step_ns}ns", trace)["windows"]
    assert len(windows) == 7
    assert add_up(windows, table, keys, columns) == add_up([whole], table, keys, columns) != {}


@pytest.mark.parametrize(("command", "table", "keys", "columns"), SUMS)
def test_cpus_and_tasks_sum_to_the_whole(trace, command, table, keys, columns):
    whole = report(command, trace)
    expected = add_up([whole], table, keys, columns)
    tids = sorted({0} | {row["tid"] for row in rows("sched_states", "sched", trace)})
    halves = [",".join(map(str, tids[start::2])) for start in (0, 1)]
    if command != "irq":
        parts = [report(command, "--tid", half, trace) for half in halves]
        named = Counter({key: value for key, value in expected.items() if key[0] is not None})
        assert add_up(parts, table, keys, columns) == named
    if table != "sched_states":
        parts = [report(command, "--cpu", cpus, trace) for cpus in ("0", "1-63")]
        assert add_up(parts, table, keys, columns) == expected


@pytest.mark.parametrize("by", ["process", "comm"])
def test_groups_sum_to_the_whole(trace, by):
    columns = ["calls", "errors", "total_ns"]
    grouped = add_up([report("syscalls", "--by", by, trace)], "syscalls", ["syscall"], columns)
    assert grouped == add_up([report("syscalls", trace)], "syscall_names", ["syscall"], columns)
