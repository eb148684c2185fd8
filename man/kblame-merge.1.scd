kblame-merge(1)

# NAME

kblame-merge - add up the results of many hosts or runs, and name the outlying hosts

# SYNOPSIS

*kblame merge* [*--save* _FILE_] [_OPTIONS_] _RESULT_...

# DESCRIPTION

Adds up saved results, from *kblame summary --save* or *kblame boot --save*. It takes traces and boot
archives too. Given one result, it shows it. The output is the same, byte for byte, in any order of
the inputs. Only the sum and one input are in memory at a time.

Histograms are merged, so a percentile is that of all samples together. A share is of the runs'
lengths added up. Peaks do not add up, and become unknown. A table that only some runs recorded covers
those, with a warning; a column that only some recorded is unknown. Bytes of I/O calls are the
sum of what is known, beside *unsized_calls* and *unknown_bytes*.

The windows of one trace add up to the whole, lost events included, with these exceptions. Live
memory and *events* are those of each run. A window's result knows nothing of what follows its end:
a task that sleeps through it, and that the trace does not list, has no *life_ns* in it, and a run or wait that is open at
its end counts even if its closing switch turns out to be missing.

Runs with the same host name are one host. A result without a name takes its path for one.

## Outliers

Each host is compared with the median host on the measures below; what adds up is taken per second.
It is an outlier if it differs by a factor of 1.5, by 5.2 median absolute deviations, and by at least:

- 10 points of *busy_share*, or 2 of *interrupt_share*
- 200 us of *wakeup_wait_p99_ns*, 1 ms of *disk_service_p99_ns*, or 1 s of *boot_ns*
- 1 MiB/s of *disk_bytes*, *network_bytes* or *live_page_bytes*, or 64 KiB/s of *live_slab_bytes*
- 1,000 *syscalls* or 100 *syscall_errors* a second

If any host has unconfirmed memory, *held_slab_bytes* and *held_page_bytes* stand for the live amounts.

Of an even number of values the median is the lower middle one. So of two hosts, the one that has more
is named.

# OPTIONS

*--save* _FILE_
	Write the sum as a saved result. It keeps each host's figures, so sums can be merged in turn with
	the same outcome.

# TABLES

*outliers*
	*host*, *measure*, *value* and *median* in *unit*, their *factor*, the number of *hosts* that have
	the measure, and *score*, the difference over the least that would count.

*hosts*
	*host*, *kernel*, *format*, *scope* (*system*, *command* or *selection*), *runs*, *duration_ns*,
	*cpus*, *events*, *lost_events*, and the measures above.

*host_warnings*
	*host*, *code*, *message* and *is_damage*, which makes *--strict* fail.

The tables of *kblame-result*(5) follow. Text shows the first of each analysis, and *--wide* or JSON all.

# EXAMPLES

With two parts of one trace for hosts:

```
$ kblame summary --host early --end +1s --save early.kblame examples/lttng-demo >/dev/null
$ kblame summary --host late --begin +1s --save late.kblame examples/lttng-demo >/dev/null
$ kblame merge --table outliers --table cpu_threads --limit 3 early.kblame late.kblame
Outlying hosts
HOST  MEASURE                 VALUE    MEDIAN  FACTOR  OF HOSTS
late  disk_bytes/s         9.28 MiB  1.18 MiB    7.90         2
late  interrupt_share          5.5%      1.6%    3.43         2
late  disk_service_p99_ns   2.44 ms   1.09 ms    2.24         2

CPU time by task
COMM       CPU TIME              %CPU  SWITCHES  MIGRATIONS  TASKS
wl-pages     521 ms ##########  21.7%         3           1      1
workload     225 ms ####         9.4%       130           3      2
wl-direct    215 ms ####         9.0%        23           0      1
... and 39 more (--table cpu_threads --limit 0)
```

*examples/fleet.sh* in the source collects results over SSH with GNU parallel.

# SEE ALSO

*kblame*(1) for the common options, *kblame-diff*(1), *kblame-result*(5), *parallel*(1)
