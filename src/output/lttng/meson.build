sources += files(
  'charts.c',
  'cpu.c',
  'family.c',
  'irq.c',
  'memory.c',
  'rows.c',
  'sched.c',
  'syscalls.c',
  'words.c',
)
