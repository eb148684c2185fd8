"""Cuts a span out of an LTTng kernel trace with one channel and large event headers.

Contexts and payloads are copied byte for byte. Only headers and packets are made anew.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cut.tsdl import Parser, Reader, Step

METADATA_HEADER = struct.Struct("<24sII5s")
# Packet header; begin, end, content bits, packet bits, number, discarded events; CPU.
PACKET = struct.Struct("<32s6QI")
SHORT_HEADER, LONG_HEADER = struct.Struct("<HI"), struct.Struct("<HIQ")
LONG_HEADER_ID = 0xFFFF
PAGE_BYTES = 4096
PACKET_BYTES = 32 * PAGE_BYTES
CONTEXT = re.compile(r"event\.context := (.*?)^\};", re.DOTALL | re.MULTILINE)
DECLARATION = re.compile(
    r'^event \{\n\tname = "(\w+)";\n\tid = (\d+);.*?fields := (.*?)^\};\n\n',
    re.DOTALL | re.MULTILINE,
)


@dataclass
class Event:
    id: int
    time_ns: int
    body: bytes


def metadata_text(data: bytes) -> str:
    text, offset = b"", 0
    while offset < len(data):
        _, content_bits, packet_bits, _ = METADATA_HEADER.unpack_from(data, offset)
        text += data[offset + METADATA_HEADER.size : offset + content_bits // 8]
        offset += packet_bits // 8
    return text.decode()


def metadata_packets(text: bytes, original: bytes) -> Iterator[bytes]:
    identity, _, _, schemes = METADATA_HEADER.unpack_from(original)
    room = PAGE_BYTES - METADATA_HEADER.size
    for start in range(0, len(text), room):
        part = text[start : start + room]
        content_bits = 8 * (METADATA_HEADER.size + len(part))
        header = METADATA_HEADER.pack(identity, content_bits, 8 * PAGE_BYTES, schemes)
        yield (header + part).ljust(PAGE_BYTES, b"\0")


def event_layouts(source: Path, text: str) -> dict[int, list[Step]]:
    """By event id, what steps over its context and its payload."""
    if text.count("event.header := struct event_header_large;") != 1:
        raise SystemExit(f"{source}: expected one channel with large event headers")
    context = [Parser(body).type() for body in CONTEXT.findall(text)]
    declared = DECLARATION.findall(text)
    return {int(number): [*context, Parser(body).type()] for _, number, body in declared}


def read_events(data: bytes, layouts: dict[int, list[Step]], end_ns: int) -> Iterator[Event]:
    packet = 0
    while packet < len(data):
        _, time_ns, _, content_bits, packet_bits, _, discarded, _ = PACKET.unpack_from(data, packet)
        if discarded:
            raise SystemExit("the recording has lost events, which a cut would hide")
        offset = packet + PACKET.size
        while offset < packet + content_bits // 8:
            number, low_bits = SHORT_HEADER.unpack_from(data, offset)
            if number == LONG_HEADER_ID:
                _, number, time_ns = LONG_HEADER.unpack_from(data, offset)
                offset += LONG_HEADER.size
            else:
                time_ns += (low_bits - time_ns) % 2**32
                offset += SHORT_HEADER.size
            if time_ns >= end_ns:
                return
            reader = Reader(data, 8 * offset)
            for step in layouts[number]:
                step(reader)
            yield Event(number, time_ns, data[offset : reader.bit // 8])
            offset = reader.bit // 8
        packet += packet_bits // 8


def packets(events: list[Event], original: bytes, span: range) -> Iterator[bytes]:
    header, *_, cpu = PACKET.unpack_from(original)

    def closed(number: int, begin_ns: int, end_ns: int, body: bytearray) -> bytes:
        used = PACKET.size + len(body)
        size = used + -used % PAGE_BYTES
        opening = PACKET.pack(header, begin_ns, end_ns, 8 * used, 8 * size, number, 0, cpu)
        return (opening + body).ljust(size, b"\0")

    number, begin_ns, last_ns, body = 0, span.start, span.start, bytearray()
    for event in events:
        if PACKET.size + len(body) + LONG_HEADER.size + len(event.body) > PACKET_BYTES:
            yield closed(number, begin_ns, event.time_ns, body)
            number, begin_ns, body = number + 1, event.time_ns, bytearray()
        if event.time_ns - last_ns < 2**32:
            body += SHORT_HEADER.pack(event.id, event.time_ns % 2**32)
        else:
            body += LONG_HEADER.pack(LONG_HEADER_ID, event.id, event.time_ns)
        body += event.body
        last_ns = event.time_ns
    yield closed(number, begin_ns, span.stop, body)


def cut(source: Path, target: Path, span: range, drop: str) -> None:
    original = (source / "metadata").read_bytes()
    text = metadata_text(original)
    layouts = event_layouts(source, text)
    declared = DECLARATION.findall(text)
    wanted = {int(number) for name, number, _ in declared if not re.fullmatch(drop, name)}

    target.mkdir(parents=True, exist_ok=True)
    used: set[int] = set()
    for stream in sorted(source.glob("*_[0-9]*")):
        data = stream.read_bytes()
        events = read_events(data, layouts, span.stop)
        kept = [event for event in events if event.time_ns in span and event.id in wanted]
        used.update(event.id for event in kept)
        (target / stream.name).write_bytes(b"".join(packets(kept, data, span)))
    text = DECLARATION.sub(lambda match: match[0] if int(match[2]) in used else "", text)
    (target / "metadata").write_bytes(b"".join(metadata_packets(text.encode(), original)))
