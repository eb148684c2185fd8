"""Saves a Scenario as lttng-modules 2.13 would have recorded it on x86-64.

A layout lists "TYPE name" pairs. Types: u8 to u64; s8 to s64; x32, x64 and sx32 (hexadecimal);
be8 and be16 (big-endian); string; comm (16 characters). "name[2]" is an array. "name[]" is a
sequence, with its length field before it.
"""

import re

from support import syscall_layouts
from support.ctf_types import Array, Enum, Integer, String, Struct, Text, Variant
from support.ctf_writer import Clock, Trace

TASK = "comm comm, s32 tid, s32 prio"
EXTENT = "u32 dev, u64 sector, u32 nr_sector"
BIO = f"{EXTENT}, u32 rwbs, s32 tid, comm comm"
REQUEST = f"{EXTENT}, u32 bytes, s32 tid, u32 rwbs, comm comm"
OBJECT = "x64 call_site, x64 ptr"
ALLOCATION = f"{OBJECT}, u64 bytes_req, u64 bytes_alloc, u32 gfp_flags"
PAGE = "x64 page, u64 pfn"

# By the kernel's name for the event.
LAYOUTS = {
    "sched_switch": "comm prev_comm, s32 prev_tid, s32 prev_prio, s64 prev_state, "
    "comm next_comm, s32 next_tid, s32 next_prio",
    "sched_waking": f"{TASK}, s32 target_cpu",
    "sched_wakeup": f"{TASK}, s32 target_cpu",
    "sched_wakeup_new": f"{TASK}, s32 target_cpu",
    "sched_migrate_task": f"{TASK}, s32 orig_cpu, s32 dest_cpu",
    "sched_pi_setprio": "comm comm, s32 tid, s32 oldprio, s32 newprio",
    "sched_process_fork": "comm parent_comm, s32 parent_tid, s32 parent_pid, u32 parent_ns_inum, "
    "comm child_comm, s32 child_tid, s32 vtids[], s32 child_pid, u32 child_ns_inum",
    "sched_process_exec": "string filename, s32 tid, s32 old_tid",
    "sched_process_exit": TASK,
    "sched_process_free": TASK,
    "lttng_statedump_start": "",
    "lttng_statedump_end": "",
    "lttng_statedump_process_state": "s32 tid, s32 pid, s32 ppid, comm name, s32 type, s32 mode, "
    "s32 submode, s32 status, u32 cpu, x64 file_table_address",
    "lttng_statedump_file_descriptor": "x64 file_table_address, s32 fd, x32 flags, x32 fmode, "
    "string filename",
    "lttng_statedump_block_device": "u32 dev, string diskname",
    "irq_handler_entry": "s32 irq, string name",
    "irq_handler_exit": "s32 irq, s32 ret",
    "softirq_raise": "u32 vec",
    "softirq_entry": "u32 vec",
    "softirq_exit": "u32 vec",
    "vector": "s32 vector",
    "block_bio_queue": BIO,
    "block_bio_backmerge": BIO,
    "block_bio_frontmerge": BIO,
    "block_bio_complete": f"{EXTENT}, s32 error, u32 rwbs",
    "block_rq_remap": f"{EXTENT}, u32 old_dev, u64 old_sector, u32 rwbs",
    "block_bio_remap": f"{EXTENT}, u32 rwbs, u32 old_dev, u64 old_sector",
    "block_split": "u32 dev, u64 sector, u32 rwbs, u64 new_sector, s32 tid, comm comm",
    "block_rq_merge": REQUEST,
    "block_rq_insert": REQUEST,
    "block_rq_issue": REQUEST,
    "block_rq_requeue": f"{EXTENT}, u32 rwbs",
    "block_rq_complete": f"{EXTENT}, s32 error, u32 rwbs",
    "net_dev_xmit": "x64 skbaddr, s32 rc, u32 len, string name",
    "netif_receive_skb": "x64 skbaddr, u32 len, string name",
    "kmalloc": f"{ALLOCATION}, s32 node, u8 accounted",
    "kmem_cache_alloc": f"{ALLOCATION}, s32 node, u8 accounted",
    "kfree": OBJECT,
    "kmem_cache_free": f"{OBJECT}, string name",
    "mm_page_alloc": f"{PAGE}, u32 order, u32 gfp_flags, s32 migratetype",
    "mm_page_free": f"{PAGE}, u32 order",
    "mm_page_free_batched": PAGE,
    "mm_page_pcpu_drain": "u64 pfn, u32 order, s32 migratetype",
    "mm_page_alloc_zone_locked": f"{PAGE}, u32 order, s32 migratetype, s32 percpu_refill",
    "mm_vmscan_direct_reclaim_begin": "s32 order, u32 gfp_flags",
    "mm_vmscan_direct_reclaim_end": "u64 nr_reclaimed",
    "mm_vmscan_memcg_reclaim_begin": "s32 order, u32 gfp_flags",
    "mm_vmscan_memcg_reclaim_end": "u64 nr_reclaimed",
    "mm_vmscan_wakeup_kswapd": "s32 nid, s32 zid, s32 order, u32 gfp_flags",
    "mm_vmscan_kswapd_wake": "s32 nid, s32 zid, s32 order",
    "mm_vmscan_kswapd_sleep": "s32 nid",
}
OLD_SLAB_LAYOUTS = {
    "kmalloc": ALLOCATION,
    "kmem_cache_alloc": ALLOCATION,
    "kmalloc_node": f"{ALLOCATION}, s32 node",
    "kmem_cache_alloc_node": f"{ALLOCATION}, s32 node",
    "kmem_cache_free": OBJECT,
}
RENAMES = [
    (r"^(?=softirq_)", "irq_"),
    (r"^(?=kmalloc|kfree|mm_page_)", "kmem_"),
    (r"^netif_", "net_if_"),
]
CONTEXTS = {
    "pid": "s32 pid",
    "tid": "s32 tid",
    "ppid": "s32 ppid",
    "procname": "comm procname",
    "callstack_kernel": "x64 callstack_kernel[]",
    "callstack_user": "x64 callstack_user[]",
}
OPERATION_BITS = {"W": 1, "D": 2, "R": 4, "DE": 2 | 128, "F": 256, "N": 0}
MODIFIER_BITS = {"F": 512, "A": 8, "S": 32, "M": 64}
PREFLUSH_BIT = 1024
# The packet's headers follow these events; here their type is always "unknown".
NETWORK_HEADER = {
    "_network_header_type": Enum(Integer(8), {"_unknown": (0, 0)}),
    "_network_header": Variant({"_unknown": Struct({})}, "_network_header_type"),
}


