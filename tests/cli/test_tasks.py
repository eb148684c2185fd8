"""Who is who: forks, execs, renames, reused ids, contexts, and rows by process or tree."""

import pytest

from support.run import rows, rows_by, run
from support.scenario import IDLE, Scenario


def times(*arguments):
    return sorted(
        (r["tid"], r["comm"], r["cpu_ns"]) for r in rows("cpu_threads", "cpu", *arguments)
    )


def test_a_reused_tid_is_a_new_task(tracer, tmp_path):
    s = Scenario()
    shell = s.task(100, "sh")
    s.at(1000).switch(shell)
    for start, program, length in (2000, "/bin/first", 100), (3000, "/bin/second", 200):
        child = s.at(start).fork(200)
        s.after(10).switch(child, "S").exec(program).after(length).exit().switch(shell, "Z")
    assert times(s.save(tracer, tmp_path), "--tid", 200) == [
        (200, "first", 100),
        (200, "second", 200),
    ]


def test_a_fork_ends_a_holder_whose_death_was_not_seen(tracer, tmp_path):
    s = Scenario()
    old, shell = s.task(200, "old"), s.task(100, "sh")
    s.at(1000).switch(old).at(1100).switch(shell, "S")
    child = s.at(1200).fork(200)
    s.at(1300).switch(child, "S").at(1350).switch(IDLE, "S")
    assert times(s.save(tracer, tmp_path), "--tid", 200) == [(200, "old", 100), (200, "sh", 50)]


def test_exec_renames_with_no_later_switch(tracer, tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "bash")).at(1500).exec("/usr/bin/x86_64-linux-gnu-gcc")
    assert times(s.save(tracer, tmp_path)) == [(100, "x86_64-linux-gn", 500)]


def test_a_thread_that_forks_does_not_rename_its_leader(tracer, tmp_path):
    s = Scenario()
    main, worker = s.task(100, "main"), s.task(101, "worker", pid=100)
    s.at(1000).switch(main).at(1100).switch(worker, "S").at(1200).fork(102)
    assert times(s.save(tracer, tmp_path)) == [(100, "main", 100), (101, "worker", 100)]


@pytest.mark.parametrize("switches_before_the_event", [False, True])
def test_exec_by_a_thread_takes_over_the_process(tracer, tmp_path, switches_before_the_event):
    s = Scenario(cpus=2)
    leader = s.task(100, "leader")
    thread = s.at(1000, cpu=0).switch(leader).fork(101, thread=True)
    s.at(1100, cpu=1).switch(thread).syscall_entry("execve", filename="/bin/new")
    s.at(1200, cpu=0).exit().switch(IDLE, "Z")
    thread.tid = 100 if switches_before_the_event else 101
    if switches_before_the_event:
        s.at(1300, cpu=1).switch(IDLE, "D").at(1300).switch(thread)
    thread.tid = 101
    s.at(1400, cpu=1).exec("/bin/new").at(1500).syscall_exit(0).at(1600).switch(IDLE, "S")
    trace = s.save(tracer, tmp_path)
    assert times(trace) == [(100, "leader", 200), (100, "new", 500)]
    assert [(r["syscall"], r["total_ns"]) for r in rows("syscalls", "syscalls", trace)] == [
        ("execve", 400)
    ]


def test_the_old_leader_can_die_under_the_tid_of_the_thread(tracer, tmp_path):
    s = Scenario(cpus=2)
    leader = s.task(100, "leader")
    thread = s.at(1000, cpu=0).switch(leader).fork(101, thread=True)
    s.at(1100, cpu=1).switch(thread).at(1200, cpu=0).exit()
    leader.tid = 101
    s.at(1250).switch(IDLE, "X").at(1400, cpu=1).exec("/bin/new").at(1600).switch(IDLE, "S")
    assert times(s.save(tracer, tmp_path)) == [(100, "leader", 250), (100, "new", 500)]


