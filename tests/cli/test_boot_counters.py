"""Boot archives whose counters wrap or restart, whose PIDs repeat, or whose dmesg is untidy."""

from collections import Counter

import pytest

from support.boot_logs import MS, SECOND, cpu_log, disk, ps, save, timed
from support.page import Page
from support.run import FIXTURES, report, rows, rows_by

WRAP = 2**32


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "archive"


def totals(*arguments):
    return rows("boot_totals", "boot", *arguments)[0]


def disk_samples(*samples):
    """Each is (reads, sectors, busy ms), a second apart, long after the boot."""
    line = "8 0 sda {} 0 {} 0 0 0 0 0 0 {} 0"
    return timed((10**7 + 100 * n, [line.format(*sample)]) for n, sample in enumerate(samples))


@pytest.mark.parametrize(
    "before, after",
    [
        ((5, WRAP - 300, 7), (15, 500, 107)),
        ((WRAP - 4, 1000, 7), (6, 1800, 107)),
        ((5, 2**40, WRAP - 60), (15, 2**40 + 800, 40)),
        ((9000, 3 * 10**9, 5000), (10, 800, 100)),
    ],
    ids=["sectors wrap", "reads wrap", "busy time wraps", "the device is made anew"],
)
def test_a_disks_counters_that_fall(folder, before, after):
    [row] = rows("boot_disks", "boot", save(folder, proc_diskstats=disk_samples(before, after)))
    assert (row["reads"], row["read_bytes"], row["busy_ns"]) == (10, 800 * 512, 100 * MS)


def test_a_disk_is_busy_no_longer_than_the_window(folder):
    save(folder, proc_diskstats=disk_samples((0, 0, 0), (1, 8, 1010)))
    assert rows("boot_disks", "boot", folder)[0]["busy_share"] == 1


def test_idle_ticks_that_wrap_are_no_load(folder):
    blocks = [
        (10**7 + 100 * n, [f"cpu {user} 0 0 {(WRAP - 450 + 100 * n - user) % WRAP} 0", "cpu0 0"])
        for n, user in enumerate([0, 100, *range(200, 210)])
    ]
    assert totals(save(folder, proc_stat=timed(blocks)))["busy_until_ns"] == pytest.approx(
        2 * SECOND, abs=SECOND / 2
    )


@pytest.mark.parametrize("name", ["zd0", "loop3", "zloop0", "dm-1", "md127", "emcpowera"])
def test_a_stacked_device_counts_once(folder, name):
    blocks = [(100 * n, [disk("sda", read=80 * n), disk(name, read=80 * n)]) for n in (1, 2)]
    assert totals(save(folder, proc_diskstats=timed(blocks)))["read_bytes"] == 160 * 512


def lives_of_50(folder, first, second, forks):
    """`first` and `second` are "PPID COMM", with 20 ms and then 50 ms, and a pause between."""
    others = ["8 1 manager 0 0 0", "9 8 sh 0 0 0", "10 1 cron 0 0 0"]
    blocks = [(200, [*others, f"50 {first} {20 * MS} 1 0"]), (220, others)]
    blocks.append((240, [*others, f"50 {second} {50 * MS} 1 0"]))
    save(folder, taskstats=timed(blocks), paternity="".join(f"50 {parent}\n" for parent in forks))
    found = rows("boot_processes", "boot", "--pid", 50, "--sort", "start_ns", folder)
    return sorted(row["cpu_ns"] // MS for row in found)


@pytest.mark.parametrize(
    "first, second, forks",
    [
        ("1 one", "9 two", [1, 9]),
        ("9 one", "10 one", [9, 10]),
        ("9 one", "10 two", []),
        ("9 one", "9 two", [9, 9]),
        ("9 one", "1 two", [9, 1]),
    ],
)
def test_a_reused_pid_whose_counters_do_not_fall(folder, first, second, forks):
    assert lives_of_50(folder, first, second, forks) == [20, 50]


@pytest.mark.parametrize(
    "first, second, forks",
    [
        ("9 one", "9 two", [9]),
        ("9 sh", "9 two", [9, 9]),
        ("9 one", "1 two", [9]),
        ("9 one", "8 two", [9]),
        ("9 one", "1 one", [9, 10]),
    ],
)
def test_an_exec_or_an_adoption_makes_no_new_process(folder, first, second, forks):
    assert lives_of_50(folder, first, second, forks) == [50]


def test_initcalls_in_an_untidy_log(folder):
    dmesg = (
        "[    0.700000] calling  late+0x0/0x10 [mod] @ 31\n"
        "[    0.710000]  sdq:initcall late+0x0/0x10 [mod] returned 0 after 97000 usecs\n"
        "[    0.800000] calling  broken+0x0/0x10 @ 1\n"
        "done.<7>initcall broken+0x0/0x10 returned -19 after 5 usecs\n"
        "<7>initcall bare+0x0/0x10 [other] returned 0 after 9000000 usecs\n"
        "[Mon Jan  1 00:00:01 2024] initcall dated+0x0/0x10 returned 0 after 3 msecs\n"
    )
    save(folder, proc_stat=cpu_log([10]), dmesg=dmesg)
    found = rows_by("function", "boot_initcalls", "boot", folder)
    assert {name: (x["module"], x["start_ns"], x["duration_ns"]) for name, x in found.items()} == {
        "late": ("mod", 700 * MS, 97 * MS),
        "broken": (None, 800 * MS, 5000),
        "bare": ("other", None, 9 * SECOND),
        "dated": (None, None, 3 * MS),
    }


@pytest.mark.parametrize("log", ["proc_ps", "taskstats", "ours"])
def test_an_archive_without_samples_of_processes_says_so(folder, log):
    if log == "ours":
        save(folder, kblame="tick\t0\n")
    else:
        save(folder, proc_stat=cpu_log([10]), **{log: timed([(100, []), (200, [])])})
    messages = [warning["message"] for warning in report("boot", folder)["warnings"]]
    assert any("no samples of processes" in message for message in messages)


def test_a_window_has_no_more_cpu_time_than_its_cpus(folder):
    samples = [(100, 0), (200, 90), (300, 90), (400, 100)]
    blocks = [(at, [ps(7, "a", cpu=ticks), ps(8, "b", cpu=ticks)]) for at, ticks in samples]
    save(folder, proc_ps=timed(blocks), proc_stat=cpu_log([100, 80, 20]))
    assert totals(folder)["cpu_ns"] == 2 * SECOND
    assert totals(folder, "--begin", "+1s", "--end", "+2s")["cpu_ns"] == SECOND


def test_the_page_shows_no_more_cpus_than_there_are(tmp_path):
    page = Page(tmp_path, FIXTURES / "boot-systemd.tgz")
    used = Counter()
    for line in page.lines("cpu"):
        used.update(dict(zip(line["steps"], line["amounts"], strict=True)))
    [whole] = page.rows("boot_totals")
    assert max(used.values()) <= whole["cpus"] * page.lines("cpu")[0]["step_ns"]
    assert used.total() == pytest.approx(whole["cpu_ns"], rel=1e-5)
