"""The tables of `kblame boot`, from each collector's logs and from traces."""

import struct
import tarfile

import pytest

from support.boot_archive import Archive
from support.boot_logs import MS, SECOND, Journal, cpu_log, disk, ps, save, timed
from support.run import DEMO, FIXTURES, report, rows, rows_by, run, warning_codes
from support.scenario import IDLE, Scenario, device

OUR_BOOT = FIXTURES / "boot-systemd.tgz"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "archive"


def processes(source, *columns, arguments=()):
    found = rows("boot_processes", "boot", source, "--sort", "pid,start_ns", *arguments)
    return [tuple(row[column] for column in columns) for row in found]


def totals(*arguments):
    return rows("boot_totals", "boot", *arguments)[0]


def test_our_archive_agrees_with_the_tests_own_reader():
    expected = sorted((p.pid, p.ppid, p.cpu_ns) for p in Archive(OUR_BOOT).processes)
    assert processes(OUR_BOOT, "pid", "ppid", "cpu_ns") == expected
    found = totals(OUR_BOOT)
    assert (found["kernel_ns"], found["boot_ns"]) == (4_014_801_000, 27_190_835_210)
    assert warning_codes("boot", "--strict", OUR_BOOT) == []
    assert totals(OUR_BOOT, "--end", "+9s")["boot_ns"] is None


def test_every_kind_of_record_in_our_journal(folder):
    log = Journal()
    shell = log.start(-5 * SECOND, "sh", pid=40)
    log.add("tick", 0)
    log.add("sample", 0, shell, "S", 1, 9, 0, 0, "-", "-", "-", 0, 0, 4096, "a later field")
    first = log.start(3 * MS, "sh", shell, pid=41)
    log.add("exec", 4 * MS, first, r"a\x09b", "/bin/a", "a", r"x\x5cy")
    log.add("exit", 5 * MS, first, 3 * 256, 1, 100, 20, 30, 4, 5, 600, 700, 8192)
    log.add("a-later-kind", 6 * MS, "whatever")
    second = log.start(7 * MS, "sh", shell, pid=41)
    log.add("name", 8 * MS, second, "again")
    log.exit(9 * MS, second, cpu=50, status=9)
    log.add("tail", 5 * MS, first, 11)
    log.save(folder, 10 * MS)
    assert processes(folder, "comm", "start_ns", "end_ns", "predates", "ending", "io_delay_ns") == [
        ("sh", 0, 10 * MS, 1, "alive", None),
        ("a\tb", 3 * MS, 5 * MS, 0, "exited", 30),
        ("again", 7 * MS, 9 * MS, 0, "exited", 0),
    ]
    assert processes(folder, "cpu_ns", "exit_code", "signal", "command_line")[1:] == [
        (111, 3, None, r"a x\y"),
        (50, None, 9, None),
    ]
    assert processes(folder, "estimated_cpu_ns")[1:] == [(11,), (0,)]
    counters = "cpu_wait_ns swap_delay_ns reclaim_delay_ns read_bytes written_bytes peak_rss_bytes"
    assert processes(folder, *counters.split())[1] == (20, 4, 5, 600, 700, 8192)
    assert warning_codes("boot", folder) == []


def test_a_crash_leaves_an_archive_that_is_read_and_called_partial(folder):
    log = Journal()
    log.sample(MS, log.start(0, "sh"), cpu=500)
    log.lines.append("sample\t2000000\t1\tS\t1\t0\t900\t0\t0\t0\t0\t0\t0\t1")
    log.save(folder)
    assert processes(folder, "cpu_ns") == [(500,)]
    assert warning_codes("boot", folder) == ["partial_archive"]
    run("boot", "--strict", folder, status=3)


def test_the_collectors_losses_and_warnings_are_passed_on(folder):
    log = Journal()
    log.add("lost", 1, "ticks", 3)
    log.add("warning", 2, "no_delays", "delay accounting is off")
    assert warning_codes("boot", "--strict", log.save(folder, 9)) == ["collector_warning"]
    log.add("lost", 3, "exit_records", "-")
    assert "lost exit records" in run("boot", "--strict", log.save(folder, 9), status=3).stderr


