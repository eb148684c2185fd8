sources += files(
  'calls.c',
  'cpus.c',
  'gaps.c',
  'interrupts.c',
  'lives.c',
  'model.c',
  'states.c',
  'tasks.c',
)
