"""Options, exit statuses, output formats, and behaviour on a terminal or a pipe."""

import csv
import fcntl
import io
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pytest

from support.run import BINARY, DEMO, FIXTURES, ROOT, events, report, rows, run
from support.scenario import IDLE, Scenario

PERF = FIXTURES / "perf-mixed.data"
NOON_NS = 1_769_860_800 * 10**9  # 2026-01-31T12:00:00Z
COMMANDS = re.findall(r"^  ([a-z]+) {2,}[A-Z]", run("--help").stdout, re.MULTILINE)


def test_options_may_stand_anywhere():
    expected = run("cpu", "--limit", 3, "--sort", "switches", DEMO).stdout
    assert run("--limit", 3, "cpu", DEMO, "--sort=switches").stdout == expected
    assert run("--limit=3", "--sort", "switches", "cpu", "--", DEMO).stdout == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--bogus", "unknown option --bogus"),
        ("cpu --top", "cpu has no use for --top"),
        ("info --tid 1", "info has no use for --tid"),
        ("irq --by comm", "irq has no use for --by"),
        ("cpu --table cpus --by comm", "--by applies"),
        ("cpu --format xml", "'xml' is none of"),
        ("cpu --table bogus", "cpu_threads, cpus"),
        ("cpu --sort bogus", "no table here has a column 'bogus'"),
        ("cpu --limit -1", "not a whole number"),
        ("cpu --cpu 3-1", "not a list of CPUs"),
        ("cpu --tid 1,,2", "not a list of ids"),
        ("cpu --jobs 0", "not a number from 1"),
        ("cpu --interval 0", "not above 0"),
        ("cpu --interval 5", "not a duration"),
        ("cpu --interval 1ns", "the limit is"),
        ("cpu --begin soon", "not a time"),
        ("cpu --begin 2026-02-30T00:00:00", "not a time"),
        ("cpu --begin +2ms --end +1ms", "--begin is after --end"),
        ("cpu --strict=yes", "takes no value"),
        ("cpu --format csv --table cpus --table cpu_threads", "one table only"),
        ("sched --min 2ms --max 1ms", "--min is above --max"),
        ("sched --top --table sched_cpus", "leaves out"),
        ("sched --log --sort duration_ns", "time order"),
        ("cpuu", "'cpuu' is not a command"),
        ("cpu other", "one trace at a time"),
    ],
)
def test_wrong_usage(arguments, message):
    done = run(*arguments.split(), DEMO, status=2)
    assert message in done.stderr
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_missing_operand_or_value():
    assert "give the trace" in run(status=2).stderr
    assert "needs a value" in run(DEMO, "--limit", status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_covers_the_help(command):
    text = run(command, "--help").stdout
    manual = "".join(
        (ROOT / f"man/{page}.1.scd").read_text() for page in ("kblame", f"kblame-{command}")
    )
    tables = re.search(r"Tables:\n(.*?)\n\n", text, re.DOTALL)
    named = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)
    assert "Examples:" in text
    assert max(map(len, text.splitlines())) <= 100
    assert [
        word for word in named + (tables[1].split() if tables else []) if word not in manual
    ] == []


def test_limit_and_sort():
    everything = rows("cpu_threads", "cpu", DEMO)
    assert len(everything) > 10
    assert len(run("cpu", "--table", "cpu_threads", DEMO).stdout.splitlines()) == 2 + 10 + 1
    assert rows("cpu_threads", "cpu", "--limit", 3, DEMO) == everything[:3]
    for order, sign in ("switches", -1), ("+switches", 1):
        found = [row["switches"] for row in rows("cpu_threads", "cpu", "--sort", order, DEMO)]
        assert found == sorted((row["switches"] for row in everything), key=lambda n: n * sign)


def test_every_format_holds_the_same_rows():
    table = report("cpu", DEMO)["tables"]["cpu_threads"]
    lines = run("cpu", "--format", "jsonl", DEMO).stdout.splitlines()
    assert [json.loads(line) for line in lines] == table["rows"]
    found = list(csv.DictReader(io.StringIO(run("cpu", "--format", "csv", DEMO).stdout)))
    assert list(found[0]) == [column["name"] for column in table["columns"]]
    assert [(r["comm"], int(r["cpu_ns"])) for r in found] == [
        (r["comm"], r["cpu_ns"]) for r in table["rows"]
    ]


def test_streamed_json_is_whole():
    arguments = "sched", "--log", "--interval", "100ms", DEMO
    found = report(*arguments)
    assert {"schema", "trace", "warnings", "windows"} == set(found)
    logged = [row for window in found["windows"] for row in window["tables"]["sched_log"]["rows"]]
    assert logged == rows("sched_log", "sched", "--log", DEMO)
    lines = list(csv.DictReader(io.StringIO(run(*arguments, "--format", "csv").stdout)))
    assert len(lines) == len(logged)
    assert int(lines[-1]["window_end_ns"]) <= found["trace"]["end_ns"]


@pytest.mark.parametrize(
    "name", [b"\x1b[2J\x07\n", b"\xff\xfe", b'=cmd("a,b")', "日本\u202e".encode()]
)
def test_names_stay_text(tracer, tmp_path, name):
    s = Scenario()
    trace = s.at(1000).switch(s.task(100, name)).at(2000).switch(IDLE).save(tracer, tmp_path)
    assert rows("cpu_threads", "cpu", trace)[0]["comm"] == name.decode(errors="replace")
    for arguments in ["summary"], ["cpu"], ["events"], ["cpu", "--format", "csv"]:
        assert all(line.isprintable() for line in run(*arguments, trace).stdout.split("\n"))
    [row] = csv.DictReader(io.StringIO(run("cpu", "--format", "csv", trace).stdout))
    assert not row["comm"].startswith("=")
    assert row["cpu_ns"] == "1000"


