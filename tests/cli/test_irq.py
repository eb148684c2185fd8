import pytest

from support.run import report, rows
from support.scenario import IDLE, Scenario


def irqs(trace, *arguments):
    found = rows("irqs", "irq", trace, *arguments)
    return {(r["kind"], r["number"], r["name"]): (r["count"], r["total_ns"]) for r in found}


def raises(trace):
    return [
        r["duration_ns"] for r in rows("irq_log", "irq", "--log", trace) if r["kind"] == "raise"
    ]


def test_nested_time_is_subtracted(tracer, tmp_path):
    s = Scenario()
    s.at(1000).softirq_entry("NET_RX").at(1010).irq_entry(24, "eth0").at(1012).irq_entry(9, "acpi")
    s.at(1015).irq_exit(9).at(1030).irq_exit(24).at(1040).vector_entry().at(1045).vector_exit()
    assert irqs(s.at(1100).softirq_exit("NET_RX").save(tracer, tmp_path)) == {
        ("soft", 3, "NET_RX"): (1, 75),
        ("hard", 24, "eth0"): (1, 17),
        ("hard", 9, "acpi"): (1, 3),
        ("vector", 236, "local_timer"): (1, 5),
    }


def test_handlers_of_a_shared_line_have_their_own_rows(tracer, tmp_path):
    s = Scenario()
    s.at(1000).irq_entry(16, "a").after(3).irq_exit(16).irq_entry(16, "b").after(5).irq_exit(16)
    assert irqs(s.save(tracer, tmp_path)) == {("hard", 16, "a"): (1, 3), ("hard", 16, "b"): (1, 5)}


def test_raises_coalesce(tracer, tmp_path):
    s = Scenario()
    s.at(1000).softirq_raise(1).at(1004).softirq_entry(1).at(1005).softirq_raise(1)
    s.at(1006).softirq_raise(1).softirq_exit(1).at(1012).softirq_entry(1).softirq_exit(1)
    s.at(2000).softirq_raise(1).at(2001).softirq_entry(1).softirq_exit(1)
    assert raises(s.save(tracer, tmp_path)) == [4, 7, 1]


def test_an_exit_without_its_entry_is_counted_apart(tracer, tmp_path):
    s = Scenario()
    s.at(1000).softirq_raise(1).at(1010).softirq_exit(1)
    trace = s.at(2000).softirq_entry(1).after(2).softirq_exit(1).save(tracer, tmp_path)
    assert irqs(trace) == {("soft", 1, "TIMER"): (1, 2)}
    assert raises(trace) == []


def test_only_what_the_edges_do_not_explain_is_noted(tracer, tmp_path):
    s = Scenario(cpus=2)
    s.at(1000, cpu=0).irq_exit(5).softirq_exit(1).irq_entry(5).irq_exit(5)
    s.at(2000, cpu=1).irq_exit(5).softirq_entry(1).irq_entry(5)
    for name, expected in ("edges", {}), ("middle", {"unpaired_interrupts": 1}):
        (tmp_path / name).mkdir()
        assert report("irq", s.save(tracer, tmp_path / name))["trace"]["anomalies"] == expected
        s.at(3000, cpu=0).irq_exit(5)


def test_a_timer_can_interrupt_a_timer(tracer, tmp_path):
    s = Scenario()
    s.at(1000).softirq_entry(8).event("hrtimer_expire_entry", hrtimer=1)
    s.at(1010).irq_entry(3, "timer").event("hrtimer_expire_entry", hrtimer=2)
    s.at(1015).event("hrtimer_expire_exit", hrtimer=2).irq_exit(3)
    s.at(1100).event("hrtimer_expire_exit", hrtimer=1).softirq_exit(8)
    found = irqs(s.save(tracer, tmp_path))
    assert found == {("soft", 8, "HRTIMER"): (1, 95), ("hard", 3, "timer"): (1, 5)}


