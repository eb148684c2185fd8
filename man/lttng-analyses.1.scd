lttng-analyses(1)

# NAME

lttng-analyses - the commands of LTTng Analyses, provided by kblame

# SYNOPSIS

*lttng-*_ANALYSIS_[*-mi*] [_OPTIONS_] _TRACE_

*lttng-track-process* [*-n* _NAMES_] [*-t* _TIDS_] [*-f*] _TRACE_

*lttng-analyses-record*

# DESCRIPTION

These commands are links to *kblame*(1). They take the options of LTTng Analyses 0.6.1 and keep its
layout and exit statuses. _TRACE_ is anything that kblame reads, so also a perf or ftrace trace.
Where the original is wrong they are right; _docs/lttng-analyses.md_ in kblame's source lists each
difference.

*lttng-cputop*
	CPU time by thread and by CPU.

*lttng-memtop*
	Pages allocated and freed by each thread.

*lttng-syscallstats*
	Each thread's system calls.

*lttng-schedlog*, *lttng-schedtop*, *lttng-schedstats*, *lttng-schedfreq*
	Waits for a CPU after a wake-up.

*lttng-irqlog*, *lttng-irqstats*, *lttng-irqfreq*
	Hard interrupts and softirqs.

*lttng-iolog*, *lttng-iolatencytop*, *lttng-iolatencystats*, *lttng-iolatencyfreq*, *lttng-iousagetop*
	I/O calls, disk requests and network interfaces.

*lttng-periodlog*, *lttng-periodtop*, *lttng-periodstats*, *lttng-periodfreq*
	The instances of the periods that *--period* defines.

Each has a twin ending in *-mi*, which speaks LAMI 1.0 to Trace Compass.

# OPTIONS

A long option can be shortened while only one starts that way. Lists are separated by commas.

## Window

*--begin* _TIME_, *--end* _TIME_, *--timerange* '[_TIME_,_TIME_]'
	Both limits are included. _TIME_ is [_YYYY-MM-DD_ ]_hh:mm:ss_[._fraction_], or nanoseconds
	since the epoch. A trace of several days needs the date. A report runs from the first event in
	the window to the last, and a duration counts where it ends.

*--gmt*
	Read and print times in UTC, not in the local zone.

*-r*, *--refresh* _DURATION_
	One report for each such stretch, in *s* (the default), *ms*, *us* or *ns*. A report ends at
	the first event that is at least so long after its own first.

*--cpu* _LIST_
	Only these CPUs. The period commands count the instances that begin on them.

*--no-intersection*
	Also report on the times that only some of the trace's streams cover.

## Threads

For all but the interrupt commands.

*--procname* _LIST_
	Only threads while they have exactly one of these names.

*--tid* _LIST_
	Only these threads.

## Views

A scheduling, interrupt or I/O command is its family with one view on. Others can be added.

*--log*, *--top*, *--stats*, *--freq*, *--usage*
	Each one; the longest; statistics; histograms; and for I/O, the bytes moved.

*--limit* _N_
	Rows in a ranking; 10 by default. 0 or *unlimited* is all.

*--min* _MICROSECONDS_, *--max* _MICROSECONDS_
	Count nothing shorter or longer. They are also the limits of histograms; for I/O, only of uniform
	ones.

*--minsize* _BYTES_, *--maxsize* _BYTES_
	For I/O. A call that moves no data has size 0.

*--freq-resolution* _N_
	Bins in a histogram; 20 by default.

*--freq-uniform*, *--freq-series*
	The same bins in all histograms; with the second, LAMI has them in one table.

*--total*, *--per-tid*, *--per-prio*
	How scheduling statistics and histograms are grouped; by thread by default.

*--irq* _LIST_, *--softirq* _LIST_
	Only these. One of the two alone hides the other class.

## Periods

*--period* _DEFINITION_, *--period-captures* _LIST_
	As in *kblame-periods*(1). The period commands measure the finished instances. The others
	print a report for each instance, unfinished ones too, and then refuse *--refresh*.

*--period-begin* _EVENT_, *--period-end* _EVENT_
	Deprecated. One unnamed period between two events; by default the second is the first.

*--period-begin-key* _LIST_, *--period-end-key* _LIST_, *--period-key-value* _LIST_
	Deprecated. The fields that pair the two, *cpu_id* by default; their names in the second; and
	the values that they must have.

The rest is for the period commands, which have the views *--log*, *--top*, *--stats* and *--freq*.
There, *--min* and *--max* only bound histograms of durations.

*--min-duration* _MICROSECONDS_, *--max-duration* _MICROSECONDS_
	Leave out shorter or longer instances, and from the hierarchy their descendants.

*--select* _LIST_, *--aggregate-by* _NAME_
	Only these periods; only this ancestor. With both, the log sums up the selected periods in
	each instance of the ancestor.

*--group-by* _PERIOD_._CAPTURE_,...
	Repeat statistics, histograms and that log for each combination of values.

*--order-by* *time*|*hierarchy*
	With the second, the log has each root followed by all its descendants.

## General

*--skip-validation*
	Omit the line "Checking the trace for lost events...". Losses are reported either way.

*--no-progress*, *--no-color*
	No progress bar; no colour in messages.

*--progress-use-size*, *--debug*
	Accepted, without effect.

*-V*, *--version*

## The -mi commands

*--mi-version*, *--metadata*, *--test-compatibility*, *--output-progress*
	As in *kblame*(1), under TRACE COMPASS.

# LTTNG-TRACK-PROCESS

Prints the events that happen while a tracked thread is on a CPU, the switches into and out of it,
and its entries in the state dump. Without *-n* or *-t* it prints every event.

*-n*, *--procname* _LIST_
	Track a thread from when it first has one of these names, or executes such a file.

*-t*, *--tid* _LIST_
	Track these threads.

*-f*, *--follow-child*
	Also track the threads and processes that tracked ones make.

# LTTNG-ANALYSES-RECORD

Records what these commands read, with *lttng*(1), until Ctrl-C or SIGTERM, and then prints the
trace's folder. It needs root or the group _tracing_. If no session daemon answers, it starts one,
through *sudo*(8) unless it is root. Its status is 1 if the daemon does not start, and 2 if the
session cannot be set up.

# EXIT STATUS

0 for success, and after Ctrl-C; 2 for an unknown or ill-typed option; 255 if the trace cannot be
opened; 1 for anything else.

# EXAMPLES

```
lttng-cputop --refresh 1s --limit 5 ~/lttng-traces/build
lttng-schedstats --total --per-prio --freq perf.data
lttng-iolog --timerange '[12:00:01, 12:00:01.5]' --min 1000 ~/lttng-traces/build
```

# SEE ALSO

*kblame*(1), *kblame-record*(1)
