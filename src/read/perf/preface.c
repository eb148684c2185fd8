#include "read/perf/preface.h"

#include "base/file.h"

struct error *perf_preface_load(const struct file *file, bool swap, struct trace_info *info,
				uint64_t *feature_list_offset)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };

	TRY(file_read_into(file, PERF_PREFACE_OFFSET, sizeof(struct perf_preface), &storage));

	struct cursor in = cursor_over(buffer_text(&storage), storage.size, 0, swap);
	if (cursor_u64(&in) != NOTES_MAGIC)
		return NULL;
	if (cursor_u64(&in) == PERF_ENDING_WRITE_ERROR)
		warn_of_damage(&info->warnings, "cut_trace",
			       "%s: the recording stopped early because the file could not be "
			       "written; the results hold the events before that",
			       file->path);
	*feature_list_offset = cursor_u64(&in);

	uint64_t notes_offset = cursor_u64(&in);
	return file_read_into(file, notes_offset, cursor_u64(&in), &info->recording.notes);
}

char *perf_preface_saved_name(const struct file *file)
{
	CLEANUP(buffer_deinit) struct buffer preface = { 0 }, notes = { 0 };
	struct note first;

	error_free(
		file_read_into(file, PERF_PREFACE_OFFSET, sizeof(struct perf_preface), &preface));

	const struct perf_preface *known = (const void *)preface.data;
	if (preface.size < sizeof(*known) || known->magic != NOTES_MAGIC)
		return NULL;
	error_free(file_read_into(file, known->notes_offset, MIN(known->notes_bytes, KIB), &notes));

	struct cursor in = cursor_over(buffer_text(&notes), notes.size, 0, false);
	return cursor_u64(&in) == NOTES_MAGIC && note_next(&in, &first) &&
			       first.kind == NOTE_SAVED_AS
		       ? memory_copy_text(first.text)
		       : NULL;
}

struct error *perf_stored_names_load(const struct file *file, bool swap, struct buffer *into)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	uint64_t end = file->size_bytes - MIN(file->size_bytes, sizeof(struct perf_names_trailer));

	TRY(file_read_into(file, end, sizeof(struct perf_names_trailer), &storage));

	struct cursor in = cursor_over(buffer_text(&storage), storage.size, 0, swap);
	uint64_t names_bytes = cursor_u64(&in);
	if (cursor_u64(&in) != STORED_NAMES_MAGIC || names_bytes > end)
		return NULL;
	return file_read_into(file, end - names_bytes, names_bytes, into);
}
