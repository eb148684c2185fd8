"""Random CTF layouts read back exactly. A failing seed is in the test's name."""

import pytest

from support import ctf_random
from support.ctf_writer import NS_PER_S
from support.run import events, report


@pytest.mark.parametrize("seed", range(200))
def test_random_layout_reads_back(seed, tmp_path):
    trace, expected = ctf_random.random_trace(seed)
    trace.save(tmp_path)
    # Where a cycle is not a whole number of nanoseconds, the offset may be rounded apart.
    slack_ns = 1 if NS_PER_S % trace.clock.freq else 0
    ctf_random.assert_same_events(events(tmp_path), expected, slack_ns)

    # Counting steps over the fields that `events` decodes.
    counts = report("info", tmp_path)["tables"]["event_counts"]["rows"]
    names = [event["name"] for event in expected]
    assert {row["name"]: row["count"] for row in counts if row["count"]} == {
        name: names.count(name) for name in names
    }
