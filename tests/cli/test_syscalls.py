import pytest

from support.run import report, rows
from support.scenario import Scenario


def running():
    s = Scenario(cpus=2)
    return s.at(1000).switch(s.task(100, "app"))


def calls(trace, *arguments):
    found = rows("syscalls", "syscalls", trace, *arguments)
    return {r["syscall"]: (r["calls"], r["errors"], r["total_ns"]) for r in found}


def raw_call(s, number, ret=0, prefix=""):
    s.event(f"{prefix}syscall_entry_unknown", lttng="u32 id, u64 args[6]", id=number, args=[0] * 6)
    s.after(7).event(f"{prefix}syscall_exit_unknown", lttng="u32 id, s64 ret", id=number, ret=ret)
    return s


def test_exact_counts_and_errors_by_name(tracer, tmp_path):
    s = running().syscall("read", 5).syscall("read", -11).syscall("read", -512).syscall("read", -11)
    trace = s.syscall("lseek", -4096).syscall("close", -4000).save(tracer, tmp_path)
    assert calls(trace) == {"read": (4, 3, 40), "lseek": (1, 0, 10), "close": (1, 1, 10)}
    errors = {r["errno"]: r["count"] for r in rows("syscall_errors", "syscalls", trace)}
    assert errors == {"EAGAIN": 2, "ERESTARTSYS": 1, "errno_4000": 1}


def test_calls_pair_by_thread_across_cpus(tracer, tmp_path):
    s = running()
    app = s.current
    s.syscall_entry("read").at(1100).switch(s.task(200, "other"), "S").syscall("write", 1)
    s.at(1500, cpu=1).switch(app).syscall_exit(3)
    assert calls(s.save(tracer, tmp_path)) == {"read": (1, 0, 500), "write": (1, 0, 10)}


def test_an_exit_takes_no_other_calls_duration(tracer, tmp_path):
    trace = running().syscall_entry("read").at(9000).syscall_exit(1, "write").save(tracer, tmp_path)
    [row] = rows("syscalls", "syscalls", trace)
    assert (row["syscall"], row["calls"], row["untimed_calls"], row["max_ns"]) == (
        "write",
        1,
        1,
        None,
    )
    anomalies = report("syscalls", trace)["trace"]["anomalies"]
    assert anomalies == {"calls_without_entry": 1, "calls_without_exit": 1}


def test_no_duration_spans_a_loss_that_could_hide_the_task(tracer, tmp_path):
    s = running().syscall_entry("read").at(5000).lost(2)
    s.at(5001).switch(s.current).syscall_exit(1)
    assert calls(s.save(tracer, tmp_path)) == {"read": (1, 0, 0)}


def test_a_loss_on_another_cpu_spares_a_task_that_stayed(tracer, tmp_path):
    s = running().syscall_entry("read").at(1100, cpu=1).irq_entry(1).at(1200).lost(2).irq_exit(1)
    assert calls(s.at(1500, cpu=0).syscall_exit(1).save(tracer, tmp_path)) == {"read": (1, 0, 500)}


def test_the_return_of_a_child_is_no_call(tracer, tmp_path):
    s = running()
    child = s.syscall_entry("clone").fork(101)
    s.after(20).syscall_exit(101).after(5, cpu=1).switch(child).syscall_exit(0)
    assert calls(s.save(tracer, tmp_path)) == {"clone": (1, 0, 20)}


def test_a_call_counts_in_the_window_where_it_returns(tracer, tmp_path):
    s = running().syscall("read", 1, duration_ns=500).after(500).syscall("write")
    trace = s.save(tracer, tmp_path)
    assert calls(trace, "--end", "+400ns") == {}
    assert calls(trace, "--begin", "+400ns", "--end", "+600ns") == {"read": (1, 0, 500)}


def test_both_tracers_give_the_same_names(tracer, tmp_path):
    s = running().syscall("sendfile", 1).syscall("close_range").syscall("fstat")
    assert set(calls(s.save(tracer, tmp_path))) == {"sendfile", "close_range", "fstat"}


def test_compat_calls(tmp_path):
    s = running().event("compat_syscall_entry_read", fd=1).after(3)
    s.event("compat_syscall_exit_read", ret=1)
    trace = raw_call(s, 20, prefix="compat_").save("lttng", tmp_path)
    assert calls(trace, "--arch", "x86_64") == {"read": (1, 0, 3), "getpid": (1, 0, 7)}


@pytest.mark.parametrize(
    ("arch", "number"),
    [("x86_64", 257), ("i386", 295), ("arm", 322), ("arm64", 56), ("riscv64", 56)],
)
def test_numbers_follow_the_traced_architecture(tmp_path, arch, number):
    s = Scenario(release=f"6.1.0-1-{arch}")
    trace = raw_call(s.at(1000).switch(s.task(100, "app")), number).save("lttng", tmp_path)
    assert list(calls(trace)) == ["openat"]


def test_the_architecture_can_be_given(tmp_path):
    trace = raw_call(raw_call(running(), 56), 9999).save("lttng", tmp_path)
    assert set(calls(trace, "--arch", "arm64")) == {"openat", "syscall_9999"}


def test_old_lttng_has_one_exit_for_all(tmp_path):
    s = running().event("sys_newstat", filename="/a").after(4).event("exit_syscall", ret=-2)
    assert calls(s.save("lttng", tmp_path)) == {"stat": (1, 1, 4)}


def test_an_exit_without_a_result_leaves_errors_unknown(tmp_path):
    s = running().event("syscall_entry_read", fd=1).after(4).event("syscall_exit_read", buf=0)
    assert calls(s.save("lttng", tmp_path)) == {"read": (1, None, 4)}


def test_raw_and_named_events_of_one_call_count_once(tmp_path):
    s = running()
    for _ in range(2):
        s.syscall_entry("read", fd=3).after(1).event("syscalls:sys_enter_read", fd=3).after(8)
        s.syscall_exit(-9).after(1).event("syscalls:sys_exit_read", perf="long ret", ret=-9)
    assert calls(s.save("perf", tmp_path)) == {"read": (2, 2, 18)}
