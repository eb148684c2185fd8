ncurses = dependency('ncursesw', required: get_option('ncurses'))
if ncurses.found()
  # Its flags would only repeat our own choice of C library features.
  dependencies += ncurses.partial_dependency(link_args: true, links: true)
  sources += files('console.c', 'draw.c', 'keys.c', 'listing.c', 'reel.c', 'session.c')
else
  sources += files('screen_absent.c')
endif
