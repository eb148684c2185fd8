"""`top` on a running kernel: its figures, its limits, and its screen through tmux."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.live import LiveGuest
from support.recording import counts_by_kblame, outcome
from support.run import report, rows, run

MS = 1_000_000
BUSY = """
cd /out
mkdir /sys/fs/cgroup/batch
echo '20000 100000' >/sys/fs/cgroup/batch/cpu.max
stalls audio tick >/dev/null &
stalls rival spin 1000000 &
within batch stalls job spin 1000000 &
while :; do
    stalls reader read /dev/vda; within batch stalls brief spin 5; sleep 0.1
done >/dev/null &
"""
SAME_SECONDS = f"""{BUSY}
kblame record --for light --no-summary -o whole.data 2>record.log &
recorder=$!
await grep -q recording record.log
kblame top --format json --duration 4s >thread.json
kblame top --format json --duration 4s --by cgroup >cgroup.json
stop record $recorder

kblame top --format json >hotplug.json 2>hotplug.log &
watcher=$!
await grep -q begin_ns hotplug.json
echo 0 >/sys/devices/system/cpu/cpu1/online; sleep 2
echo 1 >/sys/devices/system/cpu/cpu1/online
# It is recorded again only after a moment.
sleep 2; taskset 1 stalls marker spin 1
await grep -q marker hotplug.json
taskset 2 stalls returned spin 100
await grep -q returned hotplug.json
kill -INT $watcher; finish hotplug $watcher
"""
STRAIN = """
cd /out
kblame top --format json --by comm --memory 1M --interval 3s >storm.json 2>storm.log &
watcher=$!
await grep -q begin_ns storm.json
grep ctxt /proc/stat >switches
stalls storm chatter 30000 >/dev/null
cut -d' ' -f19 /proc/$watcher/stat >niceness
sleep 4; stalls after spin 100; sleep 1
grep ctxt /proc/stat >>switches
stop storm $watcher

kblame top --format jsonl --by comm --comm spawner,audio --memory 8M --interval 200ms >crowd.jsonl &
watcher=$!
stalls audio tick >/dev/null &
await grep -q audio crowd.jsonl
for round in 1 2 3 4 5 6; do
    stalls spawner spawn 7000
    grep VmHWM /proc/$watcher/status >>crowd.memory
done
sleep 2; stop crowd $watcher

calls='dd if=/dev/zero of=/dev/null bs=1 count=20000'
try heavy kblame record --no-summary -o heavy.data -- $calls
try light kblame record --for light --no-summary -o light.data -- $calls
"""
SCREEN = f"""{BUSY}
try exact kblame watch -o exact --when 'cpu_totals.busy_ns >= 0ns' --after 1h --duration 4s \
    --interval 500ms --metrics exact.prom

