"""Text traces: the same results as the binary recording, in every column variant."""

import json
import re
from collections import Counter

import pytest

from support import peers
from support.contract import COLUMNS, contract_rows
from support.dat_writer import dat_of
from support.run import FIXTURES, events, report, rows, rows_by, run, warning_codes
from support.scenario import Scenario
from support.tour import tour

KERNEL_TEXT = FIXTURES / "ftrace-names.txt"
WITHOUT_SLAB = sorted(COLUMNS.keys() - {"slab"})
NAMES = ["two words", "x-1 [002] pid=7", "a pid=1 prio=2", "b:1 [120] S ==>", "1 1.000000: a:", "#"]


def save(tmp_path, text):
    path = tmp_path / "trace.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def switch(previous, state, following):
    """Each task is a name and a tid."""
    side = "{0}_comm={1} {0}_pid={2} {0}_prio=120".format
    return (
        f"sched_switch: {side('prev', *previous)} prev_state={state} ==> {side('next', *following)}"
    )


def ftrace(task, cpu, us, event, flags="d..2."):
    return f"{task[0]:>16}-{task[1]:<7} [{cpu:03}] {flags} {100 + us / 1e6:12.6f}: {event}\n"


IDLE, WORKER = ("swapper/0", 0), ("worker", 10)


def one_run(task=WORKER, cpu=0, begin=0, end=500, state="S"):
    return ftrace(IDLE, cpu, begin, switch(IDLE, "R", task)) + ftrace(
        task, cpu, end, switch(task, state, IDLE)
    )


def cpu_times(path):
    return {row["comm"]: row["cpu_ns"] for row in rows("cpu_threads", "cpu", path)}


@pytest.mark.parametrize("command", WITHOUT_SLAB)
@pytest.mark.parametrize("name", ["tracecmd-io.dat", "tracecmd-names.dat"])
def test_trace_cmd_report_gives_the_results_of_its_trace_dat(name, command, tmp_path):
    text = peers.trace_cmd("report", "-t", "-l", "-N", "-i", FIXTURES / name)
    assert contract_rows(command, save(tmp_path, text)) == contract_rows(command, FIXTURES / name)


@pytest.mark.parametrize("command", ["cpu", "sched", "syscalls", "io"])
@pytest.mark.parametrize("options", ["-t", "-t -R", "-t -l", "-t --ts-diff"])
def test_other_forms_of_trace_cmd_report(options, command, tmp_path):
    dat = FIXTURES / "tracecmd-names.dat"
    text = peers.trace_cmd("report", *options.split(), "-i", dat)
    assert contract_rows(command, save(tmp_path, text)) == contract_rows(command, dat)


@pytest.mark.parametrize("command", ["info", "cpu", "sched", "irq", "pages", "slab"])
def test_every_kind_of_event(command, tmp_path):
    dat = dat_of(tour().without("lost")).save(tmp_path / "trace.dat")
    text = save(tmp_path, peers.trace_cmd("report", "-t", "-l", "-R", "-i", dat))
    assert contract_rows(command, text) == contract_rows(command, dat)


@pytest.mark.parametrize(
    ("name", "command"),
    [("perf-mixed.data", command) for command in WITHOUT_SLAB]
    + [("perf-kmem-slab.data", "slab"), ("perf-kmem-page.data", "pages")],
)
def test_perf_script_gives_the_results_of_its_perf_data(name, command, tmp_path):
    """Whose work a page or an object was rests on interrupt flags."""
    text = save(tmp_path, peers.perf("script", "--ns", "-F", "+pid", "-i", FIXTURES / name))
    without = ["page_threads", "slab_threads"]
    assert contract_rows(command, text, without) == contract_rows(command, FIXTURES / name, without)
    assert "no_interrupt_flags" in warning_codes(command, text)


