/* What options of `perf script` and `trace-cmd report` add to the events, and means nothing here.
 */
#pragma once

#include "read/text/columns.h"

/*
 * Takes off what follows an event's own text, such as perf's ip and sym fields, and tells whether
 * there was any. An event can end the same way, so ask only in a file where most lines do.
 */
bool extras_cut_trailer(struct columns *columns, enum text_family family);

/* perf's srcline field, which follows an event or a frame of its stack. */
bool extras_is_source_line(struct slice line);

/* For a line that is not an event. */
bool extras_is_line(struct slice line, enum text_family family);
