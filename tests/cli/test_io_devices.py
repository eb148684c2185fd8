"""`kblame io`: block requests through their layers, and packets."""

import pytest

from support.disks import (
    DM,
    EIO,
    MD,
    PARTITION_START,
    SDA,
    SDA1,
    SDB,
    ZRAM,
    Disks,
    disks,
    log,
    submitters,
    times,
)
from support.run import report, rows, rows_by, run, warning_codes
from support.scenario import Scenario


@pytest.fixture
def s():
    return Disks()


def test_bytes_go_to_the_submitter_and_times_are_split(s, tmp_path, tracer):
    s.queue(64, rwbs="RA").issue(64, rwbs="RA", after_ns=30).complete(64, rwbs="RA", after_ns=500)
    trace = s.save(tracer, tmp_path)
    assert submitters(trace, "read_bytes") == {"app": 4096}
    assert disks(trace, "requests", "queue_ns", "service_ns") == {"8:0": (1, 30, 500)}
    assert times(trace) == [("queue", 30), ("read", 500)]


def test_requests_to_one_sector_complete_in_order(s, tmp_path, tracer):
    s.issue(8).issue(8).issue(8, rwbs="R").complete(8, rwbs="R").complete(8).complete(8)
    trace = s.save(tracer, tmp_path)
    assert times(trace) == [("read", 100), ("write", 220), ("write", 310)]
    assert disks(trace, "max_depth", "mean_depth", "queue_ns") == {"8:0": (3, 2, None)}


def test_a_request_ends_with_its_last_part(s, tmp_path, tracer):
    s.queue(100, 24).issue(100, 24).complete(100, 8).complete(108, 16)
    found = disks(s.save(tracer, tmp_path), "requests", "written_bytes", "service_ns")
    assert found == {"8:0": (1, 24 * 512, 200)}


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_requeued_request_counts_once(s, tmp_path, tracer, is_recorded):
    s.queue(8).issue(8)
    if is_recorded:
        s.block("rq_requeue", SDA, 8, 8, "W")
    s.issue(8, after_ns=1000).complete(8).queue(8).serve(8)
    found = disks(s.save(tracer, tmp_path), "requests", "service_ns", "queue_ns", "requeues")
    assert found == {"8:0": (2, 200, 1020, 1 if is_recorded else None)}


def test_a_write_with_flushes(s, tmp_path, tracer):
    s.queue(8, rwbs="FWFS")
    s.issue(0, 0, "FF").complete(2**64 - 1, 0, "FF", after_ns=700).serve(8, rwbs="WS")
    s.issue(0, 0, "FF").complete(2**64 - 1, 0, "FF", after_ns=300).complete(8, 0, "WS")
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "requests", "flushes", "read_bytes", "bytes") == {"8:0": (3, 2, 0, 4096)}
    assert submitters(trace, "flushes") == {"app": 2}
    assert [ns for kind, ns in times(trace) if kind == "flush"] == [700, 300]


def test_an_old_kernels_flush_has_no_completion_of_its_own(s, tmp_path, tracer):
    for sector in 8, 16:
        s.issue(2**64 - 1, 0, "FWS").serve(sector, rwbs="WS")
        s.issue(2**64 - 1, 0, "FWS").complete(sector, 0, "WS", after_ns=300).after(10**6)
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "flushes", "writes") == {"8:0": (4, 2)}
    assert [ns for kind, ns in times(trace) if kind == "flush"] == [300, 300]


def test_operations_are_told_apart(s, tmp_path, tracer):
    for bit, rwbs in enumerate(["R", "RAM", "WS", "FWFS", "D", "DE", "N"]):
        s.serve(1000 * bit, 2**bit, rwbs)
    s.issue(8).complete(8, error=-EIO)
    trace = s.save(tracer, tmp_path)
    found = disks(trace, "requests", "errors", "read_bytes", "written_bytes", "discarded_bytes")
    assert found == {"8:0": (8, 1, 3 * 512, 12 * 512, 48 * 512)}
    assert log(trace)[-1]["errno"] == "EIO"


