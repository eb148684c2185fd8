import pytest

from support.run import report, rows, rows_by
from support.scenario import IDLE, Scenario


def waits(trace, *arguments):
    log = rows("sched_log", "sched", "--log", trace, *arguments)
    return [(r["kind"], r["comm"], r["duration_ns"]) for r in log]


def wakers(trace):
    log = rows("sched_log", "sched", "--log", trace)
    return [(r["waker_tid"], r["waker"]) for r in log if r["kind"] == "wakeup"]


def states(trace, tid):
    row = rows_by("tid", "sched_states", "sched", trace)[tid]
    names = "running", "runnable", "sleeping", "uninterruptible", "unknown"
    return {name: row[f"{name}_ns"] for name in names if row[f"{name}_ns"]}


def asleep(**options):
    """At 1000, `sleeper` has just gone to sleep and `waker` runs on CPU 0."""
    s = Scenario(cpus=2, **options)
    sleeper, waker = s.task(100, "sleeper"), s.task(200, "waker")
    s.at(1000, cpu=0, task=sleeper).switch(waker, "S")
    return s, sleeper


@pytest.mark.parametrize(
    ("left_out", "wait_ns"), [("", 10), ("sched_waking", 5), ("sched_wakeup", 10)]
)
def test_the_wait_runs_from_the_first_of_waking_and_wakeup(tracer, tmp_path, left_out, wait_ns):
    s, sleeper = asleep()
    s.at(2000).waking(sleeper).at(2005, cpu=1).wakeup(sleeper).at(2010).switch(sleeper)
    assert waits(s.without(left_out).save(tracer, tmp_path)) == [("wakeup", "sleeper", wait_ns)]


def test_the_waker_comes_from_waking(tracer, tmp_path):
    s, sleeper = asleep()
    s.at(2000).waking(sleeper).at(2005, cpu=1).wakeup(sleeper).at(2010).switch(sleeper)
    assert wakers(s.save(tracer, tmp_path)) == [(200, "waker")]


@pytest.mark.parametrize(
    ("enter", "leave", "waker"),
    [
        (lambda s: s.irq_entry(24, "nvme0"), lambda s: s.irq_exit(24), "[hardirq] nvme0"),
        (
            lambda s: s.softirq_entry("NET_RX"),
            lambda s: s.softirq_exit("NET_RX"),
            "[softirq] NET_RX",
        ),
        (lambda s: s.vector_entry(), lambda s: s.vector_exit(), "[hardirq] local_timer"),
    ],
)
def test_an_interrupt_is_the_waker(tracer, tmp_path, enter, leave, waker):
    s, sleeper = asleep()
    leave(enter(s.at(2000)).waking(sleeper)).at(2010).switch(sleeper)
    assert wakers(s.save(tracer, tmp_path)) == [(None, waker)]


def test_a_timer_is_the_waker_though_its_interrupt_is_not_recorded(tmp_path):
    s, sleeper = asleep()
    s.at(2000).event("timer_hrtimer_expire_entry", now=1).waking(sleeper)
    s.event("timer_hrtimer_expire_exit", hrtimer=1).at(2010).switch(sleeper)
    assert wakers(s.save("lttng", tmp_path)) == [(None, "[hardirq] hrtimer")]


def test_interrupt_flags_alone_clear_the_interrupted_task(tmp_path):
    s, sleeper = asleep()
    s.at(2000).irq_entry(24).waking(sleeper).irq_exit(24).at(2010).switch(sleeper)
    assert wakers(s.without("irq_*").save("perf", tmp_path)) == [(None, "[hardirq]")]


def test_preemption_is_reported_apart(tracer, tmp_path):
    s, sleeper = asleep()
    waker = s.current
    s.at(2000).waking(sleeper).at(2010).switch(sleeper, "R+").at(2110).switch(waker, "S")
    found = rows_by("comm", "sched_threads", "sched", s.save(tracer, tmp_path))
    assert {
        comm: (r["wakeups"], r["wakeup_wait_ns"], r["preempted_ns"]) for comm, r in found.items()
    } == {
        "sleeper": (1, 10, 0),
        "waker": (0, 0, 100),
    }


@pytest.mark.parametrize("left_out", ["", "sched_waking", "sched_wakeup"])
def test_waking_a_running_task_starts_no_wait(tracer, tmp_path, left_out):
    s = Scenario(cpus=2)
    task = s.task(100, "task")
    s.at(1000, cpu=1).waking(task).wakeup(task).at(1001, cpu=0, task=task).switch(IDLE, "S")
    s.at(2000).waking(task).wakeup(task).at(2002).switch(task)
    assert waits(s.without(left_out).save(tracer, tmp_path)) == [("wakeup", "task", 2)]


