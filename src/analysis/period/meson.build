sources += files(
  'datum.c',
  'definition.c',
  'fields.c',
  'groups.c',
  'instance.c',
  'matcher.c',
  'parser.c',
  'periods.c',
  'pool.c',
  'request.c',
  'search.c',
  'windows.c',
)