def test_the_kernels_text():
    text = KERNEL_TEXT.read_bytes()
    names = Counter(name.decode() for name in re.findall(rb"\d\.\d{6}: (\w+): ", text))
    counts = rows_by("name", "event_counts", "info", KERNEL_TEXT)
    assert {name: row["count"] for name, row in counts.items()} == names
    assert {"(paren) R 1 (x", "x-1 [002] pid=7", 'say "hi"'} <= cpu_times(KERNEL_TEXT).keys()
    assert "no_interrupt_flags" not in warning_codes("cpu", KERNEL_TEXT)
    run("cpu", "--strict", KERNEL_TEXT)


def page(text, opening, closing):
    viewer = b"<script>" + b"x" * 3_000_000 + b"/^# tracer:/</script>\n"
    head = b"<!DOCTYPE html>\n<html><title>Android System Trace</title>\n"
    return head + viewer + opening + text + closing + b"</script>\n<script>{}</script></html>\n"


def in_json(text):
    """The text comes late, and is longer than the pieces in which it is parsed."""
    others = [{"name": '"systemTraceEvents": "no"'}] * 50_000
    padded = text.decode().replace("\n", "\n" + "# \u00e9\U0001f600\n" * 100_000, 1)
    return json.dumps({"traceEvents": others, "systemTraceEvents": padded}, indent=1).encode()


COLUMNS_BEFORE_TIME = re.compile(rb"(?m)^(.{16})-(\d+) +\[(\d+)\] (\S{5}) ")
WRAPPINGS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "adb shell": lambda text: text.replace(b"\n", b"\r\r\n"),
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "mark and no header": lambda text: b"\xef\xbb\xbf" + re.sub(rb"(?m)^#.*\n", b"", text),
    "powershell": lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    "big-endian utf-16": lambda text: ("\ufeff" + text.decode()).encode("utf-16-be"),
    "json": in_json,
    "json from powershell": lambda text: in_json(text).decode().encode("utf-16"),
    "atrace": lambda text: b"capturing trace... done\nTRACE:\n" + text,
    "blank lines": lambda text: text.replace(b"\n", b"\n\n"),
    "no padding": lambda text: re.sub(rb"(?m)^ +", b"", text),
    "four flags": lambda text: COLUMNS_BEFORE_TIME.sub(lambda m: m[0][:-2] + b" ", text),
    "no flags": lambda text: COLUMNS_BEFORE_TIME.sub(rb"\1-\2 [\3] ", text),
    "unknown tgid": lambda text: COLUMNS_BEFORE_TIME.sub(rb"\1-\2 (-------) [\3] \4 ", text),
    "unknown names": lambda text: COLUMNS_BEFORE_TIME.sub(rb"           <...>-\2 [\3] \4 ", text),
    "systrace": lambda text: page(text, b'<script class="trace-data">\n', b"  "),
    "old systrace": lambda text: page(
        text.replace(b"\n", b"\\n\\\n"), b'<script>\nvar linuxPerfData = "\\\n', b'\\n";\n'
    ),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrappings_and_column_variants(wrapping, tmp_path):
    path = save(tmp_path, WRAPPINGS[wrapping](KERNEL_TEXT.read_bytes()))
    for command in "info", "cpu":
        assert contract_rows(command, path) == contract_rows(command, KERNEL_TEXT)
    run("cpu", "--strict", path)


LINE_FORMS = {
    "ftrace": "{comm:>16}-{tid:<7} [001] d.h2. 100.{us:06}: {event}",
    "tgid": "{comm:>16}-{tid:<7} (    300) [001] d.h2. 100.{us:06}: {event}",
    "latency": "{comm:>8.8}-{tid:<7}   1d.h2. {us:4}us+: {event}",
    "instance": "other: {comm:>16}-{tid:<5} [001] 100.{us:06}: {event}",
    "perf": "{comm:>16} {tid:5} [001] 100.{us:06}: sched:{event}",
    "perf with pid": "{comm:>16}   300/{tid:<5} [001] 100.{us:06}000:   1 sched:{event}",
    "perf with misc": "{comm:>16} {tid:5} [001] K     100.{us:06}: sched:{event}",
    "perf with stacks": "{comm} {tid:5} [001] 100.{us:06}: sched:{event}\n"
    "\tffffffff81001000 schedule+0x10 ([kernel.kallsyms])\n",
    "perf after an exit": "             :-1    -1 [001] 100.{us:06}: sched:{event}",
    "perf without a task": "[001]      100.{us:06}: sched:{event}",
}


