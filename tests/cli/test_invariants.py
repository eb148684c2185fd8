"""The laws of support/invariants.py, on every trace among the fixtures and on random schedules."""

import pytest

from support.invariants import LAWS, Subject
from support.run import DEMO, FIXTURES
from support.schedules import Schedule, boot

PATTERNS = "*.data", "*.dat", "ftrace-*.txt", "lttng-*"
TRACES = [DEMO, *sorted(path for pattern in PATTERNS for path in FIXTURES.glob(pattern))]
SEEDS = range(4)


@pytest.fixture(
    scope="module", params=[*TRACES, *SEEDS, "boot"], ids=lambda p: getattr(p, "name", p)
)
def subject(request, tmp_path_factory):
    folder, seed = tmp_path_factory.mktemp("invariants"), request.param
    if request.param == "boot":
        return Subject(boot().save("perf", folder), folder)
    if seed not in SEEDS:
        return Subject(request.param, folder)
    schedule = Schedule(seed, lossy=seed > 0)
    return Subject(schedule.s.save("perf" if seed % 2 else "lttng", folder), folder)


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.__name__)
def test_law(subject, law):
    assert subject.commands
    assert list(law(subject)) == []
