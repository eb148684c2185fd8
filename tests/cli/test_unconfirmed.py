"""Memory whose free a trace could not have shown, and the probes that show such frees."""

import json

import pytest

from support.memory import OBJECT, TEXT, pick, two_tasks
from support.run import report, rows, rows_by, run, warning_codes

FUNCTIONS = [
    "_text",
    "do_eventfd",
    "mas_alloc_nodes.constprop.0",
    "__alloc_skb",
    "__do_sys_timerfd_create",
    "__d_alloc",
    "ep_insert",
    "some_driver",
    "_etext",
]
MIB = 1 << 20


def site(function):
    return TEXT + 0x1000 * FUNCTIONS.index(function) + 0x10


def save(s, folder, tracer="perf"):
    folder.mkdir(exist_ok=True)
    names = (f"{site(name) - 0x10:016x} T {name}\n" for name in FUNCTIONS)
    (folder / "kallsyms").write_text("".join(names))
    return s.after(10).kfree(0).save(tracer, folder)


def allocate(s, function, count, size=256, first=0):
    for number in range(first, first + count):
        address = OBJECT + (FUNCTIONS.index(function) << 28) + size * number
        s.after(10).kmalloc(address, size, site=site(function))
    return s


def totals(trace, *options):
    (row,) = rows("slab_totals", "slab", *options, trace)
    return pick(row, "live_bytes unconfirmed_bytes held_bytes")


def leaker_and_mapper(mapped=8192):
    """`maker` keeps 1.5 MiB. `helper` seems to keep more, in nodes that are freed in bulk."""
    s = allocate(two_tasks(), "do_eventfd", 384, 4096)
    return allocate(s.after(10, cpu=1), "mas_alloc_nodes.constprop.0", mapped)


@pytest.mark.parametrize(
    ("function", "size", "release", "is_confirmed"),
    [
        ("do_eventfd", 64, "6.1.0", True),
        ("mas_alloc_nodes.constprop.0", 256, "6.1.0", False),
        ("__alloc_skb", 256, "6.1.0", False),
        ("__alloc_skb", 512, "6.1.0", True),  # the packet's data
        ("__do_sys_timerfd_create", 256, "6.1.0", False),
        ("__d_alloc", 64, "6.1.0", False),  # a long name
        ("__d_alloc", 192, "6.1.0", True),
        ("ep_insert", 128, "6.1.0", True),
        ("ep_insert", 128, "6.12.0", False),
    ],
)
def test_the_kernels_code_tells_what_can_be_freed_unseen(
    tracer, tmp_path, function, size, release, is_confirmed
):
    trace = save(allocate(two_tasks(release=release), function, 3, size), tmp_path, tracer)
    held = 3 * size * is_confirmed
    assert totals(trace) == (3 * size, 3 * size - held, held)


@pytest.mark.parametrize(
    ("reused", "unconfirmed"), [(0, 0), (1, 0), (9, 0), (10, 1000), (900, 1000)]
)
def test_reused_addresses_show_it_unless_they_are_too_few_to_matter(
    tracer, tmp_path, reused, unconfirmed
):
    s = allocate(allocate(two_tasks(), "some_driver", 1000), "some_driver", reused)
    # Another size at the same call site is another type.
    trace = save(allocate(s, "some_driver", 1, 4096, first=1000), tmp_path, tracer)
    assert totals(trace)[:2] == (256_000 + 4096, 256 * unconfirmed)


def test_what_is_older_than_a_loss_is_unconfirmed(tracer, tmp_path):
    s = allocate(two_tasks(), "do_eventfd", 10).page_alloc(8).after(1000).lost(50)
    s = allocate(s.after(1000).kfree(0).round().after(1000), "do_eventfd", 3, first=10)
    trace = save(s.page_alloc(9).page_free(100), tmp_path, tracer)
    assert totals(trace) == (13 * 256, 10 * 256, 3 * 256)
    (pages,) = rows("page_totals", "pages", trace)
    assert pick(pages, "live_pages unconfirmed_pages held_pages") == (2, 1, 1)


def test_a_stray_loss_hides_no_leak(tmp_path):
    s = allocate(two_tasks(), "do_eventfd", 1000).after(1000).lost(2).after(1000)
    assert totals(save(s, tmp_path)) == (256_000, 0, 256_000)


def test_no_view_counts_or_ranks_it(tracer, tmp_path):
    trace = save(leaker_and_mapper(), tmp_path, tracer)
    for command, tables in [
        ("slab", "slab_threads slab_callers slab_caches slab_stacks"),
        ("leaks", "slab_leak_owners slab_leak_callers slab_leak_stacks"),
    ]:
        for table in tables.split():
            found = rows(table, command, "--table", table, trace)
            if table == "slab_stacks":
                found.reverse()  # it is ranked by what was allocated
            assert [pick(row, "live_bytes unconfirmed_bytes held_bytes") for row in found] == [
                (1.5 * MIB, 0, 1.5 * MIB),
                (2 * MIB, 2 * MIB, 0),
            ], table

    mapper = rows("slab_leak_owners", "leaks", trace)[1]
    assert (mapper["shape"], set(mapper["held_series"])) == ("flat", {0})
    assert mapper["series"][-1] == 2 * MIB
    assert "unseen_frees" in warning_codes("leaks", trace)
    assert run("leaks", "--folded", trace).stdout == f"maker;do_eventfd {3 * MIB // 2}\n"
    (finding,) = rows("findings", "summary", trace)
    assert finding["message"].startswith("maker 100 holds 1.50 MiB")
    assert "1.50 MiB held, 2.00 MiB unconfirmed" in run(trace).stdout


