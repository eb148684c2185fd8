sources += files(
  'calls.c',
  'vocabulary.c',
)
