sources += files(
  'decoder.c',
  'features.c',
  'file.c',
  'records.c',
  'trace.c',
)