def test_diff_and_merge_leave_it_out_and_check_allows_for_it(tmp_path):
    before = save(leaker_and_mapper(1), tmp_path / "before")
    after = save(allocate(leaker_and_mapper(), "do_eventfd", 1, first=10**5), tmp_path / "after")
    tables = report("diff", before, after)["tables"]
    changes = tables["changes"]["rows"] + tables["total_changes"]["rows"]
    assert {row["measure"]: row["change"] for row in changes if "slab" in row["measure"]} == {
        "slab_threads.held_bytes": 256,
        "slab_callers.live_bytes": 256,
        "slab_totals.held_bytes": 256,
    }
    gate = ["check", "--rule", "slab_totals.held_bytes <= baseline + 1%", "--baseline", before]
    run(*gate, before)
    assert "cannot tell" in run(*gate, after, status=3).stdout
    (merged,) = rows("slab_totals", "merge", before, after)
    assert merged["held_bytes"] == 3 * MIB + 256


def test_a_result_saved_without_the_column_is_compared_whole(tmp_path):
    trace, saved = save(leaker_and_mapper(), tmp_path / "trace"), tmp_path / "old.kblame"
    run("merge", "--save", saved, save(leaker_and_mapper(4096), tmp_path / "old"))
    saved.write_text(saved.read_text().replace('"unconfirmed_bytes"', '"of_another_version"'))
    assert json.loads(saved.read_text())
    changes = rows_by("measure", "total_changes", "diff", saved, trace)
    assert changes["slab_totals.live_bytes"]["change"] == MIB
    (merged,) = rows("slab_totals", "merge", saved, trace)
    assert pick(merged, "live_bytes held_bytes") == (6 * MIB, None)


def bulk(s, name, addresses, **values):
    """As the kernel writes it: what follows the objects in the array is stale."""
    layout = "; ".join(
        [
            *(f"unsigned int {key}" for key in values),
            "unsigned int count",
            "unsigned long objects[8]",
        ]
    )
    padded = addresses + [OBJECT + 0x5000] * (8 - len(addresses))
    return s.after(10).event(
        f"kblame_1:{name}_8", perf=layout, count=len(addresses), objects=padded, **values
    )


def test_probes_show_bulk_allocations_and_frees(tmp_path):
    nodes = [OBJECT + 256 * number for number in range(5)]
    s = two_tasks().kmalloc(OBJECT + 0x5000, 64, site=site("do_eventfd"))
    s.event("kblame_1:kblame_bulk_caller", call_site=site("__alloc_skb"))
    bulk(s, "kblame_bulk_alloc", nodes, bytes_req=232, bytes_alloc=256)
    trace = save(bulk(s, "kblame_bulk_free", nodes[:3]), tmp_path)
    found = rows_by("symbol", "slab_callers", "slab", trace)
    assert pick(found["__alloc_skb+0x10"], "hits requested_bytes held_bytes") == (5, 5 * 232, 512)
    assert found["do_eventfd+0x10"]["held_bytes"] == 64
    # perf kmem reads the kmem events alone.
    assert "Total bytes allocated: 64\n" in run("kmem", "stat", "-i", trace).stdout


@pytest.mark.parametrize("second_argument", [16, OBJECT], ids=["offset", "object"])
def test_kfree_rcu_is_the_one_free(tmp_path, second_argument):
    s = two_tasks()
    for address in OBJECT, OBJECT + 256:
        s.kmalloc(address, 256, site=site("__do_sys_timerfd_create"))
    s.after(10).event(
        "kblame_1:kblame_rcu_free",
        perf="u64 head; u64 object",
        head=OBJECT + 16,
        object=second_argument,
    )
    (row,) = rows("slab_totals", "slab", save(s.after(10).kfree(OBJECT), tmp_path))
    assert pick(row, "frees double_frees live_bytes held_bytes") == (1, 0, 256, 256)


def test_pages_of_vmalloc_and_page_pools_are_counted_once(tmp_path):
    def step(name, **values):
        s.after(10).event(f"kblame_1:kblame_vmalloc_{name}", **values)

    s = two_tasks()
    step("pages", pages=7)  # not vmalloc's
    for address, batches in (OBJECT, [100, 20]), (OBJECT + MIB, [5]), (0, [3]):
        step("entry", gfp_flags=0xCC0)
        for pages in batches:
            step("pages", pages=pages)
        step("exit", address=address)
    step("free", address=OBJECT + MIB)
    s.page_alloc(50)
    for frame in 50, 51, 52:
        s.after(10).event("page_pool:page_pool_state_hold", pfn=frame)
    trace = save(s.page_free(52), tmp_path)
    (row,) = rows("page_totals", "pages", trace)
    assert pick(row, "allocated_pages retired_pages released_pages held_pages") == (128, 5, 1, 122)
    frames = rows("page_frames", "pages", "--table", "page_frames", trace)
    assert {row["frame"] for row in frames if row["live_pages"]} == {50, 51}
