kblame-slab(1)

# NAME

kblame-slab - the kernel's heap by call site, task and cache

# SYNOPSIS

*kblame slab* [_OPTIONS_] _TRACE_

# DESCRIPTION

Follows each object of *kmalloc* and *kmem_cache_alloc* to its *kfree* or *kmem_cache_free*. The task
that allocated an object owns it, whoever frees it. Work in interrupts belongs to *[hardirq]* and
*[softirq]*, where the trace shows the context.

Bulk allocations, bulk frees and *kfree_rcu* have no events, unless *kblame record* added probes for
them; see *kblame-leaks*(1). A healthy trace can thus have frees that match nothing, and addresses that
are allocated twice in a row. The older object is then _retired_. For each owner, and over a whole
trace, allocated = released + retired + live.

Slabs are made of pages: do not add these bytes to those of *kblame-pages*(1).

# OPTIONS

*--hist*
	Show *slab_lifetimes*.

*--folded*
	Print *slab_stacks* as folded stacks for a flame graph: the task's name, the frames from the
	outermost, and the allocated bytes. Without stacks in the trace, the call site stands for them.

*--live*
	With *--folded*, print held bytes instead.

*--kallsyms* _FILE_
	A copy of the traced boot's _/proc/kallsyms_, made as root, or a _System.map_.

*--vmlinux* _FILE_
	The traced kernel's uncompressed image. With debugging information it also gives files and
	lines.

# SYMBOLS

Names come from the first of these that exists:

. *--kallsyms*.
. Symbols in the trace, as *kblame record* and trace-cmd store them.
. A file named _kallsyms_ in or beside the trace.
. The running kernel's, if the trace has this boot's id.
. *--vmlinux*.

Otherwise call sites are addresses. A perf.data says where the kernel was loaded, so a kallsyms of
another boot or a vmlinux is shifted for KASLR. Other traces need that boot's kallsyms, which also
places the vmlinux. A vmlinux of another release is refused.

Modules move between boots, so their names come from the traced boot's kallsyms. With a perf.data
and *--vmlinux*, a module's own file is also sought beside the vmlinux, as in a build tree or a
distribution's debug package. Without either, a site in a module reads *[ext4]+0x1f2e*.

# COLUMNS

These count for the task that acts:

*allocations* (*hits* for call sites and addresses), *requested_bytes*, *allocated_bytes*
	Allocations that succeeded. *wasted_bytes* is the difference, and *fragmentation* its share of
	the allocated bytes.

*failures*
	Allocations that returned NULL. They are in no other column.

*remote_allocations*
	Requests for a NUMA node other than that of the CPU, by the traced machine's topology. Unknown
	if a node was asked for and the trace has no topology.

*frees*, *freed_bytes*
	Frees of objects whose allocation is in the trace. Only that gives their size.

These count for the owner, and *--cpu* goes by where it allocated:

*released_bytes*, *retired_bytes*
	Its objects that anyone freed, and those that were retired.

*pingpong*
	Objects freed on another CPU than they were allocated on.

*lifetime_mean_ns*, *lifetime_max_ns*
	From allocation to free, unless events were lost in between.

*live_objects*, *live_bytes*, *peak_bytes*
	What is live at the window's end, and the most at any moment in it, also of what was allocated
	before *--begin*. Peaks do not add up: where *--by* or a cache joins several, it is unknown.

*unconfirmed_bytes*, *held_bytes*
	The part of *live_bytes* whose free the trace could not have shown, and the rest, by which rows
	are ranked. See *kblame-leaks*(1).

Without free events, all that depends on them is unknown.

# TABLES

Each of the first five has the columns above.

*slab_callers*
	By *call_site*, with its *symbol* (*name+0xoffset*), *module*, *source* (*file:line*), and
	*label*, which is the symbol or else the address.

*slab_threads*
	By *tid*, *pid* and *comm*.

*slab_caches*
	By *cache* and *object_bytes*. Frees name the cache from Linux 5.12, and the name then stands
	for every object of that call site and size. It is unknown for *kmalloc*, and where those
	frees disagree. The newest kernels name it in the allocation.

*slab_totals*
	One row. It adds counts of *retirements*; *unmatched_frees*, of addresses never seen;
	*double_frees*, of addresses last seen being freed, nearly always after a bulk allocation; and
	*null_frees*. Past 262,144 addresses, freed ones may be forgotten, and a double free then
	counts as unmatched.

*slab_addresses*
	By *address*, over all its uses. Only with *--table*.

*slab_lifetimes*
	*count* of the objects that lived *from_ns* to *below_ns*.

*slab_stacks*
	By task and *stack* (outermost first, joined by semicolons; *label* is its part from the call
	site on): *allocations*, *allocated_bytes*, *live_bytes*, *unconfirmed_bytes*, *held_bytes*.
	Only with *--table* or *--folded*.

# EXAMPLES

```
$ kblame slab --table slab_callers --table slab_threads --limit 3 tests/fixtures/perf-kmem-slab.data
Slab by call site
CALL SITE          ALLOCS  ALLOCATED   FRAG  PINGPONG      LIVE
__alloc_file+0x23     444    111 KiB   0.0%         0   111 KiB ##########
__d_alloc+0x29        444   83.2 KiB   0.0%         0  83.2 KiB ########
do_eventfd+0x34       443   27.7 KiB  25.0%         0  27.7 KiB ##
... and 17 more (--table slab_callers --limit 0)

Slab by task
TID  PID  COMM           ALLOCS  ALLOCATED  FREED     PEAK     LIVE             UNCONFIRMED
384  384  wl-slab-alloc   1,839    247 KiB  256 B  247 KiB  247 KiB ##########        256 B
385  384  wl-slab-free        3       24 B   24 B     24 B        0                       0
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-leaks*(1), *kblame-pages*(1), *kblame-kmem*(1)
