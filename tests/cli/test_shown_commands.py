"""Every command line in the docs, the manual and the help works.

Each runs in an empty folder, with a fixture in the place of every input that it names. Those that
would record or serve are only parsed. Where the output is shown too, test_docs.py compares it.
"""

import re
import shlex
import subprocess
import tarfile
from itertools import takewhile

import pytest

from support.profiles import contended
from support.run import BINARY, DEMO, FIXTURES, ROOT, SANITIZER_OPTIONS, TIMEOUT_S, WITH_CAIRO, run

COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)
PROGRAM = r"(?:sudo )?(?:kblame|pybootchartgui|lttng-[\w-]+)"
BLOCK = re.compile(r"^```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# It goes on after a backslash, and inside quotes.
LINE = re.compile(
    rf"""^ *(?:\$ )?({PROGRAM}(?: (?:\\+\n|'[^']*'|"[^"]*"|[^'"\n])*)?)$""", re.MULTILINE
)
ARCHIVE = FIXTURES / "boot-systemd.tgz"
PLACEHOLDERS = {"TRACE": DEMO, "ARCHIVE": ARCHIVE, "NAME": "wl-direct", "COMMAND": "true"}
STAND_INS = {
    r"trace\.dat": FIXTURES / "tracecmd-io.dat",
    r"pages\.data": FIXTURES / "perf-kmem-page.data",
    r"(a|perf|\w+1)\.data": FIXTURES / "perf-mixed.data",
    r"\w+\.data": FIXTURES / "kblame-files.data",
    r".*\.tgz": ARCHIVE,
    r".*\.kblame": FIXTURES / "demo-v1.kblame",
    r"kallsyms\.txt": FIXTURES / "kallsyms",
    r"~/lttng-traces/.*|trace/?|bug-report/": DEMO,
}
WRITING_OPTIONS = {"-o", "--output", "--save", "--chart"}
ONLY_PARSED = {"record", "sample", "lttng-analyses-record", "open", "watch"}


def words_of(line):
    words = shlex.split(re.sub(r"\\+\n", " ", line).replace("\\|", "|"), comments=True)
    words = list(takewhile(lambda word: word[:1] not in ("|", ">"), words))
    return words[words[0] == "sudo" :]


def is_whole(line):
    """Running text also names commands, and gives their syntax."""
    words = words_of(line)
    return len(words) > 1 + (words[-1] in COMMANDS) and "[" not in re.sub("'.*'", "", line)


def shown_lines():
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("man/*.scd"):
        text = page.read_text()
        for block in BLOCK.findall(text):
            if not re.search(r"\b(examples|tests/fixtures)/", block):
                yield from LINE.findall(block)
        if page.suffix == ".md":
            yield from filter(is_whole, re.findall(rf"`({PROGRAM} [^`]+)`", BLOCK.sub("", text)))
    for command in COMMANDS:
        yield from LINE.findall(run(command, "--help").stdout.split("Examples:")[1])


def with_stand_ins(words):
    for before, word in zip(["", *words], words, strict=False):
        found = (path for name, path in STAND_INS.items() if re.fullmatch(name, word))
        yield word if before in WRITING_OPTIONS else next(found, PLACEHOLDERS.get(word, word))


def furnish(folder, words):
    (folder / "perf.data").symlink_to(FIXTURES / "perf-kmem-slab.data")
    (folder / "rootfs").mkdir()
    rules = re.search(r"# ci\.rules\n[^`]*", (ROOT / "docs/comparing.md").read_text())
    usable = rules[0] if "--baseline" in words else re.sub(".*baseline.*", "", rules[0])
    (folder / "ci.rules").write_text(usable)
    if "trace.tar.xz" in words:
        with tarfile.open(folder / "trace.tar.xz", "w:xz", preset=0) as archive:
            archive.add(DEMO, "trace")


LINES = sorted({shlex.join(words_of(line)) for line in shown_lines()})


def test_lines_are_found_in_every_kind_of_place():
    assert {
        "kblame why kblame.data",
        "kblame sched --blame",
        "kblame io kblame.data",
        "lttng-schedstats --total --per-prio --freq perf.data",
        "kblame irq --top --hist perf.data",
    } <= set(LINES)


@pytest.mark.parametrize("line", LINES)
def test_a_shown_command_works(line, tmp_path):
    shown = shlex.split(line)
    words = list(with_stand_ins(shown))
    furnish(tmp_path, shown)
    if "profile" in shown:
        stacks = contended().save_perf(tmp_path / "stacks.data")
        words = [stacks if str(word).endswith(".data") else word for word in words]
    if ONLY_PARSED & set(shown):
        words.insert(2 if shown[0] == "kblame" else 1, "--help")
    elif words == shown and "kmem" not in shown and "trace.tar.xz" not in shown:
        words.append(DEMO)
    done = subprocess.run(
        words,
        executable=BINARY,
        cwd=tmp_path,
        env=SANITIZER_OPTIONS | (WITH_CAIRO if re.search(r"\.p(ng|df)\b", line) else {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    # The tasks of an example need not be in the trace that stands in for its own.
    if "why" in shown and b"no task matches" in done.stderr:
        assert done.returncode == 2
    else:
        assert done.returncode in ((0, 3) if "check" in shown else (0,)), done.stderr
