sources += files(
  'classes.c',
  'columns.c',
  'decoder.c',
  'header.c',
  'known_patterns.c',
  'lines.c',
  'pairs.c',
  'pattern.c',
  'symbols.c',
  'trace.c',
  'words.c',
)
