"""The tools that write long and wide traces."""

import re
import subprocess
from collections import Counter

import pytest

from support.peers import babeltrace_events, perf
from support.run import DEMO, FIXTURES, ROOT, events, report, rows, rows_by


def bench(tool, *arguments):
    subprocess.run([ROOT / "bench" / tool, *map(str, arguments)], check=True)
    return arguments[-1]


def babeltrace_lines(trace):
    """Each event's time, and the rest of its line."""
    command = ["babeltrace2", "--clock-cycles", "--no-delta", trace]
    text = subprocess.check_output(command, text=True, errors="replace")
    # babeltrace2 2.0 leaves old text in an empty string.
    text = re.sub(r'"[^"\n]*"', "", text)
    return [(int(time), rest) for time, rest in re.findall(r"^\[(\d+)\] (.*)", text, re.MULTILINE)]


def repeated(timed, copies):
    shift_ns = 2**32 * ((timed[-1][0] - timed[0][0]) // 2**32 + 1)
    return [(time + copy * shift_ns, rest) for copy in range(copies) for time, rest in timed]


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
    times = [time for time, _ in babeltrace_lines(long)]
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
