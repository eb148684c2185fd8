"""CTF 1.8 types. Each one declares itself in TSDL, encodes a value, and says how it reads back.

Values are plain Python: a structure is a dict by declared name, a variant is a dict with the
chosen option as its one key, an array is a list. The caller keeps lengths and tags consistent
with the sequences and variants that refer to them.
"""

import struct
from dataclasses import dataclass


class Bits:
    """A packet being written. Alignment counts from its first bit."""

    def __init__(self, byte_order):
        self.byte_order = byte_order
        self.data = bytearray()
        self.position = 0

    def align(self, alignment):
        self._advance(-self.position % alignment)

    def put(self, value, size, byte_order=None):
        first, used = divmod(self.position, 8)
        self._advance(size)
        span = len(self.data) - first
        if (byte_order or self.byte_order) == "le":
            chunk = (value << used).to_bytes(span, "little")
        else:
            chunk = (value << (span * 8 - used - size)).to_bytes(span, "big")
        for index, byte in enumerate(chunk, first):
            self.data[index] |= byte

    def _advance(self, size):
        self.position += size
        self.data.extend(bytes((self.position + 7) // 8 - len(self.data)))


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def shown_name(name):
    return name.removeprefix("_")


def attributes(**values):
    return " ".join(f"{key} = {value};" for key, value in values.items() if value is not None)


class Type:
    def declare(self, name):
        return f"{self.tsdl()} {name}"

    def shown(self, value):
        """What `kblame events --format jsonl` prints for `value`."""
        return value


@dataclass
class Integer(Type):
    size: int
    signed: bool = False
    align: int | None = None
    byte_order: str | None = None
    base: int | None = None
    encoding: str | None = None
    clock: str | None = None

    @property
    def alignment(self):
        return self.align or (1 if self.size % 8 else 8)

    @property
    def range(self):
        low = -(1 << self.size - 1) if self.signed else 0
        return low, low + (1 << self.size) - 1

    def tsdl(self):
        body = attributes(
            size=self.size,
            align=self.align,
            signed=int(self.signed),
            encoding=self.encoding,
            base=self.base,
            byte_order=self.byte_order,
            map=self.clock and f"clock.{self.clock}.value",
        )
        return f"integer {{ {body} }}"

    def write(self, bits, value):
        low, high = self.range
        assert low <= value <= high, f"{value} does not fit {self}"
        bits.align(self.alignment)
        bits.put(value % (1 << self.size), self.size, self.byte_order)

    def shown(self, value):
        return hex(value % (1 << self.size)) if self.base == 16 else value


@dataclass
class Float(Type):
    size: int = 64
    alignment: int = 8
    byte_order: str | None = None

    def tsdl(self):
        exponent = {32: 8, 64: 11}[self.size]
        body = attributes(
            exp_dig=exponent,
            mant_dig=self.size - exponent,
            align=self.alignment,
            byte_order=self.byte_order,
        )
        return f"floating_point {{ {body} }}"

    def write(self, bits, value):
        packed = struct.pack("<f" if self.size == 32 else "<d", value)
        bits.align(self.alignment)
        bits.put(int.from_bytes(packed, "little"), self.size, self.byte_order)


@dataclass
class Enum(Type):
    """`labels` maps each label to its first and last value."""

    container: Type
    labels: dict

    @property
    def alignment(self):
        return self.container.alignment

    def tsdl(self):
        entries, implied = [], 0
        for label, (low, high) in self.labels.items():
            if low != high:
                entries.append(f'"{label}" = {low} ... {high}')
            else:
                entries.append(label if low == implied else f'"{label}" = {low}')
            implied = high + 1
        return f"enum : {self.container.tsdl()} {{ {', '.join(entries)} }}"

    def write(self, bits, value):
        self.container.write(bits, value)


class String(Type):
    alignment = 8

    def tsdl(self):
        return "string"

    def write(self, bits, value):
        bits.align(8)
        for byte in as_bytes(value) + b"\0":
            bits.put(byte, 8)


@dataclass
class Array(Type):
    """With the name of a field as its `length`, this is a sequence."""

    element: Type
    length: int | str

    @property
    def alignment(self):
        return self.element.alignment

    def declare(self, name):
        return self.element.declare(f"{name}[{self.length}]")

    def write(self, bits, value):
        assert isinstance(self.length, str) or len(value) == self.length
        bits.align(self.alignment)
        for item in value:
            self.element.write(bits, item)

    def shown(self, value):
        return [self.element.shown(item) for item in value]


class Text(Array):
    """An array or sequence of characters. A short value for an array is padded with NULs."""

    def __init__(self, length, signed=True):
        super().__init__(Integer(8, signed, 8, base=10, encoding="UTF8"), length)

    def write(self, bits, value):
        data = as_bytes(value)
        if isinstance(self.length, int):
            assert len(data) <= self.length
            data = data.ljust(self.length, b"\0")
        bits.align(8)
        for byte in data:
            bits.put(byte, 8)

    def shown(self, value):
        return as_bytes(value).partition(b"\0")[0].decode()


@dataclass
class Compound(Type):
    members: dict

    def body(self):
        lines = "".join(f"{kind.declare(name)};\n" for name, kind in self.members.items())
        return "{\n" + "".join(f"\t{line}\n" for line in lines.splitlines()) + "}"

    def shown(self, value):
        return {shown_name(name): self.members[name].shown(item) for name, item in value.items()}


@dataclass
class Struct(Compound):
    align: int | None = None

    @property
    def alignment(self):
        return max([self.align or 1, *(kind.alignment for kind in self.members.values())])

    def tsdl(self):
        return f"struct {self.body()}" + (f" align({self.align})" if self.align else "")

    def write(self, bits, value):
        bits.align(self.alignment)
        for name, kind in self.members.items():
            kind.write(bits, value[name])


@dataclass
class Variant(Compound):
    tag: str
    alignment = 1

    def tsdl(self):
        return f"variant <{self.tag}> {self.body()}"

    def write(self, bits, value):
        ((option, item),) = value.items()
        self.members[option].write(bits, item)


@dataclass
class Alias(Type):
    """A type used by name. The trace must list it in `aliases`, after those that it uses.

    A name like "struct point" declares a named structure instead of a typealias.
    """

    name: str
    target: Type
    typedef: bool = False

    @property
    def alignment(self):
        return self.target.alignment

    def definition(self):
        if self.name.startswith("struct "):
            return self.name + self.target.tsdl().removeprefix("struct") + ";"
        if self.typedef:
            return f"typedef {self.target.declare(self.name)};"
        return f"typealias {self.target.tsdl()} := {self.name};"

    def tsdl(self):
        return self.name

    def write(self, bits, value):
        self.target.write(bits, value)

    def shown(self, value):
        return self.target.shown(value)
