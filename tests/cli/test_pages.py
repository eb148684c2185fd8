import pytest

from support.memory import inside, pick, save_with_stacks, two_tasks
from support.run import report, rows, rows_by, run, warning_codes
from support.scenario import FAILED_PFN, IDLE, VMEMMAP


def totals(*arguments):
    return rows("page_totals", "pages", *arguments)[0]


def threads(*arguments):
    return rows_by("comm", "page_threads", "pages", *arguments)


def test_an_event_counts_two_to_the_power_of_its_order(tracer, tmp_path):
    s = two_tasks().at(2000).page_alloc(512, order=9).page_alloc(4096, order=12).page_free(512, 9)
    columns = "allocations allocated_pages frees freed_pages live_pages peak_pages"
    assert pick(totals(s.save(tracer, tmp_path)), columns) == (2, 4608, 1, 512, 4096, 4608)


def test_every_free_counts_also_of_older_pages(tracer, tmp_path):
    s = two_tasks().at(2000).page_free(1).page_free(2, 1).page_alloc(512, 9).page_free(512, 9)
    columns = "allocated_pages freed_pages unmatched_frees unmatched_pages live_pages"
    assert pick(totals(s.save(tracer, tmp_path)), columns) == (512, 515, 2, 3, 0)


def test_batch_drain_and_refill_events_are_not_counted_again(tracer, tmp_path):
    s = two_tasks().at(2000).page_zone_locked(7).page_alloc(7)
    s.page_free(7).page_free_batched(7).page_drain(7)
    assert pick(totals(s.save(tracer, tmp_path)), "allocated_pages freed_pages") == (1, 1)


def test_idle_and_interrupts_have_rows_and_failures_are_apart(tracer, tmp_path):
    s = two_tasks().at(2000).page_alloc(FAILED_PFN, 3).irq_entry(5).page_alloc(1).irq_exit(5)
    trace = s.switch(IDLE).at(3000).page_alloc(2, 1).page_free(99).save(tracer, tmp_path)
    columns = "allocated_pages failures live_pages"
    assert {comm: pick(row, columns) for comm, row in threads(trace).items()} == {
        "maker": (0, 1, 0),
        "[hardirq]": (1, 0, 1),
        "[idle]": (2, 0, 2),
    }
    assert pick(totals(trace), "allocations failed_pages live_pages") == (2, 8, 3)


def test_a_huge_page_is_freed_in_pieces_by_another_task(tracer, tmp_path):
    s = two_tasks().at(2000).page_alloc(1024, 9)
    trace = s.at(3000, cpu=1).page_free(1024).page_free(1400, 3).save(tracer, tmp_path)
    columns = "freed_pages released_pages live_pages live_allocations peak_pages"
    assert pick(threads(trace)["maker"], columns) == (0, 9, 503, 1, 512)
    assert pick(threads(trace)["helper"], columns) == (9, 0, 0, 0, 0)


def test_one_free_can_end_allocations_of_several_owners(tracer, tmp_path):
    s = two_tasks().at(2000).page_alloc(8).at(3000, cpu=1).page_alloc(10, 1).page_free(8, 2)
    trace = s.save(tracer, tmp_path)
    assert pick(totals(trace), "frees freed_pages unmatched_pages live_pages") == (1, 4, 1, 0)
    assert threads(trace)["maker"]["released_pages"] == 1


def test_a_page_allocated_again_takes_its_new_order_and_owner(tracer, tmp_path):
    s = two_tasks().at(2000).page_alloc(8, 2).at(3000, cpu=1).page_alloc(8).page_free(8)
    trace = s.save(tracer, tmp_path)
    assert pick(threads(trace)["maker"], "retired_pages live_pages") == (1, 3)
    orders = rows_by("order", "page_orders", "pages", trace)
    assert (orders[0]["released_pages"], orders[2]["released_pages"]) == (1, 0)


@pytest.mark.parametrize(("release", "one"), [("6.1.0", "movable"), ("3.10.0", "reclaimable")])
def test_migrate_types_have_the_traced_kernels_meaning(tracer, tmp_path, release, one):
    s = two_tasks(release=release).at(2000).page_alloc(2, 1, migratetype=1)
    s.page_alloc(1).page_alloc(4, 2, migratetype=4)
    orders = rows_by("order", "page_orders", "pages", s.save(tracer, tmp_path))
    assert [orders[order]["migrate_type"] for order in range(3)] == ["unmovable", one, "4"]


def test_flags_are_decoded_by_the_traces_own_format(tmp_path):
    expected = {
        0: "none",
        0xDC0: "GFP_KERNEL|__GFP_ZERO",
        0x400CC0: "GFP_KERNEL_ACCOUNT",
        0xCC0 | 1 << 40: "GFP_KERNEL|0x10000000000",
    }
    s = two_tasks().at(2000)
    for frame, mask in enumerate(expected):
        s.page_alloc(frame, gfp=mask)
    flags = rows("page_flags", "pages", s.save("perf", tmp_path))
    assert {int(row["gfp_flags"], 16): row["gfp_names"] for row in flags} == expected


