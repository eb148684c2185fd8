/* The limits that hold for the whole machine. */
#include <sys/inotify.h>
#include <unistd.h>

#include "base/text.h"
#include "record/observer.h"
#include "record/system.h"

#define DIRTY_BYTES "/proc/sys/vm/dirty_bytes"
#define DIRTY_RATIO "/proc/sys/vm/dirty_ratio"
#define RT_RUNTIME "/proc/sys/kernel/sched_rt_runtime_us"
#define RT_PERIOD "/proc/sys/kernel/sched_rt_period_us"
/* A write through another mount of /proc is not announced. */
#define LONGEST_PAUSE_NS NS_PER_SECOND

/* 0 if it cannot be read. */
static long long read_number(const char *path)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };

	return strtoll(system_read(&storage, "%s", path) ?: "", NULL, 10);
}

/* Writing either of the two clears the other. */
static char *describe_dirty_pages(void)
{
	long long size_bytes = read_number(DIRTY_BYTES);

	return size_bytes ? memory_format("vm.dirty_bytes=%lld", size_bytes)
			  : memory_format("vm.dirty_ratio=%lld", read_number(DIRTY_RATIO));
}

static char *describe_real_time(void)
{
	return memory_format("kernel.sched_rt_runtime_us=%lld of %lld", read_number(RT_RUNTIME),
			     read_number(RT_PERIOD));
}

static char *(*const describers[SETTING_COUNT])(void) = {
	[SETTING_DIRTY_PAGES] = describe_dirty_pages,
	[SETTING_REAL_TIME] = describe_real_time,
};

struct settings {
	const struct record_request *request;
	char *texts[SETTING_COUNT];
	uint64_t looked_ns;
	int changes_fd;
};

static int open_settings(void *state)
{
	static const char *const paths[] = { DIRTY_BYTES, DIRTY_RATIO, RT_RUNTIME, RT_PERIOD };
	struct settings *settings = state;

	settings->changes_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		inotify_add_watch(settings->changes_fd, paths[i], IN_MODIFY);
	return settings->changes_fd;
}

static void describe(void *state, const struct inventory *inventory, struct buffer *notes)
{
	struct settings *settings = state;

	for (int i = 0; i < SETTING_COUNT; i++) {
		settings->texts[i] = settings->texts[i] ?: describers[i]();
		notes_add(notes,
			  (struct note){ NOTE_SETTING, .number = i, .text = settings->texts[i] });
	}
}

static void look(void *state, bool is_last, struct observers *observers)
{
	struct settings *settings = state;
	uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
	char changes[4096];

	if (read(settings->changes_fd, changes, sizeof(changes)) <= 0 &&
	    now_ns - settings->looked_ns < LONGEST_PAUSE_NS)
		return;
	settings->looked_ns = now_ns;
	for (int i = 0; i < SETTING_COUNT; i++) {
		CLEANUP(freep) char *text = describers[i]();

		if (!settings->texts[i] || !text_equal(text, settings->texts[i]))
			observers_note(observers,
				       (struct note){ NOTE_SETTING, .number = i, .text = text });
		text_replace(&settings->texts[i], text);
	}
}

static void close_settings(void *state)
{
	struct settings *settings = state;

	closep(&settings->changes_fd);
	for (int i = 0; i < SETTING_COUNT; i++)
		free(settings->texts[i]);
}

const struct observer setting_observer = {
	EV_SETTING, sizeof(struct settings), open_settings,	   describe,
	look,	    close_settings,	     .is_of_machine = true
};
