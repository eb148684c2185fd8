"""Random I/O whose truth is known: nothing is lost, and nothing is counted twice."""

import random
import re
from collections import Counter

import pytest

from support.run import DEMO, FIXTURES, report, run
from support.scenario import Scenario, device

DISK, PARTITION, PARTITION_START = device(8, 0), device(8, 1), 64
BYTES = ["read_bytes", "written_bytes"]
# Each table's keys, and its columns that add up.
SUMS = {
    "io_files": (["tid", "path"], [*BYTES, "calls", "errors", "total_ns"]),
    "io_paths": (["path", "owner_pid"], [*BYTES, "calls"]),
    "io_peers": (["tid", "peer"], ["sent_bytes", "received_bytes"]),
    "io_latency": (["kind"], ["count", "total_ns"]),
    "disks": (["device"], [*BYTES, "requests", "service_ns", "queue_ns", "bios"]),
    "disk_threads": (["tid", "device"], [*BYTES, "requests"]),
    "disk_latency": (["kind"], ["count", "total_ns"]),
    "interfaces": (["name"], ["sent_bytes", "received_bytes"]),
}


class Workload:
    """Keeps descriptor tables as plain dictionaries, and requests as lists of bios."""

    def __init__(self, seed):
        self.random, self.s = random.Random(seed), Scenario(cpus=2)
        first = self.s.task(100, "t100")
        self.tables = {first: {}}
        self.files, self.submitted = Counter(), Counter()
        self.bios, self.requests, self.next_sector = [], [], 0
        steps = [self.open, self.transfer, self.transfer, self.dup, self.close, self.fork]
        steps += [self.submit, self.submit, self.issue, self.complete, self.packet]
        for _ in range(600):
            task = self.random.choice(list(self.tables))
            self.s.after(self.random.randrange(1, 999), self.random.randrange(2)).switch(task)
            self.random.choice(steps)(task, self.tables[task])
            self.s.after(1).switch(None, state="S")
        while self.bios or self.requests:
            self.issue(None, None)
            self.complete(None, None)

    def open(self, task, table):
        fd, path = min(set(range(len(table) + 1)) - set(table)), f"/{self.random.randrange(9)}"
        table[fd] = path
        self.s.syscall("openat", fd, dfd=-100, filename=path)

    def transfer(self, task, table):
        if table:
            fd, size = self.random.choice(list(table)), self.random.randrange(1, 9999)
            call, column = self.random.choice(list(zip(["read", "write"], BYTES, strict=True)))
            self.s.syscall(call, size, duration_ns=self.random.randrange(5000), fd=fd)
            self.files[task.tid, table[fd], column] += size

    def dup(self, task, table):
        if table:
            old, new = self.random.choice(list(table)), self.random.randrange(12)
            table[new] = table[old]
            self.s.syscall("dup2", new, oldfd=old, newfd=new)

    def close(self, task, table):
        fd = self.random.randrange(12)
        self.s.syscall("close", 0 if table.pop(fd, None) else -9, fd=fd)

    def fork(self, task, table):
        if len(self.tables) < 6:
            is_thread = self.random.random() < 0.5
            child = self.s.fork(100 + len(self.tables), is_thread)
            self.tables[child] = table if is_thread else dict(table)

    def submit(self, task, table):
        sector, sectors = self.next_sector + PARTITION_START, self.random.randrange(1, 40)
        origin = {"old_dev": PARTITION, "old_sector": self.next_sector}
        self.s.block("bio_remap", DISK, sector, sectors, "W", **origin)
        self.s.block("bio_queue", DISK, sector, sectors, "W")
        self.bios += range(sector, sector + sectors)
        self.next_sector += sectors
        self.submitted[task.tid, "8:0", "written_bytes"] += sectors * 512

    def issue(self, task, table):
        """Cuts the waiting sectors anywhere, which both merges and splits bios."""
        if self.bios:
            sector, sectors = self.bios[0], self.random.randint(1, min(len(self.bios), 120))
            del self.bios[:sectors]
            self.requests.append((sector, sectors))
            self.s.after(1).block("rq_issue", DISK, sector, sectors, "W")

    def complete(self, task, table):
        if self.requests:
            sector, sectors = self.requests.pop(self.random.randrange(len(self.requests)))
            done = self.random.choice([sectors, self.random.randint(1, sectors)])
            self.s.after(1).block("rq_complete", DISK, sector, done, "W")
            if done < sectors:
                self.requests.append((sector + done, sectors - done))

    def packet(self, task, table):
        self.s.net_send("eth0", self.random.randrange(1500)).net_receive("eth0", 60)


