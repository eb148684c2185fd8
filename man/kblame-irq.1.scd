kblame-irq(1)

# NAME

kblame-irq - time in hard interrupts, softirqs and vectors

# SYNOPSIS

*kblame irq* [_OPTIONS_] _TRACE_

# DESCRIPTION

An interrupt's time is its own: that of interrupts nested in it is taken off, so the times add up.
Each handler of a shared line has its own row. Vectors are x86's local timer and inter-processor
interrupts. A threaded handler is a task, and so is in *kblame-cpu*(1).

Under PREEMPT_RT a softirq runs in a task, and can be switched out. That time is taken off too, and
*irq_cpus* gives each CPU its part if the task moves. In *why* it is a wait of that task.

An interrupt that the start or the end of the trace cuts is left out. A note counts any other that
lacks its entry or its exit.

A softirq's raise latency runs from the first raise on its CPU that is still pending, to its entry.

Task filters select the interrupts that interrupted those tasks.

It needs the entry and exit events of *irq_handler*, *softirq* or *irq_vectors*, and *softirq_raise*
for raise latencies.

# TABLES

*irqs*
	*kind* (*hard*, *soft* or *vector*), *number*, *name*, *count*, *total_ns*; *min_ns*, *mean_ns*,
	*p50_ns*, *p90_ns*, *p99_ns*, *max_ns*, *stdev_ns*; *nested_ns*, the time that was taken off.

*softirq_raises*
	The same statistics of raise latency, by *number* and *name*.

*irq_cpus*, *irq_totals*
	*count*, *hard_ns*, *soft_ns*, *vector_ns*, *total_ns* and its *share* of the window, by *cpu* and
	for all.

*irq_latency*, *irq_histogram*
	Statistics and distribution for each *kind*: *hard*, *soft*, *vector* and *raise*. They have
	*count*, *total_ns*, *min_ns*, *mean_ns*, *p50_ns*, *p90_ns*, *p99_ns*, *max_ns*, *stdev_ns*; and
	the *count* in each bucket, *from_ns* to *below_ns*.

*irq_top*, *irq_log*
	*begin_ns*, *duration_ns*, *kind*, *number*, *name*, *cpu* and the interrupted task's *tid*, *pid*
	and *comm*.

# EXAMPLES

```
$ kblame irq --table irqs --table softirq_raises --limit 4 examples/lttng-demo
Interrupts: their own time, without those nested in them
KIND  NR  NAME           COUNT    TOTAL                MEAN      P99      MAX
soft   3  NET_RX           268   123 ms ##########   460 us  3.52 ms  4.60 ms
soft   7  SCHED          1,127  83.7 ms #######     74.2 us   354 us  6.60 ms
soft   9  RCU              408  57.4 ms #####        141 us  3.06 ms  3.34 ms
hard  31  virtio2-req.1    232  56.6 ms #####        244 us  2.24 ms  3.84 ms
... and 5 more (--table irqs --limit 0)

Softirqs: the wait from being raised to running
NR  NAME    COUNT    TOTAL      MIN     MEAN      P50      P90      P99      MAX    STDEV
 7  SCHED   1,101   169 ms  4.12 us   153 us  64.3 us   313 us  2.31 ms  7.20 ms   417 us
 9  RCU       403   106 ms  2.71 us   263 us   144 us   428 us  3.46 ms  5.90 ms   533 us
 1  TIMER     197  33.4 ms  19.1 us   169 us  83.5 us   293 us  3.39 ms  4.12 ms   414 us
 3  NET_RX    268  9.61 ms  8.92 us  35.8 us  25.0 us  36.1 us   281 us  1.44 ms  98.4 us
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-json*(5)
