"""Requests to the same sectors that overlap or lack a completion, against a known truth."""

import random
from typing import NamedTuple

import pytest

from support.disks import log
from support.run import report, rows

MS, SECOND = 1000, 10**6  # in the microseconds of a text trace


class Request(NamedTuple):
    begin: int
    took: int
    rwbs: str = "W"
    sector: int = 4000
    tid: int = 50
    is_missed: bool = False

    @property
    def end(self):
        return self.begin + self.took


def save(folder, requests):
    events = []
    for r in requests:
        place = f"() {r.sector} + 16"
        events.append((r.begin, f"job-{r.tid}", f"issue: 8,0 {r.rwbs} 8192 {place} [job]"))
        if not r.is_missed:
            events.append((r.end, "<idle>-0", f"complete: 8,0 {r.rwbs} {place} [0]"))
    lines = (
        f"{who:>16} [000] ..... {us // SECOND}.{us % SECOND:06}: block_rq_{what}\n"
        for us, who, what in sorted(events)
    )
    path = folder / "trace.txt"
    path.write_text("# tracer: nop\n#\n" + "".join(lines))
    return path


def run_of(count, step, took, begin=500 * SECOND, **fields):
    return [Request(begin + i * step, took, tid=50 + i % 2, **fields) for i in range(count)]


def durations(trace):
    return [row["duration_ns"] // 1000 for row in log(trace)]


def anomalies(trace):
    return report("io", trace)["trace"]["anomalies"]


@pytest.mark.parametrize("missed", [1, 3])
@pytest.mark.parametrize("step, slow", [(5 * SECOND, 9 * SECOND), (100 * MS, 60 * MS)])
def test_missed_completions_on_a_device_that_was_once_slow(tmp_path, step, slow, missed):
    writes = [r._replace(is_missed=i < missed) for i, r in enumerate(run_of(12, step, 3 * MS))]
    trace = save(tmp_path, [Request(490 * SECOND, slow, sector=99), *writes])
    assert durations(trace) == [slow] + [3 * MS] * (12 - missed)
    assert anomalies(trace) == {"block_io_without_end": missed}


@pytest.mark.parametrize("rwbs", ["R", "W"])
@pytest.mark.parametrize(
    "count, step, took",
    [(2, 6 * MS, 10 * MS), (10, 6 * MS, 10 * MS), (10, 9900, 10 * MS), (300, 600 * MS, SECOND)],
)
def test_overlap_that_drains_is_paired_in_order(tmp_path, count, step, took, rwbs):
    trace = save(tmp_path, [r._replace(tid=50) for r in run_of(count, step, took, rwbs=rwbs)])
    assert durations(trace) == [took] * count
    assert anomalies(trace) == {}


@pytest.mark.parametrize("missed", [0, 4, 9])
@pytest.mark.parametrize("rwbs, step", [("R", 6 * MS), ("W", 6 * MS)])
def test_overlap_that_lacks_an_end_is_counted_and_not_timed(tmp_path, missed, rwbs, step):
    busy = run_of(10, step, 10 * MS, rwbs=rwbs)
    busy[missed] = busy[missed]._replace(is_missed=True)
    trace = save(tmp_path, busy + run_of(3, step, 10 * MS, 501 * SECOND, rwbs=rwbs))
    assert durations(trace) == [10 * MS] * 3
    assert rows("disk_totals", "io", trace)[0]["bytes"] == 12 * 8192
    assert anomalies(trace) == {"block_io_ambiguous": 9, "block_io_without_end": 1}


def random_bursts(rng, miss_rate):
    """Each is of one place, ends in order, and comes after a quiet."""
    bursts, now = [], 500 * SECOND
    for _ in range(60):
        rwbs, sector, took = rng.choice("RW"), rng.choice([8, 4000]), rng.randint(MS, 10 * MS)
        burst, end = [], 0
        for _ in range(rng.choice([1, 1, 2, 5, 12])):
            end = max(end + 2, now + rng.randint(took // 2, took) | 1)
            is_missed = rng.random() < miss_rate
            burst.append(Request(now, end - now, rwbs, sector, rng.randint(50, 52), is_missed))
            now += 2 * rng.randint(1, (end - now) * 2 // 5)
        bursts.append(burst)
        now += 2 * rng.randint(SECOND // 2, 2 * SECOND)
    return bursts


@pytest.mark.parametrize("miss_rate", [0, 0.05, 0.3])
@pytest.mark.parametrize("seed", range(8))
def test_no_duration_is_wrong_by_more_than_overlap_forces(tmp_path, seed, miss_rate):
    bursts = random_bursts(random.Random(seed), miss_rate)
    requests = [r for burst in bursts for r in burst]
    trace = save(tmp_path, requests)
    begin_by_end = {
        (row["begin_ns"] + row["duration_ns"]) // 1000: row["begin_ns"] // 1000
        for row in log(trace)
    }
    ended = [r for r in requests if not r.is_missed]
    assert set(begin_by_end) <= {r.end for r in ended}
    for burst in bursts:
        if not any(r.is_missed for r in burst):
            assert [begin_by_end.get(r.end) for r in burst] == [r.begin for r in burst]
        for r in burst:
            overlapping = [o.begin for o in burst if o.begin < r.end and r.begin < o.end]
            assert begin_by_end.get(r.end, r.begin) in overlapping
    assert rows("disk_totals", "io", trace)[0]["bytes"] == len(ended) * 8192
    assert anomalies(trace).get("block_io_ambiguous", 0) == len(ended) - len(begin_by_end)
