sources += files(
  'calls.c',
  'cpus.c',
  'gaps.c',
  'interrupts.c',
  'lives.c',
  'model.c',
  'origins.c',
  'pages.c',
  'slab.c',
  'states.c',
  'tasks.c',
)
