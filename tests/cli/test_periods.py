import csv
import fnmatch
import operator
import random
from collections import Counter

import pytest

from support import ctf_types, ctf_writer
from support.periods import (
    EPOCH_NS,
    LOST,
    USER_SPACE,
    between,
    named,
    nested_events,
    nested_periods,
    write_events,
)
from support.run import DEMO, FIXTURES, events, report, rows, rows_by, run, warning_codes
from support.scenario import IDLE, Scenario

SAME_THREAD = "$evt.$tid == $begin.$evt.$tid"


def log(trace, *arguments):
    return rows("period_log", "periods", "--log", trace, *arguments)


def spans(trace, *arguments):
    found = log(trace, *arguments)
    return [(row["begin_ns"] - EPOCH_NS, row["duration_ns"]) for row in found]


def matches(trace, test):
    """Whether the trace's event `x` passes the test."""
    return bool(log(trace, "--period", f"p : {named('x')} && {test} : {named('end')}"))


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    fields = {
        "big": 2**60 + 1,
        "address": 0xFFFF888000000008,
        "one": 1,
        "minus": -1,
        "half": 0.5,
        "whole": 1.0,
        "path": '/a/b "c"\\',
        "echo": "x",
    }
    return write_events(tmp_path_factory.mktemp("values"), [(1, "x", fields), (2, "end", {})])


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        (r'$evt.path == "/a/b \"c\"\\"', True),
        ('$evt.path =* "/a/[!x] *"', True),
        ('$evt.path =* "/A*"', False),
        ('$evt.path =* "/a"', False),
        ("$evt.$name == $begin.$evt.$name", True),
        ("$evt.$name == $evt.echo", True),
        (f"$evt.big == {2**60 + 1}", True),
        (f"$evt.big == {2**60}", False),
        (f"$evt.big > {2**60}.0", True),
        ("$evt.address == 0xffff888000000008", True),
        ("$evt.address > $evt.minus", True),
        ("$evt.address < 1.8446744073709552e19", True),
        ("$evt.minus == 0xffffffffffffffff", False),
        ("$evt.minus > -9223372036854775808", True),
        ("$evt.one == 1.9", False),
        ("$evt.one < 1.9 && $evt.one >= +1e0 && $evt.minus < -.5", True),
        ("$evt.one == $evt.whole && $evt.half == 5e-1", True),
        ("$evt.absent != 1", False),
        ("$evt.absent == $evt.absent", False),
        ("!($evt.absent == 1)", True),
        ('$evt.one == "1"', False),
        ('$evt.one != "1"', True),
        ("($evt.one == 1 || $evt.one == 2 && $evt.one == 3)", True),
        ("!\n!$evt . $payload . one==1", True),
    ],
)
def test_comparisons_are_exact(values, test, holds):
    assert matches(values, test) == holds


@pytest.mark.parametrize(
    ("definition", "place", "cause"),
    [
        ("p $evt.a == 1", "column 3,", "expected ':'"),
        ("p : $evt.a = 1", "column 12,", "expected =="),
        ('p : $evt.a == "é" & 1', "column 19,", "expected &&"),
        ("p :\n  $evt.a == 1 ||", "line 2, column 17, at the end", "expected $evt"),
        ('p : $evt.a == "open', "column 15,", "closing quote"),
        ("p : 1 == $evt.a", "column 5,", "expected $evt"),
        ("p : $evt.a == 18446744073709551616", "column 15,", "64 bits"),
        ("p : $evt.a == 1x", "column 15,", "not a number"),
        ("p : $evt.$name == 1", "column 19,", "a name is compared"),
        ('p : $evt.a < "b"', "column 14,", "a string is compared"),
        ("p : $evt.a.b == 1", "column 11,", "cannot be named"),
        ("p : $parent.$begin.$evt.a == 1", "column 5,", "no parent"),
        ("p(q) : $evt.a == 1", "column 3,", "earlier period"),
        ("p : " + "(" * 5000, "column 105,", "limit of 100"),
    ],
    ids=range(14),
)
def test_an_error_points_at_its_column(definition, place, cause):
    message = run("periods", "--period", definition, DEMO, status=2).stderr
    assert f"is wrong at {place}" in message
    assert cause in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["periods", "--period", "a : $evt.x == 1"], "already defined"),
        (["periods", "--period-captures", "z : $evt.x"], "name of a period"),
        (["periods", "--period-captures", "a : x = $evt.x, x = $evt.y"], "already a capture"),
        (["periods", "--period-select", "aa"], "no period 'aa'"),
        (["periods", "--group-by", "a.x"], "no PERIOD.CAPTURE"),
        (["cpu", "--interval", "1s"], "give one"),
    ],
)
def test_options_must_fit(arguments, cause):
    assert cause in run(*arguments, *between("a", "A", "Ae"), DEMO, status=2).stderr


