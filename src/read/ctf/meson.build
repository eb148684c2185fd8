sources += files(
  'compiler.c',
  'describe.c',
  'layout.c',
  'metadata.c',
  'packet.c',
  'program.c',
  'stream.c',
  'trace.c',
  'tsdl_blocks.c',
  'tsdl_tokens.c',
  'tsdl_types.c',
)