def test_a_later_format_is_refused(folder):
    Journal().save(folder, 1, header="kblame.format = 2\n")
    assert "kblame.format is '2'" in run("boot", folder, status=1).stderr


@pytest.mark.parametrize("comm", ["two words", "a) R 1 (b", "x 1 2 3", " ", "(", "/a/" + "b" * 40])
def test_odd_names_shift_no_field(tmp_path, comm):
    stat = save(tmp_path / "a", proc_ps=timed([(100, [ps(7, comm, ppid=3, cpu=25)])]))
    delays = save(tmp_path / "b", taskstats=timed([(100, [f"7 3 {comm} {250 * MS} 0 0"])]))
    for source in stat, delays:
        assert processes(source, "pid", "ppid", "comm", "cpu_ns") == [(7, 3, comm, 250 * MS)]


def test_lives_in_proc_ps(folder):
    init = ps(1, "init", ppid=0, cpu=30, start=20)
    blocks = [
        (100, [ps(10, "child", ppid=9, cpu=1, start=60), init, ps(9, "old", start=50, delay=4)]),
        (110, []),
        (120, [init, ps(9, "new", cpu=2, start=115), ps(10, "renamed", cpu=5, start=60)]),
        (140, [init, ps(9, "new", cpu=3, start=115)]),
    ]
    save(folder, proc_ps=timed(blocks) + "160\n" + init + "\n9 (new) S 1")
    columns = "pid", "ppid", "comm", "start_ns", "end_ns", "ending", "cpu_ns", "io_delay_ns"
    assert processes(folder, *columns) == [
        (1, 0, "init", 200 * MS, 1600 * MS, "alive", 300 * MS, 0),
        (9, 1, "old", 500 * MS, 1200 * MS, "exited", 0, 40 * MS),
        (9, 1, "new", 1150 * MS, 1600 * MS, "alive", 30 * MS, 0),
        (10, 9, "renamed", 600 * MS, 1400 * MS, "exited", 50 * MS, 0),
    ]


@pytest.mark.parametrize("first", [0, 360_000])
def test_what_came_before_attaching_is_not_counted(tmp_path, first):
    def blocks(line):
        return timed([(first, [line(5, 9000)]), (first + 50, [line(5, 9010), line(6, 7)])])

    disks = timed([(first, [disk("sda", 8000)]), (first + 50, [disk("sda", 8008)])])
    stat = blocks(lambda pid, cpu: ps(pid, "x", cpu=cpu, start=first + 10 if pid == 6 else 1))
    delays = blocks(lambda pid, cpu: f"{pid} 1 x {cpu * 10 * MS} 0 0")
    for name, log in ("proc_ps", stat), ("taskstats", delays):
        source = save(tmp_path / name, proc_diskstats=disks, **{name: log})
        assert processes(source, "cpu_ns", "predates") == [(100 * MS, 1), (70 * MS, 0)]
        found = totals(source)
        assert (found["boot_ns"], found["duration_ns"]) == (None, 500 * MS)
        assert found["read_bytes"] == 4096


def test_silence_in_taskstats_is_no_exit_and_zero_delays_are_unknown(folder):
    save(folder, taskstats=timed([(0, ["5 1 d 0 0 0"]), (10, ["5 1 d 7 0 0"]), (900, [])]))
    assert processes(folder, "ending", "life_ns", "io_delay_ns") == [(None, None, None)]
    assert "delayacct" in run("boot", folder).stderr


def test_a_falling_sum_is_a_threads_exit_unless_the_pid_was_reused(folder):
    blocks = [
        (0, ["2 0 kthreadd 0 0 0"]),
        (10, ["5 1 threads 100 0 0", "6 1 once 100 0 0"]),
        (20, ["5 1 threads 40 0 0", "6 1 once 40 0 0"]),
        (30, ["5 1 threads 70 0 0"]),
    ]
    save(folder, taskstats=timed(blocks), paternity="5 1\n6 1\n6 1\n")
    assert processes(folder, "pid", "cpu_ns")[1:] == [(5, 130), (6, 100), (6, 40)]


