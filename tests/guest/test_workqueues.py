"""Work items on real kernels, against perf's own reading of the recording."""

import re
from collections import Counter

import pytest

from support.guest import KERNEL_PACKAGES, Guest
from support.peers import perf
from support.run import BINARY, rows_by

SCRIPT = """
kblame record --for workqueues -o /out/work.data -- sh -c 'dd if=/dev/zero of=f bs=1M count=8; sync'
cp /proc/kallsyms /out/symbols
"""
LINE = re.compile(
    r" *(\d+) +(\d+)\.(\d+): +workqueue:workqueue_(\w+): work struct.(\w+):? function.(\S+)"
)


@pytest.mark.parametrize("kernel", KERNEL_PACKAGES)
def test_runs_and_waits_equal_those_in_perfs_text(kernel, tmp_path):
    guest = Guest(tmp_path, kernel)
    guest.add_program(BINARY, "/usr/bin/kblame")
    out = guest.run(SCRIPT)
    trace = out / "work.data"
    # perf leaves the functions of modules as addresses.
    listed = map(str.split, (out / "symbols").read_text().splitlines())
    names = {f"0x{address}": name for address, _, name, *_ in listed}
    queued, started = {}, {}
    runs, total_ns, wait_ns = Counter(), Counter(), Counter()
    text = perf(
        "script", "--ns", "-Ftid,time,event,trace", "--kallsyms", out / "symbols", "-i", trace
    )
    for tid, seconds, nanoseconds, what, item, printed in LINE.findall(text):
        function = names.get(printed, printed)
        now_ns = int(seconds + nanoseconds)
        if what == "queue_work":
            queued[item, function] = now_ns
        elif what == "execute_start":
            started[tid] = now_ns, now_ns - queued.pop((item, function), now_ns)
        elif tid in started:
            begin_ns, waited_ns = started.pop(tid)
            runs[function] += 1
            total_ns[function] += now_ns - begin_ns
            wait_ns[function] += waited_ns

    found = rows_by("function", "work_items", "workqueues", trace)
    assert found["wb_workfn"]["runs"] >= 1
    assert {
        name: (row["runs"], row["total_ns"], row["queue_wait_ns"] or 0)
        for name, row in found.items()
    } == {name: (runs[name], total_ns[name], wait_ns[name]) for name in runs}