def scalar(kind):
    if kind == "string":
        return String()
    if kind == "comm":
        return Text(16)
    style, size = re.fullmatch(r"(u|s|x|sx|be)(\d+)", kind).groups()
    order = "be" if style == "be" else None
    return Integer(int(size), "s" in style, 8, order, 16 if "x" in style else 10, "none")


def parse(layout):
    members = {}
    for kind, name, bounds in re.findall(r"(\w+) (\w+)(\[\d*\])?", layout):
        if kind == "out":
            continue
        if bounds == "[]":
            length = f"__{name}_length"
            members[length] = scalar("u8" if name == "vtids" else "u32")
            members[f"_{name}"] = Array(scalar(kind), length)
        else:
            members[f"_{name}"] = Array(scalar(kind), int(bounds[1:-1])) if bounds else scalar(kind)
    return Struct(members)


def inferred_layout(values):
    def pair(name, value):
        if isinstance(value, list):
            return f"s64 {name}[]"
        if isinstance(value, int):
            return f"{'u64' if value >= 2**63 else 's64'} {name}"
        return f"string {name}"

    return ", ".join(pair(name, value) for name, value in values.items())


def fill(struct, values):
    """Values by declared name. What is not given is zero or empty."""
    filled = {}
    for name, kind in struct.members.items():
        if isinstance(kind, Variant):
            empty = {"_unknown": {}}
        elif isinstance(kind, String | Text):
            empty = ""
        elif isinstance(kind, Array):
            empty = [0] * kind.length if isinstance(kind.length, int) else []
        else:
            empty = 0
        filled[name] = values.get(name[1:], empty)
        if isinstance(kind, Array) and isinstance(kind.length, str):
            filled[kind.length] = len(filled[name])
    return filled


