"""`watch` on planted stalls. The guest's clock counts instructions, so quiet time passes fast."""

import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.live import LiveGuest
from support.peers import perf
from support.promtool import complaints
from support.recording import outcome
from support.run import report, rows, run

SECOND = 1_000_000_000
THREE_STALLS = """
cd /out
mkdir /sys/fs/cgroup/batch
echo '10000 100000' >/sys/fs/cgroup/batch/cpu.max
slow_disk 1500000000
stalls audio tick >late &
watch three -o stalls --before 3s --after 1s --metrics three.prom \
    --exec 'echo "$1|$2|$KBLAME_RULE" >>executed; grep ^Cause "$2" >>executed' \
    --when 'sched_threads[comm=audio].wakeup_wait_max_ns > 100ms' \
    --when 'disks.service_max_ns > 1s' --when 'cgroups[cgroup=/batch].throttled_ns > 300ms'
watcher=$!
sleep 45; stalls hog preempt 400
sleep 45; stalls reader read /dev/nullb0 >read_ns
sleep 45; within batch stalls job spin 200
sleep 45
stop three $watcher
cat /sys/fs/cgroup/batch/cpu.stat >cpu.stat
"""
OTHER_KINDS = """
cd /out
for name in small high slow chosen; do mkdir /sys/fs/cgroup/$name; done
echo 16M >/sys/fs/cgroup/small/memory.max
echo 8M >/sys/fs/cgroup/high/memory.high
echo "$(cat /sys/block/nullb0/dev) rbps=400000" >/sys/fs/cgroup/slow/io.max
quick="--before 1s --after 0s --cool-down 1h"

watch kinds -o kinds $quick --when 'count(oom_kills) > 0' \
    --when 'throttles[limit=memory.high].held_ns > 100ms' --when 'top[cgroup=/slow].lost_ns > 500ms'
watcher=$!
within small stalls glutton eat 64 || true
sleep 3; within high timeout 2 stalls swollen eat 16 || true
sleep 3; within slow dd if=/dev/nullb0 of=/dev/null bs=64k count=16 iflag=direct
sleep 3; stop kinds $watcher

watch call -o call $quick --when 'syscalls[syscall=flock].max_ns > 200ms'
watcher=$!
stalls holder hold /tmp/lock 1500 &
sleep 0.2; stalls waiter lock /tmp/lock
sleep 2; stop call $watcher

watch chosen -o chosen $quick --cgroup /chosen --when 'top.cpu_wait_ns > 200ms' \
    --when 'count(findings[code=oom_kill]) > 0'
watcher=$!
stalls bystander tick >/dev/null &
sleep 1; stalls first preempt 600; sleep 2
within chosen stalls inside tick >/dev/null &
sleep 1; stalls second preempt 600; sleep 2
stop chosen $watcher
killall stalls || true

mkdir /frozen && mount -t ext4 /dev/vda /frozen && fsfreeze --freeze /frozen
watch hung -o hung --before 1s --after 0s --when 'top[comm=marker].cpu_ns > 0'
watcher=$!
stalls writer lock /frozen/new &
sleep 6; stalls marker spin 1; sleep 2
stop hung $watcher
fsfreeze --unfreeze /frozen
"""
HARD_CASES = """
cd /out
mkdir /sys/fs/cgroup/batch /sys/fs/cgroup/chosen
echo '5000 100000' >/sys/fs/cgroup/batch/cpu.max
quick="--before 1s --after 0s --cool-down 1h"
late='sched_threads[comm=audio].wakeup_wait_max_ns > 100ms'

slow_disk 1200000000
within batch stalls job spin 100000 &
watch beside -o beside $quick --when 'disks.service_max_ns > 1s' --when 'irqs.max_ns > 1us'
watcher=$!
sleep 2; stalls reader read /dev/nullb0 >/dev/null; sleep 2
stop beside $watcher; killall stalls

watch twin -o twin $quick --cgroup /chosen --when 'syscalls[syscall=flock].max_ns > 200ms'
watcher=$!
flock /tmp/outer sleep 1.5 &
sleep 0.1; stalls app lock /tmp/outer &
sleep 0.7; flock /tmp/inner sleep 0.7 &
sleep 0.1; within chosen sh -c 'echo $$ >twin.pid; exec stalls app lock /tmp/inner'
sleep 2; stop twin $watcher

# So many new tasks have the run renewed, when both waits are older than what is kept.
slow_disk 30000000000; echo 60000 >/sys/block/nullb0/queue/io_timeout
watch long -o long $quick --when 'disks.service_max_ns > 2s' \
    --when 'syscalls[syscall=flock].max_ns > 2s'
watcher=$!
flock /tmp/long sleep 36 &
stalls reader read /dev/nullb0 >/dev/null &
sleep 1; stalls waiter lock /tmp/long &
waiter=$!
sleep 8; stalls spawner spawn 9000
wait $waiter; sleep 2; stop long $watcher

stalls audio tick >/dev/null &
mkdir /frozen && mount -t ext4 /dev/vda /frozen
watch tight -o tight --memory 4M --after 1h --metrics /frozen/file.prom --when "$late"
watcher=$!
kblame top --memory 4M --format openmetrics --duration 16s >sum.prom &
summer=$!
sleep 2; fsfreeze --freeze /frozen; sleep 6
stalls hog preempt 400
for second in $(seq 8); do stalls chat chatter 1500 >/dev/null; sleep 1; done
ls tight >while_frozen
fsfreeze --unfreeze /frozen
wait $summer; stop tight $watcher
"""
ALWAYS = "--before 0s --after 0s --when 'cpu_totals.busy_ns >= 0ns'"
SHELF = f"""
cd /out
try lasting kblame watch -o lasting {ALWAYS} --cool-down 2s --duration 40s

mkdir kept
cp lasting/$(ls lasting | head -n 1) kept/stall-20000101T000000Z.data
echo mine >kept/stall-20000101T000000Z.txt
echo mine >kept/stall-20000102T000000Z.data
echo mine >kept/notes
try kept kblame watch -o kept {ALWAYS} --cool-down 0s --keep 300K --duration 15s \
    --exec 'echo $1 >>written'
try tiny kblame watch -o tiny {ALWAYS} --keep 10K --duration 1s

mkdir /full && mount -t tmpfs -o size=1M none /full
try earlier kblame watch -o /full {ALWAYS} --duration 1s
cp -r /full before_full
dd if=/dev/zero of=/full/filler 2>/dev/null || true
watch full -o /full {ALWAYS} --cool-down 0s --keep 190K
watcher=$!
await grep -q 'No space' full.log
rm /full/filler; cp -r /full after_full; dd if=/dev/zero of=/full/filler 2>/dev/null || true
try second kblame watch -o /full {ALWAYS}
rm /full/filler
await grep -q wrote full.log
stop full $watcher

# This disk takes a second for each request, so the kill comes while a recording is being written.
mkdir /slow && mount -t ext4 /dev/vda /slow && mkdir /slow/killed /sys/fs/cgroup/slow
echo "$(cat /sys/block/vda/dev) wbps=4096" >/sys/fs/cgroup/slow/io.max
for victims in one all; do
    echo $$ >/sys/fs/cgroup/slow/cgroup.procs
    watch $victims -o /slow/killed {ALWAYS}
    watcher=$!
    echo $$ >/sys/fs/cgroup/cgroup.procs
    await sh -c 'find /slow/killed -name ".kblame-*" -size +10k | grep -q .'
    [ $victims = one ] && kill -9 $watcher || echo 1 >/sys/fs/cgroup/slow/cgroup.kill
    await grep -q 'populated 0' /sys/fs/cgroup/slow/cgroup.events
    ls -A /slow/killed >$victims.files
    cat /sys/kernel/tracing/kprobe_events >$victims.probes
    cat /sys/kernel/debug/kprobes/list /sys/kernel/tracing/enabled_functions >$victims.enabled
done
try next kblame watch -o /slow/killed --when 'count(oom_kills) > 0' --duration 1s
ls -A /slow/killed >next.files
cat /sys/kernel/tracing/kprobe_events >next.probes
try user setpriv --reuid 1000 kblame watch -o /tmp/user {ALWAYS}
ls /tmp >tmp.files
"""


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def three(request, tmp_path_factory):
    return LiveGuest(tmp_path_factory.mktemp("guest"), request.param).run(THREE_STALLS)


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def kinds(request, tmp_path_factory):
    return LiveGuest(tmp_path_factory.mktemp("guest"), request.param).run(OTHER_KINDS)


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    guest = LiveGuest(tmp_path_factory.mktemp("guest"), "6.12")
    guest.add_program("flock")
    return guest.run(HARD_CASES)


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    guest = LiveGuest(tmp_path_factory.mktemp("guest"), "6.12")
    guest.add_program("setpriv")
    return guest.run(f"mount -t debugfs none /sys/kernel/debug\n{SHELF}")


