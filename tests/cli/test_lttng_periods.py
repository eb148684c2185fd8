"""The lttng-period* commands, beside the original where it is right."""

import importlib.util
import json
import re
import subprocess
import sys

import pytest

from support.periods import between, named, nested_events, nested_periods, write_events
from support.run import BINARY
from support.scenario import IDLE, Scenario

# The original cannot parse a nested definition with pyparsing 3, so that one line is mended.
ORIGINAL = """
import importlib, inspect, sys
from lttnganalyses.cli import period_parsing as parsing
mended = inspect.getsource(parsing).replace("['parent-name']['id']", "['parent-name'][1]")
exec(mended, vars(parsing))
module, function = sys.argv.pop(1).split(":")
getattr(importlib.import_module("lttnganalyses.cli." + module), function)()
"""
QUIET = ["--skip-validation", "--no-intersection", "--gmt"]
CAPTURES = [
    *(
        "--period-captures",
        "a : id = $evt.id, $evt.path, load = $evt.load : $evt.ret, no = $evt.no",
    ),
    *("--period-captures", "b : x = $evt.id, up = $parent.$begin.$evt.$name"),
]

needs_original = pytest.mark.skipif(
    not importlib.util.find_spec("lttnganalyses"), reason="needs python3-lttnganalyses"
)


