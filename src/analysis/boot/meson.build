sources += files(
  'boot.c',
  'chart.c',
  'landmarks.c',
  'rows.c',
  'tables.c',
)