@pytest.mark.parametrize("left_out", [(), ("block_bio_*merge", "block_rq_merge")])
def test_a_merged_request_is_shared_by_its_submitters(s, tmp_path, tracer, left_out):
    s.without(*left_out).queue(16).queue(24).block("bio_backmerge", SDA, 24, 8, "W")
    s.switch(s.other).queue(12, 4).block("bio_frontmerge", SDA, 12, 4, "W")
    s.queue(32, 2).block("rq_merge", SDA, 32, 2, "W").serve(12, 22)
    s.after(10, cpu=0).switch(s.app).queue(12, 4).serve(12, 4)
    trace = s.save(tracer, tmp_path)
    assert submitters(trace) == {"app": 20 * 512, "other": 6 * 512}
    assert disks(trace, "requests", "bios", "merges") == {"8:0": (2, 5, None if left_out else 3)}


@pytest.mark.parametrize("form", ["unrecorded", "recorded", "queued again"])
def test_a_split_bio_keeps_its_submitter(s, tmp_path, tracer, form):
    s.queue(0, 24)
    if form != "unrecorded":
        s.block("split", SDA, 0, 24, "W", new_sector=16)
    if form == "queued again":
        s.queue(16, 8)
    s.serve(0, 16).serve(16, 8).at(9000, cpu=0).switch(s.other).queue(16).serve(16)
    trace = s.save(tracer, tmp_path)
    assert submitters(trace) == {"app": 24 * 512, "other": 4096}
    assert disks(trace, "requests", "bios") == {"8:0": (3, 2)}


@pytest.mark.parametrize("left_out", [(), ("block_bio_complete", "block_bio_queue")])
@pytest.mark.parametrize("named", [SDA, SDA1], ids=["since 5.11", "before"])
def test_each_layer_is_reported(s, tmp_path, tracer, named, left_out):
    s.without(*left_out)
    for sector in 40, 48:
        s.queue(sector, dev=DM).remap(DM, sector, named, sector + 100)
        s.remap(SDA1, sector + 100, SDA, sector + 100 + PARTITION_START)
        s.queue(sector + 100 + PARTITION_START)
    s.serve(140 + PARTITION_START, 16)
    s.block("bio_complete", DM, 40, 8, "W").block("bio_complete", DM, 48, 8, "W")
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "layer", "on_device", "requests", "written_bytes") == {
        "253:0": ("volume", "8:1", 2, 8192),
        "8:1": ("partition", "8:0", 2, 8192),
        "8:0": ("disk", None, 1, 8192),
    }
    assert submitters(trace) == {"app": 8192}
    assert rows("disk_totals", "io", trace)[0]["written_bytes"] == 8192


def test_a_partitions_sector_is_not_taken_for_the_disks(s, tmp_path, tracer):
    for sector in 0, PARTITION_START:
        s.remap(SDA1, sector, SDA, sector + PARTITION_START)
    s.serve(PARTITION_START).serve(2 * PARTITION_START)
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "written_bytes") == {"8:0": (8192,), "8:1": (8192,)}
    assert submitters(trace) == {"app": 8192}


def test_a_mirror_counts_once_and_ends_with_its_slower_disk(s, tmp_path, tracer):
    s.queue(8, dev=MD).remap(MD, 8, SDA, 108).queue(108).remap(MD, 8, SDB, 108).queue(108, dev=SDB)
    s.serve(108).serve(108, dev=SDB)
    assert disks(s.save(tracer, tmp_path), "written_bytes", "service_ns") == {
        "9:0": (4096, 260),
        "8:0": (4096, 100),
        "8:16": (4096, 100),
    }


def test_a_stripe_is_one_request_of_its_volume(s, tmp_path, tracer):
    s.queue(0, 16, dev=DM).remap(DM, 0, SDA, 100).queue(100)
    s.remap(DM, 8, SDB, 100).queue(100, dev=SDB).serve(100, dev=SDB).serve(100)
    found = disks(s.save(tracer, tmp_path), "requests", "written_bytes")
    assert found == {"253:0": (1, 8192), "8:0": (1, 4096), "8:16": (1, 4096)}


def test_multipath_is_charged_once(s, tmp_path, tracer):
    s.queue(8, dev=DM).issue(8, dev=DM).at(2000, cpu=0).switch(s.other)
    s.remap(DM, 8, SDA, 8, event="rq_remap").serve(8).complete(8, dev=DM)
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "written_bytes", "on_device") == {
        "253:0": (4096, "8:0"),
        "8:0": (4096, None),
    }
    assert submitters(trace) == {"app": 4096}


