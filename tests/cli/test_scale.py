"""The tools that write long and wide traces, and what kblame does with such traces."""

import os
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support.lttng import lttng
from support.peers import babeltrace_events, perf
from support.run import DEMO, FIXTURES, ROOT, events, report, rows, rows_by, run
from support.scenario import IDLE, Scenario

SECOND_NS = 10**9


def bench(tool, *arguments):
    subprocess.run([ROOT / "bench" / tool, *map(str, arguments)], check=True)
    return arguments[-1]


def babeltrace_lines(trace):
    """Each event's time, and the rest of its line."""
    command = ["babeltrace2", "--clock-cycles", "--no-delta", trace]
    text = subprocess.check_output(command, text=True, errors="replace")
    # babeltrace2 2.0 leaves old text in an empty string.
    text = re.sub(r'"[^"\n]*"', "", text)
    return [(int(ns), rest) for ns, rest in re.findall(r"^\[(\d+)\] (.*)", text, re.MULTILINE)]


def repeated(timed, copies):
    shift_ns = 2**32 * ((timed[-1][0] - timed[0][0]) // 2**32 + 1)
    return [(ns + copy * shift_ns, rest) for copy in range(copies) for ns, rest in timed]


@pytest.mark.parametrize("trace", [DEMO, FIXTURES / "lttng-contexts"])
def test_lengthened_lttng_trace_repeats_every_event(trace, tmp_path):
    source = next(trace.rglob("metadata")).parent
    long = bench("lengthen", "--times=3", source, tmp_path / "long")
    once = babeltrace_lines(source)
    assert babeltrace_lines(long) == repeated(once, 3)
    assert report("info", "--strict", long)["trace"]["events"] == 3 * len(once)


def test_lengthening_shifts_whole_times_in_event_headers(tmp_path):
    """A cut that keeps only one event of each copy needs a long header for the second."""
    twice, sparse = bench("lengthen", "--times=2", DEMO, tmp_path / "twice"), tmp_path / "sparse"
    cut = [ROOT / "scripts/cut-fixture", "lttng", twice, sparse, "147", "160"]
    subprocess.run([*cut, "--drop", "(?!syscall_entry_bind$).*"], check=True)
    (first, _), (second, _) = babeltrace_lines(sparse)
    assert second - first == 2**32
    long = bench("lengthen", "--times=2", sparse, tmp_path / "long")
    times = [ns for ns, _ in babeltrace_lines(long)]
    assert times == [first, second, first + 4 * 2**32, second + 4 * 2**32]


def test_lengthened_perf_data_repeats_every_sample(tmp_path):
    def samples(path):
        text = perf("script", "--ns", "-F", "time,event,tid,cpu", "-i", path)
        found = re.findall(r"^(.*?) +(\d+)\.(\d{9}): (.*)", text, re.MULTILINE)
        return [(int(seconds + ns), (who, name)) for who, seconds, ns, name in found]

    source = FIXTURES / "perf-mixed.data"
    long = bench("lengthen", "--times=3", source, tmp_path / "long.data")
    assert samples(long) == repeated(samples(source), 3)
    assert len(events("--strict", long)) == 3 * len(samples(source))


@pytest.mark.parametrize("options", ["--shape=flat", "--shape=chain", "--shape=threads --herd"])
def test_wide_trace_has_its_stated_totals(options, tmp_path):
    cpus, tasks, objects, descriptors = 5, 23, 1001, 300
    sizes = f"--cpus={cpus} --tasks={tasks} --objects={objects} --descriptors={descriptors}"
    trace = bench("wide", *sizes.split(), *options.split(), tmp_path / "wide")
    names = Counter(event["name"] for event in babeltrace_events(trace))
    assert (names["sched_process_fork"], names["kmem_kmalloc"]) == (tasks, objects)

    found = report("summary", trace)
    tables = {name: table["rows"] for name, table in found["tables"].items()}
    assert (found["warnings"], found["trace"]["anomalies"]) == ([], {})
    assert (found["trace"]["events"], found["trace"]["cpus"]) == (names.total(), cpus)
    assert len(tables["cpu_threads"]) == tasks + 1
    assert tables["slab_totals"][0]["live_objects"] == objects
    assert tables["page_totals"][0]["live_pages"] == tasks
    assert tables["disks"][0]["written_bytes"] == tasks * 4096
    paths = rows_by("path", "io_paths", "io", trace)
    assert len(paths.keys() - {None}) == descriptors + tasks
    assert paths["/data/00000022"]["read_bytes"] == 200
    depth = max(row["depth"] for row in rows("cpu_threads", "cpu", "--by=tree", trace))
    assert depth == {"flat": 1, "chain": tasks, "threads": 0}[re.findall(r"=(\w+)", options)[0]]


def test_deep_tree_folds_rows_of_files_but_keeps_their_bytes(tmp_path):
    sizes = "--cpus=3 --tasks=100 --objects=0 --descriptors=1 --shape=chain"
    found = report("io", "--by=tree", bench("wide", *sizes.split(), tmp_path / "wide"))
    written = Counter()
    for row in found["tables"]["io_files"]["rows"]:
        written[row["depth"]] += row["written_bytes"]
    assert written == {depth: 4096 * min(101 - depth, 100) for depth in range(33)}
    assert max(row["depth"] for row in found["tables"]["io_threads"]["rows"]) == 100
    assert "deep_tree" in [warning["code"] for warning in found["warnings"]]


def bytes_read_so_far():
    """The kernel adds a child's count to its parent's when that has waited for it."""
    if not os.path.exists("/proc/self/io"):
        pytest.skip("this kernel does not count the bytes that a process reads")
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.fixture(scope="module")
def long_demo(tmp_path_factory):
    return bench("lengthen", "--times=60", DEMO, tmp_path_factory.mktemp("long") / "trace")


@pytest.mark.parametrize(
    "command",
    [
        "summary",
        "summary --comm workload",
        "cpu --interval 100ms",
        'cpu --period :$evt.$name=="sched_process_exec"',
        "why --comm workload",
        "why --worst syscall",
        "report -o out",
        "export --to sqlite -o out",
        "lttng-cputop --refresh 100ms",
    ],
)
def test_reading_stops_soon_after_the_window(command, long_demo, tmp_path):
    """The window is given by the wall clock, and lies in the second of 60 copies."""
    first_ns = report("info", DEMO)["trace"]["begin_ns"] + 2**32
    name, *options = command.split()
    for option, ns in ("--begin", first_ns + SECOND_NS), ("--end", first_ns + 2 * SECOND_NS):
        options += [option, time.strftime("%H:%M:%S", time.gmtime(ns // SECOND_NS))]
    before = bytes_read_so_far()
    if name.startswith("lttng-"):
        lttng(name.removeprefix("lttng-"), *options, long_demo)
    else:
        run(name, *options, "--jobs=1", long_demo, cwd=tmp_path, env={"TZ": "UTC"})
    size = sum(path.stat().st_size for path in long_demo.iterdir())
    assert bytes_read_so_far() - before < size / 2


def test_why_reads_on_until_a_sleep_in_the_window_ends(tracer, tmp_path):
    s = Scenario(cpus=2)
    waker, sleeper = s.task(100, "waker"), s.task(200, "sleeper")
    s.at(SECOND_NS, cpu=0).switch(waker)
    for second in range(2, 40):
        s.at(second * SECOND_NS, cpu=0).page_alloc(second)
    s.at(40 * SECOND_NS, cpu=0).waking(sleeper)
    s.after(1000, cpu=1).switch(sleeper)
    s.at(60 * SECOND_NS, cpu=0).switch(IDLE, state="S")
    window = "--begin=+3s", "--end=+5s", s.save(tracer, tmp_path)
    (cause,) = rows("why_causes", "why", "--tid=200", *window)
    assert (cause["cause"], cause["tid"], cause["ns"]) == ("running", 100, 2 * SECOND_NS)


@pytest.mark.parametrize("fixture", ["lttng-contexts", "perf-mixed.data"])
def test_late_events_have_their_fields_though_early_ones_are_skipped(fixture, tmp_path):
    once = events(FIXTURES / fixture)
    long = bench("lengthen", "--times=6", FIXTURES / fixture, tmp_path / "long")
    middle_ns = once[len(once) // 2]["time_ns"]
    late = events("--begin", f"{middle_ns + 5 * 2**32}ns", long)
    assert [event["fields"] for event in late] == [
        event["fields"] for event in once if event["time_ns"] >= middle_ns
    ]
