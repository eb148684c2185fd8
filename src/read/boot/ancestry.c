#include "read/boot/ancestry.h"

#include <inttypes.h>

#define PACCT_RECORD_BYTES 64
#define PACCT_VERSION 3
#define PACCT_BIG_ENDIAN 0x80
#define PACCT_PID_AT 16
#define PACCT_PPID_AT 20

static void add_fork(struct ancestry *ancestry, int32_t pid, int32_t parent_pid)
{
	uint32_t at = map_get(&ancestry->by_pid, (uint32_t)pid, 0);

	if (at == MAP_MISSING) {
		at = (uint32_t)ancestry->forks.count;
		map_set(&ancestry->by_pid, (uint32_t)pid, 0, at);
	}

	struct forks *forks = VEC_REACH(&ancestry->forks, at);
	*forks = (struct forks){ pid, parent_pid, forks->count + 1 };
}

static struct error *read_paternity(struct ancestry *ancestry, const struct boot_reading *reading)
{
	struct log log;

	log_open(&log, reading, BOOT_PATERNITY);
	while (log_next_line(&log)) {
		char *words[2];
		int32_t pid, parent_pid;

		if (split_words(log.line, words, 2) == 2 && word_to_pid(words[0], &pid) &&
		    word_to_pid(words[1], &parent_pid))
			add_fork(ancestry, pid, parent_pid);
		else if (log.length)
			log_reject_line(&log);
	}
	return log_close(&log);
}

static int32_t pid_at(const uint8_t *record, size_t offset)
{
	uint32_t pid = 0;

	for (size_t i = 0; i < 4; i++)
		pid = pid << 8 | record[offset + (record[1] & PACCT_BIG_ENDIAN ? i : 3 - i)];
	return (int32_t)(pid & INT32_MAX);
}

static struct error *read_accounting(struct ancestry *ancestry, const struct boot_reading *reading)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	uint8_t records[256 * PACCT_RECORD_BYTES];
	size_t size_bytes = sizeof(records);

	TRY(file_open(reading->archive->paths[BOOT_PACCT], &file));
	for (uint64_t offset = 0; size_bytes == sizeof(records); offset += size_bytes) {
		TRY(file_read(&file, offset, records, sizeof(records), &size_bytes));
		for (size_t at = 0; at + PACCT_RECORD_BYTES <= size_bytes;
		     at += PACCT_RECORD_BYTES) {
			const uint8_t *record = records + at;

			if ((record[1] & ~PACCT_BIG_ENDIAN) != PACCT_VERSION) {
				warn_about(reading->warnings, "unread_accounting",
					   "%s: byte %" PRIu64 ": this is no accounting record of "
					   "version 3, so the rest gives no parents",
					   file.path, offset + at);
				return NULL;
			}
			add_fork(ancestry, pid_at(record, PACCT_PID_AT),
				 pid_at(record, PACCT_PPID_AT));
		}
	}
	return NULL;
}

struct error *ancestry_read(struct ancestry *ancestry, const struct boot_reading *reading)
{
	TRY(read_paternity(ancestry, reading));
	if (!ancestry->forks.count && reading->archive->paths[BOOT_PACCT])
		return read_accounting(ancestry, reading);
	return NULL;
}

void ancestry_deinit(struct ancestry *ancestry)
{
	map_deinit(&ancestry->by_pid);
	VEC_FREE(&ancestry->forks);
}

/* A record is "PID\n:EXE\n:ARG\0ARG\0\n\n". An argument may hold newlines; it is cut there. */
struct error *read_command_lines(const struct boot_reading *reading, const struct map *by_pid)
{
	struct boot_archive *archive = reading->archive;
	uint32_t process = MAP_MISSING;
	uint64_t line_in_record = 0;
	struct log log;

	log_open(&log, reading, BOOT_CMDLINES);
	while (log_next_line(&log)) {
		int32_t pid;

		if (!line_in_record)
			process = word_to_pid(log.line, &pid) ? map_get(by_pid, (uint32_t)pid, 0)
							      : MAP_MISSING;
		if (line_in_record == 2 && process != MAP_MISSING && log.line[0] == ':' &&
		    log.length > 1) {
			for (size_t at = 1; at + 1 < log.length; at++)
				if (!log.line[at])
					log.line[at] = ' ';
			archive->processes.items[process].command_line =
				keep_text(archive, log.line + 1);
		}
		line_in_record = log.length ? line_in_record + 1 : 0;
	}
	return log_close(&log);
}
