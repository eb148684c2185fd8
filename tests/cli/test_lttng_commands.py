"""The lttng-* commands where they are not like the originals. Numbers are those of the docs."""

import json
import re
import shutil
import signal
import subprocess

import pytest

from support import lami
from support.ctf_writer import Stream
from support.lttng import (
    ANALYSES,
    DISK,
    NOON_NS,
    cells,
    class_of,
    environment,
    lttng,
    results,
    text,
)
from support.run import BINARY, DEMO, ROOT, events
from support.scenario import IDLE, Scenario

US = 1000
PROGRAMS = [*ANALYSES, *(f"{name}-mi" for name in ANALYSES), "track-process", "analyses-record"]


def save(scenario, folder):
    return scenario.save_lttng(folder / "kernel", offset_ns=NOON_NS)


def reader(durations_us=(1, 2, 3, 4), cpus=1):
    """Opens /a, and from 100 us on, reads 100 bytes more every 100 us."""
    s = Scenario(cpus)
    s.at(1 * US).switch(s.task(5, "cat")).at(2 * US).syscall("openat", 3, US, filename="/a")
    for i, duration in enumerate(durations_us, 1):
        s.at(i * 100 * US).syscall("read", i * 100, duration * US, fd=3, count=4096)
    return s


def waiter(*waits_us):
    s = Scenario()
    worker = s.task(6, "worker")
    s.at(1 * US).switch(s.task(5, "boss"))
    boss = s.current
    for wait in waits_us:
        s.after(US).waking(worker).after(wait * US).switch(worker).after(US).switch(boss, "S")
    return s


def sizes_read(*arguments, **options):
    return [row[4] for row in cells("iolog", "log", *arguments, **options) if row[3] == "read"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_has_a_link_and_a_manual(name):
    assert (BINARY.parent / f"lttng-{name}").resolve() == BINARY
    help_text = lttng(name, "--help").stdout
    assert help_text.startswith(f"Usage: lttng-{name} ")
    assert max(map(len, help_text.splitlines())) <= 100
    manual = (ROOT / "man/lttng-analyses.1.scd").read_text()
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE)
    assert [
        word for word in [f"lttng-{name.removesuffix('-mi')}", *options] if word not in manual
    ] == []


def test_cpu_time_from_any_tracer(tmp_path, tracer):
    s = Scenario(cpus=2)
    hog, brief = s.task(5, "hog"), s.task(6, "brief", prio=98)
    s.at(100 * US, cpu=0).switch(hog).at(100 * US, cpu=1).migrate(brief, 0, 1)
    s.at(180 * US).switch(brief).at(190 * US).switch(IDLE, "S").at(200 * US).waking(brief)
    s.at(200 * US, cpu=0).switch(IDLE, "S")
    trace = s.save(tracer, tmp_path)
    assert cells("cputop", "per-process", trace) == [
        [{"name": "hog", "tid": 5}, 0, "[20]", 1],
        [{"name": "brief", "tid": 6}, 1, "[-2]", 0.1],
    ]
    assert "Total CPU Usage: 55.00%" in text("cputop", trace)
    assert "Total CPU Usage: 100.00%" in text("cputop", "--cpu", 0, trace)
    assert "Total CPU Usage: 5.00%" in text("cputop", "--procname", "brief", trace)


def test_procname_goes_by_the_name_at_the_time(tmp_path):
    s = Scenario()
    s.at(US).switch(s.task(5, "bash")).syscall("getpid").after(US).exec("/bin/gcc")
    trace = save(s.after(US).syscall("gettid"), tmp_path)
    for name, call in ("bash", "getpid"), ("gcc", "gettid"):
        assert [row[0] for row in cells("syscallstats", "per-tid", "--procname", name, trace)] == [
            call
        ]


def test_what_was_not_recorded_is_not_0(tmp_path):
    trace = save(waiter(1), tmp_path)
    assert re.search(r"worker \(6\) +N/A ", text("cputop", trace))
    done = lttng("memtop", trace)
    assert "- N/A pages allocated" in done.stdout
    assert "this trace has no" in done.stderr


