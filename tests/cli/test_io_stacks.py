"""Block I/O that is hard to pair or easy to count twice: in tables, boot reports and the page."""

import pytest

from support.disks import DM, EIO, SDA, SDB, ZRAM, Disks, disks, submitters, times
from support.lttng import cells
from support.page import Page
from support.run import report, rows, rows_by, warning_codes
from support.scenario import device

LOOP, ZVOL = device(7, 0), device(230, 16)
MS, SECOND = 10**6, 10**9
ZONE = 1 << 19


@pytest.fixture
def s():
    return Disks()


def total(trace, column="written_bytes"):
    return rows("disk_totals", "io", trace)[0][column]


def written_everywhere(trace, folder):
    """The set of what each view gives for all bytes written."""
    return {
        total(trace),
        sum(row["written_bytes"] for row in rows("disk_threads", "io", trace)),
        rows("boot_totals", "boot", trace)[0]["written_bytes"],
        Page(folder, trace).total("disk"),
    }


def service_times(trace):
    return [ns for kind, ns in times(trace) if kind != "queue"]


def hand_to_worker(s, comm="kworker/u4:0"):
    return s.after(10, cpu=0).switch(s.task(8, comm))


def anomalies(trace):
    return report("io", trace)["trace"]["anomalies"]


@pytest.mark.parametrize("left_out", [(), ("block_bio_queue",)])
@pytest.mark.parametrize("pause_ns", [10 * MS, 5 * SECOND])
def test_a_missed_completion_delays_no_later_write(s, tmp_path, tracer, pause_ns, left_out):
    s.without(*left_out).queue(8).issue(8).after(3 * MS)
    for _ in range(4):
        s.after(pause_ns).queue(8).issue(8).complete(8, after_ns=3 * MS)
    trace = s.save(tracer, tmp_path)
    assert service_times(trace) == [3 * MS] * 4
    assert disks(trace, "requests", "max_depth") == {"8:0": (4, 1)}
    assert anomalies(trace) == {"block_io_without_end": 1}


def test_a_missed_completion_of_another_task_or_of_a_flush(s, tmp_path, tracer):
    s.queue(8).serve(8).queue(8).issue(8).issue(0, 0, "FF").after(SECOND, cpu=0).switch(s.other)
    for _ in range(3):
        s.queue(8).serve(8).serve(0, 0, "FF")
    trace = s.save(tracer, tmp_path)
    assert service_times(trace) == [100] * 7
    assert submitters(trace, "writes")["other"] == 3


def test_requeues_that_were_not_recorded_delay_nothing_later(s, tmp_path, tracer):
    s.issue(0, 0, "FF").issue(0, 0, "FF").serve(0, 0, "FF").serve(0, 0, "FF")
    s.issue(8).issue(8).issue(8).complete(8).after(SECOND).serve(8).serve(8)
    assert service_times(s.save(tracer, tmp_path)) == [100] * 4


def test_a_bio_that_was_never_seen_again_lengthens_no_queue(s, tmp_path, tracer):
    s.queue(8).queue(8, dev=ZRAM)
    for _ in range(3):
        s.after(SECOND).queue(8).serve(8).queue(8, dev=ZRAM)
        s.after(50).block("bio_complete", ZRAM, 8, 8, "W")
    found = disks(s.save(tracer, tmp_path), "requests", "queue_ns", "service_ns")
    assert found == {"8:0": (3, 30, 300), "252:0": (3, None, 150)}


def test_a_stall_is_not_taken_for_a_missed_completion(s, tmp_path, tracer):
    s.queue(8).issue(8).after(5 * SECOND, cpu=0).switch(s.other).queue(8).issue(8)
    trace = s.complete(8).complete(8).save(tracer, tmp_path)
    assert service_times(trace) == [100, 5 * SECOND + 220]
    assert anomalies(trace) == {}


def test_a_request_that_is_given_up_leaves_the_depth(s, tmp_path, tracer):
    trace = s.issue(8).after(600 * SECOND).serve(16).serve(24).save(tracer, tmp_path)
    assert disks(trace, "max_depth") == {"8:0": (1,)}


def test_only_a_completion_that_the_start_does_not_explain_is_noted(s, tmp_path, tracer):
    s.serve(8).complete(16)
    for name, expected in ("edge", {}), ("later", {"requests_without_issue": 1}):
        (tmp_path / name).mkdir()
        assert anomalies(s.save(tracer, tmp_path / name)) == expected
        s.queue(24).complete(24)


@pytest.mark.parametrize("is_buffered", [False, True])
def test_a_loop_device_counts_once(s, tmp_path, tracer, is_buffered):
    hand_to_worker(s.queue(8, dev=LOOP).issue(8, dev=LOOP))
    if is_buffered:
        s.complete(8, dev=LOOP).queue(900).serve(900)
    else:
        s.queue(900).serve(900).complete(8, dev=LOOP)
    trace = s.save(tracer, tmp_path)
    assert written_everywhere(trace, tmp_path) == {4096}
    found = disks(trace, "layer", "written_bytes", "queue_ns")
    assert found == {"7:0": ("virtual", 4096, 10), "8:0": ("disk", 4096, 10)}
    assert rows_by("device", "boot_disks", "boot", trace)["7:0"]["kind"] == "virtual"


