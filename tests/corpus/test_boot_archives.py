"""Other collectors' real archives, and a boot that was traced and logged at once."""

import os
import re
import tarfile
from pathlib import Path

import pytest

from support.boot_logs import MS, Chart
from support.run import report, rows, rows_by, run

CORPUS = Path(os.environ.get("KBLAME_CORPUS", "/nonexistent"))
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="KBLAME_CORPUS is not set")

# The number of PIDs that the corpus's README gives, and the disks that did any work.
PUBLIC = {
    "fedora3-pacct.tar.xz": (817, "hda"),
    "ubuntu8.10.tar.xz": (861, "sda"),
    "fedora11.tgz": (499, "sda|sr0"),
    "android10.tgz": (445, "vd[a-z]"),
    "android14-partial.tar.xz": (0, r"mmcblk\d|sd[a-z]"),
}


def member(archive, name):
    with tarfile.open(archive) as packed:
        found = [packed.extractfile(each).read() for each in packed if each.name.endswith(name)]
    return found[0].decode(errors="replace") if found else ""


@pytest.mark.parametrize("name", PUBLIC)
def test_public_archive(name, tmp_path):
    archive, (pids, disks) = CORPUS / f"public/bootchart-{name}", PUBLIC[name]
    ticks = {}
    for pid, rest in re.findall(r"^(\d+) \(.*\) (.*)", member(archive, "proc_ps.log"), re.M):
        ticks[int(pid)] = sum(map(int, rest.split()[11:13]))
    sectors = dict(
        re.findall(rf" ({disks}) \d+ \d+ (\d+)", member(archive, "proc_diskstats.log")),
    )
    tables = report("boot", "--strict", archive)["tables"]
    found = {row["pid"]: row["cpu_ns"] for row in tables["boot_processes"]["rows"]}
    assert len(found) == pids
    assert found == {pid: count * 10 * MS for pid, count in ticks.items()}
    assert tables["boot_totals"]["rows"][0]["read_bytes"] == 512 * sum(map(int, sectors.values()))

    chart = Chart(archive, folder=tmp_path)
    assert {"CPU", "Disk"} <= set(chart.texts)
    assert 20 < len(chart.rows()) < 250 if pids else not chart.rows()
    for extension in "png", "pdf":
        path = tmp_path / f"chart.{extension}"
        run("boot", archive, "--chart", path, env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert path.stat().st_size > 10_000


def test_bootchart2():
    archive = CORPUS / "recorded/bootchart2.tar.xz"
    found = rows_by("pid", "boot_processes", "boot", archive)
    assert (found[367]["cpu_ns"], found[367]["ppid"]) == (360 * MS, 344)
    assert found[438]["comm"] == "two words"
    assert rows("boot_totals", "boot", archive)[0]["unsampled_processes"] == 131 - 31


def test_a_traces_initcalls_agree_with_the_kernels_log():
    archive = CORPUS / "recorded/boot.tar.xz"
    logged = re.findall(r"initcall (\w+)\+\S+ (\[\w+\] )?returned", member(archive, "dmesg.txt"))
    tables = report("boot", archive, "--sort", "start_ns")["tables"]
    traced = [row["function"] for row in tables["boot_initcalls"]["rows"]]
    assert len(traced) == 713
    assert traced.count(None) == sum(bool(module) for _, module in logged)
    assert set(traced) - {None} == {function for function, module in logged if not module}
    # 309 forks, of which the first makes init. The names that trace-cmd saved add nobody.
    assert len(tables["boot_processes"]["rows"]) == 309
