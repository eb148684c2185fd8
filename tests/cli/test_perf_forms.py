"""One recording reads the same in every form of perf.data, and as far as it goes if damaged."""

import struct

import pytest

from support import peers, perf_forms
from support.inputs import event_counts, refusal, warnings, written
from support.perf_forms import Recording, kind_of, record, time_of
from support.perf_writer import RECORD_SAMPLE, PerfData, feature_string
from support.run import FIXTURES, events, report, rows, rows_by, run
from support.scenario import IDLE, Scenario

MIXED = FIXTURES / "perf-mixed.data"
FLAG_CONTEXT_SWITCH, FLAG_WRITE_BACKWARD = 26, 27
RECORD_LOST_SAMPLES, RECORD_SWITCH_CPU_WIDE, RECORD_THREAD_MAP = 13, 15, 73
SWITCH_OUT, PREEMPTED = 1 << 13, 1 << 14
SAVERS = {
    "pipe": lambda r, path: written(path, r.pipe_bytes()),
    "zstd": lambda r, path: written(path, r.compress().file_bytes()),
    "zstd-pipe": lambda r, path: written(path, r.compress().pipe_bytes()),
    "no-rounds": lambda r, path: written(path, r.drop_rounds().file_bytes()),
    "directory": lambda r, path: r.save_directory(path, files=4),
    "shared-files": lambda r, path: r.save_directory(path, files=2),
    "zstd-directory": lambda r, path: r.save_directory(path, files=2, compress=True),
    "zstd2": lambda r, path: written(path, r.compress(perf_forms.RECORD_COMPRESSED2).file_bytes()),
    "simpleperf": lambda r, path: written(path, r.simpleperf_bytes()),
}


def in_order(found):
    return sorted(found, key=lambda event: (event["time_ns"], event["cpu"]))


def ticker(cpus=2, **options):
    data = PerfData(cpus, **options)
    point = data.tracepoint("test:tick", "long n")
    return data, lambda time_ns, cpu: data.sample(point, time_ns, cpu, 7, 7, {"n": time_ns})


@pytest.fixture(scope="module")
def original():
    return in_order(events(MIXED))


@pytest.mark.threads
@pytest.mark.parametrize("form", SAVERS)
def test_every_form_holds_the_same_events(form, original, tmp_path):
    path = SAVERS[form](Recording(MIXED), tmp_path / "perf.data")
    found = events("--jobs", 3, path)
    assert [event["time_ns"] for event in found] == [event["time_ns"] for event in original]
    assert in_order(found) == original
    assert report("cpu", path)["tables"] == report("cpu", MIXED)["tables"]
    assert warnings(path) == warnings(MIXED)


@pytest.mark.parametrize("form", ["pipe", "zstd", "directory"])
def test_perf_reads_the_forms_that_the_tests_write(form, tmp_path):
    path = SAVERS[form](Recording(MIXED), tmp_path / "perf.data")
    assert in_order(peers.perf_script_events(path)) == in_order(peers.perf_script_events(MIXED))


def test_pipe_on_standard_input(tmp_path):
    data = Recording(MIXED).pipe_bytes().decode(errors="surrogateescape")
    assert event_counts("-", input=data, env={"TMPDIR": str(tmp_path)}) == event_counts(MIXED)
    assert not list(tmp_path.iterdir())


def test_big_endian(tmp_path):
    data = PerfData(2, arch="s390x")
    point = data.tracepoint("test:mix", "short a; long b; char c[16]; __data_loc char[] d")
    data.comm(0, 0, 7, 8, "worker")
    data.sample(point, 2000, 1, 7, 8, {"a": -2, "b": 1 << 40, "c": "fixed", "d": "dynamic"})
    data.lost(3000, 1, 7, 8, 5)
    data.sample(point, 1000, 0, 7, 9, {"a": 258, "b": -3, "c": "", "d": ""})
    data.finish_round()
    little = tmp_path / "little.data"
    big = written(tmp_path / "big.data", perf_forms.big_endian_bytes(data, little))
    assert peers.perf_script_events(big) == peers.perf_script_events(little)
    assert events(big) == events(little)
    assert events(big)[1]["fields"] == {"a": -2, "b": 1 << 40, "c": "fixed", "d": "dynamic"}
    assert report("info", big)["trace"]["lost_events"] == 5


@pytest.mark.threads
def test_order_without_rounds_over_many_chunks(tmp_path):
    data, tick = ticker()
    for start in range(1000, 41000, 10000):
        for cpu in (0, 1):
            for time_ns in range(start + cpu, start + 10000, 2):
                tick(time_ns, cpu)
    path = data.save(tmp_path / "perf.data")
    assert [event["time_ns"] for event in events(path)] == list(range(1000, 41000))
    assert "late_events" not in warnings(path)


@pytest.mark.parametrize("delay_ms", [9, 900])
def test_events_of_a_cpu_that_was_paused_before_it_wrote_them(delay_ms, tmp_path):
    data, tick = ticker()
    times = []
    for time_ns in range(10**9, 3 * 10**9, 50_000):
        times += [time_ns, time_ns - delay_ms * 10**6 + 1]
        tick(times[-2], 0)
        tick(times[-1], 1)
        data.finish_round()
    path = data.save(tmp_path / "perf.data")
    found = [event["time_ns"] for event in events(path)]
    assert found == sorted(times)
    assert "late_events" not in warnings(path)


