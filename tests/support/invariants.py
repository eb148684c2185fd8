"""Laws that hold on any trace. Each yields a line for every breach.

They take their tables from the commands, and what adds up from each column's `merge` rule, so a new
table or column is covered by itself.
"""

import functools
import math
import re
import shlex
import sqlite3
from collections import Counter
from contextlib import closing

from support.page import Page
from support.run import report, run

COMMANDS = ["cpu", "sched", "irq", "syscalls", "io", "pages", "slab", "leaks", "pressure"]
COMMANDS += ["faults", "workqueues", "cgroups", "locks"]
ON_A_CPU = "running", "interrupt", "reclaim", "steal"
COMBINE = {"sum": lambda a, b: a + b, "min": min, "max": max}
# What is held at a window's end, or counted once in each, does not add up over time.
LEVELS = re.compile(r"live_|held_|unconfirmed_|leak_|\.tasks$|^locks\.wa(it|k)ers")
# A cache is named by its first free. After a loss, a task is named by whichever event is read next.
LEARNED = "cache", "comm", "pid"
LEARNED_LATE = re.compile(r"pressure|stall|disk\w*\.splits$")
# These count the time before a task's first event, and so only for the tasks that a pass has met.
OF_TASKS_MET = "sched_states.unknown_ns", "sched_states.life_ns"
# Each table's sums are those of the first.
WHOLES = [
    "cpu_totals cpus",
    "sched_cpus sched_priorities",
    "irq_totals irq_cpus irqs",
    "syscall_totals syscalls syscall_names",
    "io_totals io_threads",
    "disk_totals disk_threads",
    "interface_totals interfaces",
    "slab_totals slab_threads",
    "page_totals page_threads",
    "pressure_totals pressure_threads",
]
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


class Subject:
    """A trace, with the reports that several laws need."""

    def __init__(self, trace, folder):
        self.trace, self.folder = trace, folder
        self.report = functools.cache(lambda *arguments: report(*arguments, trace))
        self.page = functools.cache(lambda *options: Page(folder, "--limit", 0, *options, trace))
        self.summary = self.report("summary")
        self.begin_ns, self.end_ns = (
            self.summary["trace"][edge] for edge in ("begin_ns", "end_ns")
        )
        self.commands = [name for name in COMMANDS if self.has_rows(name)]

    def has_rows(self, command):
        tables = self.report(command)["tables"]
        return any(total(t["rows"], name) for t in tables.values() for name in columns(t, "sum"))

    def tables(self, *options):
        found = {}
        for command in self.commands:
            if command != "irq" or "--by" not in options:
                found |= self.report(command, *options)["tables"]
        return found

    def at(self, share):
        return f"{self.begin_ns + int((self.end_ns - self.begin_ns) * share)}ns"

    @property
    def windows(self):
        return [(), ("--begin", self.at(0.37), "--end", self.at(0.71))]


def columns(table, *rules):
    found = table["columns"]
    return [c["name"] for c in found if c.get("merge") in rules and c["unit"] != "series"]


def total(rows, column):
    return sum(row[column] or 0 for row in rows)


def by(key, rows, column):
    sums = Counter()
    for row in rows:
        sums[row[key]] += row[column] or 0
    return +sums


def fold(tables):
    """The measures of some tables of one kind, by key and column, merged by their rules."""
    merged = {}
    for table in tables:
        keys = [key for key in columns(table, "key") if key not in LEARNED]
        for rule, combine in COMBINE.items():
            for column in columns(table, rule):
                for row in table["rows"]:
                    place = column, *(row[key] for key in keys)
                    if (cell := row[column]) is not None:
                        merged[place] = combine(merged[place], cell) if place in merged else cell
    return merged


def differences(what, found, expected):
    if not isinstance(found, dict):
        found, expected = {"": found}, {"": expected}
    for key in found.keys() | expected.keys():
        # The kernel counts this by the scheduler's clock, and a window cuts it by the trace's.
        is_counted = what == "cgroups.throttled_ns" or (what == "cgroups" and "throttled_ns" in key)
        one, other = found.get(key, 0), expected.get(key, 0)
        if one != other and not (is_counted and math.isclose(one, other, rel_tol=1e-3)):
            yield f"{what} {key}: {found.get(key)} for {expected.get(key)}"


def over_time(name, measures):
    return {key: value for key, value in measures.items() if not LEVELS.search(f"{name}.{key[0]}")}