def test_a_zfs_volume_counts_once_though_it_writes_later(s, tmp_path, tracer):
    s.queue(8, dev=ZVOL).after(10).block("bio_complete", ZVOL, 8, 8, "W")
    hand_to_worker(s, "z_wr_iss").queue(900).serve(900)
    trace = s.save(tracer, tmp_path)
    assert written_everywhere(trace, tmp_path) == {4096}
    assert disks(trace, "written_bytes") == {"230:16": (4096,), "8:0": (4096,)}


def test_a_volume_without_remaps_counts_once_and_memory_counts_too(s, tmp_path, tracer):
    s.queue(8, dev=DM).queue(900).issue(900).queue(8, 16, dev=ZRAM)
    s.after(5).block("bio_complete", ZRAM, 8, 16, "W").complete(900)
    trace = s.after(5).block("bio_complete", DM, 8, 8, "W").save(tracer, tmp_path)
    assert written_everywhere(trace, tmp_path) == {4096 + 8192}
    assert disks(trace, "written_bytes")["253:0"] == (4096,)


@pytest.mark.parametrize("rwbs", ["R", "W"])
def test_a_loop_device_counts_where_nothing_shows_below(s, tmp_path, tracer, rwbs):
    for sector in 8, 16, 24:
        s.queue(sector, 8, rwbs, LOOP).serve(sector, 8, rwbs, LOOP)
        if sector == 8:
            s.after(10, cpu=0).switch(s.other).queue(800, 64, rwbs).serve(800, 64, rwbs)
            hand_to_worker(s).queue(900, 8, rwbs).serve(900, 8, rwbs)
    assert total(s.save(tracer, tmp_path), "bytes") == (3 * 8 + 64) * 512


def test_a_write_from_before_is_not_a_loop_devices(s, tmp_path, tracer):
    hand_to_worker(s).queue(900).serve(900).queue(8, dev=LOOP).serve(8, dev=LOOP)
    assert written_everywhere(s.save(tracer, tmp_path), tmp_path) == {8192}


@pytest.mark.parametrize(
    "comm, written", [("postgres", 8192), ("dmcrypt_write/2", 4096), ("md0_raid1", 4096)]
)
def test_only_a_helper_passes_on_anothers_bio(s, tmp_path, tracer, comm, written):
    hand_to_worker(s.queue(8, dev=DM), comm).queue(900).serve(900)
    trace = s.after(5).block("bio_complete", DM, 8, 8, "W").save(tracer, tmp_path)
    assert written_everywhere(trace, tmp_path) == {written}


def test_a_bio_that_its_submitter_ends_went_nowhere_else(s, tmp_path, tracer):
    hand_to_worker(s.queue(8, dev=ZRAM)).queue(900).serve(900).after(5, cpu=0).switch(s.app)
    trace = s.after(5).block("bio_complete", ZRAM, 8, 8, "W").save(tracer, tmp_path)
    assert written_everywhere(trace, tmp_path) == {8192}


def test_memory_by_name_counts_however_slow_it_is(s, tmp_path):
    s.dump_disk(ZRAM, "zram0").queue(8, dev=ZRAM).queue(900).serve(900)
    trace = s.after(5).block("bio_complete", ZRAM, 8, 8, "W").save("lttng", tmp_path)
    assert written_everywhere(trace, tmp_path) == {8192}


@pytest.mark.parametrize("has_remap", [True, False])
def test_multipath_counts_once(s, tmp_path, has_remap):
    s.dump_disk(SDB, "sdb")
    if not has_remap:
        s.dump_disk(DM, "dm-0")
    s.queue(8, dev=DM).issue(8, dev=DM)
    if has_remap:
        s.remap(DM, 8, SDA, 8, event="rq_remap")
    trace = s.serve(8).complete(8, dev=DM).save("lttng", tmp_path)
    assert written_everywhere(trace, tmp_path) == {4096}


@pytest.mark.parametrize("is_remapped", [False, True])
def test_bio_events_alone_tell_of_a_volume(s, tmp_path, tracer, is_remapped):
    s.queue(8, dev=DM)
    if is_remapped:
        s.remap(DM, 8, SDA, 108).queue(108)
    trace = s.at(5010).block("bio_complete", DM, 8, 8, "W").save(tracer, tmp_path)
    assert written_everywhere(trace, tmp_path) == {4096}
    assert times(trace) == [("write", 4000)]
    assert "not_recorded" in warning_codes("io", trace)


def test_bio_events_alone_do_not_tell_of_a_disk(s, tmp_path, tracer):
    s.queue(8).queue(8, dev=DM).after(10).block("bio_complete", DM, 8, 8, "W")
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "written_bytes") == {"253:0": (4096,), "8:0": (None,)}
    assert total(trace) is None
    assert rows("boot_totals", "boot", trace)[0]["written_bytes"] is None


