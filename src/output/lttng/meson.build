sources += files(
  'charts.c',
  'cpu.c',
  'family.c',
  'io.c',
  'io_usage.c',
  'irq.c',
  'memory.c',
  'rows.c',
  'sched.c',
  'syscalls.c',
  'track.c',
  'words.c',
)
