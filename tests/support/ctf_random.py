"""From a seed: a CTF trace with a random layout, and the events that a reader must find in it."""

import itertools
import random
import struct
from dataclasses import dataclass, field

from support.ctf_types import Alias, Array, Enum, Float, Integer, String, Struct, Text, Variant
from support.ctf_writer import NS_PER_S, Clock, Trace

MAX_DEPTH = 3
MAX_LENGTH = 5
ALIGNMENTS = [1, 1, 2, 4, 8, 8, 16, 32, 64]
CHARACTERS = 'abcXYZ 019_-/"\\%\n\té日'


@dataclass
class Scope:
    """The length and tag fields that a new field may refer to: (reference, name, type)."""

    path: str | None
    lengths: list = field(default_factory=list)
    tags: list = field(default_factory=list)

    def inside(self, name):
        """Absolute references lead through structures only, so `name` is None elsewhere."""
        path = f"{self.path}.{name}" if self.path and name else None
        return Scope(path, list(self.lengths), list(self.tags))

    def for_later_scope(self, path):
        def absolute(found):
            return [entry for entry in found if "." in entry[0]]

        return Scope(path, absolute(self.lengths), absolute(self.tags))


class Length(Integer):
    """An integer that sequences may refer to, and which therefore stays small."""


class Layouts:
    """Makes random types. Every field of a trace has a name of its own."""

    def __init__(self, rng, trace, for_babeltrace):
        self.rng, self.trace, self.for_babeltrace = rng, trace, for_babeltrace
        self.serial = itertools.count()

    def name(self, prefixes=("", "_")):
        return f"{self.rng.choice(prefixes)}f{next(self.serial)}"

    def integer(self):
        rng = self.rng
        signed, base = rng.random() < 0.5, rng.choice([None, 10, 10, 16, 8, 2])
        if rng.random() < 0.5:
            return Integer(rng.randint(1, 64), signed, rng.choice([None, *ALIGNMENTS]), base=base)
        # Two byte orders may not share a byte, so only whole bytes have one of their own.
        size = rng.choice([8, 16, 24, 32, 32, 40, 64, 64])
        order = rng.choice([None, "le", "be"])
        return Integer(size, signed, rng.choice([None, 8, 8, 16, 32, 64]), order, base)

    def bit_fields(self):
        """Whole bytes cut into fields, in either byte order, like a network header."""
        rng = self.rng
        total, order = 8 * rng.randint(1, 8), rng.choice(["le", "be"])
        edges = [0, *sorted(rng.sample(range(1, total), rng.randint(1, 4))), total]
        sizes = [end - start for start, end in itertools.pairwise(edges)]
        return Struct({self.name(): Integer(n, rng.random() < 0.5, 1, order) for n in sizes}, 8)

    def floating(self):
        size = self.rng.choice([32, 64])
        if self.rng.random() < 0.2:
            return Float(size, 1)
        return Float(size, self.rng.choice([8, 32, 64]), self.rng.choice([None, "le", "be"]))

    def enum(self):
        rng = self.rng
        signed = rng.random() < 0.3
        container = Integer(rng.choice([6, 8, 11, 16, 32, 64]), signed, rng.choice(ALIGNMENTS))
        labels, low = {}, rng.randint(-9, 0) if signed else rng.randint(0, 2)
        for _ in range(rng.randint(1, 4)):
            high = low + rng.choice([0, 0, 3])
            labels[self.name()] = (low, high)
            low = high + rng.choice([1, 1, 3])
        return Enum(container, labels)

    def alias(self):
        target = self.rng.choice([self.integer, self.floating, self.enum, self.bit_fields])()
        name = f"type{next(self.serial)}"
        if isinstance(target, Struct) and self.rng.random() < 0.5:
            name = f"struct {name}"
        self.trace.aliases.append(Alias(name, target, typedef=self.rng.random() < 0.3))
        return self.trace.aliases[-1]

    def length(self, scope):
        if scope.lengths and self.rng.random() < 0.7:
            return self.rng.choice(scope.lengths)[0]
        return self.rng.randint(1, MAX_LENGTH)

    def variant(self, scope, depth):
        reference, _, tag = self.rng.choice(scope.tags)
        options = {label: self.any(scope.inside(None), depth + 1) for label in tag.labels}
        return Variant(options, reference)

    def any(self, scope, depth):
        makers = [self.integer] * 4 + [self.floating, self.enum, String, self.alias]
        makers += [self.bit_fields, lambda: Text(self.length(scope), self.rng.random() < 0.5)]
        if depth < MAX_DEPTH:
            makers += [lambda: self.struct(scope, depth + 1)]
            makers += [
                lambda: Array(self.any(scope.inside(None), depth + 1), self.length(scope))
            ] * 2
            makers += [lambda: self.variant(scope, depth)] * (3 if scope.tags else 0)
        return self.rng.choice(makers)()

    def references(self, scope, name, kind):
        paths = [name, f"{scope.path}.{name}"] if scope.path else [name]
        if self.for_babeltrace and (isinstance(kind, Enum) or paths[-1].startswith("stream.")):
            paths = [name]
        return [(path, name, kind) for path in paths]

    def struct(self, scope, depth=0):
        rng, members = self.rng, {}
        for _ in range(rng.randint(0, 3 if depth else 8)):
            name, roll = self.name(("", "_", "_", "__")), rng.random()
            if roll < 0.15:
                members[name] = Length(rng.choice([3, 8, 16, 32, 64]), align=rng.choice(ALIGNMENTS))
                scope.lengths += self.references(scope, name, members[name])
            elif roll < 0.3:
                members[name] = self.enum()
                scope.tags += self.references(scope, name, members[name])
            else:
                members[name] = self.any(scope.inside(name), depth)
        return Struct(members, rng.choice([None, None, None, 8, 32, 64]))

    def event_context(self, scope):
        if self.for_babeltrace:
            return Struct({self.name(): self.any(Scope(None), MAX_DEPTH) for _ in range(3)})
        return self.struct(scope, MAX_DEPTH - 1)


