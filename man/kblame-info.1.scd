kblame-info(1)

# NAME

kblame-info - what a trace is, what it holds and what it lost

# SYNOPSIS

*kblame info* [_OPTIONS_] _TRACE_

# DESCRIPTION

It reads every event of the trace, and so takes no window or filter.

# TABLES

*event_counts*
	*name*, as in the trace but without a subsystem, and *count*.

*trace_info*
	*format*, *tracer*, *hostname*, *kernel*, *architecture*, *cpus*, *page_size_bytes*,
	*size_bytes*; *begin_time* in UTC, if there is a wall clock; *begin_ns* and *end_ns* on the
	trace's clock; *duration_ns*, *events*, *lost_events* and *tasks*; and *cut*, which says why
	the trace ends early, if it does.

*cpu_events*
	*cpu*, *events*, *lost_events*, *gaps*, and the *begin_ns* and *end_ns* of its events.

*losses*
	Each gap: *begin_ns*, *end_ns*; *cpu*, unknown if it concerns all; *domain*, *kernel* or *user*;
	*lost_events*, if the tracer counted them; and *cause*. That is *discarded* when the tracer's
	buffer was full, *missing* when whole packets are gone, *hotplug* while the CPU went off or
	on line, *damaged*, or *cut*. In a full
	buffer LTTng still writes the events that fit, so such a gap begins 256 bytes before its packet's
	end.

*analyses*
	For each *command*: the events it *needs*, whether it is *supported* (*yes* or *no*), and if
	not, what to *record_with*. It is *unknown* if the formats of some events are missing.

# EXAMPLES

```
$ kblame info --table trace_info --table event_counts --limit 4 examples/lttng-demo
Trace
Format        ctf
Tracer        lttng-modules 2.13.9
Host          guest
Kernel        6.1.0-50-amd64
Architecture  x86_64
CPUs          4
Page size     4.00 KiB
Size          1.69 MiB
Began         2026-12-25T10:17:24.866204569Z
First event   1798193844.866204569
Last event    1798193847.262992924
Span          2.40 s
Events        54,967
Lost events   0
Tasks         152

Events
NAME                 COUNT
kmem_mm_page_alloc  11,363 ##########
kmem_cache_alloc     6,543 ######
kmem_cache_free      5,955 #####
kmem_mm_page_free    5,708 #####
... and 169 more (--table event_counts --limit 0)
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-json*(5)
