#include "record/perf_output.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "read/perf/input.h"
#include "read/perf/preface.h"
#include "record/encode.h"

#define PERF_MAGIC UINT64_C(0x32454c4946524550)
#define FEATURE_COMPRESSION 27
#define COMPRESSION_ZSTD 1
#define ZSTD_LEVEL 1
/* perf unpacks each record into a buffer of a stated size, after what is left of the last one. */
#define PIECE_BYTES (256 * KIB)
#define UNPACKING_BUFFER_BYTES (2 * PIECE_BYTES)
#define LARGEST_RECORD_BYTES 65528

struct section {
	uint64_t offset, size_bytes;
};

struct file_header {
	uint64_t magic, size_bytes, attribute_entry_bytes;
	struct section attributes, data, unused;
	unsigned long feature_map[32 / sizeof(long)];
	struct perf_preface preface;
};

_Static_assert(offsetof(struct file_header, preface) == PERF_PREFACE_OFFSET, "perf's header");

void perf_features_deinit(struct perf_features *features)
{
	for (size_t i = 0; i < ARRAY_SIZE(features->bodies); i++)
		buffer_deinit(&features->bodies[i]);
}

/* Gives 0 or an errno. */
static int write_at(int fd, const void *bytes, size_t size_bytes, uint64_t offset)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t written = TEMP_FAILURE_RETRY(pwrite(
			fd, (const char *)bytes + done, size_bytes - done, (off_t)(offset + done)));

		if (written <= 0)
			return written ? errno : ENOSPC;
		done += (size_t)written;
	}
	return 0;
}

static void append(struct perf_output *output, const void *bytes, size_t size_bytes)
{
	if (!output->failure)
		output->failure = write_at(output->fd, bytes, size_bytes, output->end);
	if (!output->failure)
		output->end += size_bytes;
}

static struct section add_section(struct buffer *file, const void *bytes, size_t size_bytes)
{
	struct section section = { file->size, size_bytes };

	buffer_add(file, bytes, size_bytes);
	buffer_add(file, &(uint64_t){ 0 }, -size_bytes % 8);
	return section;
}

static struct section add_attributes(struct buffer *file, const recorded_events *events)
{
	CLEANUP(buffer_deinit) struct buffer entries = { 0 };

	VEC_FOR_EACH(event, events) {
		struct section ids = add_section(file, event->ids.items, event->ids.count * 8);

		buffer_add(&entries, &event->attribute, sizeof(event->attribute));
		buffer_add(&entries, &ids, sizeof(ids));
	}
	return add_section(file, entries.data, entries.size);
}

static void describe_events(const recorded_events *events, struct buffer *into)
{
	encode_u32(into, (uint32_t)events->count);
	encode_u32(into, sizeof(struct perf_event_attr));
	VEC_FOR_EACH(event, events) {
		buffer_add(into, &event->attribute, sizeof(event->attribute));
		encode_u32(into, (uint32_t)event->ids.count);
		encode_string(into, event->name);
		buffer_add(into, event->ids.items, event->ids.count * 8);
	}
}