@pytest.mark.parametrize(
    "begin",
    [
        "+1.5s",
        "+1500ms",
        "+1.5",
        "13:00:02.5",
        "12:00:02.5Z",
        "2026-01-31 13:00:02.5",
        "2026-01-31T07:00:02.500-05:00",
        "1769860802.5",
        "1769860802500000000",
    ],
)
def test_ways_to_write_a_time(tmp_path, begin):
    s = Scenario()
    s.at(10**9).switch(s.task(100, "a")).at(4 * 10**9).switch(IDLE)
    trace = s.save_lttng(tmp_path / "t", offset_ns=NOON_NS)
    found = report("cpu", "--begin", begin, trace, env={"TZ": "CET-1"})
    assert found["trace"]["begin_ns"] == NOON_NS + 2_500_000_000
    assert found["tables"]["cpu_threads"]["rows"][0]["cpu_ns"] == 1_500_000_000


def test_a_wall_clock_time_needs_a_wall_clock():
    assert "no wall clock" in run("cpu", "--begin", "12:00:00", PERF, status=2).stderr


def test_the_window_of_the_report_selects_everything():
    whole = report("syscalls", DEMO)
    window = "--begin", whole["trace"]["begin_ns"], "--end", whole["trace"]["end_ns"]
    assert report("syscalls", *window, DEMO) == whole
    assert len(events(*window, DEMO)) == whole["trace"]["events"]


def test_a_window_past_the_end_says_so():
    assert "outside the trace" in run("cpu", "--begin", "+1h", DEMO).stderr


def test_events_are_filtered():
    everything = events(PERF)
    sample = next(
        e for e in everything[len(everything) // 2 :] if e["tid"] and e["name"] == "sys_enter"
    )
    filters = "--name", "sys_e*", "--cpu", sample["cpu"], "--tid", sample["tid"]
    assert events(*filters, "--begin", sample["time_ns"], PERF) == [
        e
        for e in everything
        if e["name"].startswith("sys_e")
        and (e["cpu"], e["tid"]) == (sample["cpu"], sample["tid"])
        and e["time_ns"] >= sample["time_ns"]
    ]


def test_strict_fails_on_loss_but_still_reports(tracer, tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "a")).at(2000).lost(12).at(2001).switch(IDLE)
    trace = s.save(tracer, tmp_path)
    done = run("--strict", trace, status=3)
    assert done.stdout == run(trace).stdout
    assert "lost 12 events (CPU 0: 12)" in done.stderr
    [gap] = rows("losses", "info", trace)
    assert (gap["cpu"], gap["begin_ns"], gap["lost_events"]) == (0, 1000, 12)
    run("--strict", DEMO)


def test_info_says_what_the_trace_can_answer():
    found = rows("analyses", "info", FIXTURES / "perf-kmem-slab.data")
    assert {row["command"] for row in found if row["supported"] == "yes"} >= {"slab"}
    assert (
        next(r for r in found if r["command"] == "cpu")["record_with"] == "kblame record --for cpu"
    )


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_summary_is_one_screen(locale):
    text = run(DEMO, env={"LC_ALL": locale}).stdout
    lines = text.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100
    assert text.isascii() == (locale == "C")
    for command in "cpu", "sched", "irq", "syscalls", "io", "pages", "slab":
        assert f"kblame {command}" in text


def test_the_summary_agrees_with_each_command():
    summary = report(DEMO)["tables"]
    for command, table in (
        ("cpu", "cpu_threads"),
        ("sched", "sched_threads"),
        ("irq", "irqs"),
        ("syscalls", "syscalls"),
        ("io", "io_files"),
        ("pages", "page_threads"),
        ("slab", "slab_threads"),
    ):
        assert summary[table] == report(command, DEMO)["tables"][table]


@pytest.mark.threads
@pytest.mark.parametrize("trace", [DEMO, PERF], ids=["lttng", "perf"])
@pytest.mark.parametrize("arguments", ["summary", "events", "sched --log --interval 50ms"])
def test_output_does_not_depend_on_jobs(trace, arguments):
    outputs = {
        run(*arguments.split(), "--format", "json", "--jobs", jobs, trace).stdout
        for jobs in (1, 2, 8)
    }
    assert len(outputs) == 1


def on_terminal(*arguments, columns=100, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {"TERM": "xterm"} | env
    with subprocess.Popen(
        [BINARY, *arguments], stdout=theirs, stderr=subprocess.DEVNULL, env=environment
    ):
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as terminal:
            try:
                while data := terminal.read(65536):
                    output += data
            except OSError:
                pass
    return output.decode()


def test_colour_on_a_terminal_only():
    assert "\x1b[1m" in on_terminal(DEMO)
    assert "\x1b" not in on_terminal(DEMO, NO_COLOR="1") + run(DEMO).stdout


def test_a_narrow_terminal_gets_one_column():
    lines = on_terminal(DEMO, columns=80, NO_COLOR="1").splitlines()
    assert max(map(len, lines)) <= 80


@pytest.mark.threads
@pytest.mark.parametrize("stop", ["close", "interrupt"])
def test_a_clean_stop(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([BINARY, "events", DEMO], **pipes) as process:
        assert process.stdout.read(10)
        if stop == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == (0 if stop == "close" else -signal.SIGINT)
        assert process.stderr.read() == b""


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, DEMO], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert b"No space left" in done.stderr
