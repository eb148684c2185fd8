sources += files(
  'allocations.c',
  'scheduling.c',
  'work.c',
)
