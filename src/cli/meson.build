sources += files(
  'arguments.c',
  'commands.c',
  'help.c',
  'kmem.c',
  'lami.c',
  'memory_commands.c',
  'record.c',
  'report.c',
  'report_options.c',
  'report_plan.c',
  'sample.c',
  'terminal.c',
  'values.c',
)
subdir('lttng')
