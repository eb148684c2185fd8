other_programs = ['pybootchartgui'] + (get_option('lttng_commands') ? lttng_names : [])
programs = {'programs': ' '.join(['kblame'] + other_programs)}
bash_folder = get_option('datadir') / 'bash-completion/completions'
zsh_folder = get_option('zsh_completion_dir')

configure_file(
  input: 'kblame.bash.in',
  output: 'kblame',
  configuration: programs,
  install_dir: bash_folder,
)
# bash-completion looks for a file with the program's name.
foreach name : other_programs
  install_symlink(name, pointing_to: 'kblame', install_dir: bash_folder)
endforeach

configure_file(
  input: 'kblame.zsh.in',
  output: '_kblame',
  configuration: programs,
  install_dir: zsh_folder != '' ? zsh_folder : get_option('datadir') / 'zsh/site-functions',
)