@pytest.mark.parametrize("name", ["cputop", "schedlog", "syscallstats", "iolog", "track-process"])
def test_names_cannot_steer_the_terminal(name, tmp_path):
    s = Scenario()
    task = s.task(5, b"\x1b[2J{<9}\xff%s")
    s.at(US).waking(task).after(US).switch(task).syscall("openat", 3, filename="/\x1b]0;\n")
    output = lttng(name, save(s.after(US).switch(IDLE), tmp_path)).stdout
    assert r"\x1b[2J{<9}\xff%s" in output
    assert "\x1b" not in output


def test_io_filters_apply_to_every_view(tmp_path):
    s = reader()
    s.after(US).block("rq_issue", DISK, 0, 8).after(US).block("rq_complete", DISK, 0, 8)
    trace = save(s, tmp_path)
    bounds = "--minsize", 150.5, "--maxsize", 300, trace
    assert [row[3:5] for row in cells("iolog", "log", *bounds)] == [["read", 200], ["read", 300]]
    assert cells("iousagetop", "per-file-top", *bounds) == [["/a", 500, "fd 3 in cat (5) "]]
    assert cells("iolatencystats", "disk-latency-stats", *bounds) == []
    assert cells("iousagetop", "per-disk-top-sector", "--minsize", 4096, trace) == [["(8,0)", 8]]
    assert sizes_read("--procname", "dog", trace) == []


def test_a_copy_reads_and_writes_and_a_failure_shows(tmp_path):
    s = reader(())
    s.after(US).syscall("sendfile", 70, 5 * US, in_fd=3, out_fd=1).after(US).syscall(
        "read", -11, fd=3
    )
    trace = save(s, tmp_path)
    counts = {row[0]: row[1] for row in cells("iolatencystats", "syscall-latency-stats", trace)}
    assert counts == {"Open": 1, "Read": 2, "Write": 1, "Sync": 0}
    assert re.search(r"sendfile64 .* 70   B .*\n.* read .* EAGAIN ", text("iolog", trace))


def test_a_refused_packet_is_not_sent(tmp_path):
    s = Scenario().at(US).net_send("eth0", 50, rc=16).after(US).net_send("eth0", 7)
    trace = save(s.after(US).net_receive("eth0", 100), tmp_path)
    assert cells("iousagetop", "per-netif-top", trace) == [["eth0", 100], ["eth0", 7]]


def test_42_the_intersection_keeps_earlier_state(tmp_path):
    s = reader(cpus=2)
    s.at(150 * US, cpu=1).irq_entry(9).at(350 * US).irq_exit(9)
    trace = save(s, tmp_path)
    assert [row[4:7:2] for row in cells("iolog", "log", trace)] == [[200, "/a"], [300, "/a"]]
    assert "00.000150000, 2026-01-31 12:00:00.000350000]" in text("iolog", trace)
    assert sizes_read("--no-intersection", trace) == [100, 200, 300, 400]


def test_42_an_archive_has_the_intersection_too(tmp_path):
    s = reader(cpus=2)
    s.at(150 * US, cpu=1).irq_entry(9).at(350 * US).irq_exit(9)
    trace = save(s, tmp_path / "plain")
    assert sizes_read(shutil.make_archive(tmp_path / "packed", "tar", trace)) == [200, 300]


def test_42_a_stream_in_several_files_is_one(tmp_path, monkeypatch):
    s = reader()
    s.at(250 * US).lost(0)
    turn = Stream.next_packet
    monkeypatch.setattr(Stream, "next_packet", lambda self, **_: turn(self, new_file=True))
    trace = save(s, tmp_path)
    assert len(list(trace.glob("channel*"))) == 2
    assert sizes_read(trace) == [100, 200, 300, 400]


def test_42_streams_that_never_meet(tmp_path):
    s = reader(cpus=2)
    trace = save(s.at(900 * US, cpu=1).irq_entry(9).after(US).irq_exit(9), tmp_path)
    assert lttng("irqstats", trace, status=1).stderr == (
        "Error: Trace has no intersection. Use --no-intersection to override\n"
    )


