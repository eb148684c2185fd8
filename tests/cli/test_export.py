"""The totals in SQLite and in a Perfetto file are those of the JSON."""

import gzip
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from support.perfetto import Timeline
from support.run import DEMO, FIXTURES, report, rows, run
from support.scenario import IDLE, Scenario, device

SELECTIONS = {
    "whole": [DEMO],
    "window": ["--begin", "+1.45s", "--end", "+1.7s", DEMO],
    "tasks": ["--comm", "wl-direct,wl-pages", DEMO],
    "cpu": ["--cpu", "1", "--begin", "+1s", DEMO],
    "perf": [FIXTURES / "perf-mixed.data"],
}
# A column of the summary, and how to get it from the rows of spans.
TOTALS = [
    ("cpu_totals", "busy_ns", "sum(duration_ns) FROM slices"),
    ("cpu_totals", "busy_ns", "sum(duration_ns) FROM states WHERE state = 'running'"),
    ("sched_latency", "total_ns", "sum(duration_ns) FROM wakeups"),
    ("syscall_totals", "calls", "count(end_ns) FROM calls"),
    ("syscall_totals", "errors", "count(errno) FROM calls"),
    ("syscall_totals", "total_ns", "sum(duration_ns) FROM calls"),
    ("irq_totals", "total_ns", "sum(own_ns) FROM interrupts"),
    ("disk_totals", "requests", "count(end_ns) FROM requests"),
    (
        "disk_totals",
        "written_bytes",
        "sum(bytes) FROM requests WHERE operation = 'write' AND end_ns",
    ),
    ("page_totals", "live_pages", "sum(pages) FROM allocations WHERE fate = 'live'"),
    ("page_totals", "live_pages", "pages FROM memory_levels ORDER BY rowid DESC"),
    (
        "slab_totals",
        "live_bytes",
        "sum(bytes) FROM allocations WHERE end_ns IS NULL AND allocator = 'slab'",
    ),
]


@pytest.fixture(params=SELECTIONS.values(), ids=SELECTIONS)
def selection(request):
    return request.param


def export(to, folder, *arguments):
    assert run("export", "--to", to, "-o", folder / to, *arguments).stdout == ""
    return folder / to


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def test_sqlite_has_the_results_and_the_spans_behind_them(selection, tmp_path):
    path = export("sqlite", tmp_path, *selection)
    tables = report(*selection)["tables"]
    for name in "cpu_threads", "syscalls", "io_files", "disks", "page_threads":
        found = query(path, f"SELECT * FROM {name}")
        assert found == [pytest.approx(row, rel=1e-8) for row in tables[name]["rows"]]
    for table, column, sql in TOTALS:
        if table in tables:
            found = next(iter(query(path, f"SELECT {sql}")[0].values()))
            assert (found or 0) == tables[table]["rows"][0][column], sql
    assert query(path, "PRAGMA user_version") == [{"user_version": 1}]
    assert query(path, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]


def test_perfetto_has_the_same_totals(selection, tmp_path):
    timeline = Timeline(export("perfetto", tmp_path, *selection))
    tables = {name: table["rows"] for name, table in report(*selection)["tables"].items()}
    cpu_ns = Counter()
    for row in tables["cpu_threads"]:
        cpu_ns[row["tid"]] += row["cpu_ns"] or 0
        assert row["tid"] in timeline.thread_names
    for row in tables["cpus"]:
        cpu_ns[2**22 + row["cpu"]] = row["unknown_ns"]
    assert +timeline.cpu_ns == +cpu_ns
    waiting = rows("result", "sql", "SELECT * FROM open_wakeups", *selection)
    assert timeline.wakings == tables["sched_latency"][0]["count"] + len(waiting)
    calls, [totals] = timeline.of("syscall"), tables["syscall_totals"]
    assert (len(calls), sum(call["ns"] for call in calls)) == (totals["calls"], totals["total_ns"])
    own_ns = sum(found["arguments"]["own_ns"] for found in timeline.of("interrupt"))
    assert own_ns == tables["irq_totals"][0]["total_ns"]
    assert (
        sum(found["ns"] for found in timeline.of("block")) == tables["disk_totals"][0]["service_ns"]
    )
    assert timeline.counters.get("Live pages", 0) == tables["page_totals"][0]["live_bytes"]


def test_perfetto_has_the_critical_path_of_the_chosen_task(tmp_path):
    path = Timeline(export("perfetto", tmp_path, "--comm", "wl-direct", DEMO)).of("critical_path")
    found, expected = Counter(), Counter()
    for segment in path:
        found[segment["arguments"]["cause"]] += segment["ns"]
    for row in rows("why_causes", "why", "--comm", "wl-direct", DEMO):
        expected[row["cause"]] += row["ns"]
    assert found == expected != {}


def slow_read(tracer, folder, loses=False):
    s = Scenario()
    s.at(1000).switch(s.task(100, "reader"))
    s.at(2000).syscall_entry("read", fd=3)
    s.at(3000).block("rq_issue", device(8, 0), 64, 8)
    if loses:
        s.at(3500).lost(5)
    s.at(4000).switch(IDLE, "D")
    s.at(8000).block("rq_complete", device(8, 0), 64, 8)
    s.at(8500).switch(s.task(100, "reader"))
    s.at(9000).syscall_exit(4096, "read")
    return s.save(tracer, folder)


