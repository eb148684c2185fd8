"""Bad input ends in a result or a message, soon and in little memory."""

import json
import os
import random
import resource
import shutil
import struct
import zlib

import pytest

from support import ctf2
from support.dat_writer import TraceDat, dat_of
from support.inputs import written
from support.perf_forms import Recording
from support.run import BINARY, FIXTURES, ROOT, SANITIZER_OPTIONS, run
from support.tour import tour

CPU_SECONDS = 20
MEMORY_MIB = 1024
DAMAGES_PER_FILE = 56

# The inputs of fuzz/trace.c.
SEPARATOR = b"\n--next file--\n"
LINES = (ROOT / "fuzz/commands.inc").read_text().splitlines()
COMMANDS = [json.loads(line.rstrip(",")).split() for line in LINES if line.startswith('"')]
FILE_NAMES = dict.fromkeys(["tsdl", "ctf2_metadata", "ctf_streams"], "metadata s0 s1 s2") | {
    "perf_data": "data data.0 data.1 data.2",
    "trace_dat": "trace.dat",
    "text": "trace.txt",
}
FINDINGS = sorted(path for name in FILE_NAMES for path in (ROOT / "fuzz/seeds").glob(f"{name}/*"))


@pytest.fixture(scope="module")
def capped():
    program = BINARY.read_bytes()
    # Sanitizers reserve terabytes of addresses, and so must watch the memory themselves.
    is_sanitized = b"__asan_init" in program or b"__tsan_init" in program
    # So does QEMU, which the script that scripts/cross-build leaves runs.
    is_emulated = program.startswith(b"#!")
    cpu_seconds = CPU_SECONDS * (10 if is_emulated else 3 if is_sanitized else 1)
    caps = f":hard_rss_limit_mb={2 * MEMORY_MIB}:max_allocation_size_mb={MEMORY_MIB}"
    env = {name: os.environ.get(name, usual) + caps for name, usual in SANITIZER_OPTIONS.items()}

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        if not is_sanitized and not is_emulated:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_MIB << 20, MEMORY_MIB << 20))

    def run_capped(*arguments):
        done = run(*arguments, "--jobs=2", status=None, env=env, preexec_fn=set_limits)
        allowed = {0, 1, 3} if "--strict" in arguments else {0, 1}
        allowed |= {255} if arguments[0] == "kmem" else set()
        # A window or a filter can miss what is left of the trace.
        assert done.returncode in allowed | {2}, f"{arguments}: {done.returncode}: {done.stderr}"
        assert "kblame: out of memory" not in done.stderr, arguments
        assert done.returncode == 0 or done.stderr.startswith("kblame: "), arguments
        return done

    return run_capped


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_the_commands_work_on_a_whole_trace(command, capped, tmp_path):
    done = capped(*command, tour().save("perf", tmp_path))
    assert done.returncode == (3 if "--strict" in command else 0), done.stderr


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_what_fuzzing_found(path, capped, tmp_path):
    names = FILE_NAMES[path.parent.name].split()
    parts = path.read_bytes()[:-1].split(SEPARATOR, len(names) - 1)
    files = [written(tmp_path / name, part) for name, part in zip(names, parts, strict=False)]
    for command in COMMANDS:
        capped(*command, tmp_path if len(files) > 1 or names[0] == "metadata" else files[0])


def damaged(data, rng):
    """Headers and tables lie at the ends, so those get more than their share."""

    def place():
        distance = int(len(data) ** rng.random()) - 1
        return rng.choice([distance, len(data) - 1 - distance, rng.randrange(len(data))])

    if rng.random() < 0.3:
        return data[: place()]
    changed = bytearray(data)
    for _ in range(rng.choice([1, 3, 30])):
        changed[place()] ^= rng.choice([0xFF, 0x80, 1 << rng.randrange(8)])
    return changed


def copy_of(name):
    """Gives the trace, and its file to damage."""

    def make(folder):
        top = name.partition("/")[0]
        (shutil.copy if top == name else shutil.copytree)(FIXTURES / top, folder / top)
        return folder / top, folder / name

    return make


def made(make_bytes):
    return lambda folder: (written(folder / "trace", make_bytes(folder)),) * 2


