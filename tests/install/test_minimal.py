"""A build with every optional feature off."""

import gzip
import re
import subprocess

import pytest

from support.run import BINARY, DEMO, FIXTURES, run
from support.terminal import Terminal

SLAB = FIXTURES / "perf-kmem-slab.data"


def test_it_links_no_optional_library():
    libraries = subprocess.check_output(["ldd", BINARY], text=True)
    assert "libzstd" in libraries
    assert re.findall("libarchive|libdw|libelf|libsqlite|libcairo|libncurses", libraries) == []


def test_the_main_job_works():
    assert "54,967 events read" in run(DEMO).stdout


@pytest.mark.parametrize(
    "arguments",
    [["boot", "--chart", "out.svg"], ["report", "-o", "out"], ["export", "--to=perfetto", "-oout"]],
)
def test_what_needs_no_library_is_written(arguments, tmp_path):
    run(*arguments, DEMO, cwd=tmp_path)
    assert [path.stat().st_size > 1000 for path in tmp_path.iterdir()] == [True]


@pytest.mark.parametrize(
    ("feature", "arguments"),
    [
        ("sqlite", ["sql", "SELECT 1", DEMO]),
        ("sqlite", ["export", "--to", "sqlite", "-o", "out.db", DEMO]),
        ("libmicrohttpd", ["open", DEMO]),
        ("cairo", ["boot", "--chart", "out.png", DEMO]),
        ("cairo", ["boot", "--chart", "out.pdf", DEMO]),
        ("libdw", ["slab", "--vmlinux", BINARY, SLAB]),
        ("libarchive", ["boot", FIXTURES / "boot-systemd.tgz"]),
    ],
)
def test_a_missing_feature_is_named(feature, arguments, tmp_path):
    assert f"built without {feature}" in run(*arguments, status=1, cwd=tmp_path).stderr.lower()
    assert list(tmp_path.iterdir()) == []


def test_top_prints_reports_but_has_no_screen(tmp_path):
    assert "CHIEF CULPRIT" in run("top", DEMO).stdout
    terminal = Terminal(tmp_path, columns=200)
    try:
        terminal.start("top", DEMO)
        assert "built without ncurses" in "".join(terminal.showing("status 1"))
    finally:
        terminal.close()


def test_a_compressed_trace_is_not_taken_for_damage(tmp_path):
    (tmp_path / "perf.gz").write_bytes(gzip.compress(SLAB.read_bytes()))
    assert "built without libarchive" in run(tmp_path / "perf.gz", status=1).stderr
