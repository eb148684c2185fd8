"""LTTng sessions as they are found: rotated, as snapshots, lossy, damaged, or still running."""

import resource
import shutil
import struct

import pytest

from support.ctf_types import Integer, Struct
from support.ctf_writer import Trace
from support.inputs import event_counts, refusal, warnings
from support.run import events, report, rows_by, run
from support.scenario import IDLE, Scenario

MS = 10**6
ENV = {"domain": "kernel", "tracer_name": "lttng-modules", "tracer_major": 2, "tracer_minor": 13}
# A packet's header and context; then each event, with its "plain" header.
OPENING_BYTES, EVENT_BYTES = 84, 20
PACKET_SIZE_AT = 56


class Ticks:
    """A trace of one kind of event, whose field repeats its time."""

    def __init__(self, cpus=1, **options):
        self.trace = Trace(**{"env": ENV} | options)
        channel = self.trace.stream_class("plain")
        self.tick = channel.event_class("tick", Struct({"n": Integer(64)}))
        self.streams = [channel.stream(cpu) for cpu in range(cpus)]

    def packets(self, cpu, *packets, first_number=0):
        stream = self.streams[cpu]
        stream.packets[-1].number += first_number
        for index, times in enumerate(packets):
            if index:
                stream.next_packet()
            for time_ns in times:
                stream.add(self.tick, time_ns, {"n": time_ns})
        return self

    def save(self, folder):
        return self.trace.save(folder)


def times(*arguments):
    return [event["time_ns"] for event in events(*arguments)]


def overwrite(path, at, junk):
    data = path.read_bytes()
    path.write_bytes(data[:at] + junk + data[at + len(junk) :])


def test_rotated_chunks_are_one_trace(tmp_path):
    # The names sort the other way round than the times.
    Ticks().packets(0, [10, 20], [30]).save(tmp_path / "archives/b/kernel")
    Ticks().packets(0, [40], [50], first_number=2).save(tmp_path / "archives/a/kernel")
    assert times(tmp_path) == [10, 20, 30, 40, 50]
    assert not warnings(tmp_path)


def test_missing_chunk_is_a_loss(tmp_path):
    Ticks().packets(0, [10, 20]).save(tmp_path / "0")
    Ticks().packets(0, [40], first_number=2).save(tmp_path / "2")
    assert times(tmp_path) == [10, 20, 40]
    assert "lost_events" in warnings(tmp_path)


def test_successive_snapshots_repeat_no_event(tmp_path):
    Ticks().packets(0, [10, 20], [30, 40]).save(tmp_path / "snapshot-0")
    Ticks().packets(0, [30, 40], [50], first_number=1).save(tmp_path / "snapshot-1")
    assert times(tmp_path) == [10, 20, 30, 40, 50]


def test_snapshot_counts_from_where_all_cpus_are_covered(tmp_path):
    ticks = Ticks(cpus=3).packets(0, [10, 900], first_number=4).packets(1, [300], first_number=9)
    # This one never wrapped: it was quiet until then.
    found = report("cpu", ticks.packets(2, [700]).save(tmp_path), status=None)
    assert found["trace"]["begin_ns"] == 300
    assert "overwritten_events" in [warning["code"] for warning in found["warnings"]]


@pytest.mark.parametrize(
    ("long_bits", "readings", "total"),
    [(64, [0, 10, 7, 12], 12), (32, [0, 2**31 - 1, 2**32 - 2, 3], 2**32 + 3)],
    ids=["goes-backwards", "wraps"],
)
def test_counter_of_discarded_events(long_bits, readings, total, tmp_path):
    ticks = Ticks(long_bits=long_bits).packets(0, [10], [20], [30], [40])
    for packet, reading in zip(ticks.streams[0].packets, readings, strict=True):
        packet.discarded = reading
    assert report("info", ticks.save(tmp_path))["trace"]["lost_events"] == total
    run("info", "--strict", tmp_path, status=3)


@pytest.mark.parametrize(
    ("at", "junk", "kept"),
    [
        (0, b"junk", []),
        (PACKET_SIZE_AT, struct.pack("<Q", 9), []),
        (PACKET_SIZE_AT, struct.pack("<Q", 1 << 60), [30, 40]),
        (OPENING_BYTES + EVENT_BYTES, b"\x63", [30]),
        (OPENING_BYTES + EVENT_BYTES + 11, b"\x7f", [30]),
    ],
    ids=["magic", "small-size", "huge-size", "event-id", "event-time"],
)
def test_reading_resumes_after_a_damaged_packet(at, junk, kept, tmp_path):
    Ticks().packets(0, [10, 20], [30, 40], [50, 60]).save(tmp_path)
    overwrite(tmp_path / "channel0_0", OPENING_BYTES + 2 * EVENT_BYTES + at, junk)
    assert times(tmp_path) == [10, 20, *kept, 50, 60]
    assert f"{tmp_path}/channel0_0: byte " in warnings(tmp_path)["damaged_trace"]
    run("info", "--strict", tmp_path, status=3)


