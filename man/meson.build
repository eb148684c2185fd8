pages = [
  'kblame-collector.8',
  'kblame-init.8',
  'kblame-record.1',
  'kblame-sample.1',
  'kblame.1',
  'kblame-boot.1',
  'lttng-analyses.1',
  'pybootchartgui.1',
  'kblame-check.1',
  'kblame-cpu.1',
  'kblame-diff.1',
  'kblame-events.1',
  'kblame-export.1',
  'kblame-sql.1',
  'kblame-sqlite.5',
  'kblame-info.1',
  'kblame-io.1',
  'kblame-irq.1',
  'kblame-json.5',
  'kblame-kmem.1',
  'kblame-leaks.1',
  'kblame-pages.1',
  'kblame-periods.1',
  'kblame-pressure.1',
  'kblame-slab.1',
  'kblame-merge.1',
  'kblame-result.5',
  'kblame-report.1',
  'kblame-sched.1',
  'kblame-summary.1',
  'kblame-syscalls.1',
  'kblame-why.1',
]

scdoc = find_program('scdoc', required: get_option('man'))
if scdoc.found()
  foreach page : pages
    custom_target(
      page,
      input: page + '.scd',
      output: page,
      command: scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
    )
  endforeach
  install_symlink(
    'bootchartd.8',
    pointing_to: 'kblame-collector.8',
    install_dir: get_option('mandir') / 'man8',
  )
endif

if scdoc.found() and get_option('lttng_commands')
  foreach name : lttng_names
    install_symlink(
      name + '.1',
      pointing_to: 'lttng-analyses.1',
      install_dir: get_option('mandir') / 'man1',
    )
  endforeach
endif
