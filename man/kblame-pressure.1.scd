kblame-pressure(1)

# NAME

kblame-pressure - stalls for memory, kswapd's work and OOM kills

# SYNOPSIS

*kblame pressure* [_OPTIONS_] _TRACE_

# DESCRIPTION

A task _stalls_ while it makes room for its own allocation. There are three kinds: *reclaim* (direct
reclaim), *cgroup* (reclaim for a memory cgroup's limit) and *compact* (compaction, one stall for each
zone). A stall includes the time that the task slept in it, and counts where it ends. Compaction by
kcompactd is no stall, and is given apart. A kind of which none occurred is unknown, as traces do not
tell that from its not being recorded.

kswapd is awake from its first wake to its sleep.

It needs the *mm_vmscan* events of direct reclaim, memcg reclaim and kswapd, *mm_compaction_begin* and
*mm_compaction_end*, or *mark_victim*, which LTTng lacks.

# TABLES

*pressure_threads*
	By *tid*, *pid* and *comm*: *stalls*, *stall_ns*, *stall_max_ns*; *reclaim_ns*,
	*cgroup_reclaim_ns*, *compaction_ns*; *reclaimed_pages*.

*pressure_totals*
	The same for all, and *kswapd_ns*, *background_compaction_ns* and *oom_kills*.

*kswapd*
	By *node*: *requests* to wake it, *wakeups*, *awake_ns* and its *share* of the window.

*oom_kills*
	*time_ns*; the victim's *tid*, *pid* and *comm*, by which filters go; and *trigger_tid* and
	*trigger_comm*, the task that needed the memory.

*stall_latency*, *stall_histogram*
	Statistics and distribution for each *kind*.

*stall_top*, *stall_log*
	*begin_ns*, *duration_ns*, *kind*, the task, *cpu* and *reclaimed_pages*.

# EXAMPLES

```
kblame pressure --by process perf.data
kblame pressure --log --min 10ms perf.data
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-pages*(1), *kblame-leaks*(1)