def test_a_bio_from_before_the_trace_counts_without_a_time(s, tmp_path, tracer):
    s.block("bio_complete", DM, 8, 8, "W").block("bio_complete", DM, 16, 8, "W", error=-EIO)
    found = disks(s.save(tracer, tmp_path), "requests", "errors", "written_bytes", "service_max_ns")
    assert found == {"253:0": (2, 1, 4096, None)}


@pytest.mark.parametrize("sector", [2**32 + 1000, 2**32 - 8, 2**40])
def test_a_split_beyond_two_tebibytes(s, tmp_path, tracer, sector):
    s.queue(sector, 24).block("split", SDA, sector, 24, "W", new_sector=(sector + 16) % 2**32)
    trace = s.serve(sector + 16, 8).serve(sector, 16).save(tracer, tmp_path)
    assert submitters(trace) == {"app": 24 * 512}


@pytest.mark.parametrize("tracer, rwbs", [("perf", "ZAS"), ("perf", "NS"), ("lttng", "NS")])
def test_an_append_completes_where_it_came_to_rest(s, tmp_path, tracer, rwbs):
    for zone in 3 * ZONE, 4 * ZONE, 3 * ZONE:
        s.queue(zone, rwbs=rwbs).issue(zone, rwbs=rwbs)
    for sector in 4 * ZONE + 70000, 3 * ZONE, 3 * ZONE + 8:
        s.complete(sector, rwbs=rwbs, after_ns=1000)
    trace = s.save(tracer, tmp_path)
    assert [row for row in times(trace) if row[0] != "queue"] == [
        ("write", 1020),
        ("write", 2040),
        ("write", 3000),
    ]
    assert submitters(trace, "written_bytes") == {"app": 3 * 4096}


@pytest.mark.parametrize("rwbs", ["ZAS", "NS"])
def test_an_append_that_the_kernel_turns_into_a_write(s, tmp_path, rwbs):
    trace = s.queue(ZONE, rwbs=rwbs).serve(ZONE + 64, rwbs="WS").save("perf", tmp_path)
    assert submitters(trace, "written_bytes") == {"app": 4096}


def test_each_operation_on_zones(s, tmp_path):
    for rwbs in "ZR", "ZRA", "ZRS", "ZF", "ZFS", "ZO", "ZC":
        s.serve(ZONE, 0, rwbs)
    for bit, rwbs in enumerate(["ZA", "FZAFS", "WSU", "WZ", "N"]):
        s.serve(1000 + bit, 2**bit, rwbs)
    found = disks(s.save("perf", tmp_path), "requests", "flushes", "read_bytes", "written_bytes")
    assert found == {"8:0": (12, 0, 0, 7 * 512)}


def test_lttng_histograms_of_io_can_share_their_bins(s, tmp_path):
    s.issue(8).complete(8, after_ns=1000).issue(8, dev=SDB).complete(8, dev=SDB, after_ns=5000)
    trace = s.save("lttng", tmp_path)
    arguments = "--no-intersection", "--freq-resolution", 2, trace
    assert cells("iolatencyfreq", "freq", "--freq-uniform", *arguments) == [
        [1000, 3000, 1],
        [3000, 5000, 0],
        [1000, 3000, 0],
        [3000, 5000, 1],
    ]
    assert cells("iolatencyfreq", None, "--freq-series", *arguments) == [
        [1000, 3000, 1, 0],
        [3000, 5000, 0, 1],
    ]


def test_a_failed_request_moves_no_bytes_anywhere(s, tmp_path, tracer):
    s.queue(8).serve(8).queue(16).issue(16).complete(16, error=-EIO)
    assert written_everywhere(s.save(tracer, tmp_path), tmp_path) == {4096}


def test_a_volumes_bios_are_exported(s, tmp_path, tracer):
    trace = s.queue(8, dev=DM).after(70).block("bio_complete", DM, 8, 8, "W").save(tracer, tmp_path)
    [result] = report("sql", "SELECT bytes, end_ns - begin_ns AS ns FROM requests", trace)[
        "tables"
    ].values()
    assert result["rows"] == [{"bytes": 4096, "ns": 70}]


def test_a_missed_flush_close_before_another_delays_no_later_one(s, tmp_path, tracer):
    s.after(10, cpu=0).block("rq_issue", SDA, 0, 0, "FF").serve(0, 0, "FF")
    for _ in range(3):
        s.after(MS, cpu=0).block("rq_issue", SDA, 0, 0, "FF").complete(0, 0, "FF")
    trace = s.save(tracer, tmp_path)
    assert service_times(trace)[1:] == [100] * 3
    assert anomalies(trace) == {"block_io_without_end": 1}


def test_a_bio_that_is_given_up_may_be_the_first_to_name_its_device(s, tmp_path, tracer):
    s.remap(DM, 8, SDB, 2056).after(121 * SECOND).queue(8).serve(8)
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "requests")["8:0"] == (1,)
    assert anomalies(trace) == {"block_io_without_end": 2}
