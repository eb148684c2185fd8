#include "read/source.h"

#include "base/file.h"
#include "read/ctf/trace.h"
#include "read/foreign.h"
#include "read/perf/trace.h"
#include "read/probe.h"
#include "read/task_state.h"

#define HEAD_BYTES (64 * KIB)
#define EXPECTED "expected an LTTng (CTF) trace directory or a perf.data file"

struct file_format {
	bool (*recognise)(const uint8_t *head, size_t size_bytes);
	struct error *(*open)(const char *path, struct trace_info *info, struct reader **ret);
};

static const struct file_format file_formats[] = {
	{ perf_recognise, perf_open },
};

static struct error *open_file(struct source *source, const char *path)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	CLEANUP(buffer_deinit) struct buffer head = { 0 };

	TRY(file_open(path, &file));
	TRY(file_read_into(&file, 0, HEAD_BYTES, &head));

	const uint8_t *bytes = (const uint8_t *)buffer_text(&head);
	for (size_t i = 0; i < ARRAY_SIZE(file_formats); i++)
		if (file_formats[i].recognise(bytes, head.size))
			return file_formats[i].open(path, &source->info, &source->reader);
	return error_new("%s: this is %s; " EXPECTED, path,
			 describe_foreign_file(bytes, head.size));
}

static struct error *open_directory(struct source *source, const char *path)
{
	TRY(ctf_open(path, &source->info, &source->reader));
	if (!source->reader)
		return error_new("%s: this directory holds no trace; " EXPECTED, path);
	return NULL;
}

/* Fills in what follows from the rest, unless the reader knew better. */
static struct error *complete_info(struct source *source)
{
	struct trace_info *info = &source->info;

	if (!info->arch && info->kernel_release)
		info->arch = arch_from_release(info->kernel_release);
	if (!info->page_size_bytes)
		info->page_size_bytes = arch_page_size_bytes(info->arch);
	if (info->state_encoding == STATES_AS_BITS)
		info->state_encoding = task_state_encoding_for(info);
	if (task_state_may_be_shifted(info))
		TRY(probe_state_encoding(source->reader, &info->state_encoding));
	return NULL;
}

struct error *source_open(const char *path, struct source **ret)
{
	static const sig_atomic_t never = 0;

	return source_open_cancellable(path, &never, ret);
}

struct error *source_open_cancellable(const char *path, const volatile sig_atomic_t *cancelled,
				      struct source **ret)
{
	CLEANUP(source_freep) struct source *source = NEW(struct source);

	source->info.path = memory_copy_text(path);
	TRY(path_is_directory(path) ? open_directory(source, path) : open_file(source, path));
	TRY(complete_info(source));
	*ret = TAKE(source);
	return NULL;
}

void source_free(struct source *source)
{
	if (!source)
		return;
	if (source->reader)
		source->reader->free(source->reader);
	trace_info_deinit(&source->info);
	free(source);
}