def test_a_period_is_needed():
    assert "define a period" in run("periods", DEMO, status=2).stderr
    assert "need a --period" in run("cpu", "--period-min", "1s", DEMO, status=2).stderr


@pytest.mark.parametrize("header", ["compact", "large"])
def test_scopes_and_enumerations(tmp_path, header):
    def level():
        return ctf_types.Struct({"n": ctf_types.Integer(8), "id": ctf_types.Integer(8)})

    trace = ctf_writer.Trace()
    channel = trace.stream_class(header, context=level())
    colour = ctf_types.Enum(ctf_types.Integer(8), {"red": (0, 4), "blue": (5, 9)})
    payload = ctf_types.Struct({"n": ctf_types.Integer(8), "colour": colour})
    kind = channel.event_class("x", payload, context=level(), number=6)
    stream = channel.stream(cpu=3)
    for time in 10, 20:
        stream.add(kind, time, {"n": 1, "colour": 7}, {"n": 3, "id": 5}, {"n": 2, "id": 4})
    trace.save(tmp_path)
    expected = {
        "$evt.n": 1,
        "$evt.$ctx.n": 2,
        "$evt.$stream_ctx.n": 3,
        "$evt.id": 4,
        "$evt.$header.id": 6,
        "$evt.$pkt_ctx.cpu_id": 3,
        "$evt.magic": ctf_writer.STREAM_MAGIC,
        "$evt.colour": "blue",
    }
    definition = 'p : $evt.colour == "blue" && $evt.colour == 7'
    captures = "p : $evt.$pkt_header.n, " + ", ".join(expected)
    [row] = log(tmp_path, "--period", definition, "--period-captures", captures)
    assert row["captures"] == expected


class Expressions:
    """Random expressions, each as text and as a function of (event, begin, parent's begin)."""

    RELATIONS = (("==", operator.eq),) * 4 + (("!=", operator.ne), ("<", operator.lt))
    SOURCES = ("$evt.", "$begin.$evt.", "$parent.$begin.$evt.")

    def __init__(self, seed):
        self.random = random.Random(seed)

    def comparison(self, sources):
        choice = self.random.choice
        if self.random.random() < 0.3:
            at, glob = choice([0, 0, 0, sources - 1]), choice(["e0", "e1", "e[12]"])
            text = f'{self.SOURCES[at]}$name =* "{glob}"'
            return text, lambda *seen: fnmatch.fnmatchcase(seen[at][1], glob)
        sign, relation = choice(self.RELATIONS)
        sides = [(0, choice("xyz")), (self.random.randrange(sources), choice("xyz"))]
        self.random.shuffle(sides)

        def holds(*seen):
            pair = [seen[at][2].get(field) for at, field in sides]
            return None not in pair and relation(*pair)

        return f" {sign} ".join(self.SOURCES[at] + field for at, field in sides), holds

    def make(self, sources, depth=3):
        kind = self.random.choice(["&&", "&&", "||", "!", ""]) if depth else ""
        if not kind:
            return self.comparison(sources)
        a, first = self.make(sources, depth - 1)
        if kind == "!":
            return f"!({a})", lambda *seen: not first(*seen)
        b, second = self.make(sources, depth - 1)
        join = all if kind == "&&" else any
        return f"({a} {kind} {b})", lambda *seen: join([first(*seen), second(*seen)])


