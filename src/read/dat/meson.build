sources += files(
  'classes.c',
  'file.c',
  'instances.c',
  'load.c',
  'options.c',
  'pages.c',
  'recover.c',
  'stream.c',
  'trace.c',
  'unpack.c',
  'version6.c',
  'version7.c',
)
