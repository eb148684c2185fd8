/* The screen's layout: a status line, the answer, the table, the chosen row's culprits, and keys.
 */
#include <curses.h>

#include "base/text.h"
#include "cli/screen/console.h"
#include "cli/screen/state.h"
#include "output/escape.h"
#include "record/system.h"

#define LINES_ABOVE 3
#define LINES_BELOW 2
#define TIME_WIDTH 7
#define LEAST_NAME_WIDTH 15
#define MOST_NAME_WIDTH 32
#define LEAST_CULPRIT_WIDTH 22
#define CULPRITS_IN_DETAIL 3
/* Losing this share of an interval is alarming, and under 1% is not worth a look. */
#define ALARM_PERCENT 10

long screen_page_lines(const struct top_screen *screen)
{
	return MAX(LINES - (screen->mode == MODE_PAGE ? 2 : LINES_ABOVE + LINES_BELOW), 1);
}

static void put_words(int line, enum ink ink, struct buffer *words)
{
	CLEANUP(buffer_deinit) struct buffer printable = { 0 };

	add_printable(&printable, buffer_text(words));
	console_put(line, 0, ink, buffer_text(&printable));
	words->size = 0;
}

static const struct outcome *outcome_of(const struct top_screen *screen)
{
	return screen_is_live(screen) ? &screen->feed.outcome : &screen->reel.outcome;
}

static void add_moment(struct buffer *words, const struct top_screen *screen)
{
	const struct report *report = screen->listing.report;
	const struct outcome *outcome = outcome_of(screen);
	uint64_t since_ns = clock_now_ns(CLOCK_MONOTONIC) - report->end_ns;
	time_t moment = (time_t)((clock_now_ns(CLOCK_REALTIME) - since_ns) / NS_PER_SECOND);
	char text[16];
	struct tm fields;

	add_duration(words, report->end_ns - report->begin_ns);
	if (screen->path) {
		buffer_format(words, " from +%.3fs",
			      (double)(report->begin_ns - outcome->trace_begin_ns) /
				      (double)NS_PER_SECOND);
	} else {
		strftime(text, sizeof(text), "%T", localtime_r(&moment, &fields));
		buffer_format(words, " to %s", text);
	}
	if (!screen_is_live(screen))
		buffer_format(words, " (%zu of %zu)", screen->frame + 1, screen->reel.count);
}

static const char *order_in_words(const struct listing *listing)
{
	if (!listing->order)
		return "CPU + lost";

	int at = listing->table ? table_find_column(listing->table, listing->order) : -1;
	return at < 0 ? "--sort" : listing->table->columns.items[at].heading;
}

static void draw_status(const struct top_screen *screen, struct buffer *words)
{
	const struct listing *listing = &screen->listing;
	bool is_paused = !screen->path && !screen_is_live(screen);

	buffer_add_text(words, is_paused	       ? "PAUSED  "
			       : screen->next_frame_ns ? "PLAYING  "
						       : "kblame top  ");
	if (listing->table) {
		add_moment(words, screen);
		buffer_add_text(words, "  ");
	}
	buffer_format(words, "by %s, sorted by %s", listing->by ? listing->by->name : "thread",
		      order_in_words(listing));
	put_words(0, INK_TITLE, words);
}

static bool is_alarming(const struct listing *listing, uint64_t lost_ns)
{
	return lost_ns >=
	       (listing->report->end_ns - listing->report->begin_ns) / 100 * ALARM_PERCENT;
}

static bool is_notable(const struct listing *listing, uint64_t lost_ns)
{
	return is_alarming(listing, lost_ns * ALARM_PERCENT);
}

static void draw_answer(const struct top_screen *screen, struct buffer *words)
{
	const struct listing *listing = &screen->listing;
	const struct top_row *worst = NULL;
	uint64_t lost_events = screen_is_live(screen) ? screen->latest_lost_events
						      : screen->reel.outcome.lost_events;

	VEC_FOR_EACH(row, &listing->rows)
		if ((*row)->culprit_ns.type &&
		    (!worst || (*row)->culprit_ns.integer > worst->culprit_ns.integer))
			worst = *row;
	if (lost_events) {
		add_count(words, lost_events);
		buffer_add_text(words, " events LOST. ");
	}
	if (worst) {
		listing_add_name(listing, worst, words);
		buffer_add_text(words, " lost ");
		add_duration(words, worst->culprit_ns.integer);
		buffer_format(words, " to %s", worst->explanation.text);
	} else {
		buffer_add_text(words, !listing->table	      ? "Waiting for the first interval..."
				       : listing->rows.count  ? "Nobody lost time"
				       : listing->search.size ? "Nothing matches the search"
							      : "Nothing ran");
	}
	put_words(1,
		  lost_events || (worst && is_alarming(listing, worst->culprit_ns.integer))
			  ? INK_ALARM
			  : INK_PLAIN,
		  words);
}

