sources += files(
  'commands.c',
  'options.c',
  'record.c',
  'run.c',
  'track.c',
  'window.c',
)
