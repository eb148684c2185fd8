kblame-report(1)

# NAME

kblame-report - write one HTML page about a trace or a boot archive

# SYNOPSIS

*kblame report* *-o* _FILE_ [_OPTIONS_] _TRACE_|_ARCHIVE_

# DESCRIPTION

The page holds its own data, script and styles. It works offline, and its security policy forbids
network requests. It appears whole or not at all. It names the trace's tasks, files and socket
addresses, so check who may see those before sending it.

A section for which the trace has no events is left out.

*Findings*
	Those of *kblame-summary*(1), with its panels, and any warnings.

*Timelines*
	CPU time and run-queue wait by process, held slab and pages by owner, and the traffic of disks
	and network interfaces. The seven largest lines in view get colours. Hatching marks lost events.
	A boot archive has CPU time, waits for a CPU and for I/O, disks and the machine's memory.

*Latencies*
	A heat map over time and a histogram of waits for a CPU, I/O calls, block requests, stalls for
	memory, interrupts and system calls. Each row is a power of two.

*Live memory*
	Flame graphs of what is still allocated at the end, by owner and call stack. Without stacks,
	slab goes by call site. See *kblame-leaks*(1).

*Processes*
	The chart of *kblame-boot*(1).

*Critical path*
	That of the task in focus, as in *kblame-why*(1): the task that the filters name, or the
	recorded command, or the last process of a boot. Failing those, it is the task whose time
	runnable or blocked most exceeds its time running. With *--end* or a task filter, this takes
	a pass of its own. The command beside it gives the same path, also after a zoom.

*Tables*
	The other commands' tables. A heading sorts, and the search covers names and ids in all of them.
	Hovering over a cell gives its exact value. A task goes by its last name in the window
	everywhere, also in the lists of the longest latencies.

# ZOOMING

Drag over a timeline or a heat map to zoom all of them, with their legends and histograms. A bar
then gives the commands for that window. A double click shows everything again. The other sections
stay those of the whole report. The critical path zooms on its own.

A timeline has at most 4096 steps, and a heat map 1024. For finer ones, run the *kblame report*
command in the bar. Memory is read at the end of each step, so a briefer peak does not show; the
tables have exact peaks. A timeline names at most 300 processes, and counts the rest among
"others".

With a plot in focus:

*Left*, *Right*, *PageUp*, *PageDown*, *Home*, *End*
	Move a cursor, and show its values. With *Shift*, choose a window.

*Enter*, *Esc*
	Zoom to that window, and show everything.

*+*, *-*, *[*, *]*
	Zoom in and out, and pan.

In a flame graph, the arrows move, *Enter* zooms to a frame, and *Esc* returns.

# OPTIONS

*-o*, *--output* _FILE_
	The page to write.

*--limit* _N_
	Rows per table; 0 is all. The default is 1000, and 100 for the *\_top* lists. Totals are always whole, and a table says how
	many rows it lacks.

*--kallsyms* _FILE_, *--vmlinux* _FILE_, *--page-size* _SIZE_
	As in *kblame-pages*(1).

Windows, filters, *--by*, *--jobs*, *--strict* and *--arch* are as in *kblame*(1). *--by* groups the
tables; timelines always go by process. With *--cpu* there is no process chart or critical path, as
both cross CPUs. There is no *--interval*. *--tid*, *--cpu*, *--by* and symbols do not apply to a
boot archive.

The data inside the page is not an interface. Scripts should use *--format json* or
*kblame-export*(1).

# EXAMPLES

```
kblame report -o report.html perf.data
kblame report -o db.html --comm postgres --begin +2s --end +3s trace/
kblame report -o boot.html /var/log/bootchart.tgz
```

# SEE ALSO

*kblame*(1), *kblame-summary*(1), *kblame-export*(1)
