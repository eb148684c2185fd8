# The tests compile it themselves. This gives clang-tidy its flags.
executable('family', 'family.c', dependencies: dependency('threads'), build_by_default: false)
