"""Cuts a kallsyms file down to the symbols that some traces point into."""

import bisect
import re
from pathlib import Path

# Any eight bytes that could be an x86-64 kernel or module address, wherever they stand.
CODE_ADDRESS = re.compile(rb"(?=(...[\x81-\x84\xc0\xc1]\xff\xff\xff\xff))", re.DOTALL)
ALWAYS_KEPT = {"_text", "_stext"}


def cut(source: Path, target: Path, traces: list[Path]) -> None:
    symbols = [(int(line.split()[0], 16), line) for line in source.read_text().splitlines()]
    starts = sorted({address for address, _ in symbols})
    needed: set[int] = set()
    for trace in traces:
        for file in trace.iterdir() if trace.is_dir() else [trace]:
            for word in set(CODE_ADDRESS.findall(file.read_bytes())):
                address = int.from_bytes(word, "little")
                # A return address may lie just past its function. The successor bounds a symbol.
                first = max(bisect.bisect_left(starts, address) - 1, 0)
                needed.update(starts[first : bisect.bisect_right(starts, address) + 1])
    kept = (line for at, line in symbols if at in needed or line.split()[2] in ALWAYS_KEPT)
    target.write_text("".join(f"{line}\n" for line in kept))
