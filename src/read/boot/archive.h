/*
 * Reads the logs of kblame's collector (docs/boot-archive.md), bootchart2, bootchart, BusyBox and
 * Android. Any of them may be missing or cut short. Samples are streamed to a sink, so memory
 * follows the number of processes and not the length of the recording.
 */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "read/boot/records.h"
#include "read/trace_info.h"

enum boot_file {
	BOOT_HEADER,
	BOOT_JOURNAL,
	BOOT_TASKSTATS,
	BOOT_PS,
	BOOT_STAT,
	BOOT_DISKSTATS,
	BOOT_MEMINFO,
	BOOT_PRESSURE,
	BOOT_PATERNITY,
	BOOT_CMDLINES,
	BOOT_PACCT,
	BOOT_DMESG,
	BOOT_FILE_COUNT
};

extern const char *const boot_file_names[BOOT_FILE_COUNT];

/* Whether a file of this name makes its directory a boot archive. */
bool boot_file_has_samples(const char *path);

struct boot_archive {
	char *paths[BOOT_FILE_COUNT]; /* NULL for those that are missing */

	/* From boot_archive_open(). */
	struct machine_facts machine;
	uint64_t begin_ns;
	bool is_ours;
	int32_t collector_pid;

	/* From boot_archive_read(), which also completes `machine`. */
	uint64_t end_ns;
	uint64_t records;
	VEC(struct process_life) processes;
	VEC(struct naming) namings;
	VEC(struct initcall) initcalls;
	struct intern_pool texts;
};

struct boot_sink {
	void *context;
	/* `process` is an index into boot_archive.processes. The span may be empty. */
	void (*use)(void *context, uint32_t process, uint64_t begin_ns, uint64_t end_ns,
		    enum amount amount, uint64_t value);
	/* The spans of one gauge do not overlap. */
	void (*level)(void *context, enum gauge gauge, uint64_t begin_ns, uint64_t end_ns,
		      double value);
	void (*disk)(void *context, const struct disk_work *work);
};

struct boot_archive *boot_archive_new(void);
/* It gets its files in either way, before it is opened. */
void boot_archive_find_files(struct boot_archive *archive, const char *directory);
struct error *boot_archive_add_file(struct boot_archive *archive, const char *path);
/* Reads the header and finds where time starts. Describes the archive in *info. */
struct error *boot_archive_open(struct boot_archive *archive, struct trace_info *info);
/* Once only. */
struct error *boot_archive_read(struct boot_archive *archive, const struct boot_sink *sink,
				warning_list *warnings);
void boot_archive_free(struct boot_archive *archive);
DEFINE_FREEP(struct boot_archive *, boot_archive_free)
