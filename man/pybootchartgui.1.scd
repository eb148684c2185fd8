pybootchartgui(1)

# NAME

pybootchartgui - draw a boot chart, with the options of bootchart2's renderer

# SYNOPSIS

*pybootchartgui* [_OPTIONS_] [_ARCHIVE_ | _DIRECTORY_ | _LOG_...]

# DESCRIPTION

This is *kblame*(1) under another name, for scripts that call bootchart2's renderer. It draws the
chart of *kblame-boot*(1), and reads the same inputs, or the single logs of one archive. The default
input is _/var/log/bootchart.tgz_.

# OPTIONS

*-f*, *--format* *png*|*svg*|*pdf*
	The default is as the output's name ends, or else PNG.

*-o*, *--output* _PATH_
	A file, or a directory in which the chart is named after the input. The default is
	_bootchart.FORMAT_.

*-t*, *--boot-time*
	Print the boot time as _MM:SS.ss_, and draw nothing. It is the idle point with *--crop-after*,
	and otherwise the end of the recording.

*-n*, *--no-prune*, *--show-pid*, *--show-all*, *--crop-after* _LIST_, *--annotate* _LIST_
	As in *kblame-boot*(1).

*--annotate-file* _FILE_
	Write the idle point, and then the time of each *--annotate*, in milliseconds, one a line. A
	line is empty if there is no such time.

*-q*, *--quiet*; *--very-quiet*; *--verbose*
	Print only warnings and errors; only errors; also the numbers of processes and rows.

*--profile*
	Has no effect.

*-i*, *--interactive*
	Is refused: there is no window. Open an SVG in a browser, or narrow the chart with *kblame boot*
	*--begin* and *--end*.

# EXIT STATUS

0 on success, 1 if the output cannot be written, 2 for wrong usage or an input that cannot be read.

# DIFFERENCES FROM BOOTCHART2

- Every disk counts, NVMe too, and a disk's use is not divided by the number of CPUs. So the idle
  point can be later.
- With an unknown name, *--crop-after* warns and crops nothing.
- Each *--annotate* gives exactly one mark.
- Names with spaces or parentheses are read whole.
- In a recording of a running system, what was used before it is left out.
- Pruned processes are pooled in shared rows, and no parent is guessed from ranges of PIDs.

# EXAMPLES

```
$ pybootchartgui -f svg -o boot.svg tests/fixtures/boot-systemd.tgz
bootchart written to 'boot.svg'
$ pybootchartgui -t --crop-after agetty tests/fixtures/boot-systemd.tgz
00:24.15
```

# SEE ALSO

*kblame-boot*(1), *kblame-collector*(8)
