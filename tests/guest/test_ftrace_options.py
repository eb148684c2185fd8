"""Each of ftrace's options, clocks and tracers: the results of the same buffer as a trace.dat,
or a refusal that names the option."""

import functools

import pytest

from support.guest import KERNEL_PACKAGES, Guest
from support.run import events, run
from support.text_forms import refusal, results

# A recording has NAME.txt, NAME.OPTIONS.txt for each other way to print it, and mostly NAME.dat.
SCRIPT = """
T=/sys/kernel/tracing
TASKS='sched:sched_switch sched:sched_waking sched:sched_wakeup_new sched:sched_process_fork
    sched:sched_process_exec sched:sched_process_exit task:task_newtask task:task_rename'
MOST="$TASKS irq:* block:* net:net_dev_xmit kmem:mm_page_alloc kmem:mm_page_free kmem:kmalloc
    kmem:kfree"
record() {
    name=$1
    echo 0 >$T/tracing_on
    echo >$T/trace
    echo "$2" >$T/set_event
    echo 1 >$T/tracing_on
    dd if=/dev/zero of=file bs=4096 count=3 conv=fsync status=none
    echo 'a mark' >$T/trace_marker
    ping -q -c 1 127.0.0.1 >/dev/null
    usleep 30000
    echo 0 >$T/tracing_on
    cat $T/trace >/out/$name.txt
}
flip() {
    for option; do echo $((1 - $(cat $T/options/$option))) >$T/options/$option || return; done
}
print_with() {
    flip "$@" || return 0
    copy=/out/$name.$(echo "$@" | tr ' ' +).txt
    cat $T/trace >$copy
    ! cmp -s $copy /out/$name.txt || rm $copy
    flip "$@"
}
extract() { trace-cmd extract -o /out/$name.dat; }

echo 4096 >$T/buffer_size_kb
record raw "$MOST raw_syscalls:*"
for option in $(sed 's/^no//' $T/trace_options); do print_with $option; done
print_with latency-format verbose
print_with latency-format irq-info
print_with sym-offset sym-addr
cat $T/per_cpu/cpu0/trace >/out/raw.one-cpu.txt
cat $T/per_cpu/cpu*/trace >/out/raw.all-cpus.txt
extract

record named "$MOST syscalls:*"
print_with verbose
[ ! -e $T/options/fields ] || print_with fields
extract

record pipe "$MOST"
timeout 5 cat $T/trace_pipe >/out/pipe.trace_pipe.txt || true

for option in record-tgid record-cmd stacktrace userstacktrace; do
    chosen=$option
    flip $chosen
    record $chosen "$TASKS kmem:mm_page_alloc"
    print_with sym-offset sym-addr sym-userobj
    [ $chosen != record-tgid ] || print_with irq-info
    extract
    flip $chosen
done

for clock in $(tr -d '[]' <$T/trace_clock); do
    echo $clock >$T/trace_clock
    record clock-$clock "$TASKS"
    print_with latency-format
    case $clock in tai | uptime) extract ;; esac
done
echo local >$T/trace_clock

echo 'vfs_* ksys_*' >$T/set_ftrace_filter
for tracer in function function_graph blk; do
    echo $tracer >$T/current_tracer
    record $tracer "$TASKS"
    print_with print-parent
    print_with sym-offset sym-addr
    extract
    echo nop >$T/current_tracer
done

if [ -e $T/buffer_subbuf_size_kb ]; then
    echo 16 >$T/buffer_subbuf_size_kb
    record sub-buffers "$MOST"
    extract
fi
"""
REFUSED = {
    "raw.raw": "raw",
    "raw.hex": "hex",
    "raw.bin": "bin",
    "raw.context-info": "context-info",
    "raw.fields": "fields",
    "raw.latency-format+verbose": "verbose",
    "raw.hash-ptr": None,
    "raw.one-cpu": None,
    "raw.all-cpus": "per_cpu",
    "raw.printk-msg-only": None,
    "function_graph": "function_graph",
    "clock-counter": "trace_clock",
    "clock-uptime": "trace_clock",
    "clock-x86-tsc": "trace_clock",
}
COMMANDS = ("cpu", "sched", "irq", "syscalls", "io", "pages", "slab")
# Text has microseconds, so the times are compared event by event.
TIMES = "cpu_ns busy_ns idle_ns wakeup_wait_ns wakeup_wait_max_ns wakeup_wait_p99_ns preempted_ns"
INEXACT = (*TIMES.split(), "total_ns", "max_ns", "call_site")


