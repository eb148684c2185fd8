kblame-export(1)

# NAME

kblame-export - write a trace, or a part of it, for Perfetto or as an SQLite database

# SYNOPSIS

*kblame export* *--to* *perfetto*|*sqlite* *-o* _FILE_ [_OPTIONS_] _TRACE_

# DESCRIPTION

It honours windows and filters, so the bad 50 ms of a large trace can become a small file. Rows are
written as they are found, and the file appears whole or not at all.
Calls, interrupts, requests and wake-up waits are included if they end in the window. Those that are
still open at its end are included too, with no end.

If a task is chosen, or the trace was recorded for a command, the file holds its critical path too
(see *kblame-why*(1)). That takes a second pass, over the whole trace.

# OPTIONS

*--to* *perfetto*
	Perfetto's own protobuf format, for its viewer and its trace processor. It holds the slices of
	each CPU and the wake-ups, from which Perfetto derives thread states; each thread's system calls;
	tracks of interrupts and block requests; counters of live slab and pages; and the critical path.
	CPU time that is unknown is a slice of a made-up thread, *(unknown)*; Perfetto lets a wait after
	preemption go on through it. A CPU that is off line, or runs a task that is filtered out, has no slice.

*--to* *sqlite*
	The tables of results and the spans behind them. See *kblame-sqlite*(5).

*-o*, *--output* _FILE_
	The file to write.

*--table* _NAME_
	For SQLite, only these tables. Any table that *kblame-sql*(1) knows can be named.

*--kallsyms* _FILE_, *--vmlinux* _FILE_, *--page-size* _SIZE_
	As in *kblame-pages*(1).

# TABLES

*tasks*, *slices*, *unknown_slices*, *states*, *wakeups*, *open_wakeups*, *calls*, *interrupts*,
*open_interrupts*, *requests*, *allocations* and *memory_levels* are described in *kblame-sqlite*(5).

# EXAMPLES

```
kblame export --to perfetto -o cut.pftrace --begin +12.3s --end +12.35s ~/lttng-traces/web
kblame export --to sqlite -o trace.db perf.data
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-sql*(1), *kblame-sqlite*(5)