static void start_compressing(struct perf_output *output, struct buffer *feature)
{
	const uint32_t version_type_level_ratio_size[] = { 0, COMPRESSION_ZSTD, ZSTD_LEVEL, 0,
							   UNPACKING_BUFFER_BYTES };

	buffer_add(feature, version_type_level_ratio_size, sizeof(version_type_level_ratio_size));
	output->compressor = ZSTD_createCCtx();
	if (output->compressor)
		ZSTD_CCtx_setParameter(output->compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	else
		output->failure = ENOMEM;
}

static void add_features(struct perf_output *output, const struct perf_features *features,
			 struct file_header *header, struct buffer *file)
{
	for (size_t i = 0; i < ARRAY_SIZE(features->bodies); i++) {
		const struct buffer *body = &features->bodies[i];

		if (!body->size)
			continue;

		struct section section = add_section(file, body->data, body->size);
		buffer_add(&output->feature_list, &section, sizeof(section));
		header->feature_map[0] |= 1UL << i;
		if (i == PERF_FEATURE_CLOCK_DATA)
			output->clock_data_offset = section.offset;
	}
	header->preface.feature_list_offset =
		add_section(file, output->feature_list.data, output->feature_list.size).offset;
}

void perf_output_begin(struct perf_output *output, int fd, bool compress,
		       const recorded_events *events, struct perf_features *features,
		       const struct buffer *notes)
{
	CLEANUP(buffer_deinit) struct buffer file = { 0 };
	struct file_header header = { PERF_MAGIC, PERF_PREFACE_OFFSET,
				      sizeof(struct perf_event_attr) + sizeof(struct section),
				      .preface = { NOTES_MAGIC, .notes_bytes = notes->size } };

	*output = (struct perf_output){ .fd = fd };
	describe_events(events, &features->bodies[PERF_FEATURE_EVENT_NAMES]);
	if (compress)
		start_compressing(output, &features->bodies[FEATURE_COMPRESSION]);

	buffer_add(&file, &header, sizeof(header));
	header.attributes = add_attributes(&file, events);
	add_features(output, features, &header, &file);
	header.preface.notes_offset = add_section(&file, notes->data, notes->size).offset;
	header.data.offset = output->data_offset = file.size;
	memcpy(file.data, &header, sizeof(header));
	append(output, file.data, file.size);
}

/* The records of a file form one zstd stream, which is flushed but never ended. */
static void append_compressed(struct perf_output *output, const void *bytes, size_t size_bytes)
{
	struct perf_event_header header = { PERF_USER_COMPRESSED };
	ZSTD_inBuffer in = { bytes, size_bytes };
	char *record = buffer_reserve(&output->packed, LARGEST_RECORD_BYTES);

	for (size_t left = 1; left && !output->failure;) {
		ZSTD_outBuffer out = { record, LARGEST_RECORD_BYTES, sizeof(header) };

		left = ZSTD_compressStream2(output->compressor, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			output->failure = ENOMEM;
		header.size = (uint16_t)out.pos;
		memcpy(record, &header, sizeof(header));
		if (out.pos > sizeof(header))
			append(output, record, out.pos);
	}
}

void perf_output_add(struct perf_output *output, const void *bytes, size_t size_bytes)
{
	if (!output->compressor) {
		append(output, bytes, size_bytes);
		return;
	}
	for (size_t done = 0; done < size_bytes; done += PIECE_BYTES)
		append_compressed(output, (const char *)bytes + done,
				  MIN(size_bytes - done, PIECE_BYTES));
}

void perf_output_end_round(struct perf_output *output)
{
	static const struct perf_event_header marker = { PERF_USER_FINISHED_ROUND, 0,
							 sizeof(marker) };

	append(output, &marker, sizeof(marker));
	if (output->failure)
		return;
	if (output->end - output->latest_safe_end >= output->feature_list.size)
		output->earlier_safe_end = output->latest_safe_end;
	output->latest_safe_end = output->end;
}

static int set_number(const struct perf_output *output, size_t offset, uint64_t value)
{
	return write_at(output->fd, &value, sizeof(value), offset);
}

void perf_output_drop_wall_clock(struct perf_output *output)
{
	/* The time follows a version and the clock's id. */
	if (!output->failure)
		output->failure = set_number(output, (size_t)output->clock_data_offset + 8, 0);
}

/* The size of the data goes last: until then, readers take the file as unfinished. */
static int finish_at(const struct perf_output *output, uint64_t end)
{
	const struct buffer *list = &output->feature_list;

	if (end <= output->data_offset)
		return ENOSPC;
	if (output->failure && ftruncate(output->fd, (off_t)(end + list->size)) != 0)
		return errno;
	return write_at(output->fd, list->data, list->size, end)
		       ?: set_number(output, offsetof(struct file_header, preface.ending),
				     output->failure ? PERF_ENDING_WRITE_ERROR : PERF_ENDING_PLANNED)
		       ?: set_number(output, offsetof(struct file_header, data.size_bytes),
				     end - output->data_offset);
}

bool perf_output_finish(struct perf_output *output)
{
	if (!output->failure)
		output->failure = finish_at(output, output->end);
	return !output->failure || !finish_at(output, output->latest_safe_end) ||
	       !finish_at(output, output->earlier_safe_end);
}

bool perf_output_add_names(struct perf_output *output, const struct buffer *names)
{
	const struct perf_names_trailer trailer = { names->size, STORED_NAMES_MAGIC };
	uint64_t at = output->end + output->feature_list.size;

	errno = output->failure ?: write_at(output->fd, names->data, names->size, at)
			?: write_at(output->fd, &trailer, sizeof(trailer), at + names->size);
	return !errno;
}

struct error *error_of_output(const char *path, const struct perf_output *output)
{
	return output->failure ? error_new("%s: %s", path, strerror(output->failure)) : NULL;
}

void perf_output_deinit(struct perf_output *output)
{
	buffer_deinit(&output->feature_list);
	buffer_deinit(&output->packed);
	ZSTD_freeCCtx(output->compressor);
	*output = (struct perf_output){ 0 };
}
