sources += files(
  'commands.c',
  'options.c',
  'run.c',
  'window.c',
)
