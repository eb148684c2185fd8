unit_tests = [
  'escape',
  'histogram',
  'map',
]

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach name : unit_tests
    test(name, executable(name + '_test', name + '_test.c', dependencies: [core_dependency, cmocka]))
  endforeach
endif
