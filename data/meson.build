# systemd reads units from lib/ under /usr and /usr/local, never from a multiarch folder.
unit_folder = 'lib/systemd/system'

foreach unit : ['kblame-boot.service', 'kblame-boot-stop.service', 'kblame-watch.service']
  configure_file(
    input: unit + '.in',
    output: unit,
    configuration: {
      'bindir': get_option('prefix') / get_option('bindir'),
      'sbindir': get_option('prefix') / get_option('sbindir'),
    },
    install_dir: unit_folder,
  )
endforeach
install_data('kblame-boot-stop.timer', install_dir: unit_folder)
install_data('90-kblame.preset', install_dir: unit_folder + '-preset')
install_data('bootchartd.conf', install_dir: get_option('datadir') / 'doc/kblame')
install_symlink('bootchartd', pointing_to: 'kblame-collector', install_dir: get_option('sbindir'))
run_command('ln', '-sfn', 'kblame', meson.project_build_root() / 'pybootchartgui', check: true)
install_symlink('pybootchartgui', pointing_to: 'kblame', install_dir: get_option('bindir'))
