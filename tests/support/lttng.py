"""Runs the lttng-* commands, and writes traces for them."""

import json
import os
import random
import subprocess

from support.run import BINARY, SANITIZER_OPTIONS, TIMEOUT_S
from support.scenario import IDLE, Scenario, device

FAMILIES = {
    "cpu": ["cputop"],
    "memory": ["memtop"],
    "syscalls": ["syscallstats"],
    "scheduling": ["schedlog", "schedtop", "schedstats", "schedfreq"],
    "interrupts": ["irqlog", "irqstats", "irqfreq"],
    "io": ["iolog", "iolatencytop", "iolatencystats", "iolatencyfreq", "iousagetop"],
}
ANALYSES = [name for names in FAMILIES.values() for name in names]
NOON_NS = 1_769_860_800 * 10**9  # 2026-01-31T12:00:00Z
DISK = device(8, 0)


def environment(env=None):
    return SANITIZER_OPTIONS | os.environ | {"TZ": "UTC", "LC_ALL": "C.UTF-8"} | (env or {})


def lttng(name, *arguments, status=0, env=None, program=BINARY, **options):
    """Runs `program` under the name lttng-NAME, and checks its status (None accepts any)."""
    done = subprocess.run(
        [f"lttng-{name}", *map(str, arguments)],
        executable=program,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        encoding="utf-8",
        env=environment(env),
        timeout=TIMEOUT_S,
        check=False,
    )
    assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
    return done


def text(name, *arguments, **options):
    return lttng(name, "--skip-validation", *arguments, **options).stdout


def results(name, *arguments, **options):
    return json.loads(lttng(f"{name}-mi", *arguments, **options).stdout)["results"]


def class_of(table):
    kind = table["class"]
    return kind if isinstance(kind, str) else kind.get("inherit")


def cells(name, wanted_class, *arguments, **options):
    """The rows of all tables of a class. A cell with just one member is that member's value."""

    def plain(cell):
        members = cell and {key: value for key, value in cell.items() if key != "class"}
        return next(iter(members.values())) if members and len(members) == 1 else members or None

    tables = [t for t in results(name, *arguments, **options) if class_of(t) == wanted_class]
    return [list(map(plain, row)) for table in tables for row in table["data"]]


class BusyMachine:
    """Random work of every kind on two CPUs, which lttng-analyses 0.6.1 gets right.

    Both CPUs switch at the first and the last moment; names and priorities are dumped or change at
    a switch; the softirq and receive events have their old names; every page is of order 0.
    """

    def __init__(self, seed, rounds=60):
        self.random = random.Random(seed)
        self.s = s = Scenario(cpus=2)
        names = ["web", "Db", "cache", "näme with blank"]
        self.tasks = [
            s.task(100 + i, name, prio=120 - 10 * (i // 2)) for i, name in enumerate(names)
        ]
        self.frame = 0
        s.at(1000, cpu=0).dump(*self.tasks).dump_disk(DISK, "sda")
        for cpu in 0, 1:
            s.at(1000, cpu).switch(self.tasks[cpu])
        for _ in range(rounds):
            self.later(self.random.randrange(2))
            self.change_task()
            self.use_memory()
            self.interrupt()
            self.use_files()
            self.use_devices()
        end_ns = self.later().time_ns
        for cpu in 0, 1:
            s.at(end_ns, cpu).switch(IDLE, state="S")

    def delay_ns(self):
        return self.random.randrange(500, 90_000)

    def later(self, cpu=None):
        return self.s.after(self.delay_ns(), cpu)

    def change_task(self):
        s = self.s
        own = self.tasks[s.cpu :: 2]
        sleeper = own[own[0] is s.current]
        s.migrate(sleeper, 1 - s.cpu, s.cpu).waking(sleeper)
        self.later().switch(sleeper, state="S")
        if self.random.random() < 0.2:
            sleeper.prio = self.random.choice([98, 110, 120])

    def use_memory(self):
        count = self.random.randrange(2, 9)
        for _ in range(count):
            self.frame += 1
            self.later().page_alloc(self.frame)
        for frame in range(self.random.randrange(count)):
            self.later().page_free(self.frame - frame)

    def interrupt(self):
        number, name = self.random.choice([(9, "acpi"), (41, "ahci")])
        vector = self.random.choice([1, 3, 9])
        self.later().irq_entry(number, name)
        if vector != 9:
            self.later().event("softirq_raise", vec=vector)
        self.later().irq_exit(number)
        self.later().event("softirq_entry", vec=vector)
        if self.random.random() < 0.3:
            self.later().irq_entry(41, "ahci")
            self.later().irq_exit(41)
        self.later().event("softirq_exit", vec=vector)

    def call(self, name, ret=0, **arguments):
        self.later().syscall(name, ret, self.delay_ns(), **arguments)

    def use_files(self):
        size = self.random.randrange(1, 900_000)
        self.call("openat", 3, dfd=-100, filename=f"/data/{self.random.randrange(14)}")
        self.call("read", size, fd=3, count=size)
        self.call("write", size // 3, fd=3, count=size)
        if size % 2:
            self.call("fsync", fd=3)
        self.call("fstat")
        self.call("close", fd=3)
        self.call("getpid", self.s.current.pid)
        if size % 3:
            self.call("futex", self.random.choice([-11, -11, -110]))

    def use_devices(self):
        dev, sectors = self.random.choice([DISK, device(254, 16)]), self.random.randrange(1, 999)
        request = dev, self.random.randrange(10**6), sectors, self.random.choice("RW")
        self.later().block("rq_issue", *request)
        self.later().block("rq_complete", *request)
        name = self.random.choice(["eth0", "lo"])
        self.later().net_send(name, self.random.randrange(60, 1500))
        self.later().event("netif_receive_skb", name=name, len=self.random.randrange(60, 1500))

    def save(self, folder):
        return self.s.save_lttng(folder / "kernel", offset_ns=NOON_NS)