def test_lttng_gives_only_the_number_of_the_flags(tmp_path):
    trace = two_tasks().at(2000).page_alloc(1, gfp=0xDC0).save("lttng", tmp_path)
    assert pick(rows("page_flags", "pages", trace)[0], "gfp_flags gfp_names") == ("0xdc0", None)


@pytest.mark.parametrize(
    ("frames", "site"),
    [
        ("__alloc_pages_nodemask alloc_pages_current __get_free_pages make_pipe", "make_pipe"),
        ("__alloc_frozen_pages_noprof alloc_pages_mpol vma_alloc_folio_noprof syscall", "syscall"),
        ("__alloc_pages_nodemask __folio_alloc.constprop.0 page_fault syscall", "page_fault"),
        ("__alloc_pages_nodemask alloc_page_buffers syscall", "alloc_page_buffers"),
        ("__event_probe__kmem_kmalloc __alloc_pages_nodemask open_file", "open_file"),
    ],
)
def test_the_call_site_is_the_first_frame_outside_the_allocator(tracer, tmp_path, frames, site):
    s = two_tasks().at(2000).stack(*map(inside, frames.split())).page_alloc(1)
    (caller,) = rows("page_callers", "pages", save_with_stacks(s, tracer, tmp_path))
    assert pick(caller, "call_site symbol") == (hex(inside(site)), f"{site}+0x10")


def test_without_symbols_the_allocator_is_not_taken_for_the_call_site(tmp_path):
    s = two_tasks().at(2000).stack(inside("alloc_pages_mpol"), inside("syscall")).page_alloc(1)
    trace = s.save("perf", tmp_path)
    assert [row["call_site"] for row in rows("page_callers", "pages", trace)] == [None]
    assert "no_symbols" in warning_codes("pages", trace)


def test_without_stacks_the_table_of_call_sites_says_how_to_get_them(tracer, tmp_path):
    trace = two_tasks().at(2000).page_alloc(1).page_free(1).save(tracer, tmp_path)
    done = run("pages", "--table", "page_callers", trace)
    assert "not recorded" in done.stdout
    assert "perf record -g" in done.stderr


def test_old_kernels_give_a_pointer_for_a_frame(tmp_path):
    s = two_tasks(release="3.10.0").at(2000)

    def page(kind, number, order):
        address = VMEMMAP + 56 * number if number else 0
        s.event(f"mm_page_{kind}", lttng="x64 page, u32 order", page=address, order=order)

    page("alloc", 1, 0)
    page("alloc", 2, 1)
    page("alloc", 4, 2)
    page("alloc", 9, 0)
    page("alloc", 0, 5)
    page("free", 2, 1)
    page("free", 4, 0)
    trace = s.save("lttng", tmp_path)
    columns = "allocated_pages failures freed_pages retired_pages live_pages"
    assert pick(totals(trace), columns) == (8, 1, 3, 3, 2)
    frames = rows("page_frames", "pages", "--table", "page_frames", trace)
    live = [pick(row, "frame page allocations") for row in frames if row["live_pages"]]
    assert live == [(None, hex(VMEMMAP + 56), 1), (None, hex(VMEMMAP + 56 * 9), 1)]


def test_an_unknown_page_size_gives_no_bytes(tmp_path):
    trace = two_tasks().at(2000).page_alloc(2, 1).page_free(9).save("lttng", tmp_path)
    assert pick(totals(trace), "live_pages live_bytes page_size_bytes") == (2, None, None)
    assert "unknown_page_size" in warning_codes("pages", trace)
    assert totals(trace, "--page-size", "64K")["live_bytes"] == 131072
    assert totals(trace, "--page-size", "16384")["live_bytes"] == 32768


@pytest.mark.parametrize("size", ["0", "4", "4097", "4M", "K", "4.5K", ""])
def test_a_page_size_is_a_power_of_two(size):
    assert "page size" in run("pages", "--page-size", size, "trace", status=2).stderr


def test_without_frees_nothing_is_known_to_be_live(tracer, tmp_path):
    trace = two_tasks().at(2000).page_alloc(2, 1).save(tracer, tmp_path)
    columns = "allocated_pages freed_pages live_pages peak_pages"
    assert pick(totals(trace), columns) == pick(threads(trace)["maker"], columns)
    assert pick(totals(trace), columns) == (2, None, None, None)
    assert "not_recorded" in warning_codes("pages", trace)


def test_an_impossible_order_is_counted_apart(tracer, tmp_path):
    s = two_tasks().at(2000).page_alloc(0, 64).page_free(0, 2**32 - 1).page_alloc(1)
    trace = s.save(tracer, tmp_path)
    assert pick(report("pages", trace)["tables"]["page_totals"]["rows"][0], "live_pages") == (1,)
    assert "impossible order: 2" in run("pages", trace).stderr