@pytest.mark.parametrize("left_out", ["", "sched_wakeup"])
def test_a_wake_up_can_overtake_the_switch_out(tracer, tmp_path, left_out):
    s, sleeper = asleep()
    s.at(1100, cpu=1).switch(sleeper).at(1200, cpu=0).waking(sleeper).at(1203, cpu=1).switch(
        IDLE, "S"
    )
    s.at(1206).wakeup(sleeper).at(1210).switch(sleeper)
    trace = s.without(left_out).save(tracer, tmp_path)
    assert waits(trace) == [("wakeup", "sleeper", 7)]
    assert wakers(trace) == [(200, "waker")]


def test_a_new_task_waits_from_its_first_wake_up(tracer, tmp_path):
    s, _ = asleep()
    child = s.at(2000).fork(300)
    s.at(2004).wakeup_new(child).at(2010, cpu=1).switch(child).at(2100).exit().switch(IDLE, "Z")
    trace = s.at(3000, cpu=0).waking(s.current).save(tracer, tmp_path)
    assert waits(trace) == [("wakeup", "waker", 6)]
    assert states(trace, 300) == {"sleeping": 4, "runnable": 6, "running": 90}


def test_a_wait_across_lost_events_is_dropped(tracer, tmp_path):
    s, sleeper = asleep()
    s.at(2000).waking(sleeper).at(9000).lost(5).at(9001).switch(sleeper, "S")
    trace = s.save(tracer, tmp_path)
    assert waits(trace) == []
    assert report("sched", trace)["trace"]["anomalies"] == {"waits_across_gaps": 1}
    assert states(trace, 100) == {"sleeping": 1000, "unknown": 7001}


def test_a_second_waking_shows_that_the_first_wait_ended_unseen(tracer, tmp_path):
    s, sleeper = asleep()
    s.at(2000).waking(sleeper).at(9000).waking(sleeper).at(9010).switch(sleeper, "S")
    trace = s.save(tracer, tmp_path)
    assert waits(trace) == [("wakeup", "sleeper", 10)]
    assert report("sched", trace)["trace"]["anomalies"] == {"waits_without_end": 1}
    assert states(trace, 100) == {"sleeping": 1000, "unknown": 7000, "runnable": 10}


def test_a_wait_with_no_end_is_unknown_where_switches_are_missing(tracer, tmp_path):
    s, sleeper = asleep()
    s.at(2000).waking(sleeper).at(9000, task=s.task(300, "unseen")).switch(IDLE, "S")
    assert states(s.save(tracer, tmp_path), 100) == {"sleeping": 1000, "unknown": 7000}


@pytest.mark.parametrize("comes_unseen", [True, False])
def test_waits_of_a_task_that_comes_and_leaves_unseen(tracer, tmp_path, comes_unseen):
    s = Scenario(cpus=2)
    followed, other = s.task(100, "followed"), s.task(200, "other")
    if comes_unseen:
        s.at(100, cpu=1, task=other).switch(IDLE, "S").at(200, task=other).switch(IDLE, "S")
    s.at(1000, cpu=0, task=followed).switch(other, "S")
    s.at(2000, task=s.task(300, "unseen")).waking(followed).at(2010).switch(followed, "S")
    s.at(3000).waking(other).at(3010).switch(IDLE, "S").at(4000).waking(followed)
    s.at(4020, task=s.task(301, "unseen")).switch(followed, "S").at(9000).switch(other, "S")
    expected = [("wakeup", "followed", 10), ("wakeup", "followed", 20), ("wakeup", "other", 6000)]
    assert waits(s.save(tracer, tmp_path)) == expected[: 2 if comes_unseen else 3]


def test_nothing_is_timed_from_before_a_snapshot_covers_all_cpus(tmp_path):
    s = Scenario(cpus=2)
    gone, again, late, waker = (s.task(tid, f"t{tid}") for tid in (100, 101, 102, 200))
    s.at(1000, cpu=0).switch(again).syscall_entry("read", fd=3, count=1).switch(waker, "S")
    s.at(2000).waking(gone).waking(again).waking(late)
    s.at(5000, cpu=1).switch(s.task(300, "other"))
    s.at(6000, cpu=0).waking(again).at(6010).switch(again, "S").syscall_exit(1)
    s.at(7000).switch(late, "S")
    # Before LTTng 2.8, the folder's name is what marks a snapshot.
    env = {"domain": "kernel", "tracer_name": "lttng-modules", "tracer_major": 2, "tracer_minor": 7}
    trace = s.save_lttng(tmp_path / "snapshot-1", env=env)
    assert report("sched", trace)["trace"]["begin_ns"] == 5000
    assert waits(trace) == [("wakeup", "t101", 10)]
    assert states(trace, 100) == {"unknown": 2000}
    [read] = rows("syscalls", "syscalls", trace)
    assert (read["calls"], read["untimed_calls"]) == (1, 1)


