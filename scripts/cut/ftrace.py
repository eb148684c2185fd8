"""Cuts a span out of a trace.dat of version 6, or out of the kernel's own text."""

import re
import struct
import subprocess
import tempfile
from pathlib import Path

LINE_TIME = re.compile(rb" (\d+)\.(\d{6}): ")
# The list of kernel symbols: its size, then its first line.
KALLSYMS = re.compile(rb"(....)(?=[0-9a-f]{16} \w \w+\n)", re.DOTALL)
KEPT_SYMBOLS = re.compile(rb"^\w+ \w (?:_text|_stext|schedule)\n", re.MULTILINE)


def without_symbols(data: bytes) -> bytes:
    """Keeps only a few symbols of a trace.dat 6."""
    found = KALLSYMS.search(data)
    assert found
    begin, (size,) = found.end(), struct.unpack("<I", found[1])
    kept = b"".join(KEPT_SYMBOLS.findall(data, begin, begin + size))
    printk_and_names = begin + size
    end = data.index(b"flyrecord\0", printk_and_names) + len(b"flyrecord\0")
    # The CPUs' data stays where the table says, so the room saved goes after the table.
    end = data.index(b"\0" * 16, data.index(b"[", end))
    head = data[: begin - 4] + struct.pack("<I", len(kept)) + kept + data[printk_and_names:end]
    return head.ljust(end, b"\0") + data[end:]


def cut_dat(source: Path, target: Path, span: range) -> None:
    """The result is of version 7, compressed with zstd by trace-cmd itself."""
    seconds = [f"{ns / 1e9:.6f}" for ns in (span.start, span.stop)]
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder) / "part"
        subprocess.run(["trace-cmd", "split", "-i", source, "-o", base, *seconds], check=True)
        (part,) = Path(folder).iterdir()
        part.write_bytes(without_symbols(part.read_bytes()))
        form = ["--file-version", "7", "--compression", "zstd"]
        subprocess.run(["trace-cmd", "convert", "-i", part, "-o", target, *form], check=True)


def cut_text(source: Path, target: Path, span: range) -> None:
    header, events = [], []
    for line in source.read_bytes().splitlines(keepends=True):
        if line.startswith(b"#"):
            header.append(line)
        elif (time := LINE_TIME.search(line)) and int(time[1] + time[2]) * 1000 in span:
            events.append(line)
    counts = b"%d/%d" % (len(events), len(events))
    target.write_bytes(re.sub(rb"\d+/\d+", counts, b"".join(header)) + b"".join(events))
