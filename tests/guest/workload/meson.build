# The guest tests link it statically themselves; this tells editors and clang-tidy its flags.
executable(
  'workload',
  files('files.c', 'leaks.c', 'main.c', 'memory.c', 'net.c', 'sched.c', 'tasks.c'),
  c_args: ['-Wno-conversion', '-Wno-shadow'],
  dependencies: dependency('threads'),
  build_by_default: false,
)
