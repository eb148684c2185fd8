"""`kblame record` on this machine: wrong usage, and commands that the test itself starts.

The tests of everything else are in tests/guest, as they trace the whole system.
"""

import os
import pty
import subprocess
import sys
import time

import pytest

from support.recording import counts_by_kblame, counts_by_perf
from support.run import BINARY, FIXTURES, TIMEOUT_S, report, rows, run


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


def test_every_advice_to_record_is_accepted():
    tables = report("info", FIXTURES / "perf-kmem-page.data")["tables"].values()
    cells = [str(cell) for table in tables for row in table["rows"] for cell in row.values()]
    advice = {cell for cell in cells if cell.startswith("kblame record")}
    assert len(advice) > 5
    for command in advice:
        assert "needs a command" in run(*command.split()[1:], "--tasks-only", status=2).stderr


@pytest.fixture
def record(tmp_path):
    """The arguments up to the command. They need no probes, and so change nothing in tracefs."""
    options = ["--tasks-only", "--for", "cpu,syscalls", "--no-summary", "-o", tmp_path / "trace"]
    done = run("record", *options, "--", "true", status=None)
    reasons = "is not allowed", "is not mounted", "locked down", "needs a kernel", "no perf events"
    if done.returncode == 1 and any(reason in done.stderr for reason in reasons):
        pytest.skip(done.stderr.strip())
    return ["record", *options, "--"]


def test_tasks_only_on_this_kernel(record, tmp_path):
    trace = tmp_path / "trace"
    program = (
        "import os, time\n"
        "before = time.process_time_ns()\n"
        "for _ in range(25): os.getpgid(0)\n"
        "time.sleep(1)\n"
        "while time.process_time_ns() - before < 5e8: sum(range(100000))\n"
        "print(time.process_time_ns() - before, flush=True); os._exit(5)"
    )
    began_ns = time.monotonic_ns()
    done = run(*record, sys.executable, "-c", program, status=5)
    awake_ns = time.monotonic_ns() - began_ns - 10**9
    [thread] = rows("cpu_threads", "cpu", trace)
    # Time that a hypervisor or an interrupt took is in the trace, but not in the task's own clock.
    assert 0.95 * int(done.stdout) < thread["cpu_ns"] < awake_ns
    calls = {row["syscall"]: row["calls"] for row in rows("syscalls", "syscalls", trace)}
    assert calls["getpgid"] == 25
    assert counts_by_kblame(trace) == counts_by_perf(trace)
    assert trace.stat().st_mode & 0o777 == 0o600


def test_a_command_begins_with_its_exec(record, tmp_path):
    run(*record, "true", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    first = rows("syscall_log", "syscalls", "--log", tmp_path / "trace")[0]
    assert (first["syscall"], first["result"]) == ("execve", 0)


def test_ctrl_c_reaches_the_command_once_and_leaves_a_whole_file(record, tmp_path):
    program = (
        "import signal, sys\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]); print('ready', flush=True)\n"
        "signal.sigwait([signal.SIGINT])\n"
        "sys.exit(9 if signal.sigtimedwait([signal.SIGINT], 0.5) else 8)"
    )
    terminal, far_end = pty.openpty()
    command = ["setsid", "--ctty", "--wait", BINARY, *record, sys.executable, "-c", program]
    with subprocess.Popen(command, stdin=far_end, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == b"ready\n"
        os.write(terminal, b"\x03")
        assert recorder.wait(TIMEOUT_S) == 8
    os.close(terminal)
    os.close(far_end)
    run("syscalls", "--strict", tmp_path / "trace")