mkdir /dev/pts && mount -t devpts none /dev/pts
export LC_ALL=C.utf8 SHELL=/bin/sh
shows() {{ tmux capture-pane -p >$1.screen; grep -q "$2" $1.screen; }}
tmux -f /dev/null new-session -d -x 80 -y 24
tmux send-keys 'kblame top; echo status $?' Enter
await shows first 'job [0-9]* lost'
tmux send-keys / batch Enter Enter
await shows why 'was held back by cpu.max'
tmux send-keys q Escape g
await shows cgroups '^batch '
tmux send-keys Space
await shows paused PAUSED
sleep 3
tmux send-keys w
await shows saved Saved
tmux send-keys Space
await shows resumed '^kblame top.*by cgroup'
tmux send-keys q
await shows ended 'status 0'
cat /sys/kernel/tracing/kprobe_events >probes
"""


@pytest.fixture(scope="module")
def same(tmp_path_factory):
    """Two CPUs in real time, so that their rings have to be cut at the same moments."""
    guest = LiveGuest(tmp_path_factory.mktemp("guest"), "6.12", 2, instruction_shift=None)
    return guest.run(SAME_SECONDS)


@pytest.fixture(scope="module")
def strain(tmp_path_factory):
    return LiveGuest(tmp_path_factory.mktemp("guest"), instruction_shift=2).run(STRAIN)


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    guest = LiveGuest(tmp_path_factory.mktemp("guest"), instruction_shift=4)
    guest.add_program("tmux")
    terminals = [*Path("/lib/terminfo").glob("[st]/[st][cm]*")]
    for path in *terminals, Path("/usr/lib/locale/C.utf8/LC_CTYPE"):
        guest.add_file(str(path), path.read_bytes())
    return guest.run(SCREEN)


def top_rows(window):
    return window["tables"]["top"]["rows"]


@pytest.mark.parametrize(("by", "key"), [("thread", "comm"), ("cgroup", "cgroup")])
def test_live_figures_are_those_of_another_recorder(same, by, key):
    """Each stamps an event as it writes it, so they differ by what the host does in between."""
    live, recorded = Counter(), Counter()
    # The first begins before a task's first event, which the earlier recorder has seen.
    for window in json.loads((same / f"{by}.json").read_text())["windows"][1:]:
        span = "--begin", f"{window['begin_ns']}ns", "--end", f"{window['end_ns']}ns"
        (again,) = report("top", "--by", by, *span, same / "whole.data")["windows"]
        for sums, found in (live, window), (recorded, again):
            for row in top_rows(found):
                for column in "cpu_ns", "cpu_wait_ns", "throttled_ns", "disk_ns", "kernel_ns":
                    sums[row[key], column] += row[column]
    compared = [pair for pair in live if pair[0] in ("audio", "rival", "job", "brief", "/batch")]
    assert live["job" if by == "thread" else "/batch", "throttled_ns"] > 500 * MS
    for pair in compared:
        assert live[pair] == pytest.approx(recorded[pair], abs=100 * MS), pair


def test_live_figures_equal_those_of_its_own_recording_to_the_nanosecond(screen):
    def add(sums, text):
        for family in text_string_to_metric_families(text):
            for sample in family.samples:
                name = sample.name.removesuffix("_total")
                sums[name, *sample.labels.values()] += round(sample.value * 1e9)

    (recording,) = (screen / "exact").glob("*.data")
    end_ns = report("cpu", recording)["trace"]["end_ns"]
    live, recorded = Counter(), Counter()
    add(live, (screen / "exact.prom").read_text())
    for begin_ns in range(end_ns - 4000 * MS, end_ns, 500 * MS):
        span = "--begin", f"{begin_ns}ns", "--end", f"{begin_ns + 500 * MS}ns"
        add(recorded, run("cgroups", "--format", "openmetrics", *span, recording).stdout)
    assert live.pop(("kblame_recordings",)) == 1e9
    assert live["kblame_lost_seconds", "/batch", "cpu_max"] > 0
    assert +live == +recorded


def test_it_follows_a_cpu_off_and_on_line_and_ctrl_c_ends_its_json(same):
    windows = json.loads((same / "hotplug.json").read_text())["windows"]
    ran_ns = sum(r["cpu_ns"] for w in windows for r in top_rows(w) if r["comm"] == "returned")
    assert (outcome(same, "hotplug")[0], ran_ns >= 95 * MS) == (0, True)
    for window in windows:
        assert sum(r["cpu_ns"] for r in top_rows(window)) <= 2 * (
            window["end_ns"] - window["begin_ns"]
        )


def test_in_a_storm_it_counts_what_it_lost_and_invents_nothing(strain):
    found = json.loads((strain / "storm.json").read_text())
    before, after = map(int, re.findall(r"\d+", (strain / "switches").read_text()))
    assert outcome(strain, "storm")[0] == 0
    assert "were lost" in (strain / "storm.log").read_text()
    assert [warning["code"] for warning in found["warnings"]] == ["lost_events"]
    # Each of the storm's 60,000 wake-ups is an event, beside the switches.
    events = found["trace"]["events"] + found["trace"]["lost_events"]
    assert events == pytest.approx(after - before + 60_000, rel=0.02)
    assert found["trace"]["lost_events"] > 0
    for window in found["windows"]:
        assert (
            sum(row["cpu_ns"] for row in top_rows(window)) <= window["end_ns"] - window["begin_ns"]
        )
    ran_ns = sum(r["cpu_ns"] for w in found["windows"] for r in top_rows(w) if r["comm"] == "after")
    assert ran_ns == pytest.approx(100 * MS, rel=0.05)
    assert int((strain / "niceness").read_text()) == 0


def test_memory_is_flat_while_processes_come_and_go(strain):
    peaks_kib = [int(n) for n in re.findall(r"\d+", (strain / "crowd.memory").read_text())]
    assert peaks_kib[-1] <= 1.1 * peaks_kib[2], peaks_kib


def test_no_process_is_missed_or_counted_twice_when_a_run_is_renewed(strain):
    found = [json.loads(line) for line in (strain / "crowd.jsonl").read_text().splitlines()]
    spawners = [row for row in found if row["comm"] == "spawner"]
    # The parent, and a child that lives across an edge, have a share in several intervals.
    assert 42_000 <= sum(row["tasks"] for row in spawners) <= 42_006 + 2 * len(spawners)
    audio = [row for row in found if row["comm"] == "audio"]
    edges = [(row["window_begin_ns"], row["window_end_ns"]) for row in audio]
    assert [begin for begin, _ in edges[1:]] == [end for _, end in edges[:-1]]
    assert {row["cgroup"] for row in audio} == {"/"}


def test_record_says_when_it_may_have_distorted_the_result(strain):
    share = re.search(
        r"recording took at least (\d+)% of a CPU.*--for light", outcome(strain, "heavy")[1]
    )
    heavy_ns, light_ns = (
        rows("cpu_threads", "cpu", "--comm", "dd", strain / f"{name}.data")[0]["cpu_ns"]
        for name in ("heavy", "light")
    )
    assert 25 <= int(share[1]) <= 100 * (1 - light_ns / heavy_ns)
    assert "distorted" not in outcome(strain, "light")[1]
    assert not {"sys_enter", "softirq_entry"} & set(counts_by_kblame(strain / "light.data"))


def test_the_screen_names_the_limit_and_enter_explains_it(screen):
    first = (screen / "first.screen").read_text().splitlines()
    assert re.match(r"job \d+ lost \d+ ms to cpu.max 20000 100000 \(0.2 CPUs\) of /batch", first[1])
    assert "Explains   job" in (screen / "why.screen").read_text()
    assert (screen / "probes").read_text() == ""


def test_it_saves_what_it_shows_while_paused(screen):
    paused, saved = ((screen / f"{n}.screen").read_text().splitlines() for n in ("paused", "saved"))
    assert paused[:-1] == saved[:-1]
    (recording,) = screen.glob("kblame-*.data")
    assert saved[-1] == f"Saved {recording.name}"
    text = run("top", "--by", "cgroup", recording).stdout.split("==== +")[-1]
    shown, again = (
        next(re.findall(r"[\d.]+ [mun]?s", line) for line in lines if line.startswith("batch "))
        for lines in (paused, text.splitlines())
    )
    assert shown[0] == again[0]
    assert set(shown) <= set(again)
