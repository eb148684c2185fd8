"""The lttng-* commands beside Debian's lttng-analyses 0.6.1, in text and in LAMI.

Their outputs must be equal once the listed corrections are made. Each correction has the number
of a difference in docs/lttng-analyses.md.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.lttng import ANALYSES, FAMILIES, NOON_NS, BusyMachine, lttng
from support.run import DEMO, FIXTURES, ROOT

ORIGINALS = Path("/usr/bin")
pytestmark = pytest.mark.skipif(
    not Path("/usr/lib/python3/dist-packages/lttnganalyses").is_dir(),
    reason="python3-lttnganalyses is not installed",
)
BOTH_FORMS = pytest.mark.parametrize("form", ["", "-mi"], ids=["text", "lami"])


def original(name, *arguments, **options):
    return lttng(name, *arguments, program=ORIGINALS / f"lttng-{name}", **options)


def cell_text(cell):
    if not isinstance(cell, dict):
        return f"{cell:.9g}" if isinstance(cell, float) else json.dumps(cell, ensure_ascii=False)
    kind = cell["class"]
    if kind in ("duration", "ratio"):
        return f"{kind}({float(cell['value']):.9g})"
    members = [f"{key}={cell_text(cell[key])}" for key in sorted(cell) if key != "class"]
    return f"{kind}({' '.join(members)})"


def as_lines(output):
    """LAMI as a line for each table, and one for each of its rows."""
    for table in json.loads(output)["results"]:
        kind = table["class"]
        yield f"{json.dumps(kind, ensure_ascii=False)} {cell_text(table['time-range'])}\n"
        name = kind if isinstance(kind, str) else kind.get("inherit", "series")
        for row in table["data"]:
            yield f"{name}: {' '.join(map(cell_text, row))}\n"


def outputs(name, form, *arguments, env=None):
    """Ours, and the original's."""
    quiet = [] if form else ["--no-progress"]
    pair = [run(name + form, *quiet, *arguments, env=env).stdout for run in (lttng, original)]
    return ["".join(as_lines(output)) if form else output for output in pair]


def corrected(output, corrections):
    for _, pattern, replacement in corrections:
        output = re.sub(pattern, replacement, output, flags=re.MULTILINE)
    return output


# Made to the original's output.
CORRECTIONS = [
    (10, r"^.*swapper.*\n", ""),
    (25, r"(?<=': )\d+(?=[,}])", lambda count: str(int(count[0]) - 1)),
    (45, r"( -)? None(?= \()", ""),
    (47, r"bool\(value=null\)", "bool(value=false)"),
]
# Made to both outputs.
MASKS = [
    (25, r"\{'.*\}", lambda counts: str(sorted(counts[0][1:-1].split(", ")))),
    (50, r'(?<=")fd \d+ in .* (?="\))', lambda owners: str(sorted(owners[0].split("fd ")))),
    (33, r"(?<=^log: )(.*syscall\(.*) pid=\d+", r"\1"),
    (33, r"(?<=^top-syscall: )(.*) pid=\d+", r"\1"),
]
LATER_WINDOWS = [
    (50, r"(^.* pages .*\)\n)+", lambda rows: "".join(sorted(rows[0].splitlines(True)))),
    (9, r"\[[-\d, ()times]*\](?=$|\"\) )", "[PRIORITIES]"),
]


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return BusyMachine(seed=1).save(tmp_path_factory.mktemp("busy"))


def assert_agree(name, form, trace, *arguments, masks=(), env=None):
    ours, theirs = outputs(name, form, *arguments, trace, env=env)
    masks = [*MASKS, *masks]
    assert len(ours.splitlines()) > 2
    assert corrected(ours, masks) == corrected(corrected(theirs, CORRECTIONS), masks)


@BOTH_FORMS
@pytest.mark.parametrize(
    "command",
    [
        *(name for name in ANALYSES if name != "iolatencytop"),
        "iolatencytop --limit 1000",
        "memtop --limit 2 --procname web,cache",
        "syscallstats --tid 101 --cpu 1",
        "schedlog --top --limit 3 --stats --freq --total --per-tid --per-prio",
        "schedfreq --min 10 --max 50.5 --freq-resolution 7 --procname Db",
        "schedfreq --freq-series --per-prio --per-tid",
        "irqlog --stats --freq",
        "irqfreq --freq-series",
        "irqstats --log --min 30 --softirq 1,9 --cpu 0",
        "irqlog --irq 41",
        "iolog --stats --freq --min 20 --max 70",
        "iolatencystats --usage --limit 3",
    ],
)
def test_agree_on_a_busy_machine(command, form, busy):
    name, *arguments = command.split()
    assert_agree(name, form, busy, *arguments)