@pytest.mark.parametrize("validation", [[], ["--skip-validation"]], ids=["checked", "skipped"])
def test_43_no_duration_spans_a_loss(validation, tmp_path):
    s = reader((1,))
    s.at(200 * US).syscall_entry("read", fd=3).at(300 * US).lost(12).at(400 * US).syscall_exit(9)
    folder = tmp_path / '$(touch run) "`'
    done = lttng("iolatencystats", *validation, save(s, folder), cwd=tmp_path)
    assert re.search(r"^Read +1 +1\.000 +1\.000 +1\.000 ", done.stdout, re.MULTILINE)
    assert "lost 12 events" in done.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "begin",
    [
        "12:00:00.00025",
        "2026-01-31 12:00:00.000250000",
        "2026-01-31t12:00:00.0003",
        NOON_NS + 250 * US,
    ],
)
def test_44_gmt_reads_times_as_utc(begin, tmp_path):
    trace = save(reader(), tmp_path)
    assert sizes_read("--gmt", "--begin", begin, trace, env={"TZ": "EST5"}) == [300, 400]


def test_44_local_times_follow_daylight_saving(tmp_path):
    trace, summer = save(reader(), tmp_path), {"TZ": "AEST-10AEDT,M10.1.0,M4.1.0/3"}
    assert sizes_read("--begin", "23:00:00.00025", trace, env=summer) == [300, 400]
    assert "[2026-01-31 23:00:00.000001000, " in text("iolog", trace, env=summer)


def test_the_end_is_included(tmp_path):
    trace = save(reader(), tmp_path)
    assert sizes_read("--end", NOON_NS + 202 * US, trace) == [100, 200]
    assert sizes_read("--end", NOON_NS + 202 * US - 1, trace) == [100]
    assert sizes_read("--end", NOON_NS + 404 * US - 1, "--tid", 5, trace) == [100, 200, 300]
    assert text("iolog", "--begin", NOON_NS + 10**9, trace) == ""


def test_a_trace_of_two_days(tmp_path):
    trace = reader().save_lttng(tmp_path, offset_ns=NOON_NS + 12 * 3600 * 10**9 - 250 * US)
    assert "\n[2026-01-31 23:59:59.999850000, " in text("iolog", trace)
    assert "several days" in lttng("iolog", "--begin", "00:00:00", trace, status=1).stderr
    assert sizes_read("--begin", "2026-02-01 00:00:00", trace) == [300, 400]


@pytest.mark.parametrize(("limit", "count"), [(2, 2), (0, 14), ("unlimited", 14)])
def test_45_limit_means_one_thing(limit, count, tmp_path):
    lengths = [3, 9, 1, 14, 7, 2, 12, 5, 11, 4, 13, 6, 10, 8]
    expected = [length * US for length in range(14, 14 - count, -1)]
    top = cells(
        "iolatencytop", "top-syscall", "--limit", limit, save(reader(lengths), tmp_path / "io")
    )
    assert [row[2] for row in top if row[3] == "read"] == expected
    top = cells("schedtop", "top", f"--limit={limit}", save(waiter(*lengths), tmp_path))
    assert [row[2] for row in top] == expected


def test_45_uniform_bins_are_in_microseconds(tmp_path):
    arguments = "--freq-uniform", "--min", 10, "--max", 40, "--freq-resolution", 3
    assert cells(
        "schedfreq", "freq", *arguments, save(waiter(9, 10, 25, 29, 40, 41), tmp_path)
    ) == [
        [10 * US, 20 * US, 1],
        [20 * US, 30 * US, 2],
        [30 * US, 40 * US, 1],
    ]


def test_45_equal_values_have_one_bin_and_titles_no_none(tmp_path):
    trace = save(waiter(5, 5, 5), tmp_path)
    assert cells("schedfreq", "freq", trace) == [[5 * US, 5 * US, 3]]
    assert "distribution (µs)\n" in text("schedfreq", "--total", trace)
    assert "\nI/O operations log (usec)\n" in text("iolog", save(reader(), tmp_path / "io"))


def test_46_each_window_has_its_io_tables(tmp_path):
    tables = results("iolog", "--usage", "-r", "150us", save(reader(), tmp_path))
    assert [len(t["data"]) for t in tables if class_of(t) == "log"] == [2, 2, 1]
    read = [t["data"][0][1]["value"] for t in tables if class_of(t) == "per-file-top"]
    assert read == [100, 500, 400]


