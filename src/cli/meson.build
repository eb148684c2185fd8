sources += files(
  'arguments.c',
  'boot.c',
  'commands.c',
  'help.c',
  'kmem.c',
  'lami.c',
  'memory_commands.c',
  'pybootchartgui.c',
  'record.c',
  'report.c',
  'report_options.c',
  'report_plan.c',
  'sample.c',
  'terminal.c',
  'values.c',
)
subdir('lttng')
