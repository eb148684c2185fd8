"""Outputs never cost an input, keep what they replace private, and leave nothing behind."""

import os
import resource
import shutil
import signal
import stat
import struct
import subprocess
import tarfile
import time

import pytest

from support.perf_forms import Recording
from support.run import BINARY, DEMO, FIXTURES, TIMEOUT_S, run

DAT = FIXTURES / "tracecmd-io.dat"
BOOT = FIXTURES / "boot-systemd.tgz"
WRITERS = ["report -o", "export --to perfetto -o", "export --to sqlite -o", "summary --save"]
WRITERS += ["merge --save", "boot --save"]
each_writer = pytest.mark.parametrize("writer", WRITERS)
IS_SANITIZED = any(name in BINARY.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(folder, *arguments, **options):
    before = contents(folder)
    done = run(*arguments, status=2, cwd=folder, **options)
    assert "never overwritten" in done.stderr or "among the trace's own" in done.stderr
    assert done.stdout == ""
    assert contents(folder) == before


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "r").mkdir()
    shutil.copyfile(DAT, tmp_path / "r/trace.dat")
    return tmp_path


@each_writer
def test_a_trace_that_was_found_is_kept(writer, folder):
    (folder / "soft").symlink_to("r/trace.dat")
    (folder / "above").symlink_to("r")
    os.link(folder / "r/trace.dat", folder / "hard")
    shutil.copyfile(DAT, folder / "r/trace.dat.old")
    for output in "r/trace.dat", "soft", "hard", "above/trace.dat", "r/trace.dat.old":
        assert_refused(folder, *writer.split(), output, "r")
    with open(folder / "soft", "rb") as trace:
        assert_refused(folder, *writer.split(), "r/trace.dat", "-", stdin=trace)


@each_writer
def test_symbols_are_kept(writer, folder):
    shutil.copyfile(FIXTURES / "kallsyms", folder / "r/kallsyms")
    assert_refused(folder, *writer.split(), "r/kallsyms", "r/trace.dat")
    (folder / "r/kallsyms").rename(folder / "names")
    assert_refused(folder, *writer.split(), "r/kallsyms", "r")
    for option in ("--kallsyms", "--vmlinux") if "merge" not in writer else ():
        assert_refused(folder, *writer.split(), "names", option, "names", "r")


@each_writer
def test_nothing_is_put_among_streams(writer, tmp_path):
    shutil.copytree(DEMO, tmp_path / "t")
    streams = next(tmp_path.rglob("metadata")).parent
    stream = max(streams.iterdir(), key=lambda path: path.stat().st_size)
    stream.rename(tmp_path / "elsewhere")
    stream.symlink_to(tmp_path / "elsewhere")
    (streams / "index").mkdir(exist_ok=True)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/trace").symlink_to(tmp_path / "t")
    for output in "metadata", stream.name, "new", "index/new":
        assert_refused(tmp_path, *writer.split(), streams / output, "links")
    assert_refused(tmp_path, *writer.split(), "elsewhere", "t")
    assert_refused(tmp_path, *writer.split(), "links/metadata", "links")


@each_writer
def test_the_parts_of_a_perf_directory_are_kept(writer, tmp_path):
    Recording(FIXTURES / "perf-mixed.data").save_directory(tmp_path / "p", files=2)
    for output in "p/data", "p/data.1", "p/data.2":
        for trace in "p", "p/data":
            assert_refused(tmp_path, *writer.split(), output, trace)


