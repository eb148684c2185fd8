"""Programs of every ABI, against the fixed list of calls in programs/any_abi.c."""

import shutil
import subprocess
from collections import Counter

import pytest

from support.guest import KERNEL_PACKAGES, Guest
from support.guest_arm64 import BUILD, Arm64Guest
from support.peers import perf
from support.run import BINARY, ROOT, rows, run, warning_codes

FLAGS = "-O1 -static -nostdlib -ffreestanding -fno-pic -fno-stack-protector"
X86 = {
    "abi64": "cc -no-pie",
    "abi32": "cc -no-pie -m32",
    "abix32": "cc -no-pie -mx32",
    "abiint": "cc -no-pie -DBY_INTERRUPT",
}
ARM = {
    "abi64": "clang -fuse-ld=lld --target=aarch64-linux-gnu",
    "abi32": "clang -fuse-ld=lld --target=armv7a-linux-gnueabi -marm -mfloat-abi=soft",
}
SOCKET = "udp:127.0.0.200:5064"
# The process that ends up as "last" runs four programs in turn.
SCRIPT = """
all="exec 3>&- 4>&-; for program in /bin/abi*; do \\$program || exit; done; cp /bin/abi64 /tmp/last"
all="$all; /bin/abi64 /bin/abi32 /bin/abi32 /tmp/last || exit; true"
kblame record --for io --no-summary -o /out/kblame -- sh -c "$all"

mkfifo /tmp/fifo
waiting <>/tmp/fifo &
until grep -q pipe /proc/$!/stack && grep -q waiting /proc/$!/comm; do sleep 0.1; done
await="while grep -q pipe /proc/$!/stack; do sleep 0.1; done; sleep 1"
kblame record --for syscalls --no-summary -o /out/joined -- sh -c "echo >/tmp/fifo; $await"
kill $!

cd /sys/kernel/tracing
echo 1 >options/event-fork
echo $$ >set_event_pid
echo 'raw_syscalls:*' >set_event
for event in fork exec exit; do echo sched_process_$event >>set_event; done
(cd /scratch; sh -c "$all")
echo >set_event
cat trace >/out/ftrace
cd /scratch
"""
X86_SCRIPT = """
perf record -q -o /out/perf -e 'raw_syscalls:*' -- sh -c "$all"
perf record -q -o /out/perf-registers --user-regs=ip,cx,r9 -e 'raw_syscalls:*' -- sh -c "$all"
kblame record --for io --no-summary -o /out/sockets -- sockets
"""


def build(folder, name, compiler, source):
    source = ROOT / "tests/guest/programs" / source
    subprocess.run([*compiler.split(), "-o", folder / name, source], check=True)
    return folder / name


def run_programs(guest, kblame, compilers, script):
    guest.add_program(kblame, "/usr/bin/kblame")
    for name, compiler in compilers.items():
        program = build(guest.folder, name, f"{compiler} {FLAGS}", "any_abi.c")
        guest.add_file(f"/bin/{name}", program.read_bytes(), 0o755)
    waiting = build(guest.folder, "waiting", f"{compilers['abi32']} {FLAGS} -DWAITING", "any_abi.c")
    guest.add_file("/bin/waiting", waiting.read_bytes(), 0o755)
    return guest.run(script)


@pytest.fixture(scope="module", params=KERNEL_PACKAGES)
def x86(request, tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("guest"), request.param, command_line="syscall.x32=y")
    guest.add_program("perf")
    guest.add_program(build(guest.folder, "sockets", "cc -static", "sockets.c"))
    return run_programs(guest, BINARY, X86, SCRIPT + X86_SCRIPT)


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    if not (BUILD / "kblame").exists() or not all(map(shutil.which, [Arm64Guest.QEMU, "ld.lld"])):
        pytest.skip("needs scripts/cross-build arm64, qemu-system-arm, clang and lld")
    subprocess.run(["ninja", "-C", BUILD, "kblame"], check=True)
    return run_programs(Arm64Guest(tmp_path_factory.mktemp("guest")), BUILD / "kblame", ARM, SCRIPT)


