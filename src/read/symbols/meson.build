sources += files(
  'list.c',
  'symbols.c',
)

libdw = dependency('libdw', required: get_option('libdw'))
dependencies += [libdw, dependency('libelf', required: get_option('libdw'))]
sources += files(libdw.found() ? 'image.c' : 'image_absent.c')
