"""Writes the logs of boot archives, and reads the charts that kblame draws from them."""

import re
import xml.etree.ElementTree as ET

from support.run import run

MS = 1_000_000
SECOND = 1000 * MS
SVG = "{http://www.w3.org/2000/svg}"


def timed(blocks):
    """From (hundredths of a second, lines) pairs."""
    return "".join(f"{time}\n" + "".join(f"{x}\n" for x in lines) + "\n" for time, lines in blocks)


def ps(pid, comm, ppid=1, cpu=0, start=0, state="S", delay=0):
    """A line of /proc/PID/stat, with times in hundredths of a second."""
    fields = dict.fromkeys(range(3, 45), 0) | {3: state, 4: ppid, 14: cpu, 22: start, 42: delay}
    return f"{pid} ({comm}) " + " ".join(map(str, fields.values()))


def disk(name, read=0, written=0, busy_ms=0):
    """A line of /proc/diskstats, with one request for each 8 sectors."""
    return f"8 0 {name} {read // 8} 0 {read} 0 {written // 8} 0 {written} 0 0 {busy_ms} 0"


def cpu_log(busy_percent, cpus=1, first=100):
    """A sample each second from `first` on; one list item for each second after that."""
    blocks, user = [], 0
    for second, percent in enumerate([0, *busy_percent]):
        user += percent
        total = f"cpu {user} 0 0 {second * 100 - user} 0 0 0"
        blocks.append((first + second * 100, [total] + [f"cpu{n} 0" for n in range(cpus)]))
    return timed(blocks)


def save(folder, **files):
    """A name with an underscore, and those that every archive has, gets its ".log"."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        suffix = "" if name in ("header", "dmesg", "kernel_pacct") else ".log"
        data = content if isinstance(content, bytes) else content.encode(errors="surrogateescape")
        (folder / f"{name}{suffix}").write_bytes(data)
    return folder


class Journal:
    """kblame.log, as docs/boot-archive.md has it."""

    def __init__(self):
        self.lines, self.pids = [], {0: 0}

    def add(self, *fields):
        self.lines.append("\t".join(map(str, fields)) + "\n")

    def start(self, time_ns, comm, parent=0, pid=None):
        number = len(self.pids)
        self.pids[number] = pid or number
        self.add("start", time_ns, number, pid or number, parent, self.pids[parent], "fork", comm)
        return number

    def sample(self, time_ns, process, cpu=0, wait=0, delay=0, state="S"):
        self.add("sample", time_ns, process, state, 1, 0, cpu, wait, delay, 0, 0, 0, 0, 0)

    def exit(self, time_ns, process, cpu=0, wait=0, delay=0, status=0):
        self.add("exit", time_ns, process, status, 1, cpu, wait, delay, 0, 0, 0, 0, 0)

    def life(self, begin_ns, end_ns, comm, parent=0, **used):
        process = self.start(begin_ns, comm, parent)
        self.exit(end_ns, process, **used)
        return process

    def save(self, folder, end_ns=None, mode="system", **files):
        ending = "" if end_ns is None else f"end\t{end_ns}\tduration\n"
        header = f"version = kblame 0\nkblame.format = 1\nkblame.mode = {mode}\n"
        files = {"header": header, "proc_stat": "", "proc_diskstats": ""} | files
        return save(folder, kblame="".join(self.lines) + ending, **files)


class Chart:
    """The SVG of `kblame boot`."""

    LEFT, WIDTH = 390, 1054

    def __init__(self, source, *arguments, folder=None):
        path = (folder or source.parent) / "chart.svg"
        self.stderr = run("boot", source, "--chart", path, *arguments).stderr
        self.root = ET.parse(path).getroot()  # noqa: S314
        self.texts = [node.text or "" for node in self.root.iter(f"{SVG}text")]

    def rows(self):
        """Each row of the process tree as its name, after a space for each level."""
        names = {
            int(node.get("y")): (" " * ((int(node.get("x")) - 20) // 10) + node.text)
            for node in self.root.iter(f"{SVG}text")
            if node.get("font-size") == "11"
            and node.get("x").isdigit()
            and int(node.get("x")) < 200
        }
        tips = (node for node in self.root.iter(f"{SVG}path") if len(node))
        return [names[int(re.match(r"M\d+ (\d+)", tip.get("d"))[1]) + 11] for tip in tips]

    def outlines(self, colour):
        """The points of each path that is filled or stroked with the colour."""
        found = []
        for node in self.root.iter(f"{SVG}path"):
            if colour not in (node.get("fill"), node.get("stroke")):
                continue
            points, x, y = [], 0.0, 0.0
            for command, first, second in re.findall(r"([MLHV])([\d.]+) ?([\d.]*)", node.get("d")):
                x = x if command == "V" else float(first)
                y = y if command == "H" else float(second or first)
                points.append((x, y))
            found.append(points)
        return found

    def share_at(self, x):
        """How far along the time axis a pixel is."""
        return (x - self.LEFT) / self.WIDTH