@pytest.mark.parametrize("form", LINE_FORMS)
@pytest.mark.parametrize("comm", NAMES)
def test_names_that_look_like_columns_or_fields(comm, form, tmp_path):
    task = comm, 301
    steps = [
        (IDLE, 100, f"sched_wakeup: comm={comm} pid=301 prio=120 target_cpu=001"),
        (IDLE, 150, switch(IDLE, "R", task)),
        (task, 650, switch(task, "S", IDLE)),
    ]
    lines = (LINE_FORMS[form].format(comm=t[0], tid=t[1], us=us, event=e) for t, us, e in steps)
    path = save(tmp_path, "".join(f"{line}\n" for line in lines))
    (thread,) = rows("cpu_threads", "cpu", "--strict", path)
    assert (thread["comm"], thread["tid"], thread["cpu_ns"]) == (comm, 301, 500_000)
    assert (thread["pid"] == 300) == (form in ("tgid", "perf with pid"))
    assert rows("sched_threads", "sched", path)[0]["wakeup_wait_ns"] == 50_000


@pytest.mark.parametrize(
    ("state", "waits"),
    [("R", True), ("R+", True), ("0", True), ("4096", True)]
    + [(state, False) for state in ("S", "D", "D|K", "I", "W", "D|W", "T", "P", "1", "130")],
)
def test_only_a_runnable_task_waits_for_a_cpu(state, waits, tmp_path):
    path = save(tmp_path, one_run(state=state) + one_run(begin=800, end=900))
    found = rows("sched_threads", "sched", path)
    assert sum(row["preempted_ns"] for row in found) == (300_000 if waits else 0)


@pytest.mark.parametrize(
    ("comm", "state", "tasks"),
    [("worker", state, 2) for state in ("X", "Z", "x", "64")] + [("migration/1", "x", 1)],
)
def test_dead_states_end_a_task(comm, state, tasks, tmp_path):
    """trace-cmd prints x for dead on old kernels, and for parked on new ones."""
    text = one_run((comm, 10), state=state) + one_run((comm, 10), begin=800, end=900)
    assert len(rows("cpu_threads", "cpu", save(tmp_path, text))) == tasks


def test_states_that_are_one_bit_too_high(tmp_path):
    text = (one_run() + one_run(begin=800, end=900, state="D")).replace("state=R", "state=S")
    assert rows("sched_threads", "sched", save(tmp_path, text))[0]["preempted_ns"] == 300_000


@pytest.mark.parametrize(
    ("entry", "leave"),
    [
        ("sys_write(fd: a, buf: 7ffe0000, count: 20)", "sys_write -> {:#x}"),
        ('sys_write(fd: 0xa, buf: 0x7ffe0000 (68:69) "hi", count: 0x20)', "sys_write -> {:#x}"),
        ("sys_enter_write: fd: 0x0000000a, buf: 0x7ffe0000, count: 0x20", "sys_exit_write: {:#x}"),
        ("sys_enter_write: __syscall_nr=1 fd=10 count=32", "sys_exit_write: __syscall_nr=1 ret={}"),
    ],
)
def test_named_system_calls(entry, leave, tmp_path):
    lines = [
        entry,
        leave.format(32),
        entry,
        leave.format(2**64 - 11),
        entry,
        leave.format(2**32 - 11),
    ]
    path = save(tmp_path, "".join(ftrace(WORKER, 0, us, line) for us, line in enumerate(lines)))
    (call,) = rows("syscalls", "syscalls", path)
    assert [call[key] for key in ("comm", "syscall", "calls", "errors")] == [
        "worker",
        "write",
        3,
        2,
    ]
    (file,) = rows("io_files", "io", path)
    assert file["written_bytes"] == 32
    assert "10" in file["path"]


