"""Staged cases of figures that must agree. test_invariants.py has the laws for any trace."""

import shlex

import pytest

from support.page import Page
from support.perfetto import Timeline
from support.run import DEMO, report, rows, rows_by, run
from support.scenario import IDLE, Scenario
from support.schedules import boot

MS = 1_000_000


def woken():
    """`sleeper` is woken at 2000, while `hog` runs on CPU 0."""
    s = Scenario(cpus=2)
    sleeper = s.task(100, "sleeper")
    s.at(1000, cpu=1, task=s.task(300, "other")).switch(IDLE, "S")
    s.at(1000, cpu=0, task=sleeper).switch(s.task(200, "hog"), "S")
    return s.at(2000).waking(sleeper), sleeper


def waited(trace, *options):
    tables = report("sched", "--tid", 100, *options, trace)["tables"]
    [row], [states] = tables["sched_threads"]["rows"], tables["sched_states"]["rows"]
    assert row["wait_ns"] == states["runnable_ns"]
    return row["wait_ns"], row["wakeup_wait_ns"], row["cut_wait_ns"]


@pytest.mark.parametrize("switch_in_is_lost", [False, True])
def test_a_wait_counts_up_to_a_loss(tracer, tmp_path, switch_in_is_lost):
    s, sleeper = woken()
    s.at(5000).irq_entry(1).irq_exit(1).at(9000).lost(5).at(9001)
    if switch_in_is_lost:
        s.at(9001, task=sleeper).switch(IDLE, "S")
    else:
        s.switch(sleeper)
    assert waited(s.save(tracer, tmp_path)) == (3000, 0, 3000)


def test_a_window_clips_the_time_but_not_the_latency(tracer, tmp_path):
    s, sleeper = woken()
    trace = s.at(7000).switch(sleeper).at(8000).switch(IDLE, "S").save(tracer, tmp_path)
    assert waited(trace) == (5000, 5000, 0)
    assert waited(trace, "--end", "3000ns") == (1000, 0, 1000)
    assert waited(trace, "--begin", "3000ns") == (4000, 5000, -1000)


def test_a_wait_is_on_the_cpu_that_ends_it(tracer, tmp_path):
    s, sleeper = woken()
    trace = s.at(7000, cpu=1).switch(sleeper).save(tracer, tmp_path)
    assert waited(trace, "--cpu", 1) == (5000, 5000, 0)
    assert rows("sched_threads", "sched", "--cpu", 0, trace) == []


def test_a_task_that_never_gets_the_cpu_is_starved(tracer, tmp_path):
    s, _ = woken()
    trace = s.at(2000 + 300 * MS).irq_entry(1).irq_exit(1).save(tracer, tmp_path)
    [finding] = rows("findings", "--begin", "1500ns", trace)
    assert finding["message"] == "sleeper 100 waited 300 ms for a CPU, and ran 0"


def test_a_woken_task_may_have_run_on_a_cpu_that_was_not_recorded(tmp_path):
    s = Scenario(cpus=2)
    sleeper = s.task(100, "sleeper")
    s.at(1000, cpu=0, task=sleeper).switch(s.task(200, "hog"), "S").at(2000).waking(sleeper)
    trace = s.at(9000).irq_entry(1).irq_exit(1).save("perf", tmp_path)
    row = rows_by("tid", "sched_states", "sched", trace)[100]
    assert (row["runnable_ns"], row["unknown_ns"]) == (0, 7000)


def test_a_task_does_not_run_on_two_cpus(tracer, tmp_path):
    s, sleeper = woken()
    s.at(3000).switch(sleeper, "S").at(4000, cpu=1).switch(sleeper).at(5000).switch(IDLE, "S")
    trace = s.at(6000, cpu=0).irq_entry(1).irq_exit(1).save(tracer, tmp_path)
    assert rows_by("tid", "cpu_threads", "cpu", trace)[100]["cpu_ns"] == 1000


def test_intervals_know_that_a_wait_will_be_dropped(tracer, tmp_path):
    s, sleeper = woken()
    trace = s.at(9000).waking(sleeper).at(9010).switch(sleeper, "S").save(tracer, tmp_path)
    windows = report("sched", "--tid", 100, "--interval", "3us", trace)["windows"]
    found = [window["tables"]["sched_states"]["rows"][0] for window in windows]
    expected = [(1000, 0, 2000), (0, 0, 3000), (0, 10, 2000)]
    assert [(r["sleeping_ns"], r["runnable_ns"], r["unknown_ns"]) for r in found] == expected


