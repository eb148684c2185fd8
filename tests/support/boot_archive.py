"""Reads the collector's archive as docs/boot-archive.md describes it, without kblame."""

import re
import tarfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

COUNTERS = [
    "cpu_ns",
    "cpu_wait_ns",
    "io_delay_ns",
    "swap_delay_ns",
    "reclaim_delay_ns",
    "read_bytes",
    "written_bytes",
    "peak_rss_bytes",
]


@dataclass
class Process:
    pid: int
    ppid: int
    parent: "Process | None"
    how: str
    start_ns: int
    names: list
    programs: list = field(default_factory=list)
    samples: list = field(default_factory=list)
    counters: dict = field(default_factory=lambda: dict.fromkeys(COUNTERS, 0))
    end_ns: int | None = None
    status: int | None = None
    is_final: bool = False
    tail_ns: int = 0

    @property
    def comm(self):
        return self.names[-1]

    @property
    def cpu_ns(self):
        return (self.counters["cpu_ns"] or 0) + self.tail_ns

    def advance(self, fields):
        newer = dict(zip(COUNTERS, map(number, fields), strict=True))
        for name in COUNTERS[:-1]:
            assert (newer[name] or 0) >= (self.counters[name] or 0), f"{name} went back"
        self.counters = newer


def number(text):
    return None if text == "-" else int(text)


def unescape(text):
    raw = re.sub(rb"\\x(..)", lambda match: bytes([int(match[1], 16)]), text.encode())
    return raw.decode(errors="surrogateescape")


class Archive:
    """Also checks the rules that every archive must keep."""

    def __init__(self, path):
        if Path(path).is_dir():
            raw = {file.name: file.read_bytes() for file in Path(path).iterdir()}
        else:
            with tarfile.open(path) as tar:
                raw = {entry.name: tar.extractfile(entry).read() for entry in tar}
        self.files = {name: data.decode() for name, data in raw.items()}
        self.header = dict(map(unescape, line.split(" = ", 1)) for line in self.lines("header"))
        self.sources = self.header["kblame.sources"].split()
        self.processes, self.ticks, self.lost = [], [], Counter()
        self.warnings, self.reason = {}, None
        for line in self.lines("kblame.log"):
            assert self.reason is None, "a record follows the end"
            kind, time, *fields = map(unescape, line.split("\t"))
            self.apply(kind, int(time), fields)

    def lines(self, name):
        return self.files[name].split("\n")[:-1]

    def blocks(self, name):
        """The time and the lines of each whole block of a timed log."""
        blocks = [block.split("\n") for block in self.files[name].split("\n\n")[:-1]]
        return [(int(block[0]), block[1:]) for block in blocks]

    def named(self, comm):
        return [process for process in self.processes if process.comm == comm]

    def only(self, comm):
        (process,) = self.named(comm)
        return process

    def apply(self, kind, time_ns, fields):
        if kind == "tick":
            assert not self.ticks or time_ns > self.ticks[-1]
            self.ticks.append(time_ns)
        elif kind == "lost":
            self.lost[fields[0]] += number(fields[1]) or 1
        elif kind == "warning":
            self.warnings[fields[0]] = fields[1]
        elif kind == "end":
            self.reason = fields[0]
        elif kind == "start":
            identity, pid, parent_id, ppid = map(int, fields[:4])
            assert parent_id < identity == len(self.processes) + 1
            parent = self.processes[parent_id - 1] if parent_id else None
            self.processes.append(Process(pid, ppid, parent, fields[4], time_ns, [fields[5]]))
        else:
            self.apply_to(self.processes[int(fields[0]) - 1], kind, time_ns, fields[1:])

    def apply_to(self, process, kind, time_ns, fields):
        assert (process.end_ns is not None) == (kind == "tail")
        if kind in ("name", "exec"):
            process.names.append(fields[0])
            process.programs += [fields[1:]] if kind == "exec" else []
        elif kind == "sample":
            assert time_ns == self.ticks[-1]
            process.advance(fields[3:])
            process.samples.append((time_ns, fields[0], int(fields[1])))
        elif kind == "exit":
            assert time_ns >= process.start_ns
            process.advance(fields[2:])
            process.end_ns, process.status = time_ns, number(fields[0])
            process.is_final = fields[1] == "1"
        else:
            assert (kind, time_ns, process.tail_ns) == ("tail", process.end_ns, 0)
            process.tail_ns = int(fields[0])
