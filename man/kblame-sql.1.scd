kblame-sql(1)

# NAME

kblame-sql - ask a trace a question in SQL

# SYNOPSIS

*kblame sql* [_OPTIONS_] _QUERY_ _TRACE_

# DESCRIPTION

It runs one SQLite *SELECT* over the tables of *kblame-sqlite*(5), and builds only those that the
query names. Windows and filters apply first. A faulty query is refused before the trace is read.

The result is the table *result*, with exact numbers, in any *--format*. It is whole, and held in
memory, unless *--limit* is given. Then the query stops soon after the last row shown: the rest are
counted if that takes SQLite under ten million steps, and otherwise *rows_left_out* is *null*. To ask many questions of one trace, export it once with
*kblame-export*(1).

*--kallsyms*, *--vmlinux* and *--page-size* are as in *kblame-pages*(1).

# EXAMPLES

```
$ kblame sql 'SELECT comm, count(*) AS n, max(duration_ns) FROM slices GROUP BY 1 ORDER BY 2 DESC LIMIT 3' examples/lttng-demo
Result
comm           n  max(duration_ns)
jbd2/vdb1-8  157         5,545,086
wl-tcp4-srv  145         5,978,760
rcu_preempt  137         8,273,322
```

# SEE ALSO

*kblame*(1) for the common options, *kblame-sqlite*(5)
