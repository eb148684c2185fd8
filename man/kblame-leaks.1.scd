kblame-leaks(1)

# NAME

kblame-leaks - kernel memory that is still held, by whom, and whether it grows

# SYNOPSIS

*kblame leaks* [_OPTIONS_] _TRACE_

# DESCRIPTION

Ranks the slab objects and the pages that are still held at the window's end, and shows how
much each owner held over time. Ownership is as in *kblame-slab*(1) and *kblame-pages*(1).

Not all that is held has leaked: caches hold memory on purpose. Steady growth is what marks a leak,
so each row has a shape, which is the first of these that fits:

*flat*, *shrinking*
	It ends within 5% of where the window began, or lower than that.

*step*
	80% of its rise came within two steps of the series, and did not go on to the end.

*growing*
	In the last quarter it passed its earlier peak by a tenth of its whole rise.

*levelled*
	It rose gradually, and no longer does.

When many short-lived tasks each leave a little behind, each is a step; *--by comm* shows the growth
of their sum.

# UNCONFIRMED MEMORY

Memory is _live_ if the trace has its allocation and no free. It is _unconfirmed_ if the trace could
not have shown the free, and _held_ otherwise. Rankings, shapes, flame graphs, the summary, findings,
the HTML page, *diff* and outlying hosts go by what is held. A row that has only unconfirmed memory
comes after all that hold any. Live memory is unconfirmed in these cases:

*Only some tasks were recorded*
	All of it, with *--tasks-only* or *perf record* without *-a*. Other tasks, interrupts and RCU
	callbacks free it unseen.

*Events were lost or overwritten*
	What was allocated before the last loss ended.

*The kernel can free it without an event*
	Maple tree nodes, packets' *sk_buff* and the flows of *fq* are freed in bulk, and many types
	by *kfree_rcu*. kblame knows the functions that allocate them from the sources of Linux 6.1
	and 6.12, drivers apart. It needs the kernel's symbols for that. This case does not arise in
	a recording that has the probes below.

*Its addresses are allocated again with no free*
	That shows that objects of this call site and size are freed unseen, whatever the function.

Lost events and reused addresses are ignored if they number less than 1% of the live objects of that
call site and size, or of all live pages.

A type that is freed unseen still seems held if its function is not known and none of its addresses
has been used again, which after *kfree_rcu* can take 5 s. What only awaits an RCU grace period at the
window's end is held, as it is in _/proc/slabinfo_; *kblame record* waits for it before it stops.

# WHAT HAS NO EVENT

*kblame record* adds kprobes for what the *kmem* events leave out. It needs root and a kernel with
kprobes, and *--lttng* has none of them.

[[ *What*
:< *Is recorded by*
|  Bulk frees of slab
:  a probe on *kmem_cache_free_bulk*
|  *kfree_rcu*
:  a probe; the object counts as freed at the call
|  Bulk allocations of slab
:  probes, from Linux 6.9 with BTF
|  Pages of *vmalloc*
:  probes on it and on the bulk page allocator
|  Pages of network page pools
:  the event *page_pool_state_hold*

An allocation that is not recorded is in no table, so what is held is no bound on leaks; the warning
*unseen_allocations* says which are missing. Slab objects allocated in bulk, such as io_uring's
requests, then show only as the pages of their slabs. The pages that XFS, Btrfs, EROFS, the NFS server
and *splice* take in bulk are never recorded.

# OPTIONS

*--folded*
	Print *slab_leak_stacks*, or *--table page_leak_stacks*, as folded stacks weighed by held bytes.

*--page-size* _SIZE_, *--kallsyms* _FILE_, *--vmlinux* _FILE_
	As in *kblame-pages*(1).

# TABLES

*slab_leak_owners*, *page_leak_owners*
	By *tid*, *pid* and *comm*.

*slab_leak_callers*, *page_leak_callers*
	By task and *call_site*, with *symbol*, *module*, *source* and *label*.

*slab_leak_stacks*, *page_leak_stacks*
	By task and *stack*, with *label*. Text shows the frames that fit; *--wide* shows all.

Each has these columns:

*live_bytes*, and *live_objects* or *live_pages*
	What is live.

*unconfirmed_bytes*, *held_bytes*, and for pages *held_pages*
	Its two parts.

*age_mean_ns*, *age_max_ns*
	The age of what is live, at the window's end. The mean is weighed by size.

*series*, *step_ns*
	The bytes of slab, or the pages, live at the window's start, after each step, and at its end,
	which may come sooner than a whole step. There are up to 17 points, each exact.

*held_series*, *shape*
	The same without what is unconfirmed at the end, and the shape of that.

# EXAMPLES

```
$ kblame leaks --table slab_leak_owners --table page_leak_owners --limit 3 examples/lttng-demo
Slab still held, by owner
TID  PID  COMM               HELD  OBJECTS  MEAN AGE  OLDEST  SHAPE     OVER TIME
941  941  workload       74.0 KiB      242    1.32 s  2.29 s  levelled  _::+*+**###
956  956  wl-closerange  16.2 KiB       70    1.18 s  1.19 s  step      _____######
946  946  wl-copy        14.6 KiB       98    1.47 s  1.49 s  step      ____#######
... and 24 more (--table slab_leak_owners --limit 0)

Pages still held, by owner
TID  PID  COMM             HELD  PAGES  MEAN AGE  OLDEST  SHAPE  OVER TIME
942  942  wl-pages     19.6 MiB  5,015    1.87 s  2.26 s  step   _:#++++++++
943  943  wl-thp       16.1 MiB  4,110    1.65 s  1.73 s  step   ___########
945  945  wl-coldread   588 KiB    147    1.51 s  1.52 s  step   ____#######
... and 19 more (--table page_leak_owners --limit 0)
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-slab*(1), *kblame-pages*(1)