@pytest.mark.parametrize("completes", [True, False])
def test_a_device_without_requests(s, tmp_path, tracer, completes):
    s.queue(8).serve(8).queue(8, dev=ZRAM)
    if completes:
        s.after(50).block("bio_complete", ZRAM, 8, 8, "W")
    trace = s.save(tracer, tmp_path)
    found = disks(trace, "written_bytes", "service_ns", "bios")["252:0"]
    assert found == ((4096, 50, 1) if completes else (None, None, 1))
    assert ("unfollowed_device" in warning_codes("io", trace)) != completes


def test_a_bio_that_went_nowhere_captures_no_later_request(s, tmp_path, tracer):
    s.remap(SDA1, 0, SDA, PARTITION_START).queue(PARTITION_START)
    s.after(600 * 10**9, cpu=0).switch(s.other).queue(PARTITION_START).serve(PARTITION_START)
    trace = s.save(tracer, tmp_path)
    assert submitters(trace) == {"other": 4096}
    assert disks(trace, "queue_ns") == {"8:0": (10,)}
    assert report("io", trace)["trace"]["anomalies"]["block_io_without_end"] >= 1


def test_no_time_spans_lost_events(s, tmp_path, tracer):
    s.queue(8).issue(8).queue(16).issue(16).at(5000).lost(3).at(6000).switch(None)
    s.at(7000).complete(8).queue(16).serve(16).complete(24)
    trace = s.save(tracer, tmp_path)
    assert disks(trace, "requests", "service_ns", "max_depth") == {"8:0": (3, 100, 1)}
    assert submitters(trace) == {"app": 8192, "[unknown]": 4096}


def test_without_bios_the_issuer_is_charged_and_it_says_so(s, tmp_path, tracer):
    s.serve(8).at(5000, cpu=0).block("rq_insert", SDA, 16, 8, "W").serve(16)
    trace = s.save(tracer, tmp_path)
    assert submitters(trace) == {"kworker/1:1H": 4096, "app": 4096}
    assert "no block_bio_queue events" in run("io", trace).stderr


def test_block_events_alone_name_their_task(s, tmp_path):
    s.without("sched_switch").dump_disk(SDA, "sda").queue(8).serve(8)
    [row] = rows("disk_threads", "io", s.save("lttng", tmp_path))
    assert (row["tid"], row["comm"], row["device"]) == (100, "app", "sda")


def test_an_issue_without_a_tid_and_an_old_read(tmp_path):
    s = Scenario(release="3.6.0")
    extent = {"dev": SDA, "sector": 8, "nr_sector": 8, "rwbs": 0}
    s.at(1000).event("block_rq_issue", **extent).at(1500).event("block_rq_complete", **extent)
    trace = s.save("lttng", tmp_path)
    assert disks(trace, "read_bytes", "service_ns") == {"8:0": (4096, 500)}
    assert submitters(trace) == {"[unknown]": 4096}


def test_packets_in_both_directions_less_those_refused(s, tmp_path, tracer):
    s.net_send("eth0", 1000, rc=16).net_send("eth0", 1000).net_send("lo", 10)
    s.softirq_entry("NET_RX").net_receive("eth0", 60).net_receive("eth0", 40)
    trace = s.softirq_exit("NET_RX").save(tracer, tmp_path)
    columns = ["sent_bytes", "sent_packets", "refused_packets", "received_bytes"]
    found = rows_by("name", "interfaces", "io", trace)
    assert [found["eth0"][column] for column in columns] == [1000, 1, 1, 100]
    assert [found["lo"][column] for column in columns] == [10, 1, 0, 0]
    own = rows_by("name", "interfaces", "io", "--tid", 100, trace)["eth0"]
    assert (own["sent_bytes"], own["received_bytes"]) == (1000, 0)


def test_what_was_not_recorded_is_unknown(s, tmp_path, tracer):
    trace = s.net_send("eth0", 10).save(tracer, tmp_path)
    found = report("io", trace)
    assert found["tables"]["interfaces"]["rows"][0]["received_bytes"] is None
    assert found["tables"]["io_totals"]["rows"][0]["read_bytes"] is None
    assert found["tables"]["disk_totals"]["rows"][0]["requests"] is None
    assert [warning["code"] for warning in found["warnings"]] == ["not_recorded"] * 3
