sources += files(
  'backlog.c',
  'escape.c',
  'folded.c',
  'human.c',
  'json.c',
  'json_cell.c',
  'lami.c',
  'lami_format.c',
  'lines.c',
  'panels.c',
  'perf_kmem.c',
  'printer.c',
  'stream.c',
  'text.c',
  'text_table.c',
)
subdir('lttng')
