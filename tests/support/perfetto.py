"""Reads a Perfetto trace through protoc, and puts it together the way the viewer does."""

import ast
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

SCHEMA = Path(__file__).with_name("perfetto.proto")


def decode(path):
    """The packets, as dictionaries. Annotations become members of their event's "arguments"."""
    command = ["protoc", f"-I{SCHEMA.parent}", "--decode=Trace", SCHEMA]
    done = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
    assert done.stderr == b""
    packets, stack = [], []
    for line in map(str.strip, done.stdout.decode().splitlines()):
        assert not line[0].isdigit(), f"a field that Perfetto does not have: {line}"
        if line.endswith(" {"):
            stack.append((line[:-2], {}))
        elif line != "}":
            name, _, value = line.partition(": ")
            stack[-1][1][name] = value if value.isalpha() else ast.literal_eval(value)
        elif (closed := stack.pop())[0] == "packet":
            packets.append(closed[1])
        elif closed[0] == "debug_annotations":
            value = closed[1].get("int_value", closed[1].get("string_value"))
            stack[-1][1].setdefault("arguments", {})[closed[1]["name"]] = value
        else:
            stack[-1][1][closed[0]] = closed[1]
    return packets


class Timeline:
    def __init__(self, path):
        packets = decode(path)
        self.cpu_ns, self.slices, self.counters = Counter(), [], {}
        self.tracks, self.thread_names, self.wakings, self.unended = {}, {}, 0, []
        switches, events = defaultdict(list), defaultdict(list)
        for packet in packets:
            if track := packet.get("track_descriptor"):
                self.tracks[track["uuid"]] = track
            elif event := packet.get("track_event"):
                assert event["track_uuid"] in self.tracks
                events[event["track_uuid"]].append((packet["timestamp"], event))
            elif thread := packet.get("process_tree", {}).get("threads"):
                self.thread_names[thread["tid"]] = thread.get("name")
            elif bundle := packet.get("ftrace_events"):
                self.wakings += "sched_waking" in bundle["event"]
                if "sched_switch" in bundle["event"]:
                    switches[bundle["cpu"]].append(bundle["event"])
        for on_cpu in switches.values():
            self._run(sorted(on_cpu, key=lambda event: event["timestamp"]))
        for uuid, on_track in events.items():
            self._nest(self.tracks[uuid], sorted(on_track, key=lambda pair: pair[0]))

    def _run(self, switches):
        tid, since_ns = 0, 0
        for event in switches:
            assert event["sched_switch"]["prev_pid"] == tid
            self.cpu_ns[tid] += (event["timestamp"] - since_ns) * (tid != 0)
            tid, since_ns = event["sched_switch"]["next_pid"], event["timestamp"]
        assert tid == 0

    def _nest(self, track, events):
        stack = []
        for time_ns, event in events:
            if event["type"] == "COUNTER":
                self.counters[track["name"]] = event["counter_value"]
                continue
            if event["type"] != "END":
                stack.append(event | {"begin_ns": time_ns, "track": track})
            if event["type"] != "BEGIN":
                self.slices.append(stack[-1] | {"ns": time_ns - stack.pop()["begin_ns"]})
        assert len(stack) <= 1
        self.unended += stack

    def of(self, category):
        return [found for found in self.slices if found["categories"] == category]