def test_what_is_open_at_the_end_has_no_end(tracer, tmp_path):
    trace = slow_read(tracer, tmp_path)
    start = report("cpu", trace)["trace"]["begin_ns"] - 1000
    path = export("sqlite", tmp_path, "--end", "+5us", trace)
    assert query(path, "SELECT begin_ns, end_ns, duration_ns, tid, syscall, result FROM calls") == [
        {"begin_ns": start + 2000, "tid": 100, "syscall": "read"}
        | dict.fromkeys(["end_ns", "duration_ns", "result"])
    ]
    assert query(path, "SELECT begin_ns, end_ns, tid, bytes, error FROM requests") == [
        {"begin_ns": start + 3000, "end_ns": None, "tid": 100, "bytes": 4096, "error": None}
    ]
    unended = Timeline(export("perfetto", tmp_path, "--end", "+5us", trace)).unended
    assert {(found["categories"], found["begin_ns"] - start) for found in unended} == {
        ("syscall", 2000),
        ("block", 3000),
    }
    assert Timeline(export("perfetto", tmp_path, trace)).unended == []


def test_what_may_have_ended_among_lost_events_is_not_shown_as_open(tracer, tmp_path):
    trace = slow_read(tracer, tmp_path, loses=True)
    assert Timeline(export("perfetto", tmp_path, "--end", "+5us", trace)).unended == []


def test_names_stay_text(tracer, tmp_path):
    s = Scenario()
    trace = (
        s.at(1000)
        .switch(s.task(100, b"');DROP--\xff"))
        .at(2000)
        .switch(IDLE)
        .save(tracer, tmp_path)
    )
    found = query(export("sqlite", tmp_path, trace), "SELECT comm FROM slices")
    assert found == [{"comm": "');DROP--\ufffd"}]
    assert Timeline(export("perfetto", tmp_path, trace)).thread_names[100] == "');DROP--\\xff"


@pytest.mark.parametrize("to", ["perfetto", "sqlite"])
def test_a_failure_leaves_the_old_file_and_no_other(to, tmp_path):
    output = tmp_path / "out"
    output.write_text("old")
    run("export", "--to", to, "-o", output, "--begin", "+2s", "--end", "+1s", DEMO, status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_the_input_is_never_written(tmp_path):
    trace = shutil.copytree(DEMO, tmp_path / "trace")
    metadata = next(trace.rglob("metadata"))
    for output in metadata, metadata.with_name("new"):
        assert (
            "trace's own files"
            in run("export", "--to", "sqlite", "-o", output, trace, status=2).stderr
        )
    assert (
        "No space left"
        in run("export", "--to", "perfetto", "-o", "/dev/full", DEMO, status=1).stderr
    )


def test_schema_1_is_still_whole(tmp_path):
    stored = tmp_path / "stored"
    stored.write_bytes(gzip.decompress((FIXTURES / "export-1.sqlite.gz").read_bytes()))
    columns = "SELECT table_name, column_name, unit FROM schema_columns"
    today = query(export("sqlite", tmp_path, "--end", "+5ms", DEMO), columns)
    assert [column for column in query(stored, columns) if column not in today] == []
    assert query(stored, "SELECT sum(duration_ns) AS ns FROM slices") == query(
        stored, "SELECT busy_ns AS ns FROM cpu_totals"
    )


def test_a_query_joins_spans_and_tasks():
    sql = """SELECT t.tid, sum(duration_ns) AS ns
             FROM Slices JOIN tasks t USING (task_id) GROUP BY task_id"""
    expected = {(r["tid"], r["cpu_ns"]) for r in rows("cpu_threads", "cpu", DEMO) if r["cpu_ns"]}
    assert {(r["tid"], r["ns"]) for r in rows("result", "sql", sql, DEMO)} == expected


def test_a_query_builds_only_the_tables_that_it_names():
    sql = """SELECT DISTINCT table_name AS name, (SELECT sum(calls) FROM syscall_names)
             FROM schema_columns"""
    assert {row["name"] for row in rows("result", "sql", sql, DEMO)} == {
        "trace",
        "warnings",
        "syscall_names",
    }


def test_a_query_reaches_the_fields_of_events():
    sql = (
        "SELECT count(*) AS n FROM events WHERE name = 'sched_switch' AND fields ->> 'next_tid' > 0"
    )
    found = run("sql", sql.replace(" AND fields ->> 'next_tid' > 0", ""), "--format", "csv", DEMO)
    switches = rows("cpu_totals", "cpu", DEMO)[0]["switches"]
    assert found.stdout == f"n\n{switches}\n"
    assert 0 < rows("result", "sql", sql, DEMO)[0]["n"] < switches


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM absent", "no table 'absent'"),
        ("SELECT bogus FROM slices", "column 8: no such column: bogus"),
        ("SELEC 1", "syntax error"),
        ("DELETE FROM slices", "give a SELECT"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("ATTACH 'other' AS other", "not authorized"),
        ("", "give a SELECT"),
    ],
)
def test_a_bad_query_is_refused_before_the_trace_is_opened(sql, message, tmp_path):
    assert message in run("sql", sql, tmp_path / "absent", status=2, cwd=tmp_path).stderr


def test_a_table_that_was_not_recorded_says_so():
    done = run("sql", "SELECT count(*) FROM slices", FIXTURES / "perf-kmem-slab.data")
    assert "no sched_switch events" in done.stderr
