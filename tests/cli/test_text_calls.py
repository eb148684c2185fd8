"""System calls as recent kernels print them: with paths, data, and flags in words."""

import pytest

from support.run import rows

CWD = 2**32 - 100


def trace_of(tmp_path, *steps):
    """A step is an event's text, after a tid if it is not 10's."""
    path = tmp_path / "trace.txt"
    steps = [step if isinstance(step, tuple) else (10, step) for step in steps]
    path.write_text(
        "".join(
            f"          worker-{tid:<7} [000] .....   100.{100 * n:06}: {text}\n"
            for n, (tid, text) in enumerate(steps)
        )
    )
    return path


def openat(path, flags, fd, dfd=CWD):
    entry = f'sys_openat(dfd: {dfd}, filename: 140724603453440 "{path}", flags: {flags})'
    return entry, f"sys_openat -> {fd:#x}"


def move(call, fd, size):
    return f"sys_{call}(fd: {fd:#x}, buf: 0x1000, count: {size:#x})", f"sys_{call} -> {size:#x}"


def moved(path):
    found = rows("io_files", "io", "--strict", path)
    sizes = {row["path"]: row["read_bytes"] + row["written_bytes"] for row in found}
    return {name: size for name, size in sizes.items() if size}


@pytest.mark.parametrize("cwd", [CWD, 2**64 - 100, "0xffffff9c"])
def test_the_directory_of_openat_is_decimal(cwd, tmp_path):
    path = trace_of(
        tmp_path,
        *openat("/right", "O_RDONLY|O_DIRECTORY", 12, cwd),
        *openat("/wrong", "O_RDONLY|O_DIRECTORY", 0x12, cwd),
        *openat("item", "O_RDONLY", 5, dfd=12),
        *move("read", 5, 4096),
    )
    assert moved(path) == {"/right/item": 4096}


def test_before_it_had_words_it_was_hexadecimal(tmp_path):
    path = trace_of(
        tmp_path,
        'sys_openat(dfd: ffffff9c, filename: 7000 "/right", flags: 10000, mode: 0)',
        "sys_openat -> 0x12",
        'sys_openat(dfd: 12, filename: 7000 "item", flags: 0, mode: 0)',
        "sys_openat -> 0x5",
        *move("read", 5, 4096),
    )
    assert moved(path) == {"/right/item": 4096}


@pytest.mark.parametrize(
    ("flags", "stays"),
    [
        ("O_RDONLY", True),
        ("O_RDWR|O_CREAT|O_LARGEFILE, mode: 0644", True),
        ("O_RDONLY|O_CLOEXEC", False),
        ("O_RDWR|O_DSYNC|O_CLOEXEC|0x100000", False),
    ],
)
def test_close_on_exec_in_words(flags, stays, tmp_path):
    exec_ = "sched_process_exec: filename=/bin/next pid=10 old_pid=10"
    path = trace_of(tmp_path, *openat("/conf", flags, 3), exec_, *move("read", 3, 100))
    assert ("/conf" in moved(path)) == stays


@pytest.mark.parametrize("flags", ["O_TMPFILE|O_RDWR", "O_RDWR|O_DIRECTORY|0x400000"])
def test_a_temporary_file(flags, tmp_path):
    path = trace_of(tmp_path, *openat("/var/tmp", f"{flags}, mode: 0600", 3), *move("write", 3, 9))
    assert moved(path) == {"/var/tmp/[temporary]": 9}


@pytest.mark.parametrize(
    "entry",
    [
        'sys_openat(dfd: 4294967196, filename: 7000 "{}", flags: O_RDONLY)',
        'sys_open(filename: 0x7000 "{}", flags: 0, mode: 0)',
        'sys_open(const char * filename: 0x7000 "{}", int flags: 0, umode_t mode: 0)',
        'sys_enter_openat: dfd: 0xffffff9c, filename: 0x7000 "{}", flags: O_RDONLY, mode: 0000',
        "sys_enter_open: __syscall_nr=2 filename=0x7000 flags=0 mode=0 __filename_val={}",
    ],
)
def test_paths_that_look_like_arguments(entry, tmp_path):
    names = ["/a, flags: 2", '/b" c', "/d mode=7", "/e (f)", "/12"]
    call = "openat" if "openat" in entry else "open"
    steps = [(entry.format(name), f"sys_{call} -> 0x3", *move("read", 3, 5)) for name in names]
    assert moved(trace_of(tmp_path, *sum(steps, ()))) == dict.fromkeys(names, 5)


def as_the_kernel(data, count):
    shown = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in data)
    more = count > len(data)
    text = f' "{shown}"{"..." * more}' if shown.strip(".") else ""
    return (
        f"sys_write(fd: 3, buf: 0x1000 ({data.hex(':')}{', ...' * more}){text}, count: {count:#x})"
    )


def as_its_format(data, count):
    listed = ",".join(map(hex, data))
    return f"sys_enter_write: fd: 0x00000003, buf: 0x00001000 ({{{listed}}}), count: {count:#010x}"


def as_raw_fields(data, count):
    text = data.partition(b"\0")[0].decode()
    return f"sys_enter_write: __syscall_nr=1 fd=3 buf=0x1000 count={count} __buf_val={text}"


@pytest.mark.parametrize("form", [as_the_kernel, as_its_format, as_raw_fields])
def test_the_data_of_a_write_is_not_taken_for_arguments(form, tmp_path):
    contents = [b'", fd: 9', b"x fd=9", b"\0\1", b"", b"one\ntwo", b') "']
    contents += [b"at key%c: 1 k%c=2" % (letter, letter) for letter in b"abcdefghijklmnopqrst"]
    steps = [
        step
        for data in contents
        for count in (len(data), 100)
        for step in (form(data, count), f"sys_write -> {count:#x}")
    ]
    path = trace_of(tmp_path, *openat("/log", "O_WRONLY|O_APPEND", 3), *steps)
    assert moved(path) == {"/log": sum(len(data) + 100 for data in contents)}


@pytest.mark.parametrize(
    "entry",
    [
        "sys_futex(uaddr: 5000, op: {number:x}, val: 2, utime: 0, uaddr2: 0, val3: 0)",
        "sys_futex(uaddr: 0x5000 (0x80000cb1), {name}|FUTEX_PRIVATE_FLAG, val: 2)",
        "sys_enter_futex: uaddr: 0x5000 (0x2) cmd={name}  val: 0x2 timeout/val2: 0x0",
        "sys_enter_futex: op={name}|FUTEX_PRIVATE_FLAG uaddr=0x5000 val=0x00000002",
    ],
)
def test_the_operation_of_futex(entry, tmp_path):
    path = trace_of(
        tmp_path,
        entry.format(name="FUTEX_WAIT_BITSET", number=0x89),
        (11, entry.format(name="FUTEX_WAKE", number=0x81)),
        (11, "sys_futex -> 0x1"),
        "sys_futex -> 0x0",
    )
    (lock,) = rows("locks", "syscalls", "--locks", "--strict", path)
    assert (lock["address"], lock["waits"], lock["total_ns"]) == ("0x5000", 1, 300_000)
