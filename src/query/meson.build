sources += files(
  'arrange.c',
  'findings.c',
)
