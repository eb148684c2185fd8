kblame-diff(1)

# NAME

kblame-diff - what changed between two traces, boots or saved results

# SYNOPSIS

*kblame diff* [_OPTIONS_] _BEFORE_ _AFTER_

# DESCRIPTION

Each input is a trace, a boot archive or a saved result. Rows are matched by command, file, device or
function, never by PID; *kblame-result*(5) says how names are made comparable. The exit status is 0
whether or not anything changed: *kblame-check*(1) is the gate.

What only one input recorded is not compared, and a warning says so. The same goes for call sites
without symbols, unless the two inputs share one: addresses move at each boot. Symbols are taken from
each trace or the *kallsyms* beside it. To use others, give them to *kblame summary --save*.

## Ranking

Time, memory and I/O share one ranking. A change's *score* is its size, divided by the total of its
measure in the input that has more, times a weight. These are the measures that are compared by
default:

1
	CPU time by command, interrupt time, live slab and pages by command and by function, and the
	time of initcalls. A row with unconfirmed memory is compared by *held_bytes*, unless an input was
	saved without that column.

0.5
	Bytes read and written by command and file, by command and disk, and by disk; bytes by interface.

0.25
	Waits for a CPU, for I/O and for memory; system calls and their errors. Also any other sum that
	*--measure* asks for.

0.02
	The p99 of CPU waits, I/O calls and disk requests. Also any other statistic that *--measure* asks
	for.

The total is taken to be at least 1 MiB, 256 pages or 1,000 of a count. For a time it is at least the
CPU time of the whole run, and a quarter of its length. A statistic is divided by its largest value,
or by 1 ms. The score only orders the rows. It is no test of significance.

# OPTIONS

*--rate*
	Divide what adds up by each input's length. Use it for a steady load that was recorded for
	different times, or to compare a host with a merged fleet. Leave it out for a job that ran to its
	end in both. Percentiles and shares stay as they are.

*--measure* _LIST_
	Compare these in place of the usual measures. Each is a glob for _TABLE_ or _TABLE_._COLUMN_.
	*'\*'* is every number that a result holds.

*--begin*, *--end*, *--comm*, *--all-tasks*
	Apply to both inputs. A saved result takes no window or filter.

# TABLES

*changes*
	*measure*, as _TABLE_._COLUMN_; *before*, *after* and *change*, in *unit*; *relative_change*;
	*score*; *status* (*changed*, *new* or *vanished*); and *row*, the row's keys. A row that is
	absent counts as 0. What did not change has no row.

*total_changes*
	The same for the tables of totals.

*inputs*
	*role*, *duration_ns*, *runs*, *cpus*, *lost_events*, *host*, *kernel* and *path*.

In JSON, *trace* describes _AFTER_, with times counted from 0.

# EXAMPLES

Two seconds of one trace:

```
$ kblame summary --begin +0.4s --end +1.4s --save a.kblame examples/lttng-demo >/dev/null
$ kblame summary --begin +1.4s --end +2.4s --save b.kblame examples/lttng-demo >/dev/null
$ kblame diff --limit 4 a.kblame b.kblame
Compared
ROLE    RECORDED  CPUS  KERNEL          INPUT
before    1.00 s     4  6.1.0-50-amd64  a.kblame
after     997 ms     4  6.1.0-50-amd64  b.kblame

Largest changes
MEASURE                  BEFORE     AFTER     CHANGE  STATUS  OF
disk_threads.read_bytes       0  2.00 MiB  +2.00 MiB  new     wl-direct vdb
disk_threads.read_bytes       0  2.00 MiB  +2.00 MiB  new     wl-direct-dm vdb
io_files.written_bytes        0  4.00 MiB  +4.00 MiB  new     wl-direct /scratch/work/data-direct.bin
io_files.written_bytes        0  4.00 MiB  +4.00 MiB  new     wl-direct-dm /scratch-dm/data-direct.bin
... and 436 more (--table changes --limit 0)

Totals that changed
MEASURE                      BEFORE     AFTER     CHANGE       BY
disk_totals.written_bytes  1.17 MiB  8.40 MiB  +7.23 MiB  +616.7%
disk_totals.read_bytes      588 KiB  4.00 MiB  +3.43 MiB  +596.6%
io_totals.written_bytes    1.72 MiB  8.23 MiB  +6.50 MiB  +377.0%
io_totals.read_bytes       1.34 MiB  4.21 MiB  +2.87 MiB  +214.0%
... and 9 more (--table total_changes --limit 0)
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-check*(1), *kblame-merge*(1), *kblame-result*(5)
