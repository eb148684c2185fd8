"""The metrics pass Prometheus's own checker."""

import pytest

from support.promtool import complaints
from support.run import DEMO, FIXTURES, run
from support.stalls import Stalls


@pytest.mark.parametrize("trace", [DEMO, FIXTURES / "perf-containers.data"])
def test_a_report(trace):
    assert complaints(run("top", "--format", "openmetrics", trace).stdout) == (0, "")


def test_an_odd_name(tmp_path):
    trace = Stalls('/a"} 1\n\\n\x1b日').staged().save("perf", tmp_path)
    assert complaints(run("--format", "openmetrics", trace).stdout) == (0, "")


def test_the_checker_can_fail():
    assert complaints("kblame_lost_total 1\n")[0]
