#include "read/perf/file.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/bytes.h"

#define HEADER_BYTES 104
#define SECTION_BYTES 16
#define LEAST_ATTRIBUTE_BYTES 48
#define FEATURE_HOSTNAME_BIT 3
#define FREQUENCY_FLAG 10
#define SAMPLE_ID_ALL_FLAG 18

struct section {
	uint64_t offset, size_bytes;
};

static struct section read_section(struct cursor *in)
{
	uint64_t offset = cursor_u64(in);

	return (struct section){ offset, cursor_u64(in) };
}

static struct error *load_section(const struct file *file, struct section section, bool swap,
				  const char *what, struct buffer *storage, struct cursor *ret)
{
	storage->size = 0;
	TRY(file_read_into(file, section.offset, section.size_bytes, storage));
	*ret = cursor_over(storage->data, storage->size, section.offset, swap);
	if (storage->size < section.size_bytes)
		return error_new("the file ends at byte %" PRIu64 ", before the end of %s",
				 file->size_bytes, what);
	return NULL;
}

/* Gives the part's place if the samples have it, and moves *at past it. */
static uint32_t place(uint64_t sample_type, uint64_t part, uint32_t *at)
{
	if (!(sample_type & part))
		return PERF_ABSENT;
	*at += 8;
	return *at - 8;
}

static void lay_out_samples(struct perf_attribute *attribute)
{
	uint64_t type = attribute->sample_type;
	uint32_t at = 0, identifier_at = place(type, PERF_SAMPLE_IDENTIFIER, &at);

	place(type, PERF_SAMPLE_IP, &at);
	attribute->tid_at = place(type, PERF_SAMPLE_TID, &at);
	attribute->time_at = place(type, PERF_SAMPLE_TIME, &at);
	place(type, PERF_SAMPLE_ADDR, &at);
	attribute->id_at = place(type, PERF_SAMPLE_ID, &at);
	attribute->id_at = MIN(attribute->id_at, identifier_at);
	place(type, PERF_SAMPLE_STREAM_ID, &at);
	attribute->cpu_at = place(type, PERF_SAMPLE_CPU, &at);
	place(type, PERF_SAMPLE_PERIOD, &at);
	attribute->fixed_bytes = at;

	type = attribute->has_id_trailer ? type : 0;
	at = 8;
	identifier_at = place(type, PERF_SAMPLE_IDENTIFIER, &at);
	attribute->trailer_cpu_at = place(type, PERF_SAMPLE_CPU, &at);
	place(type, PERF_SAMPLE_STREAM_ID, &at);
	attribute->trailer_id_at = place(type, PERF_SAMPLE_ID, &at);
	attribute->trailer_id_at = MIN(attribute->trailer_id_at, identifier_at);
	attribute->trailer_time_at = place(type, PERF_SAMPLE_TIME, &at);
	place(type, PERF_SAMPLE_TID, &at);
	attribute->trailer_bytes = at - 8;
}

/* The flags are C bit fields, which a big-endian compiler fills from each byte's top. */
static bool has_flag(const uint8_t *flags, unsigned flag, bool swap)
{
	bool big_endian = swap != HOST_IS_BIG_ENDIAN;

	return flags[flag / 8] >> (big_endian ? 7 - flag % 8 : flag % 8) & 1;
}

struct error *perf_file_add_attribute(struct perf_file *perf, struct cursor in, struct cursor ids)
{
	struct perf_attribute attribute = { .type = cursor_u32(&in) };

	cursor_u32(&in); /* its size */
	attribute.config = cursor_u64(&in);
	uint64_t period = cursor_u64(&in);
	attribute.sample_type = cursor_u64(&in);
	attribute.read_format = cursor_u64(&in);
	const uint8_t *flags = cursor_bytes(&in, 8);
	if (!flags)
		return cursor_check(&in, "an event's attributes");

	attribute.is_sampled = period > 1 || has_flag(flags, FREQUENCY_FLAG, in.swap);
	attribute.has_id_trailer = has_flag(flags, SAMPLE_ID_ALL_FLAG, in.swap);
	lay_out_samples(&attribute);
	while (ids.left_bytes >= 8)
		map_set(&perf->attributes_by_id, cursor_u64(&ids), 0,
			(uint32_t)perf->attributes.count);
	VEC_PUSH(&perf->attributes, attribute);
	return NULL;
}

