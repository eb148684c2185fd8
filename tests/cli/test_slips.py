"""A slip in a command line or a rule is named, with what was meant, and never passes."""

import json
import os
import subprocess

import pytest

from support.run import BINARY, DEMO, FIXTURES, TIMEOUT_S, report, rows, run, warning_codes
from support.scenario import IDLE, Scenario

BOOT = FIXTURES / "boot-systemd.tgz"
SECOND_NS = 10**9
SWITCH = 'turn : $evt.$name == "sched_switch"'


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """From 1000 s to 1010 s on its clock, with turns of 1, 3 and 6 s."""
    s = Scenario()
    server, worker = s.task(100, "redis-server"), s.task(101, "worker", pid=100)
    for second, task in (1000, server), (1001, worker), (1004, server), (1010, IDLE):
        s.at(second * SECOND_NS).switch(task)
    return s.save_lttng(tmp_path_factory.mktemp("slips") / "t", offset_ns=0)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("shed", "'sched'"),
        ("shed --top", "'sched'"),
        ("CPU", "'cpu'"),
        ("cpu --limt 3", "--limit"),
        ("cpu -format json", "--format"),
        ("cpu --format jsno", "'json'"),
        ("cpu --by proces", "'process'"),
        ("cpu --arch x86-65", "'x86_64'"),
        ("cpu --table cpu_thread", "'cpu_threads'"),
        ("cpu --sort +swiches", "'switches'"),
        ("why --worst syscalls", "'syscall'"),
        ("export -o out --to sqlit", "'sqlite'"),
        ("export -o out --to sqlite --table slice", "'slices'"),
        ("merge --table host", "'hosts'"),
        ("merge --sort busy_shar", "'busy_share'"),
        ("diff --measure syscalls.cals other", "'syscalls.calls'"),
        ("kmem stat -s byts -i", "'bytes'"),
        ("sql select*from[slice]", "'slices'"),
        ("sql select[duraton_ns]from[slices]", "'duration_ns'"),
        ("periods --period a:$evt.$nam==1", "'$name'"),
        ("periods --period call:$evt.x==1 --period b(cal):$evt.x==1", "'call'"),
        ("periods --period call:$evt.x==1 --period-select calls", "'call'"),
        ("periods --period a:$evt.x==1 --period-captures a:url=$evt.x --group-by a.ulr", "'a.url'"),
        ("cpu --begin 3.6s", "'+3.6s'"),
        ("cpu --begin 900s", "'+900s'"),
        ("cpu --begin 3.6", "'+3.6s'"),
        ("cpu --begin 3", "'+3s'"),
        ("cpu --begin +1s --end 2500ms", "'+2.5s'"),
        ("events --begin 3600000000", "'+3.6s'"),
        ("why --comm redis", "'redis-server'"),
        ("why --format json --comm Redis*", "'redis-server'"),
    ],
)
def test_what_was_meant_is_named(arguments, hint, trace, tmp_path):
    status = 129 if arguments.startswith("kmem") else 2
    done = run(*arguments.split(), trace, status=status, cwd=tmp_path)
    assert f"did you mean {hint}" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_thread_is_told_from_a_process():
    threads = rows("cpu_threads", "cpu", DEMO)
    tid = next(row["tid"] for row in threads if row["pid"] not in (None, row["tid"]))
    assert f"did you mean --tid {tid}" in run("why", "--pid", tid, DEMO, status=2).stderr


def test_nothing_is_suggested_from_afar(trace):
    for arguments in "cpu --format xml", "cpu --bogus", "frobnicate", "why --comm nginx":
        assert "did you mean" not in run(*arguments.split(), trace, status=2).stderr
    assert "did you mean" not in run("sched.data", status=1).stderr


def test_letter_case_does_not_matter_in_a_choice(trace):
    words = "--by process --table cpu_threads --sort +cpu_ns --arch amd64 --format csv"
    shouted = [word if word.startswith("--") else word.upper() for word in words.split()]
    assert run("cpu", *shouted, trace).stdout == run("cpu", *words.split(), trace).stdout
    period = "--period", 'turn : $EVT.$Name == "sched_switch"', "--period-select", "TURN"
    assert rows("periods", "periods", *period, trace)[0]["count"] == 3


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("cpu --comm redis", "empty_selection", "did you mean 'redis-server'"),
        ("cpu --comm 100", "empty_selection", "--pid and --tid"),
        ("cpu --comm worker,rediss-server", "idle_filter", "did you mean 'redis-server'"),
        ("cpu --tid 100,7", "idle_filter", "--tid 7"),
        ("cpu --tid 100 --comm worker", "empty_selection", "all the filters at once"),
        ("cpu --cpu 0,900", "idle_filter", "--cpu"),
        ("events --name sched_swich", "empty_selection", "did you mean 'sched_switch'"),
        ("cpu --begin +15s", "empty_window", "--begin is 5.00 s after the last event"),
        ("cpu --end 998.0", "empty_window", "--end is 2.00 s before the first event"),
        ("cpu --begin +1s --end +1s", "empty_window", "ends where it begins"),
        ("cpu --end +40", "whole_window", "--end is 30.0 s after the last event"),
        ("cpu --begin 970.0", "whole_window", "--begin is 30.0 s before the first event"),
        ('periods --period a:$evt.$name=="sched:sched_switch"', "unknown_event", "'sched_switch'"),
    ],
)
def test_a_selection_that_does_not_fit_says_why(arguments, code, words, trace):
    found = {
        each["code"]: each["message"] for each in report(*arguments.split(), trace)["warnings"]
    }
    assert words in found[code]