SWEPT = {
    name: copy_of(name)
    for name in [
        *sorted(
            path.name for kind in ("data", "dat", "txt") for path in FIXTURES.glob(f"*.{kind}")
        ),
        "lttng-contexts/metadata",
        "lttng-contexts/chan1_0",
    ]
} | {
    "perf-pipe": made(lambda _: Recording(FIXTURES / "perf-pressure.data").pipe_bytes()),
    "trace.dat-6": made(lambda folder: dat_of(tour(), version=6).save(folder / "6").read_bytes()),
}


@pytest.mark.parametrize("name", SWEPT)
def test_cuts_and_flipped_bytes(name, capped, tmp_path):
    trace, victim = SWEPT[name](tmp_path)
    whole, rng, results = victim.read_bytes(), random.Random(name), 0
    for number in range(DAMAGES_PER_FILE):
        victim.write_bytes(damaged(whole, rng))
        results += capped(*COMMANDS[number % len(COMMANDS)], trace).returncode == 0
    assert results, "no run got as far as the analyses"


TSDL = "trace { byte_order = le; }; typealias integer { size = 8; } := u8;\n"


def doubled(times, leaf):
    """Declares `struct wide`, of 2**times leaves."""
    text = f"struct s0 {{ {leaf} }};"
    text += "".join(f"struct s{n + 1} {{ struct s{n} a, b; }};" for n in range(times))
    return text + f"struct wide {{ struct s{times} all; }};"


def repeated(count, text, between=""):
    return between.join(text.replace("#", str(number)) for number in range(count))


def event_of(fields):
    return f"event {{ name = e; fields := struct {{ {fields} }}; }};"


WIDE = doubled(14, "string s;")
COSTLY_TSDL = {
    "streams": WIDE + repeated(5000, "stream { id = #; event.header := struct wide; };"),
    "events": WIDE
    + "stream { event.header := struct { u8 id; }; };"
    + repeated(256, "event { id = #; fields := struct { u8 n; struct wide w[n]; }; };"),
    "members": f"struct flat {{ u8 {repeated(60_000, 'f#', ',')}; }};"
    + repeated(60_000, "event { id = #; fields := struct flat; };"),
    "lengths": event_of(f"u8 n; u8 {repeated(60_000, 'f#[n]', ',')};"),
    "labels": event_of(
        f"enum : u8 {{ {'a,' * 30_000} }} tag; variant <tag> {{ {'u8 a;' * 30_000} }} v;"
    ),
    "environment": f"env {{ {repeated(1000, 'a# = 1;')} }};",
    "clocks": "clock { };" * 1000,
}


@pytest.mark.parametrize("name", COSTLY_TSDL)
def test_metadata_that_multiplies_itself(name, capped, tmp_path):
    written(tmp_path / "metadata", (TSDL + COSTLY_TSDL[name]).encode())
    written(tmp_path / "stream", b"".join(bytes([number, 0]) for number in range(256)))
    done = capped("events", tmp_path)
    assert done.returncode == 1
    assert "limit of" in done.stderr


def test_an_environment_in_ctf_2_has_the_same_limit(capped, tmp_path):
    trace = {"type": "trace-class", "environment": {f"a{n}": 1 for n in range(1000)}}
    written(tmp_path / "metadata", ctf2.metadata_text([{"type": "preamble", "version": 2}, trace]))
    assert "limit of 256" in capped("info", tmp_path).stderr


MAGIC = struct.pack("<I", 0xC1FC1FC1)
FRAMED = """typealias integer { size = 32; } := u32;
trace { byte_order = le; packet.header := struct { u32 magic; %s }; };"""
COSTLY_STREAMS = {
    "empty fields": (doubled(14, "u8 x[0];") + event_of("u8 n; struct wide w;"), bytes(200_000)),
    "endless headers": (FRAMED % "string s; u8 stream_id;", MAGIC * 1_000_000 + b"\0\7"),
    "packets in packets": (
        FRAMED % "" + "stream { event.header := struct { u32 id; }; };"
        "event { id = 0xC1FC1FC1; fields := struct { }; };",
        MAGIC * 200_000 + bytes(4),
    ),
}


@pytest.mark.parametrize("name", COSTLY_STREAMS)
def test_streams_that_take_long_to_decode(name, capped, tmp_path):
    metadata, stream = COSTLY_STREAMS[name]
    written(tmp_path / "metadata", (TSDL + metadata).encode())
    written(tmp_path / "stream", stream)
    assert capped("info", "--strict", tmp_path).returncode in (1, 3)


