/* What the parsers of an archive's files share. */
#pragma once

#include "base/file.h"
#include "base/warnings.h"
#include "read/boot/records.h"

#define NS_PER_TICK (10 * NS_PER_MS)
/* A century: sums of a few times cannot overflow. */
#define LATEST_NS (NS_PER_SECOND * 86400 * 36525)

struct boot_reading {
	struct boot_archive *archive;
	const struct boot_sink *sink;
	warning_list *warnings;
};

/*
 * One file, line by line. A missing file has no lines. A last line without its newline was cut, and
 * is dropped.
 */
struct log {
	const struct boot_reading *reading;
	struct file file;
	struct buffer window;
	size_t taken_bytes;
	uint64_t offset;
	struct error *error;

	char *line; /* may be changed; it may hold NULs before `length` */
	size_t length;
	uint64_t line_number;
	uint64_t bad_lines, first_bad_line;

	/* For timed logs. */
	uint64_t time_ns;
	bool in_block;
};

void log_open(struct log *log, const struct boot_reading *reading, enum boot_file which);
/* Warns of the lines that were rejected, and gives the error that ended the reading, if any. */
struct error *log_close(struct log *log);

bool log_next_line(struct log *log);
void log_reject_line(struct log *log);

/* A timed log is a series of blocks: a time in hundredths of a second, lines, an empty line. */
struct block_parser {
	bool (*line)(void *state, char *line, uint64_t time_ns); /* false if it is malformed */
	void (*end_block)(void *state, uint64_t time_ns, bool is_whole);
};

struct error *read_timed_log(const struct boot_reading *reading, enum boot_file which,
			     const struct block_parser *parser, void *state);

/* Cuts the line at runs of blanks, in place. What follows the last word that fits is ignored. */
size_t split_words(char *line, char **words, size_t most);
bool words_to_numbers(char *const *words, size_t count, uint64_t *ret);
bool word_to_pid(const char *word, int32_t *ret);
/* Undoes the \xHH of our own files, in place. */
char *unescape_text(char *text);

static inline const char *keep_text(struct boot_archive *archive, const char *text)
{
	return intern_keep(&archive->texts, text);
}

static inline uint64_t rise(uint64_t before, uint64_t after)
{
	return after - MIN(before, after);
}

static inline uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
	return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static inline void emit_use(const struct boot_reading *reading, uint32_t process, uint64_t begin_ns,
			    uint64_t end_ns, enum amount amount, uint64_t value)
{
	if (value)
		reading->sink->use(reading->sink->context, process, MIN(begin_ns, end_ns), end_ns,
				   amount, value);
}

/* A delay is added to its counter when it ends, so it can have begun many samples earlier. */
void emit_delay(const struct boot_reading *reading, uint32_t process, uint64_t begin_ns,
		uint64_t end_ns, enum amount amount, uint64_t delay_ns);
/* For a state's letter in /proc/PID/stat. */
void emit_state(const struct boot_reading *reading, uint32_t process, uint64_t begin_ns,
		uint64_t end_ns, char state);
void rename_process(struct boot_archive *archive, uint32_t process, uint64_t time_ns,
		    const char *comm);

struct error *read_system_logs(const struct boot_reading *reading);
struct error *read_journal(const struct boot_reading *reading);
/* taskstats.log, or else proc_ps.log. */
struct error *read_sampled_processes(const struct boot_reading *reading);
struct error *read_dmesg(const struct boot_reading *reading);