def test_a_time_in_the_wrong_zone_is_told():
    options = "cpu", "--begin", "1999-01-01 00:00:00", DEMO
    assert "the first event is at 20" in run(*options).stderr


@pytest.mark.parametrize(
    "window", ["--begin 0", "--begin 999.5", "--begin 1003s", "--end +12s", "--begin +1s --end +1h"]
)
def test_a_sound_window_passes_in_silence(window, trace):
    assert warning_codes("cpu", *window.split(), trace) == warning_codes("cpu", trace)


def test_a_boot_archive_needs_no_command(tmp_path):
    assert run(BOOT).stdout == run("boot", BOOT).stdout
    options = "--table", "boot_commands", "--format", "csv"
    with open(BOOT, "rb") as archive:
        assert run(*options, "-", stdin=archive).stdout == run("boot", *options, BOOT).stdout
    run(BOOT, "--chart", tmp_path / "boot.svg")
    assert (tmp_path / "boot.svg").stat().st_size
    assert "boot has no use for --cpu" in run("--cpu", 0, BOOT, status=2).stderr
    assert "did you mean 'systemd'" in run("--comm", "sytsemd", BOOT).stderr


def verdict(rule, *arguments, status=None):
    return report("check", "--rule", rule, *arguments, status=status)["tables"]["verdicts"]["rows"][
        0
    ]


@pytest.mark.parametrize("errno", ["enoent", "Enoent", "eno?nt", "2"])
def test_an_errno_is_found_however_it_is_spelt(errno):
    failures = [row for row in rows("syscall_errors", "syscalls", DEMO) if row["errno"] == "ENOENT"]
    found = verdict(f"SUM(Syscall_Errors[Errno={errno}].Count) == 0", DEMO, status=3)
    assert found["value"] == sum(row["count"] for row in failures) > 0


@pytest.mark.parametrize(
    ("selected", "words"),
    [
        ("syscalls[syscall=fdatasinc]", "'fdatasync'"),
        ("syscalls[syscall!=fdatasinc]", "'fdatasync'"),
        ("syscalls[syscall=fdatasinc*]", "'fdatasync'"),
        ("syscall_errors[errno=ENOMEN]", "'ENOMEM'"),
        ("syscall_errors[errno=-ENOENT]", "'ENOENT'"),
        ("why_causes[cause=disc]", "'disk'"),
        ("irqs[kind=raise]", "one of hard, soft, vector"),
        ("io_top[kind=fsync]", "'sync'"),
        ("disk_latency[kind=writes]", "'write'"),
        ("io_files[type=sock]", "'socket'"),
        ("findings[code=oom_kil]", "'oom_kill'"),
        ("softirq_raises[name=net-rx]", "'NET_RX'"),
        ("cpus[cpu=one]", "whole number"),
        ("slab_callers[call_site=ffff]", "such as 0x"),
        ("syscall_error", "'syscall_errors'"),
        ("syscall_errors[erno=EIO]", "'errno'"),
    ],
)
def test_a_value_that_cannot_occur_is_wrong_usage(selected, words):
    assert words in run("check", "--rule", f"count({selected}) == 0", "unread", status=2).stderr


@pytest.mark.parametrize("path", [DEMO, BOOT, *FIXTURES.glob("*.dat*")], ids=lambda path: path.name)
def test_every_value_that_occurs_can_be_selected(path, tmp_path):
    """So no list of values falls behind the code that gives them."""
    commands = ["boot"]
    if path != BOOT:
        commands += ["summary", "info", "why", "leaks", "pages", "slab"]
        commands += [
            f"{each} --top --hist" for each in ("sched", "irq", "syscalls", "io", "pressure")
        ]
    rules = set()
    for command in commands:
        for name, table in report(*command.split(), path)["tables"].items():
            for column in (each["name"] for each in table["columns"] if each["unit"] == "text"):
                values = {row[column] for row in table["rows"]} - {None}
                plain = sorted(each for each in values if '"' not in each and each.isprintable())
                rules |= {f'count({name}[{column}="{value}"]) >= 0' for value in plain[:400]}
    (tmp_path / "rules").write_text("\n".join(sorted(rules)))
    done = run("check", "--rules", tmp_path / "rules", "unread", status=1)
    assert "unread: No such file" in done.stderr


