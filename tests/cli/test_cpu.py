from support.run import report, rows, rows_by, run, warning_codes
from support.scenario import IDLE, Scenario


def usage(*arguments):
    found = rows_by("cpu", "cpus", "cpu", *arguments)
    return {cpu: (r["busy_ns"], r["idle_ns"], r["unknown_ns"]) for cpu, r in found.items()}


def two_cpus(tracer, tmp_path):
    """From 1000 to 2000. CPU 0 runs `brief` for the last tenth; `hog` has CPU 1 until 2000."""
    s = Scenario(cpus=2)
    s.at(1000, cpu=1, task=s.task(200, "hog", prio=125)).syscall("getpid")
    s.at(1900, cpu=0).switch(s.task(100, "brief"))
    s.at(2000, cpu=1).switch(IDLE, "S")
    return s.save(tracer, tmp_path)


def test_time_before_the_first_switch_belongs_to_the_outgoing_task(tracer, tmp_path):
    trace = two_cpus(tracer, tmp_path)
    assert usage(trace) == {0: (100, 900, 0), 1: (1000, 0, 0)}
    found = rows("cpu_threads", "cpu", trace)
    assert [(r["comm"], r["cpu_ns"], r["cpu_share"], r["switches"]) for r in found] == [
        ("hog", 1000, 1, 1),
        ("brief", 100, 0.1, 0),
    ]
    assert found[0]["priorities"] == "125"


def test_a_task_that_never_switches_in_the_window_is_charged(tracer, tmp_path):
    trace = two_cpus(tracer, tmp_path)
    [row] = rows("cpu_threads", "cpu", "--begin", "+200ns", "--end", "+500ns", trace)
    assert (row["comm"], row["cpu_ns"]) == ("hog", 300)
    windows = report("cpu", "--interval", "400ns", "--comm", "hog", trace)["windows"]
    assert [
        (w["begin_ns"], w["end_ns"], w["tables"]["cpu_threads"]["rows"][0]["cpu_ns"])
        for w in windows
    ] == [(1000, 1400, 400), (1400, 1800, 400), (1800, 2000, 200)]


def test_a_filter_applies_to_every_row(tracer, tmp_path):
    trace = two_cpus(tracer, tmp_path)
    assert list(rows_by("comm", "cpu_threads", "cpu", "--comm", "brief", trace)) == ["brief"]
    assert usage("--comm", "brief", trace) == {0: (100, 900, 0), 1: (0, 0, 0)}


def test_the_total_is_over_the_selected_cpus(tracer, tmp_path):
    trace = two_cpus(tracer, tmp_path)
    assert rows("cpu_totals", "cpu", trace)[0]["busy_share"] == 0.55
    assert rows("cpu_totals", "cpu", "--cpu", 1, trace)[0]["busy_share"] == 1


def migrating():
    s = Scenario(cpus=2)
    task = s.task(100, "mover")
    s.at(1000, cpu=0).switch(task).at(1100).switch(IDLE, "R").migrate(task, 0, 1)
    s.at(1200, cpu=1).switch(task).pi_setprio(task, 49).at(1300).switch(IDLE, "S")
    return s


def test_switches_migrations_and_priorities(tracer, tmp_path):
    [row] = rows("cpu_threads", "cpu", migrating().save(tracer, tmp_path))
    assert (row["switches"], row["involuntary_switches"], row["migrations"]) == (2, 1, 1)
    assert row["priorities"] == "49,120"


def test_migrations_that_were_not_recorded_are_not_zero(tracer, tmp_path):
    found = report("cpu", migrating().without("sched_migrate_task").save(tracer, tmp_path))
    assert found["tables"]["cpu_threads"]["rows"][0]["migrations"] is None
    assert "kblame record --for cpu" in found["warnings"][0]["message"]


def test_without_switches_nothing_is_zero(tracer, tmp_path):
    s = Scenario()
    s.at(1000, task=s.task(100, "a")).syscall("getpid")
    trace = s.save(tracer, tmp_path)
    assert rows("cpu_threads", "cpu", trace) == rows("cpus", "cpu", trace) == []
    assert set(rows("cpu_totals", "cpu", trace)[0].values()) == {None}
    assert warning_codes("cpu", trace) == ["not_recorded"]


def test_time_around_a_missing_switch_is_nobodys(tracer, tmp_path):
    s = Scenario()
    first, second = s.task(100, "first"), s.task(200, "second")
    s.at(1000).switch(first).at(1500, task=second).switch(first, "S").at(1600).switch(IDLE, "S")
    trace = s.save(tracer, tmp_path)
    assert usage(trace) == {0: (100, None, 500)}
    assert report("cpu", trace)["trace"]["anomalies"] == {"missing_switches": 1}
    windows = report("cpu", "--interval", "200ns", trace)["windows"]
    assert [w["tables"]["cpus"]["rows"][0]["busy_ns"] for w in windows] == [None, None, 100]


def test_a_run_is_not_stretched_over_lost_events(tracer, tmp_path):
    s = Scenario()
    task = s.task(100, "task")
    s.at(1000).switch(task).at(1100).syscall_entry("getpid").at(5000).lost(9)
    s.at(5000).syscall_exit().at(6000).switch(IDLE, "S").at(7000).switch(task).at(7050).switch(IDLE)
    trace = s.save(tracer, tmp_path)
    assert usage(trace) == {0: (150, 1000, 4900)}
    assert report("cpu", trace)["trace"]["lost_events"] == 9


def test_counter_deltas_go_to_the_task_that_ran(tmp_path):
    s = Scenario(cpus=2)
    a, b = s.task(100, "a"), s.task(200, "b")
    s.at(1000, cpu=0).counters(perf_cpu_cycles=5000).switch(a)
    s.at(1001, cpu=1).counters(perf_cpu_cycles=70).switch(b)
    s.at(1100, cpu=0).counters(perf_cpu_cycles=5300).switch(IDLE)
    s.at(1200, cpu=1).counters(perf_cpu_cycles=90).switch(a)
    s.at(1300, cpu=1).counters(perf_cpu_cycles=94).switch(IDLE)
    trace = s.save_lttng(tmp_path / "t", contexts=("perf_cpu_cycles",))
    found = rows("cpu_threads", "cpu", "--sort", "+perf_cpu_cycles", trace)
    assert [(r["comm"], r["perf_cpu_cycles"]) for r in found] == [("b", 20), ("a", 304)]


def test_a_cpu_that_the_trace_lacks_is_pointed_out(tracer, tmp_path):
    s = Scenario(cpus=2)
    trace = s.at(1000).switch(s.task(100, "app")).at(2000).switch(IDLE).save(tracer, tmp_path)
    assert "none of the trace's CPUs" in run("cpu", "--cpu", "2-3", trace).stderr
    assert "none of the trace's CPUs" not in run("cpu", "--cpu", "1-3", trace).stderr
