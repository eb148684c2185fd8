/* What the screen shows, and the loop that keeps it current. */
#include <curses.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/live/cause.h"
#include "cli/live/shelf.h"
#include "cli/screen/console.h"
#include "cli/screen/state.h"
#include "output/escape.h"
#include "record/system.h"

#define PAST_NS (20 * NS_PER_SECOND)
#define WHY_NS (5 * NS_PER_SECOND)
#define WHY_ROWS 12
#define FRAME_NS NS_PER_SECOND

static void drop_past(struct top_screen *screen)
{
	listing_arrange(&screen->listing, NULL);
	reel_deinit(&screen->reel);
	closep(&screen->past_fd);
}

static void screen_deinit(struct top_screen *screen)
{
	console_close();
	errand_deinit(&screen->why);
	drop_past(screen);
	report_deinit(&screen->latest);
	feed_deinit(&screen->feed);
	listing_deinit(&screen->listing);
	text_list_deinit(&screen->page);
	buffer_deinit(&screen->message);
}

struct error *screen_show_frame(struct top_screen *screen, size_t frame)
{
	struct report *report = NULL;

	if (!reel_has_at_hand(&screen->reel, frame)) {
		console_put(LINES - 1, 0, INK_TITLE, "Reading...");
		refresh();
	}
	listing_arrange(&screen->listing, NULL);
	TRY(reel_frame(&screen->reel, screen->request, &frame, &report));
	screen->frame = frame;
	listing_arrange(&screen->listing, report);
	return NULL;
}

static struct error *write_past(const struct top_screen *screen, const char *path, int fd)
{
	return flight_write(screen->feed.flight,
			    &(struct flight_file){ path, fd, .end_ns = UINT64_MAX });
}

struct error *screen_pause(struct top_screen *screen)
{
	screen->next_frame_ns = 0;
	if (!screen_is_live(screen) || !flight_count(screen->feed.flight))
		return NULL;
	screen->past_fd = memfd_create("kblame", MFD_CLOEXEC);
	if (screen->past_fd < 0)
		return error_from_errno("memfd_create");

	CLEANUP(freep) char *path = path_of_fd(screen->past_fd);
	TRY(write_past(screen, "memory", screen->past_fd));
	TRY(source_open(path, &screen->reel.source));
	/* No command can name it. */
	*screen->reel.source->info.path = '\0';
	return screen_show_frame(screen, SIZE_MAX);
}

struct error *screen_resume(struct top_screen *screen)
{
	if (screen->path) {
		screen->next_frame_ns = clock_now_ns(CLOCK_MONOTONIC) + FRAME_NS;
		return screen->frame + 1 == screen->reel.count ? screen_show_frame(screen, 0)
							       : NULL;
	}
	drop_past(screen);
	listing_arrange(&screen->listing, &screen->latest);
	return NULL;
}

struct error *screen_regroup(struct top_screen *screen)
{
	listing_next_grouping(&screen->listing);
	listing_arrange(&screen->listing, NULL);
	screen->request->by = screen->listing.by;
	if (!screen->path) {
		report_deinit(&screen->latest);
		TRY(feed_restart(&screen->feed, &screen->latest));
	}
	if (screen_is_live(screen))
		return screen_resume(screen);
	reel_forget_frames(&screen->reel);
	return screen_show_frame(screen, screen->frame);
}

void screen_open_page(struct top_screen *screen, const char *text)
{
	text_list_deinit(&screen->page);
	text_split(text, '\n', &screen->page);
	screen->page_top = 0;
	screen->mode = MODE_PAGE;
}

struct question {
	struct inquiry inquiry;
	struct party party;
	bool is_of_tree;
};

static struct error *answer(void *context, struct buffer *text)
{
	const struct question *question = context;
	CLEANUP(buffer_deinit) struct buffer words = { 0 };
	struct victim victim;

	TRY(inquiry_find_victim(&question->inquiry, &question->party, ANY_CAUSE, &victim, &words));
	if (question->is_of_tree)
		buffer_add_text(text, "Of this process alone, without its descendants:\n");
	add_printable(text, words.size ? buffer_text(&words) : "It lost no time");
	buffer_add_text(text, "\n\n");
	return victim.tid == NO_TID
		       ? NULL
		       : inquiry_add_why(&question->inquiry, victim.tid, WHY_ROWS, text, NULL);
}

struct error *screen_ask_why(struct top_screen *screen)
{
	const struct top_row *row = listing_selection(&screen->listing);

	if (!row)
		return NULL;

	const struct report *shown = screen->listing.report;
	uint64_t begin_ns = MIN(shown->begin_ns, shown->end_ns - MIN(shown->end_ns, WHY_NS));
	struct question question = { { NULL, begin_ns, shown->end_ns },
				     party_of_row(screen->listing.table,
						  (const struct cell *)row) };
	question.is_of_tree = screen->request->by == grouping_named("tree");
	question.party.filters = &screen->request->filters;
	question.inquiry.style =
		(struct style){ .unicode = style_for_stdout().unicode, .columns = (size_t)COLS };
	screen->resumes_after_page = screen_is_live(screen);

	struct error *error = screen_pause(screen);
	question.inquiry.source = screen->reel.source;
	question.inquiry.begin_ns = MAX(begin_ns, screen->reel.outcome.begin_ns);
	error = error ?: errand_start(answer, &question, &screen->why);
	party_deinit(&question.party);
	screen_open_page(screen, "Following the path...");
	return error;
}

