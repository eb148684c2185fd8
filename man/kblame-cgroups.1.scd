kblame-cgroups(1)

# NAME

kblame-cgroups - containers and services: CPU time, limits, and time lost

# SYNOPSIS

*kblame cgroups* [_OPTIONS_] _TRACE_

# DESCRIPTION

It gives each cgroup's CPU time and the time that its tasks lost, and for each task the limits that
held it back. A task counts in the cgroup that it was in at the time, and a wait in the one where it
ended. Lost time is added up over threads, so it can exceed the window. The table of cgroups covers the
whole machine, also in the recording of a command.

It needs a recording by *kblame record*. One by *perf record --all-cgroups* has the cgroups, but not
their limits.

# LIMITS

*cpu.max*
	The cgroup's CPU quota, or version 1's cpu.cfs_quota_us, was spent on the CPU where the task was
	queued. Probes tell when. Without them, a wait beside an idle CPU is put down to the lowest quota
	over the task, and any other of 10 ms or more has no known cause, unless cpu.stat stood still.

*io.max*
	The request that ended the task's sleep was still held back. A writer that is slowed for its
	dirty pages counts here too, if this limit is what delays their write-back.

*io.cost*
	It had used up the share of the disk that *io.cost.model* and its cgroup's *io.weight* allow. Those
	values are not recorded. The time counts in *io_throttled_ns*.

*memory.high*
	The kernel made it sleep, as its cgroup was over the limit and reclaim had not helped.

*dirty pages*
	It wrote faster than the pages could be written back. The limit is the machine's, or else the share
	of a cgroup's memory limit that follows from it.

*real-time throttling*
	A runnable real-time task had to give way to an ordinary one, or to none. Since Linux 6.12 the
	first is the work of the fair server, which is set in /sys/kernel/debug/sched/fair_server.

*freezer*
	Its cgroup was frozen, as by *docker pause*. A task that was frozen before the trace is not seen.

# TABLES

*cgroups*
	By *cgroup*, the path below the root, with its short *name*: see *kblame*(1).

	*cpu_ns* is that of its own tasks, and *subtree_cpu_ns* includes the cgroups below it.
	*throttled_ns* is as in cpu.stat: the time for which its own quota was spent, added up over CPUs.

	Its own tasks lost *cpu_wait_ns* to other tasks; *quota_wait_ns*, *io_throttled_ns*,
	*memory_throttled_ns*, *dirty_throttled_ns*, *real_time_throttled_ns* and *frozen_ns* to the
	limits above, whoever set them; and *unknown_ns* while runnable for no known reason. They slept
	uninterruptibly for *disk_ns*, for the kernel's locks *lock_ns*, and for anything else *kernel_ns*.
	A sleep that outlasts the window has no waker yet. It counts as the last, unless I/O of the task's own
	is under way.

	*reclaim_ns* in stalls for memory and *steal_ns* to a hypervisor overlap the others.

	*cpu_max*, *io_max*, *memory_high* and *memory_max* are its own limits at the window's end.

*throttles*
	By *tid*, *pid* and *comm*, *limit*, its *value*, and *limit_cgroup*, which sets it: *held_ns*.

*throttle_totals*
	*held_ns* for all.

# SEE ALSO

*kblame*(1) for the common options, *kblame-why*(1), *kblame-sched*(1), *kblame-pressure*(1),
*kblame-watch*(1) for *--format openmetrics*
