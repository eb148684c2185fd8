import shlex

import pytest

from support.run import rows, run
from support.scenario import IDLE, Scenario

MS = 10**6


def healthy():
    s = Scenario(cpus=2)
    task = s.task(100, "app")
    s.at(1000).switch(task).kmalloc(0xFFFF888000001000, 64).kfree(0xFFFF888000001000)
    s.syscall("fsync", duration_ns=5 * MS).irq_entry(5).after(MS).irq_exit(5)
    s.syscall_entry("nanosleep").switch(IDLE, "S").after(900 * MS).waking(task).after(MS).switch(
        task
    )
    return s.syscall_exit()


def starve(s):
    task = s.current
    s.switch(s.task(200, "hog")).after(400 * MS).switch(task, "S")


def wake_late(s):
    task = s.current
    s.after(500 * MS).switch(IDLE, "S").waking(task).after(150 * MS).switch(task)


def leak(s):
    for index in range(40):
        s.after(MS).kmalloc(0xFFFF888100000000 + (index << 16), 65536)


FAULTS = {
    "starved_task": (starve, "app 100 waited 401 ms"),
    "slow_wakeup": (wake_late, "150 ms"),
    "slow_call": (lambda s: s.syscall("fsync", duration_ns=300 * MS), "300 ms in one fsync"),
    "growing_memory": (leak, "2.50 MiB"),
    "interrupt_storm": (lambda s: s.irq_entry(5).after(908 * MS).irq_exit(5), "50% of CPU 0"),
    "memory_stalls": (lambda s: s.reclaim_begin().after(80 * MS).reclaim_end(1), "80.0 ms"),
    "lost_events": (lambda s: s.after(1).lost(1234).irq_entry(5).irq_exit(5), "1,234"),
}


def test_a_healthy_trace_has_none(tracer, tmp_path):
    assert rows("findings", healthy().save(tracer, tmp_path)) == []


@pytest.mark.parametrize("code", FAULTS)
def test_each_has_its_figure_and_a_command_that_runs(tracer, tmp_path, code):
    plant, figure = FAULTS[code]
    s = healthy()
    plant(s)
    folder = tmp_path / "it's here"
    folder.mkdir()
    trace = s.save(tracer, folder)
    [finding] = rows("findings", trace)
    assert finding["code"] == code
    assert figure in finding["message"]
    assert run(trace).stdout.splitlines()[2].startswith(f"1. {finding['message']}")
    program, *arguments = shlex.split(finding["command"])
    assert program == "kblame"
    assert figure.split()[-1 if code == "lost_events" else 0].rstrip("%") in run(*arguments).stdout


def test_rows_by_comm_give_a_command_that_finds_the_name(tracer, tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "a,b[1]")).after(MS)
    starve(s)
    [finding] = rows("findings", "--by", "comm", s.save(tracer, tmp_path))
    assert finding["code"] == "starved_task"
    [row] = rows("sched_threads", *shlex.split(finding["command"])[1:])
    assert row["comm"] == "a,b[1]"


def test_no_wait_is_a_finding_where_most_switches_are_missing(tracer, tmp_path):
    s = Scenario()
    task = s.task(100, "app")
    s.at(1000, task=task).switch(IDLE, "S").at(2000).waking(task)
    s.at(900 * MS, task=s.task(200, "unseen")).switch(task, "S").after(MS).switch(IDLE, "S")
    trace = s.save(tracer, tmp_path)
    assert rows("findings", trace) == rows("findings", "--table", "findings", trace) == []


def test_at_most_five_and_losses_first(tracer, tmp_path):
    s = healthy()
    for plant, _ in FAULTS.values():
        plant(s)
    trace = s.save(tracer, tmp_path)
    found = rows("findings", "--table", "findings", trace)
    assert [row["rank"] for row in found] == [1, 2, 3, 4, 5]
    assert found[0]["code"] == "lost_events"
    assert len(run("--table", "findings", "--format", "csv", trace).stdout.splitlines()) == 6
