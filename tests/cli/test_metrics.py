"""--format openmetrics, as Prometheus's own Python library reads it."""

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from support.run import DEMO, rows, run
from support.scenario import IDLE
from support.stalls import Stalls

FORMAT = "--format", "openmetrics"


def samples(text, name):
    """By their labels' values, in the order of the labels' names."""
    family = next(f for f in text_string_to_metric_families(text) if f.name == f"kblame_{name}")
    return {tuple(v for _, v in sorted(s.labels.items())): s.value for s in family.samples}


@pytest.mark.parametrize("command", ["summary", "cgroups", "top"])
def test_time_lost_by_cgroup_and_cause(command, tmp_path):
    text = run(command, *FORMAT, Stalls().staged().save("perf", tmp_path)).stdout
    assert {labels: value for labels, value in samples(text, "lost_seconds").items() if value} == {
        ("cpu_wait", "/media"): 0.45,
        ("disk", "/media"): 0.3,
        ("cpu_max", "/batch"): 0.08,
    }
    assert samples(text, "cpu_seconds")["/noisy",] == 0.5
    assert samples(text, "observed_seconds") == {(): 3}
    assert samples(text, "lost_events") == {(): 0}


def test_a_cause_that_was_not_recorded_has_no_series():
    text = run(*FORMAT, DEMO).stdout
    assert ("steal", "[unknown]") not in samples(text, "lost_seconds")
    busy_ns = rows("cpu_totals", "cpu", DEMO)[0]["busy_ns"]
    assert samples(text, "cpu_seconds") == {("[unknown]",): pytest.approx(busy_ns / 1e9)}


def test_each_interval_is_an_exposition_of_its_own(tmp_path):
    text = run("top", *FORMAT, "--interval", "1s", Stalls().staged().save("perf", tmp_path)).stdout
    found = [samples(part + "# EOF\n", "lost_seconds") for part in text.split("# EOF\n")[:-1]]
    assert [sum(each.values()) for each in found] == [0.45, 0.08, 0.3]


def test_labels_are_bounded_and_nothing_is_left_out(tmp_path):
    s = Stalls()
    for number in range(1, 251):
        task = s.task(1000 + number, "worker")
        s.groups.add(f"/pod{number}" + "x" * 600 * (number == 250), members=[task])
        s.switch(task, "S").after(number * 1000)
    times = samples(run(*FORMAT, s.switch(IDLE, "S").save("perf", tmp_path)).stdout, "cpu_seconds")
    assert set(times) == {("[other]",)} | {(f"/pod{number}",) for number in range(150, 250)}
    assert sum(times.values()) == pytest.approx(sum(range(251)) / 1e6)


def test_a_name_stays_a_label(tmp_path):
    trace = Stalls('/a"} 1\n\\n\x1b日').staged().save("perf", tmp_path)
    assert ('/a"} 1\n\\n\\x1b日',) in samples(run(*FORMAT, trace).stdout, "cpu_seconds")


@pytest.mark.parametrize(
    "arguments", [["cpu"], ["top", "--by", "process"], ["cgroups", "--table", "throttles"]]
)
def test_what_it_cannot_honour_is_refused(arguments):
    assert "openmetrics" in run(*arguments, *FORMAT, DEMO, status=2).stderr