@pytest.mark.parametrize("priority", ["", "be,0,4 "])
def test_block_requests(priority, tmp_path):
    text = ftrace(WORKER, 0, 0, f"block_rq_issue: 8,16 WS 4096 () 2048 + 8 {priority}[a] b]")
    text += ftrace(IDLE, 0, 90, f"block_rq_complete: 8,16 WS () 2048 + 8 {priority}[0]")
    (disk,) = rows("disks", "io", save(tmp_path, text))
    assert (disk["requests"], disk["written_bytes"]) == (1, 4096)


def test_call_sites_that_are_printed_as_names(tmp_path):
    sites = ["kmemdup+0x1b/0x40", "ext4_readdir+0x2c/0x900 [ext4]", "kmemdup+0x1b/0x40"]
    fields = "bytes_req=24 bytes_alloc=32 gfp_flags=GFP_KERNEL|__GFP_ZERO node=-1"
    lines = [
        f"kmalloc: call_site={site} ptr={n + 0xA0:016x} {fields}" for n, site in enumerate(sites)
    ]
    lines.append("kfree: call_site=kvfree+0x10/0x20 ptr=00000000000000a0")
    path = save(tmp_path, "".join(ftrace(WORKER, 0, us, line) for us, line in enumerate(lines)))
    callers = rows_by("symbol", "slab_callers", "slab", path)
    found = {symbol: (row["hits"], row["live_bytes"]) for symbol, row in callers.items()}
    assert found == {"kmemdup+0x1b": (2, 32), "ext4_readdir+0x2c": (1, 32)}
    assert {row["call_site"] for row in callers.values()} == {None}
    assert (
        rows_by("symbol", "slab_callers", "slab", "--kallsyms", FIXTURES / "kallsyms", path)
        == callers
    )
    leaks = report("leaks", "--by", "comm", path)["tables"].values()
    assert {row.get("symbol") for table in leaks for row in table["rows"]} >= callers.keys()


def test_a_failed_page_allocation_prints_as_frame_zero(tmp_path):
    event = "mm_page_alloc: page={0:016x} pfn={0:#x} order=2 migratetype=0 gfp_flags=GFP_KERNEL"
    text = "".join(ftrace(WORKER, 0, us, event.format(pfn)) for us, pfn in enumerate([0, 8]))
    assert rows("page_totals", "pages", save(tmp_path, text))[0]["allocated_pages"] == 4


@pytest.mark.parametrize(
    ("flags", "masks"),
    [(["GFP_KERNEL", "GFP_ATOMIC"], [None, None]), (["0xcc0", "0x820"], ["0x820", "0xcc0"])],
)
def test_a_gfp_mask_is_the_kernels_or_unknown(tmp_path, flags, masks):
    event = "mm_page_alloc: page=0x8 pfn={} order=0 migratetype=0 gfp_flags={}"
    text = "".join(ftrace(WORKER, 0, n, event.format(n, each)) for n, each in enumerate(flags, 1))
    assert [row["gfp_flags"] for row in rows("page_flags", "pages", save(tmp_path, text))] == masks


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_symbols_and_rules_from_powershell(encoding, tmp_path):
    trace, plain = FIXTURES / "perf-kmem-slab.data", FIXTURES / "kallsyms"
    (tmp_path / "symbols").write_text(plain.read_text(), encoding, newline="\r\n")
    found = rows("slab_callers", "slab", "--kallsyms", tmp_path / "symbols", trace)
    assert found == rows("slab_callers", "slab", "--kallsyms", plain, trace)
    (tmp_path / "rules").write_text("slab_totals.allocations < 1\n", encoding, newline="\r\n")
    run("check", "--rules", tmp_path / "rules", trace, status=3)


