"""Reports on what `kblame record` wrote, against the workload's own books and the kernel's."""

import pytest

from support.guest import KERNEL_PACKAGES
from support.peers import perf
from support.recording import (
    bytes_by_file,
    counts_by_kblame,
    counts_by_perf,
    outcome,
    read_truth,
    run_in_guest,
    true_bytes_by_file,
)
from support.run import report, rows, rows_by, run, warning_codes

SIZES = (
    "pages=2000 huge_pages=4 io_calls=20 fsyncs=3 direct_calls=8 net_calls=10 rounds=100 "
    "cross_rounds=20 sleeps=700 convoy_locks=5 migrations=20 eventfds=500 pipes=20 "
    "cross_frees=100 churns=100"
)
SCRIPT = f"""
# record NAME OPTIONS SCENARIOS [WRAPPER]
record() {{
    mkdir /scratch/$1; cd /scratch/$1
    try $1 $4 kblame record -o /out/$1.data $2 -- workload /out/$1.truth {SIZES} $3 9>>preopened.log
    [ -n "$4" ] || [ ! -s hold.pids ] || kill $(cat hold.pids)
}}
cp /bin/busybox /tmp/sh
/tmp/sh -c 'echo -n bystander >/proc/$$/comm; while :; do echo >>/tmp/bystander; sleep 0.2; done' &

record system "" "files net sched pages"
record tasks "--tasks-only --for cpu,sched,io,pages --no-summary" "files net sched pages"
record memory "--for slab,pages --stacks --counter faults -z --no-summary" "slab pages"
record boxed "--for cpu,io --no-summary" files "unshare -p -f --mount-proc"
record boxed_tasks "--for cpu,io --tasks-only --no-summary" files "unshare -p -f --mount-proc"
cat /sys/kernel/tracing/kprobe_events >/out/probes
"""
RECORDINGS = ["system", "tasks", "memory", "boxed", "boxed_tasks"]


@pytest.fixture(scope="module", params=KERNEL_PACKAGES)
def out(request, tmp_path_factory):
    return run_in_guest(tmp_path_factory.mktemp("guest"), SCRIPT, kernel=request.param, cpus=4)


def recording(out, name):
    return out / f"{name}.data", read_truth(out / f"{name}.truth")


@pytest.mark.parametrize("name", RECORDINGS)
def test_perf_and_kblame_read_the_same_events_and_none_is_lost(out, name):
    status, messages = outcome(out, name)
    assert status == 0
    assert "not recorded" not in messages
    assert counts_by_kblame(out / f"{name}.data") == counts_by_perf(out / f"{name}.data")
    assert report("info", out / f"{name}.data")["trace"]["lost_events"] == 0


def test_summary_is_printed_and_no_probe_is_left(out):
    assert "wl-hog" in (out / "system.out").read_text()
    assert (out / "tasks.out").read_text() == ""
    assert (out / "probes").read_text() == ""


@pytest.mark.parametrize("name", ["system", "tasks"])
def test_bytes_of_each_file(out, name):
    trace, truth = recording(out, name)
    expected = {key: size for key, size in true_bytes_by_file(truth).items() if key[1][0] == "/"}
    found = bytes_by_file(trace)
    assert len(expected) > 30
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("name", ["system", "tasks"])
def test_sockets_and_pipes_have_names(out, name):
    trace, truth = recording(out, name)
    found = bytes_by_file(trace)

    def written(comm):
        tid = truth[comm]["tid"]
        return {key[1]: size for key, size in found.items() if key[::2] == (tid, "write") and size}

    for comm in "wl-tcp4-cli", "wl-tcp6-cli", "wl-unix-cli":
        io = next(io for io in truth[comm]["io"] if io["dir"] == "write")
        assert written(comm) == {io["object"]: io["bytes"]}
    for comm, start in ("wl-tcp4-srv", "tcp:127.0.0.1:"), ("wl-pipe-wr", "pipe"):
        [(path, size)] = written(comm).items()
        assert path.startswith(start)
        assert size == sum(io["bytes"] for io in truth[comm]["io"] if io["dir"] == "write")


@pytest.mark.parametrize("name", ["boxed", "boxed_tasks"])
def test_files_and_focus_in_a_pid_namespace(out, name):
    trace, truth = recording(out, name)

    def by_path(moved):
        keys = {key[1:] for key in moved if str(key[1]).startswith("/scratch")}
        return {key: sum(size for k, size in moved.items() if k[1:] == key) for key in keys}

    expected, found = by_path(true_bytes_by_file(truth)), by_path(bytes_by_file(trace))
    assert {key: found.get(key) for key in expected} == expected
    threads = {row["comm"]: row for row in rows("cpu_threads", "cpu", trace)}
    assert all(comm.startswith(("wl-", "workload")) for comm in threads)
    assert threads["wl-fsync"]["tid"] != truth["wl-fsync"]["tid"]
    assert threads["wl-fsync"]["switches"] == truth["wl-fsync"]["kernel_timeslices"]


