sources += files(
  'decoder.c',
  'flag_names.c',
  'formats.c',
  'ticks.c',
)
