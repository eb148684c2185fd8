kblame-kmem(1)

# NAME

kblame-kmem - the options and the report of perf kmem

# SYNOPSIS

*kblame kmem* [_OPTIONS_] *stat*

*kblame kmem* [*--slab*] [*--page*] *record* [_COMMAND_...]

# DESCRIPTION

Prints the tables and summaries of *perf kmem stat* in its layout, so that a script changes one word.
It reads every trace that kblame reads, and options count on either side of *stat*. For *record*,
see *kblame-record*(1).

Where perf kmem is wrong, the numbers differ: a second free is not counted again, movable and
reclaimable pages are not swapped, and page call sites lie outside the allocator. What the trace cannot
tell is *?*. _docs/perf-kmem.md_ lists each difference.

The report is made from the tables *slab_callers*, *slab_addresses* and *slab_totals* of
*kblame-slab*(1), and *page_requests*, *page_frames*, *page_orders*, *page_flags* and *page_totals* of
*kblame-pages*(1). Use those commands for filters, tasks and JSON.

# OPTIONS

*-i*, *--input* _TRACE_
	The default is _perf.data_, or standard input if that is a pipe.

*--slab*, *--page*
	The allocators to report. The default is slab.

*--caller*, *--alloc*
	Add the table of call sites, and the table of addresses.

*-s*, *--sort* _KEY_[,_KEY_]
	Order the table named last, of the allocator named last, largest first. For slab: *ptr*,
	*callsite*, *bytes*, *hit*, *frag*, *wasted*, *pingpong*; the default is *frag,hit,bytes*. For
	pages: *page*, *callsite*, *bytes*, *hit*, *order*, *migtype*, *gfp*; the default is *bytes,hit*.

*-l*, *--line* _N_
	Print at most _N_ rows of the table named last. Before any is named, this and *--sort* go to the
	table of addresses if that is shown, and otherwise to the table of call sites.

*--raw-ip*
	Print call sites as addresses.

*--live*
	In the tables of pages, only what is still allocated.

*--time* _START_,_STOP_
	Seconds on the trace's clock, or *+1.5s* from its start. Both ends are included, and either may be
	empty.

*-f*, *--force*, *-v*, *--verbose*
	Accepted, with no effect.

*--page-size* _SIZE_, *--kallsyms* _FILE_, *--vmlinux* _FILE_
	As in *kblame-pages*(1).

# EXIT STATUS

As perf's: 129 for wrong usage, and 255 if the trace is unusable or lacks the allocator's events.

# EXAMPLES

```
$ kblame kmem --caller -s pingpong -l 3 stat -i tests/fixtures/perf-kmem-slab.data
---------------------------------------------------------------------------------------------------------
 Callsite                           | Total_alloc/Per | Total_req/Per   | Hit      | Ping-pong | Frag
---------------------------------------------------------------------------------------------------------
 alloc_cpumask_var_node+1b          |        24/8     |        24/8     |        3 |         3 |  0.000%
 vm_area_alloc+1a                   |       152/152   |       152/152   |        1 |         0 |  0.000%
 vm_area_dup+21                     |       152/152   |       152/152   |        1 |         0 |  0.000%
 ...                                | ...             | ...             | ...      | ...       | ...   
---------------------------------------------------------------------------------------------------------

SUMMARY (SLAB allocator)
========================
Total bytes requested: 245704
Total bytes allocated: 253328
Total bytes freed:     280
Net total bytes allocated: 253048
Total bytes wasted on internal fragmentation: 7624
Internal fragmentation: 3.009537%
Cross CPU allocations: 0/1842
```

# SEE ALSO

*kblame*(1), *kblame-slab*(1), *kblame-pages*(1), *perf-kmem*(1)
