sources += files(
  'binding.c',
  'foreign.c',
  'pass.c',
  'probe.c',
  'pump.c',
  'reader.c',
  'source.c',
  'task_state.c',
  'trace_info.c',
  'vocabulary.c',
  'window.c',
)
subdir('container')
subdir('ctf')
subdir('perf')
subdir('syscall')
subdir('tracepoint')
