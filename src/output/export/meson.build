sources += files(
  'perfetto.c',
  'perfetto_packets.c',
  'protobuf.c',
)

sqlite = dependency('sqlite3', version: '>= 3.25', required: get_option('sqlite'))
if sqlite.found()
  dependencies += sqlite
  sources += files('sqlite.c', 'sqlite_query.c')
else
  sources += files('sqlite_absent.c')
endif
