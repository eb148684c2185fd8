"""Kernel memory in our recordings, against the workload's own counts and perf kmem's reports."""

import json
import os
import re
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from support.memory import pick
from support.run import rows, rows_by, run

RECORDED = Path(os.environ.get("KBLAME_CORPUS", "/nonexistent")) / "recorded"
pytestmark = pytest.mark.skipif(not RECORDED.is_dir(), reason="KBLAME_CORPUS is not set")

TRACES = {
    "perf-kmem-slab": "perf.data",
    "perf-kmem-page": "perf.data",
    "lttng-mixed": "trace",
    "lttng-nocontext": "trace",
}
EVENTFD_SITE = "0xffffffff813c7e44"
EVENTFD_BYTES = 64
# A task also has page tables and a stack, which the workload does not count.
UNPLANNED_PAGES = 40


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for name in TRACES:
        with tarfile.open(RECORDED / f"{name}.tar.xz") as archive:
            archive.extractall(folder)
    return {name: folder / name / trace for name, trace in TRACES.items()}


def truth(name):
    return json.loads((RECORDED / "truth.json").read_text())[name]


def perf_report(trace):
    return (trace.parent / "kmem-stat.txt").read_text()


def call_sites(text):
    """The rows of perf kmem's first table."""
    lines = text.split("-" * 105 + "\n")[2].splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def second_frees(trace):
    """By the call site that had allocated, and in bytes: frees of an address that is free."""
    script = subprocess.check_output(
        ["perf", "script", "-f", "-i", trace, "-F", "trace"], text=True
    )
    objects, counts, size = {}, Counter(), 0
    pattern = r"call_site=(\S+) ptr=(\S+)(?: bytes_req=\d+ bytes_alloc=(\d+))?"
    for site, address, allocated in re.findall(pattern, script):
        if allocated:
            objects[address] = [site, int(allocated), True]
        elif found := objects.get(address):
            counts[found[0]] += not found[2]
            size += 0 if found[2] else found[1]
            found[2] = False
    return +counts, size


def test_call_sites_differ_from_perf_kmems_only_by_its_second_frees(traces):
    trace = traces["perf-kmem-slab"]
    ours, theirs = run("kmem", "--caller", "stat", "-i", trace).stdout, perf_report(trace)
    excess = []
    for our_row, their_row in zip(call_sites(ours), call_sites(theirs), strict=True):
        excess.append(int(their_row.pop(4)) - int(our_row.pop(4)))
        assert our_row == their_row

    counts, size = second_frees(trace)
    assert sorted(filter(None, excess)) == sorted(counts.values())
    freed = [int(re.search(r"bytes freed: +(\d+)", text)[1]) for text in (ours, theirs)]
    assert freed[1] - freed[0] == size


@pytest.mark.parametrize("name", ["perf-kmem-slab", "lttng-mixed", "lttng-nocontext"])
def test_planned_pingpongs_and_held_objects(traces, name):
    planned = truth(name)
    site = rows_by("call_site", "slab_callers", "slab", traces[name])[EVENTFD_SITE]
    assert site["pingpong"] == planned["wl-slab-free"]["eventfds_closed"] == 2000
    assert site["live_bytes"] == planned["wl-slab-hold"]["eventfds_held"] * EVENTFD_BYTES
    assert site["symbol"] == ("do_eventfd+0x34" if name == "perf-kmem-slab" else None)

    owners = rows("slab_leak_owners", "leaks", traces[name])
    assert owners[0]["comm"] == "wl-slab-hold"
    assert owners[0]["shape"] != "growing"
    (churn,) = rows("slab_threads", "slab", "--comm", "wl-slab-churn", traces[name])
    assert churn["live_bytes"] < 1024 < churn["allocations"]


@pytest.mark.parametrize("name", ["perf-kmem-page", "lttng-mixed", "lttng-nocontext"])
@pytest.mark.parametrize("comm", ["wl-pages", "wl-thp"])
def test_planned_pages(traces, name, comm):
    planned = truth(name)[comm]
    found = rows_by("tid", "page_threads", "pages", "--comm", comm, traces[name])[planned["tid"]]
    for column, count in (("live_pages", "pages_held"), ("peak_pages", "pages_touched")):
        assert 0 <= found[column] - (planned[count] << planned["page_order"]) < UNPLANNED_PAGES


def test_page_call_sites_have_real_names(traces):
    callers = rows("page_callers", "pages", traces["perf-kmem-page"])
    functions = {row["symbol"].split("+")[0]: row for row in callers}
    assert not any(re.match("_*(alloc_pages|folio_alloc|get_free)", name) for name in functions)
    huge = functions["do_huge_pmd_anonymous_page"]
    assert pick(huge, "allocations live_pages") == (16, 8 * 512)


def test_the_page_summary_is_perf_kmems(traces):
    trace = traces["perf-kmem-page"]
    ours = run("kmem", "--page", "stat", "-i", trace).stdout
    assert ours[: ours.index("\nOrder ")] in perf_report(trace)
