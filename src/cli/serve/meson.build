# http.c loads the library when it is needed, so only the headers are used here.
microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71', required: get_option('microhttpd'))
if microhttpd.found()
  dependencies += microhttpd.partial_dependency(compile_args: true, includes: true)
  sources += files('guard.c', 'http.c')
else
  sources += files('http_absent.c')
endif
sources += files('tables.c')