def interpret(timeline, root, child):
    """Tests every open instance against every event."""
    roots, finished = [], []
    for event in timeline:
        for begin, children in roots:
            ended = [first for first in children if child[1](event, first, begin)]
            finished += [("r/c", first[0], event[0], begin[0]) for first in ended]
            children[:] = [first for first in children if first not in ended]
        finished += [("r", b[0], event[0], None) for b, _ in roots if root[1](event, b)]
        roots = [each for each in roots if not root[1](event, each[0])]
        if root[0](event, event):
            roots.append((event, []))
        for begin, children in roots:
            if child[0](event, event, begin):
                children.append(event)
    return Counter(each[:3] for each in finished)


def test_random_definitions_match_a_plain_interpreter(tmp_path):
    dice = random.Random(1)
    layouts = {"e0": "xy", "e1": "zyx", "e2": "x"}
    names = dice.choices(list(layouts), k=80)
    timeline = [
        (time, name, {field: dice.randrange(-1, 4) for field in layouts[name]})
        for time, name in enumerate(names, 1)
    ]
    trace, total = write_events(tmp_path, timeline), 0
    for seed in range(150):
        maker = Expressions(seed)
        texts, tests = zip(*(maker.make(sources) for sources in (2, 2, 3, 3)), strict=True)
        periods = ["--period", "r : {} : {}".format(*texts)]
        periods += ["--period", "c(r) : {2} : {3}".format(*texts)]
        found = Counter(
            (row["period"], (begin := row["begin_ns"] - EPOCH_NS), begin + row["duration_ns"])
            for row in log(trace, *periods)
        )
        assert found == interpret(timeline, tests[:2], tests[2:]), periods
        total += found.total()
    assert total > 3000


def test_without_an_end_instances_run_back_to_back(tmp_path):
    trace = write_events(tmp_path, [(time, "tick", {}) for time in (10, 30, 70)], USER_SPACE)
    assert spans(trace, "--period", f": {named('tick')}") == [(10, 20), (30, 40)]


def test_many_open_instances_find_their_own_ends(tmp_path):
    keys = list(range(5000))
    begins = [(1 + key, "in", {"key": f"k{key}"}) for key in keys]
    random.Random(0).shuffle(keys)
    ends = [(10_000 + at, "out", {"key": f"k{key}"}) for at, key in enumerate(keys)]
    found = spans(write_events(tmp_path, begins + ends), *between("p", "in", "out", "key"))
    assert found == [(1 + key, 9999 + at - key) for at, key in enumerate(keys)]


def test_a_far_descendant_counts_once_in_each_ancestor(tmp_path):
    timeline = nested_events(4)
    trace, whole = write_events(tmp_path, timeline), timeline[:-3]
    found = rows("period_nesting", "periods", trace, *nested_periods(4))
    inside = {row["ancestor"]: row for row in found if row["period"] == "a/b/c/d"}
    ns = sum(time * {"D": -1, "De": 1}.get(name, 0) for time, name, _ in whole)
    count = sum(name == "D" for _, name, _ in whole)
    assert {(row["count"], row["total_ns"]) for row in inside.values()} == {(count, ns)}
    assert list(inside) == ["a/b/c", "a/b", "a"]
    assert inside["a"]["ancestors"] == 7


def test_unfinished_instances_are_counted_apart(tmp_path):
    timeline = [(1, "A", {}), (2, "B", {}), (5, "Ae", {}), (6, "Be", {}), (7, "A", {})]
    periods = between("a", "A", "Ae") + between("b(a)", "B", "Be")
    found = rows("periods", "periods", write_events(tmp_path, timeline), *periods)
    assert [(row["count"], row["unfinished"]) for row in found] == [(1, 1), (0, 1)]


def test_children_are_grouped_by_what_the_parent_captures_at_its_end(tmp_path):
    timeline = []
    for start, status, ns in (100, 200, 5), (200, 500, 7), (300, 200, 11):
        timeline += [(start, "A", {}), (start + 1, "B", {}), (start + 1 + ns, "Be", {})]
        timeline += [(start + 50, "Ae", {"status": status})]
    options = between("a", "A", "Ae") + between("b(a)", "B", "Be")
    options += ["--period-captures", "a :: status = $evt.status", "--group-by", "status"]
    found = rows("period_groups", "periods", write_events(tmp_path, timeline), *options)
    assert {(row["period"], row["group"]): row["total_ns"] for row in found} == {
        ("a", "a.status = 200"): 100,
        ("a", "a.status = 500"): 50,
        ("a/b", "a.status = 200"): 16,
        ("a/b", "a.status = 500"): 7,
    }