def test_every_cut_gives_the_events_before_it(tmp_path):
    stream = Ticks().packets(0, [10, 20], [30, 40]).save(tmp_path) / "channel0_0"
    whole, packet_bytes = stream.read_bytes(), OPENING_BYTES + 2 * EVENT_BYTES
    ends = [p * packet_bytes + OPENING_BYTES + n * EVENT_BYTES for p in (0, 1) for n in (1, 2)]
    for size in range(ends[0], len(whole), 7):
        stream.write_bytes(whole[:size])
        assert times(tmp_path) == [10, 20, 30, 40][: sum(end <= size for end in ends)]
        assert ("cut_trace" in warnings(tmp_path)) == (size != packet_bytes)


def test_no_run_is_stretched_past_a_cut(tmp_path):
    s = Scenario(cpus=2)
    for cpu in (0, 1):
        task = s.task(100 + cpu, "task")
        s.at(1000, cpu).switch(task).at(1600).switch(IDLE, "S")
        s.at(2000).switch(task).at(9000).switch(IDLE, "S")
    stream = s.save_lttng(tmp_path) / "channel0_1"
    stream.write_bytes(stream.read_bytes()[:-5])
    threads = rows_by("tid", "cpu_threads", "cpu", tmp_path)
    assert (threads[100]["cpu_ns"], threads[101]["cpu_ns"]) == (7600, 600)


def fill_buffers(ticks, cpu, *starts_ms):
    """Packets of 4 KiB that were closed because the next event did not fit."""
    ticks.packets(cpu, *(range(start * MS, start * MS + 200) for start in starts_ms))
    for packet in ticks.streams[cpu].packets:
        packet.padding_bytes = 4096 - OPENING_BYTES - 200 * EVENT_BYTES


def test_running_session_has_streams_that_end_early(tmp_path):
    ticks = Ticks(cpus=2)
    fill_buffers(ticks, 0, 1, 500, 1000)
    fill_buffers(ticks, 1, 1, 400)
    assert event_counts(ticks.save(tmp_path)) == {"tick": 1000}
    message = warnings(tmp_path)["cut_trace"]
    assert "channel0_1" in message
    assert "channel0_0" not in message


def test_stopped_session_may_end_with_full_packets(tmp_path):
    ticks = Ticks(cpus=2)
    fill_buffers(ticks, 0, 1, 1000)
    fill_buffers(ticks, 1, 1, 1001)
    assert not warnings(ticks.save(tmp_path))


def test_running_session_has_empty_streams(tmp_path):
    Ticks(env=ENV | {"trace_name": "s"}).packets(0, [10]).save(tmp_path)
    (tmp_path / "channel0_1").touch()
    assert "still being written" in warnings(tmp_path)["cut_trace"]


@pytest.mark.parametrize("packet_bytes", [None, 256])
def test_declaration_that_is_still_being_written(packet_bytes, tmp_path):
    ticks = Ticks(metadata_packet_bytes=packet_bytes).packets(0, [10, 20])
    ticks.trace.stream_classes[0].event_class("later", Struct({"last_field": Integer(8)}))
    metadata = ticks.save(tmp_path) / "metadata"
    metadata.write_bytes(metadata.read_bytes().rstrip(b"\0")[:-12])
    assert times(tmp_path) == [10, 20]
    assert "metadata" in warnings(tmp_path)["cut_trace"]


def test_syntax_error_names_its_line(tmp_path):
    metadata = Ticks().packets(0, [10]).save(tmp_path) / "metadata"
    text = metadata.read_text()
    metadata.write_text(text + "event { name = ; };\n")
    assert f"{metadata}: line {text.count(chr(10)) + 1}: " in refusal(tmp_path)


def test_foreign_file_among_the_streams(tmp_path):
    Ticks().packets(0, [10]).save(tmp_path)
    shutil.copy(__file__, tmp_path / "notes")
    assert times(tmp_path) == [10]
    assert "notes: ignored" in warnings(tmp_path)["damaged_trace"]


@pytest.mark.threads
def test_more_streams_than_open_files(tmp_path):
    cpus = 1024
    ticks = Ticks(cpus)
    for cpu in range(cpus):
        ticks.packets(cpu, [1 + cpu], [1 + cpus + cpu])

    def limit_open_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    done = run("info", "--jobs", 4, "--strict", ticks.save(tmp_path), preexec_fn=limit_open_files)
    assert not done.stderr
    assert times(tmp_path) == list(range(1, 2 * cpus + 1))
