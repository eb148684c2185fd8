/*
 * Reads the logs of kblame's collector (docs/boot-archive.md), bootchart2, bootchart, BusyBox and
 * Android. Any of them may be missing or cut short. Samples are streamed to a sink, so memory
 * follows the number of processes and not the length of the recording.
 */
#pragma once

#include "base/error.h"
#include "read/boot/records.h"
#include "read/trace_info.h"

extern const char *const boot_file_names[BOOT_FILE_COUNT];

/* Whether a file of this name makes its directory a boot archive. */
bool boot_file_has_samples(const char *path);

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
