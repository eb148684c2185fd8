"""A client that calls an analysis as Trace Compass does, and is as strict as LAMI 1.0."""

import json
import re
import subprocess

from support.lttng import environment
from support.run import BINARY, TIMEOUT_S

NUMBER = int, float
# The required members of each class of cell, and the optional ones.
CELLS = {
    "unknown": ({}, {}),
    "bool": ({"value": bool}, {}),
    "string": ({"value": str}, {}),
    "time-range": ({"begin": dict, "end": dict}, {}),
    "process": ({}, {"name": str, "pid": int, "tid": int}),
    "path": ({"path": str}, {}),
    "fd": ({"fd": int}, {}),
    "cpu": ({"id": int}, {}),
    "irq": ({"nr": int}, {"hard": bool, "name": str}),
    "timestamp": ({"value": int}, {}),
    **dict.fromkeys(["number", "ratio", "duration", "size", "bitrate"], ({"value": NUMBER}, {})),
    **dict.fromkeys(["syscall", "disk", "part", "netif"], ({"name": str}, {})),
}
PROGRESS = re.compile(r"(0|1|0\.\d+)( .+)?")


def strict_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), f"a key repeats in {pairs}"
        return dict(pairs)

    return json.loads(text, parse_constant=refuse, object_pairs_hook=unique)


def check_cell(cell, column_class):
    if cell is None:
        return
    kind = cell["class"]
    assert kind in (column_class, "unknown") or column_class == "mixed", (cell, column_class)
    required, optional = CELLS[kind]
    assert required.keys() <= cell.keys() - {"class"} <= required.keys() | optional.keys(), cell
    for name, types in (required | optional).items():
        allowed = types if isinstance(types, tuple) else (types,)
        assert name not in cell or type(cell[name]) in allowed, cell
    if kind in ("timestamp", "duration", "size"):
        assert -(2**63) <= cell["value"] < 2**63, cell
    if kind == "time-range":
        check_cell(cell["begin"], "timestamp")
        check_cell(cell["end"], "timestamp")
        assert cell["begin"]["value"] <= cell["end"]["value"], cell


def check_class(table_class):
    assert table_class["title"]
    assert table_class["column-descriptions"]
    for column in table_class["column-descriptions"]:
        assert column["title"]
        assert column["class"] in CELLS.keys() | {"mixed"}


def check_error(output):
    error = strict_json(output)
    assert error.keys() == {"error-message"}
    assert error["error-message"]
    return error["error-message"]


class Analysis:
    """Takes the words of the command line that a user would enter. The first names the binary."""

    def __init__(self, *words):
        self.words = list(words)
        version = self._call([words[0], "--mi-version"], probing=True)
        assert (version.returncode, version.stdout) == (0, "1.0\n")
        described = self._call([*words, "--metadata"], probing=True)
        assert described.returncode == 0, described.stdout
        self.metadata = strict_json(described.stdout)
        assert self.metadata["mi-version"] == {"major": 1, "minor": 0}
        assert self.metadata["title"]
        assert self.metadata["table-classes"]
        for table_class in self.metadata["table-classes"].values():
            check_class(table_class)

    @staticmethod
    def _call(words, probing=False):
        """While it probes, Trace Compass reads both outputs as one."""
        return subprocess.run(
            list(map(str, words)),
            executable=BINARY,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if probing else subprocess.PIPE,
            encoding="utf-8",
            env=environment(),
            timeout=TIMEOUT_S,
            check=False,
        )

    def objection(self, trace):
        """Why the trace is not compatible, or None."""
        done = self._call([*self.words, "--test-compatibility", trace], probing=True)
        assert bool(done.returncode) == bool(done.stdout)
        return check_error(done.stdout) if done.stdout else None

    def _run(self, trace, arguments, window):
        limits = ["--begin", window[0], "--end", window[1]] if window else []
        done = self._call([*self.words, "--output-progress", *limits, *arguments, trace])
        # Nobody reads this pipe until the process has ended.
        assert len(done.stderr) < 32768
        before, brace, after = done.stdout.partition("{")
        assert before[-1:] in ("", "\n")
        progress = [float(PROGRESS.fullmatch(line)[1]) for line in before.splitlines()]
        assert progress == sorted(progress)
        return done, progress, brace + after

    def failure(self, trace, *arguments):
        done, _, answer = self._run(trace, arguments, None)
        assert done.returncode
        message = check_error(answer)
        # What the user is shown.
        assert message in done.stderr
        return message

    def columns_of(self, table):
        kind, declared = table["class"], self.metadata["table-classes"]
        if isinstance(kind, str):
            return declared[kind]["column-descriptions"]
        assert kind["title"]
        if "inherit" in kind:
            return declared[kind["inherit"]]["column-descriptions"]
        check_class(kind)
        return kind["column-descriptions"]

    def results(self, trace, *arguments, window=None):
        done, progress, answer = self._run(trace, arguments, window)
        assert done.returncode == 0, done.stderr
        assert (progress[0], progress[-1]) == (0, 1)
        tables = strict_json(answer)["results"]
        for table in tables:
            check_cell(table["time-range"], "time-range")
            assert table["data"]
            columns = self.columns_of(table)
            for row in table["data"]:
                for cell, column in zip(row, columns, strict=True):
                    check_cell(cell, column["class"])
        return tables
