kblame-record(1)

# NAME

kblame-record - record a kernel trace of a command, and summarise it

# SYNOPSIS

*kblame record* [_OPTIONS_] [*--* _COMMAND_ [_ARGUMENT_...]]

*kblame kmem* [*--slab*] [*--page*] *record* [*-agz*] [*-o* _FILE_] [*-m* _SIZE_] [_COMMAND_...]

# DESCRIPTION

Records the kernel events that kblame's analyses read, while _COMMAND_ runs or
until Ctrl-C, and then prints the summary. It needs root and no other tracer.

The whole system is recorded. Reports on the trace count _COMMAND_ and its
descendants, unless they are given *--all-tasks* or a filter for tasks.

CPUs are followed off and on line, and across suspend. The moments in which a CPU
leaves or comes back cannot be recorded, and are gaps in the trace.

The trace is standard perf.data, and holds all that is needed to analyse it on
another machine. It has the names of files and the addresses of sockets, but
never what was read or written. Its mode is 0600, and it belongs to the user who
ran *sudo*(8).

It never holds the environment, and arguments only with *--arguments*: of
_COMMAND_ it has just the name. An argument that a program tries to open is
stored like any other file name.

# OPTIONS

*-o*, *--output* _FILE_
	Write to _FILE_. The default is _kblame.data_, or with *--lttng* the
	directory _kblame-trace_. An existing one becomes _FILE_.old.

*--for* _LIST_
	Record what these analyses read: *cpu*, *sched*, *irq*, *syscalls*, *io*,
	*pages*, *slab*, *leaks*, *pressure*, *locks*, *workqueues*, *why*, or *all*. The default is
	all but *slab*, *leaks*, *locks* and *workqueues*.

	*light* is what *kblame top* takes: scheduling, limits, disk requests and memory
	stalls, without system calls, interrupts or stacks. When the events of a recording
	took a tenth of a CPU or more, kblame says that this may have distorted the result.

*--duration* _TIME_
	Stop after _TIME_, such as *10s*. A _COMMAND_ that is still running gets
	SIGTERM.

*--pid* _LIST_
	Make these running processes and their descendants the subject, and stop
	when they have ended. A _COMMAND_ then only limits the time. Inside a PID
	namespace, give the pids that *ps*(1) shows there.

*--tasks-only*
	Record the subject and no other task. There are no interrupts,
	migrations, block requests or packets in such a trace, and no
	allocations unless *--for* asks for them.

*--stacks*
	Sample running tasks 999 times a second, and take their user stacks then,
	where they block, and where they wake another. *kblame why*, *profile* and
	*locks* then speak in functions. See STACKS. Also add the kernel's call chain
	to allocations, switches, wake-ups and queued block I/O. That is all it does
	with *--lttng*, or if *--for* names only *slab*, *pages* or *leaks*.

*--arguments*
	Store the first 4 KiB of each process's arguments, which can hold secrets.
	This covers every process on the machine, or with *--tasks-only* the subject.
	*kblame why* then names a process by their start, where it otherwise infers
	the files that it was started on, as in *cc1 parser.c*. They are read from
	_/proc_ just after each exec. So programs that end within a moment can be
	missed, and kblame says how many were. It does not work with *--lttng*.

*--counter* _NAME_
	Read a performance counter at each context switch, so that *kblame cpu*
	gives it for each task. It can be repeated. The names are *cycles*,
	*instructions*, *cache-references*, *cache-misses*, *branches*,
	*branch-misses*, *bus-cycles*, *stalled-cycles-frontend*,
	*stalled-cycles-backend*, *cpu-clock*, *faults* (or *page-faults*),
	*minor-faults*, *major-faults*, *alignment-faults* and *emulation-faults*.

*--snapshot* _SIZE_
	Keep only the newest _SIZE_ of events, such as *64M*, in memory. SIGUSR2
	writes them to _FILE_.1, _FILE_.2 and so on, and the end to _FILE_.

*--buffer-size* _SIZE_
	Give each CPU a buffer of _SIZE_, rounded down to a power of two. The
	default is at most *16M*. A larger one loses fewer events. User stacks have
	another of that size, or at least *256K*.

*-z*, *--compress*
	Compress the events with zstd.

*--lttng*
	Record with the installed LTTng, in a session that is destroyed afterwards.

*--no-summary*
	Do not print the summary.

# STACKS

Programs need no frame pointers, and the machine no performance counters. Stacks
are unwound while recording, so of a stack's memory and the registers, only
addresses of code reach the trace. The names of the functions, their files
and lines, and those of the variables that futexes lie in are stored at the end,
which takes a while for large debugging information. The binaries are not needed
after that.

Each binary is held open from when it is mapped until the recording ends, so its
file system cannot be unmounted meanwhile. It may be deleted or replaced, or lie
in a container. A runtime's _/tmp/perf-PID.map_ names code that it compiles.

If unwinding falls behind, stacks are dropped and kblame says how many. No other
event is lost for it.

A stack is cut after 62 KiB, or 32 KiB where a task blocks or wakes another. Of a
32-bit program it has one frame. Without libdw, and on other machines than x86-64
and arm64, stacks follow frame pointers and count as cut. A sleep that began
before the recording has no stack.

# CONTAINERS

Every recording has each task's cgroup through its moves, its pid in its own
PID namespace, and the limits *cpu.max*, *io.max*, *memory.high*, *memory.max* and
*cgroup.freeze* as they change. Of cgroup version 1 it has the CPU controller. Limits
are read where the hierarchy is mounted; kblame mounts none. With *--lttng* it has
the state at the start, and no later move or limit.

kblame can itself run in a container that has CAP_SYS_ADMIN. Reports then give the
host's pids as *pid* and *tid*, and the container's as *ns_pid*. *--pid* needs a _/proc_
of the container's own PID namespace, and is refused without one.

Cgroups have the host's paths there too. To learn them, kblame looks for itself
in a mount of the whole hierarchy, or else joins the cgroup that it is already
in. If the mount is read-only, or with *--tasks-only*, it does not join, and the
container's own cgroup is called */[container]*.

# KMEM RECORD

*kblame kmem record*, or *rec*, records as *perf kmem record* does: into
_perf.data_, with no summary. *--slab*, the default, is *--for slab*, and *--page*
is *--for pages --stacks*. *-g* is *--stacks*, *-m* is *--buffer-size* and takes a
number of pages too, and *-a* changes nothing.

# SIGNALS

SIGINT, SIGTERM, SIGHUP and SIGQUIT end the recording, leave a complete file, and
reach _COMMAND_. After SIGKILL, kblame still reads what was written, and nothing
stays enabled in the kernel.

# EXIT STATUS

That of _COMMAND_, or 128 plus the number of the signal that ended it. 0 without
a _COMMAND_, or when *--duration* ended it. 127 if it was not found, and 126 if it
could not be run. Otherwise 1 if the recording failed, and 2 for wrong usage.

# ENVIRONMENT

*SUDO_UID*, *SUDO_GID*
	The owner of the trace, when kblame runs as root.

# EXAMPLES

Find out where a build's time goes, and then look at its files:

```
sudo kblame record -- make
kblame io kblame.data
```

Watch a server for ten seconds, recording nothing else:

```
sudo kblame record --tasks-only --pid 1234 --duration 10s
```

# SEE ALSO

*kblame*(1), *perf-script*(1), *lttng*(1), and _docs/recording.md_ in the source.
