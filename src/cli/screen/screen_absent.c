#include "cli/screen/screen.h"

struct error *screen_run(struct report_settings *settings, const struct feed_settings *feed,
			 const char *path)
{
	return error_new("this kblame was built without ncurses (the Meson feature 'ncurses'); "
			 "--format text prints a report for each interval");
}
