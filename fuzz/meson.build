# CC=clang meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false
# ninja -C build-fuzz && mkdir found && build-fuzz/fuzz/NAME found fuzz/seeds/NAME
targets = [
  'boot_archive',
  'period_language',
  'rules',
  'saved_result',
]

foreach target : targets
  if get_option('fuzz')
    executable(target, target + '.c', dependencies: core_dependency, link_args: '-fsanitize=fuzzer')
  else
    # Compiled all the same, so that it keeps up with what it calls.
    static_library(target, target + '.c', dependencies: core_dependency)
  endif
endforeach