def recordings(folder):
    return sorted(folder.glob("*.data"))


def causes(folder):
    texts = "".join(path.read_text() for path in sorted(folder.glob("*.txt")))
    return re.findall(r"^Cause  (.*)", texts, re.MULTILINE)


def assert_match(found, patterns):
    assert len(found) == len(patterns), found
    for text, pattern in zip(found, patterns, strict=True):
        assert re.fullmatch(pattern, text), text


def test_three_stalls_give_three_recordings_with_their_causes(three):
    assert outcome(three, "three")[0] == 0
    assert len(recordings(three / "stalls")) == 3
    assert len(list((three / "stalls").iterdir())) == 6
    patterns = [
        r"audio \d+ lost (39|40)\d ms to hog \d+, on its CPU",
        r"reader \d+ lost 1\.50 s to disk nullb0",
        r"job \d+ lost \d+ ms to cpu\.max 10000 100000 \(0\.1 CPUs\) of /batch",
    ]
    assert_match(causes(three / "stalls"), patterns)


def test_a_recording_has_the_stall_as_its_victim_timed_it(three):
    cpu, disk, _ = recordings(three / "stalls")
    (audio,) = rows("sched_threads", "sched", "--comm", "audio", cpu)
    assert audio["wakeup_wait_max_ns"] == pytest.approx(int((three / "late").read_text()), abs=1e6)
    (slow,) = (row for row in rows("disks", "io", disk) if row["device"] == "nullb0")
    assert slow["service_max_ns"] == pytest.approx(int((three / "read_ns").read_text()), abs=1e6)


