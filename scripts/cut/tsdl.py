"""Just enough TSDL to step over the events of lttng-modules 2.13 on x86-64."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

TOKEN = re.compile(r'"[^"]*"|\.\.\.|-?\w+|\S')


@dataclass
class Reader:
    """`values` holds the latest length or label under each field name."""

    data: bytes
    bit: int = 0
    values: dict[str, int | str] = field(default_factory=dict)

    def align(self, alignment: int) -> None:
        self.bit += -self.bit % alignment


# Steps over one field; returns its value if a later field could refer to it.
Step = Callable[[Reader], int | str]


def skip_string(reader: Reader) -> int:
    reader.align(8)
    reader.bit = 8 * (reader.data.index(0, reader.bit // 8) + 1)
    return 0


def repeat(element: Step, length: str) -> Step:
    def step(reader: Reader) -> int:
        for _ in range(int(length if length.isdigit() else reader.values[length])):
            element(reader)
        return 0

    return step


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = TOKEN.findall(text)[::-1]

    def until(self, closer: str) -> str:
        """The text between the next token, a bracket, and its closer."""
        self.tokens.pop()
        return " ".join(iter(self.tokens.pop, closer))

    def type(self) -> Step:
        kinds: dict[str, Callable[[], Step]] = {
            "integer": self.integer,
            "enum": self.enum,
            "struct": self.struct,
            "variant": self.variant,
            "string": lambda: skip_string,
        }
        return kinds[self.tokens.pop()]()

    def integer(self) -> Step:
        attributes = dict(re.findall(r"(\w+) = (\w+)", self.until("}")))
        size, alignment = int(attributes["size"]), int(attributes["align"])
        big_endian = attributes.get("byte_order") == "be"

        def step(reader: Reader) -> int:
            reader.align(alignment)
            data = reader.data[reader.bit // 8 : (reader.bit + size) // 8]
            reader.bit += size
            return int.from_bytes(data, "big" if big_endian else "little")

        return step

    def enum(self) -> Step:
        self.tokens.pop()
        container = self.type()
        labels = {int(n): label for label, n in re.findall(r'"(\w+)" = (\d+) ,', self.until("}"))}
        return lambda reader: labels.get(int(container(reader)), "_unknown")

    def members(self) -> dict[str, Step]:
        members = {}
        self.tokens.pop()
        while self.tokens[-1] != "}":
            step, name = self.type(), self.tokens.pop()
            members[name] = repeat(step, self.until("]")) if self.tokens[-1] == "[" else step
            self.tokens.pop()
        self.tokens.pop()
        return members

    def struct(self) -> Step:
        members, alignment = self.members(), 1
        if self.tokens[-1] == "align":
            self.tokens.pop()
            alignment = int(self.until(")"))

        def step(reader: Reader) -> int:
            reader.align(alignment)
            for name, member in members.items():
                reader.values[name] = member(reader)
            return 0

        return step

    def variant(self) -> Step:
        tag, options = self.until(">"), self.members()
        return lambda reader: options[str(reader.values[tag])](reader)
