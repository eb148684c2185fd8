kblame-workqueues(1)

# NAME

kblame-workqueues - the kernel's work items: how long they waited and ran

# SYNOPSIS

*kblame workqueues* [_OPTIONS_] _TRACE_

# DESCRIPTION

A work item is a function that the kernel queues for one of its *kworker* threads. This tells what
those threads were doing, and what had to wait for them.

A run lasts from the function's start to its return, and includes any sleep. Its wait lasts from
when it was last queued to its start; a delayed item is queued when its timer expires. Both count
when the run ends. A run that the trace's start or a loss of events cuts is left out, and so is such
a wait. Task filters and *--cpu* select the worker. They do not follow a recording's command, as
workers belong to the machine.

It needs *workqueue_execute_start* and *workqueue_execute_end*, and *workqueue_queue_work* for the
waits, from perf, ftrace or LTTng. *kblame record --for workqueues* records them with the kernel's
symbols; a default recording does not. Without symbols a function is shown as its address: give
*--kallsyms* or *--vmlinux*.

# TABLES

*work_items*, *work_totals*
	*runs*, *total_ns* and *max_ns*; *queue_waits*, the runs whose wait is known, with *queue_wait_ns*
	and *queue_wait_max_ns*. By *function*, and for all.

*work_latency*, *work_histogram*
	Statistics and distribution for each *kind*: *run* and *queue*. They have *count*, *total_ns*,
	*min_ns*, *mean_ns*, *p50_ns*, *p90_ns*, *p99_ns*, *max_ns*, *stdev_ns*; and the *count* in each
	bucket, *from_ns* to *below_ns*.

*work_top*, *work_log*
	*begin_ns*, *duration_ns*, *kind*, *cpu*, the worker's *tid*, *pid* and *comm*, and *function*.

# EXAMPLES

```
sudo kblame record --for workqueues -- sync
kblame workqueues --top kblame.data
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-json*(5)
