"""The page of the largest recording."""

import os
import tarfile
from pathlib import Path

import pytest

from support.page import Page
from support.run import report

RECORDED = Path(os.environ.get("KBLAME_CORPUS", "/nonexistent")) / "recorded"
pytestmark = pytest.mark.skipif(not RECORDED.is_dir(), reason="KBLAME_CORPUS is not set")


def test_it_is_small_and_its_totals_are_those_of_the_json(tmp_path):
    with tarfile.open(RECORDED / "lttng-big.tar.xz") as archive:
        archive.extractall(tmp_path)
    trace = tmp_path / "lttng-big/trace"
    page, tables = Page(tmp_path, trace), report(trace)["tables"]

    assert page.path.stat().st_size <= 5_000_000
    for name in tables:
        if name.endswith(("_totals", "_latency", "findings")):
            assert page.rows(name) == tables[name]["rows"]
    for metric, name, column in [
        ("cpu", "cpu_totals", "busy_ns"),
        ("slab", "slab_totals", "held_bytes"),
        ("page_bytes", "page_totals", "held_bytes"),
        ("disk", "disk_totals", "bytes"),
        ("network", "interface_totals", "bytes"),
    ]:
        assert page.total(metric) == tables[name]["rows"][0][column]
