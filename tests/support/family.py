"""The workload of the collector's tests, tests/programs/family.c, and what it must leave."""

import subprocess

from support.run import ROOT


def build_family(folder):
    """Static, so that it starts quickly under emulation."""
    program = folder / "family"
    source = ROOT / "tests/programs/family.c"
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-O1", "-static", "-pthread", "-o", program, source], check=True
    )
    return program


def parse_waits(text):
    """(pid, ppid, cpu_ns) as the parents had it from wait4()."""
    return [tuple(map(int, line.split())) for line in text.splitlines()]


def check_parents(archive, waits):
    """Each process is there once, with its parent."""
    by_pid = {process.pid: process for process in archive.processes}
    assert len(by_pid) == len(archive.processes) == len(waits) + 1
    for pid, ppid, _ in waits:
        process = by_pid[pid]
        assert (process.ppid, process.parent, process.status) == (ppid, by_pid[ppid], 0)
        assert process.is_final


def check_short_family(archive, waits):
    """Their CPU time is also within 2% of wait4's."""
    check_parents(archive, waits)
    top = archive.processes[0]
    waited_ns = sum(cpu_ns for _, ppid, cpu_ns in waits if ppid == top.pid)
    found_ns = sum(process.cpu_ns for process in archive.processes[1:])
    # How the tails are shared between the top process and the others is an estimate.
    assert abs(found_ns - waited_ns) <= 0.02 * waited_ns + top.tail_ns
    whole_ns = int(archive.header["kblame.command.cpu_ns"])
    assert abs(found_ns + top.cpu_ns - whole_ns) <= 0.02 * whole_ns
