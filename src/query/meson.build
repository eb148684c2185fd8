sources += files(
  'arrange.c',
)