def test_overwritten_buffers_are_stored_newest_first(tmp_path):
    data, tick = ticker(cpus=3)
    for cpu, times in enumerate([range(9000, 1000, -10), range(9001, 5000, -5), [8502]]):
        for time_ns in times:
            tick(time_ns, cpu)
        data.finish_round()
    recording = Recording(data.save(tmp_path / "perf.data"))
    recording.set_flag(FLAG_WRITE_BACKWARD)
    path = written(tmp_path / "perf.data", recording.file_bytes())
    # The third CPU's buffer never filled, so it does not shorten the span.
    covered = sorted(t for t in map(time_of, recording.samples) if t >= 5001)
    assert [e["time_ns"] for e in events(path) if e["time_ns"] >= 5001] == covered
    assert report("cpu", path, status=None)["trace"]["begin_ns"] == 5001


def test_closing_totals_of_a_directory_repeat_its_losses(tmp_path):
    data, tick = ticker()
    data.comm(0, 0, 7, 7, "task")
    tick(1000, 0)
    tick(1000, 1)
    data.lost(2000, 1, 7, 7, 30)
    tick(2000, 1)
    recording = Recording(data.save(tmp_path / "file.data"))
    recording.records.insert(0, record(RECORD_LOST_SAMPLES, struct.pack("<Q32x", 34)))
    folder = recording.save_directory(tmp_path / "perf.data", files=2)
    assert report("info", folder)["trace"]["lost_events"] == 34


def test_directory_with_a_file_missing(tmp_path):
    folder = Recording(MIXED).save_directory(tmp_path / "perf.data", files=4)
    (folder / "data.1").unlink()
    assert "missing" in warnings(folder)["damaged_trace"]
    assert {event["cpu"] for event in events(folder)} == {0, 2, 3}
    assert "without the files" in refusal((folder / "data").rename(tmp_path / "header"))


def test_cut_pipe_gives_the_events_before_the_cut(tmp_path):
    recording = Recording(MIXED)
    whole = recording.pipe_bytes()
    cut_at = whole.index(recording.samples[3000]) + 20
    path = written(tmp_path / "perf.data", whole[:cut_at])
    assert [e["time_ns"] for e in events(path)] == sorted(map(time_of, recording.samples[:3000]))
    assert f"byte {cut_at}" in warnings(path)["cut_trace"]
    run("info", "--strict", path, status=3)


def two_busy_cpus():
    s = Scenario(cpus=2)
    for cpu in (0, 1):
        task = s.task(100 + cpu, f"task{cpu}")
        for start in range(1000, 11000, 1000):
            s.at(start + cpu, cpu).switch(task).after(600).switch(IDLE, "S")
    return s


def test_no_run_is_stretched_over_what_a_cut_took(tmp_path):
    recording = Recording(two_busy_cpus().save_perf(tmp_path / "whole.data"))
    whole = recording.pipe_bytes()
    # CPU 0 is whole. CPU 1 is cut while its task runs for the third time.
    path = written(tmp_path / "perf.data", whole[: whole.index(recording.samples[25]) + 9])
    assert rows_by("tid", "cpu_threads", "cpu", path)[101]["cpu_ns"] == 2 * 600


@pytest.mark.parametrize(
    ("at", "junk"),
    [(0, bytes(8)), (0, b"\xde\xad\xbe\xef"), (6, b"\xf8\xff"), (8, b"\xff" * 8), (39, b"\x7f")],
    ids=["zeros", "type", "size", "id", "time"],
)
def test_damaged_record_is_skipped(at, junk, tmp_path):
    recording = Recording(two_busy_cpus().save_perf(tmp_path / "whole.data"))
    # The switch that ends the third run on CPU 0.
    victim = recording.samples[5]
    index = recording.records.index(victim)
    recording.records[index] = victim[:at] + junk + victim[at + len(junk) :]
    whole = recording.file_bytes()
    path = written(tmp_path / "perf.data", whole)
    assert event_counts(path) == {"sched_switch": 39}
    assert f"byte {whole.index(recording.records[index])}:" in warnings(path)["damaged_trace"]
    threads = rows_by("tid", "cpu_threads", "cpu", path)
    assert (threads[100]["cpu_ns"], threads[101]["cpu_ns"]) == (9 * 600, 10 * 600)


