# Found when Meson configures, as it does again when an analysis is added.
pages = run_command('sh', '-c', 'cd "$MESON_SOURCE_ROOT/man" && ls *.scd', check: true).stdout().split()
command_pages = files(run_command('sh', '-c', 'cd "$MESON_SOURCE_ROOT/man" && ls kblame-*.1.scd', check: true).stdout().split())

scdoc = find_program('scdoc', required: get_option('man'))
if scdoc.found()
  foreach source : pages
    page = source.replace('.scd', '')
    lists_commands = page == 'kblame.1'
    custom_target(
      page,
      input: source,
      output: page,
      command: lists_commands ? [find_program('with-commands'), scdoc, '@INPUT@', command_pages] : scdoc,
      feed: not lists_commands,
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
