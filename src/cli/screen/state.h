/*
 * What the files of the screen share.
 *
 * To pause the running system is to write its past into a file in memory, and to look at that as at
 * any trace. The feed goes on meanwhile.
 */
#pragma once

#include "cli/driver/errand.h"
#include "cli/screen/listing.h"
#include "cli/screen/reel.h"
#include "cli/screen/screen.h"

enum screen_mode {
	MODE_TABLE,
	MODE_SEARCH, /* its text is being typed */
	MODE_PAGE,   /* the help, or the answer of `why` */
};

struct top_screen {
	struct request *request;
	const char *path; /* NULL on the running system */

	struct live_feed feed;
	struct report latest;
	uint64_t latest_lost_events;

	struct reel reel;
	int past_fd;		/* the reel's file, while paused */
	size_t frame;		/* of the reel */
	uint64_t next_frame_ns; /* while a trace plays; else 0 */

	struct listing listing;
	enum screen_mode mode;
	text_list page; /* its first line is the title */
	size_t page_top;
	struct errand why;
	bool resumes_after_page;
	struct buffer message; /* until the next key */
	bool is_done;
};

static inline bool screen_is_live(const struct top_screen *screen)
{
	return !screen->reel.source;
}

void screen_draw(struct top_screen *screen);
/* How many rows or lines of text there is room for. */
long screen_page_lines(const struct top_screen *screen);

struct error *screen_take_key(struct top_screen *screen, int key);

/* What keys do. */
struct error *screen_pause(struct top_screen *screen);
struct error *screen_resume(struct top_screen *screen);
struct error *screen_show_frame(struct top_screen *screen, size_t frame);
struct error *screen_regroup(struct top_screen *screen);
struct error *screen_ask_why(struct top_screen *screen);
struct error *screen_save(struct top_screen *screen);
void screen_open_page(struct top_screen *screen, const char *text);