def test_fields_of_any_event(tmp_path):
    lines = ["cpu_idle: state=-1 label=deep sleep cpu_id=3", "tracing_mark_write: B|1|draw"]
    text = "".join(ftrace(WORKER, 0, us, line) for us, line in enumerate(lines))
    found = events("--strict", save(tmp_path, text + "the marker's second line\n"))
    assert [event["fields"] for event in found] == [
        {"state": -1, "label": "deep sleep", "cpu_id": 3},
        {"text": "B|1|draw"},
    ]


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("CPU:0 [LOST 12 EVENTS]", 12),
        ("CPU:0 [12 EVENTS DROPPED]", 12),
        ("CPU:0 [LOST EVENTS]", 0),
        ("CPU:0 [EVENTS DROPPED]", 0),
        ("\0\0\0 some damage", 0),
        (ftrace(WORKER, 0, 700, "sched_switch: prev_comm=worker prev_p").rstrip(), 0),
        (ftrace(WORKER, 0, 7e9, switch(WORKER, "S", IDLE)).rstrip(), 0),
    ],
)
def test_no_time_spans_a_loss_or_a_damaged_line(line, count, tmp_path):
    before = one_run() + ftrace(IDLE, 0, 700, switch(IDLE, "R", WORKER))
    path = save(tmp_path, f"{before}{line}\n{ftrace(WORKER, 0, 9000, switch(WORKER, 'S', IDLE))}")
    assert cpu_times(path) == {"worker": 500_000}
    assert report("cpu", path)["trace"]["lost_events"] == count
    run("cpu", "--strict", path, status=3)


def test_perfs_lost_records(tmp_path):
    scenario = tour()
    text = peers.perf("script", "--ns", "--show-lost-events", "-i", scenario.save("perf", tmp_path))
    assert report("cpu", save(tmp_path, text))["trace"]["lost_events"] == 12


@pytest.mark.parametrize(
    ("header", "mark"),
    [
        ("# entries-in-buffer/entries-written: 4/90   #P:2\n", "##### CPU 1 buffer started ####\n"),
        ("cpus=2\n", "CPU:1 [86 EVENTS DROPPED]\n"),
    ],
)
def test_overwritten_buffers_are_accounted_from_the_latest_start(header, mark, tmp_path):
    early = one_run(end=900).splitlines(keepends=True)
    text = header + early[0] + mark + one_run(("late", 20), 1, 600, 900) + early[1]
    assert cpu_times(save(tmp_path, text)) == {"worker": 300_000, "late": 300_000}


def test_no_wait_is_measured_in_one_cpus_file(tmp_path):
    """The task can have run on the other CPU in between."""
    text = one_run(state="R") + one_run(begin=800, end=900)
    path = save(tmp_path, "# entries-in-buffer/entries-written: 6/6   #P:2\n" + text)
    assert cpu_times(path) == {"worker": 600_000}
    assert not any(row["preempted_ns"] for row in rows("sched_threads", "sched", path))
    assert "per_cpu" in run("cpu", path).stderr