static struct error *load_attributes(const struct file *file, struct section section,
				     uint64_t entry_bytes, struct perf_file *perf)
{
	CLEANUP(buffer_deinit) struct buffer entries = { 0 };
	CLEANUP(buffer_deinit) struct buffer id_storage = { 0 };
	struct cursor in, ids;
	uint64_t id_bytes = 0;

	if (entry_bytes < LEAST_ATTRIBUTE_BYTES + SECTION_BYTES || section.size_bytes < entry_bytes)
		return error_new("byte 16: the header describes no events");
	TRY(load_section(file, section, perf->swap, "the events' attributes", &entries, &in));
	while (in.left_bytes >= entry_bytes) {
		struct cursor attribute = cursor_take(&in, entry_bytes - SECTION_BYTES);

		TRY(load_section(file, read_section(&in), perf->swap, "an event's ids", &id_storage,
				 &ids));
		id_bytes += ids.left_bytes;
		if (id_bytes > file->size_bytes)
			return error_new("byte %" PRIu64 ": the events' lists of ids overlap",
					 in.file_offset);
		TRY(perf_file_add_attribute(perf, attribute, ids));
	}
	return NULL;
}

/* The map is an array of the recorder's longs. Every recorder stores the host's name. */
static uint64_t first_features(const uint8_t *map, bool swap)
{
	uint64_t as_64 = load_u64(map, swap);
	uint64_t as_32 = load_u32(map, swap) | (uint64_t)load_u32(map + 4, swap) << 32;

	return !(as_64 >> FEATURE_HOSTNAME_BIT & 1) && as_32 >> FEATURE_HOSTNAME_BIT & 1 ? as_32
											 : as_64;
}

static struct error *load_features(const struct file *file, uint64_t features,
				   struct perf_file *perf, struct trace_info *info)
{
	CLEANUP(buffer_deinit) struct buffer table_storage = { 0 };
	CLEANUP(buffer_deinit) struct buffer body_storage = { 0 };
	struct section table = { perf->data_end,
				 (uint64_t)__builtin_popcountll(features) * SECTION_BYTES };
	struct cursor sections, body;

	TRY(load_section(file, table, perf->swap, "the list of features", &table_storage,
			 &sections));
	for (unsigned feature = 0; feature < 64; feature++) {
		if (!(features >> feature & 1))
			continue;
		TRY(load_section(file, read_section(&sections), perf->swap, "a feature",
				 &body_storage, &body));
		TRY(perf_file_add_feature(perf, feature, body, info));
	}
	return NULL;
}

static struct error *load(const struct file *file, struct perf_file *perf, struct trace_info *info)
{
	CLEANUP(buffer_deinit) struct buffer storage = { 0 };
	struct cursor in;

	TRY(load_section(file, (struct section){ 0, HEADER_BYTES }, false, "the header", &storage,
			 &in));
	in.swap = perf->swap = (*cursor_bytes(&in, 8) == '2') != HOST_IS_BIG_ENDIAN;
	if (cursor_u64(&in) == 16)
		return error_new("perf.data in pipe form is not supported");

	uint64_t entry_bytes = cursor_u64(&in);
	struct section attributes = read_section(&in), data = read_section(&in);
	read_section(&in); /* unused since 2013 */
	TRY(load_attributes(file, attributes, entry_bytes, perf));

	perf->data_offset = data.offset;
	perf->data_end = add_saturating(data.offset, data.size_bytes);
	if (!data.size_bytes || perf->data_end > file->size_bytes)
		return error_new("the file is cut short, and its event formats were at its end");

	struct error *error = load_features(file, first_features(in.at, in.swap), perf, info);
	if (error && perf->formats.list.count) {
		warn_of_damage(&info->warnings, "cut_trace", "%s: %s; all events are there",
			       file->path, error->message);
		error_free(TAKE(error));
	}
	return error;
}

struct error *perf_file_load(const char *path, struct perf_file *into, struct trace_info *info)
{
	CLEANUP(file_deinit) struct file file = { 0 };

	TRY(file_open(path, &file));
	into->path = memory_copy_text(path);
	info->size_bytes += file.size_bytes;
	return error_wrap(load(&file, into, info), "%s", path);
}

void perf_file_deinit(struct perf_file *perf)
{
	free(perf->path);
	VEC_FREE(&perf->attributes);
	map_deinit(&perf->attributes_by_id);
	tracepoint_formats_deinit(&perf->formats);
}
