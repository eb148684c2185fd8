sources += files('page.c')
sources += custom_target(
  'page',
  # A script comes after those that it imports.
  input: [
    'page.html',
    'page.css',
    'dom.js',
    'format.js',
    'data.js',
    'view.js',
    'plot.js',
    'timeline.js',
    'latency.js',
    'flame.js',
    'table.js',
    'overview.js',
    'main.js',
  ],
  output: 'page_shell.c',
  command: [find_program('python3'), files('../../../scripts/embed-page'), '@OUTPUT@', '@INPUT@'],
)
