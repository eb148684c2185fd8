/* What each key does. */
#include <curses.h>

#include "cli/screen/state.h"

#define ESCAPE 27
#define DELETE 127
#define CONTROL(letter) ((letter) % 32)
#define FAR 1000000
#define LONGEST_SEARCH_BYTES 200

static const char help[] =
	"kblame top: who loses time, to what, and to whom\n"
	"\n"
	"Up Down PgUp PgDn   choose a row; the line below the table has its culprits\n"
	"Enter               why: the last seconds of its thread that lost most\n"
	"g                   group by process, cgroup, name or thread\n"
	"s S                 sort by the next or the previous column\n"
	"/                   search names, cgroups and culprits; Esc clears it\n"
	"Space               pause and go on; in a trace, play\n"
	"Left Right Home End step through the intervals\n"
	"w                   save the recent past as a recording, in this folder\n"
	"? h                 this help\n"
	"q                   back, or quit\n"
	"\n"
	"Times are those of one interval, added up over threads.\n"
	"CPU WAIT   runnable, while another task had its CPU\n"
	"DISK       asleep until a disk request ended\n"
	"THROTTLED  held back by a limit, such as cpu.max, io.max or memory.high\n"
	"BLOCKED    in any other sleep that nothing could interrupt\n"
	"LOCKS      the part of that for the kernel's locks, where stacks tell\n"
	"UNKNOWN    runnable beside an idle CPU, for no known reason\n"
	"RECLAIM    finding memory; STOLEN, by a hypervisor. These overlap the rest";

static long lines_for(const struct top_screen *screen, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -screen_page_lines(screen);
	case KEY_NPAGE:
		return screen_page_lines(screen);
	default:
		return 0;
	}
}

static bool is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

static struct error *take_in_page(struct top_screen *screen, int key)
{
	long last = MAX((long)screen->page.count - 1 - screen_page_lines(screen), 0);
	long step = key == KEY_HOME  ? -FAR
		    : key == KEY_END ? FAR
		    : key == ' '     ? screen_page_lines(screen)
				     : lines_for(screen, key);

	screen->page_top = (size_t)MIN(MAX((long)screen->page_top + step, 0), last);
	if (key == 'w')
		return screen_save(screen);
	if (key != 'q' && key != ESCAPE && key != KEY_LEFT && key != '?' && key != 'h' &&
	    !is_enter(key))
		return NULL;
	errand_deinit(&screen->why);
	screen->mode = MODE_TABLE;

	bool resumes = screen->resumes_after_page;
	screen->resumes_after_page = false;
	return resumes ? screen_resume(screen) : NULL;
}

static void take_in_search(struct top_screen *screen, int key)
{
	struct buffer *search = &screen->listing.search;

	if (key == ESCAPE || key == CONTROL('u'))
		search->size = 0;
	if (key == ESCAPE || is_enter(key))
		screen->mode = MODE_TABLE;
	if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (search->size && (search->data[--search->size] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UINT8_MAX && search->size < LONGEST_SEARCH_BYTES) {
		buffer_add_char(search, (char)key);
	}
	screen->listing.selected_key.size = 0;
	listing_arrange(&screen->listing, screen->listing.report);
}

static struct error *step(struct top_screen *screen, int key)
{
	if (screen_is_live(screen) && (key == KEY_RIGHT || key == KEY_END))
		return NULL;
	TRY(screen_pause(screen));
	if (screen_is_live(screen))
		return NULL;
	return screen_show_frame(screen, key == KEY_HOME    ? 0
					 : key == KEY_END   ? SIZE_MAX
					 : key == KEY_RIGHT ? screen->frame + 1
							    : MAX(screen->frame, 1) - 1);
}

static struct error *take_in_table(struct top_screen *screen, int key)
{
	struct listing *listing = &screen->listing;

	if (lines_for(screen, key))
		listing_move(listing, lines_for(screen, key));
	if (is_enter(key))
		return screen_ask_why(screen);
	switch (key) {
	case KEY_LEFT:
	case KEY_RIGHT:
	case KEY_HOME:
	case KEY_END:
		return step(screen, key);
	case ' ':
	case 'p':
		return (screen_is_live(screen) || screen->next_frame_ns ? screen_pause
									: screen_resume)(screen);
	case 'g':
		return screen_regroup(screen);
	case 'w':
		return screen_save(screen);
	case 's':
	case 'S':
	case '>':
	case '<':
		listing_next_order(listing, key == 's' || key == '>' ? 1 : -1);
		break;
	case '/':
		screen->mode = MODE_SEARCH;
		/* fall through */
	case ESCAPE:
		listing->search.size = 0;
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		screen_open_page(screen, help);
		return NULL;
	case 'q':
		screen->is_done = true;
		return NULL;
	default:
		return NULL;
	}
	listing_arrange(listing, listing->report);
	return NULL;
}

struct error *screen_take_key(struct top_screen *screen, int key)
{
	if (key == CONTROL('l'))
		clearok(curscr, true);
	if (key == KEY_RESIZE || key == CONTROL('l'))
		return NULL;
	screen->message.size = 0;
	if (screen->mode == MODE_PAGE)
		return take_in_page(screen, key);
	if (screen->mode == MODE_TABLE)
		return take_in_table(screen, key);
	take_in_search(screen, key);
	return NULL;
}
