"""An option is listed if a command can honour it, and is an error where it cannot."""

import json
import re

import pytest

from support.run import DEMO, FIXTURES, report, rows, run

ARCHIVE = FIXTURES / "boot-systemd.tgz"
SAVED = FIXTURES / "demo-v1.kblame"
PERIOD = ["--period", 'p : $evt.$name == "sched_process_fork"']
RULE = ["--rule", "count(hosts) == 1"]
# What else each command needs.
COMMANDS = {
    name: []
    for name in (
        *("summary", "why", "cpu", "sched", "irq", "syscalls", "io", "boot", "pages", "slab"),
        *("leaks", "pressure", "info", "events", "merge"),
    )
} | {
    "periods": PERIOD,
    "report": ["-o", "page.html"],
    "diff": [FIXTURES / "perf-mixed.data"],
    "check": RULE,
    "export": ["--to", "sqlite", "-o", "trace.db"],
    "sql": ["SELECT 1"],
}
SHARED_OPTIONS = {
    "--begin": ["+1ms"],
    "--end": ["+20ms"],
    "--interval": ["1s"],
    "--tid": ["342"],
    "--pid": ["342"],
    "--comm": ["wl-*"],
    "--all-tasks": [],
    "--cpu": ["0"],
    "--by": ["comm"],
    "--format": ["csv"],
    "--limit": ["1"],
    "--wide": [],
    "--jobs": ["1"],
    "--strict": [],
    "--arch": ["x86_64"],
    "--page-size": ["4K"],
    "--kallsyms": [FIXTURES / "kallsyms"],
    "--top": [],
    "--hist": [],
    "--log": [],
    "--min": ["1ms"],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help_lists_the_options_that_are_taken(command, tmp_path):
    listed = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(command, "--help").stdout, re.M))
    words = [command, *COMMANDS[command], FIXTURES / "perf-mixed.data"]
    taken = {
        option
        for option, value in SHARED_OPTIONS.items()
        if run(*words, option, *value, status=None, cwd=tmp_path).returncode != 2
    }
    assert taken == listed & set(SHARED_OPTIONS)
    for option in "--sort", "--table":
        told = run(*words, option, "none_such", status=2, cwd=tmp_path).stderr
        assert ("none_such" in told) == (option in listed)


@pytest.mark.parametrize("option", [["--page-size", "64K"], ["--arch", "arm"], ["--all-tasks"]])
@pytest.mark.parametrize(
    "words",
    [
        ["boot", ARCHIVE],
        ["report", "-o", "page.html", ARCHIVE],
        ["check", *RULE, ARCHIVE],
        ["check", *RULE, SAVED],
        ["diff", ARCHIVE, ARCHIVE],
        ["diff", SAVED, SAVED],
        ["merge", SAVED],
    ],
)
def test_options_for_traces_are_refused_on_other_inputs(words, option, tmp_path):
    assert option[0] in run(*words, *option, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_they_apply_to_the_trace_beside_a_saved_result():
    run("diff", "--arch", "x86_64", "--all-tasks", SAVED, DEMO)
    rule = "cpu_totals.switches > baseline"
    run("check", "--page-size", "4K", "--rule", rule, "--baseline", SAVED, DEMO)


@pytest.mark.parametrize(
    ("words", "table"),
    [
        (["sched"], "sched_top"),
        (["irq"], "irq_top"),
        (["syscalls"], "syscall_top"),
        (["io"], "io_top"),
        (["io"], "disk_top"),
        (["periods", "--period", 'p : $evt.$name == "sched_switch"'], "period_top"),
    ],
)
def test_a_top_list_says_how_much_it_leaves_out(words, table):
    words = [*words, "--table", table, DEMO]
    count = len(rows(table, *words, "--limit", 0))
    found = report(*words)
    assert len(found["tables"][table]["rows"]) == 100
    assert found["tables"][table]["rows_left_out"] == count - 100
    assert "cut_list" in [warning["code"] for warning in found["warnings"]]
    assert f"... and {count - 10:,} more" in run(*words).stdout
    assert "only the 100 longest" in run(*words, "--format", "csv").stderr
    assert "longest" not in run(*words, "--format", "csv", "--limit", 5).stderr


def test_a_query_is_told_of_a_cut_top_list():
    found = json.loads(run("sql", "SELECT * FROM sched_top", "--format", "json", DEMO).stdout)
    assert [warning["code"] for warning in found["warnings"]] == ["cut_list"]
