"""What `kblame io` finds in real recordings is what their workload says it did."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from support.run import report

RECORDED = Path(os.environ.get("KBLAME_CORPUS", "/nonexistent")) / "recorded"
pytestmark = pytest.mark.skipif(not RECORDED.is_dir(), reason="KBLAME_CORPUS is not set")

TABLES = ["io_calls", "disks", "disk_threads"]
COLUMNS = {"read": ("reads", "read_bytes"), "write": ("writes", "written_bytes")}


@pytest.fixture(scope="module", params=["lttng-mixed", "lttng-nocontext", "perf-mixed"])
def recording(request):
    name = request.param
    wanted = [word for table in TABLES for word in ("--table", table)]
    tables = report("io", *wanted, RECORDED / f"{name}.tar.xz")["tables"]
    truth = json.loads((RECORDED / "truth.json").read_text())[name]
    return name, truth, {table: tables[table]["rows"] for table in TABLES}


def as_recorded(recording, comm, path):
    """perf has no names. LTTng has no address of bind or sendto, and none of a Unix socket."""
    if recording.startswith("perf"):
        return None
    protocol = path.partition(":")[0]
    is_unnamed = protocol in ("udp", "unix") or (protocol == "tcp" and comm.endswith("-srv"))
    return protocol if is_unnamed else path


def test_bytes_and_calls(recording):
    name, truth, tables = recording
    tasks = {comm: task for comm, task in truth.items() if "io" in task}
    expected, found = Counter(), Counter()
    for comm, task in tasks.items():
        for io in task["io"]:
            key = task["tid"], as_recorded(name, comm, io["object"]), io["call"], io["dir"]
            expected[*key, "calls"] += io["calls"]
            expected[*key, "bytes"] += io["bytes"]
    comms = {task["tid"]: comm for comm, task in tasks.items()}
    for row in tables["io_calls"]:
        if row["tid"] not in comms:
            continue
        path = as_recorded(name, comms[row["tid"]], row["path"] or "")
        for direction, (calls, size) in COLUMNS.items():
            found[row["tid"], path, row["syscall"], direction, "calls"] += row[calls]
            found[row["tid"], path, row["syscall"], direction, "bytes"] += row[size]
    assert len(expected) > 100
    if name.startswith("perf"):
        # Without names, the workload's reads of /proc and writes of its own report are mixed in.
        expected = {key: n for key, n in expected.items() if key[2] not in ("read", "write")}
    assert {key: found[key] for key in expected} == expected


def test_sync_calls(recording):
    _, truth, tables = recording
    task = truth["wl-fsync"]
    calls = {
        row["syscall"]: row["calls"] for row in tables["io_calls"] if row["tid"] == task["tid"]
    }
    assert calls["fsync"] == task["fsync_calls"]
    assert calls["fdatasync"] == task["fdatasync_calls"]


@pytest.mark.parametrize("comm", ["wl-direct", "wl-direct-dm"])
def test_direct_io_reaches_the_disk_in_its_tasks_name(recording, comm):
    _, truth, tables = recording
    [row] = [row for row in tables["disk_threads"] if row["tid"] == truth[comm]["tid"]]
    sizes = {io["dir"]: io["bytes"] for io in truth[comm]["io"]}
    assert row["written_bytes"] == sizes["write"]
    # It may also have read a block of the file system's own.
    assert 0 <= row["read_bytes"] - sizes["read"] <= 8192


def test_layers_agree(recording):
    disks = {row["number"]: row for row in recording[2]["disks"]}
    disk, first, second, volume = (disks[n] for n in ("254:16", "254:17", "254:18", "253:0"))
    for column in "read_bytes", "written_bytes":
        assert disk[column] == first[column] + second[column]
        assert volume[column] == second[column] > 0
