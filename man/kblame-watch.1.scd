kblame-watch(1)

# NAME

kblame-watch - keep the last seconds, and save and explain them when a rule holds

# SYNOPSIS

*kblame watch* *--when* _RULE_ *-o* _DIR_ [_OPTIONS_]++
*kblame watch* *--metrics* _FILE_ [_OPTIONS_]

# DESCRIPTION

It keeps the running kernel's recent events in memory, and holds each second against the rules. When one
holds, it waits for the time after, and writes _DIR/stall-TIME.data_, a recording, and _DIR/stall-TIME.txt_,
which names the cause. _TIME_ is in UTC. Both have mode 0600, and appear whole or not at all. Rules that hold
meanwhile join the same recording.

It needs the privileges of *kblame-record*(1), and takes its *light* events. A rule on calls, files, locks,
interrupts or memory adds theirs, which can slow busy programs severalfold. It says so at the start.

# RULES

They are those of *kblame-check*(1), but they describe the trouble, and one row is enough. A rule that
selects no row does not hold. One that takes a whole recording, such as on *why* or *leaks*, is refused.

[[ *To catch*
:[ *--when*
|  a long wait for a CPU
:  sched_threads[comm=nginx].wakeup_wait_max_ns > 100ms
|  a slow disk request
:  disks.service_max_ns > 1s
|  a slow call
:  syscalls[syscall=fsync].max_ns > 500ms
|  a CPU quota
:  cgroups[name=web.service].throttled_ns > 300ms
|  any limit
:  throttles.held_ns > 300ms
|  an OOM kill
:  count(oom_kills) > 0
|  a stall that has not ended
:  top[comm=postgres].lost_ns > 900ms

A wait, call or request counts in the interval where it ends, with its whole length. Sums such as
*lost_ns* are those of one interval.

The text names the selected thread that lost most in the way that the rule is about, and its culprit. For a
rule that is about no wait, such as one on interrupts, the cause can be unknown.

# OPTIONS

*--when* _RULE_, *--rules* _FILE_, *--baseline* _INPUT_
	As *--rule*, *--rules* and *--baseline* of *kblame-check*(1).

*--tid*, *--pid*, *--comm*, *--cgroup*, *--cpu*
	Only these count for rules and metrics. Recordings have every task, as any can be the culprit.

*--before* _DURATION_, *--after* _DURATION_
	What a recording has around the interval in which the rule held. The defaults are 10s and 2s. It can
	be somewhat more, or less if *--memory* or *--keep* do not allow it.

*--cool-down* _DURATION_
	A rule's rest after its recording ends. The default is 10s. While the rule holds without a break,
	each rest is twice the last, up to an hour.

*--keep* _SIZE_
	The budget for its own files in _DIR_. The default is 1G. The oldest are deleted once a new one is
	complete, so the disk needs room for one more. A recording is its own if it still has the name that
	*watch* gave it: rename one to keep it. Only one *watch* can use a folder.

*--exec* _COMMAND_
	Run by _/bin/sh_ after each recording, with the privileges of *watch*. *$1* and *KBLAME_RECORDING* are
	the recording, *$2* and *KBLAME_TEXT* its text, and *KBLAME_RULE* is the first rule that held. At most
	four run at once.

*--metrics* _FILE_
	Replace it every five seconds with the counters below. For node_exporter, name it _kblame.prom_ in the
	folder of its textfile collector.

*--interval*, *--duration*, *--for*, *--memory*
	As in *kblame-top*(1). *--for why* gives texts that name calls, files and interrupts.

# METRICS

*--format openmetrics* of *summary*, *cgroups* and *top* gives gauges for the window. *--metrics* gives
counters since the start, whose names end in *\_total*, in the text format of Prometheus.

*kblame_lost_seconds*{cgroup, cause}
	What a cgroup's own tasks lost, added up over threads. The causes are the columns of
	*kblame-cgroups*(1): cpu_wait, cpu_max, disk, io_limit, memory_high, dirty_pages, real_time_limit, frozen,
	lock, kernel and unknown; and reclaim and steal, which overlap those. A cause that the events cannot
	show has no series.

*kblame_cpu_seconds*{cgroup}
	The CPU time of its own tasks.

*kblame_observed_seconds*, *kblame_lost_events*
	The time covered, and the events that were lost in it.

*kblame_recordings*
	Those saved; only with *--metrics*.

At most 100 cgroups have series. The rest, and any whose path is over 512 bytes, are *[other]*. One that has
been idle for five minutes gives way to a new one. *[unknown]* has the moments of a task before its cgroup is known.

# SYSTEMD

_kblame-watch.service_ is installed, but not enabled. It saves to _/var/lib/kblame_ when a task waits 500 ms for
a CPU, a disk takes 2 s, or a task is killed for lack of memory.

```
sudo systemctl edit --full kblame-watch    # for other rules
sudo systemctl enable --now kblame-watch
```

# EXIT STATUS

SIGINT, SIGTERM and SIGHUP end it, after it has saved what a rule has caught. The status is then 0, or 1 if a
recording could not be saved or the metrics are not current. It goes on after such a failure, as on a full
disk. After SIGKILL, no event or probe stays enabled.

# EXAMPLES

```
sudo kblame watch --when 'disks.service_max_ns > 1s' -o stalls --exec 'logger -f "$2"'
sudo kblame watch --cgroup web.service --when 'top.lost_ns > 200ms' -o stalls
sudo kblame watch --metrics /var/lib/prometheus/node-exporter/kblame.prom
```

# SEE ALSO

*kblame*(1), *kblame-top*(1), *kblame-check*(1), *kblame-record*(1)