@pytest.mark.parametrize("name", ["system", "tasks"])
def test_failed_opens(out, name):
    trace, truth = recording(out, name)
    task = truth["wl-enoent"]
    calls = rows_by("syscall", "syscalls", "syscalls", "--tid", task["tid"], trace)
    assert calls["openat"]["errors"] == task["enoent_opens"]


@pytest.mark.parametrize("name", ["system", "tasks", "memory"])
def test_pages_held(out, name):
    trace, truth = recording(out, name)
    task = truth["wl-pages"]
    row = next(row for row in rows("page_threads", "pages", trace) if row["tid"] == task["tid"])
    # Page tables, the stack and copies on write come on top.
    assert 0 <= row["live_pages"] - task["pages_held"] < 64
    assert 0 <= row["freed_pages"] - task["pages_freed"] < 64


def test_memory_of_followed_tasks_comes_with_a_warning(out):
    assert "unseen_frees" in warning_codes("pages", out / "tasks.data")
    assert "unseen_frees" not in warning_codes("pages", out / "system.data")


def test_migrations_are_the_kernels_count_or_unknown(out):
    trace, truth = recording(out, "system")
    task = truth["wl-migrate"]
    found = rows_by("tid", "cpu_threads", "cpu", trace)[task["tid"]]["migrations"]
    assert task["migrations"] <= found == task["kernel_migrations"]
    assert {row["migrations"] for row in rows("cpu_threads", "cpu", out / "tasks.data")} == {None}


@pytest.mark.parametrize("name", ["system", "tasks"])
def test_cpu_time_and_switches_are_the_kernels(out, name):
    trace, truth = recording(out, name)
    threads = rows_by("tid", "cpu_threads", "cpu", trace)
    for comm in "wl-ping", "wl-pong", "wl-sleeper", "wl-hog":
        # A followed task is not seen being preempted in the last steps of its exit.
        unseen = truth[comm]["kernel_timeslices"] - threads[truth[comm]["tid"]]["switches"]
        assert 0 <= unseen <= (10 if name == "tasks" else 0), comm

    # An emulated CPU can stall at any point, also between the kernel's clock and the event's.
    hogs = [truth["wl-hog"], truth["wl-hog-nice"]]
    assert sum(threads[hog["tid"]]["cpu_ns"] for hog in hogs) == pytest.approx(
        sum(hog["kernel_run_ns"] for hog in hogs), rel=0.2
    )


def test_reports_show_the_command_unless_asked_for_more(out):
    def names(*options):
        return {row["comm"] for row in rows("cpu_threads", "cpu", *options)}

    assert all(comm.startswith(("wl-", "workload")) for comm in names(out / "system.data"))
    everyone = names("--all-tasks", out / "system.data")
    assert {"bystander", "wl-hog"} <= everyone
    assert "kblame" not in everyone
    assert names("--comm", "bystander", out / "system.data") == {"bystander"}
    assert names("--all-tasks", out / "tasks.data") == names(out / "tasks.data")
    assert b"/tmp/bystander" not in (out / "tasks.data").read_bytes()


def test_the_recorder_makes_no_calls_in_its_trace(out):
    assert rows("cpu_threads", "cpu", "--comm", "kblame", out / "system.data")
    assert not rows("syscalls", "syscalls", "--comm", "kblame", out / "system.data")


def test_disks_have_names_and_the_direct_bytes(out):
    trace, truth = recording(out, "system")
    disk = rows_by("device", "disks", "io", trace)["vda"]
    direct = {io["dir"]: io["bytes"] for io in truth["wl-direct"]["io"]}
    assert disk["written_bytes"] >= direct["write"]
    assert disk["read_bytes"] >= direct["read"]


def test_slab_callers_have_symbols_without_the_traced_kernel(out):
    trace, truth = recording(out, "memory")
    task = truth["wl-slab-hold"]
    callers = rows("slab_callers", "slab", "--tid", task["tid"], trace)
    hits = [row["hits"] for row in callers if row["symbol"].startswith("do_eventfd+")]
    assert hits == [task["eventfds_held"]]


def test_perf_kmem_agrees(out):
    trace = out / "memory.data"
    text = perf("kmem", "--force", "-i", trace, "--slab", "stat")
    ours = run("kmem", "-i", trace, "--slab", "stat").stdout
    [requested] = [line for line in ours.splitlines() if line.startswith("Total bytes requested")]
    assert f"{requested}\n" in text.replace(",", "")


def test_stacks_are_recorded(out):
    frames = perf("script", "-i", out / "memory.data", "-F", "event,ip").split("kmem:kmalloc:")[1]
    assert len([word for word in frames.split()[:4] if word.startswith("ffffffff")]) == 4


def test_counter_gives_each_task_its_faults(out):
    trace, truth = recording(out, "memory")
    task = truth["wl-pages"]
    faults = rows_by("tid", "cpu_threads", "cpu", trace)[task["tid"]]["perf_cpu_faults"]
    assert 0 <= faults - task["pages_touched"] < 64
