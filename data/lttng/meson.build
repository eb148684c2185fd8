# The names that src/dropin/lttng/commands.c answers to. The links are also made in the build folder.
lttng_names = ['lttng-analyses-record', 'lttng-track-process']
foreach analysis : [
  'cputop',
  'iolatencyfreq',
  'iolatencystats',
  'iolatencytop',
  'iolog',
  'iousagetop',
  'irqfreq',
  'irqlog',
  'irqstats',
  'memtop',
  'periodfreq',
  'periodlog',
  'periodstats',
  'periodtop',
  'schedfreq',
  'schedlog',
  'schedstats',
  'schedtop',
  'syscallstats',
]
  lttng_names += ['lttng-' + analysis, 'lttng-' + analysis + '-mi']
endforeach

foreach name : lttng_names
  run_command('ln', '-sfn', 'kblame', meson.project_build_root() / name, check: true)
  if get_option('lttng_commands')
    install_symlink(name, pointing_to: 'kblame', install_dir: get_option('bindir'))
  endif
endforeach
