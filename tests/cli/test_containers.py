"""Traces inside archives, directories and pipes, and inputs that hold no trace."""

import bz2
import gzip
import io
import lzma
import os
import signal
import subprocess
import tarfile
import threading
import time
import zipfile

import pytest

from support.inputs import event_counts, refusal, warnings, written
from support.perf_forms import Recording
from support.run import BINARY, DEMO, FIXTURES, TIMEOUT_S, run

PERF = FIXTURES / "perf-mixed.data"
CTF = FIXTURES / "lttng-contexts"


def zstd(data):
    """A frame of raw blocks, which needs no compressor."""
    frame, step = b"\x28\xb5\x2f\xfd\x00\x58", 1 << 17
    for start in range(0, len(data), step):
        block = data[start : start + step]
        frame += (len(block) << 3 | (start + step >= len(data))).to_bytes(3, "little") + block
    return frame


COMPRESSORS = {"gzip": gzip.compress, "xz": lzma.compress, "bzip2": bz2.compress, "zstd": zstd}


def tar(files, *entries):
    """`entries`, which come first, are (name, type, target of the link)."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, kind, target in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, str(target)
            archive.addfile(entry)
        for name, content in files.items():
            entry = tarfile.TarInfo(str(name))
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def ctf_files():
    return {f"session é/kernel/{path.name}": path.read_bytes() for path in sorted(CTF.iterdir())}


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Every test also checks that nothing temporary is left behind."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())


@pytest.mark.parametrize("compressor", COMPRESSORS)
def test_compressed_file_and_tar(compressor, tmp_path):
    compress = COMPRESSORS[compressor]
    single = written(tmp_path / "one", compress(PERF.read_bytes()))
    archive = written(tmp_path / "many", compress(tar(ctf_files())))
    assert event_counts("--strict", single) == event_counts(PERF)
    assert event_counts("--strict", archive) == event_counts(CTF)


@pytest.mark.threads
@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_archive(pack, locale, tmp_path):
    path = written(tmp_path / "archive", pack(ctf_files()))
    assert event_counts("--strict", path, env={"LC_ALL": locale}) == event_counts(CTF)


def test_compressed_file_inside_an_archive(tmp_path):
    files = {"notes.txt": b"slow\n", "run/perf.data.gz": gzip.compress(PERF.read_bytes())}
    assert event_counts(written(tmp_path / "a.zip", zipped(files))) == event_counts(PERF)


def test_messages_name_the_archive_and_not_its_copy(scratch, tmp_path):
    files = {"run/perf.data": Recording(PERF).pipe_bytes()[:-20]}
    path = written(tmp_path / "a.tar", tar(files))
    assert warnings(path)["cut_trace"].startswith(f"{path}/run/perf.data: ")
    path = written(tmp_path / "notes.gz", gzip.compress(b"hello\n"))
    assert f"{path}: this is a text file" in refusal(path)


def test_entries_that_point_elsewhere_are_left_out(tmp_path):
    outside = written(tmp_path / "outside/kept", b"unchanged")
    files = {
        f"../../../../../../../../{outside}": b"changed",
        outside.parent / "absolute": b"new",
        "link/through": b"new",
        "twin": b"changed",
        "perf.data": PERF.read_bytes(),
    }
    links = ("link", tarfile.SYMTYPE, outside.parent), ("twin", tarfile.LNKTYPE, outside)
    path = written(tmp_path / "a.tar", tar(files, *links, ("fifo", tarfile.FIFOTYPE, "")))
    assert event_counts(path) == event_counts(PERF)
    assert "'link'" in warnings(path)["skipped_entry"]
    assert list(outside.parent.iterdir()) == [outside]
    assert outside.read_bytes() == b"unchanged"


@pytest.mark.parametrize("compressor", ["gzip", "xz", "zstd"])
def test_cut_archive_gives_what_came_before(compressor, tmp_path):
    packed = COMPRESSORS[compressor](tar({"perf.data": Recording(PERF).pipe_bytes()}))
    path = written(tmp_path / "cut", packed[: len(packed) * 3 // 4])
    assert 0 < sum(event_counts(path).values()) < sum(event_counts(PERF).values())
    assert "damaged_archive" in warnings(path)
    run("info", "--strict", path, status=3)


def test_wrong_checksum_after_the_last_entry(tmp_path):
    packed = gzip.compress(tar({"perf.data": PERF.read_bytes()}) + bytes(1 << 20))
    assert "damaged_archive" in warnings(
        written(tmp_path / "a", packed[:-8] + bytes(4) + packed[-4:])
    )


@pytest.mark.parametrize("pack", [*COMPRESSORS.values(), lambda data: zipped({"a": data})])
def test_archive_cut_at_its_start(pack, tmp_path):
    assert "cut short" in refusal(written(tmp_path / "cut", pack(PERF.read_bytes())[:40]))


def test_expansion_limit(tmp_path):
    inner = gzip.compress(bytes(1 << 24)) * 16
    assert "limit of 1000 times" in refusal(written(tmp_path / "zeros", gzip.compress(inner)))


def test_nesting_limit(tmp_path):
    data = PERF.read_bytes()
    for _ in range(5):
        data = gzip.compress(data, 1)
    assert "limit of 4" in refusal(written(tmp_path / "nested", data))


def test_directory_that_holds_one_trace(tmp_path):
    written(tmp_path / "run/perf.data", PERF.read_bytes())
    written(tmp_path / "run/perf.data.old", (FIXTURES / "perf-kmem-slab.data").read_bytes())
    written(tmp_path / "run/backup.tar", tar(ctf_files()))
    written(tmp_path / "README", b"A slow build.\n")
    (tmp_path / "run/loop").symlink_to(tmp_path)
    assert event_counts(tmp_path) == event_counts(PERF)


def test_directory_that_holds_several_traces(tmp_path):
    written(tmp_path / "a.data", PERF.read_bytes())
    (tmp_path / "kernel").symlink_to(CTF)
    message = refusal(tmp_path)
    assert f"{tmp_path}/a.data" in message
    assert f"{tmp_path}/kernel" in message


def test_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[gzip.compress(PERF.read_bytes())])
    writer.start()
    assert event_counts(pipe) == event_counts(PERF)
    writer.join()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_while_a_pipe_is_copied(number, scratch):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([BINARY, "info", "-"], **pipes) as process:
        while not list(scratch.iterdir()):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(TIMEOUT_S) != 0


def test_output_closed_early(tmp_path):
    path = written(tmp_path / "a.gz", gzip.compress(PERF.read_bytes()))
    with subprocess.Popen(
        [BINARY, "events", "--limit", "0", path], stdout=subprocess.PIPE
    ) as process:
        assert process.stdout.read(1)


def test_no_place_for_a_copy(tmp_path):
    path = written(tmp_path / "a.gz", gzip.compress(PERF.read_bytes()))
    assert "TMPDIR" in refusal(path, env={"TMPDIR": str(tmp_path / "missing")})


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"", "an empty file"),
        (b"hello\n", "a text file"),
        (b"\x7fELF\2\1\1\0", "an ELF program"),
        (bytes(range(256)), "binary data"),
        ((DEMO / "chan1_0").read_bytes()[:4096], "a CTF stream file"),
        (tar({"notes": b"hello\n"}), "no trace"),
        (tar({"proc_stat.log": b"1\n"}), "a boot chart"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_file(content, what, tmp_path):
    message = refusal(written(tmp_path / "input", content))
    assert f"{tmp_path}/input: " in message
    assert what in message
    assert "expected" in message


def test_missing_file_and_empty_directory(tmp_path):
    assert f"{tmp_path}/missing: No such file" in refusal(tmp_path / "missing")
    assert "no trace" in refusal(tmp_path)
    assert "not a regular file" in refusal(os.devnull)
    assert "standard input: this is an empty file" in refusal("-", input="")