@pytest.mark.parametrize("order", ["<", ">", "paternity"])
def test_parents_from_forks_and_accounting(folder, order):
    forks = [(20, 10), (30, 20), (31, 20)]
    if order == "paternity":
        save(folder, paternity="".join(f"{pid} {ppid}\n" for pid, ppid in forks))
    else:
        version = 3 if order == "<" else 0x83
        records = (struct.pack(f"{order}BB14xII40x", 0, version, *fork) for fork in forks)
        save(folder, kernel_pacct=b"".join(records) + b"cut")
    lines = [ps(1, "init", ppid=0), ps(10, "rc"), ps(30, "daemon")]
    save(folder, proc_ps=timed([(100, lines)]), cmdline2="30\n:/bin/d\n:d\0-x y\0\n\n")
    assert processes(folder, "ppid", "command_line")[2] == (20, "d -x y")
    assert totals(folder)["unsampled_processes"] == 2


def test_a_missing_process_log_is_not_blamed_on_the_collector(folder):
    save(folder, paternity="20 10\n", proc_diskstats=timed([(100, []), (200, [])]))
    assert totals(folder)["unsampled_processes"] is None
    assert "unsampled_processes" not in warning_codes("boot", folder)


@pytest.mark.parametrize("option", ["--kallsyms", "--vmlinux"])
def test_an_archive_refuses_symbols(option):
    assert option in run("boot", OUR_BOOT, option, FIXTURES / "kallsyms", status=2).stderr


def test_every_disk_counts_once(folder):
    whole = ["nvme0n1", "nvme0n10", "xvda", "sda", "sdaa", "mmcblk10", "cciss/c0d0", "nvme1c1n1"]
    parts = ["nvme0n1p1", "xvda2", "sda1", "sdaa1", "mmcblk10p3", "cciss/c0d0p1"]
    virtual = ["dm-0", "md127", "loop3", "zram0", "nvme1n1"]

    def block(sectors):
        lines = [disk(name, sectors, 2 * sectors, sectors) for name in whole + parts + virtual]
        return [*lines, "3 1 hda1 5 5 5 5"]

    save(folder, proc_diskstats=timed([(0, block(0)), (100, block(800))]), proc_stat=cpu_log([], 8))
    found = rows_by("device", "boot_disks", "boot", folder)
    kinds = dict.fromkeys(whole, "disk") | dict.fromkeys(virtual, "virtual")
    assert {name: row["kind"] for name, row in found.items()} == kinds
    assert (found["sdaa"]["reads"], found["sdaa"]["busy_share"]) == (100, 0.8)
    assert totals(folder)["written_bytes"] == len(whole) * 1600 * 512
    assert "damaged_log" not in warning_codes("boot", folder)


def busy_boot(folder, **files):
    """Busy from 1 s to 3 s, and from 4 s to 7 s. `greeter` starts at 2 s."""
    lines = [ps(1, "init", ppid=0), ps(9, "a-very-long-gre", start=200)]
    log = timed((time, lines) for time in range(200, 1501, 100))
    return save(
        folder, proc_stat=cpu_log([90, 90, 0, 90, 90, 90] + [0] * 8, 8), proc_ps=log, **files
    )


def test_the_idle_point(folder):
    found = totals(busy_boot(folder), "--crop-after", "none,a-very-long-greeter")
    assert found["boot_ns"] == found["idle_ns"] == pytest.approx(7 * SECOND, abs=20 * MS)
    assert found["busy_until_ns"] == pytest.approx(7 * SECOND, abs=20 * MS)


def test_a_saturated_disk_is_not_idle_on_many_cpus(folder):
    disks = timed((s * 100, [disk("nvme0n1", busy_ms=min(s, 10) * 1000)]) for s in range(1, 16))
    found = totals(busy_boot(folder, proc_diskstats=disks), "--crop-after", "init")
    assert found["idle_ns"] == pytest.approx(10 * SECOND, abs=20 * MS)


def test_an_unknown_name_crops_and_marks_nothing(folder):
    arguments = busy_boot(folder), "--crop-after", "no", "--annotate", "x", "--annotate", "x,init"
    assert (totals(*arguments)["idle_ns"], totals(*arguments)["boot_ns"]) == (None, 15 * SECOND)
    assert {"not_cropped", "not_annotated"} <= set(warning_codes("boot", *arguments))
    assert rows("boot_marks", "boot", *arguments) == [
        {"comm": None, "start_ns": None},
        {"comm": "init", "start_ns": 0},
    ]