def tables_are_equal_wherever_they_appear(subject):
    for window in subject.windows:
        own, page = subject.tables(*window), subject.page(*window)
        summary = subject.report("summary", *window)["tables"]
        for name, table in own.items():
            if name in summary:
                yield from differences(f"summary's {name}", fold([summary[name]]), fold([table]))
            if name in page.tables and "timestamp" not in str(table["columns"]):
                for column in columns(table, "sum"):
                    if f"{name}.{column}" not in OF_TASKS_MET:
                        found, expected = (
                            total(page.rows(name), column),
                            total(table["rows"], column),
                        )
                        yield from differences(f"page's {name}.{column}", found, expected)


def exported(subject, *options):
    path = subject.folder / "export.db"
    names = "slices", "states", "wakeups"
    run("export", "--to", "sqlite", "-o", path, "--table", ",".join(names), *options, subject.trace)
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in names}


def is_awake(segment):
    return is_runnable(segment) or (segment["cpu"] is not None and segment["cause"] != "unknown")


def is_runnable(cause):
    held = ("cpu.max", "real-time", "a limit such as")
    return cause["cause"] == "cpu_wait" or (cause["detail"] or "").startswith(held)


def own_time_is_on_the_path_or_overlapped(subject, tid, options, ran_ns, waited_ns):
    what = f"why {tid} {options}"
    [totals] = subject.report("why", "--tid", tid, *options)["tables"]["why_totals"]["rows"]
    log = subject.report("why", "--tid", tid, "--log", *options)["tables"]["why_log"]["rows"]
    awake = [row for row in log if row["path_tid"] == tid and is_awake(row)]
    waits = total([row for row in awake if is_runnable(row)], "duration_ns")
    yield from differences(f"{what} ran", totals["running_ns"], ran_ns)
    yield from differences(f"{what} was runnable", totals["runnable_ns"], waited_ns)
    yield from differences(
        what, total(awake, "duration_ns") + totals["overlapped_ns"], ran_ns + waited_ns
    )
    if not 0 <= waited_ns - waits <= totals["overlapped_ns"]:
        yield f"{what}: {waits} of {waited_ns} is on the path, {totals['overlapped_ns']} off it"


def time_on_and_for_a_cpu_is_one_figure(subject):
    if "sched" not in subject.commands:
        return
    for options in [*subject.windows, ("--cpu", "1")]:
        tables = {name: table["rows"] for name, table in subject.tables(*options).items()}
        spans, page = exported(subject, *options), subject.page(*options)
        runnable = [row for row in spans["states"] if row["state"] == "runnable"]
        waits = by("tid", tables["sched_states"], "runnable_ns")
        ran = by("tid", tables["sched_states"], "running_ns")
        for what, found, expected in [
            ("sched_threads", by("tid", tables["sched_threads"], "wait_ns"), waits),
            ("exported states", by("tid", runnable, "duration_ns"), waits),
            ("timeline", page.total("cpu_wait") + page.total("preempted"), waits.total()),
            ("cpu_threads", by("tid", tables["cpu_threads"], "cpu_ns"), ran),
            ("slices", by("tid", spans["slices"], "duration_ns"), ran),
            ("CPU timeline", page.total("cpu"), ran.total()),
            (
                "wakeups",
                by("tid", spans["wakeups"], "duration_ns"),
                by("tid", tables["sched_threads"], "wakeup_wait_ns"),
            ),
        ]:
            yield from differences(f"{what} {options}", found, expected)
        if "--cpu" in options:
            continue
        blame = subject.report("sched", "--blame", *options)["tables"]["sched_blame"]["rows"]
        yield from differences(f"blame {options}", by("tid", blame, "ns"), waits)
        lives = Counter(row["tid"] for row in tables["sched_states"])
        for tid, ns in waits.most_common(2):
            if lives[tid] == 1:
                yield from own_time_is_on_the_path_or_overlapped(
                    subject, tid, options, ran[tid], ns
                )