def preempted_softirq(last_cpu):
    """It has 100 of its own on CPU 0, is out for 5,000, and has 200 more on `last_cpu`."""
    s = Scenario(cpus=2)
    app, urgent = s.task(100, "app"), s.task(200, "urgent")
    s.at(1000, cpu=0).switch(app).at(2000).softirq_entry(3)
    s.at(2050).irq_entry(9, "eth").at(2060).irq_exit(9).at(2110).switch(urgent, "R")
    s.at(3000).irq_entry(9, "eth").at(3020).irq_exit(9)
    s.at(4000).softirq_entry(1).at(4007).softirq_exit(1)
    return s.at(7110, cpu=last_cpu).switch(app).at(7310).softirq_exit(3).at(8000).switch(IDLE)


@pytest.mark.parametrize("last_cpu, by_cpu", [(0, [307, 0]), (1, [107, 200])])
def test_a_softirq_can_be_switched_out(tracer, tmp_path, last_cpu, by_cpu):
    trace = preempted_softirq(last_cpu).save(tracer, tmp_path)
    assert irqs(trace) == {
        ("soft", 3, "NET_RX"): (1, 300),
        ("soft", 1, "TIMER"): (1, 7),
        ("hard", 9, "eth"): (2, 30),
    }
    assert [row["soft_ns"] for row in rows("irq_cpus", "irq", "--sort", "cpu", trace)] == by_cpu
    assert report("irq", trace)["trace"]["anomalies"] == {}


def test_a_softirq_that_is_switched_out_delays_only_its_own_task(tracer, tmp_path):
    trace = preempted_softirq(0).save(tracer, tmp_path)
    for tid, expected_ns in (100, 310), (200, 27):
        causes = rows("why_causes", "why", "--tid", tid, "--begin", 1000, "--end", 7500, trace)
        own = [row for row in causes if row["cause"] == "interrupt" and row["tid"] in (tid, None)]
        assert sum(row["ns"] for row in own) == expected_ns


def test_a_softirq_does_not_resume_across_a_loss(tracer, tmp_path):
    s = Scenario()
    app = s.task(100, "app")
    s.at(1000).switch(app).softirq_entry(3).at(2000).switch(s.task(200, "urgent"), "R")
    s.at(3000).lost(5).at(4000).switch(app).at(5000).softirq_exit(3)
    assert irqs(s.save(tracer, tmp_path)) == {}


def test_an_entry_does_not_outlive_a_switch_or_a_loss(tracer, tmp_path):
    s = Scenario()
    s.at(1000).irq_entry(5).at(1100).switch(s.task(100, "a")).at(1200).irq_exit(5)
    s.at(2000).irq_entry(5).at(3000).lost(2).at(3001).irq_exit(5).switch(IDLE)
    assert irqs(s.save(tracer, tmp_path)) == {}


def test_softirq_names_follow_the_kernel(tracer, tmp_path):
    for release, name in ("4.4.0", "BLOCK_IOPOLL"), ("4.5.0", "IRQ_POLL"):
        s = Scenario(release=release)
        for vec in 5, 10, 200:
            s.after(10).softirq_raise(vec).softirq_entry(vec).after(1).softirq_exit(vec)
        (tmp_path / release).mkdir()
        found = irqs(s.save(tracer, tmp_path / release))
        assert set(found) == {("soft", 5, name), ("soft", 10, None), ("soft", 200, None)}


def test_names_of_older_lttng(tmp_path):
    s = Scenario()
    s.at(1000).event("softirq_entry", vec=9).after(4).event("softirq_exit", vec=9)
    assert irqs(s.save("lttng", tmp_path)) == {("soft", 9, "RCU"): (1, 4)}


def test_filters_select_the_cpu_and_the_interrupted_task(tracer, tmp_path):
    s = Scenario(cpus=2)
    s.at(1000, cpu=0).switch(s.task(100, "a")).irq_entry(1, "x").after(3).irq_exit(1)
    s.at(1000, cpu=1).switch(s.task(200, "b")).irq_entry(1, "x").after(5).irq_exit(1)
    trace = s.save(tracer, tmp_path)
    assert irqs(trace, "--cpu", 1) == irqs(trace, "--comm", "b") == {("hard", 1, "x"): (1, 5)}


def test_a_kind_that_was_not_recorded_is_unknown(tracer, tmp_path):
    trace = Scenario().at(1000).irq_entry(1).after(3).irq_exit(1).save(tracer, tmp_path)
    [totals] = rows("irq_totals", "irq", trace)
    assert (totals["hard_ns"], totals["soft_ns"], totals["vector_ns"]) == (3, None, None)
