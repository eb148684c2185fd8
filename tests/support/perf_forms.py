"""Takes a little-endian perf.data file apart, and writes the same recording in its other forms."""

import ctypes
import itertools
import re
import struct
from pathlib import Path

from support.perf_writer import (
    HEADER_BYTES,
    RECORD_COMM,
    RECORD_FINISHED_ROUND,
    RECORD_SAMPLE,
    padded,
)

RECORD_ATTR, RECORD_TRACING_DATA, RECORD_FEATURE = 64, 66, 80
RECORD_COMPRESSED, RECORD_COMPRESSED2 = 81, 83
SIMPLEPERF_SPLIT, SIMPLEPERF_SPLIT_END, SIMPLEPERF_TRACING_DATA = 32772, 32773, 32777
FEATURE_TRACING_DATA, FEATURE_DIRECTORY, FEATURE_COMPRESSED, FEATURE_SIMPLEPERF = 1, 24, 27, 129
FIRST_USER_RECORD = 64
# In samples that start with IDENTIFIER, IP, TID, TIME and CPU.
SAMPLE_TIME_AT, SAMPLE_CPU_AT, SAMPLE_RAW_AT = 32, 40, 60
ATTR_FLAGS_AT = 40


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def kind_of(data):
    return struct.unpack_from("<I", data)[0]


def time_of(sample):
    return struct.unpack_from("<Q", sample, SAMPLE_TIME_AT)[0]


def cpu_of(data):
    """Other records of the kernel end with the CPU and the identifier."""
    at = SAMPLE_CPU_AT if kind_of(data) == RECORD_SAMPLE else len(data) - 16
    return struct.unpack_from("<I", data, at)[0]


class ZstdStream:
    """Flushed after each piece and never ended, as in `perf record -z`."""

    class Buffer(ctypes.Structure):
        _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("at", ctypes.c_size_t)]

    def __init__(self):
        self.library = ctypes.CDLL("libzstd.so.1")
        self.library.ZSTD_createCCtx.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(self.library.ZSTD_createCCtx())

    def compress(self, data):
        room = ctypes.create_string_buffer(len(data) + 1024)
        out = self.Buffer(ctypes.cast(room, ctypes.c_char_p), len(room), 0)
        source, flush = self.Buffer(data, len(data), 0), 1
        buffers = ctypes.byref(out), ctypes.byref(source)
        assert self.library.ZSTD_compressStream2(self.context, *buffers, flush) == 0
        return room.raw[: out.at]


def compressed(records, kind, piece_bytes=5000):
    """Pieces end in the middle of records. perf's own records stay plain."""
    stream, result = ZstdStream(), []
    for is_plain, group in itertools.groupby(records, lambda r: kind_of(r) >= FIRST_USER_RECORD):
        if is_plain:
            result += group
            continue
        data = b"".join(group)
        for start in range(0, len(data), piece_bytes):
            packed = stream.compress(data[start : start + piece_bytes])
            if kind == RECORD_COMPRESSED2:
                packed = padded(struct.pack("<Q", len(packed)) + packed, 8)
            result.append(record(kind, packed))
    return result