class Values:
    """Makes the random values of one event, remembering those that later fields refer to."""

    def __init__(self, rng):
        self.rng = rng
        self.latest = {}

    def referred(self, reference):
        return self.latest[reference.rpartition(".")[2]]

    def length(self, kind):
        return kind.length if isinstance(kind.length, int) else self.referred(kind.length)[1]

    def text(self, size):
        """Exactly `size` bytes: full, or ended by a NUL with junk behind it."""
        text = "".join(self.rng.choices(CHARACTERS, k=self.rng.randint(0, size)))
        data = text.encode()[:size].decode(errors="ignore").encode()
        return (data + b"\0" + b"j" * size)[:size]

    def of(self, kind):
        rng = self.rng
        match kind:
            case None:
                return None
            case Alias():
                return self.of(kind.target)
            case Length():
                return rng.randint(0, MAX_LENGTH)
            case Integer():
                return rng.choice([*kind.range, 0, *(rng.randint(*kind.range) for _ in range(4))])
            case Float():
                value = rng.choice([0.0, 1.5, rng.uniform(-1, 1) * 10 ** rng.randint(-20, 20)])
                return struct.unpack("f", struct.pack("f", value))[0] if kind.size == 32 else value
            case Enum():
                return rng.randint(*rng.choice(list(kind.labels.values())))
            case String():
                return "".join(rng.choices(CHARACTERS, k=rng.choice([0, 1, 5, 40])))
            case Text():
                return self.text(self.length(kind))
            case Array():
                return [self.of(kind.element) for _ in range(self.length(kind))]
            case Variant():
                tag, value = self.referred(kind.tag)
                label = next(k for k, (low, high) in tag.labels.items() if low <= value <= high)
                return {label: self.of(kind.members[label])}
        for name, member in kind.members.items():
            self.latest[name] = (member, self.of(member))
        return {name: self.latest[name][1] for name in kind.members}