def true_calls(programs=1, set_tls=0):
    """(calls, errors) of one process that runs so many programs. exit_group never returns."""
    each = {"getpid": (90, 0), "openat": (2, 1), "pwrite64": (1, 0), "recvfrom": (2, 0)}
    each |= dict.fromkeys(["socket", "bind", "connect", "sendto"], (1, 0))
    calls = {name: (count * programs, errors * programs) for name, (count, errors) in each.items()}
    calls |= {"write": (5 * programs, programs + 1), "close": (3 * programs, 1)}
    calls |= {"execve": (programs, 0), "openat2": (2 * programs - 2, 0), "set_tls": (set_tls, 0)}
    return {name: counts for name, counts in calls.items() if counts[0]}


def calls_of(trace, comm, *options):
    """From the first exec on: before it, the process is a shell."""
    log = rows("syscall_log", "syscalls", "--log", "--comm", comm, *options, trace)
    log = log[[row["syscall"] for row in log].index("execve") :]
    calls = Counter(row["syscall"] for row in log)
    errors = Counter(row["syscall"] for row in log if row["errno"])
    return {name: (count, errors[name]) for name, count in calls.items()}


def bytes_of(trace, comm):
    found = rows("io_files", "io", "--comm", comm, trace)
    return {row["path"]: (row["read_bytes"], row["written_bytes"]) for row in found if row["bytes"]}


@pytest.mark.parametrize("trace", ["kblame", "perf", "perf-registers", "ftrace"])
def test_calls_have_their_names_on_x86(x86, trace):
    # Only registers tell int 0x80 from the 64-bit code around it.
    has_registers = trace in ("kblame", "perf-registers")
    for program in ["abi64", "abi32", "abix32"] + ["abiint"] * has_registers:
        assert calls_of(x86 / trace, program) == true_calls(), program
    assert calls_of(x86 / trace, "last") == true_calls(4)
    assert "late_32_bit_programs" not in warning_codes("syscalls", x86 / trace)


@pytest.mark.parametrize("trace", ["kblame", "ftrace"])
def test_calls_have_their_names_on_arm64(arm64, trace):
    assert calls_of(arm64 / trace, "abi64") == true_calls()
    assert calls_of(arm64 / trace, "abi32") == true_calls(set_tls=1)
    assert calls_of(arm64 / trace, "last") == true_calls(4, set_tls=2)


def joined_calls(out):
    found = rows("syscalls", "syscalls", "--all-tasks", "--comm", "waiting", out / "joined")
    return [(row["syscall"], row["calls"]) for row in found]


def test_a_call_that_was_under_way_on_x86(x86):
    assert joined_calls(x86) == [("read", 1)]


def test_a_call_that_was_under_way_on_arm64(arm64):
    assert joined_calls(arm64) == [("read", 1)]


def test_text_of_our_recording_has_the_same_calls(x86, tmp_path):
    (tmp_path / "text").write_text(perf("script", "-i", x86 / "kblame"))
    assert calls_of(tmp_path / "text", "abi32") == true_calls()
    assert bytes_of(tmp_path / "text", "abi32")[SOCKET] == (55, 55)


def check_files(trace, programs):
    for program in programs:
        assert bytes_of(trace, program) == {"/scratch/plain": (0, 2431), SOCKET: (55, 55)}, program
    expected = {"/scratch/plain": (0, 4 * 2431), SOCKET: (220, 220), "/scratch/kept": (0, 18)}
    assert bytes_of(trace, "last") == expected
    calls = rows("io_calls", "io", "--table", "io_calls", "--comm", "last", trace)
    assert {row["syscall"] for row in calls if row["path"] == "/scratch/closed"} == {"openat2"}


def test_files_and_bytes_on_x86(x86):
    check_files(x86 / "kblame", X86)


def test_files_and_bytes_on_arm64(arm64):
    check_files(arm64 / "kblame", ARM)


def test_addresses_survive_conversion_to_ctf(x86, tmp_path):
    perf("data", "convert", "-i", x86 / "sockets", "--to-ctf", tmp_path / "ctf")
    expected = {
        "udp:127.0.0.200:200": (0, 1),
        "udp:[::ffff:127.0.0.201]:201": (0, 2),
        "unix:/tmp/caf\u00e9": (0, 4),
        "unix:@" + "\u00fc" * 53 + "!": (0, 8),
    }
    for trace in x86 / "sockets", tmp_path / "ctf":
        assert bytes_of(trace, "sockets") == expected
    assert run("info", "--strict", tmp_path / "ctf").stderr == ""
