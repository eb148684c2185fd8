kblame(1)

# NAME

kblame - say where each process's CPU time, memory and I/O went, and who made it wait

# SYNOPSIS

*kblame* [_COMMAND_] [_OPTIONS_] _TRACE_

# DESCRIPTION

*kblame* reads a Linux kernel trace and prints tables about it. _TRACE_ is an LTTng directory, a
perf.data or trace.dat file, ftrace or perf text, or an archive that holds one of these. *-* is
standard input. The format is told from the content.

With no command, a trace gets *summary* and a boot archive gets *boot*.

Options may stand anywhere. One that a command cannot honour is an error. So is a value that is not
among an option's choices, in which letter case does not matter. The message names the nearest
command, option, choice, table or column.

# COMMANDS

Each has a page of its own. *summary* is the default.

@COMMANDS@

# OPTIONS

*-h*, *--help*
	List the commands, or a command's options and tables.

*--version*
	Print the version.

*--complete* _PROGRAM_ _WORD_...
	As the first argument, list what the last word could become. It serves the completion
	scripts for bash and zsh, and its output can change.

## Selection

The whole trace is followed from its start, and these options only choose what is counted. So a file
opened before *--begin* keeps its name. The edges of a window clip running time. A latency counts,
whole, in the window in which it ends.

*--begin* _TIME_, *--end* _TIME_
	The window. It includes its start. It excludes its end, unless the trace ends there. The default
	is the first to the last event. Where the tracer overwrote old events, it is the span that all
	CPUs cover. Reading stops at *--end*. A _TIME_ is one of:

	- *+1.5s*, from the first event. Logs show times in this form.
	- *12:00:00.5* or *'2026-01-31 12:00:00.5'*, in local time, or with *Z* or *+01:00* after it.
	  The trace must have a wall clock.
	- *1234.567*, seconds on the trace's own clock.
	- *1234567000000*, nanoseconds on that clock, as in JSON. A whole number that only makes sense
	  as seconds is taken as seconds.

	A time on the trace's clock is an error if it looks like a forgotten plus: it has a unit and
	lies before the first event, or it is nearer to the clock's zero than to that event. *0* is
	allowed. A warning says so if the window misses the trace, or holds all of it and reaches
	beyond it by more than the trace's length and a second.

*--interval* _DURATION_
	One report for each interval, at most 100,000. A _DURATION_ has one of the units *ns*, *us*,
	*ms*, *s*, *m* and *h*.

*--period* _DEFINITION_
	One report for each stretch between two events that you describe, such as a request. See
	*kblame-periods*(1), also for the following.

*--period-captures* _LIST_, *--period-select* _LIST_, *--period-tasks* *all*|*thread*|*process*
	The fields to show with each report; which periods get one; and whose work counts in it.

*--period-min* _DURATION_, *--period-slowest* _N_
	Only the instances that last so long; only the _N_ longest.

*--tid* _LIST_, *--pid* _LIST_
	Only these threads, or processes. A thread whose process the trace does not tell matches *--pid*
	by its own id.

*--comm* _LIST_
	Only tasks whose last name matches one of these globs. The kernel keeps 15 characters of a name.

*--cgroup* _LIST_
	Only what tasks did while they were in one of these cgroups, or below it. A glob matches a
	cgroup's path, such as */system.slice/cron.service*, or its name; a container's id selects it
	too. *why* chooses among those tasks, and explains one's time there. See *CGROUPS*.

*--all-tasks*
	In a trace from *kblame record*, count every task and not only the recorded command's.

*--cpu* _LIST_
	Only what happened on these CPUs, such as *0-3,8*.

A task must match all the filters given. An id or a name that no task has gives a warning, with the
nearest name; *why*, left with no task to explain, also exits with 2.

Task filters, *--by cgroup*, *--interval* and *--period* read the trace
twice.

## Grouping

*--by* *thread*|*process*|*comm*|*cgroup*|*tree*
	What a row of a per-task table is. Grouped rows gain *tasks*, the number of threads in them. With
	*tree*, a process's row includes all its descendants and follows its parent's, so the rows do not
	add up; they gain *ppid* and *depth*. With *cgroup*, a row has the cgroup's *name* and path,
	and leaves out the cgroups below it.

## Latencies

Each command that measures latencies has these views of them. In text a view takes the place of the
usual tables; in JSON it is added. Counts, totals, minima and maxima are exact. Percentiles are
within 1%.

*--top*
	The longest: 10 in text and otherwise 100, with a note of how many more there are. *--limit 0*
	gives all, and holds them in memory.

*--hist*
	Their distribution, in powers of two.

*--log*
	Each one as it ends, under the name that its task had then. Rows are printed as they are found.

*--min* _DURATION_, *--max* _DURATION_
	Count only latencies within these bounds, in every table of latencies.

## Output

*--format* *text*|*json*|*jsonl*|*csv*|*lami*|*openmetrics*
	*jsonl* and *csv* give the rows of one table: the command's first, or the one chosen. See
	*kblame-json*(5). *openmetrics* is for *summary*, *cgroups* and *top*: see *kblame-watch*(1).

*--table* _NAME_
	Only this table. Repeatable. A command's *--help* lists its tables.

*--limit* _N_
	Rows per table; 0 is all. The default is 10 in text, and otherwise all. Logs, histograms and the
	statistics of latencies are whole by default, and a top list is not (see *--top*). A log stops
	at the limit.

