"""Writes CTF 1.8 traces, framed as LTTng frames them, from the types in ctf_types.

trace = Trace(byte_order="be")
kind = trace.stream_class(header="compact")
tick = kind.event_class("tick", Struct({"_n": Integer(13)}))
kind.stream(cpu=0).add(tick, 1000, {"_n": 7})
trace.save(folder)
"""

import json
import struct
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from support.ctf_types import Alias, Array, Bits, Enum, Integer, Struct, Variant, attributes

STREAM_MAGIC = 0xC1FC1FC1
METADATA_MAGIC = 0x75D11D57
METADATA_HEADER_BYTES = 37
NS_PER_S = 10**9

# Bits of the id and of the timestamp in the short form of each LTTng header.
SHORT_HEADER_BITS = {"compact": (5, 27), "large": (16, 32)}


@dataclass
class Clock:
    freq: int = NS_PER_S
    offset_s: int = 0
    offset: int = 0
    name: str = "monotonic"
    boot_id: str | None = None

    def time_ns(self, cycles):
        return self.offset_s * NS_PER_S + (self.offset + cycles) * NS_PER_S // self.freq

    def tsdl(self):
        body = attributes(
            name=f'"{self.name}"',
            uuid=self.boot_id and f'"{self.boot_id}"',
            freq=self.freq,
            offset_s=self.offset_s or None,
            offset=self.offset,
            absolute="TRUE",
        )
        return f"clock {{ {body} }};"


@dataclass
class EventClass:
    name: str
    id: int
    fields: Struct
    context: Struct | None


@dataclass
class Event:
    kind: EventClass
    cycles: int
    fields: dict
    stream_context: dict | None
    context: dict | None
    extended: bool


@dataclass
class Packet:
    number: int
    file_number: int
    discarded: int
    events: list = field(default_factory=list)
    padding_bytes: int = 0


class Stream:
    """The packets of one CPU. Events are added in time order."""

    def __init__(self, cpu):
        self.cpu = cpu
        self.packets = [Packet(number=0, file_number=0, discarded=0)]

    def add(self, kind, cycles, fields, stream_context=None, context=None, extended=False):
        """`extended` forces the long header, which is otherwise used only where it is needed."""
        event = Event(kind, cycles, fields, stream_context, context, extended)
        self.packets[-1].events.append(event)

    def next_packet(self, padding_bytes=0, new_file=False, lost_events=0, lost_packets=0):
        """Closes the open packet. The losses show in the counters of the next one."""
        last = self.packets[-1]
        last.padding_bytes = padding_bytes
        self.packets.append(
            Packet(
                number=last.number + 1 + lost_packets,
                file_number=last.file_number + new_file,
                discarded=last.discarded + lost_events,
            )
        )


class StreamClass:
    """A channel: `header` is "compact", "large" or "plain" (an id and a whole timestamp)."""

    def __init__(self, trace, number, header, context):
        self.trace, self.id, self.header, self.context = trace, number, header, context
        self.event_classes = []
        self.streams = []
        self.header_type = self._header_type()

    def event_class(self, name, fields, context=None, number=None):
        number = len(self.event_classes) if number is None else number
        self.event_classes.append(EventClass(name, number, fields, context))
        return self.event_classes[-1]

    def stream(self, cpu):
        self.streams.append(Stream(cpu))
        return self.streams[-1]

    def _header_type(self):
        word, time = self.trace.word, self.trace.timestamp
        whole = Struct({"id": word(32), "timestamp": time(64)})
        if self.header == "plain":
            return whole
        id_bits, time_bits = SHORT_HEADER_BITS[self.header]
        escape = (1 << id_bits) - 1
        tag = Enum(word(id_bits), {"compact": (0, escape - 1), "extended": (escape, escape)})
        forms = {"compact": Struct({"timestamp": time(time_bits)}), "extended": whole}
        return Struct({"id": tag, "v": Variant(forms, "id")}, word(id_bits + 7 & ~7).alignment)

    def _header_value(self, event, previous_cycles):
        whole = {"id": event.kind.id, "timestamp": event.cycles}
        if self.header == "plain":
            return whole
        id_bits, time_bits = SHORT_HEADER_BITS[self.header]
        escape = (1 << id_bits) - 1
        if event.extended or event.kind.id >= escape or event.cycles - previous_cycles >> time_bits:
            return {"id": escape, "v": {"extended": whole}}
        low_bits = event.cycles % (1 << time_bits)
        return {"id": event.kind.id, "v": {"compact": {"timestamp": low_bits}}}

    def tsdl(self):
        scopes = {
            "event.header": self.header_type,
            "packet.context": self.trace.packet_context,
            "event.context": self.context,
        }
        blocks = [block("stream", attributes(id=self.id), scopes)]
        for kind in self.event_classes:
            head = attributes(name=f'"{kind.name}"', id=kind.id, stream_id=self.id)
            blocks.append(block("event", head, {"context": kind.context, "fields": kind.fields}))
        return "\n\n".join(blocks)

    def _write_events(self, bits, events, cycles):
        for event in events:
            assert event.cycles >= cycles, "events must be added in time order"
            self.header_type.write(bits, self._header_value(event, cycles))
            cycles = event.cycles
            if self.context:
                self.context.write(bits, event.stream_context)
            if event.kind.context:
                event.kind.context.write(bits, event.context)
            event.kind.fields.write(bits, event.fields)

    def _packet_bytes(self, stream, packet, begin, end):
        def opening(content_bits, packet_bits):
            bits = Bits(self.trace.byte_order)
            header = {
                "magic": STREAM_MAGIC,
                "uuid": list(self.trace.uuid.bytes),
                "stream_id": self.id,
                "stream_instance_id": stream.cpu,
            }
            context = {
                "timestamp_begin": begin,
                "timestamp_end": end,
                "content_size": content_bits,
                "packet_size": packet_bits,
                "packet_seq_num": packet.number,
                "events_discarded": packet.discarded,
                "cpu_id": stream.cpu,
            }
            self.trace.packet_header.write(bits, header)
            self.trace.packet_context.write(bits, context)
            return bits

        bits = opening(0, 0)
        self._write_events(bits, packet.events, begin)
        data = bits.data + bytes(packet.padding_bytes)
        sized = opening(bits.position, len(data) * 8).data
        return sized + data[len(sized) :]

    def save(self, folder):
        for stream in self.streams:
            files = {}
            times = (event.cycles for packet in stream.packets for event in packet.events)
            begin = end = next(times, 0)
            for packet in stream.packets:
                begin = packet.events[0].cycles if packet.events else end
                end = packet.events[-1].cycles if packet.events else end
                data = self._packet_bytes(stream, packet, begin, end)
                files.setdefault(packet.file_number, bytearray()).extend(data)
            for number, data in files.items():
                suffix = f"_{number}" if len(files) > 1 else ""
                (folder / f"channel{self.id}_{stream.cpu}{suffix}").write_bytes(data)