@pytest.mark.parametrize(
    "last_words",
    [
        "[    2.500000] Freeing unused kernel memory: 4K",
        "<6>[    2.500000][    T1] Freeing unused kernel image (initmem) memory: 4K",
        "[    2.500000] Run /init as init process\n[    9.000000] Write protecting the moon",
    ],
)
def test_initcalls_and_the_end_of_the_kernels_boot(folder, last_words):
    dmesg = f"""[    1.000000] calling  init+0x0/0x10 @ 1
[    1.250000] initcall init+0x0/0x10 returned 0 after 250000 usecs
{last_words}
[    4.000000] initcall init+0x0/0x1000 [ext4] returned -19 after 500 usecs
[    5.000000] initcall blacklisted
"""
    save(folder, proc_stat=cpu_log([0] * 5), dmesg=dmesg)
    columns = "function", "module", "start_ns", "duration_ns", "result"
    assert [tuple(r[c] for c in columns) for r in rows("boot_initcalls", "boot", folder)] == [
        ("init", None, SECOND, 250 * MS, 0),
        ("init", "ext4", 3_999_500_000, 500_000, -19),
    ]
    assert totals(folder)["kernel_ns"] == 2500 * MS


def test_busybox_stamps_repeats_and_damage(folder):
    log = timed([("050", [ps(1, "a\udcff", cpu=1)]), ("050", [ps(1, "a\udcff", cpu=2)])])
    log += timed([(40, [ps(1, "past", cpu=99)]), (70, ["junk", ps(1, "a\udcff", cpu=3)])])
    save(folder, header="version = 0.8\n", proc_ps=log.replace("\n", "\r\n"))
    assert processes(folder, "comm", "cpu_ns") == [("a\ufffd", 30 * MS)]
    message = run("boot", "--strict", folder, status=3).stderr
    assert "proc_ps.log: left out 3 malformed or misplaced lines, first at line 7" in message


def test_a_window_and_filters(folder):
    log = Journal()
    log.life(0, 10 * SECOND, "long", cpu=SECOND)
    log.life(0, SECOND, "early", cpu=5)
    log.life(3 * SECOND, 4 * SECOND, "inside", parent=1, cpu=7)
    log.save(folder, 10 * SECOND)
    window = "--begin", "+2s", "--end", "+6s"
    assert processes(folder, "comm", "cpu_ns", "ending", arguments=window) == [
        ("long", 400 * MS, "alive"),
        ("inside", 7, "exited"),
    ]
    assert processes(folder, "comm", arguments=("--comm", "*side")) == [("inside",)]
    assert processes(folder, "comm", arguments=("--pid", "2")) == [("early",)]
    assert warning_codes("boot", folder, "--begin", "+11s") == ["empty_window"]
    assert processes(folder, "comm", arguments=("--begin", "+11s")) == []


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_packed_nested_and_piped(folder, tmp_path, mode):
    with tarfile.open(tmp_path / "packed", mode) as packed:
        packed.add(busy_boot(folder), "some/where")
    with (tmp_path / "packed").open("rb") as stdin:
        assert report("boot", "-", stdin=stdin) == report("boot", folder)


def test_wrong_inputs_are_explained(folder, tmp_path):
    busy_boot(folder)
    assert "'kblame boot'" in run("cpu", OUR_BOOT, status=1).stderr
    assert "'kblame boot'" in run("summary", folder, status=1).stderr
    assert "give its directory" in run("boot", folder / "proc_ps.log", status=1).stderr
    assert "hold no samples" in run("boot", save(tmp_path / "b", proc_stat=""), status=1).stderr
    assert "several boot archives" in run("boot", tmp_path, status=1).stderr


def test_a_trace_sums_threads_into_processes(tracer, tmp_path):
    s = Scenario(cpus=2)
    shell = s.task(100, "sh")
    s.at(1000, cpu=0, task=shell)
    child = s.fork(101)
    s.at(1100).wakeup_new(child).at(1300).switch(child, "S")
    s.exec("/usr/bin/make")
    thread = s.at(1400).fork(102, thread=True)
    s.wakeup_new(thread).at(1450, cpu=1).switch(thread)
    s.at(1500, cpu=0).switch(IDLE, "D").at(1700).waking(child).at(1710).switch(child)
    s.at(1800, cpu=1).exit().switch(IDLE, "X")
    s.at(2000, cpu=0).exit().switch(IDLE, "Z").at(3000).switch(shell)
    columns = "pid ppid comm start_ns end_ns cpu_ns cpu_wait_ns blocked_ns io_delay_ns command_line"
    assert processes(s.save(tracer, tmp_path), *columns.split())[-1:] == [
        (101, 100, "make", 1000, 2000, 200 + 290 + 350, 200 + 50 + 10, 200, None, "/usr/bin/make")
    ]


