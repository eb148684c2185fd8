sources += files(
  'ancestry.c',
  'archive.c',
  'dmesg.c',
  'journal.c',
  'log.c',
  'sampled.c',
  'system.c',
)