def ours(command, *arguments, status=0):
    done = subprocess.run(
        [f"lttng-{command}", *QUIET, *map(str, arguments)],
        executable=BINARY,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stdout if not status else done.stderr


def original(entry, *arguments):
    quiet = QUIET if entry.endswith("_mi") else [*QUIET, "--no-progress"]
    command = [sys.executable, "-c", ORIGINAL, entry, *quiet, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def tables(text):
    """With reals rounded, as the two add them up in different orders."""
    return json.loads(text, parse_float=lambda real: round(float(real), 4))["results"]


def class_of(table):
    return table["class"] if isinstance(table["class"], str) else table["class"].get("inherit")


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return write_events(tmp_path_factory.mktemp("nested"), nested_events(4))


CASES = [
    (3, "log"),
    (3, "log --order-by hierarchy --min-duration 1.5"),
    (3, "log --select b,c --aggregate-by a"),
    (2, "log --select a/b --aggregate-by a --group-by a.id"),
    (3, "top --limit 4 --select b --max-duration 9"),
    (2, "stats --log --top"),
    (2, "stats --group-by a.id,b.x"),
    (2, "stats --group-by b.x --min-duration 1.3"),
    (2, "freq"),
    (2, "freq --freq-uniform --freq-resolution 5"),
]


@needs_original
@pytest.mark.parametrize(("depth", "case"), CASES)
def test_text_is_the_original_s(trace, depth, case):
    mode, *options = [*case.split(), *nested_periods(depth), *CAPTURES, trace]
    assert ours(f"period{mode}", *options) == original(f"periods:run{mode}", *options)


@needs_original
def test_three_levels_differ_only_in_the_order_of_rows(trace):
    """Row 51: the original keeps a period's descendants in a set."""
    options = [*nested_periods(3), trace]
    theirs = original("periods:runstats", *options)
    assert sorted(ours("periodstats", *options).split("\n")) == sorted(theirs.split("\n"))


@needs_original
@pytest.mark.parametrize("case", ["log --top", "stats", "freq --freq-resolution 4"])
def test_lami_is_the_original_s(trace, case):
    mode, *options = [*case.split(), *nested_periods(2), *CAPTURES, trace]
    theirs = tables(original(f"periods:run{mode}_mi", *options))
    # Row 52: the original sends the bounds of counts and shares as durations, 1000 times too high.
    for table in theirs:
        for row in table["data"] if class_of(table) in ("freq_count", "freq_ratio") else []:
            row[:2] = [
                {"class": "number", "value": pytest.approx(cell["value"] / 1000, abs=1e-3)}
                for cell in row[:2]
            ]
    assert tables(ours(f"period{mode}-mi", *options)) == theirs


@needs_original
def test_table_classes_are_the_original_s():
    theirs = json.loads(original("periods:runlog_mi", "--metadata"))["table-classes"]
    assert json.loads(ours("periodlog-mi", "--metadata"))["table-classes"] == theirs


@needs_original
def test_the_deprecated_options_are_the_original_s(trace):
    options = ["--period-begin", "B", "--period-end", "Be", "--period-begin-key", "id,path"]
    options += ["--period-end-key", "id", "--period-key-value", "1", trace]
    text = ours("periodlog", *options)
    assert text.count("\n[") > 1
    assert text == original("periods:runlog", *options)


@needs_original
def test_another_command_reports_on_each_instance_like_the_original(tmp_path):
    s = Scenario()
    s.at(1000).switch(s.task(100, "cat"))
    for number in range(3):
        s.after(1000).syscall_entry("read", fd=3, count=1)
        for page in range(number + 1):
            s.after(100).page_alloc(pfn=10 * number + page + 1)
        s.after(100).page_free(pfn=10 * number + 1)
        if number < 2:
            s.after(1000).syscall_exit(1)
    s.after(1000).switch(IDLE)
    options = [*between("r", "syscall_entry_read", "syscall_exit_read"), s.save("lttng", tmp_path)]
    text = ours("memtop", *options)
    assert re.findall(r"(\d+) pages allocated", text) == ["1", "2", "3"]
    assert text == original("memtop:run", *options)


def test_a_far_descendant_counts_once(trace):
    count = sum(name == "D" for _, name, _ in nested_events(4))
    options = [*nested_periods(4), "--select", "d", "--aggregate-by", "a", trace]
    found = tables(ours("periodstats-mi", *options))
    [[row]] = [t["data"] for t in found if class_of(t) == "per_parent_count"][1:]
    assert row[3]["value"] == pytest.approx(count / 7, abs=1e-3)


def test_names_are_exact_and_the_tree_has_each_once(trace):
    periods = between("a", "A", "Ae") + between("b(a)", "B", "Be") + between("bb(a)", "C", "Ce")
    text = ours("periodstats", *periods, "--select", "bb", trace)
    assert "Period tree:\na\n|-- b\n|-- bb\n\n" in text
    assert set(re.findall(r"^a/\w+", text, re.M)) == {"a/bb"}


def test_lami_has_the_aggregated_log_of_the_text(trace):
    options = [*nested_periods(3), "--select", "b,c", "--aggregate-by", "a", trace]
    [table] = tables(ours("periodlog-mi", *options))
    lines = re.findall(r"\| (a/\S+) +(\d+) \|", ours("periodlog", *options))
    assert class_of(table) == "aggregated_stats"
    assert [(row[3]["value"], str(row[4]["value"])) for row in table["data"]] == lines != []


def test_a_series_has_a_column_for_each_group(trace):
    options = [*nested_periods(2), *CAPTURES, "--group-by", "a.id", "--select", "a", trace]
    [table] = [
        t for t in tables(ours("periodfreq-mi", "--freq-series", *options)) if not class_of(t)
    ]
    titles = [column["title"] for column in table["class"]["column-descriptions"][2:]]
    sums = [sum(row[at]["value"] for row in table["data"]) for at in (2, 3)]
    assert dict(zip(titles, sums, strict=True)) == {"a.id = 0": 4, "a.id = 1": 3}


def test_min_and_max_bound_a_histogram_in_microseconds(trace):
    options = [*nested_periods(1), "--min", 10, "--max", 20, "--freq-uniform", trace]
    [table] = tables(ours("periodfreq-mi", *options))
    assert (table["data"][0][0]["value"], table["data"][-1][1]["value"]) == (10_000, 20_000)


def test_53_select_alone_lists_the_instances(trace):
    [table] = tables(ours("periodlog-mi", *nested_periods(2), "--select", "b", trace))
    assert len(table["data"]) == sum(name == "B" for _, name, _ in nested_events(4))


def test_54_a_bound_that_keeps_every_instance_changes_no_histogram(trace):
    options = [*nested_periods(2), trace]
    [log] = tables(ours("periodlog-mi", *options))
    longest_us = max(row[2]["value"] for row in log["data"]) / 1000
    assert ours("periodfreq", "--max-duration", longest_us, *options) == ours(
        "periodfreq", *options
    )


def test_55_uniform_bins_are_the_same_in_all_groups(trace):
    options = [*nested_periods(2), *CAPTURES, "--group-by", "a.id", "--freq-uniform", trace]
    found = [t for t in tables(ours("periodfreq-mi", *options)) if class_of(t) == "freq_count"]
    assert len(found) > 2
    assert len({str([row[:2] for row in table["data"]]) for table in found}) <= 2


def test_53_an_unnamed_period_has_statistics(trace):
    text = ours("periodstats", "--period", f": {named('A')}", trace)
    assert re.search(r"^ +7 ", text, re.M)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--period", "a : $evt.x ="], "column 12"),
        ([*nested_periods(1), "--refresh", "1"], "--refresh"),
        ([*nested_periods(1), "--period-begin", "A"], "another period option"),
        ([*nested_periods(1), "--aggregate-by", "z"], "no period 'z'"),
    ],
)
def test_a_wrong_period_is_a_command_line_error(trace, options, cause):
    message = ours("periodlog", *options, trace, status=1)
    assert message.startswith("Command line error: ")
    assert cause in message
