"""Random histories of allocations, against a ledger that is kept the plainest way."""

import random
from collections import Counter

import pytest

from support.memory import OBJECT, inside, pick
from support.run import report
from support.scenario import Scenario

CPUS = 3
SITES = [inside(name) for name in ("open_file", "make_pipe", "syscall")]
UNITS = {"slab": "bytes", "pages": "pages"}
FLOWS = ("allocated", "freed", "released", "retired")


class Ledger:
    def __init__(self):
        self.holders, self.counts = {}, Counter()

    def end(self, place, how):
        owner, amount = self.holders.pop(place, (None, 0))
        self.counts[owner, how] += amount
        self.counts[owner, "live"] -= amount
        return amount

    def allocate(self, tid, places, amount):
        for place in places:
            self.end(place, "retired")
        for place in places:
            self.holders[place] = tid, amount
            self.counts[tid, "allocated"] += amount
            self.counts[tid, "live"] += amount
        self.counts[tid, "peak"] = max(self.counts[tid, "peak"], self.counts[tid, "live"])


def history(seed):
    chance, s = random.Random(seed), Scenario(cpus=CPUS, old_slab=seed % 2 == 1)
    slab, pages = Ledger(), Ledger()
    for cpu in range(CPUS):
        s.at(1000, cpu).switch(s.task(100 + cpu, f"first-{cpu}"))
    for step in range(1500):
        s.after(chance.randint(1, 200), chance.randrange(CPUS))
        if chance.random() < 0.01:
            s.switch(s.task(1000 + step, f"later-{step % 4}"), state="S")
        tid, address = s.current.tid, OBJECT + 64 * chance.randrange(700)
        order = chance.choice([0, 0, 0, 0, 1, 2, 4, 8, 9])
        frame = chance.randrange(2048) >> order << order
        frames, size = range(frame, frame + (1 << order)), chance.choice([8, 32, 64])
        match chance.randrange(4):
            case 0:
                s.kmalloc(address, size - 3, size, site=chance.choice(SITES))
                slab.allocate(tid, [address], size)
            case 1:
                s.kfree(address)
                slab.counts[tid, "freed"] += slab.end(address, "released")
            case 2:
                s.page_alloc(frame, order)
                pages.allocate(tid, frames, 1)
            case 3:
                s.page_free(frame, order)
                pages.counts[tid, "freed"] += len(frames)
                for each in frames:
                    pages.end(each, "released")
    return s, {"slab": slab, "pages": pages}


def table(found, command, name):
    return found["tables"][f"{command.removesuffix('s')}_{name}"]["rows"]


def amounts(found, command):
    (row,) = table(found, command, "totals")
    return Counter({name: row[f"{name}_{UNITS[command]}"] for name in (*FLOWS, "live")})


@pytest.mark.parametrize("seed", range(6))
def test_what_was_allocated_is_freed_retired_or_live(tracer, tmp_path, seed):
    s, ledgers = history(seed)
    trace = s.save(tracer, tmp_path)
    for command, unit in UNITS.items():
        found, names = report(command, trace), (*FLOWS, "live", "peak")
        counts = {
            (row["tid"], name): row[f"{name}_{unit}"]
            for row in table(found, command, "threads")
            for name in names
        }
        assert +Counter(counts) == +ledgers[command].counts
        columns = " ".join(f"{name}_{unit}" for name in ("released", "retired", "live"))
        for content in found["tables"].values():
            for row in content["rows"]:
                assert row[f"allocated_{unit}"] == sum(pick(row, columns))
            live = sum(row[f"live_{unit}"] for row in content["rows"])
            assert not content["rows"] or live == amounts(found, command)["live"]

    leaks = report("leaks", trace)
    for command, unit in UNITS.items():
        held = {row["tid"]: row[f"live_{unit}"] for row in table(leaks, command, "leak_owners")}
        counts = (+ledgers[command].counts).items()
        assert held == {tid: amount for (tid, name), amount in counts if name == "live"}


@pytest.mark.parametrize("command", UNITS)
@pytest.mark.parametrize("seed", range(2))
def test_intervals_and_filtered_parts_add_up_to_the_whole(tracer, tmp_path, seed, command):
    trace = history(seed)[0].save(tracer, tmp_path)
    whole = amounts(report(command, trace), command)

    live, flows = 0, Counter()
    for window in report(command, trace, "--interval", "17us")["windows"]:
        part = amounts(window, command)
        live += part["allocated"] - part["released"] - part["retired"]
        assert part.pop("live") == live
        flows += part
    assert flows + Counter(live=live) == whole

    for option, values in (("--cpu", ["0", "1-2"]), ("--comm", ["first-*", "later-*"])):
        parts = (amounts(report(command, trace, option, value), command) for value in values)
        assert sum(parts, Counter()) == whole

    groups = table(report(command, trace, "--by", "comm"), command, "threads")
    assert sum(row[f"live_{UNITS[command]}"] for row in groups) == whole["live"]


@pytest.mark.parametrize("seed", range(2))
def test_each_point_of_a_series_is_what_was_live_then(tmp_path, seed):
    trace = history(seed)[0].save("perf", tmp_path)
    owners = table(report("leaks", trace), "slab", "leak_owners")
    windows = report("slab", trace, "--interval", f"{owners[0]['step_ns']}ns")["windows"]
    for owner in owners:
        live = [
            sum(r["live_bytes"] for r in table(w, "slab", "threads") if r["tid"] == owner["tid"])
            for w in windows
        ]
        assert owner["series"] == [0, *live]