def test_46_a_window_with_one_class_of_interrupt(tmp_path):
    s = (
        Scenario()
        .at(US)
        .irq_entry(9)
        .after(US)
        .irq_exit(9)
        .after(US)
        .irq_entry(9)
        .after(US)
        .irq_exit(9)
    )
    trace = save(s.at(100 * US).softirq_entry(1).after(US).softirq_exit(1), tmp_path)
    assert [row[1] for row in cells("irqstats", "summary", "-r", "50us", trace)] == [2, 1]
    assert len(cells("irqlog", "log", "-r", "50us", trace)) == 3


def test_47_booleans_are_real_and_the_output_is_clean(tmp_path):
    trace = save(reader(), tmp_path)
    assert [row[1] for row in cells("iolog", "log", "--cpu", 0, trace)] == [False] * 5
    late = "--begin", NOON_NS + 301 * US, trace
    assert [row[1] for row in cells("iolog", "log", *late)] == [True, False]
    assert re.search(r"\]\* read +3\.000\* .*\n.*\n\*: ", text("iolog", *late))
    assert json.loads(lttng("iolog-mi", "--cpu", 1, trace).stdout) == {"results": []}


def test_47_the_compatibility_test_is_honest(tmp_path):
    trace = save(reader(), tmp_path)
    usable = {name for name in ANALYSES if not lami.Analysis(f"lttng-{name}-mi").objection(trace)}
    assert usable == {"cputop", "syscallstats", *(name for name in ANALYSES if name[:2] == "io")}


def tracked(*arguments):
    lines = lttng("track-process", *arguments).stdout.splitlines()
    return [re.match(r"\[ *(\S+)\] \[.{18}\] (\S+): ", line).groups() for line in lines]


def test_48_any_event_is_printed(tmp_path):
    s = Scenario()
    s.at(US).switch(s.task(5, "app"))
    s.after(US).event("brand_new", lttng="s32 a, string b, u8 c[2]", a=-1, b="x y", c=[1, 2])
    lines = lttng("track-process", "-t", 5, save(s, tmp_path)).stdout.splitlines()
    assert lines[1:] == [
        "[     5] [12:00:00.000002000] brand_new: { cpu_id = 0 }, { a = -1, b = x y, c = [1, 2] }"
    ]
    assert [name for _, name in tracked(DEMO)] == [event["name"] for event in events(DEMO)]


def test_48_tracking_by_name_and_children(tmp_path, tracer):
    s = Scenario()
    shell, other = s.task(5, "sh"), s.task(9, "other")
    s.at(US).switch(shell).after(US).page_alloc(1).after(US).exec("/bin/make")
    child = s.after(US).fork(6)
    child.comm = b"cc"
    s.after(US).switch(other).after(US).page_alloc(2).after(US).switch(child).after(US).page_alloc(
        3
    )
    trace = s.save(tracer, tmp_path)

    def allocators(*arguments):
        return [tid for tid, name in tracked(*arguments, trace) if "page_alloc" in name]

    assert allocators() == ["5", "9", "6"]
    assert allocators("-n", "sh") == ["5"]
    assert allocators("-fn", "make") == ["6"]
    assert ("9", "sched_switch") in tracked("--tid=5", trace)


def test_option_prefixes(tmp_path):
    trace = save(reader(), tmp_path)
    assert sizes_read("--mins=400", trace) == [400]
    assert "could be" in lttng("iolog", "--ma", 1, trace, status=2).stderr
    assert lttng("iolog", "-V").stdout.startswith("LTTng Analyses v0.6.1")


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        assert "No space" in lttng("cputop", DEMO, stdout=full, status=1).stderr


def test_ctrl_c_is_a_success():
    """The log is larger than a pipe, so the command is still writing."""
    command = ["lttng-iolog", "--skip-validation", DEMO]
    with subprocess.Popen(
        command, executable=BINARY, stdout=subprocess.PIPE, env=environment()
    ) as run:
        run.stdout.read(1)
        run.send_signal(signal.SIGINT)
        assert run.stdout.read().endswith(b"Cancelled by user\n")
    assert run.returncode == 0