@pytest.fixture(scope="module", params=KERNEL_PACKAGES)
def out(request, tmp_path_factory):
    # The guest has too little entropy to hash pointers in the usual way.
    guest = Guest(
        tmp_path_factory.mktemp("guest"), request.param, command_line="debug_boot_weak_hash"
    )
    guest.add_program("trace-cmd")
    return guest.run(SCRIPT)


results_of = functools.cache(results)


def texts(out):
    """Each text, its recording's name, and the key of REFUSED that is about it, if any."""
    for path in sorted(out.glob("*.txt")):
        recording = path.name.partition(".")[0]
        yield path, recording, next((key for key in (path.stem, recording) if key in REFUSED), None)


@functools.cache
def moments(path):
    found = events(path)
    return [(event["cpu"], event["tid"], event["time_ns"] - found[0]["time_ns"]) for event in found]


def test_each_text_gives_the_results_of_its_buffer(out):
    compared = [(path, name) for path, name, key in texts(out) if not key]
    assert len(compared) > 35
    for path, name in compared:
        reference = min(out.glob(f"{name}.[dt][ax]t"))
        without = INEXACT
        if "irq-info" in path.name and "latency" not in path.name:
            without += ("page_threads", "slab_threads")
        if name == "record-tgid" or "record-tgid" in path.name:
            without += ("pid",)
        assert results_of(path, COMMANDS, without) == results_of(reference, COMMANDS, without), (
            path.name
        )
        for got, wanted in zip(moments(path), moments(reference), strict=True):
            assert got[:2] == wanted[:2], path.name
            assert abs(got[2] - wanted[2]) <= 1000, path.name


def test_the_others_are_refused_by_name(out):
    refused = [(path, REFUSED[key]) for path, _, key in texts(out) if REFUSED.get(key)]
    assert len(refused) > 10
    for path, option in refused:
        assert option in refusal(path).replace(str(path), "")


@pytest.mark.parametrize(
    ("name", "option"), [("printk-msg-only", "printk-msg-only"), ("one-cpu", "per_cpu")]
)
def test_what_an_option_leaves_out_is_a_gap(name, option, out):
    path = out / f"raw.{name}.txt"
    assert option in run("cpu", "--strict", path, status=3).stderr.replace(str(path), "")


def test_pointers_that_are_not_hashed(out):
    """Some kernels then print the first text of each event as empty."""
    path = out / "raw.hash-ptr.txt"
    if "prev_comm= prev_pid=" in path.read_text():
        assert "nohash-ptr" in refusal(path)
    else:
        assert results_of(path, COMMANDS, INEXACT) == results_of(out / "raw.dat", COMMANDS, INEXACT)


def test_the_uptime_clock_with_its_rate(out, monkeypatch):
    monkeypatch.setenv("KBLAME_CLOCK_HZ", "100")
    assert moments(out / "clock-uptime.txt") == moments(out / "clock-uptime.dat")


def test_stacks(out):
    def stacks(path):
        return sorted(run("pages", "--folded", "--arch", "x86_64", path).stdout.splitlines())

    expected = stacks(out / "stacktrace.dat")
    assert len(expected) > 5
    for path in out.glob("stacktrace*.txt"):
        assert stacks(path) == expected, path.name
