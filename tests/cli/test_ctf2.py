"""CTF 2: the layouts that it shares with CTF 1.8, what it adds, and metadata that is wrong."""

import pytest

from support import ctf2, ctf_random
from support.ctf_writer import NS_PER_S
from support.inputs import event_counts, refusal, warnings, written
from support.run import events

PREAMBLE = {"type": "preamble", "version": 2}
BYTE = {"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian"}
VARIABLE = {"type": "variable-length-unsigned-integer"}


def structure(**members):
    listed = [{"name": name, "field-class": kind} for name, kind in members.items()]
    return {"type": "structure", "member-classes": listed}


def event_class(**members):
    return {"type": "event-record-class", "name": "e", "payload-field-class": structure(**members)}


def save(folder, data, *fragments):
    written(folder / "stream", data)
    return written(folder / "metadata", ctf2.metadata_text([PREAMBLE, *fragments])).parent


def fields(folder, data, **members):
    return [event["fields"] for event in events(save(folder, data, event_class(**members)))]


@pytest.mark.parametrize("seed", range(100))
def test_random_layout_reads_back(seed, tmp_path):
    trace, expected = ctf_random.random_trace(seed)
    slack_ns = 1 if NS_PER_S % trace.clock.freq else 0
    ctf_random.assert_same_events(events(ctf2.save(trace, tmp_path)), expected, slack_ns)


def test_variable_length_integers(tmp_path):
    # The first two are the usual examples of LEB128.
    data = b"\xe5\x8e\x26" + b"\xc0\xbb\x78" + b"\x02" + b"\x7f" + b"\xff" * 9 + b"\x01"
    sequence = {
        "type": "dynamic-length-array",
        "length-field-location": {"path": ["n"]},
        "element-field-class": VARIABLE,
    }
    signed = {"type": "variable-length-signed-integer"}
    assert fields(tmp_path, data, u=VARIABLE, s=signed, n=VARIABLE, items=sequence) == [
        {"u": 624485, "s": -123456, "n": 2, "items": [127, 2**64 - 1]}
    ]


def test_optional_fields(tmp_path):
    optional = {"type": "optional", "field-class": BYTE, "selector-field-location": {"path": ["f"]}}
    by_range = optional | {"selector-field-ranges": [[2, 3]]}
    found = fields(tmp_path, bytes([0, 1, 7, 2, 8, 9]), f=BYTE, a=optional, b=by_range)
    assert [(event["a"].get("value"), event["b"].get("value")) for event in found] == [
        (None, None),
        (7, None),
        (8, 9),
    ]


def test_length_inside_whichever_option_was_chosen(tmp_path):
    options = [
        {"selector-field-ranges": [[0, 0]], "field-class": structure(n=BYTE)},
        {"selector-field-ranges": [[1, 1]], "field-class": structure(pad=BYTE, n=BYTE)},
    ]
    variant = {"type": "variant", "selector-field-location": {"path": ["t"]}, "options": options}
    location = {"origin": "event-record-payload", "path": ["v", "n"]}
    text = {"type": "dynamic-length-string", "length-field-location": location}
    found = fields(tmp_path, b"\0\2ab" + b"\1\7\3cde", t=BYTE, v=variant, text=text)
    assert [event["text"] for event in found] == ["ab", "cde"]


def test_array_alignment_is_not_its_stride(tmp_path):
    array = {"type": "static-length-array", "length": 2, "element-field-class": BYTE}
    blob = {"type": "static-length-blob", "length": 2}
    data = bytes([1, 0, 0, 0, 2, 3, 4, 5])
    assert fields(tmp_path, data, a=BYTE, b=array | {"minimum-alignment": 32}, c=blob) == [
        {"a": 1, "b": [2, 3], "c": [4, 5]}
    ]


def nested(depth):
    return structure(inner=nested(depth - 1)) if depth else BYTE


@pytest.mark.parametrize(
    ("fragment", "cause"),
    [
        (PREAMBLE, "preamble"),
        ({"type": "novelty"}, "'novelty' is no type of fragment"),
        ([1], "no type of fragment"),
        ({"type": "clock-class", "id": "c", "frequency": 0}, "frequency"),
        (event_class(a="unknown"), "'unknown' is not declared"),
        (event_class(a=BYTE | {"length": "8"}), "'length' is of the wrong type"),
        (event_class(a=BYTE | {"length": 65}), "1 to 64 bits"),
        (event_class(a=BYTE | {"alignment": 3}), "power of two"),
        (event_class(a=BYTE | {"bit-order": "last-to-first"}), "bit-order"),
        (event_class(a={"type": "dynamic-length-blob"}), "length-field-location"),
        (event_class(a=nested(65)), "limit of 64"),
        (event_class(a=nested(200)), "limit of 64"),
        (event_class() | {"attributes": "x" * (2 << 20)}, "limit of 2 MiB"),
    ],
    ids=range(13),
)
def test_wrong_metadata_names_the_fragment(fragment, cause, tmp_path):
    message = refusal(save(tmp_path, b"\0", fragment))
    assert f"{tmp_path}/metadata: fragment 2: " in message
    assert cause in message


def test_extensions_are_refused(tmp_path):
    written(tmp_path / "metadata", ctf2.metadata_text([PREAMBLE | {"extensions": {"x": {"y": 1}}}]))
    assert "extension" in refusal(tmp_path)


def test_fragment_that_is_still_being_written(tmp_path):
    metadata = save(tmp_path, b"\1\2", event_class(a=BYTE)) / "metadata"
    metadata.write_bytes(metadata.read_bytes() + b'\x1e{"type": "event-rec')
    assert event_counts(tmp_path) == {"e": 2}
    assert "metadata" in warnings(tmp_path)["cut_trace"]
