"""A terminal of tmux, with a server of its own, in which a plain shell runs commands."""

import os
import shlex
import subprocess
import time

from support.run import BINARY, SANITIZER_OPTIONS, TIMEOUT_S


class Terminal:
    def __init__(self, folder, columns=80, lines=24, **environment):
        self.folder = folder
        self.environment = SANITIZER_OPTIONS | os.environ | {"LANG": "C.UTF-8", "PS1": "$ "}
        self.environment.pop("NO_COLOR", None)
        self.environment |= {"LC_ALL": "C.UTF-8"} | environment
        self.tmux("new-session", "-d", "-x", columns, "-y", lines, "-c", folder, "sh", "-i")

    def tmux(self, *words):
        command = ["tmux", "-S", "socket", "-f", "/dev/null", *map(str, words)]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment, text=True)

    def close(self):
        self.tmux("kill-server")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def start(self, *arguments):
        """Runs kblame. Its pid goes to the file `pid`, and its end shows as "status N"."""
        command = shlex.join(map(str, [BINARY, *arguments]))
        (self.folder / "run").write_text(f"echo $$ >pid; exec {command}")
        self.press("stty -g >modes; sh run; echo status $?", "Enter")

    def pid(self):
        return int((self.folder / "pid").read_text())

    def fact(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def lines(self, *options):
        return self.tmux("capture-pane", "-p", *options).split("\n")[:-1]

    def until(self, is_ready):
        """The screen's lines, once they satisfy the function and have stopped changing."""
        deadline, before = time.monotonic() + TIMEOUT_S, None
        while (lines := self.lines()) != before or not is_ready(lines):
            assert time.monotonic() < deadline, "\n".join(lines)
            before = lines
            time.sleep(0.05)
        return lines

    def showing(self, text):
        return self.until(lambda lines: any(text in line for line in lines))

    def has_its_modes_back(self):
        with open(self.fact("pane_tty")) as tty:
            now = subprocess.check_output(["stty", "-g"], stdin=tty, text=True)
        is_plain = (self.fact("alternate_on"), self.fact("cursor_flag")) == ("0", "1")
        return is_plain and now == (self.folder / "modes").read_text()
