"""What only the start of a trace cuts gets no note."""

from support.run import report, rows
from support.scenario import Scenario


def test_the_call_that_a_task_is_in_at_the_start(tracer, tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "app"))
    for count, expected in (1, {}), (2, {"calls_without_entry": 1}):
        (tmp_path / str(count)).mkdir()
        trace = s.after(10).syscall_exit(1, "read").save(tracer, tmp_path / str(count))
        assert report("syscalls", trace)["trace"]["anomalies"] == expected
        assert rows("syscalls", "syscalls", trace)[0]["untimed_calls"] == count


def test_the_stall_that_a_task_is_in_at_the_start(tracer, tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "app")).reclaim_end(1).after(5).reclaim_begin()
    for name, expected in ("edge", {}), ("later", {"unpaired_stall": 1}):
        (tmp_path / name).mkdir()
        trace = s.after(10).reclaim_end(1).save(tracer, tmp_path / name)
        assert report("pressure", trace)["trace"]["anomalies"] == expected
