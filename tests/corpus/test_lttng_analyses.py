"""The integration tests of lttng-analyses itself, as traces and expected texts."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.lttng import FAMILIES, lttng

CORPUS = Path(os.environ.get("KBLAME_CORPUS", "/nonexistent")) / "lttng-analyses"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="KBLAME_CORPUS is not set")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lttng-analyses")
    for name in "upstream-cases", "lami-metadata":
        with tarfile.open(CORPUS / f"{name}.tar.xz") as archive:
            archive.extractall(folder)
    return folder


def run_case(folder, status=0):
    name, *arguments = (folder / "cmd.txt").read_text().split()
    done = lttng(
        name.removeprefix("lttng-"), *arguments, cwd=folder, stderr=subprocess.STDOUT, status=status
    )
    return done.stdout, (folder / "expected.txt").read_text()


@pytest.mark.parametrize(
    "case",
    ["disable_intersect", "iolatencytop", "iousagetop", "irqlog", "irqstats", "no_intersection"],
)
def test_byte_for_byte(case, unpacked):
    status = int(case == "no_intersection")
    output, expected = run_case(unpacked / "upstream-cases" / case, status)
    assert output == expected


def test_cputop_differs_by_its_corrections(unpacked):
    output, expected = run_case(unpacked / "upstream-cases/cputop")

    def cpu_row(cpu, percent):
        return f"{'█' * (80 * percent // 100):<80} {percent:6.2f} % CPU {cpu}\n"

    idle_row = next(line for line in expected.splitlines(keepends=True) if "swapper" in line)
    # By their numbers in docs/lttng-analyses.md: 8, 8, 8, 10 and 14.
    for wrong, right in [
        (cpu_row(0, 21), cpu_row(0, 20)),
        (cpu_row(1, 66), cpu_row(1, 25)),
        ("62.33%", "48.33%"),
        (idle_row, ""),
        ("  0   [20]", "N/A   [20]"),
    ]:
        assert wrong in expected
        expected = expected.replace(wrong, right)
    assert output == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_table_classes(family, unpacked):
    expected = json.loads((unpacked / f"lami-metadata/{family}.json").read_text())["table-classes"]
    for name in FAMILIES[family]:
        assert json.loads(lttng(f"{name}-mi", "--metadata").stdout)["table-classes"] == expected