def test_a_cut_file(tmp_path):
    text = KERNEL_TEXT.read_bytes()
    whole_lines = text[: text.index(b"\n", len(text) // 2) + 1]
    expected = events(save(tmp_path, whole_lines))
    for kept in whole_lines, text[: len(whole_lines) + 30]:
        assert events(save(tmp_path, kept)) == expected
        assert "cut_trace" in warning_codes("info", save(tmp_path, kept))


@pytest.mark.parametrize("wrapping", ["powershell", "json"])
def test_a_cut_file_in_another_encoding(wrapping, tmp_path):
    path = save(tmp_path, WRAPPINGS[wrapping](KERNEL_TEXT.read_bytes())[:-1001])
    found, whole = events(path), events(KERNEL_TEXT)
    assert found == whole[: len(found)]
    assert len(whole) - 12 < len(found) < len(whole)
    assert "cut_trace" in warning_codes("info", path)


def test_events_that_two_instances_recorded_count_once(tmp_path):
    lines = one_run().splitlines(keepends=True)
    path = save(tmp_path, "".join(f"       {line}other: {line}" for line in lines))
    assert [row["switches"] for row in rows("cpu_threads", "cpu", path)] == [1]
    assert "repeated_events" in warning_codes("cpu", path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# tracer: nop\n#\n", "holds no events"),
        ("# tracer: function_graph\n 0)   0.120 us    |  mutex_lock();\n", "function_graph"),
        ("            perf   335 [000]   138.641522:     250000 cycles:ppp: \n", "perf record -a"),
        ("<html><title>Android System Trace</title></html>\n", "no ftrace text"),
        (b"TRACE:\nx\x9c\xed\x01\0\0", "atrace -z"),
        (one_run().encode("utf-16") + b"\0\xdc\0\xdc", "UTF-16"),
        ('{"traceEvents": [{"ph": "B"}], "systemTraceEvents": ""}', "no ftrace text"),
        ('{"traceEvents": [{"ph": "B"}]}', "no ftrace text"),
        ('{"systemTraceEvents": "# tracer: nop\\q"}', "not valid JSON"),
        (one_run().replace("prev_comm=swapper/0", "prev_comm="), "nohash-ptr"),
        (ftrace(WORKER, 0, 0, "block_rq_issue: 8,16  4096 () 2048 + 8 [a]"), "nohash-ptr"),
        (ftrace(WORKER, 0, 0, "sys_enter: id=0x21 (33) args=<INVALID-SIZE>"), "nofields"),
        (ftrace(WORKER, 0, 0, "mm_page_alloc: page=8 pfn=0x8 order=0 gfp_flags="), "nohash-ptr"),
        (one_run(end=50_000) + one_run(cpu=1), "per_cpu"),
        (2 * ("# tracer: nop\n" + one_run()), "starts again"),
        (one_run().replace("\n", "\r"), "carriage returns"),
        (one_run() + "x" * 2_000_000, "longer than the limit"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_text_that_cannot_be_used(text, message, tmp_path):
    stderr = run("info", save(tmp_path, text), status=1).stderr
    assert "trace.txt" in stderr
    assert message in stderr


def test_a_clock_without_a_unit_needs_its_rate(tmp_path, monkeypatch):
    path = save(tmp_path, one_run().replace("100.000", "100000"))
    assert "trace_clock" in run("cpu", path, status=1).stderr
    monkeypatch.setenv("KBLAME_CLOCK_HZ", "100")
    assert cpu_times(path) == {"worker": 5 * 10**9}
    for rate in "0", "2.4GHz", "nan":
        monkeypatch.setenv("KBLAME_CLOCK_HZ", rate)
        assert "KBLAME_CLOCK_HZ is" in run("cpu", path, status=1).stderr


def test_the_time_between_joined_traces_is_a_gap(tmp_path):
    first = one_run() + ftrace(IDLE, 0, 700, switch(IDLE, "R", WORKER))
    second = ftrace(WORKER, 0, 9000, switch(WORKER, "S", IDLE))
    path = save(tmp_path, f"# tracer: nop\n{first}# tracer: nop\n{second}")
    assert cpu_times(path) == {"worker": 500_000}
    assert "joined_traces" in warning_codes("cpu", path)


def test_rounds_that_are_longer_than_the_merge_looks_back(tmp_path):
    """With --show-round-events, perf prints one CPU's part of a round after another's."""
    count, idle = 100_000, ("swapper/1", 0)

    def line(task, cpu, us, event):
        return f"{task[0]:>16} {task[1]:5} [{cpu:03}] {100 + us / 1e6:.6f}: sched:{event}\n"

    wake = "sched_waking: comm=worker pid=10 prio=120 target_cpu=001"
    text = "".join(line(("waker", 11), 0, 100 * n, wake) for n in range(1, count))
    text += "".join(
        line(idle, 1, 100 * n + 7, switch(idle, "R", WORKER))
        + line(WORKER, 1, 100 * n + 50, switch(WORKER, "S", idle))
        for n in range(1, count)
    )
    path = save(tmp_path, text + "PERF_RECORD_FINISHED_ROUND\n")
    (thread,) = rows("sched_threads", "sched", "--strict", path)
    assert thread["wakeup_wait_max_ns"] == 7000
    assert thread["wakeup_wait_ns"] >= 7000 * (count - 2)


def test_switches_without_a_cpu_column_are_placed(tmp_path):
    idle, other = ("swapper/1", 0), ("other", 20)
    steps = [(idle, 0, WORKER), (WORKER, 200, other), (other, 700, WORKER), (WORKER, 800, idle)]
    lines = [f"{a[0]:>16} {a[1]:5} 100.{us:06}: sched:{switch(a, 'R', b)}\n" for a, us, b in steps]
    path = save(tmp_path, "".join(lines))
    assert cpu_times(path) == {"worker": 300_000, "other": 500_000}
    assert rows_by("cpu", "cpus", "cpu", path)[1]["busy_ns"] == 800_000
    assert "no_cpu_column" in warning_codes("cpu", path)


def test_a_filtered_trace_gives_a_task_no_time_before_its_birth(tmp_path):
    child = "child", 11
    text = one_run() + ftrace(WORKER, 0, 900, "task_newtask: pid=11 comm=child clone_flags=0")
    text += ftrace(child, 1, 950, switch(child, "S", IDLE))
    assert cpu_times(save(tmp_path, text))["child"] is None


def test_an_interrupt_between_an_allocation_and_its_stack(tmp_path):
    event = "mm_page_alloc: page={0:#x} pfn={0:#x} order={1} migratetype=0 gfp_flags=GFP_KERNEL"
    text = ftrace(WORKER, 0, 1, event.format(8, 0)) + ftrace(
        WORKER, 0, 2, event.format(16, 1), "d.s2."
    )
    text += ftrace(WORKER, 0, 3, "<stack trace>\n => receive", "d.s2.")
    text += ftrace(WORKER, 0, 4, "<stack trace>\n => fault_in+0x8/0x40 <ffffffff81002008>")
    found = rows("page_callers", "pages", "--table", "page_callers", save(tmp_path, text))
    pages = {row["symbol"]: row["allocated_pages"] for row in found}
    assert pages == {"fault_in+0x8": 1, "receive": 2}


def test_ftraces_fields_option(tmp_path):
    lines = [
        "sched_switch: prev_comm=swapper/0 prev_pid=0x0 (0) prev_prio=0x78 (120) prev_state=0x0 (0)"
        " next_comm=worker next_pid=0xa (10) next_prio=0x78 (120)",
        "sys_enter_open: __syscall_nr=0x2 (2) filename=(0x00007ffff7ff30b1) flags=0x0 (0)",
        "sys_exit_open: __syscall_nr=0x2 (2) ret=0x3 (3)",
        "UNKNOWN TYPE 5",
        "sys_enter_read: __syscall_nr=0x0 (0) fd=0x3 (3) buf=(0x0000000000001000) count=0x9 (9)",
        "sys_exit_read: __syscall_nr=0x0 (0) ret=0x9 (9)",
        "sched_switch: prev_comm=worker prev_pid=0xa (10) prev_prio=0x78 (120) prev_state=0x1 (1)"
        " next_comm=swapper/0 next_pid=0x0 (0) next_prio=0x78 (120)",
    ]
    path = save(tmp_path, "".join(ftrace(WORKER, 0, us, line) for us, line in enumerate(lines)))
    assert cpu_times(path) == {"worker": 6000}
    (file,) = (row for row in rows("io_files", "io", "--strict", path) if row["read_bytes"])
    assert file["read_bytes"] == 9
    assert "0x" not in file["path"]


def test_pointers_that_the_kernel_hides(tmp_path):
    hidden = "(____ptrval____)"
    lines = [f"kmalloc: call_site=f+0x1/0x9 ptr={hidden} bytes_req=8 bytes_alloc=8"] * 20
    lines.append("kmalloc: call_site=f+0x1/0x9 ptr=000000001234abcd bytes_req=24 bytes_alloc=32")
    lines.append(f"mm_page_alloc: page={hidden} pfn=0x8 order=1 migratetype=0 gfp_flags=GFP_KERNEL")
    path = save(tmp_path, "".join(ftrace(WORKER, 0, us, line) for us, line in enumerate(lines)))
    assert rows("slab_totals", "slab", path)[0]["allocated_bytes"] == 32
    assert "hidden_pointers" in warning_codes("slab", path)
    assert rows("page_totals", "pages", "--strict", path)[0]["allocated_pages"] == 2


@pytest.mark.parametrize("form", ["trace.dat", "trace-cmd", "ftrace", "perf"])
def test_each_allocation_gets_its_stack(form, tmp_path):
    """There are enough of them to cross the edges of pages and of chunks."""
    count, functions = 9000, {"read_ahead": 0xFFFFFFFF81001000, "fault_in": 0xFFFFFFFF81002000}
    sites = [list(functions.items())[number % 3 == 0] for number in range(count)]
    event = "mm_page_alloc: page={0:#x} pfn={0:#x} order=0 migratetype=0 gfp_flags=GFP_KERNEL"
    if form == "ftrace":
        lines = (
            ftrace(WORKER, 0, n, event.format(n + 1))
            + ftrace(WORKER, 0, n, f"<stack trace>\n => {name}")
            for n, (name, _) in enumerate(sites)
        )
        path = save(tmp_path, "".join(lines))
    elif form == "perf":
        lines = (
            f"worker    10 [000] 100.{n:06}: kmem:{event.format(n + 1)}\n"
            f"\t{address + 8:x} {name}+0x8 ([kernel.kallsyms])\n\n"
            for n, (name, address) in enumerate(sites)
        )
        path = save(tmp_path, "".join(lines))
    else:
        s = Scenario()
        s.at(1000, task=s.task(10, "worker"))
        for n, (_, address) in enumerate(sites):
            s.after(1000).stack(address + 8).page_alloc(n + 1)
        dat = dat_of(s)
        dat.kallsyms = "".join(f"{at:x} T {name}\n" for name, at in functions.items())
        dat.kallsyms += "ffffffff81003000 T _etext\n"
        path = dat.save(tmp_path / "trace.dat")
        if form == "trace-cmd":
            path = save(tmp_path, peers.trace_cmd("report", "-t", "-l", "-i", path))
    found = rows("page_callers", "pages", "--table", "page_callers", path)
    pages = {row["symbol"].partition("+")[0]: row["allocated_pages"] for row in found}
    assert pages == {"read_ahead": 6000, "fault_in": 3000}


def test_a_function_that_is_first_named_far_into_the_text(tmp_path):
    wake = "sched_waking: comm=a pid=7 prio=120 target_cpu=000"
    late = "kmalloc: call_site=late_one+0x1b/0x40 ptr=00000000c0ffee00 bytes_req=8 bytes_alloc=8"
    lines = [wake] * 50_000 + [late + " gfp_flags=GFP_KERNEL"]
    trace = tmp_path / "trace.txt"
    trace.write_text("".join(f" b-9 [000] ..... 1.{n:06}: {x}\n" for n, x in enumerate(lines)))
    [caller] = rows("slab_callers", "slab", trace)
    assert (caller["symbol"], caller["call_site"]) == ("late_one+0x1b", None)
