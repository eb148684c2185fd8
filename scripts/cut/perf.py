"""Cuts a span out of a little-endian perf.data whose samples carry IDENTIFIER, IP, TID and TIME."""

import struct
from collections.abc import Iterator
from pathlib import Path

DATA_SECTION_AT, FEATURE_MAP = 40, slice(72, 104)
RECORD_COMM, RECORD_EXIT, RECORD_FORK, RECORD_SAMPLE = 3, 4, 7, 9
RECORD_MMAP2, RECORD_KSYMBOL, RECORD_BPF_EVENT = 10, 17, 18
FIRST_USER_RECORD, RECORD_FINISHED_INIT = 64, 82
UNNEEDED_RECORDS = {RECORD_MMAP2, RECORD_KSYMBOL, RECORD_BPF_EVENT}
FEATURE_SAMPLE_TIME = 21
# BPF programs and BTF.
UNNEEDED_FEATURES = {25, 26}
SAMPLE_TIME_AT = 32
# Other kernel records end with TIME, CPU and IDENTIFIER.
TRAILER_BYTES = 24


def records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The type, time and bytes of each record. perf's own records have time 0."""
    offset = 0
    while offset < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        record = data[offset : offset + size]
        at = SAMPLE_TIME_AT if kind == RECORD_SAMPLE else size - TRAILER_BYTES
        time_ns = struct.unpack_from("<Q", record, at)[0] if kind < FIRST_USER_RECORD else 0
        yield kind, time_ns, record
        offset += size


def living_tasks(data: bytes, begin_ns: int) -> bytes:
    """The records of tasks alive at `begin_ns`, untimed as if perf had found them at its start."""
    kinds = RECORD_COMM, RECORD_FORK, RECORD_EXIT
    earlier = [entry for entry in records(data) if entry[0] in kinds and 0 < entry[1] < begin_ns]
    tasks: dict[int, bytes] = {}
    for kind, _, record in sorted(earlier, key=lambda entry: entry[1]):
        (tid,) = struct.unpack_from("<I", record, 12 if kind == RECORD_COMM else 16)
        untimed = bytearray(record[:-TRAILER_BYTES] + bytes(TRAILER_BYTES))
        if kind == RECORD_FORK:
            untimed[24:32] = bytes(8)
        tasks[tid] = b"" if kind == RECORD_EXIT else tasks.get(tid, b"") + untimed
    return b"".join(tasks.values())


def features_of(file: bytes, table_at: int) -> dict[int, bytes]:
    present = int.from_bytes(file[FEATURE_MAP], "little")
    bits = [bit for bit in range(256) if present >> bit & 1]
    sections = struct.iter_unpack("<QQ", file[table_at : table_at + 16 * len(bits)])
    return {bit: file[at : at + size] for bit, (at, size) in zip(bits, sections, strict=True)}


def feature_sections(features: dict[int, bytes], table_at: int) -> bytes:
    table, offset = b"", table_at + 16 * len(features)
    for body in features.values():
        table += struct.pack("<QQ", offset, len(body))
        offset += len(body)
    return b"".join([table, *features.values()])


def cut(source: Path, target: Path, span: range) -> None:
    file = source.read_bytes()
    data_at, data_bytes = struct.unpack_from("<QQ", file, DATA_SECTION_AT)
    data = file[data_at : data_at + data_bytes]
    kept, times = bytearray(), []
    for kind, time_ns, record in records(data):
        if kind == RECORD_FINISHED_INIT:
            kept += living_tasks(data, span.start)
        if kind not in UNNEEDED_RECORDS and (time_ns == 0 or time_ns in span):
            kept += record
            times += [time_ns] if kind == RECORD_SAMPLE else []

    features = features_of(file, data_at + data_bytes)
    features = {bit: body for bit, body in features.items() if bit not in UNNEEDED_FEATURES}
    features[FEATURE_SAMPLE_TIME] = struct.pack("<QQ", min(times), max(times))
    head = bytearray(file[:data_at])
    struct.pack_into("<QQ", head, DATA_SECTION_AT, data_at, len(kept))
    head[FEATURE_MAP] = sum(1 << bit for bit in features).to_bytes(32, "little")
    target.write_bytes(b"".join([head, kept, feature_sections(features, data_at + len(kept))]))
