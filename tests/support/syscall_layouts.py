"""System calls as the tracers record them, for scenario.py."""

import functools
import re
from pathlib import Path

TABLE = Path(__file__).parents[2] / "src/read/syscall/calls.inc"
LTTNG_NAMES = {"sendfile": "sendfile64", "stat": "newstat", "fstat": "newfstat"}
# LTTng 2.13 records these as syscall_entry_unknown.
UNKNOWN_TO_LTTNG = {"copy_file_range", "clone3", "close_range", "vfork", "openat2"}

ADDRESS = "u16 family, be16 {port}, be8 v4addr[], be16 v6addr[]"
ACCEPT = "s32 fd, x64 upeer_sockaddr, s32 upeer_addrlen"
ACCEPTED = "s32 upeer_addrlen, " + ADDRESS.format(port="sport")

# The arguments in the kernel's order, then what LTTng adds to `ret` on exit, in the notation of
# scenario_lttng.py. LTTng leaves the arguments typed "out" out of the entry event.
LAYOUTS = {
    "read": ("u32 fd, out buf, u64 count", "u64 buf"),
    "write": ("u32 fd, u64 buf, u64 count", ""),
    "pread64": ("u32 fd, out buf, u64 count, s64 pos", "u64 buf"),
    "pwrite64": ("u32 fd, u64 buf, u64 count, s64 pos", ""),
    "readv": ("u64 fd, u64 vec, u64 vlen", "u64 vec"),
    "writev": ("u64 fd, u64 vec, u64 vlen", "u64 vec"),
    "sendfile": ("s32 out_fd, s32 in_fd, u64 offset, u64 count", "u64 offset"),
    "splice": ("s32 fd_in, u64 off_in, s32 fd_out, u64 off_out, u64 len, u32 flags", ""),
    "copy_file_range": ("s32 fd_in, u64 off_in, s32 fd_out, u64 off_out, u64 len, u32 flags", ""),
    "open": ("string filename, s32 flags, u16 mode", ""),
    "openat": ("s32 dfd, string filename, s32 flags, u16 mode", ""),
    "openat2": ("s32 dfd, string filename, u64 how, u64 usize", ""),
    "creat": ("string pathname, u16 mode", ""),
    "close": ("u32 fd", ""),
    "close_range": ("u32 fd, u32 max_fd, u32 flags", ""),
    "dup": ("u32 fildes", ""),
    "dup2": ("u32 oldfd, u32 newfd", ""),
    "dup3": ("u32 oldfd, u32 newfd, s32 flags", ""),
    "fcntl": ("u32 fd, u32 cmd, u64 arg", "u64 arg"),
    "lseek": ("u32 fd, s64 offset, u32 whence", ""),
    "fsync": ("u32 fd", ""),
    "fdatasync": ("u32 fd", ""),
    "chdir": ("string filename", ""),
    "fchdir": ("u32 fd", ""),
    "pipe": ("out fildes", "s32 fildes[2]"),
    "pipe2": ("out fildes, s32 flags", "s32 fildes[2]"),
    "socket": ("s32 family, s32 type, s32 protocol", ""),
    "socketpair": ("s32 family, s32 type, s32 protocol, out usockvec", "s32 socket[2]"),
    "bind": ("s32 fd, u64 umyaddr, s32 addrlen", ""),
    "listen": ("s32 fd, s32 backlog", ""),
    "connect": ("s32 fd, x64 uservaddr, sx32 addrlen, " + ADDRESS.format(port="dport"), ""),
    "accept": (ACCEPT, ACCEPTED),
    "accept4": (ACCEPT + ", sx32 flags", ACCEPTED),
    "sendto": ("s32 fd, u64 buff, u64 len, u32 flags, u64 addr, s32 addr_len", ""),
    "recvfrom": (
        "s32 fd, out ubuf, u64 size, u32 flags, out addr, u64 addr_len",
        "u64 ubuf, u64 addr, u64 addr_len",
    ),
    "sendmsg": ("s32 fd, u64 msg, u32 flags", ""),
    "recvmsg": ("s32 fd, u64 msg, u32 flags", "u64 msg"),
    "clone": ("x64 flags, x64 newsp, x64 parent_tid, x64 child_tid", ""),
    "execve": ("string filename, x64 argv, x64 envp", ""),
    "exit": ("s32 error_code", ""),
    "exit_group": ("s32 error_code", ""),
    "wait4": ("s32 upid, out stat_addr, s32 options, out ru", "u64 stat_addr, u64 ru"),
    "futex": (
        "u64 uaddr, s32 op, u32 val, u64 utime, u64 uaddr2, u32 val3",
        "u64 uaddr, u64 uaddr2",
    ),
    "nanosleep": ("u64 rqtp, out rmtp", "u64 rmtp"),
    "clock_nanosleep": ("s32 which_clock, s32 flags, u64 rqtp, out rmtp", "u64 rmtp"),
}
USER_ADDRESS = 0x7FFC00001000


@functools.cache
def numbers():
    pairs = re.findall(r"CALL\((\w+), (\d+),", TABLE.read_text())
    return {name: int(number) for name, number in pairs}


def registers(call, arguments):
    """The six raw arguments. A call that is not listed takes them in the order given."""
    names = re.findall(r"\w+ (\w+)", LAYOUTS[call][0]) if call in LAYOUTS else list(arguments)
    assert set(arguments) <= set(names), f"{call} takes {names}"
    if call == "connect":
        names = names[:3]  # LTTng reads the rest from user memory.
    values = [arguments.get(name, 0) for name in names] + [0] * 6
    return [value % 2**64 if isinstance(value, int) else USER_ADDRESS for value in values[:6]]