def test_contexts_attribute_without_switches(tmp_path):
    s = Scenario()
    s.at(1000, task=s.task(101, "worker", pid=100)).syscall("getpid", 100)
    s.at(2000, task=s.task(200, "other")).syscall("getpid", 200).rename("renamed")
    s.syscall("getpid", 200)
    trace = s.save_lttng(tmp_path / "t", contexts=("pid", "tid", "procname"))
    found = {
        (r["tid"], r["pid"], r["comm"], r["calls"]) for r in rows("syscalls", "syscalls", trace)
    }
    assert found == {(101, 100, "worker", 1), (200, 200, "renamed", 2)}


def test_events_before_the_first_switch_belong_to_its_outgoing_task(tracer, tmp_path):
    s = Scenario()
    s.at(1000, task=s.task(100, "early")).syscall("getpid", 100).at(2000).switch(IDLE, "S")
    [row] = rows("syscalls", "syscalls", s.save(tracer, tmp_path))
    assert (row["tid"], row["comm"], row["total_ns"]) == (100, "early", 10)


def build(tracer, tmp_path):
    """make runs 100 ns; its two children 200 and 300; a thread of the first 40; a stranger 7."""
    s = Scenario()
    make, stranger = s.task(10, "make"), s.task(99, "cc")
    s.at(1000).dump(make, stranger).switch(make)
    first, second = s.fork(11), s.fork(12)
    thread = s.after(100).switch(first, "S").exec("/bin/cc").fork(13, thread=True)
    s.after(200).switch(thread, "S").rename("helper").after(40).switch(second, "S").exec("/bin/cc")
    s.after(300).switch(stranger, "S").after(7).switch(IDLE, "S")
    return s.save(tracer, tmp_path)


def test_by_process_sums_threads_under_the_leader(tracer, tmp_path):
    found = rows_by("pid", "cpu_threads", "cpu", "--by", "process", build(tracer, tmp_path))
    assert {pid: (r["tid"], r["comm"], r["cpu_ns"], r["tasks"]) for pid, r in found.items()} == {
        10: (None, "make", 100, 1),
        11: (None, "cc", 240, 2),
        12: (None, "cc", 300, 1),
        99: (None, "cc", 7, 1),
    }


def test_by_comm(tracer, tmp_path):
    found = rows_by("comm", "cpu_threads", "cpu", "--by", "comm", build(tracer, tmp_path))
    assert {comm: r["cpu_ns"] for comm, r in found.items()} == {
        "make": 100,
        "cc": 507,
        "helper": 40,
    }


def test_by_tree_includes_descendants_and_follows_parents(tracer, tmp_path):
    found = rows("cpu_threads", "cpu", "--by", "tree", build(tracer, tmp_path))
    assert [(r["pid"], r["ppid"], r["depth"], r["cpu_ns"]) for r in found] == [
        (1, None, 0, 647),
        (10, 1, 1, 640),
        (12, 10, 2, 300),
        (11, 10, 2, 240),
        (99, 1, 1, 7),
    ]


def test_a_cycle_of_parents_still_gives_a_tree(tmp_path):
    s = Scenario()
    one, two = s.task(10, "one", ppid=20), s.task(20, "two", ppid=10)
    s.at(1000).dump(one, two).switch(one).after(5).switch(two).after(7).switch(IDLE)
    found = rows("cpu_threads", "cpu", "--by", "tree", s.save("lttng", tmp_path))
    assert [(r["depth"], r["cpu_ns"]) for r in found] == [(0, 12), (1, 5)]


@pytest.mark.parametrize(
    ("arguments", "tids"),
    [
        (["--comm", "c?"], [11, 12, 99]),
        (["--comm", "make"], [10]),
        (["--comm", "make,helper"], [10, 13]),
        (["--pid", "11"], [11, 13]),
        (["--pid", "11", "--comm", "cc"], [11]),
        (["--tid", "12", "--tid", "99"], [12, 99]),
    ],
)
def test_filters_go_by_the_last_name(tracer, tmp_path, arguments, tids):
    assert [tid for tid, _, _ in times(build(tracer, tmp_path), *arguments)] == tids


def test_a_filter_that_matches_nothing_says_so(tracer, tmp_path):
    assert "no task" in run("cpu", "--comm", "absent", build(tracer, tmp_path)).stderr
