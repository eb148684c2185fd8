sources += files(
  'arguments.c',
  'calls.c',
  'details.c',
  'vocabulary.c',
)