def test_a_rule_on_a_top_list_sees_the_short_ones_too():
    failed = [row for row in rows("syscall_log", "syscalls", "--log", DEMO) if row["errno"]]
    assert verdict("count(syscall_top[kind=failed]) == 0", DEMO, status=3)["value"] == len(failed)


def test_calls_that_have_only_numbers_cannot_be_counted_by_name(tmp_path):
    (tmp_path / "t").write_text(
        "# tracer: nop\n"
        " app-100 [000] ..... 10.000000: sys_enter: NR 74 (3, 0, 0, 0, 0, 0)\n"
        " app-100 [000] ..... 10.100000: sys_exit: NR 74 = 0\n"
    )
    rule = "count(syscalls[syscall=fsync]) == 0"
    assert "give --arch" in verdict(rule, tmp_path / "t", status=3)["reason"]
    assert verdict(rule, "--arch", "x86_64", tmp_path / "t", status=3)["value"] == 1


def test_a_row_that_nearly_matches_is_named(trace):
    found = verdict("cpu_threads[comm=redis].cpu_ns < 1s", trace, status=3)
    assert "did you mean 'redis-server'" in found["reason"]


def test_periods_can_be_checked(trace, tmp_path):
    period = "--period", SWITCH
    assert verdict("periods[period=TURN].max_ns < 6s", *period, trace, status=3)["value"] == 6e9
    assert verdict("count(period_top) == 3", *period, trace, status=0)
    assert verdict("periods.total_ns == baseline", *period, "--baseline", trace, trace, status=0)
    misspelt = "--period", SWITCH.replace("switch", "swich")
    assert "does not fit" in verdict("periods.count < 5", *misspelt, trace, status=3)["reason"]
    run("summary", "--save", tmp_path / "saved", trace)
    for rule, arguments, words in [
        ("periods.count > 0", [trace], "needs a --period"),
        ("count(periods[period=tunr]) == 0", [*period, trace], "did you mean 'turn'"),
        ("count(cpus) > 0", [*period, trace], "no rule speaks"),
        ("periods.count > 0", [*period, tmp_path / "saved"], "needs the trace itself"),
    ]:
        assert words in run("check", "--rule", rule, *arguments, status=2).stderr


def status_without_reader(*arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        command = [BINARY, *arguments]
        return subprocess.run(command, stdout=output, timeout=TIMEOUT_S, check=False).returncode


@pytest.fixture(scope="module")
def lossy(tmp_path_factory):
    """Its loss comes long after a log has filled any buffer."""
    s = Scenario()
    tasks = s.task(100, "a"), s.task(101, "b")
    for turn in range(20_000):
        s.at(1000 + turn * 10).switch(tasks[turn % 2])
    s.at(10**6).lost(12).at(10**6 + 1).switch(IDLE)
    return s.save("perf", tmp_path_factory.mktemp("lossy"))


@pytest.mark.parametrize(
    "arguments",
    [
        "summary --format json",
        "events",
        "cpu --interval 1us",
        "cpu --format lami --output-progress",
        "sql select*from[slices]",
        "check --rule count(cpus)>0",
        "merge",
    ],
)
def test_a_closed_pipe_does_not_change_the_status(arguments, lossy):
    assert status_without_reader(*arguments.split(), "--strict", lossy) == 3
    assert status_without_reader(*arguments.split(), lossy) == 0


def test_an_export_that_was_cut_off_is_not_strict(lossy):
    arguments = "export", "--strict", "--to", "perfetto", "-o", "/dev/stdout", lossy
    assert status_without_reader(*arguments) == 1


def test_a_limit_ends_an_endless_query(trace):
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n {}) SELECT i FROM n"
    for bound, left_out in ("", None), ("LIMIT 1000", 995):
        table = report("sql", "--limit", 5, query.format(bound), trace)["tables"]["result"]
        assert [row["i"] for row in table["rows"]] == [1, 2, 3, 4, 5]
        assert table["rows_left_out"] == left_out
    assert "... and more" in run("sql", "--limit", 5, query.format(""), trace).stdout
    whole = run("sql", "--limit", 5, "--format", "json", query.format("LIMIT 5"), trace).stdout
    assert "rows_left_out" not in json.loads(whole)["tables"]["result"]


def test_every_name_that_was_cut_short_is_offered(tmp_path):
    s = Scenario()
    for tid, comm in enumerate(["redis-server", "redis-cli", "redis-cli", "radio"], 100):
        s.after(1000).switch(s.task(tid, comm))
    done = run("why", "--comm", "redis", s.save("perf", tmp_path), status=None)
    assert "did you mean 'redis-server' or 'redis-cli'?" in done.stderr