def rwbs_mask(text):
    preflush, operation, rest = re.fullmatch(r"(F?)(DE|[RWDFN])([FASM]*)", text).groups()
    modifiers = sum(MODIFIER_BITS[letter] for letter in rest)
    return PREFLUSH_BIT * bool(preflush) | OPERATION_BITS[operation] | modifiers


def syscall_event(step):
    call, side, values = step.name, step.kind.removeprefix("syscall_"), step.values
    if call in syscall_layouts.UNKNOWN_TO_LTTNG:
        raw = syscall_layouts.registers(call, values if side == "entry" else {})
        layout = "s32 id, u64 args[6]" if side == "entry" else "s32 id, s64 ret, u64 args[6]"
        values = values | {"id": syscall_layouts.numbers()[call], "args": raw}
        return f"{step.kind}_unknown", layout, values
    layout = inferred_layout(values)
    if call in syscall_layouts.LAYOUTS:
        arguments, outputs = syscall_layouts.LAYOUTS[call]
        layout = arguments if side == "entry" else f"s64 ret, {outputs}"
        assert all(re.search(rf" {name}\b", layout) for name in values), f"{call} has {layout}"
    return f"{step.kind}_{syscall_layouts.LTTNG_NAMES.get(call, call)}", layout, values


def translate(step, layouts):
    """LTTng's name, layout and values for a step, or None if it has no such event."""
    if step.kind == "custom":
        return (
            step.name.rpartition(":")[2],
            step.layouts["lttng"] or inferred_layout(step.values),
            step.values,
        )
    if step.kind.startswith("syscall_"):
        return syscall_event(step)
    if step.kind not in layouts:
        return None
    name = f"x86_irq_vectors_{step.name}" if step.kind == "vector" else step.kind
    for pattern, replacement in RENAMES:
        name = re.sub(pattern, replacement, name)
    values = {k: v - 100 if k.endswith("prio") else v for k, v in step.values.items()}
    if "rwbs" in values:
        values["rwbs"] = rwbs_mask(values["rwbs"])
    return name, layouts[step.kind], values


def context_values(step):
    task = step.task
    return {
        "pid": task.pid,
        "tid": task.tid,
        "ppid": task.ppid,
        "procname": task.comm,
        "callstack_kernel": [address for address in step.stack if address >> 63],
        "callstack_user": [address for address in step.stack if not address >> 63],
    } | step.counters


def as_enumerations(struct, names):
    """An optional build of LTTng 2.13 gives some integers labels."""
    for name in {f"_{name}" for name in names} & set(struct.members):
        struct.members[name] = Enum(struct.members[name], {"ZERO": (0, 0), "ONE": (1, 1)})
    return struct


def save(
    scenario, folder, contexts=(), header="compact", offset_ns=0, enumerations=(), **trace_options
):
    env = {
        "hostname": "test",
        "domain": "kernel",
        "sysname": "Linux",
        "kernel_release": scenario.release,
        "tracer_name": "lttng-modules",
        "tracer_major": 2,
        "tracer_minor": 13,
        "tracer_patchlevel": 9,
    }
    options = {"clock": Clock(offset=offset_ns), "env": env, "metadata_packet_bytes": 4096}
    trace = Trace(**options | trace_options)
    pairs = [f"u64 {name}" if name.startswith("perf_") else CONTEXTS[name] for name in contexts]
    context = parse(", ".join(pairs)) if contexts else None
    channel = trace.stream_class(header, context)
    streams = [channel.stream(cpu) for cpu in range(scenario.cpus)]
    layouts = LAYOUTS | (OLD_SLAB_LAYOUTS if scenario.old_slab else {})
    classes = {}
    for step in scenario.recorded_steps():
        if step.kind == "lost":
            streams[step.cpu].next_packet(lost_events=step.values["count"])
        if not (event := translate(step, layouts)):
            continue
        name, layout, values = event
        if (name, layout) not in classes:
            fields = as_enumerations(parse(layout), enumerations)
            fields.members |= NETWORK_HEADER if step.kind == "netif_receive_skb" else {}
            classes[name, layout] = channel.event_class(name, fields)
        kind = classes[name, layout]
        shared = context and fill(context, context_values(step))
        streams[step.cpu].add(kind, step.time_ns, fill(kind.fields, values), shared)
    return trace.save(folder)
