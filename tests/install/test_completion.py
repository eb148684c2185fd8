"""Presses Tab in real shells, on a terminal, with the scripts that the build made."""

import os
import pty
import select
import shutil
import subprocess

import pytest

from support.run import BINARY, TIMEOUT_S

SCRIPTS = BINARY.parent / "data/completion"
# Ctrl-T shows the line as it stands, and clears it.
SHOW_IN_BASH = r"""bind -x '"\C-t": printf "<%s>%s\n" "$READLINE_LINE" shown; READLINE_LINE='"""
SHOW_IN_ZSH = r"""show() { printf "<%s>%s\n" "$BUFFER" shown; BUFFER= }; zle -N show"""
BASH = ["bash", "--norc", "--noprofile", "-i"]
SHELLS = {
    "bash": (BASH, f"source {SCRIPTS}/kblame; {SHOW_IN_BASH}"),
    "bash-completion": (
        BASH,
        f"source /usr/share/bash-completion/bash_completion; source {SCRIPTS}/kblame; "
        + SHOW_IN_BASH,
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({SCRIPTS} $fpath); autoload compinit; compinit -u -D; {SHOW_IN_ZSH}; "
        "bindkey -e; bindkey '^T' show",
    ),
}


class Shell:
    def __init__(self, command, setup, folder):
        self.terminal, theirs = pty.openpty()
        path = f"{BINARY.parent}:{os.defpath}"
        self.process = subprocess.Popen(
            [shutil.which("setsid"), "--ctty", *command],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=folder,
            env={"PATH": path, "HOME": str(folder), "TERM": "dumb", "COLUMNS": "500"},
        )
        os.close(theirs)
        self.type(f"{setup}; PS1=rea''dy:\n", until=b"ready:")

    def type(self, keys, until):
        os.write(self.terminal, keys.encode())
        seen = b""
        while until not in seen:
            assert select.select([self.terminal], [], [], TIMEOUT_S)[0], seen
            seen += os.read(self.terminal, 4096)
        return seen.partition(until)[0].decode()

    def line_after(self, keys):
        shown = self.type(keys + "\x14", until=b">shown").rpartition("<")[2]
        # Keys that come before the editor is back would be taken by the terminal's driver.
        self.type("PS1=aga''in:\n", until=b"again:")
        return shown


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "traces").mkdir()
    for name in ["perf.data", "two words.dat", "kallsyms.txt", "traces/night.dat"]:
        (folder / name).touch()
    started = Shell(*SHELLS[request.param], folder)
    yield started
    started.process.kill()
    started.process.wait()
    os.close(started.terminal)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("kblame sysc\t", "kblame syscalls "),
        ("kblame --jobs 2 lea\t", "kblame --jobs 2 leaks "),
        ("kblame sched --bla\t", "kblame sched --blame "),
        ("kblame cpu --bla\t", "kblame cpu --bla"),
        ("kblame --format c\t", "kblame --format csv "),
        ("kblame cpu --format=c\t", "kblame cpu --format=csv "),
        ("kblame cpu --begin=12:00:01 --by pr\t", "kblame cpu --begin=12:00:01 --by process "),
        ("kblame cpu --table cpu_thr\t", "kblame cpu --table cpu_threads "),
        ("kblame cpu --table=cpus,cpu_thr\t", "kblame cpu --table=cpus,cpu_threads "),
        ("kblame cpu --sort tid,+migr\t", "kblame cpu --sort tid,+migrations "),
        ("kblame cpu --limit pe\t", "kblame cpu --limit pe"),
        ("kblame perf\t", "kblame perf.data "),
        ("kblame pe\t", "kblame per"),
        ("kblame cpu tw\t", "kblame cpu two\\ words.dat "),
        ("kblame cpu tr\tn\t", "kblame cpu traces/night.dat "),
        ("kblame slab --kallsyms=ka\t", "kblame slab --kallsyms=kallsyms.txt "),
        ("kblame record --for cpu,sysc\t", "kblame record --for cpu,syscalls "),
        ("kblame record -- sha256s\t", "kblame record -- sha256sum "),
        ("kblame record -o x cat kall\t", "kblame record -o x cat kallsyms.txt "),
        ("kblame kmem st\t", "kblame kmem stat "),
        ("kblame cpu --by tr perf.data" + "\x02" * 10 + "\t", "kblame cpu --by tree perf.data"),
        ("lttng-cputop --procn\t", "lttng-cputop --procname "),
        ("pybootchartgui -f s\t", "pybootchartgui -f svg "),
    ],
)
def test_tab(shell, typed, completed):
    assert shell.line_after(typed).replace("  ", " ") == completed
