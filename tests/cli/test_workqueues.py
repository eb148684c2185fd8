"""Work items, on staged traces whose times are known."""

import sqlite3

import pytest

from support.run import DEMO, report, rows, rows_by, run, warning_codes
from support.scenario import Scenario

MS = 1_000_000
FLUSH, STATS = 0xFFFFFFFF81000100, 0xFFFFFFFF81000200
KALLSYMS = f"{FLUSH:x} t flush_it\n{STATS:x} t count_it\n{STATS + 256:x} t after\n"
ITEM, OTHER = 0xFFFF888000001000, 0xFFFF888000002000
LAYOUTS = {"lttng": "x64 work, x64 function", "perf": "void * work; void * function"}


class Work(Scenario):
    def __init__(self):
        super().__init__(cpus=2)
        self.workers = [self.task(20 + cpu, f"kworker/{cpu}:1") for cpu in range(2)]
        for cpu, worker in enumerate(self.workers):
            self.at(MS, cpu).switch(worker)

    def note(self, what, time_ms, cpu, item, function):
        self.at(time_ms * MS, cpu)
        self.event(f"workqueue:workqueue_{what}", work=item, function=function, **LAYOUTS)

    def item(self, queued_ms, start_ms, end_ms, cpu=0, item=ITEM, function=FLUSH):
        if queued_ms:
            self.note("queue_work", queued_ms, cpu, item, function)
        self.note("execute_start", start_ms, cpu, item, function)
        self.note("execute_end", end_ms, cpu, item, function)

    def saved(self, tracer, folder):
        folder.mkdir(exist_ok=True)
        (folder / "kallsyms").write_text(KALLSYMS)
        return self.save(tracer, folder)


def usual(last_end_ms=27):
    work = Work()
    work.item(2, 5, 9)
    work.item(10, 11, 12, cpu=1, item=OTHER, function=STATS)
    work.item(15, 20, last_end_ms)
    return work


def figures(*arguments):
    found = rows_by("function", "work_items", "workqueues", *arguments)
    columns = "runs", "queue_wait_ns", "total_ns", "max_ns"
    return {name: tuple(row[column] for column in columns) for name, row in found.items()}


def test_runs_and_waits_by_function(tracer, tmp_path):
    trace = usual().saved(tracer, tmp_path)
    assert figures(trace) == {"flush_it": (2, 8 * MS, 11 * MS, 7 * MS), "count_it": (1, MS, MS, MS)}
    assert list(figures(trace, "--cpu", "1")) == ["count_it"]
    assert figures(trace, "--begin", "+20ms") == {"flush_it": (1, 5 * MS, 7 * MS, 7 * MS)}
    longest = rows("work_top", "workqueues", "--top", trace)[0]
    assert (longest["kind"], longest["duration_ns"], longest["tid"]) == ("run", 7 * MS, 20)


def test_an_address_that_is_reused_while_its_item_still_runs(tracer, tmp_path):
    work = Work()
    work.note("queue_work", 2, 0, ITEM, FLUSH)
    work.note("execute_start", 3, 0, ITEM, FLUSH)
    work.item(4, 6, 7, cpu=1, function=STATS)
    work.note("execute_end", 13, 0, ITEM, FLUSH)
    found = figures(work.saved(tracer, tmp_path))
    assert found == {"flush_it": (1, MS, 10 * MS, 10 * MS), "count_it": (1, 2 * MS, MS, MS)}


def test_a_cancelled_item_lends_its_wait_to_no_other(tracer, tmp_path):
    work = Work()
    work.note("queue_work", 2, 0, ITEM, FLUSH)
    work.item(None, 5, 6, function=STATS)
    work.item(10, 11, 13)
    found = figures(work.saved(tracer, tmp_path))
    assert found == {"flush_it": (1, MS, 2 * MS, 2 * MS), "count_it": (1, None, MS, MS)}


def test_nothing_spans_a_loss(tracer, tmp_path):
    work = Work()
    work.note("execute_start", 2, 0, ITEM, FLUSH)
    work.note("queue_work", 3, 0, OTHER, STATS)
    work.at(4 * MS, 0).lost(9)
    work.note("execute_end", 50, 0, ITEM, FLUSH)
    work.item(None, 60, 61, item=OTHER, function=STATS)
    assert figures(work.saved(tracer, tmp_path)) == {"count_it": (1, None, MS, MS)}


def test_without_symbols_a_function_is_its_address(tracer, tmp_path):
    trace = usual().save(tracer, tmp_path)
    assert set(figures(trace)) == {hex(FLUSH), hex(STATS)}
    assert "no_symbols" in warning_codes("workqueues", trace)


@pytest.mark.parametrize("end", ["", ": function flush_it [ext4]"])
def test_the_kernels_text(end, tmp_path):
    lines = [
        "1.002000: workqueue_queue_work: work struct=00000000c0ffee00 function=flush_it [ext4] "
        "workqueue=events req_cpu=8192 cpu=0",
        "1.005000: workqueue_execute_start: work struct 00000000c0ffee00: function flush_it [ext4]",
        f"1.009000: workqueue_execute_end: work struct 00000000c0ffee00{end}",
    ]
    trace = tmp_path / "trace.txt"
    trace.write_text("".join(f" kworker/0:1-20 [000] ..... {line}\n" for line in lines))
    assert figures(trace) == {"flush_it": (1, 3 * MS, 4 * MS, 4 * MS)}


def test_a_trace_without_the_events_says_how_to_record_them():
    assert "record --for workqueues" in run("workqueues", DEMO).stderr
    assert report("workqueues", DEMO)["tables"]["work_totals"]["rows"][0]["runs"] is None
    assert "workqueues" not in run(DEMO).stdout


def test_it_is_in_the_summary_exports_diff_and_the_page(tracer, tmp_path):
    trace = usual().saved(tracer, tmp_path / "before")
    assert "3 took 12.0 ms, after 9.00 ms in queues" in run(trace).stdout
    assert "workqueues" in run("--complete", "kblame", "record", "--for", "").stdout

    run("export", "--to", "sqlite", "-o", tmp_path / "db", trace)
    exported = sqlite3.connect(tmp_path / "db").execute("SELECT function, runs FROM work_items")
    assert dict(exported) == {"flush_it": 2, "count_it": 1}

    slower = usual(last_end_ms=527).saved(tracer, tmp_path / "after")
    changes = {(row["measure"], row["row"]): row for row in rows("changes", "diff", trace, slower)}
    assert changes["work_items.total_ns", "flush_it"]["change"] == 500 * MS

    run("report", "-o", tmp_path / "page.html", trace)
    assert "flush_it" in (tmp_path / "page.html").read_text()
