kblame-syscalls(1)

# NAME

kblame-syscalls - system calls: counts, times and errors

# SYNOPSIS

*kblame syscalls* [_OPTIONS_] _TRACE_

# DESCRIPTION

A call counts when it returns, so *exit* and calls that outlast the trace do not. Its time runs from
entry to return and includes sleep. A call whose entry is missing, or during which events were lost,
is counted but not timed. So is one that left its CPU and began before a snapshot covers all CPUs.
A new task's return from *clone* is not a call.

A result from -4095 to -1 is an error. That includes the kernel's restart codes, such as
*ERESTARTSYS*, which the program never sees.

Names are those of the traced architecture, and the same from every tracer. A number with no name
is *syscall\_*_N_. LTTng marks the calls of 32-bit programs on a 64-bit kernel, and they get their
right names. perf's and ftrace's raw events do not, and such a call gets the name of the 64-bit call
with its number. Calls answered by the vDSO, and io_uring operations, make no events.

It needs *raw_syscalls* or *syscalls* events, or LTTng's. With both forms, a call counts once.

# OPTIONS

*--locks*
	Rank futexes by the time spent in calls that waited on them. A futex is an address in a process,
	so one that processes share has a row in each. The trace cannot tell a contended mutex from a
	condition variable on which idle threads rest: look for many waits and several wakers.

# TABLES

*syscalls*
	*tid*, *pid*, *comm*, *syscall*, *calls*, *errors*, *untimed_calls*; and of the timed calls,
	*total_ns*, *min_ns*, *mean_ns*, *p50_ns*, *p90_ns*, *p99_ns*, *max_ns* and *stdev_ns*.

*syscall_names*, *syscall_threads*, *syscall_totals*
	The same by call, by task, and for all.

*syscall_errors*
	The task, *syscall*, *errno* and *count*.

*syscall_latency*, *syscall_histogram*
	Statistics and distribution for each *kind*: *succeeded* and *failed*.

*syscall_top*, *syscall_log*
	*begin_ns*, *duration_ns*, *kind*, the task, *cpu*, *syscall*, *result* and *errno*.

*locks*
	With *--locks*: *pid*, *comm*, *address*, *waits*, *total_ns* and its statistics, *timeouts*, and
	the numbers of *waiters* and *wakers*.

*lock_threads*
	For each task and *address*: its *waits* and *waited_ns*; its *wakes*, and *ended_ns*, the length
	of the waits that those ended.

# EXAMPLES

```
$ kblame syscalls --table syscall_names --limit 4 examples/lttng-demo
System calls of all tasks
SYSCALL  CALLS  ERRORS  UNTIMED    TOTAL                MEAN      P99      MAX
write    1,058       2        0   829 ms ##########   784 us  7.57 ms  19.2 ms
ioctl      561       1        1   171 ms ##           306 us  7.63 ms  34.3 ms
read       477       0        0   485 ms ######      1.02 ms  4.55 ms  7.63 ms
openat     226     137        0  73.9 ms #            327 us  3.59 ms  4.23 ms
... and 68 more (--table syscall_names --limit 0)
```

```
$ kblame syscalls --log --min 50ms --limit 4 examples/lttng-demo
         BEGAN     TOOK  KIND           TID  COMM             SYSCALL                    RESULT  ERRNO
  +0.781877292  82.5 ms  succeeded      941  workload         waitid                          0  -
  +0.903294156  70.5 ms  succeeded      941  workload         waitid                          0  -
  +1.083213481  78.2 ms  succeeded      951  wl-threads       futex                           0  -
  +1.064281935   104 ms  succeeded      941  workload         waitid                          0  -
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-json*(5)
