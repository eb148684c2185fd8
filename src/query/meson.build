sources += files(
  'arrange.c',
  'check.c',
  'diff.c',
  'findings.c',
  'merge.c',
  'outliers.c',
  'portable.c',
  'result.c',
  'rule.c',
  'saved_read.c',
  'saved_write.c',
)