def test_the_logs_of_a_boot_are_kept(tmp_path):
    with tarfile.open(BOOT) as archive:
        for member in archive:
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    (tmp_path / "chart.svg").symlink_to("header")
    assert_refused(tmp_path, "boot", "--chart", "chart.svg", ".")
    assert_refused(tmp_path, "report", "-o", "proc_stat.log", ".")
    assert_refused(tmp_path, "boot", "--save", "kernel_pacct", ".")
    assert_refused(tmp_path, "boot", "--save", "header", ".")
    (tmp_path / "pybootchartgui").symlink_to(BINARY)
    before = contents(tmp_path)
    for words in "-o header .", "--annotate-file dmesg .", "-o header header proc_stat.log":
        command = ["./pybootchartgui", "-f", "svg", *words.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 2
        assert "never overwritten" in done.stderr or "trace's own files" in done.stderr
    assert contents(tmp_path) == before


def test_a_later_input_of_merge_is_kept(folder):
    assert_refused(folder, "merge", "--save", "r/trace.dat", DEMO, "r")


def test_two_outputs_need_two_files(tmp_path):
    arguments = "boot", "--save", "a.svg", "--chart", "./a.svg", BOOT
    assert "two outputs" in run(*arguments, cwd=tmp_path, status=2).stderr


@each_writer
def test_an_output_beside_the_trace_can_be_written_again(writer, folder):
    for _ in range(2):
        run(*writer.split(), "r/out", "r", cwd=folder)
    assert sorted(os.listdir(folder / "r")) == ["out", "trace.dat"]


@pytest.mark.parametrize("writer", [*WRITERS, "boot --chart"])
def test_the_place_is_checked_before_the_input(writer, tmp_path):
    (tmp_path / "folder.svg").mkdir()
    (tmp_path / "locked").mkdir(0o500)
    (tmp_path / "kept.svg").touch(0o400)
    causes = {"no/a.svg": "No such file", "folder.svg": "Is a directory"}
    causes["a" * 300 + ".svg"] = "File name too long"
    if os.geteuid():
        causes |= {"locked/a.svg": "Permission denied", "kept.svg": "Permission denied"}
    for output, cause in causes.items():
        done = run(*writer.split(), output, "absent.dat", cwd=tmp_path, status=1)
        assert f"{output}: {cause}" in done.stderr


@each_writer
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_owner(writer, mode, tmp_path):
    output = tmp_path / "out"
    output.touch()
    output.chmod(mode)
    owner = (os.getuid(), [os.getgid(), *os.getgroups()][-1]) if os.geteuid() else (123, 456)
    try:
        os.chown(output, *owner)
    except OSError:  # In a user namespace that lacks those ids.
        owner = output.stat().st_uid, output.stat().st_gid
    (tmp_path / "link").symlink_to("out")
    run(*writer.split(), tmp_path / "link", DAT, umask=0o022)
    found = output.stat()
    assert found.st_size > 0
    assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (mode, *owner)


def test_a_replaced_file_keeps_its_access_list(tmp_path):
    """Its mode shows the list's mask, which alone would open the file to its group."""
    name, output, nobody = "system.posix_acl_access", tmp_path / "out", 0xFFFFFFFF
    entries = (1, 6, nobody), (2, 4, os.getuid()), (4, 0, nobody), (16, 4, nobody), (32, 0, nobody)
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *each) for each in entries)
    output.touch()
    try:
        os.setxattr(output, name, access)
    except OSError:
        pytest.skip("this file system has no access lists")
    run("summary", "--save", output, DAT)
    assert os.getxattr(output, name) == access


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "demo.tar"
    with tarfile.open(path, "w") as tar:
        tar.add(DEMO, "demo")
    return path


def limited(which, size_bytes):
    return lambda: resource.setrlimit(which, (size_bytes, size_bytes))


@each_writer
def test_a_limit_on_file_size_is_told(writer, archive, tmp_path):
    (tmp_path / "out").write_text("old")
    for trace in DEMO, archive:
        options = {"env": {"TMPDIR": str(tmp_path)}, "cwd": tmp_path, "status": 1}
        limit = limited(resource.RLIMIT_FSIZE, 1000)
        done = run(*writer.split(), "out", trace, preexec_fn=limit, **options)
        assert "File too large" in done.stderr
        assert contents(tmp_path) == {tmp_path / "out": b"old"}


# Each switch starts a child under every earlier one, so this never ends in practice.
ENDLESS = ["--period", "a : $evt.$cpu >= 0 : $evt.$cpu < 0"]
ENDLESS += ["--period", "b(a) : $evt.$cpu >= 0 : $evt.$cpu < 0"]


@pytest.mark.skipif(IS_SANITIZED, reason="sanitizers reserve more than any limit")
def test_running_out_of_memory_leaves_nothing(archive, tmp_path):
    options = {"env": {"TMPDIR": str(tmp_path)}, "preexec_fn": limited(resource.RLIMIT_DATA, 2**27)}
    done = run("periods", "--jobs", 1, *ENDLESS, archive, status=1, **options)
    assert done.stderr == "kblame: out of memory\n"
    assert os.listdir(tmp_path) == []


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGKILL"])
def test_a_signal_ends_any_loop_and_leaves_nothing(name, archive, tmp_path):
    """A single step of this query never ends, and nothing polls during it."""
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    number, env = signal.Signals[name], os.environ | {"TMPDIR": str(tmp_path)}
    options = {"env": env, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([BINARY, "sql", query, archive], **options) as process:
        wait_until(lambda: any(tmp_path.rglob("metadata")))
        os.killpg(process.pid, number)
        assert process.wait(TIMEOUT_S) == -number
        if name in ("SIGUSR1", "SIGKILL"):
            wait_until(lambda: not os.listdir(tmp_path))
        else:
            assert os.listdir(tmp_path) == []
            assert b"stopped by a signal" in process.stderr.read()
