sources += files(
  'classes.c',
  'counters.c',
  'decoder.c',
  'features.c',
  'file.c',
  'followed.c',
  'input.c',
  'order.c',
  'preface.c',
  'prologue.c',
  'records.c',
  'trace.c',
)
