sources += files(
  'calls.c',
  'details.c',
  'vocabulary.c',
)