def test_lost_events_may_hold_a_fork_or_an_exit(tracer, tmp_path):
    s = Scenario()
    first, second = s.task(100, "first"), s.task(200, "second")
    s.at(1000, cpu=0, task=IDLE).switch(first).at(2000).switch(IDLE, "S")
    s.at(3000).lost(5).at(4000).switch(second).at(5000).switch(IDLE, "S")
    found = processes(s.save(tracer, tmp_path), "start_ns", "end_ns", "ending")[-2:]
    assert (found[0][1] <= 3000, found[0][2]) == (True, None)
    # perf lists the tasks that exist when it starts.
    assert found[1] == (1000 if tracer == "perf" else 4000, 5000, "alive")


def test_a_disk_is_busy_once_for_requests_that_overlap(tracer, tmp_path):
    s, sda = Scenario(), device(8, 0)
    s.at(500, cpu=0, task=IDLE).switch(s.task(100, "reader"))
    for begin_ns, sector in (1000, 0), (1200, 100):
        s.at(begin_ns).block("bio_queue", sda, sector, 8).block("rq_issue", sda, sector, 8)
    s.at(1300).block("rq_complete", sda, 100, 8).at(2000).block("rq_complete", sda, 0, 8)
    s.at(3000).block("bio_queue", sda, 0, 16, "W").block("rq_issue", sda, 0, 16, "W")
    s.at(3050).block("rq_complete", sda, 0, 16, "W")
    trace = s.save(tracer, tmp_path)
    (found,) = rows("boot_disks", "boot", trace)
    assert (found["reads"], found["read_bytes"], found["busy_ns"]) == (2, 8192, 1050)
    assert processes(trace, "read_bytes", "written_bytes")[-1] == (8192, 8192)


def test_initcalls_in_a_trace(tmp_path):
    events = [
        ("swapper/0-1", "0.100000", "start: func=outer_init+0x0/0x10"),
        ("swapper/0-1", "0.200000", "start: func=inner_init+0x0/0x10"),
        ("swapper/0-1", "0.250000", "finish: func=inner_init+0x0/0x10 ret=-19"),
        ("swapper/0-1", "0.400000", "finish: func=outer_init+0x0/0x10 ret=0"),
        ("modprobe-70", "1.000000", "start: func=took_its_place+0x0/0x10 [later]"),
        ("modprobe-70", "1.010000", "finish: func=took_its_place+0x0/0x10 [later] ret=0"),
    ]
    lines = (f"{task} [000] .... {time}: initcall_{rest}\n" for task, time, rest in events)
    (tmp_path / "trace").write_text("# tracer: nop\n" + "".join(lines))
    found = rows("boot_initcalls", "boot", tmp_path / "trace")
    assert [(r["function"], r["loaded_by"], r["duration_ns"], r["result"]) for r in found] == [
        ("outer_init", None, 300 * MS, 0),
        ("inner_init", None, 50 * MS, -19),
        (None, "modprobe", 10 * MS, 0),
    ]


@pytest.mark.parametrize("trace", [DEMO, *FIXTURES.glob("*.dat"), FIXTURES / "perf-mixed.data"])
@pytest.mark.parametrize("window", [(), ("--begin", "+100ms", "--end", "+300ms")])
def test_a_recording_agrees_with_the_cpu_command(trace, window):
    busy_ns = rows("cpu_totals", "cpu", trace, *window)[0]["busy_ns"]
    assert totals(trace, *window)["cpu_ns"] == busy_ns
    lives = processes(trace, "pid", "predates", "cpu_ns", arguments=window)
    forked = {pid for pid, predates, _ in lives if not predates}
    assert [pid for pid, predates, cpu in lives if predates and not cpu and pid in forked] == []
