sources += files(
  'file_window.c',
  'foreign.c',
  'packing.c',
  'recode.c',
  'scratch.c',
  'search.c',
)

# unpack.c loads the library when it is needed, so only the headers are used here.
libarchive = dependency('libarchive', version: '>= 3.4', required: get_option('libarchive'))
dependencies += libarchive.partial_dependency(compile_args: true, includes: true)
config.set10('HAVE_LIBARCHIVE', libarchive.found())
if libarchive.found()
  sources += files('unpack.c')
endif
