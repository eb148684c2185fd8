kblame-events(1)

# NAME

kblame-events - the events of a trace, with their fields

# SYNOPSIS

*kblame events* [*--name* _LIST_] [_OPTIONS_] _TRACE_

# DESCRIPTION

It prints any event, from the kernel or from user space, in time order and with its fields as the
trace has them. Text gives times in seconds on the trace's clock, and with *--wide* the context
fields too. All events are printed unless *--limit* is given.

# OPTIONS

*--name* _LIST_
	Only events whose name matches one of these globs. Names have no subsystem: *sched_switch*.

# TABLES

*events*
	*time_ns*, *cpu*; *tid*, *pid* and *comm* of the task that was running, from the event or else
	from the context switches; *name*; and the objects *context* and *fields*.

	A field's name loses LTTng's leading underscore. Pointers and integers that the trace declares
	as hexadecimal are *0x* strings. An enumeration is its number. A variant is an object with one
	member.

# EXAMPLES

```
$ kblame events --name 'irq_handler_*' --limit 2 examples/lttng-demo
                TIME  CPU      TID  COMM             EVENT                     FIELDS
1798193844.912641767    3      360  lttng-consumerd  irq_handler_entry         irq=35 name="virtio0-requests"
1798193844.912851420    3      360  lttng-consumerd  irq_handler_exit          irq=35 ret=1
```

```
$ kblame events --name irq_handler_entry --limit 1 --format jsonl examples/lttng-demo
{"time_ns": 1798193844912641767, "cpu": 3, "tid": 360, "pid": 353, "comm": "lttng-consumerd", "name": "irq_handler_entry", "context": {}, "fields": {"irq": 35, "name": "virtio0-requests"}}
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-json*(5)
