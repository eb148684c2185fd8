sources += files(
  'chain.c',
  'subject.c',
  'why.c',
  'words.c',
)
