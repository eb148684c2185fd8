"""Each option of `perf script` and `trace-cmd report` that changes the text.

It gives the results of the binary file, or a refusal that names it. ftrace's own options are in
tests/guest/test_ftrace_options.py.
"""

import functools
import subprocess

import pytest

from support import peers
from support.dat_writer import dat_of
from support.run import FIXTURES, events, rows, rows_by, run, warning_codes
from support.scenario import IDLE, Scenario
from support.text_forms import refusal, results

PERF_DATA = FIXTURES / "perf-fields.data"
TRACE_DAT = FIXTURES / "tracecmd-io.dat"
COMMANDS = ("info", "cpu", "sched", "irq", "syscalls", "io", "pages")
# Whose work a page was rests on interrupt flags.
WITHOUT = ("page_threads",)

ADDED_FIELDS = """
    ip ip,sym ip,sym,symoff,dso addr addr,ip,sym,dso ip,srcline ip,sym,srccode period iregs uregs
    brstack brstacksym brstackoff flags data_src weight bpf-output callindent insn insnlen synth
    phys_addr metric misc ipc tod misc,tod data_page_size code_page_size ins_lat
    period,misc,tod,addr,data_src,weight,ins_lat,ip,sym,symoff,dso,srcline,iregs,uregs,insnlen,phys_addr,data_page_size,code_page_size
"""
RECORDS = "task mmap switch namespace cgroup bpf round text-poke lost on-off"
PERF_OPTIONS = [
    *("-F +" + fields.replace(",", ",+") for fields in ADDED_FIELDS.split()),
    *(f"--show-{kind}-events" for kind in RECORDS.split()),
    " ".join(f"--show-{kind}-events" for kind in RECORDS.split()) + " -F +misc",
    *["", "--reltime", "--header", "--header -I", "-a", "-v", "-G", "-L", "-L -F +misc,+tod"],
    *["--inline", "--no-inline", "--stitch-lbr", "--max-stack 2", "--stop-bt do_syscall_64"],
    *["--show-kernel-path", "--demangle-kernel", "-F +ip,+srcline --full-source-path"],
]


@functools.cache
def results_of(binary, without=WITHOUT):
    return results(binary, COMMANDS, without)


def perf_script(tmp_path, options, data=PERF_DATA, usual="--ns -F +pid"):
    """No symbol comes from this machine."""
    symbols = ["--kallsyms", FIXTURES / "kallsyms", "--symfs", tmp_path]
    path = tmp_path / "perf.txt"
    path.write_text(peers.perf("script", *usual.split(), *options.split(), *symbols, "-i", data))
    return path


def trace_cmd_report(tmp_path, options, dat=TRACE_DAT):
    path = tmp_path / "report.txt"
    path.write_bytes(peers.trace_cmd("report", "-t", "-i", dat, *options.split()))
    return path


@pytest.mark.parametrize("options", PERF_OPTIONS)
def test_perf_script_gives_the_results_of_its_perf_data(options, tmp_path):
    assert results(perf_script(tmp_path, options), COMMANDS, WITHOUT) == results_of(PERF_DATA)


@pytest.mark.parametrize(
    ("options", "lost"),
    [
        ("-F -pid", ["pid"]),
        ("-L -F -pid", ["pid"]),
        ("-F -comm", []),
        ("-F -pid,-tid", ["pid"]),
        ("-F -comm,-pid,-tid", ["pid"]),
    ],
)
def test_perf_script_with_fewer_columns(options, lost, tmp_path):
    without = (*WITHOUT, *lost)
    found = results(perf_script(tmp_path, options), COMMANDS, without)
    assert found == results_of(PERF_DATA, without)


def test_interrupts_without_their_cpus_are_unknown(tmp_path):
    data = FIXTURES / "perf-mixed.data"
    assert rows("irqs", "irq", data)
    path = perf_script(tmp_path, "-F -cpu", data)
    assert (
        "not recorded" in run("check", "--rule", "irq_totals.total_ns < 9s", path, status=3).stdout
    )
    assert len(events(path)) == len(events(perf_script(tmp_path, "", data)))


def test_added_fields_are_not_taken_for_the_events_own(tmp_path):
    plain = events(perf_script(tmp_path, "-G"))
    assert (
        events(perf_script(tmp_path, "-G " + PERF_OPTIONS[len(ADDED_FIELDS.split()) - 1])) == plain
    )