def test_it_has_the_time_before_and_after(three):
    found = report("sched", "--top", recordings(three / "stalls")[0])
    wait = found["tables"]["sched_top"]["rows"][0]
    held_ns = wait["begin_ns"] + wait["duration_ns"]
    assert 3 * SECOND <= held_ns - found["trace"]["begin_ns"] <= 4 * SECOND
    assert 1 * SECOND <= found["trace"]["end_ns"] - held_ns <= 2 * SECOND
    assert [warning["code"] for warning in found["warnings"]] == ["cut_list"]


def test_the_command_in_its_text_works_and_so_does_perf(three):
    text = min((three / "stalls").glob("*.txt")).read_text()
    words = re.search(r"^More: kblame (.*)", text, re.MULTILINE)[1].split()
    assert "waited for a CPU held by hog" in run(*words, cwd=three).stdout
    assert "audio" in perf("script", "-F", "comm", "-i", recordings(three / "stalls")[0]).split()


def test_the_command_gets_both_files_and_the_rule(three):
    lines = (three / "executed").read_text().splitlines()
    first = recordings(three / "stalls")[0].relative_to(three)
    rule = "sched_threads[comm=audio].wakeup_wait_max_ns > 100ms"
    assert lines[0] == f"{first}|{first.with_suffix('.txt')}|{rule}"
    assert [line.removeprefix("Cause  ") for line in lines[1::2]] == causes(three / "stalls")


def test_recordings_are_private(three):
    assert {path.stat().st_mode & 0o777 for path in (three / "stalls").iterdir()} == {0o600}


def test_its_metrics_agree_with_the_kernel(three):
    families = text_string_to_metric_families((three / "three.prom").read_text())
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    throttled_us = int(re.search(r"throttled_usec (\d+)", (three / "cpu.stat").read_text())[1])
    lost = "kblame_lost_seconds_total"
    assert found[lost, "/batch", "cpu_max"] == pytest.approx(throttled_us / 1e6, rel=0.06)
    assert found[lost, "/", "disk"] == pytest.approx(1.5, rel=0.02)
    assert (found["kblame_recordings_total",], found["kblame_lost_events_total",]) == (3, 0)
    assert found["kblame_observed_seconds_total",] > 180


def test_its_metrics_pass_promtool(three):
    assert complaints((three / "three.prom").read_text()) == (0, "")


def test_an_oom_kill_and_the_limits_on_memory_and_io(kinds):
    patterns = [
        r"glutton \d+ was killed for lack of memory in small; raise its memory.max of 16.0 MiB",
        r"swollen \d+ lost .* to memory\.high 8388608 \(8.00 MiB\) of /high",
        r"dd \d+ lost .* to io\.max \d+:0 rbps=400000 of /slow",
    ]
    assert_match(causes(kinds / "kinds"), patterns)


def test_a_slow_call_is_followed_to_who_made_it_slow(kinds):
    pattern = r"waiter \d+ spent 1\.\d+ s in flock\. For 1\.\d+ s, holder \d+ ran.*"
    assert_match(causes(kinds / "call"), [pattern])
    assert "more than the light events" in (kinds / "call.log").read_text()
    assert "more than the light events" not in (kinds / "kinds.log").read_text()


def test_only_chosen_tasks_trigger_it(kinds):
    assert_match(causes(kinds / "chosen"), [r"inside \d+ lost .* to second \d+, on its CPU"])