@pytest.mark.parametrize("env", [{}, {"env": USER_SPACE}])
def test_no_period_spans_lost_events(tmp_path, env):
    timeline = [(1, "A", {}), (2, "Ae", {}), (3, "A", {}), (0, LOST, {})]
    timeline += [(90, "Ae", {}), (91, "A", {}), (95, "Ae", {})]
    trace, period = write_events(tmp_path, timeline, **env), between("a", "A", "Ae")
    assert spans(trace, *period) == [(1, 1), (91, 4)]
    assert rows("periods", "periods", trace, *period)[0]["dropped"] == 1
    assert "period_across_gap" in warning_codes("events", trace, *period)


def test_a_misspelt_name_or_field_is_pointed_out(values):
    assert warning_codes("periods", values, *between("p", "y", "end")) == ["empty_period"]
    assert "missing_field" in warning_codes("periods", values, *between("p", "x", "end", "typo"))


def test_an_instance_counts_in_the_interval_where_it_ends(tmp_path):
    timeline = [(0, "A", {}), (150, "Ae", {}), (160, "A", {}), (290, "Ae", {})]
    options = [write_events(tmp_path, timeline), *between("a", "A", "Ae"), "--interval", "100ns"]
    windows = report("periods", *options)["windows"]
    assert [w["tables"]["periods"]["rows"][0]["total_ns"] for w in windows] == [0, 150, 130]


@pytest.mark.parametrize(
    "trace", [DEMO, FIXTURES / "perf-mixed.data", FIXTURES / "tracecmd-io.dat"]
)
def test_periods_of_every_format_agree_with_its_events(trace):
    begun, expected = {}, []
    for event in events("--name", "*softirq_e*", trace):
        if event["name"].endswith("entry"):
            begun[event["cpu"]] = event["time_ns"]
        elif event["cpu"] in begun:
            expected.append(event["time_ns"] - begun.pop(event["cpu"]))
    period = ': $evt.$name =* "*softirq_entry" : $evt.$name =* "*softirq_exit"'
    found = log(trace, "--period", period + " && $evt.cpu_id == $begin.$evt.$cpu")
    assert [row["duration_ns"] for row in found] == expected != []


LIVES = [
    "--period",
    f"life : {named('sched_process_fork')} : {named('sched_process_exit')}"
    " && $evt.tid == $begin.$evt.child_tid",
]


@pytest.mark.parametrize(
    "command", ["cpu", "sched --log", "irq", "syscalls --top", "io --log", "pages", "slab", "leaks"]
)
def test_overlapping_windows_equal_intervals_of_the_same_span(command):
    windows = report(*command.split(), DEMO, *LIVES)["windows"]
    assert any(
        b["begin_ns"] < a["end_ns"] for a in windows for b in windows[windows.index(a) + 1 :]
    )
    for window in windows[::5]:
        edges = [
            "--begin",
            window["begin_ns"],
            "--interval",
            f"{window['end_ns'] - window['begin_ns']}ns",
        ]
        alone = report(*command.split(), DEMO, *edges)["windows"][0]
        assert window["tables"] == alone["tables"]


def test_an_edge_falls_between_events_of_the_same_time(tmp_path):
    names = ["x", "Ae", "A", "y", "Ae", "z", "A", "w", "Ae"]
    trace = write_events(tmp_path, [(5, name, {}) for name in names])
    windows = report("events", trace, *between("a", "A", "Ae"))["windows"]
    listed = [[row["name"] for row in w["tables"]["events"]["rows"]] for w in windows]
    assert listed == [["A", "y"], ["A", "w"]]