def test_a_first_task_that_is_born_later_is_one_task(tmp_path):
    s = Scenario(cpus=2)
    child = s.at(1000, cpu=0).switch(s.task(10, "parent")).at(2000).fork(11)
    s.at(3000, cpu=1, task=child).switch(IDLE, "S").at(4000).switch(child)
    trace = s.at(5000).switch(IDLE, "S").save("lttng", tmp_path)
    assert [row["cpu_ns"] for row in rows("cpu_threads", "cpu", "--tid", 11, trace)] == [1000]


def test_a_window_counts_only_its_own_losses(tracer, tmp_path):
    s, _ = woken()
    for time_ns, count in (3000, 5), (7000, 70):
        s.at(time_ns).irq_entry(1).irq_exit(1).after(100).lost(count).after(1).irq_entry(1)
        s.irq_exit(1)
    trace = s.at(9000).irq_entry(1).irq_exit(1).save(tracer, tmp_path)
    for command in ["cpu"], ["why", "--tid", 100]:
        halves = [report(*command, edge, "5000ns", trace) for edge in ("--end", "--begin")]
        # LTTng gives the number only at the end of the next packet.
        expected = [5, 70] if tracer == "perf" else [0, 75]
        assert [half["trace"]["lost_events"] for half in halves] == expected
        assert all("lost_events" in str(half["warnings"]) for half in halves)
    if tracer == "perf":
        assert "outside the window" in str(report("--begin", "8000ns", trace)["warnings"])


def test_shares_name_their_bases_where_those_differ(tracer, tmp_path):
    s, sleeper = woken()
    trace = s.at(9000).lost(5).at(9001).switch(sleeper).save(tracer, tmp_path)
    text = run("cpu", trace).stdout
    assert "%CPU OF ALL TIME" in text
    assert text.count("%BUSY OF KNOWN") == 2
    assert "of 2 CPUs' known time" in run(trace).stdout
    assert "KNOWN" not in run("cpu", DEMO).stdout


def test_a_process_keeps_the_bytes_whose_type_is_known(tmp_path):
    s = Scenario(cpus=2)
    s.at(1000, cpu=0).switch(s.task(10, "app")).syscall("openat", 3, dfd=-100, filename="/data")
    s.syscall("write", 5000, fd=3, count=5000)
    thread = s.fork(11, thread=True)
    s.after(10, cpu=1).switch(thread).syscall("write", 4, fd=9, count=4)
    [row] = rows("io_threads", "io", "--by", "process", s.save("lttng", tmp_path))
    assert (row["file_bytes"], row["socket_bytes"], row["unknown_bytes"]) == (5000, None, 4)


def test_limit_0_keeps_all_of_a_top_list(tmp_path):
    waits = sum(row["count"] for row in rows("sched_latency", "sched", DEMO))
    assert len(Page(tmp_path, "--limit", 0, DEMO).rows("sched_top")) == waits > 1000
    assert len(Page(tmp_path, "--limit", 150, DEMO).rows("sched_top")) == 150
    assert len(rows("result", "sql", "--limit", 0, "SELECT tid FROM sched_top", DEMO)) == waits


def test_exports_hold_what_is_still_open(tracer, tmp_path):
    s, sleeper = woken()
    s.at(3000).softirq_entry("NET_RX").at(3500).irq_entry(9, "eth0").at(6000).irq_exit(9)
    trace = s.softirq_exit("NET_RX").at(7000).switch(sleeper).save(tracer, tmp_path)
    window = "--end", "5000ns", trace

    def select(words):
        return [tuple(row.values()) for row in rows("result", "sql", f"SELECT {words}", *window)]

    assert select("begin_ns, end_ns, tid, waker_tid FROM open_wakeups") == [(2000, None, 100, 200)]
    assert select("begin_ns, end_ns, name, tid FROM open_interrupts") == [
        (3000, None, "NET_RX", 200),
        (3500, None, "eth0", 200),
    ]
    assert select("tid FROM wakeups") == select("tid FROM interrupts") == []
    run("export", "--to", "perfetto", "-o", tmp_path / "cut", *window)
    timeline = Timeline(tmp_path / "cut")
    assert timeline.wakings == 1
    assert sorted(found["name"] for found in timeline.unended) == ["NET_RX", "eth0"]


def test_a_path_can_begin_before_its_task(tracer, tmp_path):
    trace = boot().save(tracer, tmp_path)
    [whole] = rows("why_totals", "why", trace)
    task = "why", "--tid", 100, "--alive-at", f"{whole['end_ns']}ns"
    assert rows("why_causes", *task, "--end", f"{whole['end_ns']}ns", trace) == rows(
        "why_causes", "why", trace
    )
    early = rows("why_causes", *task, "--end", "+4ms", trace)
    assert [(row["cause"], row["ns"]) for row in early] == [("running", 3 * MS), ("timer", MS)]
    assert "goes with --tid" in run("why", "--alive-at", "+1ms", trace, status=2).stderr


