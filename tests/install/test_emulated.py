"""A build for another architecture says exactly what the native one in build/ says."""

import json
import struct
import subprocess

import pytest

from support.run import BINARY, DEMO, FIXTURES, ROOT, report, run
from support.scenario import Scenario

NATIVE = ROOT / "build/kblame"
PERF = FIXTURES / "perf-mixed.data"
TRACES = [DEMO, FIXTURES / "lttng-contexts", FIXTURES / "ftrace-names.txt"]
TRACES += sorted([*FIXTURES.glob("*.data"), *FIXTURES.glob("*.dat")])
QUESTIONS = [[command, trace] for trace in TRACES for command in ("summary", "info")]
QUESTIONS += [[command, DEMO] for command in ("sched", "syscalls", "io", "slab", "pages", "leaks")]
QUESTIONS += [
    ["why", "--comm", "wl-fsync", DEMO],
    ["boot", FIXTURES / "boot-systemd.tgz"],
    ["diff", FIXTURES / "demo-v1.kblame", PERF],
    ["sql", "SELECT comm, sum(duration_ns) FROM slices GROUP BY 1", PERF],
]


def rounded(value):
    """Processors that fuse a multiplication with an addition differ in the last digits."""
    return json.loads(json.dumps(value), parse_float=lambda text: f"{float(text):.6g}")


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda words: f"{words[0]}-{words[-1].name}")
def test_the_same_answer(question):
    assert BINARY != NATIVE
    native = subprocess.check_output([NATIVE, *question, "--format", "json"])
    # Not in the assert: pytest would take minutes to show the difference.
    is_same = rounded(report(*question)) == rounded(json.loads(native))
    assert is_same


@pytest.mark.parametrize("trace", TRACES, ids=lambda trace: trace.name)
def test_the_same_events(trace):
    """Not the whole report: it counts the events read ahead, which depends on a pointer's size."""
    question = ["events", "--limit", "2000", "--format", "jsonl", trace]
    native = subprocess.check_output([NATIVE, *question]).decode(errors="surrogateescape")
    is_same = run(*question).stdout == native
    assert native and is_same


def test_a_date_after_2038(tmp_path):
    scenario = Scenario(cpus=1)
    scenario.at(1000, cpu=0).switch(scenario.task(100, "late"))
    trace = scenario.save_lttng(tmp_path / "kernel", offset_ns=2**32 * 10**9)
    assert "2106-02-07T06:28:16" in json.dumps(report("info", trace))


def test_events_beyond_4_gib(tmp_path):
    """A second copy of the file follows a hole, and the header's data offset points into it."""
    content, hole = PERF.read_bytes(), 5 << 30
    (data_offset,) = struct.unpack_from("<Q", content, 40)
    with (tmp_path / "far.data").open("wb") as file:
        file.write(content[:40] + struct.pack("<Q", hole + data_offset))
        file.write(content[48:data_offset] + bytes(4096) + content[data_offset + 4096 :])
        file.seek(hole)
        file.write(content)
    assert report("cpu", tmp_path / "far.data")["tables"] == report("cpu", PERF)["tables"]