@BOTH_FORMS
@pytest.mark.parametrize("name", ["cputop", "memtop", "schedlog", "irqstats"])
def test_agree_on_refresh(name, form, busy):
    assert_agree(name, form, busy, "-r", "20ms", masks=LATER_WINDOWS)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--begin", "13:00:00.010000000", "--end", "2026-01-31t13:00:00.030000000"],
        ["--timerange", f"[ {NOON_NS + 10**7} , 2026-01-31 13:00:00.030000000]"],
        ["--gmt", "--no-intersection", "--skip"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_agree_on_times(arguments, busy):
    assert_agree("irqlog", "", busy, *arguments, env={"TZ": "CET-1"})


@pytest.mark.parametrize("family", FAMILIES)
def test_the_table_classes_are_the_same(family):
    name = f"{FAMILIES[family][0]}-mi"
    ours, theirs = (json.loads(run(name, "--metadata").stdout) for run in (lttng, original))
    for member in "mi-version", "title", "tags", "table-classes":
        assert ours[member] == theirs[member]


@pytest.mark.parametrize(
    "command",
    [
        "cputop",
        "cputop --limit x TRACE",
        "cputop --no TRACE",
        "cputop --min 1 TRACE",
        "cputop --tid x TRACE",
        "cputop --begin noon TRACE",
        "cputop --end 5 TRACE",
        "cputop --timerange 1,2 TRACE",
        "cputop -r soon TRACE",
        "cputop --begin 13:00:00 TRACE",
        "cputop /nonexistent",
        "cputop-mi",
        "cputop-mi --no-progress TRACE",
        "cputop-mi /nonexistent",
    ],
)
def test_agree_on_failures(command, busy):
    words = [busy if word == "TRACE" else word for word in command.split()]
    ours, theirs = (run(*words, status=None) for run in (lttng, original))
    assert ours.returncode == theirs.returncode
    assert ours.stdout[:24] == theirs.stdout[:24]
    if ours.returncode not in (0, 2) and not ours.stdout:
        assert ours.stderr.split(":")[0] == theirs.stderr.split(":")[0]


@pytest.mark.parametrize("arguments", [["-n", "cache"], ["-t", "101,102"]], ids=" ".join)
def test_agree_on_tracking(arguments, tmp_path):
    machine = BusyMachine(seed=2, rounds=20)
    # It fails on events that have lost a field since 2015 (48).
    machine.s.without("lttng_statedump_*", "block_*", "syscall_*", "custom")
    trace = machine.save(tmp_path)
    ours, theirs = (run("track-process", *arguments, trace).stdout for run in (lttng, original))
    known = set(re.findall(r"\] (\w+): ", theirs))
    assert len(known) > 3
    ours = [line for line in ours.splitlines() if re.search(r"\] (\w+): ", line)[1] in known]
    # It prints a switch between two tracked threads twice, and only the fields of 2015 (48).
    theirs = list(dict.fromkeys(theirs.splitlines()))
    assert [line.split(", {")[0] for line in ours] == [line.split(", {")[0] for line in theirs]
    assert [line for line in ours if "switch" in line] == [t for t in theirs if "switch" in t]


def gone(fault, pattern):
    return fault, rf"^.*(?:{pattern}).*\n", ""


NAMES = 13, r"wl-[\w-]+|workload", "NAME"
# The thread that is running when the trace begins, and one that is before its CPU's first switch.
EARLY_CALLS = gone(7, r"\b387\b|wl-direct-dm|unknown \(NAME\)")
SOFTIRQS = gone(2, r"SOFTIRQ|Soft IRQ|^soft-stats|\"soft-stats\"|\|-|\| +count")
WAKERS = [
    (21, r"(?<=\)) +\S[^(\n]*\((\d+|N/A)\) *$", ""),
    (21, r"(?<=\)) (null|process\([^)]*\))$", ""),
    (13, r" pid=\d+", ""),
]
PRIORITIES = 9, r"\[(20)?\]", "[20]"
CALL_ROWS = [
    EARLY_CALLS,
    gone(24, r"accept"),
    (33, r" pid=\d+", ""),
    (34, r"\bE[A-Z]{4,}\b", "N/A"),
    (28, r"(?<=NAME) +(\d+) .*$", r" \1"),
    (28, r" (null null|path\(.*)$", ""),
]
# Rows whose numbers add up events that the original misses.
RECORDED_MASKS = {
    "cputop": [PRIORITIES, gone(8, r"% CPU \d|Total CPU|^per-cpu:|^total:")],
    "memtop": [(7, r"\d+(?= pages)|(?<=number\(value=)\d+", "N"), gone(17, r"softirq|kworker")],
    "syscallstats": [
        (7, r"^.*TID: 387\).*\n(?:(?: - |Total:|per-tid:).*\n)+", ""),
        gone(7, r"tid=387|Total syscalls"),
        (7, r"(?<=\()(\d+|\?)(?=, TID)| pid=\d+", ""),
    ],
    "schedlog": WAKERS,
    "schedtop": WAKERS,
    "schedstats": [],
    "schedfreq": [
        (45, r"^.*TID: \d+.*\n(?:#+\n.* 1\n\n|freq: (\S+) \1 .*\n)", ""),
    ],
    "irqlog": [SOFTIRQS],
    "irqstats": [SOFTIRQS],
    "irqfreq": [(2, r"^.*SOFTIRQ.*\n(?:(?:#| *\d|freq:).*\n)+", "")],
    "iolog": CALL_ROWS,
    "iolatencytop": CALL_ROWS,
    "iolatencystats": [
        gone(24, "Open"),
        gone(7, "Write"),
        gone(37, r"\(253,0\)|\(254,18\).*754\.?09"),
        (37, r"\(254,18\)", "(254,16)"),
    ],
    "iolatencyfreq": [
        (24, r"^.*distribution \[?open.*\n(?:(?:#| *\d|freq:).*\n)+", ""),
        (7, r"^.*distribution \[?write.*\n(?:(?:#| *\d|freq:).*\n)+", ""),
        (37, r"\(254,18\)", "(254,16)"),
    ],
    "iousagetop": [
        (32, r"^((?:.*KiB|.*  B) NAME \(\d+\)).*", r"\1"),
        (32, r"^(per-process-top: process\(.*?\) size\(.*?\)).*", r"\1"),
        EARLY_CALLS,
        gone(28, r"127\.0\.0\.1|^per-file-top:"),
        gone(37, r"\(25\d,\d+\)|\[unknown\]|Block I/O Write|block I/O operations \[written|^#"),
        gone(3, r"\blo\b"),
    ],
}


@BOTH_FORMS
@pytest.mark.parametrize("name", ANALYSES)
def test_agree_on_a_recording(name, form, tmp_path):
    """Rows are compared without their order, padding and bars, which the masked parts move."""
    trace = shutil.copytree(FIXTURES / "lttng-contexts", tmp_path / "kernel")
    limit = ["--limit", 1000] if "top" in name else []
    ours, theirs = outputs(name, form, "--skip-validation", *limit, trace)

    def rows(output):
        masked = corrected(output, [*MASKS, NAMES, *RECORDED_MASKS[name]]).replace("█", "")
        return sorted(" ".join(line.split()) for line in masked.splitlines() if line.strip())

    assert len(rows(ours)) > 1
    assert rows(ours) == rows(corrected(theirs, CORRECTIONS))


def test_the_original_cannot_read_a_current_state_dump(tmp_path):
    trace = shutil.copytree(DEMO, tmp_path / "kernel")
    assert "'pid'" in original("cputop", "--skip-validation", trace, status=1).stderr
    assert "Total CPU Usage" in lttng("cputop", trace).stdout


def test_every_correction_is_documented():
    page = (ROOT / "docs/lttng-analyses.md").read_text()
    used = [CORRECTIONS, MASKS, LATER_WINDOWS, [NAMES], *RECORDED_MASKS.values()]
    documented = set(map(int, re.findall(r"^\| (\d+) \|", page, re.MULTILINE)))
    assert {fault for corrections in used for fault, *_ in corrections} <= documented