def test_damaged_compressed_data_ends_the_file(tmp_path):
    recording = Recording(MIXED).compress()
    packed = [data for data in recording.records if kind_of(data) == perf_forms.RECORD_COMPRESSED]
    victim = packed[len(packed) // 2]
    recording.records[recording.records.index(victim)] = victim[:8] + b"\xff" * (len(victim) - 8)
    path = written(tmp_path / "perf.data", recording.file_bytes())
    assert "compressed data" in warnings(path)["damaged_trace"]
    found = [event["time_ns"] for event in events(path)]
    assert len(found) > 1000
    assert found == sorted(map(time_of, Recording(MIXED).samples[: len(found)]))


def without_data_size(whole):
    return whole[:48] + bytes(8) + whole[56:]


def test_killed_recorder_leaves_times_and_tasks(original, tmp_path):
    recording = Recording(MIXED)
    whole = recording.file_bytes()
    end = whole.index(recording.records[-2]) + len(recording.records[-2])
    path = written(tmp_path / "perf.data", without_data_size(whole[:end]))
    found = warnings(path)
    assert "killed" in found["cut_trace"]
    assert "perf record -o -" in found["missing_formats"]
    assert all(name.startswith("tracepoint_") for name in event_counts(path))
    assert sorted(event_counts(path).values()) == sorted(event_counts(MIXED).values())
    assert [e["time_ns"] for e in events(path)] == [e["time_ns"] for e in original]
    told = run("cpu", path).stderr
    assert "without the missing formats no sched_switch events can be read" in told
    assert "this trace has no" not in told
    assert "Not recorded" not in run("summary", path).stdout
    told = run("info", path).stdout
    assert "Cut short    the recorder was killed" in told
    assert "kblame record" not in told
    assert {row["supported"] for row in rows("analyses", "info", path)} == {"unknown"}
    told = run("check", "--rule", "count(cpu_threads) == 0", path, status=3)
    assert "missing formats" in told.stdout
    assert f"{path}: {path}" not in told.stderr


def test_recorder_killed_after_writing_the_formats(original, tmp_path):
    path = written(tmp_path / "perf.data", without_data_size(MIXED.read_bytes()))
    assert in_order(events(path)) == original
    assert "all events are there" in warnings(path)["cut_trace"]


def test_file_cut_in_its_last_features(original, tmp_path):
    path = written(tmp_path / "perf.data", MIXED.read_bytes()[:-100])
    assert in_order(events(path)) == original
    assert "all events are there" in warnings(path)["cut_trace"]


@pytest.mark.parametrize("form", ["file_bytes", "pipe_bytes"])
@pytest.mark.parametrize("size", [8, 20, 200])
def test_cut_header(form, size, tmp_path):
    path = written(tmp_path / "perf.data", getattr(Recording(MIXED), form)()[:size])
    message = refusal(path)
    assert str(path) in message
    assert "cut short" in message or "the file ends" in message


def cycles_profile(tmp_path, cpus=1):
    """Has a recording's dummy event alone, under the name of a counter."""
    recording = Recording(PerfData(cpus).save(tmp_path / "perf.data"))
    names = recording.features[12].replace(feature_string("dummy:HG"), feature_string("cycles:P"))
    recording.features[12] = names
    recording.records = [record(RECORD_SAMPLE, struct.pack("<QQiiQQQ", 1, 0, 7, 7, 1000, 0, 1))]
    return recording


def test_sampling_profile_is_refused_with_advice(tmp_path):
    message = refusal(written(tmp_path / "perf.data", cycles_profile(tmp_path).file_bytes()))
    assert "sampling profile of cycles:P" in message
    assert "perf record -a -e sched:sched_switch" in message


def test_switch_records_stand_in_for_the_tracepoint(tmp_path):
    recording = cycles_profile(tmp_path)
    recording.set_flag(FLAG_CONTEXT_SWITCH)
    # A task that has been reaped leaves as -1.
    for time_ns, leaves, comes in [(1000, 0, 7), (1400, 7, 8), (2000, 8, 7), (2100, -1, 0)]:
        for misc, own, other in [(SWITCH_OUT | PREEMPTED, leaves, comes), (0, comes, leaves)]:
            body = struct.pack("<4iQQQ", other, other, own, own, time_ns, 0, 1)
            recording.records.append(record(RECORD_SWITCH_CPU_WIDE, body, misc))
    path = written(tmp_path / "perf.data", recording.file_bytes())
    assert event_counts(path) == {"cycles:P": 1, "context_switch": 4}
    threads = rows_by("tid", "cpu_threads", "cpu", path)
    assert {tid: row["cpu_ns"] for tid, row in threads.items()} == {7: 500, 8: 600}


@pytest.mark.parametrize(("tid", "is_partial"), [(-1, False), (1234, True)])
def test_recording_of_one_task_is_pointed_out(tid, is_partial, tmp_path):
    recording = Recording(two_busy_cpus().save_perf(tmp_path / "perf.data"))
    recording.records.insert(0, record(RECORD_THREAD_MAP, struct.pack("<Qq16x", 1, tid)))
    path = written(tmp_path / "perf.data", recording.file_bytes())
    assert ("partial_recording" in warnings(path)) == is_partial


@pytest.mark.parametrize("at", [16, 24, 32, 40, 48], ids=lambda at: f"byte{at}")
def test_huge_sizes_in_the_header(at, tmp_path):
    whole = MIXED.read_bytes()
    path = written(
        tmp_path / "perf.data", whole[:at] + struct.pack("<Q", 1 << 62) + whole[at + 8 :]
    )
    done = run("info", "--strict", path, status=None)
    assert done.returncode in (1, 3)
    assert str(path) in done.stderr