def test_a_path_has_the_names_of_its_windows_end(tracer, tmp_path):
    s, sleeper = woken()
    trace = s.at(7000).switch(sleeper).exec("/bin/later").at(8000).exit().save(tracer, tmp_path)
    [totals] = rows("why_totals", "why", "--tid", 100, "--end", "5000ns", trace)
    assert totals["comm"] == "sleeper"


def test_a_page_tells_apart_the_tasks_of_one_tid(tracer, tmp_path):
    s = Scenario(cpus=2)
    s.at(1000, cpu=0).switch(s.task(10, "shell"))
    for program in "first", "second":
        child = s.after(1000, cpu=0).fork(11)
        s.wakeup_new(child).after(100, cpu=1).switch(child).exec(f"/bin/{program}")
        s.after(100).exit().switch(IDLE, "Z")
    listed = Page(tmp_path, s.save(tracer, tmp_path)).rows("sched_top")
    assert [row["comm"] for row in listed] == ["first", "second"]


@pytest.mark.parametrize("options", [["--cpu", "0"], ["--by", "process"], ["--by", "comm"]])
def test_a_findings_command_has_the_reports_options(tmp_path, options):
    s, sleeper = woken()
    s.at(2000 + 300 * MS).switch(sleeper, "S").after(10).switch(IDLE, "S").waking(sleeper)
    trace = s.after(50 * MS, cpu=1).switch(sleeper).save("perf", tmp_path)
    command = rows_by("code", "findings", *options, trace)["starved_task"]["command"]
    [row] = rows("sched_threads", *shlex.split(command)[1:])
    assert row["wait_ns"] == (300 if "--cpu" in options else 350) * MS


def test_lttng_discards_before_the_last_event_of_a_full_packet(tmp_path):
    """The switch-out did not fit, and a smaller event, much later, did."""
    s = Scenario()
    s.at(1000).switch(s.task(9, "before")).lost(3).at(2000).switch(s.task(10, "task"))
    for _ in range(500):  # of 8 bytes each
        s.after(10).softirq_raise(1)
    s.at(900 * MS).softirq_raise(1).lost(1).at(901 * MS).switch(IDLE)
    trace = s.save("lttng", tmp_path)
    assert 4000 < rows_by("tid", "cpu_threads", "cpu", trace)[10]["cpu_ns"] < 5000
    assert report("info", trace)["trace"]["lost_events"] == 4


def test_a_task_that_is_woken_as_it_runs_after_a_loss_does_not_wait(tmp_path):
    s = Scenario()
    task = s.task(10, "task")
    s.at(1000).switch(task).at(2000).lost(3).at(3000).irq_entry(1).waking(task).irq_exit(1)
    trace = s.at(9000).irq_entry(1).irq_exit(1).save("perf", tmp_path)
    assert rows("sched_threads", "sched", trace) == []


def test_a_trace_of_some_tasks_times_no_wait_of_the_others(tmp_path):
    """Only the followed task's own events show, and `other` may have run many times."""
    s = Scenario()
    followed, other = s.task(100, "followed"), s.task(200, "other")
    s.at(1000, task=followed).waking(other)
    for time_ns in 2000, 3000, 4000:
        s.at(time_ns, task=followed).switch(IDLE, "S")
    trace = s.at(9000, task=followed).switch(other, "S").save("perf", tmp_path)
    assert rows("sched_threads", "sched", trace) == []


@pytest.mark.parametrize("window", [[], ["--end", "9000ns"]])
def test_a_task_is_the_first_of_only_one_cpu(tracer, tmp_path, window):
    s = Scenario(cpus=2)
    task = s.task(10, "perf")
    s.at(1000, cpu=0, task=task).irq_entry(1).irq_exit(1).at(3000).switch(IDLE)
    trace = s.at(9000, cpu=1, task=task).switch(IDLE, "S").save(tracer, tmp_path)
    found = rows("cpus", "cpu", *window, trace)
    assert [(row["busy_ns"], row["unknown_ns"]) for row in found] == [(2000, 0), (None, 8000)]


def test_a_window_does_not_call_older_memory_a_part_of_its_own():
    text = run("--begin", "+2.3s", DEMO).stdout
    assert "Pages still held" in text
    assert " live of " not in text
