sources += files(
  'derived.c',
  'steps.c',
  'timelines.c',
)
