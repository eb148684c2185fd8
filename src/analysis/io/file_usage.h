/* What io_files.c counts for each task, file and call, and the tables that add it up. */
#pragma once

#include "analysis/io/files.h"
#include "model/calls/file_calls.h"

enum direction {
	READING,
	WRITING,
	DIRECTION_COUNT
};

struct usage {
	uint64_t bytes[DIRECTION_COUNT], transfers[DIRECTION_COUNT];
	bool has_unsized[DIRECTION_COUNT];
	uint64_t calls, errors, unsized_calls, unsure_calls;
	struct histogram durations;
};

/* A copy between two files has a row for each, and its call and time count in both. */
struct file_row {
	struct key key;
	task_id task;
	file_id file;
	uint32_t call;
	enum file_operation operation;
	bool is_destination;
	struct usage usage;
	int32_t fd; /* of its first call; negative if unknown */
};

struct file_usage {
	struct scope *scope;
	const struct files *files;
	KEYED(struct file_row) rows;
};

static inline struct cell file_usage_path(const struct file_usage *all, file_id file)
{
	return cell_text(files_at(all->files, file)->path);
}

static inline uint64_t usage_bytes(const struct usage *usage)
{
	return usage->bytes[READING] + usage->bytes[WRITING];
}

/* Fills the tables that are wanted. The caller frees the histogram of *ret_total. */
void file_usage_report(const struct file_usage *all, struct usage *ret_total);
void file_usage_deinit(struct file_usage *all);
