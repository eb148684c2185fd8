kblame-pages(1)

# NAME

kblame-pages - pages by task, call site, order and flags

# SYNOPSIS

*kblame pages* [_OPTIONS_] _TRACE_

# DESCRIPTION

Follows each page frame from *mm_page_alloc* to *mm_page_free*. An event counts 2^order pages. The
batch, drain and refill events show the same pages again, and are not counted.

The task that allocated a frame owns it, whoever frees it, and also when a huge page is freed in
pieces. A frame that is allocated again without a traced free is _retired_. For each owner, and over a
whole trace, allocated = released + retired + live. Work in interrupts belongs to *[hardirq]* and
*[softirq]*, where the trace shows the context.

Live pages include the page cache that a task filled, and the slabs that it made grow.

The bulk page allocator has no event. *kblame record* adds the pages that *vmalloc* and network page
pools take from it; see *kblame-leaks*(1). Those of *vmalloc* have no frame numbers: each area is one
allocation, which is retired when the area is freed, and the frees of its frames are unmatched.

Old kernels give a pointer in place of a frame number. There a block is known by its first page
alone, and what the free of that page leaves of it is retired.

# OPTIONS

*--page-size* _SIZE_
	The traced machine's, such as *4096* or *64K*. Bytes are unknown if neither the trace nor its
	architecture tells it.

*--folded*, *--live*, *--kallsyms* _FILE_, *--vmlinux* _FILE_
	As in *kblame-slab*(1). The folded table is *page_stacks*.

# COLUMNS

These count for the task that acts:

*allocations*, *allocated_pages*, *allocated_bytes*
	Requests that succeeded. *failures* counts the others.

*frees*, *freed_pages*
	By task and in total, every free. In the other tables, those of pages whose allocation is in
	the trace.

These count for the owner, and *--cpu* goes by where it allocated:

*released_pages*, *retired_pages*
	Its pages that anyone freed, and those that were retired.

*live_pages*, *live_bytes*, *live_allocations*, *peak_pages*
	What is live at the window's end, in how many blocks, and the most at any moment in it, also of
	what was allocated before *--begin*. Peaks do not add up: in a row that joins several, it is
	unknown.

*unconfirmed_pages*, *unconfirmed_bytes*, *held_pages*, *held_bytes*
	The live pages whose free the trace could not have shown, and the rest, by which rows are
	ranked. See *kblame-leaks*(1).

Without free events, all that depends on them is unknown.

# TABLES

Each of the first six has the columns above.

*page_threads*
	By *tid*, *pid* and *comm*.

*page_callers*
	By *call_site*, the first frame of the call stack outside the page allocator, with *symbol*,
	*module*, *source* and *label* as in *kblame-slab*(1). It needs symbols, and stacks: *kblame
	record --stacks*, *perf record -g*, or LTTng's *callstack-kernel* context.

*page_orders*
	By *order* and *migrate_type*: *unmovable*, *movable*, *reclaimable*, or a number that depends
	on the kernel's configuration.

*page_flags*
	By the mask *gfp_flags*. *gfp_names* is decoded by the trace's own event format, and so is
	unknown in LTTng's; *label* is its short form, or the mask.

*page_totals*
	One row. It adds *failed_pages*, *page_size_bytes*, and *unmatched_frees* and *unmatched_pages*,
	whose allocation is not in the trace.

*page_requests*
	By call site, order, migrate type and flags together. Only with *--table*.

*page_frames*
	By a block's first *frame* (*page* on old kernels), order, migrate type and flags, with the
	latest call site: *allocations*, *allocated_pages*, *live_allocations*, *live_pages*. Only with
	*--table*.

*page_stacks*
	By task and *stack*, as *slab_stacks* in *kblame-slab*(1).

# EXAMPLES

```
$ kblame pages --table page_threads --table page_callers --limit 3 tests/fixtures/perf-kmem-page.data
Pages by task
TID  PID  COMM         ALLOCS  PAGES  FREED   PEAK   LIVE  LIVE SIZE
905  905  wl-thp           38  8,214  4,105  8,213  4,109   16.1 MiB ##########
907  907  wl-coldread     159    159    170    159    147    588 KiB
908  908  wl-copy          83     83     18     83     75    300 KiB
... and 16 more (--table page_threads --limit 0)

Pages by call site
CALL SITE                        ALLOCS  PAGES   LIVE  LIVE SIZE
do_huge_pmd_anonymous_page+0xac      16  8,192  4,096   16.0 MiB ##########
page_cache_ra_unbounded+0x90        147    147    147    588 KiB
__filemap_get_folio+0x155           293    293    146    584 KiB
... and 10 more (--table page_callers --limit 0)
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-leaks*(1), *kblame-slab*(1), *kblame-pressure*(1)
