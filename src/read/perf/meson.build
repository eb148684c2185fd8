sources += files(
  'classes.c',
  'decoder.c',
  'features.c',
  'file.c',
  'input.c',
  'order.c',
  'prologue.c',
  'records.c',
  'trace.c',
)
