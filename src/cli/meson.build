sources += files(
  'arguments.c',
  'commands.c',
  'help.c',
  'report.c',
  'report_options.c',
  'report_plan.c',
  'terminal.c',
  'values.c',
)
