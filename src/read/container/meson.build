sources += files(
  'packing.c',
  'scratch.c',
  'search.c',
  'translated.c',
)

libarchive = dependency('libarchive', version: '>= 3.4', required: get_option('libarchive'))
dependencies += libarchive
sources += files(libarchive.found() ? 'unpack.c' : 'unpack_absent.c')
