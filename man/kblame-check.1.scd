kblame-check(1)

# NAME

kblame-check - hold a trace, boot or saved result against rules

# SYNOPSIS

*kblame check* *--rule* _RULE_ | *--rules* _FILE_ [*--baseline* _INPUT_] [_OPTIONS_] _INPUT_

# DESCRIPTION

Prints a verdict for each rule, and exits with 3 if any fails. A rule also fails if it matches no row,
or if its events were not recorded, in the input, in one of its merged runs, or in the baseline. Every
rule fails if the filters select no task, or the window lies outside the trace. Lost
events give a warning; with *--strict* they give status 3 too.

A mistake in a rule is reported with its line and column before a trace is read. The status is 2 for
*--rule* and 1 for a file.

# OPTIONS

*--rule* _RULE_, *--rules* _FILE_
	Both can be repeated. A file is UTF-8 or UTF-16, with a rule on each line. *#* starts a comment.

*--baseline* _INPUT_
	The trace, boot archive or saved result that *baseline* stands for.

*--begin*, *--end*, *--comm*, *--all-tasks*
	Apply to both inputs. A saved result takes no window or filter.

*--period* _DEFINITION_, *--period-captures* _LIST_, *--period-select* _LIST_, *--group-by* _LIST_
	Fill the tables of *kblame-periods*(1), for rules such as *periods[period=request].p99_ns < 5ms*.
	Rules on other tables still hold for the whole window. A rule on periods needs traces, not saved
	results, and fails if a definition does not fit them: no instance ends, a field is missing, or an
	event's name is nearly but not quite one of the trace's.

*--page-size* _SIZE_
	As in *kblame-pages*(1), for both inputs.

*--kallsyms*, *--vmlinux*
	For the input, not the baseline.

# RULES

```
RULE    = SUBJECT RELATION LIMIT
        | SUBJECT within MARGIN [+ MARGIN]... of baseline
SUBJECT = ROWS.COLUMN | sum(ROWS.COLUMN) | count(ROWS)
ROWS    = TABLE | TABLE[COLUMN=GLOB, COLUMN!=GLOB, ...]
LIMIT   = AMOUNT | baseline [+ MARGIN | - MARGIN]...
MARGIN  = AMOUNT | a percentage of the baseline
```

_RELATION_ is *<*, *<=*, *>*, *>=*, *==* or *!=*. */s* after a subject that adds up makes it a rate per
second.

Tables and columns have their JSON names, in any letter case. Any command's table will do, except a
log; so will *findings*, *wall_time*, and *hosts* of *kblame-merge*(1). A top list
holds every latency, in memory; for a plain ceiling on *duration_ns*, its 100 longest do.

Every selected row must hold. A row without samples, such as the p99 wait of a task that never woke
up, is passed over if another has a value. Put a glob in quotes if it has a comma or a bracket.

A column with a fixed list of values takes them in any letter case, and a glob that fits none of them
is a mistake in the rule. These are *errno*, *syscall*, *cause*, *kind*, *type*, *operation*, *layer*,
*means*, *migrate_type*, *shape*, *ending*, *period*, a finding's *code* and the like. *errno* also takes a
number, or another name of it such as *EWOULDBLOCK*. A column of numbers takes only numbers. An
interrupt's name is matched in any letter case too. Other
names, such as *comm* and *path*, are compared as they are written, so a *count* of a misspelt one is 0.

*count* is the one subject that can hold with no rows. It fails if the trace could not have shown the
rows selected: a *path* where files have no names, a *symbol* without symbols, a *syscall*,
file or lock where calls have only numbers, a *kind* of interrupt or
latency or a finding's *code* whose events were not recorded, or a column that no row has a value for.
A finding that comes from the critical path, such as *serial_tail*, fails as "cannot tell" unless the
trace shows the path of a command or a boot.

A limit on *held_bytes* or *held_pages* must hold both without the unconfirmed memory and with it, in
the baseline too. If only one holds, the rule fails as "cannot tell".

A time needs its unit: *ns*, *us*, *ms*, *s* or *min*. A share needs *%*. A size is in bytes, or in *B*,
*KiB*, *MiB*, *GiB*, *TiB*, *kB*, *MB* or *GB*.

## Wall time

```
wall_time.mean_ns <= baseline + 10% + 50ms
wall_time.max_ns < 2min
```

*wall_time* is how long the recorded command or boot took, without the recorder's own start and end. It has
*runs*, *mean_ns*, *min_ns*, *max_ns* and *stdev_ns*, which differ once *kblame-merge*(1) has added several
runs up. Do that for the input and the baseline, and choose a margin above their noise, which
*kblame-diff*(1) shows. The rule fails if a run has no critical path: see there.

## What a row is

Rows are those of *kblame-result*(5): threads of one name are one row, and so are the call sites of one
function. A rule that names a column which a result lacks, such as *tid*, *pid* or *call_site*, works
on the rows that the table's own command prints. So *sched_threads[comm=audio, tid=\*]* checks each
thread. Such a rule, or one on a table that a result lacks, needs the trace itself and takes no
baseline.

Against a baseline, rows are matched by their keys. An absent row counts as 0 in a column that adds
up, so a new task exceeds *baseline + 10%*. Allow for small ones with *baseline + 10% + 5ms*. A
statistic without a baseline fails. A row that only the baseline has is left out by *<* and *<=*.

# TABLES

*verdicts*
	A row for each rule: *number*, *verdict* (*pass* or *fail*) and *rule*; *value*, *limit* and
	*baseline*, in *unit*, of the *row* that does worst; *rows* and *failed_rows*; *place*, the file
	and line; and *reason*, where no comparison could be made or a row is in one input only.

*violations*
	Every row that failed.

# EXAMPLES

```
$ cat ci.rules
# The demo's budget
sched_threads[comm=wl-*].wakeup_wait_p99_ns < 9ms
sum(disks.errors) == 0
cpu_totals.busy_share < 80%
$ kblame check --rules ci.rules examples/lttng-demo
Verdicts, each with the row that does worst
NR  VERDICT  RULE                                                 VALUE    LIMIT  OF
 1  fail     sched_threads[comm=wl-*].wakeup_wait_p99_ns < 9ms  11.7 ms  9.00 ms  wl-thread-2
 2  pass     sum(disks.errors) == 0                                   0        0  -
 3  pass     cpu_totals.busy_share < 80%                          28.1%    80.0%  -

What failed
NR    VALUE    LIMIT  OF
 1  11.7 ms  9.00 ms  wl-thread-2
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-diff*(1), *kblame-result*(5), *kblame-watch*(1)
