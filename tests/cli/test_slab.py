import pytest

from support.memory import OBJECT, inside, pick, two_tasks
from support.run import report, rows, rows_by, run, warning_codes

A, B, C = OBJECT, OBJECT + 64, OBJECT + 128


def totals(*arguments):
    return rows("slab_totals", "slab", *arguments)[0]


def threads(*arguments):
    return rows_by("comm", "slab_threads", "slab", *arguments)


@pytest.mark.parametrize("old_slab", [False, True])
def test_a_free_is_credited_to_the_owner(tracer, tmp_path, old_slab):
    s = two_tasks(old_slab=old_slab)
    s.at(2000).kmalloc(A, 48, 64).cache_alloc(B, 100, 128, node=0).kmalloc(C, 8, node=0)
    s.at(2500).kfree(C).at(5000, cpu=1).cache_free(A)
    trace = s.save(tracer, tmp_path)

    columns = "allocations requested_bytes allocated_bytes freed_bytes released_bytes live_bytes"
    assert pick(threads(trace)["maker"], columns) == (3, 156, 200, 8, 72, 128)
    assert pick(threads(trace)["helper"], columns) == (0, 0, 0, 64, 0, 0)
    all_objects = totals(trace)
    assert pick(all_objects, columns) == (3, 156, 200, 72, 72, 128)
    assert pick(all_objects, "wasted_bytes peak_bytes pingpong live_objects") == (44, 200, 1, 1)
    assert pick(all_objects, "lifetime_mean_ns lifetime_max_ns") == (1750, 3000)
    assert all_objects["fragmentation"] == pytest.approx(0.22)


def test_a_second_free_is_neither_freed_bytes_nor_a_pingpong(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 64).kfree(A).at(3000, cpu=1).kfree(A).kfree(B)
    columns = "frees freed_bytes pingpong double_frees unmatched_frees live_bytes"
    assert pick(totals(s.save(tracer, tmp_path)), columns) == (1, 64, 0, 1, 1, 0)


def test_an_address_allocated_again_retires_the_old_object(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 64).at(3000, cpu=1).kmalloc(A, 32).kfree(B)
    trace = s.save(tracer, tmp_path)
    assert pick(totals(trace), "retirements retired_bytes live_bytes peak_bytes") == (1, 64, 32, 64)
    assert pick(threads(trace)["maker"], "retired_bytes live_bytes") == (64, 0)