def test_a_log_has_the_name_of_the_time(tracer, tmp_path):
    s, sleeper = asleep()
    s.at(2000).waking(sleeper).at(2010).switch(sleeper, "S").exec("/bin/gcc")
    assert waits(s.save(tracer, tmp_path), "--comm", "gcc") == [("wakeup", "sleeper", 10)]


def test_a_priority_change_of_an_unseen_task_is_harmless(tracer, tmp_path):
    s, sleeper = asleep()
    s.pi_setprio(s.task(999, "unseen"), 9).at(2000).waking(sleeper).at(2010).switch(sleeper)
    assert waits(s.save(tracer, tmp_path)) == [("wakeup", "sleeper", 10)]


@pytest.mark.parametrize(
    ("release", "state", "expected"),
    [
        *(("6.1.0", state, "runnable") for state in (0, 256)),
        *(("6.1.0", state, "sleeping") for state in (1, 4, 8, 64, 128)),
        ("6.1.0", 2, "uninterruptible"),
        ("3.2.0", 512, "runnable"),
        ("3.10.0", 512, "sleeping"),
        ("3.10.0", 1024, "runnable"),
        ("3.10.0", 130, "uninterruptible"),
        ("4.4.0", 2048, "runnable"),
        ("4.9.0", 4096, "runnable"),
        ("4.9.0", 1026, "sleeping"),
        ("4.14.10", 2, "uninterruptible"),
        ("4.14.10", 3, "sleeping"),
        ("4.14.10", 4096, "runnable"),
    ],
)
def test_encodings_of_the_state(tmp_path, release, state, expected):
    s = Scenario(release=release)
    task = s.task(100, "task")
    s.at(1000, task=task).switch(IDLE, state).at(1500).switch(task, 0)
    assert states(s.save("perf", tmp_path), 100) == {expected: 500}


@pytest.mark.parametrize(
    ("state", "expected"), [(1, "runnable"), (2, "sleeping"), (4, "uninterruptible")]
)
def test_states_that_are_one_bit_too_high(tmp_path, state, expected):
    s = Scenario(release="4.15.0")
    task = s.task(100, "task")
    s.at(1000).switch(task, 1).switch(IDLE, state).at(1500).switch(task, 1)
    assert states(s.save("perf", tmp_path), 100) == {expected: 500}


def test_wake_ups_that_were_not_recorded_are_not_zero(tracer, tmp_path):
    s, sleeper = asleep()
    s.at(2000).switch(sleeper).at(2100).switch(s.task(200, "waker"), "S")
    found = report("sched", s.save(tracer, tmp_path))
    [row] = found["tables"]["sched_threads"]["rows"]
    assert (row["wakeups"], row["wakeup_wait_ns"], row["preempted_ns"]) == (None, None, 100)
    assert [warning["code"] for warning in found["warnings"]] == ["not_recorded"]


def test_rows_by_priority_and_cpu(tracer, tmp_path):
    s, sleeper = asleep()
    urgent = s.task(300, "urgent", prio=49)
    s.at(2000).waking(sleeper).waking(urgent).at(2003).switch(urgent, "S")
    trace = s.at(2010, cpu=1).switch(sleeper).save(tracer, tmp_path)
    for key, table, expected in (
        ("prio", "sched_priorities", {49: 3, 120: 10}),
        ("cpu", "sched_cpus", {0: 3, 1: 10}),
    ):
        found = rows_by(key, table, "sched", trace)
        assert {value: row["wakeup_wait_ns"] for value, row in found.items()} == expected


@pytest.mark.parametrize(("is_listed", "life_ns"), [(False, 1000), (True, 8000)])
def test_a_task_that_appears_after_a_loss_may_have_been_born_in_it(is_listed, life_ns, tmp_path):
    s = Scenario()
    late = s.task(200, "late")
    s.at(1000).switch(s.task(100, "early")).at(2000).lost(5).at(3000).switch(IDLE, "S")
    if is_listed:
        s.dump(late)
    trace = s.at(8000).switch(late).at(9000).switch(IDLE, "S").save("lttng", tmp_path)
    lives = {row["comm"]: row["life_ns"] for row in rows("sched_states", "sched", trace)}
    assert lives == {"early": 8000, "late": life_ns}
