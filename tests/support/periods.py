"""Traces of plain named events, and definitions of periods on them."""

from support.ctf_types import Float, Integer, String, Struct
from support.ctf_writer import Clock, Trace

EPOCH_S = 1_700_000_000
EPOCH_NS = EPOCH_S * 10**9
KERNEL = {
    "domain": "kernel",
    "tracer_name": "lttng-modules",
    "tracer_major": 2,
    "tracer_minor": 10,
    "tracer_patchlevel": 0,
}
USER_SPACE = {"domain": "ust", "tracer_name": "lttng-ust"}
LOST = "lost"


def field_type(values):
    if isinstance(values[0], str):
        return String()
    return Float() if isinstance(values[0], float) else Integer(64, signed=min(values) < 0)


def write_events(folder, events, env=KERNEL):
    """`events` are (ns, name, fields) on one CPU. A name's events have the same fields."""
    trace = Trace(clock=Clock(offset_s=EPOCH_S), env=env)
    channel = trace.stream_class(header="large")
    stream, classes = channel.stream(cpu=0), {}
    for time_ns, name, fields in events:
        if name == LOST:
            stream.next_packet(lost_packets=1)
            continue
        if name not in classes:
            alike = [each for _, other, each in events if other == name]
            types = {key: field_type([each[key] for each in alike]) for key in fields}
            classes[name] = channel.event_class(name, Struct(types))
        stream.add(classes[name], time_ns, fields)
    trace.save(folder / env["domain"])
    return folder


def named(name):
    return f'$evt.$name == "{name}"'


def between(heading, begin, end, key=None):
    """The option for a period from one event to another, paired by the field `key`."""
    pairing = f" && $evt.{key} == $begin.$evt.{key}" if key else ""
    return ["--period", f"{heading} : {named(begin)} : {named(end)}{pairing}"]


def nested_events(depth):
    """Requests a > b > c > d, with unequal counts. The last request never ends."""
    events, clock = [], iter(range(1, 10**6))

    def add(name, **fields):
        step = next(clock)
        events.append(((events[-1][0] if events else 0) + 1000 + step * step % 977, name, fields))

    def nest(level, number):
        name = "ABCD"[level]
        add(name, id=number % 2, path=f"/x/{number % 3}", load=number / 4)
        for child in range((number + level) % 3 + (level > 0) if level + 1 < depth else 0):
            nest(level + 1, number + child)
        add(name + "e", id=number % 2, ret=-number)

    for request in range(7):
        nest(0, request)
    add("A", id=7, path="/open", load=0.5)
    add("B", id=7, path="/open", load=0.5)
    add("Be", id=7, ret=0)
    return events


def nested_periods(depth):
    headings = ["a", "b(a)", "c(b)", "d(c)"][:depth]
    return [word for h in headings for word in between(h, h[0].upper(), h[0].upper() + "e", "id")]