def block(keyword, head, scopes):
    lines = [head, *(f"{name} := {kind.tsdl()};" for name, kind in scopes.items() if kind)]
    return f"{keyword} {{\n\t" + "\n".join(lines).replace("\n", "\n\t") + "\n};"


@dataclass
class Trace:
    """`natural` aligns header fields to their size, as LTTng does where unaligned loads are slow.

    With `metadata_packet_bytes` the metadata is packetised, and otherwise it is plain text.
    """

    byte_order: str = "le"
    natural: bool = False
    long_bits: int = 64
    clock: Clock = field(default_factory=Clock)
    env: dict = field(default_factory=dict)
    metadata_packet_bytes: int | None = None
    uuid: "uuid.UUID" = uuid.UUID("6b626c61-6d65-4000-8000-000000000001")
    aliases: list = field(default_factory=list)
    stream_classes: list = field(default_factory=list)

    def __post_init__(self):
        word = self.word
        long = Alias("unsigned long", word(self.long_bits).target)
        self.aliases.append(long)
        self.packet_header = Struct(
            {
                "magic": word(32),
                "uuid": Array(word(8), 16),
                "stream_id": word(32),
                "stream_instance_id": word(64),
            }
        )
        self.packet_context = Struct(
            {
                "timestamp_begin": self.timestamp(64),
                "timestamp_end": self.timestamp(64),
                "content_size": word(64),
                "packet_size": word(64),
                "packet_seq_num": word(64),
                "events_discarded": long,
                "cpu_id": word(32),
            }
        )

    def word(self, size, clock=None):
        """The alias of an unsigned integer, declared on first use."""
        alignment = 1 if size % 8 else size if self.natural else 8
        name = f"uint{size}_clock_{clock}_t" if clock else f"uint{size}_t"
        alias = Alias(name, Integer(size, align=alignment, clock=clock))
        if alias not in self.aliases:
            self.aliases.append(alias)
        return alias

    def timestamp(self, size):
        return self.word(size, self.clock.name)

    def stream_class(self, header="compact", context=None):
        self.stream_classes.append(StreamClass(self, len(self.stream_classes), header, context))
        return self.stream_classes[-1]

    def tsdl(self):
        head = attributes(major=1, minor=8, uuid=f'"{self.uuid}"', byte_order=self.byte_order)
        env = attributes(**{key: json.dumps(value) for key, value in self.env.items()})
        parts = [
            "/* CTF 1.8 */",
            self.clock.tsdl(),
            *(alias.definition() for alias in self.aliases),
            block("trace", head, {"packet.header": self.packet_header}),
            *([block("env", env, {})] if env else []),
            *(kind.tsdl() for kind in self.stream_classes),
        ]
        return "\n\n".join(parts) + "\n"

    def _metadata(self):
        text = self.tsdl().encode()
        size = self.metadata_packet_bytes
        if not size:
            return text
        layout = ("<" if self.byte_order == "le" else ">") + "I16sIII5B"
        room, packets = size - METADATA_HEADER_BYTES, []
        for start in range(0, len(text), room):
            part = text[start : start + room]
            sizes = (METADATA_HEADER_BYTES + len(part)) * 8, size * 8
            header = struct.pack(layout, METADATA_MAGIC, self.uuid.bytes, 0, *sizes, 0, 0, 0, 1, 8)
            packets.append((header + part).ljust(size, b"\0"))
        return b"".join(packets)

    def save(self, folder):
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metadata").write_bytes(self._metadata())
        for kind in self.stream_classes:
            kind.save(folder)
        return folder
