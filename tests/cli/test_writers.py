"""The traces that tests write are what they claim to be, according to babeltrace2 and perf."""

import pytest

from support import ctf_random, peers
from support.ctf_writer import NS_PER_S
from support.tour import tour


def first_of_each_name(events):
    return {event["name"]: event for event in reversed(events)}


@pytest.mark.parametrize("seed", range(40))
def test_babeltrace_reads_random_layouts(seed, tmp_path):
    trace, expected = ctf_random.random_trace(seed, for_babeltrace=True)
    # babeltrace2 scales cycles in floating point.
    slack_ns = 0 if trace.clock.freq == NS_PER_S else 2
    ctf_random.assert_same_events(peers.babeltrace_events(trace.save(tmp_path)), expected, slack_ns)


@pytest.mark.parametrize("old_slab", [False, True])
def test_babeltrace_reads_a_scenario(old_slab, tmp_path):
    contexts = ["pid", "tid", "procname", "perf_cpu_cycles", "callstack_kernel"]
    trace = tour(old_slab=old_slab).save_lttng(tmp_path, contexts=contexts, offset_ns=5)
    found = first_of_each_name(peers.babeltrace_events(trace))
    assert found["sched_switch"]["fields"]["next_prio"] == 20
    assert found["sched_process_free"]["time_ns"] == 2**33 + 5
    assert found["block_bio_remap"]["fields"]["rwbs"] == 1024 + 1 + 512 + 32
    assert found["syscall_entry_connect"]["fields"]["v4addr"] == [127, 0, 0, 1]
    assert found["syscall_entry_unknown"]["fields"] == {"id": 436, "args": [5, 6, 0, 0, 0, 0]}
    assert found["x86_irq_vectors_local_timer_entry"]["context"]["perf_cpu_cycles"] == 7
    assert found["kmem_kmalloc"]["context"]["procname"] == "kitten"
    assert found["kmem_kmalloc"]["context"]["callstack_kernel"] == ["0xffffffff81002000"]
    assert ("kmem_cache_alloc_node" in found) == old_slab


@pytest.mark.parametrize("old_slab", [False, True])
def test_perf_reads_a_scenario(old_slab, tmp_path):
    path = tour(old_slab=old_slab).save_perf(tmp_path / "perf.data", nodes=["0", "1"])
    found = first_of_each_name(peers.perf_converted_events(path, tmp_path / "ctf"))
    assert found["sched_switch"]["fields"]["next_prio"] == 120
    assert found["sched_process_fork"]["fields"]["child_pid"] == 101
    assert found["sched_waking"]["context"]["common_flags"] == 0x18
    assert found["block_bio_remap"]["fields"]["rwbs"] == "FWFS"
    assert found["sys_enter"]["fields"]["id"] == 56
    assert found["cpu_idle"]["fields"]["label"] == "deep"
    assert ("kmem_cache_alloc_node" in found) == old_slab

    text = peers.perf("script", "-i", path, "--show-lost-events", "--header", "-I")
    assert "FAILED TO PARSE" not in text
    for expected in ("kitten", "lost 12", "GFP_KERNEL", "ffffffff81002000", "node1 cpu list : 1"):
        assert expected in text
