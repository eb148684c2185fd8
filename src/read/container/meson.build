sources += files(
  'packing.c',
  'scratch.c',
  'search.c',
  'translated.c',
)

libarchive = dependency('libarchive', version: '>= 3.4', required: get_option('libarchive'))
dependencies += libarchive
config.set10('HAVE_LIBARCHIVE', libarchive.found())
if libarchive.found()
  sources += files('unpack.c')
endif
