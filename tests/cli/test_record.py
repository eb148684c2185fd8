"""`kblame record` on this machine: wrong usage, and commands that the test itself starts.

The tests of everything else are in tests/guest, as they trace the whole system.
"""

import sys

import pytest

from support.recording import counts_by_kblame, counts_by_perf
from support.run import rows, run


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--for cpu,disk", "is not a list of cpu, sched"),
        ("--for cpu,", "is not a list of cpu, sched"),
        ("--duration 5", "is not a duration"),
        ("--duration 0s", "is not above 0"),
        ("--buffer-size 4096", "is not a size"),
        ("--buffer-size 0M", "is not a size"),
        ("--snapshot 1.2.3M", "is not a size"),
        ("--snapshot 99999999999999999999G", "is not a size"),
        ("--snapshot 1M --buffer-size 1M", "leave out --buffer-size"),
        ("--counter bogomips", "is none of cycles, instructions"),
        ("--counter cycles", "not with --tasks-only"),
        ("--for irq", "interrupts belong to no task"),
        ("--pid 0", "is not a list of process ids"),
        ("--lttng", "LTTng has no equivalent of --tasks-only"),
        ("-o -", "a pipe will not do"),
        ("--by tree", "record has no use for --by"),
    ],
)
def test_wrong_usage_runs_nothing(options, message, tmp_path):
    arguments = ["record", "--tasks-only", *options.split(), "--", "touch", "ran"]
    assert message in run(*arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_tasks_only_needs_a_subject(tmp_path):
    assert (
        "needs a command or --pid" in run("record", "--tasks-only", status=2, cwd=tmp_path).stderr
    )


def test_tasks_only_on_this_kernel(tmp_path):
    trace = tmp_path / "trace"
    program = (
        "import os, time\n"
        "for _ in range(25): os.getpgid(0)\n"
        "while time.process_time() < 0.5: pass\n"
        "print(os.getpid(), time.process_time_ns(), flush=True); os._exit(5)"
    )
    options = ["--tasks-only", "--for", "cpu,syscalls", "--no-summary", "-o", trace]
    done = run("record", *options, "--", sys.executable, "-c", program, status=None)
    reasons = "is not allowed", "is not mounted", "locked down", "needs a kernel", "no perf events"
    if done.returncode == 1 and any(reason in done.stderr for reason in reasons):
        pytest.skip(done.stderr.strip())

    assert done.returncode == 5, done.stderr
    [thread] = rows("cpu_threads", "cpu", trace)
    # Time that a hypervisor or an interrupt took is in the trace, but not in the task's own clock.
    assert 0.95 < thread["cpu_ns"] / int(done.stdout.split()[1]) < 2
    calls = {row["syscall"]: row["calls"] for row in rows("syscalls", "syscalls", trace)}
    assert calls["getpgid"] == 25
    assert counts_by_kblame(trace) == counts_by_perf(trace)
    assert trace.stat().st_mode & 0o777 == 0o600