struct lane {
	size_t at; /* in the table */
	size_t width;
};

typedef VEC(struct lane) lanes;

static size_t width_of(const lanes *shown)
{
	size_t width = 0;

	VEC_FOR_EACH(lane, shown)
		width += lane->width + 1;
	return width;
}

static void add_lane(lanes *shown, const struct table *table, size_t at, size_t width)
{
	VEC_PUSH(shown, (struct lane){ at, MAX(width, strlen(table->columns.items[at].heading)) });
}

/* Of the causes, that with the least in this interval; the end if there is only one left. */
static struct lane *least_needed(const struct listing *listing, const lanes *shown)
{
	struct lane *least = NULL;
	double least_ns = 0;
	size_t causes = 0;

	VEC_FOR_EACH(lane, shown) {
		double ns = 0;

		if (lane->at == CELL_NUMBER(top_row, lost_ns))
			return lane;
		if (!listing_shows_loss(listing, lane->at))
			continue;
		causes++;
		VEC_FOR_EACH(row, &listing->rows)
			ns += cell_to_double(((const struct cell *)*row)[lane->at]);
		least = least && least_ns < ns ? least : lane;
		least_ns = least == lane ? ns : least_ns;
	}
	return causes > 1 ? least : NULL;
}

static void choose_lanes(const struct listing *listing, lanes *shown)
{
	const struct table *table = listing->table;
	bool is_by_cgroup = listing->by && listing->by->is_cgroup;
	size_t id_at = listing->by ? CELL_NUMBER(top_row, pid) : CELL_NUMBER(top_row, tid);
	size_t name_at =
		(size_t)table_find_column(table, is_by_cgroup ? COLUMN(name) : COLUMN(comm));
	uint64_t highest_id = 0;

	VEC_FOR_EACH(row, &listing->rows)
		highest_id = MAX(highest_id,
				 (*row)->tid.type ? (*row)->tid.integer : (*row)->pid.integer);
	if (!is_by_cgroup && !(listing->by && listing->by->is_portable))
		add_lane(shown, table, id_at, highest_id > 99999 ? 7 : 5);
	add_lane(shown, table, name_at,
		 is_by_cgroup ? MIN(MAX((size_t)COLS / 4, LEAST_NAME_WIDTH), MOST_NAME_WIDTH)
			      : LEAST_NAME_WIDTH);
	for (size_t at = CELL_NUMBER(top_row, cpu_ns); at < ARRAY_SIZE(top_row_columns); at++)
		if (at <= CELL_NUMBER(top_row, lost_ns) || listing_shows_loss(listing, at))
			add_lane(shown, table, at, TIME_WIDTH);
	for (struct lane *spare; width_of(shown) + LEAST_CULPRIT_WIDTH > (size_t)COLS &&
				 (spare = least_needed(listing, shown));)
		memmove(spare, spare + 1,
			(size_t)(shown->items + --shown->count - spare) * sizeof(*spare));
	add_lane(shown, table, CELL_NUMBER(top_row, explanation), 0);
	VEC_LAST(shown).width = (size_t)COLS;
}

static void add_cell(struct buffer *text, const struct listing *listing, const struct lane *lane,
		     const struct cell *row)
{
	const struct column *column = &listing->table->columns.items[lane->at];
	struct cell cell = row[lane->at];

	/* A thread whose process is unknown stands for it. */
	if (lane->at == CELL_NUMBER(top_row, pid) && !cell.type)
		cell = row[CELL_NUMBER(top_row, tid)];
	if (listing->table->is_tree && column->is_indented)
		buffer_repeat(
			text, " ",
			MIN(row[table_find_column(listing->table, COLUMN(depth))].integer, 8));
	if (cell.type ? cell.type == CELL_TEXT || cell.integer : !column->may_be_absent)
		add_human_cell(text, &(struct style){ 0 }, column, cell);
}