def add_up(reports, table, columns=None):
    keys, summed = SUMS[table]
    sums = Counter()
    for found in reports:
        for row in found["tables"][table]["rows"]:
            for column in columns or summed:
                sums[(*(row[key] for key in keys), column)] += row[column] or 0
    return +sums


@pytest.mark.parametrize("seed", range(8))
def test_bytes_match_the_workload(tmp_path, seed):
    workload = Workload(seed)
    found = [report("io", workload.s.save("lttng", tmp_path))]
    assert add_up(found, "io_files", BYTES) == workload.files
    assert add_up(found, "disk_threads", BYTES) == workload.submitted
    assert set(add_up(found, "disks", BYTES).items()) == {
        ((name, "written_bytes"), workload.next_sector * 512) for name in ("8:0", "8:1")
    }
    assert not found[0]["trace"].get("anomalies")


@pytest.fixture(scope="module", params=[*range(4), DEMO, FIXTURES / "perf-mixed.data"])
def trace(request, tmp_path_factory):
    if not isinstance(request.param, int):
        return request.param
    tracer = "perf" if request.param % 2 else "lttng"
    return Workload(request.param).s.save(tracer, tmp_path_factory.mktemp("workload"))


def assert_parts_make_whole(parts, whole):
    assert add_up([whole], "io_files")
    for table in SUMS:
        assert add_up(parts, table) == add_up([whole], table), table


def test_intervals_sum_to_the_whole(trace):
    whole = report("io", trace)
    span_ns = whole["trace"]["end_ns"] - whole["trace"]["begin_ns"]
    windows = report("io", "--interval", f"{span_ns // 7}ns", trace)["windows"]
    assert_parts_make_whole(windows, whole)


def test_cpus_sum_to_the_whole(trace):
    parts = [report("io", "--cpu", cpus, trace) for cpus in ("0", "1-7")]
    assert_parts_make_whole(parts, report("io", trace))


@pytest.mark.parametrize("seed", range(3))
def test_tasks_sum_to_the_whole(tmp_path, tracer, seed):
    trace = Workload(seed).s.save(tracer, tmp_path)
    parts = [report("io", "--tid", tids, trace) for tids in ("100,103", "101", "102,104,105")]
    assert_parts_make_whole(parts, report("io", trace))


@pytest.mark.parametrize("seed", range(6))
def test_block_events_in_no_sensible_order(tmp_path, tracer, seed):
    """Whatever comes before it, a request that completes once has its bytes counted once."""
    chance, s = random.Random(seed), Scenario()
    steps = "bio_queue bio_remap rq_remap split bio_backmerge bio_complete rq_insert rq_issue"
    steps = [*steps.split(), "rq_requeue", "rq_complete"]
    devices, sectors = [DISK, PARTITION, device(253, 0)], [0, 8, 16, 2**64 - 8]
    for _ in range(3000):
        s.after(chance.choice([1] * 500 + [10**11]))
        if chance.random() < 0.002:
            s.lost(1).after(1)
        others = {name: chance.choice(sectors) for name in ("old_sector", "new_sector")}
        extent = chance.choice(devices), chance.choice(sectors), chance.choice([0, 8, 8, 16])
        rwbs = chance.choice(["W", "W", "FF"])
        s.block(chance.choice(steps), *extent, rwbs, old_dev=chance.choice(devices), **others)
    s.after(1).block("rq_issue", DISK, 8, 8, "R").after(1).block("rq_complete", DISK, 8, 8, "R")
    tables = report("io", s.save(tracer, tmp_path))["tables"]
    [totals] = tables["disk_totals"]["rows"]
    assert totals["read_bytes"] == 4096
    assert totals["bytes"] == sum(row["bytes"] for row in tables["disk_threads"]["rows"])


def test_text_fits_100_columns(trace):
    """A path is shortened only on a terminal, so this leaves it 20 columns."""
    for view in [], ["--top"], ["--hist"]:
        text = re.sub(r" /\S{19,}", " " + "x" * 20, run("io", *view, trace).stdout)
        assert max(map(len, text.splitlines())) <= 100
