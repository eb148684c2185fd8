# CC=clang meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false
# ninja -C build-fuzz && mkdir found && build-fuzz/fuzz/NAME found fuzz/seeds/NAME
targets = [
  'boot_archive',
  'period_language',
  'rules',
  'saved_result',
]

# One source serves these, and goes by the name of the program.
trace_harness = static_library('trace', 'trace.c', 'mutate.c', dependencies: core_dependency)
trace_targets = ['ctf2_metadata', 'ctf_streams', 'perf_data', 'text', 'trace_dat', 'tsdl']
foreach target : get_option('fuzz') ? trace_targets : []
  executable(
    target,
    link_whole: trace_harness,
    dependencies: core_dependency,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
