"""`kblame kmem`, against perf kmem where that is right, and arithmetic where it is not."""

import os
import re
import shutil
import subprocess

import pytest

from support.memory import OBJECT, inside, save_with_stacks, two_tasks
from support.run import FIXTURES, run
from support.scenario import FAILED_PFN

SLAB, PAGE = FIXTURES / "perf-kmem-slab.data", FIXTURES / "perf-kmem-page.data"
needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")


def kmem(options, trace, **keywords):
    return run("kmem", *options.split(), "-i", trace, **keywords).stdout


def perf_kmem(options, trace):
    command = ["perf", "kmem", "-f", "-i", trace, *options.split(), "stat"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}, check=True
    )
    return done.stdout


def cells(text):
    lines = (line for line in text.splitlines() if " | " in line)
    return [[cell.strip() for cell in line.split(" | ")] for line in lines][1:]


@needs_perf
@pytest.mark.parametrize(
    "options",
    [
        "--caller --alloc",
        "--caller -s bytes -s callsite -l 5 --alloc -s hit,ptr -l 3",
        "-l 2 -s ptr --alloc --caller",
        "--caller -l 0",
        "--caller --time 162.7,163",
    ],
)
def test_slab_tables_are_perfs_but_for_its_double_counting(options):
    def comparable(text):
        text = re.sub(r"\| +\d+ (\| +[\d.]+%)$", r"\1", text, flags=re.M)
        return re.sub(r"^(Total bytes freed|Net total|Cross CPU).*\n", "", text, flags=re.M)

    ours, theirs = kmem(f"stat --raw-ip {options}", SLAB), perf_kmem(f"--raw-ip {options}", SLAB)
    assert comparable(ours) == comparable(theirs)


@needs_perf
@pytest.mark.parametrize("options", ["--alloc", "--alloc -s order,page -l 4", "--alloc --live"])
def test_page_tables_are_perfs_but_for_types_and_call_sites(options):
    def comparable(text):
        text = re.sub(r" RECLAIM \|| MOVABLE \|", "", text[: text.index("\nOrder ")])
        return re.sub(r"\| \S+$", "", text, flags=re.M)

    options = f"--page {options}"
    assert comparable(kmem(f"{options} stat", PAGE)) == comparable(perf_kmem(options, PAGE))


@pytest.fixture
def small(tracer, tmp_path):
    s = two_tasks().at(2000).kmalloc(OBJECT, 32, 64, site=inside("open_file", 0x2A))
    s.at(3000).kmalloc(OBJECT + 64, 3000, 4096, site=inside("make_pipe")).kmalloc(0, 99)
    s.at(4000, cpu=1).kfree(OBJECT).kfree(OBJECT).kfree(0)
    for frame, order, offset in ((4096, 12, 0x10), (1, 0, 0x20), (FAILED_PFN, 1, 0x10)):
        s.stack(inside("__alloc_frozen_pages_noprof"), inside("page_fault", offset))
        s.page_alloc(frame, order, gfp=0, migratetype=1)
    return save_with_stacks(s.page_free(4100, 2).page_free(1).page_free(9), tracer, tmp_path)


def test_the_slab_report(small):
    text = kmem("--caller stat", small)
    assert cells(text) == [
        ["open_file+2a", "64/64", "32/32", "1", "1", "50.000%"],
        ["make_pipe+10", "4096/4096", "3000/3000", "1", "0", "26.758%"],
    ]
    assert "Total bytes freed:     64\nNet total bytes allocated: 4096\n" in text
    assert text.endswith("Cross CPU allocations: 0/2\n")


def test_options_count_wherever_they_stand(small):
    expected = kmem("--caller -s wasted -l 1 stat", small)
    assert [row[0] for row in cells(expected)] == ["make_pipe+10", "..."]
    assert kmem("stat --caller --sort=wasted -l1", small) == expected
    assert kmem("-f -v -l 1 -s wasted stat --caller", small) == expected


def test_time_includes_both_ends_and_pairs_across_them(small):
    text = kmem("stat --caller --time 0.000003,0.000004", small)
    assert [row[0] for row in cells(text)] == ["make_pipe+10"]
    assert "Total bytes freed:     64\n" in text
    assert kmem("stat --caller --time +2us,", small) == text
    assert "Total bytes allocated: 64\n" in kmem("stat --time 0,0.000002", small)


def test_the_page_report_survives_what_aborts_perf(small):
    """A split block, flags without a name and an order above 10."""
    text = kmem("stat --page --caller --page-size 4K", small)
    assert [row[:4] + row[5:] for row in cells(text)] == [
        ["16384", "1", "12", "MOVABLE", "page_fault+10"],
        ["4", "1", "0", "MOVABLE", "page_fault+20"],
    ]
    totals = re.findall(r"^Total (.*?) *: +(\d+) +\[ +(\d+) KB \]$", text, re.M)
    assert totals == [
        ("allocation requests", "3", "16396"),
        ("free requests", "3", "24"),
        ("alloc+freed requests", "2", "20"),
        ("alloc-only requests", "1", "16368"),
        ("free-only requests", "1", "4"),
        ("allocation failures", "1", "8"),
    ]
    assert text.splitlines()[-1].split() == ["12", ".", ".", "1", ".", "."]
    (live,) = cells(kmem("stat --page --alloc --live --raw-ip --page-size 4K", small))
    assert (live[0], live[1], live[-1]) == ("4096", "16368", f"{inside('page_fault'):x}")


def test_the_input_is_perf_data_or_a_pipe(tmp_path):
    shutil.copy(SLAB, tmp_path / "perf.data")
    expected = kmem("stat", SLAB)
    assert run("kmem", "stat", cwd=tmp_path, stdin=subprocess.DEVNULL).stdout == expected
    with subprocess.Popen(["cat", SLAB], stdout=subprocess.PIPE) as cat:
        assert run("kmem", "stat", stdin=cat.stdout).stdout == expected


def test_a_trace_without_the_events_is_refused_with_perfs_status(tmp_path):
    assert kmem("stat --page", SLAB, status=255) == ""
    assert "kmalloc" in run("kmem", "stat", "-i", PAGE, status=255).stderr
    assert kmem("stat", tmp_path / "missing", status=255) == ""


@pytest.mark.parametrize(
    "options",
    ["", "top", "stat extra", "stat -s order", "stat -l x", "stat --time 2,1", "stat --time a"],
)
def test_wrong_usage_has_perfs_status(options):
    assert kmem(options, SLAB, status=129) == ""


def test_live_says_that_it_is_for_pages():
    done = run("kmem", "stat", "--live", "-i", FIXTURES / "perf-kmem-slab.data")
    assert "--live has no effect without --page" in done.stderr