def test_a_recording_knows_of_a_sleep_from_long_before_it(kinds):
    (recording,) = recordings(kinds / "hung")
    for window in report("top", "--comm", "writer", recording)["windows"]:
        (writer,) = window["tables"]["top"]["rows"]
        assert writer["lost_ns"] == SECOND
        assert writer["explanation"] == "a lock in percpu_rwsem_wait"


def test_a_cause_must_fit_its_rule(hard):
    """A quota holds another task back all the while, and neither has to do with interrupts."""
    assert_match(
        causes(hard / "beside"), ["unknown: .*", r"reader \d+ lost 1\.20 s to disk nullb0"]
    )


def test_the_victim_is_among_the_chosen_tasks(hard):
    pid = (hard / "twin.pid").read_text().strip()
    assert_match(causes(hard / "twin"), [rf"app {pid} spent [56]\d\d ms in flock\..*"])


def test_waits_that_outlast_the_past_and_a_run_have_their_whole_length(hard):
    disk, call = recordings(hard / "long")
    assert rows("disks", "io", disk)[0]["service_max_ns"] == pytest.approx(30 * SECOND, rel=0.001)
    (flock,) = (row for row in rows("syscalls", "syscalls", call) if row["syscall"] == "flock")
    assert flock["max_ns"] == pytest.approx(35 * SECOND, rel=0.02)
    assert_match(
        causes(hard / "long"),
        ["reader .* to disk nullb0", r"waiter \d+ spent 3\d\.\d s in flock.*"],
    )
    assert "It began before the recording" in disk.with_suffix(".txt").read_text()


def test_short_of_memory_and_with_its_metrics_stuck_it_still_saves_the_stall(hard):
    assert len((hard / "while_frozen").read_text().split()) == 2
    assert_match(causes(hard / "tight"), [r"audio \d+ lost (39|40)\d ms to hog \d+, on its CPU"])


def test_one_exposition_can_cover_more_than_fits_in_memory(hard):
    assert "kblame_observed_seconds 16.000000000" in (hard / "sum.prom").read_text()
    assert "kblame_lost_events 0" in (hard / "sum.prom").read_text()


def test_the_rest_doubles_while_a_rule_goes_on_holding(shelf):
    ends = [report("cpu", path)["trace"]["end_ns"] for path in recordings(shelf / "lasting")]
    assert [(end - ends[0]) / SECOND for end in ends] == [0, 3, 8, 17, 34]


def test_it_deletes_its_own_oldest_and_nothing_else(shelf):
    written = [line.split("/")[1] for line in (shelf / "written").read_text().split()]
    foreign = ["notes", "stall-20000101T000000Z.data", "stall-20000101T000000Z.txt"]
    foreign += ["stall-20000102T000000Z.data"]
    own = [path for path in (shelf / "kept").iterdir() if path.name not in foreign]
    kept = {path.name for path in own if path.suffix == ".data"}
    assert all((shelf / "kept" / name).exists() for name in foreign)
    assert 1 < len(kept) < len(written)
    assert (kept, len(own)) == (set(written[-len(kept) :]), 2 * len(kept))
    assert sum(path.stat().st_size for path in own) <= 300 * 1024


def test_a_recording_that_cannot_fit_the_budget_is_not_saved(shelf):
    status, errors = outcome(shelf, "tiny")
    assert (status, list((shelf / "tiny").iterdir())) == (1, [])
    assert "more than may be kept" in errors


def test_a_full_disk_loses_no_earlier_recording_and_it_goes_on(shelf):
    def contents(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    assert len(contents(shelf / "before_full")) == 2
    assert contents(shelf / "before_full") == contents(shelf / "after_full")
    assert re.search(
        r"no recording was saved: .*No space(.|\n)*wrote", (shelf / "full.log").read_text()
    )
    assert outcome(shelf, "full")[0] == 1


def test_two_cannot_share_a_folder(shelf):
    assert outcome(shelf, "second") == (
        1,
        "kblame: /full: another 'kblame watch' keeps its recordings there\n",
    )


def test_sigkill_leaves_no_probe_and_no_file(shelf):
    assert [(shelf / f"one.{what}").read_text() for what in ("files", "probes", "enabled")] == [
        ""
    ] * 3


def test_if_its_janitors_are_killed_too_nothing_is_enabled_and_the_next_cleans_up(shelf):
    assert all(name.startswith(".") for name in (shelf / "all.files").read_text().split())
    assert all("[DISABLED]" in line for line in (shelf / "all.enabled").read_text().splitlines())
    assert (shelf / "all.files").read_text()
    assert (shelf / "next.files").read_text() == (shelf / "next.probes").read_text() == ""


def test_without_root_it_says_so_and_makes_no_folder(shelf):
    status, errors = outcome(shelf, "user")
    assert (status, "sudo" in errors) == (1, True)
    assert "user" not in (shelf / "tmp.files").read_text().split()
