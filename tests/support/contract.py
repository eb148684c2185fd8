"""The columns that must not depend on the form in which a recording is given."""

from support.run import report

TASK = "tid pid comm"
COLUMNS = {
    "info": {"event_counts": "name count"},
    "cpu": {"cpu_threads": f"{TASK} cpu_ns switches migrations", "cpus": "cpu busy_ns idle_ns"},
    "sched": {
        "sched_threads": f"{TASK} wakeups wakeup_wait_ns wakeup_wait_max_ns wakeup_wait_p99_ns "
        "preempted_ns"
    },
    "irq": {"irqs": "kind number name count total_ns max_ns"},
    "syscalls": {"syscalls": f"{TASK} syscall calls errors total_ns max_ns"},
    "io": {
        "io_files": f"{TASK} path read_bytes written_bytes",
        "disks": "device requests read_bytes written_bytes",
        "interfaces": "name sent_bytes received_bytes",
    },
    "pages": {
        "page_threads": f"{TASK} allocated_pages freed_pages live_pages",
        "page_totals": "allocations frees allocated_pages freed_pages live_pages",
    },
    "slab": {
        "slab_totals": "allocations requested_bytes allocated_bytes freed_bytes live_bytes",
        "slab_callers": "call_site hits requested_bytes allocated_bytes pingpong live_bytes",
        "slab_threads": f"{TASK} allocations allocated_bytes live_bytes",
    },
}


def contract_rows(command, trace, without=()):
    """The rows of each of the command's contract tables, in a fixed order."""
    tables = report(command, trace)["tables"]
    found = {}
    for name, columns in COLUMNS[command].items():
        if name in tables and name not in without:
            kept = [column for column in columns.split() if column not in without]
            rows = [tuple(row[column] for column in kept) for row in tables[name]["rows"]]
            found[name] = sorted(rows, key=repr)
    assert any(found.values()), f"{command} gave no rows"
    return found