static void collect_answer(struct top_screen *screen)
{
	CLEANUP(error_freep) struct error *error = NULL;
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	if (!errand_has_ended(&screen->why, false, &error))
		return;
	if (error)
		add_printable(&text, error->message);
	screen_open_page(screen, buffer_text(error ? &text : &screen->why.output));
	errand_deinit(&screen->why);
}

static struct error *copy_past(const struct top_screen *screen, const char *path, int fd)
{
	off_t offset = 0;
	ssize_t sent;

	while ((sent = sendfile(fd, screen->past_fd, &offset, 64 * MIB)) > 0)
		continue;
	return sent ? error_from_errno(path) : NULL;
}

static struct error *save_as(const struct top_screen *screen, const char *path)
{
	CLEANUP(pending_file_deinit) struct pending_file file = { 0 };

	TRY(open_private_file(path, &file));
	TRY((screen_is_live(screen) ? write_past : copy_past)(screen, path, file.fd));
	return pending_file_commit(&file);
}

struct error *screen_save(struct top_screen *screen)
{
	if (screen->path || !flight_count(screen->feed.flight)) {
		buffer_add_text(&screen->message, screen->path ? "This is a recording already"
							       : "There is no past yet");
		return NULL;
	}

	CLEANUP(freep) char *stem = unused_stem("", "kblame", time(NULL));
	CLEANUP(freep) char *path = memory_format("%s" RECORDING_SUFFIX, stem);
	CLEANUP(error_freep) struct error *error = save_as(screen, path);
	buffer_format(&screen->message, "%s %s", error ? "Not saved:" : "Saved",
		      error ? error->message : path);
	return NULL;
}

static struct error *wait_for_feed(struct top_screen *screen, const int *fds, size_t count)
{
	struct report report = { 0 };
	struct error *error = feed_wait(&screen->feed, fds, count, &report);

	screen->is_done |= screen->feed.is_over;
	if (!report.tables.count)
		return error;
	report_deinit(&screen->latest);
	screen->latest = report;
	screen->latest_lost_events = screen->feed.outcome.lost_events;
	if (screen_is_live(screen))
		listing_arrange(&screen->listing, &screen->latest);
	return error;
}

static struct error *wait_for_frame(struct top_screen *screen, const int *fds, size_t count)
{
	struct pollfd polled[] = { { fds[0], POLLIN }, { fds[1], POLLIN } };
	uint64_t due_ns = screen->next_frame_ns;

	poll(polled, count,
	     due_ns ? (int)((due_ns - MIN(due_ns, clock_now_ns(CLOCK_MONOTONIC))) / NS_PER_MS + 1)
		    : -1);
	if (!due_ns || clock_now_ns(CLOCK_MONOTONIC) < due_ns)
		return NULL;
	TRY(screen_show_frame(screen, screen->frame + 1));
	screen->next_frame_ns = screen->frame + 1 < screen->reel.count
					? clock_now_ns(CLOCK_MONOTONIC) + FRAME_NS
					: 0;
	return NULL;
}

static bool has_hung_up(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	return poll(&input, 1, 0) > 0 && input.revents & (POLLHUP | POLLERR | POLLNVAL);
}

static struct error *take_turn(struct top_screen *screen)
{
	const int fds[] = { STDIN_FILENO, screen->why.fd };
	uint64_t shown_ns = screen->latest.end_ns;
	bool has_news = screen->why.pid || screen->path;

	TRY((screen->path ? wait_for_frame : wait_for_feed)(screen, fds, screen->why.pid ? 2 : 1));
	collect_answer(screen);
	for (int key; !screen->is_done && (key = getch()) != ERR; has_news = true)
		TRY(screen_take_key(screen, key));
	screen->is_done |= has_hung_up();
	if (has_news || screen->latest.end_ns != shown_ns)
		screen_draw(screen);
	return NULL;
}

/* A trace that cannot be shown is refused before the screen is taken. */
static struct error *open_trace(struct top_screen *screen, const struct report_settings *settings)
{
	struct report *report = NULL;

	TRY(source_open(screen->path, &screen->reel.source));
	report_correct_trace_info(settings, &screen->reel.source->info);
	TRY(reel_frame(&screen->reel, screen->request, &screen->frame, &report));
	VEC_FOR_EACH(warning, &screen->reel.outcome.warnings) {
		if (text_in_words(warning->code, "not_recorded empty_selection empty_window"))
			return error_new("%s: %s", screen->path, warning->message);
		if (warning->is_damage && !screen->message.size)
			buffer_add_text(&screen->message, warning->message);
	}
	listing_arrange(&screen->listing, report);
	return NULL;
}

struct error *screen_run(struct report_settings *settings, const struct feed_settings *feed,
			 const char *path)
{
	struct request *request = &settings->request;
	CLEANUP(freep) char *order = report_order(settings);
	CLEANUP(screen_deinit)
	struct top_screen screen = { request, path, { request, PAST_NS }, .past_fd = -1 };

	if (!settings->has_grouping)
		request->by = grouping_named("process");
	TRY(report_plan(settings, "top"));
	TRY(report_check_order(settings, &(struct trace_info){ 0 }));
	plan_add_table(&request->plan, &top_culprits_table);
	screen.listing.by = request->by;
	screen.listing.order = settings->sort_columns.count ? order : NULL;
	TRY(path ? open_trace(&screen, settings)
		 : feed_start(&screen.feed, feed, feed_kinds(feed)));
	TRY(console_open());
	screen_draw(&screen);
	while (!screen.is_done)
		TRY(take_turn(&screen));
	return NULL;
}