@pytest.mark.parametrize("options", ["-F +srcline", "-F +iregs", "--inline", "--show-round-events"])
def test_stacks_stay_whole(options, tmp_path):
    def stacks(path):
        return sorted(run("pages", "--folded", "--arch", "x86_64", path).stdout.splitlines())

    plain = stacks(perf_script(tmp_path, "-F +ip,+sym"))
    assert max(line.count(";") for line in plain) > 3
    assert stacks(perf_script(tmp_path, "-F +ip,+sym " + options)) == plain


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--deltatime", "--deltatime"),
        ("--deltatime --show-task-events", "--deltatime"),
        ("-F -time", "+time"),
        ("-F -time,+tod", "+time"),
        ("-F -event", "+event"),
        ("-F -trace", "+trace"),
        ("-F -trace,+ip,+sym", "+trace"),
        ("-D", "-D"),
        ("--dump-unsorted-raw-trace", "-D"),
        ("--header-only", "--header-only"),
    ],
)
def test_perf_script_that_is_refused(options, named, tmp_path):
    assert named in refusal(perf_script(tmp_path, options))


def test_ids_of_processes_are_not_taken_for_threads(tmp_path):
    path = perf_script(tmp_path, "-F -tid", FIXTURES / "perf-mixed.data")
    assert "+tid" in refusal(path)

    # Events of the scheduler name their tasks themselves.
    kept = (line for line in path.read_text().splitlines(keepends=True) if " sched:" in line)
    path.write_text("".join(kept))
    times = rows_by("tid", "cpu_threads", "cpu", path)
    expected = rows_by("tid", "cpu_threads", "cpu", FIXTURES / "perf-mixed.data")
    assert {tid: row["switches"] for tid, row in times.items()} == {
        tid: row["switches"] for tid, row in expected.items()
    }


def test_perf_scripts_files_for_each_event_cannot_be_joined(tmp_path):
    (tmp_path / "perf.data").write_bytes(PERF_DATA.read_bytes())
    command = ["perf", "script", "--force", "--per-event-dump", "-G"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    path = tmp_path / "joined.txt"
    path.write_text("".join(part.read_text() for part in sorted(tmp_path.glob("*.dump"))))
    assert "--per-event-dump" in refusal(path)


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        ("-C 1", lambda event: event["cpu"] == 1),
        ("--time 96.0,96.1", lambda event: 96.0e9 <= event["time_ns"] <= 96.1e9),
    ],
)
def test_a_filter_leaves_the_other_events_as_they_are(options, keeps, tmp_path):
    data = FIXTURES / "perf-mixed.data"
    expected = list(filter(keeps, events(perf_script(tmp_path, "", data))))
    assert events("--strict", perf_script(tmp_path, options, data)) == expected != []


@pytest.mark.parametrize(
    "options",
    [
        *["", "-l", "-N", "-L", "-R", "-l -R", "-r sched_.*", "-n sched_.*", "-w", "-w -R", "-q"],
        *["--ts-diff", "-l --ts-diff", "--align-ts", "--raw-ts", "--nodate", "--ts-check", "-V"],
        *["--ts-offset 5000000", "--ts2secs 1000000000", "--boundary", "--debug", "--debug -R -w"],
        *["--cpu 0-3", "-O fgraph:tailprint", "-O parent", "-O offset"],
    ],
)
def test_trace_cmd_report_gives_the_results_of_its_trace_dat(options, tmp_path):
    without = () if "-l" in options.split() else WITHOUT
    found = results(trace_cmd_report(tmp_path, options), COMMANDS, without)
    assert found == results_of(TRACE_DAT, without)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--stat", "--stat"),
        ("--profile", "--profile"),
        ("--uname", "--uname"),
        ("-S", "-S"),
        ("-I", "-I"),
        ("-l -S", "-S"),
        (f"-i {FIXTURES / 'tracecmd-names.dat'}", "one -i"),
    ],
)
def test_trace_cmd_report_that_is_refused(options, named, tmp_path):
    assert named in refusal(trace_cmd_report(tmp_path, options))


def test_trace_cmd_report_of_some_cpus(tmp_path):
    path = trace_cmd_report(tmp_path, "--cpu 1,3")
    assert "silent_cpus" in warning_codes("cpu", path)
    assert {event["cpu"] for event in events(path)} == {1, 3}


@pytest.mark.parametrize("options", ["", "-l"])
def test_instances_that_share_the_cpus_between_them(options, tmp_path):
    def one_run(cpu, tid, comm):
        s = Scenario(cpus=2)
        return s.at(1000, cpu=cpu).switch(s.task(tid, comm)).at(4000).switch(IDLE, "S")

    dat = dat_of(one_run(0, 10, "first")).add_scenario(one_run(1, 20, "second"), "other")
    dat.add_scenario(one_run(1, 20, "second"), "a_repeat_with_a_long_name")
    path = trace_cmd_report(tmp_path, options, dat.save(tmp_path / "trace.dat"))
    found = [
        (row["comm"], row["cpu_ns"], row["switches"]) for row in rows("cpu_threads", "cpu", path)
    ]
    assert sorted(found) == [("first", 3000, 1), ("second", 3000, 1)]
