"""The critical paths of the workload's tasks are what it was written to make them."""

import os
from pathlib import Path

import pytest

from support.run import rows

CORPUS = Path(os.environ.get("KBLAME_CORPUS", "/nonexistent"))
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="KBLAME_CORPUS is not set")

# A task, the part of its path that is meant, and the least share of that part.
EXPECTED = [
    ("wl-hog-nice", "cpu_wait", ("wl-hog", "wl-sleeper", "wl-sleeper-rt"), "", 0.5),
    ("wl-ping", "running", ("wl-pong",), "", 0.1),
    ("wl-fsync", "disk", None, "254:16", 0.02),
    ("wl-sleeper-rt", "timer", None, "", 0.1),
    ("wl-convoy-1", "running", ("wl-convoy-0", "wl-convoy-2", "wl-convoy-3"), "", 0.1),
]


def share(found, cause, comms=None, detail=""):
    return sum(
        row["share"]
        for row in found
        if row["cause"] == cause
        and (not comms or row["comm"] in comms)
        and (row["detail"] or "").startswith(detail)
    )


@pytest.mark.parametrize("recording", ["lttng-mixed", "perf-mixed", "tracecmd-v7"])
@pytest.mark.parametrize(("comm", "cause", "comms", "detail", "least"), EXPECTED)
def test_workload(recording, comm, cause, comms, detail, least):
    found = rows("why_causes", "why", "--comm", comm, CORPUS / f"recorded/{recording}.tar.xz")
    assert share(found, cause, comms, detail) >= least
    assert share(found, "unknown") < 0.05


def test_wget_waits_for_the_network():
    found = rows("why_causes", "why", "--comm", "wget", CORPUS / "public/ctf-lttng2.10-wget.tgz")
    assert share(found, "network") > 0.5
