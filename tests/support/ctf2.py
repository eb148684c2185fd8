"""Declares a trace from ctf_writer in CTF 2. The stream files are the same in both versions."""

import json
import struct
from pathlib import Path

from support.ctf_types import Alias, Array, Enum, Float, Integer, String, Text, Variant, shown_name
from support.ctf_writer import METADATA_MAGIC

ORIGINS = {
    "stream.event.context.": "event-record-common-context",
    "event.context.": "event-record-specific-context",
    "event.fields.": "event-record-payload",
}
HEADER_ROLES = {
    "magic": "packet-magic-number",
    "stream_id": "data-stream-class-id",
    "stream_instance_id": "data-stream-id",
    "timestamp_begin": "default-clock-timestamp",
    "timestamp_end": "packet-end-default-clock-timestamp",
    "content_size": "packet-content-length",
    "packet_size": "packet-total-length",
    "packet_seq_num": "packet-sequence-number",
    "events_discarded": "discarded-event-record-counter-snapshot",
    "id": "event-record-class-id",
    "timestamp": "default-clock-timestamp",
}
PACKET_HEADER_BYTES = 44


def metadata_text(fragments):
    return "".join(f"\x1e{json.dumps(fragment)}\n" for fragment in fragments).encode()


def in_packets(text, byte_order, size=512):
    layout = ("<" if byte_order == "le" else ">") + "I16sIII5B3xI"
    room, packets = size - PACKET_HEADER_BYTES, b""
    for start in range(0, len(text), room):
        part = text[start : start + room]
        sizes = (PACKET_HEADER_BYTES + len(part)) * 8, size * 8
        head = METADATA_MAGIC, bytes(16), 0, *sizes, 0, 0, 0, 2, 0, PACKET_HEADER_BYTES * 8
        packets += (struct.pack(layout, *head) + part).ljust(size, b"\0")
    return packets


class Declarer:
    """`outer` lists the structures that enclose a field, innermost last."""

    def __init__(self, byte_order, roles=None):
        self.byte_order, self.roles = byte_order, roles or {}
        self.tags = {}

    def number(self, kind, type_name):
        order = {"le": "little-endian", "be": "big-endian"}[kind.byte_order or self.byte_order]
        sizes = {"length": kind.size, "alignment": kind.alignment}
        return {"type": f"fixed-length-{type_name}", "byte-order": order} | sizes

    def location(self, reference, outer):
        for prefix, origin in ORIGINS.items():
            if reference.startswith(prefix):
                path = reference.removeprefix(prefix).split(".")
                return {"origin": origin, "path": [shown_name(name) for name in path]}
        levels = next(n for n, around in enumerate(reversed(outer)) if reference in around.members)
        return {"path": [None] * levels + [shown_name(reference)]}

    def array(self, kind, outer):
        if isinstance(kind, Text):
            noun, declared = "string", {}
        else:
            noun, declared = "array", {"element-field-class": self.of(kind.element, outer)}
        if isinstance(kind.length, int):
            return {"type": f"static-length-{noun}", "length": kind.length} | declared
        location = self.location(kind.length, outer)
        return {"type": f"dynamic-length-{noun}", "length-field-location": location} | declared

    def variant(self, kind, outer):
        name = kind.tag.rpartition(".")[2]
        labels = self.tags[name].labels
        options = [
            {
                "name": shown_name(label),
                "selector-field-ranges": [labels[label]],
                "field-class": self.of(option, outer),
            }
            for label, option in kind.members.items()
        ]
        location = self.location(kind.tag, outer)
        return {"type": "variant", "selector-field-location": location, "options": options}

    def of(self, kind, outer=(), name=None):
        match kind:
            case Alias():
                return self.of(kind.target, outer, name) if self.roles else kind.name
            case Enum():
                self.tags[name] = kind
                return self.of(kind.container, outer, name)
            case Integer():
                declared = self.number(
                    kind, "signed-integer" if kind.signed else "unsigned-integer"
                )
                roles = {"roles": [self.roles[name]]} if name in self.roles else {}
                return declared | {"preferred-display-base": kind.base or 10} | roles
            case Float():
                return self.number(kind, "floating-point-number")
            case String():
                return {"type": "null-terminated-string"}
            case Array():
                return self.array(kind, outer)
            case Variant():
                return self.variant(kind, outer)
        members = [
            {"name": shown_name(name), "field-class": self.of(member, [*outer, kind], name)}
            for name, member in kind.members.items()
        ]
        alignment = kind.align or 1
        return {"type": "structure", "minimum-alignment": alignment, "member-classes": members}

    def scopes(self, **kinds):
        return {
            f"{name.replace('_', '-')}-field-class": self.of(kind)
            for name, kind in kinds.items()
            if kind
        }


def fragments(trace):
    framing, payloads = Declarer(trace.byte_order, HEADER_ROLES), Declarer(trace.byte_order)
    clock = trace.clock
    seconds, cycles = divmod(clock.offset, clock.freq)
    yield {"type": "preamble", "version": 2, "uuid": list(trace.uuid.bytes)}
    for alias in trace.aliases:
        declared = payloads.of(alias.target)
        yield {"type": "field-class-alias", "name": alias.name, "field-class": declared}
    yield {"type": "trace-class", "environment": trace.env} | framing.scopes(
        packet_header=trace.packet_header
    )
    yield {
        "type": "clock-class",
        "id": clock.name,
        "frequency": clock.freq,
        "offset-from-origin": {"seconds": clock.offset_s + seconds, "cycles": cycles},
    }
    for stream in trace.stream_classes:
        yield (
            {"type": "data-stream-class", "id": stream.id, "default-clock-class-id": clock.name}
            | framing.scopes(
                packet_context=trace.packet_context, event_record_header=stream.header_type
            )
            | payloads.scopes(event_record_common_context=stream.context)
        )
        for kind in stream.event_classes:
            names = {"name": kind.name, "id": kind.id, "data-stream-class-id": stream.id}
            scopes = payloads.scopes(specific_context=kind.context, payload=kind.fields)
            yield {"type": "event-record-class"} | names | scopes


def save(trace, folder):
    text = metadata_text(fragments(trace))
    if trace.metadata_packet_bytes:
        text = in_packets(text, trace.byte_order)
    (Path(trace.save(folder)) / "metadata").write_bytes(text)
    return Path(folder)
