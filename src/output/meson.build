sources += files(
  'backlog.c',
  'escape.c',
  'human.c',
  'json.c',
  'json_cell.c',
  'lami.c',
  'lami_format.c',
  'lines.c',
  'panels.c',
  'printer.c',
  'stream.c',
  'text.c',
  'text_table.c',
)
subdir('lttng')
