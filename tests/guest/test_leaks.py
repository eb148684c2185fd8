"""What is held on real kernels, against staged amounts, /proc/slabinfo and /proc/vmstat."""

import re

import pytest

from support.guest import KERNEL_PACKAGES
from support.peers import perf
from support.recording import run_in_guest
from support.run import rows, rows_by, run, warning_codes

# A snapshot writes nothing until the end, so the recorder adds no pages to the kernel's counts.
# SLUB counts the free objects that a CPU keeps as active, until the cache is shrunk.
SCRIPT = """
cat /proc/kallsyms >/out/kallsyms
cat >/measure <<'END'
for cache in io_kiocb skbuff_head_cache UNIX; do echo 1 >/sys/kernel/slab/$cache/shrink; done
cat /proc/slabinfo /proc/vmstat /proc/meminfo >/out/$1
END
release() { kill $(cat hold.pids); rm hold.pids; }
kblame record --for leaks --no-summary --snapshot 128M -o /out/own -- \
    sh -c 'sh /measure before; workload truth leaks no-leaks; sh /measure after'
release
perf record -q -a -m 32M --no-buildid --no-bpf-event -o /out/perf \
    -e kmem:kmalloc -e kmem:kmem_cache_alloc -e kmem:kfree -e kmem:kmem_cache_free -- \
    sh -c 'workload truth leaks no-leaks; sleep 2'
release
kblame record --for pages --stacks --no-summary --buffer-size 32M -o /out/stacks -- \
    workload truth leaks
release
kblame record --for leaks --tasks-only --no-summary --buffer-size 32M -o /out/tasks -- \
    sh -c 'exec 3</dev/null; ls /'
cat /sys/kernel/tracing/kprobe_events >/out/probes
"""
KIB, MIB = 1 << 10, 1 << 20
INNOCENT = ["ring", "maps", "pool", "traffic", "sockets", "timers", "mapper", "mapper-once"]
# A task keeps its table of descriptors, and a little for being alive.
KEPT_BY_ANY_TASK = 32 * KIB


@pytest.fixture(scope="module", params=KERNEL_PACKAGES)
def kernel(request):
    return request.param


@pytest.fixture(scope="module")
def out(kernel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaks")
    return run_in_guest(
        folder, SCRIPT, programs=["perf"], kernel=kernel, command_line="slab_nomerge"
    )


def growth(out, name):
    """Of the first number on the lines that start so."""

    def total(moment):
        return sum(map(int, re.findall(rf"^{name}\s+(\d+)", (out / moment).read_text(), re.M)))

    return total("after") - total("before")


def owners(trace):
    return rows_by("comm", "slab_leak_owners", "leaks", "--by", "comm", trace)


def objects(out, comm, function):
    found = rows("slab_leak_callers", "leaks", "--comm", comm, out / "own")
    return [row["live_objects"] for row in found if function in row["symbol"]]


def test_our_recording_shows_what_was_given_back(out):
    held = owners(out / "own")
    for name in INNOCENT:
        assert held.get(f"wl-{name}", {"live_bytes": 0})["live_bytes"] < KEPT_BY_ANY_TASK, name
    (totals,) = rows("slab_totals", "slab", out / "own")
    assert totals["unconfirmed_bytes"] < KEPT_BY_ANY_TASK
    assert (out / "probes").read_text() == ""


def test_a_gate_on_held_memory_tells_them_apart(out):
    rule = f"slab_totals.held_bytes < {KEPT_BY_ANY_TASK}"
    for comm, status in ("wl-mapper", 0), ("wl-timers", 0), ("wl-keep-timers", 3):
        run("check", "--rule", rule, "--comm", comm, out / "own", status=status)


def test_what_is_kept_is_what_slabinfo_counts(out, kernel):
    assert objects(out, "wl-keep-events", "do_eventfd") == [2000]
    assert objects(out, "wl-keep-timers", "timerfd_create") == [2000]
    assert objects(out, "wl-keep-sockets", "sk_prot_alloc") == [2000]
    assert growth(out, "UNIX") == pytest.approx(2000, rel=0.05)
    assert objects(out, "wl-keep-sockets", "__alloc_skb") == [1000, 1000]
    assert growth(out, "skbuff_head_cache") == pytest.approx(1000, rel=0.2)
    assert growth(out, "io_kiocb") == pytest.approx(2000, rel=0.05)
    if kernel == "6.1":
        # No probe reads a bulk allocation's objects there, but their slabs are pages.
        pages = rows_by("comm", "page_leak_owners", "leaks", "--by", "comm", out / "own")
        assert pages["wl-keep-ring"]["held_bytes"] > 2000 * 256
        assert "unseen_allocations" in warning_codes("leaks", out / "own")
    else:
        assert objects(out, "wl-keep-ring", "io_alloc_req_refill") == [2000]


def test_pages_taken_in_bulk_are_those_that_the_kernel_counts(out):
    pages = rows_by("comm", "page_threads", "pages", "--by", "comm", out / "own")
    kept = pages["wl-keep-maps"]["live_bytes"]
    assert 32 * MIB < kept < 33 * MIB
    assert kept == pytest.approx(growth(out, "VmallocUsed:") * KIB, rel=0.02)
    assert pages["wl-maps"]["allocated_bytes"] > 32 * MIB
    assert pages["wl-maps"]["live_bytes"] < MIB
    assert pages["wl-pool"]["allocated_pages"] >= 64

    (totals,) = rows("page_totals", "pages", "--all-tasks", out / "own")
    assert totals["allocated_pages"] == pytest.approx(growth(out, r"pgalloc_\w+"), rel=0.03)
    assert totals["freed_pages"] == pytest.approx(growth(out, "pgfree"), rel=0.05)


def test_vmalloc_is_charged_to_its_caller(out):
    leak = rows("page_leak_callers", "leaks", out / "stacks")[0]
    assert leak["comm"] == "wl-keep-maps"
    assert leak["symbol"].startswith("__bpf_map_area_alloc+")


def test_in_perfs_recording_only_those_that_keep_memory_hold_it(out):
    held = owners(out / "perf")
    assert list(held)[:3] == ["wl-keep-sockets", "wl-keep-events", "wl-keep-timers"]
    assert held["wl-keep-events"]["held_bytes"] == pytest.approx(
        owners(out / "own")["wl-keep-events"]["held_bytes"], rel=0.02
    )
    for name in INNOCENT:
        assert held.get(f"wl-{name}", {"held_bytes": 0})["held_bytes"] < KEPT_BY_ANY_TASK, name
    # The same call site keeps timers for one task, and frees them unseen for another.
    assert held["wl-keep-timers"]["unconfirmed_bytes"] >= 2000 * 256


def test_a_recording_of_some_tasks_confirms_nothing(out):
    for command, table in ("slab", "slab_totals"), ("pages", "page_totals"):
        (totals,) = rows(table, command, out / "tasks")
        assert totals["unconfirmed_bytes"] == totals["live_bytes"] > 0
    assert "unseen_frees" in warning_codes("summary", out / "tasks")


def test_perf_reads_the_probes(out, tmp_path):
    perf("data", "convert", "-i", out / "own", "--to-ctf", tmp_path / "ctf")
    converted, own = (
        rows("slab_totals", "slab", "--comm", "wl-*", trace)[0]
        for trace in (tmp_path / "ctf", out / "own")
    )
    for column in "allocations", "released_bytes", "live_bytes":
        assert converted[column] == own[column], column