def random_clock(rng):
    freq = rng.choice([NS_PER_S] * 4 + [10**6, 25 * 10**6, 19_200_000, 2_400_000_000])
    if freq == NS_PER_S and rng.random() < 0.5:
        return Clock(offset=rng.randrange(17 * 10**17))
    return Clock(freq, rng.choice([0, 1_700_000_000]), rng.choice([0, rng.randrange(5 * freq)]))


def add_stream_class(rng, trace, layouts):
    shared = Scope("stream.event.context")
    context = layouts.struct(shared, MAX_DEPTH - 1) if rng.random() < 0.5 else None
    kind = trace.stream_class(rng.choice(["compact", "large", "plain"]), context)
    for number in rng.sample([0, 1, 2, 7, 30, 31, 32, 1000, 65534, 65535], rng.randint(1, 5)):
        own = shared.for_later_scope("event.context")
        context = layouts.event_context(own) if rng.random() < 0.3 else None
        fields = layouts.struct(own.for_later_scope("event.fields"))
        name = f"{rng.choice(['', 'provider:'])}event_{kind.id}_{number}"
        kind.event_class(name, fields, context, number)
    return [(kind, kind.stream(cpu)) for cpu in range(rng.randint(1, 3))]


def add_event(rng, kind, stream, cycles):
    values, chosen = Values(rng), rng.choice(kind.event_classes)
    shared, own, fields = (values.of(t) for t in (kind.context, chosen.context, chosen.fields))
    stream.add(chosen, cycles, fields, shared, own, extended=rng.random() < 0.1)
    context = kind.context.shown(shared) if kind.context else {}
    context |= chosen.context.shown(own) if chosen.context else {}
    return {
        "time_ns": kind.trace.clock.time_ns(cycles),
        "cpu": stream.cpu,
        "name": chosen.name,
        "context": context,
        "fields": chosen.fields.shown(fields),
    }


def random_trace(seed, for_babeltrace=False):
    """Returns the trace, not yet saved, and its events in time order. No two share a time.

    `for_babeltrace` leaves out what CTF allows but babeltrace2 2.0 cannot read: absolute tags,
    absolute lengths in the stream's event context, and references in an event's own context.
    """
    rng = random.Random(seed)
    trace = Trace(
        byte_order=rng.choice(["le", "be"]),
        natural=rng.random() < 0.5,
        long_bits=rng.choice([32, 64]),
        clock=random_clock(rng),
        metadata_packet_bytes=rng.choice([None, 256, 4096]),
    )
    layouts = Layouts(rng, trace, for_babeltrace)
    streams = [s for _ in range(rng.randint(1, 2)) for s in add_stream_class(rng, trace, layouts)]
    split_files = rng.random() < 0.3
    cycles, expected = rng.randrange(1 << 36), []
    for _ in range(rng.randint(1, 60)):
        # Steps on both sides of what 27 and 32 bits of timestamp can hold.
        cycles += 16 + rng.randrange(1 << rng.choice([4, 12, 12, 25, 26, 27, 28, 31, 33]))
        kind, stream = rng.choice(streams)
        expected.append(add_event(rng, kind, stream, cycles))
        while rng.random() < 0.15:
            stream.next_packet(
                padding_bytes=rng.choice([0, 0, 1, 100, 4096]),
                new_file=split_files and rng.random() < 0.5 and bool(stream.packets[-1].events),
                lost_events=rng.choice([0, 0, 0, 9]),
            )
    return trace, expected


def assert_same_events(found, expected, slack_ns):
    assert len(found) == len(expected)
    for got, wanted in zip(found, expected, strict=True):
        assert abs(got["time_ns"] - wanted["time_ns"]) <= slack_ns
        assert {key: got[key] for key in wanted} == wanted | {"time_ns": got["time_ns"]}
