sources += files(
  'chain.c',
  'period_spans.c',
  'subject.c',
  'why.c',
  'words.c',
)