/* With no row, the headings. */
static void draw_row(const struct listing *listing, const lanes *shown, const struct top_row *row,
		     int line)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 }, padded = { 0 };
	int left = 0;

	VEC_FOR_EACH(lane, shown) {
		const struct column *column = &listing->table->columns.items[lane->at];
		struct cell cell = row ? ((const struct cell *)row)[lane->at] : cell_unknown();
		enum ink ink = INK_PLAIN;

		text.size = padded.size = 0;
		if (row)
			add_cell(&text, listing, lane, (const struct cell *)row);
		else
			buffer_add_text(&text, column->heading);
		if (column->unit != UNIT_TEXT)
			buffer_repeat(&padded, " ", lane->width - MIN(lane->width, text.size));
		add_shortened(&padded, buffer_text(&text), lane->width);
		if (!row)
			ink = listing->order && text_equal(listing->order, column->name)
				      ? INK_SORTED_HEADING
				      : INK_HEADING;
		else if (row == listing_selection(listing))
			ink = INK_SELECTED;
		else if (listing_shows_loss(listing, lane->at) && cell.type &&
			 is_alarming(listing, cell.integer))
			ink = INK_ALARM;
		else if (lane == &VEC_LAST(shown) && !is_notable(listing, row->culprit_ns.integer))
			ink = INK_QUIET;
		console_put(line, left, ink, buffer_text(&padded));
		left += (int)lane->width + 1;
	}
}

static void draw_table(struct top_screen *screen)
{
	struct listing *listing = &screen->listing;
	size_t room = (size_t)screen_page_lines(screen);
	lanes shown = { 0 };

	choose_lanes(listing, &shown);
	listing->first_shown = MIN(MAX(listing->first_shown + room, listing->selected + 1) - room,
				   listing->selected);
	draw_row(listing, &shown, NULL, LINES_ABOVE - 1);
	for (size_t at = listing->first_shown;
	     at < MIN(listing->first_shown + room, listing->rows.count); at++)
		draw_row(listing, &shown, listing->rows.items[at],
			 LINES_ABOVE + (int)(at - listing->first_shown));
	VEC_FREE(&shown);
}

static void draw_culprits(const struct listing *listing, struct buffer *words)
{
	const struct top_row *chosen = listing_selection(listing);
	struct table *charges = report_find(listing->report, &top_culprits_table);
	size_t told = 0;

	if (!chosen)
		return;
	listing_add_name(listing, chosen, words);
	table_sort(charges, COLUMN(ns));
	TABLE_FOR_EACH(top_culprit_row, row, charges) {
		if (!listing_is_same(chosen, TASK_OF(row)) || told++ >= CULPRITS_IN_DETAIL)
			continue;
		buffer_add_text(words, told == 1 ? " lost " : "; ");
		add_duration(words, row->ns.integer);
		buffer_format(words, " to %s", row->explanation.text);
	}
	buffer_add_text(words, told ? "" : " lost no time");
	put_words(LINES - 2, INK_PLAIN, words);
}

static void draw_last_line(struct top_screen *screen, struct buffer *words)
{
	struct buffer *search = &screen->listing.search;
	bool is_hint = !screen->message.size && screen->mode != MODE_SEARCH;

	if (screen->message.size)
		buffer_add_text(words, buffer_text(&screen->message));
	else if (screen->mode == MODE_PAGE)
		buffer_format(words, "q back  Up Down scroll%s", screen->path ? "" : "  w save");
	else if (screen->mode == MODE_SEARCH)
		buffer_format(words, "Search: %s_", buffer_text(search));
	else if (search->size)
		buffer_format(words, "Only '%s'  Esc all  Enter why  ? help  q quit",
			      buffer_text(search));
	else
		buffer_format(words, "Enter why  g group  s sort  / search  %s  ? help  q quit",
			      screen->path	       ? "Left Right step"
			      : screen_is_live(screen) ? "Space pause  w save"
						       : "Space go on  w save");
	put_words(LINES - 1, is_hint ? INK_QUIET : INK_TITLE, words);
}

static void draw_page(const struct top_screen *screen)
{
	size_t end =
		MIN(screen->page.count, screen->page_top + 1 + (size_t)screen_page_lines(screen));

	console_put(0, 0, INK_TITLE, *screen->page.items);
	for (size_t at = screen->page_top + 1; at < end; at++)
		console_put((int)(at - screen->page_top), 0, INK_PLAIN, screen->page.items[at]);
}

void screen_draw(struct top_screen *screen)
{
	CLEANUP(buffer_deinit) struct buffer words = { 0 };

	erase();
	if (screen->mode == MODE_PAGE) {
		draw_page(screen);
	} else {
		draw_status(screen, &words);
		draw_answer(screen, &words);
	}
	if (screen->mode != MODE_PAGE && screen->listing.table &&
	    LINES > LINES_ABOVE + LINES_BELOW) {
		draw_table(screen);
		draw_culprits(&screen->listing, &words);
	}
	draw_last_line(screen, &words);
	refresh();
}