def requests(tracer, folder):
    """Two threads of a server each read in a request, at the same time, beside a stranger."""
    s = Scenario(cpus=3)
    tasks = [s.task(100, "server"), s.task(101, "worker", pid=100), s.task(200, "stranger")]
    s.dump(*tasks)
    for cpu, task in enumerate(tasks):
        s.at(1000, cpu=cpu).switch(task)
        if cpu < 2:
            s.at(2000 + cpu).syscall_entry("fsync", fd=3)
        s.at(3000).page_alloc(pfn=64 * cpu + 64, order=cpu)
    s.at(5000, cpu=0).syscall_exit(0)
    s.at(4000, cpu=1).switch(IDLE, "S")
    s.at(8000, cpu=2).waking(tasks[1], 1)
    s.at(8500, cpu=1).switch(tasks[1]).at(9001).syscall_exit(0)
    s.at(9500, cpu=0).switch(IDLE)
    period = f'r : $evt.$name =* "sys*ent*" : $evt.$name =* "sys*exit*" && {SAME_THREAD}'
    return [s.save(tracer, folder), "--period", period]


@pytest.mark.parametrize(
    ("whose", "expected"),
    [("all", [{100, 101, 200}] * 2), ("process", [{100, 101}] * 2), ("thread", [{100}, {101}])],
)
def test_a_window_can_count_only_its_own_tasks(tmp_path, tracer, whose, expected):
    windows = report("pages", *requests(tracer, tmp_path), "--period-tasks", whose)["windows"]
    assert [{r["tid"] for r in w["tables"]["page_threads"]["rows"]} for w in windows] == expected
    assert [window["period_tid"] for window in windows] == [100, 101]


@pytest.mark.parametrize("choice", [["--period-slowest", 1], ["--period-min", "4us"]])
def test_only_slow_instances_get_reports(tmp_path, choice):
    [window] = report("cpu", *requests("lttng", tmp_path), *choice)["windows"]
    assert window["end_ns"] - window["begin_ns"] == 7000


def test_rows_name_their_period(tmp_path):
    options = [*requests("lttng", tmp_path), "--period-captures", "r : who = $evt.$comm"]
    text = run("cpu", *options, "--period-tasks", "thread", "--format", "csv").stdout
    found = [
        (r["period"], r["period_captures"], r["cpu_ns"]) for r in csv.DictReader(text.split("\n"))
    ]
    assert found == [("r", '{"who": "server"}', "3000"), ("r", '{"who": "worker"}', "2500")]


@pytest.mark.parametrize("command", ["summary", "why", "events"])
def test_no_instance_gives_no_window(command):
    options = [command, DEMO, *between("a", "A", "Ae")]
    assert report(*options)["windows"] == []
    assert run(*options).stdout == ""


def test_too_many_open_windows_are_refused(tmp_path):
    timeline = [(time, "A", {}) for time in range(10_001)] + [(20_000, "Ae", {})]
    options = ["cpu", write_events(tmp_path, timeline), *between("a", "A", "Ae")]
    assert "10001 reports at once" in run(*options, status=2).stderr
    assert len(report(*options, "--period-slowest", 3)["windows"]) == 3


def test_why_explains_the_slowest_period(tmp_path, tracer):
    options = ["why", *requests(tracer, tmp_path)]
    [totals] = rows("why_totals", *options, "--worst", "period")
    assert (totals["tid"], totals["wall_ns"]) == (101, 7000)
    causes = rows("why_causes", *options, "--worst", "period")
    assert {row["tid"]: row["ns"] for row in causes if row["cause"] == "running"} == {
        101: 2500,
        200: 4000,
    }
    assert list(rows_by("tid", "why_totals", *options, "--worst", "period", "--max", "5us")) == [
        100
    ]
    each = [window["tables"]["why_totals"]["rows"][0] for window in report(*options)["windows"]]
    assert [(row["tid"], row["wall_ns"]) for row in each] == [(100, 3000), (101, 7000)]


def test_the_slowest_period_can_end_on_an_idle_cpu(tmp_path, tracer):
    s = Scenario()
    s.at(1000).switch(s.task(100, "reader"))
    s.at(2000).page_alloc(pfn=64).at(2500).irq_entry(9).at(2600).irq_exit(9)
    s.at(3000).page_alloc(pfn=65).at(4000).switch(IDLE, "D")
    s.at(9000).irq_entry(9).at(9100).irq_exit(9)
    period = 'r : $evt.$name =* "*page_alloc" : $evt.$name =* "*irq_handler_entry"'
    options = "--worst", "period", "--period", period, s.save(tracer, tmp_path)
    [totals] = rows("why_totals", "why", *options)
    assert (totals["tid"], totals["wall_ns"]) == (100, 6000)