def test_fields_that_all_cover_the_record(capped, tmp_path):
    dat = TraceDat(page_bytes=65536)
    point = dat.tracepoint("test:e", repeated(1000, "unsigned char f#[1]", "; "))
    dat.ring(0).add(1000, struct.pack("<H", point.id) + bytes(60_000))
    path = dat.save(tmp_path / "trace.dat")
    written(path, path.read_bytes().replace(b"size:1;", b"size:0;"))
    assert len(json.loads(capped("events", "--format", "jsonl", path).stdout)["fields"]) <= 4


def test_false_blocks_that_overlap(capped, tmp_path):
    count, data = 300_000, b""

    class FalseBlocks(TraceDat):
        def _add_pages(self, out, ring):
            out += bytes(4) + data
            return len(out) - len(data) - 4, len(data)

    # Each claims to reach to the end, and starts as zlib data does.
    start = zlib.compress(b"")[:2] + b"\xff\xff"
    data = b"".join(struct.pack("<II", 12 * n - 8, 4096) + start for n in range(count, 0, -1))
    dat = FalseBlocks(compression="zlib")
    dat.ring(0)
    path = dat.save(tmp_path / "trace.dat")
    assert capped("info", "--strict", path).returncode in (1, 3)


def test_gigantic_pages_all_over_memory(capped, tmp_path):
    line = " sh-7 [000] ..... 1.000000: mm_page_alloc: page=1 pfn={:#x} order=18 gfp_flags=0\n"
    text = "".join(line.format(number << 18) for number in range(1, 20_001))
    done = capped("pages", written(tmp_path / "trace.txt", text.encode()))
    assert "impossible order: 18976" in done.stderr


def text_trace(folder, events):
    """Each event is a tid and what it prints."""
    lines = (
        f"{'sh':>16}-{tid} [000] ..... 1.{us:06}: {text}\n" for us, (tid, text) in enumerate(events)
    )
    return written(folder / "trace.txt", "".join(lines).encode())


def test_many_children_that_inherit_many_descriptors(capped, tmp_path):
    descriptors, children = 2**14, 10_000
    opens = [
        (7, line)
        for fd in range(descriptors)
        for line in ("sys_eventfd2(count: 0, flags: 0)", f"sys_eventfd2 -> {fd:#x}")
    ]
    fork = "sched_process_fork: comm=sh pid=7 child_comm=sh child_pid={}".format
    forks = [(7, fork(10 + number)) for number in range(children)]
    read = f"sys_read(fd: {descriptors - 1:x}, buf: 0, count: 8)", "sys_read -> 0x8"
    reads = [(9 + children, line) for line in read]
    path = text_trace(tmp_path, opens + forks + reads)
    found = json.loads(capped("io", "--table=io_files", "--format=json", path).stdout)
    first = found["tables"]["io_files"]["rows"][0]
    assert (first["tid"], first["path"]) == (9 + children, "eventfd")


@pytest.mark.parametrize(
    ("command", "table", "tasks"),
    [("sched", "sched_holders", 10_000), ("top", "top_culprits", 50_000)],
)
def test_blame_in_a_herd(capped, tmp_path, command, table, tasks):
    """Each task waits for as many microseconds as there are tasks, behind all before it."""
    herd = range(10, 10 + tasks)
    wakes = [(9, f"sched_waking: comm=sh pid={tid} prio=120 target_cpu=000") for tid in herd]
    switch = (
        "sched_switch: prev_comm=sh prev_pid={} prev_prio=120 prev_state=S"
        " ==> next_comm=sh next_pid={} next_prio=120"
    ).format
    path = text_trace(tmp_path, wakes + [(tid - 1, switch(tid - 1, tid)) for tid in herd])
    done = capped(command, f"--table={table}", "--format=json", path)
    found = json.loads(done.stdout)
    assert "too_many_holders" in [warning["code"] for warning in found["warnings"]]
    window = found.get("windows", [found])[0]
    waited_ns = sum(row["ns"] for row in window["tables"][table]["rows"])
    assert waited_ns == len(herd) * len(herd) * 1000
