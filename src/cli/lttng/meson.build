sources += files(
  'commands.c',
  'options.c',
  'record.c',
  'periods.c',
  'run.c',
  'track.c',
  'window.c',
)