*--sort* _COLUMN_[,_COLUMN_]
	Order the tables that have these columns, which are named as in JSON. Measures go largest first,
	and names, ids and times smallest first. *+*_COLUMN_ is rising and *-*_COLUMN_ is falling.

*--wide*
	In text, show every column and shorten nothing.

## Reading

*--jobs* _N_
	Threads to use. The default is the CPUs available. The output does not depend on it.

*--strict*
	Exit with 3 if events were lost or the trace is damaged. The report is still printed. If its
	reader goes away, as *head* does, the rest of the trace is read for the status.

*--arch* _NAME_
	The traced machine's architecture, if the trace does not say: *x86_64*, *i386*, *arm*, *arm64*,
	*riscv64*, *ppc64* or *s390x*. It gives system calls their names.

*--symfs* _DIR_
	For the commands that take *--kallsyms*: a folder with the traced machine's programs, libraries
	and debug files, under their paths or their names. They unwind and name the user stacks of a
	file from perf. A binary with another build id than the recorded one is not used. A recording
	by kblame has its names, and needs no binaries.

*--arch*, *--page-size* and *--all-tasks* apply to traces. If every input is a boot archive or a saved
result, they are an error.

# CGROUPS

Each table with a row per task has two more columns after its own, which text shows with *--wide* and LAMI
leaves out. Both are unknown unless the trace is from *kblame record* or *perf record --all-cgroups*,
which gives only the first. Saved results have neither.

*ns_pid*
	The id of the task's process in its own PID namespace.

*cgroup*
	The path of the task's last cgroup, below the root.

*--cgroup* and *--by cgroup* follow a task that moves. Its time on a CPU is divided at the move. A
call, a wait or a disk request counts where it ends, and live memory where it was allocated. *--by
cgroup* follows one task through 31 cgroups. Interrupts are in no cgroup, and keep their own rows.

A cgroup's name comes from its path alone:

*cron.service*, *systemd-udevd.service/udev*
	A systemd unit, and a cgroup below one.

*docker:9ec39b91f3d7*
	A container. Likewise *podman*, *conmon*, *containerd* and *crio*.

*k8s:burstable*, *k8s:pod74c13223*, *k8s:pod74c13223/9ec39b91f3d7*
	A Kubernetes class of pods, a pod, and one of its containers.

*lxc:web*, *machine:db*
	An LXC container, and a machine of systemd's, such as nspawn's.

Any other goes by the last component of its path.

# TRACE COMPASS

With *--format lami*, a command is an external analysis of Trace Compass: it speaks LAMI 1.0, and
prints a failure as an object with *error-message*. These options imply that format.
See also *lttng-analyses*(1).

*--mi-version*
	Print the protocol's version. It needs no command.

*--metadata*
	Describe the command's tables. It needs no trace.

*--test-compatibility*
	Print nothing if the trace has events for the command, and an error object if not.

*--output-progress*
	Print progress lines before the results.

# WHAT IS UNKNOWN

What a trace did not record is shown as *-* in text and *null* in JSON, never as 0, and a warning
gives the command that would record it. Text leaves out a column that has no value at all.

Lost events and damage give a warning. No duration spans a gap: it is dropped and counted. Such
counts are in a note after the text, and in *trace.anomalies* in JSON.

A task is one thread from its fork to its death. When the kernel reuses a thread id, the new thread
has a row of its own. Tables give a task's last name. Work that belongs to no thread is in rows named
*[hardirq]*, *[softirq]*, *[idle]* and *[unknown]*.

# OUTPUT FILES

A file that *-o*, *--save* or *--chart* names is tried before any input is read, and appears whole
or not at all. One that is replaced keeps its mode and access list, and its owner as far as you may
give files away. A symbolic link is followed; other hard links keep the old content. A read-only file
is refused.

It is a usage error to name a file that the run reads, by any path: the trace, one found in a
folder, standard input's file, or symbols. The same goes for a new file that would be taken for part
of the trace, such as any beside the streams of an LTTng trace.

Temporary files are removed however *kblame* ends, by a second process named *kblame-janitor*.

# EXIT STATUS

*0*
	Success, also with warnings. A reader of the output that goes away is no failure.

*1*
	Unusable input, an I/O error, or a lack of memory.

*2*
	Wrong usage.

*3*
	*--strict* or a rule of *check* failed.

After Ctrl-C or another signal, *kblame* ends at once, by that signal.

# ENVIRONMENT

*NO_COLOR*
	If set, no colour. Colour and the progress bar appear on a terminal only.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Bars are drawn in Unicode if the locale is UTF-8, and otherwise in ASCII.

*TZ*
	The zone of wall-clock times given without one.

*KBLAME_CLOCK_HZ*
	The ticks in a second of an ftrace clock that does not count nanoseconds, such as x86-tsc.

*TMPDIR*
	Where archives and standard input are unpacked.

# EXAMPLES

```
kblame perf.data
kblame cpu --by tree ~/lttng-traces/build
kblame sched --comm 'audio*' --log --min 2ms trace.dat
kblame syscalls --interval 1s --table syscall_names --format csv perf.data
```

# SEE ALSO

*kblame-json*(5), *lttng*(1), *perf-record*(1), *trace-cmd*(1)
