sources += files(
  'escape.c',
  'human.c',
  'json.c',
  'json_cell.c',
  'lines.c',
  'panels.c',
  'printer.c',
  'stream.c',
  'text.c',
  'text_table.c',
)