class Recording:
    def __init__(self, path):
        data = Path(path).read_bytes()
        entry_bytes, attrs_at, attrs_bytes, at, data_bytes = struct.unpack_from("<5Q", data, 16)

        def section(entry_at):
            offset, size = struct.unpack_from("<QQ", data, entry_at)
            return data[offset : offset + size]

        ends = range(attrs_at + entry_bytes, attrs_at + attrs_bytes + 1, entry_bytes)
        self.events = [(data[end - entry_bytes : end - 16], section(end - 16)) for end in ends]
        self.records, end = [], at + data_bytes
        while at < end:
            self.records.append(data[at : at + struct.unpack_from("<H", data, at + 6)[0]])
            at += len(self.records[-1])
        present = int.from_bytes(data[72:HEADER_BYTES], "little")
        bits = [bit for bit in range(256) if present >> bit & 1]
        self.features = {bit: section(end + 16 * index) for index, bit in enumerate(bits)}

    @property
    def samples(self):
        return [data for data in self.records if kind_of(data) == RECORD_SAMPLE]

    def set_flag(self, flag):
        for index, (attr, ids) in enumerate(self.events):
            changed = bytearray(attr)
            changed[ATTR_FLAGS_AT + flag // 8] |= 1 << flag % 8
            self.events[index] = bytes(changed), ids

    def compress(self, kind=RECORD_COMPRESSED):
        self.records = compressed(self.records, kind)
        self.features[FEATURE_COMPRESSED] = struct.pack("<5I", 0, 1, 1, 1, 1 << 20)
        return self

    def drop_rounds(self):
        self.records = [data for data in self.records if kind_of(data) != RECORD_FINISHED_ROUND]
        return self

    def file_bytes(self, order="<"):
        ids = attrs = b""
        for attr, own_ids in self.events:
            attrs += attr + struct.pack(f"{order}QQ", HEADER_BYTES + len(ids), len(own_ids))
            ids += own_ids
        data, features = b"".join(self.records), dict(sorted(self.features.items()))
        attrs_at = HEADER_BYTES + len(ids)
        data_at = attrs_at + len(attrs)
        offset, table = data_at + len(data) + 16 * len(features), b""
        for body in features.values():
            table += struct.pack(f"{order}QQ", offset, len(body))
            offset += len(body)
        present = sum(1 << bit for bit in features)
        words = [present >> shift & 2**64 - 1 for shift in range(0, 256, 64)]
        sizes = HEADER_BYTES, len(self.events[0][0]) + 16, attrs_at, len(attrs), data_at, len(data)
        magic = int.from_bytes(b"PERFILE2", "little")
        header = struct.pack(f"{order}13Q", magic, *sizes, 0, 0, *words)
        return b"".join([header, ids, attrs, data, table, *features.values()])

    def pipe_bytes(self):
        formats = padded(self.features[FEATURE_TRACING_DATA], 8)
        parts = [b"PERFILE2" + struct.pack("<Q", 16)]
        parts += [record(RECORD_ATTR, attr + ids) for attr, ids in self.events]
        for bit, body in sorted(self.features.items()):
            if bit > 2:
                parts.append(record(RECORD_FEATURE, padded(struct.pack("<Q", bit) + body, 8)))
        parts += [record(RECORD_TRACING_DATA, struct.pack("<II", len(formats), 0)), formats]
        return b"".join(parts + self.records)

    def simpleperf_bytes(self):
        """The formats are a record, which is split if it is large."""
        formats = self.features.pop(FEATURE_TRACING_DATA)
        size = 12 + len(formats)
        whole = struct.pack("<IHHI", SIMPLEPERF_TRACING_DATA, *divmod(size, 1 << 16), len(formats))
        whole += formats
        pieces = [whole[start : start + 9001] for start in range(0, size, 9001)]
        split = [*(record(SIMPLEPERF_SPLIT, p) for p in pieces), record(SIMPLEPERF_SPLIT_END)]
        self.records = split + self.drop_rounds().records
        self.features[FEATURE_SIMPLEPERF] = b""
        return self.file_bytes()

    def save_directory(self, folder, files, compress=False):
        """Each data file takes some of the CPUs, in the order of the original."""
        folder.mkdir()
        first = self.records.index(self.samples[0])
        body = [data for data in self.records[first:] if kind_of(data) < FIRST_USER_RECORD]
        for number in range(files):
            own = [data for data in body if cpu_of(data) % files == number]
            own = compressed(own, RECORD_COMPRESSED) if compress else own
            (folder / f"data.{number}").write_bytes(b"".join(own))
        self.records = self.records[:first]
        self.features[FEATURE_DIRECTORY] = struct.pack("<Q", 1)
        (folder / "data").write_bytes(self.file_bytes())
        return folder


def swapped(data, layout):
    """Reverses the fields that `layout` lists at the start of the data."""
    values = struct.unpack_from(f"<{layout}", data)
    return struct.pack(f">{layout}", *values) + data[struct.calcsize(f"<{layout}") :]


def swapped_sample(data, tracepoints):
    raw = bytearray(data[SAMPLE_RAW_AT:])
    for field in tracepoints[struct.unpack_from("<H", raw)[0]].fields:
        for at in range(field.offset, field.offset + field.size, field.item_bytes):
            raw[at : at + field.item_bytes] = raw[at : at + field.item_bytes][::-1]
    return swapped(data[:SAMPLE_RAW_AT], "IHHQQIIQIIQI") + raw


def swapped_record(data, tracepoints):
    kind = kind_of(data)
    if kind == RECORD_SAMPLE:
        return swapped_sample(data, tracepoints)
    if kind >= FIRST_USER_RECORD:
        return swapped(data, "IHH")
    body = {RECORD_COMM: "II", 2: "QQ"}.get(kind, "IIIIQ")
    return swapped(data[:-32], f"IHH{body}") + swapped(data[-32:], "IIQIIQ")


def big_endian_bytes(writer, scratch):
    """This PerfData, which has no stacks, as a big-endian machine would have written it."""
    recording = Recording(writer.save(scratch))
    tracepoints = {tracepoint.id: tracepoint for tracepoint in writer.tracepoints}
    recording.records = [swapped_record(data, tracepoints) for data in recording.records]
    for index, (attr, ids) in enumerate(recording.events):
        flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in attr[ATTR_FLAGS_AT:][:8])
        attr = swapped(attr[:ATTR_FLAGS_AT], "II4Q") + flags + attr[ATTR_FLAGS_AT + 8 :]
        recording.events[index] = attr, swapped(ids, f"{len(ids) // 8}Q")

    def sized(text):
        return struct.pack(">Q", len(text)) + text

    page = re.search(rb"\tfield: u64.*?4080;\tsigned:1;\n", recording.features[1], re.DOTALL)[0]
    formats = b"\x17\x08\x44tracing0.6\0" + struct.pack(">BBI", 1, 8, 4096)
    formats += b"header_page\0" + sized(page) + b"header_event\0" + sized(b"")
    formats += struct.pack(">II", 0, len(tracepoints))
    for point in tracepoints.values():
        formats += point.system.encode() + b"\0\0\0\0\1" + sized(point.format().encode())
    recording.features = {1: formats + bytes(16), 7: swapped(recording.features[7], "II")} | {
        bit: swapped(recording.features[bit], "I") for bit in (3, 4, 5, 6)
    }
    return recording.file_bytes(">")
