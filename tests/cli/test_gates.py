"""A gate does not pass on what the trace cannot tell."""

import pytest

from support.boot_logs import cpu_log, save
from support.memory import OBJECT
from support.run import DEMO, report, rows, rows_by, run
from support.scenario import IDLE, Scenario


def verdict(rule, *arguments):
    [row] = report("check", "--rule", rule, *arguments, status=None)["tables"]["verdicts"]["rows"]
    return row["verdict"], row["reason"]


def never_seen_coming(folder, with_other=True):
    s = Scenario()
    hidden, other = s.task(100, "hidden"), s.task(200, "other")
    s.at(1000).switch(other if with_other else IDLE).at(3000).switch(IDLE, "S")
    for time_ns in 5000, 7000:
        s.at(time_ns, task=hidden).switch(IDLE)
    return s.save("perf", folder)


def test_a_task_with_no_known_run_has_unknown_time(tmp_path):
    trace = never_seen_coming(tmp_path)
    times = rows_by("comm", "cpu_threads", "cpu", trace)
    assert (times["hidden"]["cpu_ns"], times["other"]["cpu_ns"]) == (None, 2000)
    for rule in "cpu_threads[comm=hidden].cpu_ns < 1s", "cpu_threads.cpu_share <= 100%":
        assert verdict(rule, trace) == ("fail", "the value is unknown")
    assert verdict("sum(cpu_threads.cpu_ns) == 2us", trace)[0] == "pass"
    assert verdict("cpu_totals.busy_ns < 1s", "--comm", "hidden", trace)[0] == "fail"
    assert "2.00 us busy, 100.0% of 1 CPU's known time" in run("summary", trace).stdout


def test_so_has_one_that_is_never_seen_leaving(tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "hidden"))
    trace = s.at(3000, task=s.task(200, "other")).switch(IDLE).save("perf", tmp_path)
    assert rows_by("comm", "cpu_threads", "cpu", trace)["hidden"]["cpu_ns"] is None


def test_so_has_a_cpu_with_none(tmp_path):
    trace = never_seen_coming(tmp_path, with_other=False)
    assert rows("cpu_totals", "cpu", trace)[0]["busy_ns"] is None
    assert verdict("cpu_totals.busy_ns < 1s", trace)[0] == "fail"
    assert "known time" not in run("summary", trace).stdout


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("<= 2048", "pass"),
        ("< 2048", "cannot tell"),
        ("< 1024", "fail"),
        (">= 1024", "pass"),
        ("> 1024", "cannot tell"),
        ("> 2048", "fail"),
        ("== 1024", "cannot tell"),
        ("<= baseline", "pass"),
    ],
)
@pytest.mark.parametrize(
    "value", ["slab_totals.held_bytes", "hosts.held_slab_bytes", "sum(slab_threads.held_bytes)"]
)
def test_a_limit_on_held_memory_allows_for_the_unconfirmed(value, limit, expected, tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "app")).kmalloc(OBJECT, 1024).at(2000).lost(5)
    s.at(3000).kfree(0).at(4000).kmalloc(OBJECT + 4096, 1024).at(5000).switch(IDLE)
    trace = s.save("perf", tmp_path)
    found, reason = verdict(f"{value} {limit}", *["--baseline", trace] * ("base" in limit), trace)
    assert found == ("pass" if expected == "pass" else "fail")
    assert (reason or found).startswith(expected)


def test_calls_without_names_leave_io_unknown(tmp_path):
    trace = tmp_path / "trace.txt"
    trace.write_text(
        " app 100 [000] 1.000001: raw_syscalls:sys_enter: NR 1 (3, 7ffc00001000, 9000, 0, 0, 0)\n"
        " app 100 [000] 1.000002: raw_syscalls:sys_exit: NR 1 = 9000\n"
    )
    assert rows("io_totals", "io", "--table", "io_totals", trace)[0]["written_bytes"] is None
    for rule in "io_totals.written_bytes < 1KiB", "count(io_files) == 0":
        assert verdict(rule, trace)[0] == "fail"
    assert verdict("io_totals.written_bytes == 9000", "--arch", "x86_64", trace)[0] == "pass"


def test_a_softirq_is_named_in_any_letter_case():
    assert verdict("count(irqs[name=net_rx]) == 1", DEMO)[0] == "pass"


@pytest.mark.parametrize("table", ["boot_processes", "boot_commands"])
def test_an_archive_without_samples_of_processes(table, tmp_path):
    save(tmp_path / "archive", proc_stat=cpu_log([0, 25, 25, 0], 8, 100), proc_ps="")
    found, reason = verdict(f"count({table}) == 0", tmp_path / "archive")
    assert (found, reason[:12]) == ("fail", "not recorded")
