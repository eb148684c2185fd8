kblame-leaks(1)

# NAME

kblame-leaks - kernel memory that is still held, by whom, and whether it grows

# SYNOPSIS

*kblame leaks* [_OPTIONS_] _TRACE_

# DESCRIPTION

Ranks the slab objects and the pages that are still allocated at the window's end, and shows how
much each owner held over time. Ownership is as in *kblame-slab*(1) and *kblame-pages*(1).

What is held is an upper bound on leaks. Caches hold memory on purpose, and the kernel does not trace
bulk frees or batched *kfree_rcu*. Steady growth is what marks a leak, so each row has a shape, which
is the first of these that fits:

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

# OPTIONS

*--folded*
	Print *slab_leak_stacks*, or *--table page_leak_stacks*, as folded stacks weighed by live bytes.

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
	What is still allocated.

*age_mean_ns*, *age_max_ns*
	Its age at the window's end. The mean is weighed by size.

*series*, *step_ns*, *shape*
	The bytes of slab, or the pages, held at the window's start, after each step, and at its end,
	which may come sooner than a whole step. There are up to 17 points, each exact.

# EXAMPLES

```
$ kblame leaks --table slab_leak_owners --table page_leak_owners --limit 3 examples/lttng-demo
Slab still held, by owner (an upper bound on leaks)
TID  PID  COMM               LIVE  OBJECTS  MEAN AGE  OLDEST  SHAPE     OVER TIME
941  941  workload       74.0 KiB      242    1.32 s  2.29 s  levelled  _::+*+**###
956  956  wl-closerange  16.2 KiB       70    1.18 s  1.19 s  step      _____######
946  946  wl-copy        14.6 KiB       98    1.47 s  1.49 s  step      ____#######
... and 24 more (--table slab_leak_owners --limit 0)

Pages still held, by owner (an upper bound on leaks)
TID  PID  COMM             LIVE  PAGES  MEAN AGE  OLDEST  SHAPE  OVER TIME
942  942  wl-pages     19.6 MiB  5,015    1.87 s  2.26 s  step   _:#++++++++
943  943  wl-thp       16.1 MiB  4,110    1.65 s  1.73 s  step   ___########
945  945  wl-coldread   588 KiB    147    1.51 s  1.52 s  step   ____#######
... and 19 more (--table page_leak_owners --limit 0)
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-slab*(1), *kblame-pages*(1)
