kblame-json(5)

# NAME

kblame-json - the output of kblame for scripts: JSON, JSON lines and CSV

# DESCRIPTION

Later releases add tables, columns and members, but never remove or rename one, or change its
meaning. Do not rely on the order of members, on titles, or on the words of a message. Each
command's page lists its tables and columns.

# JSON

*--format json* prints one object.

```
{"schema": 1,
 "trace": {"format": "ctf", "events": 54967, "lost_events": 0, "cpus": 4,
           "begin_ns": 1000, "end_ns": 2000, "anomalies": {"calls_without_entry": 9}},
 "warnings": [{"code": "not_recorded", "message": "..."}],
 "tables": {"cpus": {"title": "Use of each CPU",
                     "columns": [{"name": "cpu", "unit": "id", "merge": "key"},
                                 {"name": "busy_ns", "unit": "ns", "merge": "sum"}],
                     "rows": [{"cpu": 0, "busy_ns": 250}]}}}
```

*trace*
	*begin_ns* and *end_ns* are the window, on the trace's clock; *--begin* and *--end* take them as
	they are. *events* counts those read, which can be more than were used if reading stops early,
	as with *--end*. *lost_events* counts the losses that the trace reports within the window.
	*anomalies* counts what could not be paired or timed, by name. *focus_pid* is there if only a
	recorded command and its descendants are counted; see *kblame-record*(1).

*warnings*
	Among the codes are *lost_events*, *cut_trace* and *damaged_trace*, which fail *--strict* and
	also go to standard error; and *not_recorded*, *overwritten_events*, *late_events*,
	*unknown_cpu_time*, *unseen_frees*, *unseen_allocations*, *cut_list*, *deep_tree*,
	*empty_window*, *whole_window*, *empty_selection* and *idle_filter*.

*tables*
	A table that was cut has *rows_left_out*, unless it is a log. If a table's events were not
	recorded, it has no rows, or for totals one row of *null*. A column's *merge* says how rows with
	equal *key* columns combine: *sum*, *min* or *max*. Without it, as for a percentile, the cells
	alone cannot be combined. In a result of *kblame-sql*(1), *rows_left_out* can be *null*.

*windows*
	With *--interval* or *--period*, this replaces *tables*: an array of objects with *begin_ns*,
	*end_ns* and *tables*. A period's also has *period* (its path), *period_instance*, *period_tid*
	and *period_captures*. Periods come in the order of their ends, and there may be none.

Integers are exact and can exceed 2^53. What is unknown is *null*. Bytes of a name that are not
UTF-8 become U+FFFD. The units are *ns*, *bytes*, *pages*, *count*, *id*, *text*, *address* (a
lower-case *0x* string), *ratio* (1 is 100%), *number*, *series* (an array of numbers at equal steps
of time) and *object*.

Logs and windows are printed as they are found, and *trace* and *warnings* then come last. The
object is whole if the exit status is 0 or 3.

# JSON LINES AND CSV

*--format jsonl* and *--format csv* print the rows of one table, a line each. Warnings go to
standard error. With *--interval*, each row starts with *window_begin_ns* and *window_end_ns*. With
*--period*, the four members that name the period follow them.

CSV has a first line of column names. An unknown cell is empty. In text cells, control characters
and bytes that are not UTF-8 are written as \\xNN, and a *'* is put before a leading *=*, *+*, *-* or
*@*, so that no spreadsheet takes a name for a formula.

# SEE ALSO

*kblame*(1)