def parts_add_up_to_their_whole(subject):
    for window in subject.windows:
        tables = subject.tables(*window)
        is_focused = "focus_pid" in subject.summary["trace"]
        for whole, *parts in map(str.split, WHOLES):
            # A recording's focus leaves the disks whole.
            for part in parts if whole in tables and not (is_focused and "disk" in whole) else ():
                for column in set(columns(tables[whole], "sum")) & set(
                    columns(tables[part], "sum")
                ):
                    yield from differences(
                        f"{part}.{column} {window}",
                        total(tables[part]["rows"], column),
                        total(tables[whole]["rows"], column),
                    )
        for name, whole, parts in [
            ("sched_states", "life_ns", "running runnable sleeping uninterruptible unknown"),
            ("sched_threads", "wait_ns", "wakeup_wait preempted cut_wait"),
            ("io_threads", "bytes", "file socket pipe other unknown"),
        ]:
            unit = whole.split("_")[-1]
            for row in tables.get(name, {"rows": []})["rows"]:
                found = sum(row[f"{part}_{unit}"] or 0 for part in parts.split())
                yield from differences(f"{name} of {row['tid']}", found, row[whole] or 0)
        if "cpus" in tables and not is_focused:
            threads = tables["cpu_threads"]["rows"]
            # The recorder has a row only if it is named.
            named = subject.report("cpu", "--comm", "kblame", *window)["tables"]["cpu_threads"]
            recorder = [row for row in named["rows"] if row not in threads]
            yield from differences(
                f"cpu_threads {window}",
                total(threads + recorder, "cpu_ns"),
                total(tables["cpus"]["rows"], "busy_ns"),
            )


def groups_add_up_to_their_threads(subject):
    threads = subject.tables()
    for grouping in "process", "comm", "cgroup", "tree":
        for name, table in subject.tables("--by", grouping).items():
            rows = [row for row in table["rows"] if not row.get("depth")]
            for column in columns(threads[name], "sum"):
                yield from differences(
                    f"{name}.{column} by {grouping}",
                    total(rows, column),
                    total(threads[name]["rows"], column),
                )


def intervals_add_up_to_the_window(subject):
    step = f"{(subject.end_ns - subject.begin_ns) // 11 + 1}ns"
    for command in subject.commands:
        windows = subject.report(command, "--interval", step)["windows"]
        for name, whole in subject.report(command)["tables"].items():
            parts = fold(window["tables"][name] for window in windows)
            yield from differences(name, over_time(name, parts), over_time(name, fold([whole])))


def merged_halves_equal_the_whole(subject):
    saved = {name: subject.folder / f"{name}.kblame" for name in ("first", "second", "whole")}
    middle = subject.at(0.5)
    for path, window in zip(
        saved.values(), [("--end", middle), ("--begin", middle), ()], strict=True
    ):
        run("summary", "--host", "one", "--save", path, *window, subject.trace)
    halves, whole = (
        report("merge", saved["first"], saved["second"]),
        report("merge", saved["whole"]),
    )
    yield from differences("lost", halves["trace"]["lost_events"], whole["trace"]["lost_events"])
    # The first half cannot know that a switch will be missing.
    lacks_switches = "missing_switches" in subject.summary["trace"]["anomalies"]
    for name in whole["tables"].keys() - {"outliers", "host_warnings"}:
        merged = halves["tables"][name]["rows"]
        for column in columns(whole["tables"][name], "sum"):
            what = f"{name}.{column}"
            if LEVELS.search(what) or what in (*OF_TASKS_MET, "hosts.runs", "hosts.events"):
                continue
            if lacks_switches and re.fullmatch(r"(cpu|sched).*_ns", what):
                continue
            # Until a kind of stall or a split occurs, a trace does not tell that it was recorded.
            if LEARNED_LATE.match(what) and any(row[column] is None for row in merged):
                continue
            expected = total(whole["tables"][name]["rows"], column)
            yield from differences(what, total(merged, column), expected)


def use_never_exceeds_capacity(subject):
    for window in subject.windows:
        facts = subject.report("summary", *window)["trace"]
        window_ns, tables = facts["end_ns"] - facts["begin_ns"], subject.tables(*window)
        for name, table in tables.items():
            shares = [column["name"] for column in table["columns"] if column["unit"] == "ratio"]
            for row in table["rows"]:
                for column in shares:
                    if not 0 <= (row[column] or 0) <= 1:
                        yield f"{name}.{column} is {row[column]}"
        for row in tables.get("cpus", {"rows": []})["rows"]:
            if row["idle_ns"] is not None:
                used_ns = row["busy_ns"] + row["idle_ns"] + row["unknown_ns"]
                yield from differences(f"CPU {row['cpu']}", used_ns, window_ns)
        for row in tables.get("sched_states", {"rows": []})["rows"]:
            if row["life_ns"] > window_ns:
                yield f"{row['tid']} lives {row['life_ns']} in {window_ns}"
        lines, steps = subject.page(*window).lines("cpu"), Counter()
        for line in lines:
            steps.update(dict(zip(line["steps"], line["amounts"], strict=True)))
        if steps and max(steps.values()) > lines[0]["step_ns"] * facts["cpus"]:
            yield f"the timeline has {max(steps.values()) / lines[0]['step_ns']} CPUs in use"


