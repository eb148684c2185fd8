"""32-bit programs on 64-bit kernels, in traces whose calls carry no mark."""

import struct

import pytest

from support.perf_writer import PerfData, padded
from support.run import rows, warning_codes

STACK_32, STACK_64 = 0xFFD01230, 0x7FFC00001000
GETPID, WRITE = 20, 4  # on i386 and ARM


class Calls(PerfData):
    def __init__(self, arch="x86_64"):
        super().__init__(arch=arch)
        self.entry = self.tracepoint("raw_syscalls:sys_enter", "long id; unsigned long args[6]")
        self.exit_point = self.tracepoint("raw_syscalls:sys_exit", "long id; long ret")
        self.now_ns, self.pid, self.tid = 1000, 100, 100

    def add(self, point, **values):
        self.now_ns += 10
        self.sample(point, self.now_ns, 0, self.pid, self.tid, values)
        return self

    def leave(self, number, ret=0):
        return self.add(self.exit_point, id=number, ret=ret)

    def call(self, number, *arguments, ret=0, returns_as=None):
        self.add(self.entry, id=number, args=[*arguments, 0, 0, 0, 0, 0, 0][:6])
        return self.leave(returns_as or number, ret)

    def existing(self, name, address):
        self.fork(0, 0, 100, 100, 1, 1)
        body = struct.pack("<iiQQQ", 100, 100, address, 4096, 0) + bytes(32)
        self._task_record(10, body + padded(name.encode() + b"\0", 8), 0, 0, 100, 100)
        return self

    def names(self, folder):
        log = rows("syscall_log", "syscalls", "--log", self.save(folder / "trace"))
        return [row["syscall"] for row in log]

    def counts(self, folder):
        found = rows("syscall_names", "syscalls", self.save(folder / "trace"))
        return {row["syscall"]: row["calls"] for row in found}


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_a_pointer_to_the_stack_names_the_calls_around_it(tmp_path, arch):
    calls = Calls(arch).leave(3, 9).call(GETPID).call(WRITE, 1, STACK_32, 5, ret=5).call(GETPID)
    assert calls.counts(tmp_path) == {"read": 1, "getpid": 2, "write": 1}
    files = rows("io_files", "io", tmp_path / "trace")
    assert [row["written_bytes"] for row in files if row["path"] == "[fd 1]"] == [5]


def test_one_wide_register_outweighs_such_a_value(tmp_path):
    calls = Calls().call(39, STACK_32).call(20, 1, STACK_64).call(39, STACK_32)
    assert calls.names(tmp_path) == ["getpid", "writev", "getpid"]


def test_minus_one_and_the_working_directory_show_nothing(tmp_path):
    assert Calls().call(257, 0xFFFFFF9C, 0xFFFFFFFF).names(tmp_path) == ["openat"]


@pytest.mark.parametrize(
    ("arch", "name", "address", "call"),
    [
        ("x86_64", "[vdso]", 0xF7F00000, "getpid"),
        ("aarch64", "[sigpage]", 0xF7F00000, "getpid"),
        ("x86_64", "[vdso]", 0x7FFC00000000, "writev"),
        ("x86_64", "/bin/fixed-address", 0x400000, "writev"),
    ],
)
def test_the_vdso_tells_for_all_threads_and_children(tmp_path, arch, name, address, call):
    calls = Calls(arch).existing(name, address).leave(GETPID)
    calls.fork(calls.now_ns + 1, 0, 200, 200, 100, 100)
    for calls.pid, calls.tid in (100, 101), (200, 200):
        calls.call(GETPID)
    assert calls.counts(tmp_path) == {call: 3}


def test_on_x86_an_exec_returns_with_the_new_programs_number(tmp_path):
    calls = Calls().call(59, STACK_64, returns_as=11).call(20).call(11, ret=-2).call(20)
    calls.call(358, returns_as=59).call(20)
    assert calls.names(tmp_path) == ["execve", "getpid", "execve", "getpid", "execveat", "writev"]


def test_a_trace_that_begins_with_that_return(tmp_path):
    assert Calls().leave(11).call(GETPID).counts(tmp_path) == {"execve": 1, "getpid": 1}
    assert Calls().leave(11).call(20, 1, STACK_64).counts(tmp_path) == {"munmap": 1, "writev": 1}


def test_getpid_shows_itself_by_its_result(tmp_path):
    assert Calls().call(GETPID, ret=100).call(WRITE).names(tmp_path) == ["getpid", "write"]


def test_on_arm64_it_keeps_the_old_number(tmp_path):
    calls = Calls("aarch64").leave(221).call(GETPID).call(0xF0005).call(11).call(172)
    assert calls.counts(tmp_path) == {"execve": 2, "getpid": 2, "set_tls": 1}


@pytest.mark.parametrize(
    ("ret", "errno"), [(2**32 - 2, "ENOENT"), (-2, "ENOENT"), (-(2**28), None)]
)
def test_results_have_32_bits(tmp_path, ret, errno):
    Calls("aarch64").call(192, STACK_32, ret=ret).save(tmp_path / "trace")
    [row] = rows("syscall_log", "syscalls", "--log", tmp_path / "trace")
    assert (row["syscall"], row["errno"]) == ("mmap2", errno)
    assert row["result"] == (-2 if errno else 0xF0000000)


def test_socketcall_moves_bytes_but_names_no_descriptor(tmp_path):
    calls = Calls().call(102, 9, STACK_32, ret=40).call(102, 99, STACK_32, ret=-22)
    assert calls.names(tmp_path) == ["send", "socketcall"]
    [row] = rows("io_files", "io", tmp_path / "trace")
    assert (row["path"], row["written_bytes"]) == (None, 40)


def test_x32_has_the_64_bit_table_and_some_calls_of_its_own(tmp_path):
    calls = Calls().existing("[vdso]", 0xF7F00000).call(2**30 + 39, STACK_32).call(2**30 + 516)
    assert calls.names(tmp_path) == ["getpid", "writev"]


def test_evidence_that_comes_too_late_is_told(tmp_path):
    calls = Calls()
    for _ in range(1000):
        calls.call(GETPID)
    assert calls.call(WRITE, 1, STACK_32).call(GETPID).names(tmp_path)[-2:] == ["write", "getpid"]
    assert "late_32_bit_programs" in warning_codes("syscalls", tmp_path / "trace")


@pytest.mark.parametrize(
    "arch", ["x86_64", "i686", "armv7l", "aarch64", "riscv64", "ppc64le", "s390x"]
)
def test_the_newest_calls_have_names(tmp_path, arch):
    calls = Calls(arch).call(463).call(467).call(470).call(472)
    assert calls.names(tmp_path) == ["setxattrat", "open_tree_attr", "listns", "fchroot"]


def test_int_0x80_in_a_64_bit_program_shows_by_its_result(tmp_path):
    calls = Calls().call(39, STACK_64, ret=100).call(GETPID, ret=100).call(5, 0x401000, ret=3)
    calls.call(WRITE, 3, 0x401000, 5, ret=5).call(3, 3).call(20, 1, 0x401000, 1, ret=7)
    assert calls.names(tmp_path) == ["getpid", "getpid", "open", "write", "close", "writev"]
    assert "late_32_bit_programs" in warning_codes("syscalls", tmp_path / "trace")
