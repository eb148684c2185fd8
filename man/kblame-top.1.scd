kblame-top(1)

# NAME

kblame-top - who is losing time now, to what, and to whom

# SYNOPSIS

*kblame top* [_OPTIONS_] [_TRACE_]

# DESCRIPTION

For each second it gives every task's CPU time, the time that it lost to each cause, and its chief
culprit. It covers the whole machine, also in the recording of a command.

Without _TRACE_ it reads the running kernel, with the privileges of *kblame-record*(1) and its *light*
events. With _TRACE_ it needs none.

On a terminal it takes the screen, with a row for each process. Elsewhere, or with *--format*, *--table*,
*--limit*, *--wide* or *--strict*, it prints a report for each interval, with a row for each thread.
Ctrl-C ends the output properly.

# KEYS

Up, Down, PgUp, PgDn
	Choose a row. The line below the table has its largest culprits.

Enter
	*kblame-why*(1) for the row's thread that lost most, over the last five seconds.

*g*
	Group by process, cgroup, name or thread.

*s*, *S*
	Sort by the next or the previous column. At first, rows go by CPU time plus lost time.

*/*
	Search names, cgroups and culprits. Esc clears it.

Space
	Pause and go on. In a trace, play.

Left, Right, Home, End
	Step through the intervals. On the running system this pauses, and goes back up to 20 seconds.

*w*
	Save those seconds as _kblame-TIME.data_ in the working folder, with mode 0600. While paused, it
	saves what led up to the pause.

*?*, *q*
	Help; back, or quit.

# OPTIONS

*--interval* _DURATION_
	The default is 1s. On the running system the least is 10ms.

*--duration* _DURATION_
	Stop after this long.

*--for* _LIST_
	Add the events of these analyses, as *kblame record* does. With *why*, Enter also names system calls,
	files and interrupts, and busy programs can be slowed severalfold.

*--memory* _SIZE_
	For the events that are kept. The default is 32M for each CPU and at least 64M, but no more than a
	sixteenth of the memory. A busy machine's past is then shorter. Each CPU also has a buffer of 4 MiB.
	An interval's events must fit in those and a quarter of _SIZE_. The rest are counted as lost, and no
	task ever waits for kblame.

*--kallsyms* _FILE_, *--vmlinux* _FILE_
	For a trace: names for the kernel's frames. See *kblame-slab*(1).

*--format openmetrics*
	Time lost by cgroup and cause: see *kblame-watch*(1). With _TRACE_ or *--duration*, and without
	*--interval*, there is one exposition for the whole time.

# TABLES

*top*
	By *tid*, *pid* and *comm*: *cpu_ns*, and *lost_ns*, which is the sum of the next six.

	*cpu_wait_ns* is runnable while the CPU was another's, or was being woken. *throttled_ns* is held back by one
	of the limits in *kblame-cgroups*(1), and *unknown_ns* is runnable for no known reason. It slept
	uninterruptibly for *disk_ns*, for the kernel's locks *lock_ns*, and for anything else *kernel_ns*.
	Without the stacks of *--for why*, short waits for locks count as the last.

	*reclaim_ns* in stalls for memory and *steal_ns* to a hypervisor overlap the others.

	The chief culprit took *culprit_ns*. It has a *cause* and a *detail* as in *kblame-why*(1), and if it
	is a task or cgroup, the name *culprit* and a *culprit_pid*. *explanation* has these in words. Processes
	of one name are one culprit, without a pid.

*top_culprits*
	By *tid*, *pid* and *comm*, *cause*, *detail*, *culprit* and *culprit_pid*: *ns* and *explanation*.

Times are added up over threads, so they can exceed the interval.

# WHAT IT DOES NOT SHOW

A sleep that a signal can interrupt is not lost time, as most are waits for work. That includes a wait
for a mutex, a file lock, a pipe or the network. Enter follows those to the task that ended them.

A task's time counts from its first event, unless it was blocked or has been seen before. So the first
interval can be short of a wait that was under way.

# ENVIRONMENT

*NO_COLOR*
	No colours. The chosen row is still in reverse video.

# EXAMPLES

```
sudo kblame top
sudo kblame top --by cgroup --duration 10s --format json
kblame top --interval 500ms kblame.data
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-watch*(1), *kblame-why*(1), *kblame-cgroups*(1)