def a_task_has_one_name_on_a_page(subject):
    for window in subject.windows:
        page = subject.page(*window)
        tasks = page.rows("sched_states") if "sched_states" in page.tables else []
        names = {(row["tid"], row["comm"]) for row in tasks}
        tids = {tid for tid, comm in names if comm}
        # A path's steps have the names that their tasks had then.
        for name in set(page.tables) - {"why_causes", "why_chain"}:
            for row in page.rows(name):
                task = (
                    row.get("tid") or row.get("pid"),
                    row.get("name" if name == "timelines" else "comm"),
                )
                if task[0] in tids and task[1] and task not in names:
                    yield f"{name} calls {task[0]} {task[1]} {window}"


def follow(command):
    program, *words = shlex.split(command)
    assert program == "kblame"
    return report(*words)


def figures_in(found):
    """Every number of a report; for a path also its own time by cause, and a disk's by rival."""
    tables = found["tables"]
    rows = [row for table in tables.values() for row in table["rows"]]
    numbers = [cell for row in rows for cell in row.values() if isinstance(cell, int | float)]
    for subject in tables.get("why_totals", {"rows": []})["rows"]:
        own = [row for row in tables["why_causes"]["rows"] if row["path_tid"] == subject["tid"]]
        queued = [row for row in tables["why_causes"]["rows"] if row["cause"] == "disk"]
        numbers += [*by("cause", own, "ns").values(), *by("holder_comm", queued, "ns").values()]
    return numbers


def first_figure(message):
    """With how far rounding can have moved it."""
    found = re.search(rf" ([\d,]+(?:\.(\d+))?)(%| (?:{'|'.join(UNITS)}|events)\b)", message)
    if found:
        unit = 0.01 if found[3] == "%" else UNITS.get(found[3].strip(), 1)
        return float(found[1].replace(",", "")) * unit, unit / 10 ** len(found[2] or "") * 0.501
    return None


def suggested_commands_give_their_figures(subject):
    for options in [*subject.windows, ("--by", "process"), ("--by", "comm"), ("--cpu", "0")]:
        for finding in subject.report("summary", *options)["tables"]["findings"]["rows"]:
            numbers, figure = (
                figures_in(follow(finding["command"])),
                first_figure(finding["message"]),
            )
            if figure and not any(abs(number - figure[0]) <= figure[1] for number in numbers):
                yield f"{finding['command']} does not show: {finding['message']}"
    for window in subject.windows if "sched" in subject.commands else ():
        others = subject.report("why", "--comm", "*", *window)["tables"]["why_others"]["rows"]
        for other in others[:2]:
            tables = follow(other["command"])["tables"]
            [totals], causes = tables["why_totals"]["rows"], tables["why_causes"]["rows"]
            ran = [r for r in causes if r["path_tid"] == other["tid"] and r["cause"] in ON_A_CPU]
            least_ns = by("cause", ran, "ns")["running"]
            most_ns = total(ran, "ns") + totals["overlapped_ns"]
            if not least_ns <= totals["running_ns"] == other["running_ns"] <= most_ns:
                yield f"{other['command']} does not show that it ran {other['running_ns']}"
        yield from path_commands_give_the_path(subject, subject.page(*window))


def path_commands_give_the_path(subject, page):
    """As the page's script words them, for the whole path and for two zooms."""
    lines = page.lines("path")
    for totals in page.rows("why_totals") if lines else ():
        count = -(-totals["wall_ns"] // lines[0]["step_ns"])
        for first, last in (0, count), (0, count // 9 + 1), (count // 2, count * 3 // 4 + 1):
            begin, end = (
                min(totals["begin_ns"] + step * lines[0]["step_ns"], totals["end_ns"])
                for step in (first, last)
            )
            words = f"--tid {totals['tid']} --alive-at +{totals['end_ns']}ns"
            words += f" --begin +{begin}ns --end +{end}ns"
            causes = subject.report("why", *words.split())["tables"]["why_causes"]["rows"]
            drawn = {
                line["name"]: sum(
                    ns
                    for step, ns in zip(line["steps"], line["amounts"], strict=True)
                    if first <= step < last
                )
                for line in lines
            }
            yield from differences(f"why {words}", by("cause", causes, "ns"), drawn)


LAWS = [
    tables_are_equal_wherever_they_appear,
    time_on_and_for_a_cpu_is_one_figure,
    parts_add_up_to_their_whole,
    groups_add_up_to_their_threads,
    intervals_add_up_to_the_window,
    merged_halves_equal_the_whole,
    use_never_exceeds_capacity,
    a_task_has_one_name_on_a_page,
    suggested_commands_give_their_figures,
]
