"""Files that a trace does not name, or only in part."""

import os
from pathlib import Path

import pytest

from support.run import report, rows, run
from support.scenario import Scenario

AT_FDCWD, O_CLOEXEC, CLOSE_RANGE_CLOEXEC = -100, 0o2000000, 4


@pytest.fixture
def s():
    scenario = Scenario()
    return scenario.at(1000, cpu=0).switch(scenario.task(100, "app"))


def write(s, fd, size):
    return s.syscall("write", size, fd=fd)


def run_exec(s):
    return s.syscall_entry("execve", filename="/bin/next").exec("/bin/next").syscall_exit()


def open_with_copied_path(s, path, fd):
    """As the kernel's event of that call gives it, beside the raw one."""
    s.syscall_entry("openat", dfd=AT_FDCWD)
    s.event("syscalls:sys_enter_openat", dfd=AT_FDCWD, flags=0, __filename_val=path)
    return s.syscall_exit(fd)


def written(trace, *options):
    found = rows("io_files", "io", *options, trace)
    return sorted((row["path"], row["written_bytes"]) for row in found if row["written_bytes"])


@pytest.mark.parametrize("by", ["thread", "process", "comm"])
def test_each_opening_is_a_row(s, tmp_path, by):
    write(s, 3, 1).syscall("close", fd=3)
    for size in 2, 4:
        write(s.syscall("openat", 3), 3, size).syscall("close", fd=3)
    assert written(s.save("perf", tmp_path), "--by", by) == [
        ("[fd 3]", 1),
        ("[fd 3]#2", 2),
        ("[fd 3]#3", 4),
    ]


@pytest.mark.parametrize(
    "end",
    [
        lambda s: s.syscall("close", fd=3),
        lambda s: s.syscall("close_range", fd=3, max_fd=2**32 - 1),
        lambda s: s.syscall("dup2", 3, oldfd=9, newfd=3).syscall("close", fd=3),
        lambda s: run_exec(s.syscall("fcntl", fd=3, cmd=2, arg=1)),
        lambda s: run_exec(s.syscall("close_range", fd=3, max_fd=9, flags=CLOSE_RANGE_CLOEXEC)),
    ],
)
def test_a_number_that_is_reused_unseen(s, tmp_path, tracer, end):
    write(end(write(write(s, 3, 1), 3, 2)), 3, 4)
    assert written(s.save(tracer, tmp_path)) == [("[fd 3]", 3), ("[fd 3]#2", 4)]


def test_a_child_does_not_reuse_the_name_of_what_it_inherited(s, tmp_path):
    s.syscall("openat", 3).syscall("dup2", 1, oldfd=3, newfd=1).syscall("close", fd=3)
    s.switch(s.fork(101)).syscall("openat", 3)
    write(write(s, 1, 1), 3, 2)
    assert written(s.save("perf", tmp_path)) == [("[fd 3]", 1), ("[fd 3]#2", 2)]


def test_each_socket_is_a_row_and_connecting_keeps_it(s, tmp_path):
    for size in 1, 2:
        s.syscall("socket", 3, family=2, type=1).syscall("connect", fd=3)
        write(s, 3, size).syscall("close", fd=3)
    assert written(s.save("perf", tmp_path)) == [("tcp:[fd 3]", 1), ("tcp:[fd 3]#2", 2)]


def test_cut_and_garbled_paths_are_kept_apart(s, tmp_path):
    paths = ["/long...", "/long...", b"/\xc3.bel", "/caf\u00e9.txt"]
    for size, path in enumerate(paths, 1):
        write(open_with_copied_path(s, path, 3), 3, size).syscall("close", fd=3)
    trace = s.save("perf", tmp_path)
    by_size = {size: path for path, size in written(trace)}
    assert by_size.pop(3).endswith(".bel[fd 3]#3")
    assert by_size == {1: "/long...[fd 3]", 2: "/long...[fd 3]#2", 4: "/caf\u00e9.txt"}
    [advice] = [w for w in report("io", trace)["warnings"] if w["code"] == "partial_file_names"]
    assert "CONFIG_KPROBE_EVENTS" in advice["message"]


@pytest.mark.parametrize(
    ("flags", "name"), [(None, "[fd 3]"), (O_CLOEXEC, "[fd 3]"), (0, "/opened")]
)
def test_openat2_outlives_exec_only_if_its_flags_say_so(s, tmp_path, flags, name):
    s.syscall_entry("openat2", dfd=AT_FDCWD)
    if flags is not None:
        s.event("kblame_open_flags", flags=flags)
    s.event("kblame_open_path", path="/opened").syscall_exit(3)
    write(run_exec(s), 3, 1)
    assert written(s.save("perf", tmp_path)) == [(name, 1)]


@pytest.mark.parametrize("order", ["little", "big"])
def test_an_address_in_words_of_either_order(s, tmp_path, order):
    address = bytes([1, 187, 10, 0, 2, 2]).ljust(112, b"\xff")
    words = {f"w{i}": int.from_bytes(address[8 * i :][:8], order) for i in range(14)}
    s.syscall("socket", 3, family=2, type=1).syscall_entry("connect", fd=3)
    s.event("kblame_connect_address", length=16, family=2, first=2 * (order == "little"), **words)
    write(s.syscall_exit(), 3, 1)
    assert written(s.save("perf", tmp_path)) == [("tcp:10.0.2.2:443", 1)]


def test_recording_without_kprobes_has_names_and_no_data(tmp_path):
    if Path("/sys/bus/event_source/devices/kprobe").exists():
        pytest.skip("this kernel has kprobes")
    secret = os.urandom(16).hex()
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/in").write_text(secret * 777)
    command = ["env", "-C", "sub", "dd", "if=in", "of=out", "bs=777"]
    options = ["--tasks-only", "--no-summary", "-o", "trace"]
    done = run("record", *options, "--", *command, cwd=tmp_path, status=None)
    if "long file names" not in done.stderr:
        pytest.skip(done.stderr.strip())
    found = {row["path"]: row for row in rows("io_files", "io", tmp_path / "trace")}
    source, copy = found[f"{tmp_path}/sub/in"], found[f"{tmp_path}/sub/out"]
    assert (source["read_bytes"], source["written_bytes"]) == (32 * 777, 0)
    assert (copy["read_bytes"], copy["written_bytes"]) == (0, 32 * 777)
    assert secret[:16].encode() not in (tmp_path / "trace").read_bytes()


@pytest.mark.parametrize("call", ["openat", "socket"])
def test_which_opening_it_was_does_not_count_between_runs(tmp_path, call):
    def traced(openings):
        s = Scenario()
        s.at(1000).switch(s.task(100, "app"))
        for size in [1] * openings + [1 << 20]:
            write(s.syscall(call, 3), 3, size).syscall("close", fd=3)
        return s.save_perf(tmp_path / f"{openings}.data")

    rule = "io_files.written_bytes <= baseline + 1KiB"
    run("check", "--rule", rule, "--baseline", traced(100), traced(101))
    run("summary", "--save", tmp_path / "saved", traced(100))
    assert "]#" not in (tmp_path / "saved").read_text()