def test_failures_and_null_frees_skew_nothing(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(0, 4096).kmalloc(0x10, 0).kmalloc(A, 8)
    s.at(3000, cpu=1).kfree(0).kfree(0).kfree(0x10)
    columns = "allocations failures allocated_bytes freed_bytes pingpong null_frees live_objects"
    assert pick(totals(s.save(tracer, tmp_path)), columns) == (2, 1, 8, 0, 0, 3, 1)


def test_sizes_do_not_pass_through_32_bit_signed_integers(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 3 << 30).kmalloc(B, 3 << 30).kfree(A)
    assert pick(totals(s.save(tracer, tmp_path)), "allocated_bytes live_bytes") == (
        6 << 30,
        3 << 30,
    )


@pytest.mark.parametrize("old_slab", [False, True])
def test_remote_allocations_go_by_the_traced_machine(tmp_path, old_slab):
    s = two_tasks(old_slab=old_slab).at(2000).kmalloc(A, 8, node=0).kmalloc(B, 8)
    s.at(3000, cpu=1).kmalloc(C, 8, node=1).kmalloc(A + 8, 8, node=0).kmalloc(B + 8, 8)
    assert totals(s.save_perf(tmp_path / "two", nodes=["0", "1"]))["remote_allocations"] == 1
    assert totals(s.save_perf(tmp_path / "swapped", nodes=["1", "0"]))["remote_allocations"] == 2
    assert totals(s.save("lttng", tmp_path))["remote_allocations"] is None


def test_an_allocation_before_the_window_pairs_with_a_free_inside_it(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 64).kmalloc(B, 32).at(4000).kfree(A).at(6000).kfree(B)
    found = totals(s.save(tracer, tmp_path), "--begin", "+2us", "--end", "+4us")
    columns = "allocations freed_bytes unmatched_frees peak_bytes live_bytes"
    assert pick(found, columns) == (0, 64, 0, 96, 32)


def test_interrupts_have_rows_of_their_own(tracer, tmp_path):
    s = two_tasks().at(2000).softirq_entry("NET_RX").kmalloc(A, 64)
    s.irq_entry(5).kmalloc(B, 32).irq_exit(5).softirq_exit("NET_RX").kmalloc(C, 8).kfree(0)
    live = {comm: row["live_bytes"] for comm, row in threads(s.save(tracer, tmp_path)).items()}
    assert live == {"[softirq]": 64, "[hardirq]": 32, "maker": 8}


def test_without_frees_nothing_is_known_to_be_live(tracer, tmp_path):
    trace = two_tasks().at(2000).kmalloc(A, 64).save(tracer, tmp_path)
    columns = "allocated_bytes freed_bytes live_bytes peak_bytes pingpong lifetime_mean_ns"
    for table in ("slab_totals", "slab_threads", "slab_callers", "slab_caches"):
        assert pick(rows(table, "slab", trace)[0], columns) == (64, None, None, None, None, None)
    assert "not_recorded" in warning_codes("slab", trace)


def test_a_call_site_has_one_peak_for_all_its_sizes(tracer, tmp_path):
    site = inside("syscall")
    s = two_tasks().at(2000).kmalloc(A, 64, site=site).kfree(A)
    s.kmalloc(A, 32, site=site).kmalloc(B, 16, site=site).kmalloc(C, 8)
    callers = rows_by("call_site", "slab_callers", "slab", s.save(tracer, tmp_path))
    assert pick(callers[hex(site)], "hits peak_bytes live_bytes") == (3, 64, 48)


def test_a_cache_is_learned_from_frees_unless_they_disagree(tracer, tmp_path):
    shared = inside("make_pipe")
    s = two_tasks().at(2000).cache_alloc(A, 192).cache_alloc(B, 192).cache_free(A, "dentry")
    for name in ("one", "another", "one"):
        s.cache_alloc(C, 64, site=shared).cache_free(C, name)
    caches = rows("slab_caches", "slab", s.save(tracer, tmp_path))
    assert [pick(row, "cache object_bytes allocations live_bytes") for row in caches] == [
        ("dentry", 192, 2, 192),
        (None, 64, 3, 0),
    ]


def test_new_kernels_name_the_cache_in_the_allocation(tmp_path):
    layout = "unsigned long call_site; const void * ptr; __data_loc char[] name; "
    layout += "size_t bytes_req; size_t bytes_alloc; unsigned long gfp_flags; int node"
    s = two_tasks().at(2000)
    for address, name in ((A, "one"), (B, "another"), (C, "one")):
        fields = {"call_site": 1, "ptr": address, "bytes_req": 8, "bytes_alloc": 8, "node": -1}
        s.event("kmem:kmem_cache_alloc", perf=layout, name=name, **fields)
    caches = rows_by("cache", "slab_caches", "slab", s.kfree(0).save("perf", tmp_path))
    assert {name: row["live_bytes"] for name, row in caches.items()} == {"one": 16, "another": 8}


def test_addresses_and_lifetimes_come_on_request(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 64).at(2003).kfree(A).kmalloc(A, 32)
    trace = s.at(2013, cpu=1).kfree(A).save(tracer, tmp_path)
    assert "slab_addresses" not in report("slab", trace)["tables"]
    (address,) = rows("slab_addresses", "slab", "--table", "slab_addresses", trace)
    assert pick(address, "address hits allocated_bytes pingpong") == (hex(A), 2, 96, 1)
    lifetimes = rows("slab_lifetimes", "slab", "--hist", trace)
    assert [pick(row, "from_ns below_ns count") for row in lifetimes] == [
        (2, 4, 1),
        (4, 8, 0),
        (8, 16, 1),
    ]


def test_no_lifetime_spans_lost_events(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 64).at(3000).lost(5)
    s.at(4000).kmalloc(B, 8).at(4100).kfree(B).at(9000).kfree(A)
    found = totals(s.save(tracer, tmp_path))
    assert pick(found, "freed_bytes lifetime_mean_ns lifetime_max_ns") == (72, 100, 100)


def test_live_objects_outlast_the_forgetting_of_freed_addresses(tmp_path):
    """More addresses than the largest table that remembers them all has room for."""
    count, line = 300_000, "maker-1 [000] .... 1.000000: {}: call_site=ffffffff81001010 ptr={:x}"
    sizes = " bytes_req=8 bytes_alloc=8 gfp_flags=GFP_KERNEL node=-1\n"
    with open(tmp_path / "trace.txt", "w") as trace:
        trace.write("# tracer: nop\n")
        for number in range(count):
            trace.write(line.format("kmalloc", A + 8 * number) + sizes)
            if number % 100:
                trace.write(line.format("kfree", A + 8 * number) + "\n")
        for number in range(0, count, 200):
            trace.write(line.format("kfree", A + 8 * number) + "\n")
    found = totals(tmp_path / "trace.txt")
    assert pick(found, "allocations live_objects unmatched_frees") == (count, count // 200, 0)


def test_the_summary_has_a_panel_for_each_allocator(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(A, 64).kmalloc(B, 32).kfree(B)
    text = run(s.page_alloc(8, 2).page_free(8).save(tracer, tmp_path)).stdout
    assert "64 B held" in text
    assert "3 held" in text
    assert "unconfirmed" not in text
