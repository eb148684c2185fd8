"""The views that every latency shares, checked on system calls of known lengths."""

import random
import statistics

import pytest

from support.run import rows, rows_by, run
from support.scenario import Scenario

DURATIONS = random.Random(1).sample(range(100, 1_000_000), 500)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    s = Scenario()
    s.at(1000).switch(s.task(100, "app"))
    for duration in DURATIONS:
        s.syscall("read", 1, duration_ns=duration)
    return s.save("perf", tmp_path_factory.mktemp("latencies"))


def test_statistics(trace):
    found = rows_by("kind", "syscall_latency", "syscalls", trace)["succeeded"]
    ordered = sorted(DURATIONS)
    assert (found["count"], found["total_ns"]) == (500, sum(ordered))
    assert (found["min_ns"], found["max_ns"]) == (ordered[0], ordered[-1])
    assert found["mean_ns"] == pytest.approx(statistics.mean(ordered), abs=1)
    assert found["stdev_ns"] == pytest.approx(statistics.stdev(ordered), abs=1)
    for percent in 50, 90, 99:
        assert found[f"p{percent}_ns"] == pytest.approx(ordered[5 * percent - 1], rel=0.01)


def test_a_class_with_nothing_in_it_is_empty(trace):
    found = rows_by("kind", "syscall_latency", "syscalls", trace)["failed"]
    assert (found["count"], found["total_ns"], found["mean_ns"], found["p99_ns"]) == (
        0,
        0,
        None,
        None,
    )
    assert "none" in run("syscalls", "--top", "--min", "1h", trace).stdout


@pytest.mark.parametrize(
    ("limit", "count"), [([], 100), (["--limit", 3], 3), (["--limit", 0], 500)]
)
def test_top(trace, limit, count):
    found = rows("syscall_top", "syscalls", "--top", *limit, trace)
    assert [row["duration_ns"] for row in found] == sorted(DURATIONS, reverse=True)[:count]


def test_histogram(trace):
    found = rows("syscall_histogram", "syscalls", "--hist", trace)
    assert sum(row["count"] for row in found) == 500
    for row in found:
        assert row["count"] == sum(row["from_ns"] <= d < row["below_ns"] for d in DURATIONS)


def test_log_and_statistics_keep_within_inclusive_bounds(trace):
    low, high = sorted(DURATIONS)[100], sorted(DURATIONS)[199]
    bounds = "--min", f"{low}ns", "--max", f"{high}ns"
    found = rows("syscall_log", "syscalls", "--log", *bounds, trace)
    assert [row["duration_ns"] for row in found] == [d for d in DURATIONS if low <= d <= high]
    assert rows("syscalls", "syscalls", *bounds, trace)[0]["calls"] == 100


def test_a_log_is_whole_unless_limited(trace):
    assert len(run("syscalls", "--log", trace).stdout.splitlines()) == 501
    assert len(run("syscalls", "--log", "--limit", 7, trace).stdout.splitlines()) == 8
