#include "read/dat/pages.h"

#include "base/bytes.h"

#define TIME_BYTES 8
#define LENGTH_MASK ((UINT32_C(1) << 27) - 1)
#define EVENTS_WERE_LOST (UINT32_C(1) << 31)
#define LOST_COUNT_IS_STORED (UINT32_C(1) << 30)
#define DELTA_BITS 27
#define ABSOLUTE_TIME_BITS 59
#define LEAST_RECORD_BYTES 8
#define SEARCH_BYTES (4 * KIB)
#define MOST_REREADS 16
/* Real clocks step back a little. None leaps by 52 days between two events of one CPU. */
#define CLOCK_SLACK_TICKS 1000000
#define LONGEST_SILENCE_TICKS (UINT64_C(1) << 52)

enum entry_type {
	ENTRY_LONG = 0, /* 1 to 28 are a record's size in words */
	ENTRY_PADDING = 29,
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
};

void dat_pages_init(struct dat_pages *pages, const struct dat_file *file,
		    const struct dat_stream *stream, size_t read_bytes)
{
	const struct dat_instance *instance = &file->instances.items[stream->instance];
	/* Blocks follow their count, which trace-cmd leaves out of the size. */
	uint64_t offset = stream->offset + (instance->is_compressed ? 4 : 0);

	*pages = (struct dat_pages){ .file = file,
				     .instance = instance,
				     .offset = offset,
				     .end = offset + stream->size_bytes,
				     .read_bytes =
					     (size_t)align_up(read_bytes, instance->page_bytes) };
}

void dat_pages_deinit(struct dat_pages *pages)
{
	buffer_deinit(&pages->packed);
	buffer_deinit(&pages->block);
	free(pages->records);
}

static struct error *read_bytes(const struct dat_pages *pages, uint64_t offset, uint64_t size_bytes,
				struct buffer *into)
{
	into->size = 0;
	if (offset < pages->file->input.size_bytes)
		TRY(file_read_into(&pages->file->input, offset,
				   MIN(size_bytes, pages->end - offset), into));
	memset(buffer_reserve(into, LOAD_SLACK_BYTES), 0, LOAD_SLACK_BYTES);
	return NULL;
}

static void stop_at_cut(struct dat_pages *pages)
{
	pages->is_cut = true;
	pages->offset = pages->end;
}

static struct error *read_plain_block(struct dat_pages *pages)
{
	size_t wanted = (size_t)MIN(pages->read_bytes, pages->end - pages->offset);

	TRY(read_bytes(pages, pages->offset, wanted + TIME_BYTES, &pages->block));
	pages->block_end = MIN(pages->block.size, wanted);
	pages->offset += wanted;
	if (pages->block_end < wanted)
		stop_at_cut(pages);
	return NULL;
}

/* `header` has DAT_BLOCK_HEADER_BYTES and four more. */
static bool starts_block(const struct dat_pages *pages, const uint8_t *header, uint64_t offset)
{
	uint32_t packed_bytes = load_u32(header, pages->file->swap);
	uint32_t plain_bytes = load_u32(header + 4, pages->file->swap);

	/* Every stream holds a block in memory, so small blocks count too when streams are many. */
	uint64_t share_bytes = pages->file->input.size_bytes / pages->file->streams.count;

	return plain_bytes <= MAX(packed_bytes, share_bytes) * DAT_MOST_EXPANSION && plain_bytes &&
	       !(plain_bytes & (pages->instance->page_bytes - 1)) &&
	       offset + DAT_BLOCK_HEADER_BYTES + packed_bytes <= pages->end &&
	       dat_sizes_are_plausible(packed_bytes, plain_bytes) &&
	       dat_starts_packed_data(pages->file->compression, header + DAT_BLOCK_HEADER_BYTES);
}

/* The block's size may be what is damaged, so look for the next one instead of trusting it. */
static struct error *find_next_block(struct dat_pages *pages)
{
	const size_t header_bytes = DAT_BLOCK_HEADER_BYTES + 4;

	/* False headers can overlap, and each would have the rest of the stream read again. */
	if (pages->wasted_bytes / MOST_REREADS > MIN(pages->end, pages->file->input.size_bytes))
		pages->offset = pages->end - 1;
	for (pages->offset++; pages->offset < pages->end;) {
		TRY(read_bytes(pages, pages->offset, SEARCH_BYTES, &pages->packed));
		if (pages->packed.size < header_bytes)
			break;
		for (size_t at = 0; at + header_bytes <= pages->packed.size; at++, pages->offset++)
			if (starts_block(pages, (uint8_t *)pages->packed.data + at, pages->offset))
				return NULL;
	}
	pages->offset = pages->end;
	return NULL;
}

static struct error *read_packed_block(struct dat_pages *pages, const char **ret_fault)
{
	const struct dat_file *file = pages->file;
	struct buffer *packed = &pages->packed;

	if (pages->end - pages->offset < DAT_BLOCK_HEADER_BYTES) {
		pages->offset = pages->end;
		return NULL;
	}
	TRY(read_bytes(pages, pages->offset, DAT_BLOCK_HEADER_BYTES + 4, packed));
	if (packed->size < DAT_BLOCK_HEADER_BYTES + 4 && pages->end > file->input.size_bytes) {
		stop_at_cut(pages);
		return NULL;
	}
	if (starts_block(pages, (uint8_t *)packed->data, pages->offset)) {
		uint32_t packed_bytes = load_u32(packed->data, file->swap);
		uint32_t plain_bytes = load_u32(packed->data + 4, file->swap);

		TRY(read_bytes(pages, pages->offset + DAT_BLOCK_HEADER_BYTES, packed_bytes,
			       packed));
		if (packed->size < packed_bytes) {
			stop_at_cut(pages);
			return NULL;
		}
		if (dat_unpack(file->compression, packed->data, packed_bytes, plain_bytes,
			       &pages->block)) {
			pages->block_end = plain_bytes;
			pages->offset += DAT_BLOCK_HEADER_BYTES + (uint64_t)packed_bytes;
			return NULL;
		}
		pages->wasted_bytes += packed_bytes;
	}
	*ret_fault = "a compressed block cannot be unpacked";
	return find_next_block(pages);
}

/* Lists the records of `data`, with their times in ticks. False if it ends inside an entry. */
ALWAYS_INLINE bool list_records(const uint8_t *data, size_t size_bytes, bool big_endian,
				uint64_t *ticks, struct dat_record **next)
{
	const bool swap = big_endian != HOST_IS_BIG_ENDIAN;
	struct dat_record *record = *next;
	uint64_t now = *ticks, at = 0;

	while (at + 4 <= size_bytes) {
		uint32_t word = load_u32(data + at, swap), second = load_u32(data + at + 4, swap);
		uint32_t type = big_endian ? word >> DELTA_BITS : word & 31;
		uint64_t delta = big_endian ? word & LENGTH_MASK : word >> 5;
		uint64_t start = at + 4, record_bytes = (uint64_t)type * 4;

		if (UNLIKELY(type >= ENTRY_TIME_EXTEND)) {
			delta += (uint64_t)second << DELTA_BITS;
			now = delta + (type == ENTRY_TIME_EXTEND
					       ? now
					       : now & ~low_bits_mask(ABSOLUTE_TIME_BITS));
			at += 8;
			continue;
		}
		now += delta;
		if (UNLIKELY(type == ENTRY_PADDING)) {
			at = delta ? MIN(start + second, size_bytes) : size_bytes;
			continue;
		}
		if (UNLIKELY(type == ENTRY_LONG)) {
			start += 4;
			record_bytes = second - 4;
		}
		at = start + align_up(record_bytes, 4);
		if (UNLIKELY(at > size_bytes || record_bytes < LEAST_RECORD_BYTES)) {
			at = UINT64_MAX;
			break;
		}
		*record++ = (struct dat_record){ data + start, (uint32_t)record_bytes,
						 load_u16(data + start, swap), now };
	}
	*next = record;
	*ticks = now;
	return at == size_bytes;
}

/* A page is to blame for disorder if its neighbours agree with each other. */
static bool times_are_plausible(const struct dat_pages *pages, uint64_t first, uint64_t last)
{
	uint64_t before = pages->ticks;
	bool knows_after = pages->at + TIME_BYTES <= pages->block.size;
	uint64_t after =
		knows_after ? load_u64(pages->block.data + pages->at, pages->file->swap) : 0;

	if (MAX(first, last) - MIN(first, last) > LONGEST_SILENCE_TICKS)
		return false;

	bool next_follows_on = after >= last && after - last <= LONGEST_SILENCE_TICKS;
	if (add_saturating(first, CLOCK_SLACK_TICKS) < before)
		return next_follows_on && after < before;
	if (before && first - MIN(before, first) > LONGEST_SILENCE_TICKS)
		return next_follows_on;
	return !after || after < before || add_saturating(after, CLOCK_SLACK_TICKS) >= last;
}

static void convert_times(const struct dat_file *file, struct dat_record *record,
			  const struct dat_record *end)
{
	for (; record < end; record++) {
		uint64_t time = ticks_to_ns(file->ticks, record->time_ns) + file->offset_ns;

		record->time_ns = (int64_t)time < 0 ? 0 : time;
	}
}

static uint64_t load_long(const struct dat_file *file, const uint8_t *at)
{
	return file->formats.long_bytes == 4 ? load_u32(at, file->swap) : load_u64(at, file->swap);
}

/* Gives what is wrong with the page, or NULL. Less than a page is there only before a cut. */
static const char *parse_page(struct dat_pages *pages, const uint8_t *bytes, size_t size_bytes,
			      struct dat_page *page)
{
	const struct dat_file *file = pages->file;
	size_t header_bytes = TIME_BYTES + file->formats.long_bytes;
	bool is_partial = size_bytes < pages->instance->page_bytes;

	if (size_bytes < header_bytes)
		return pages->is_cut ? NULL : "a page is incomplete";

	uint64_t first = load_u64(bytes, file->swap), last = first;
	uint32_t commit = (uint32_t)load_long(file, bytes + TIME_BYTES);
	size_t data_bytes = commit & LENGTH_MASK, room_bytes = size_bytes - header_bytes;
	const uint8_t *data = bytes + header_bytes;

	if (!first && !commit)
		return "a page is blank";
	if (data_bytes > room_bytes && !(is_partial && pages->is_cut))
		return "a page claims more data than it can hold";
	if (!pages->records)
		pages->records = memory_resize(NULL, pages->instance->page_bytes / 12 + 1,
					       sizeof(*pages->records));

	struct dat_record *end = pages->records;
	size_t present_bytes = MIN(data_bytes, room_bytes);
	bool is_whole = file->formats.big_endian
				? list_records(data, present_bytes, true, &last, &end)
				: list_records(data, present_bytes, false, &last, &end);
	if (!is_whole && present_bytes == data_bytes)
		return "a record does not fit in its page";
	if (end > pages->records) {
		if (!times_are_plausible(pages, pages->records->time_ns, end[-1].time_ns))
			return "a page's times are out of order";
		pages->ticks = end[-1].time_ns;
	}
	if (file->ticks.multiplier || file->offset_ns || (int64_t)pages->ticks < 0)
		convert_times(file, pages->records, end);

	page->begin = pages->records;
	page->end = end;
	page->follows_loss = commit & EVENTS_WERE_LOST;
	if (page->follows_loss && commit & LOST_COUNT_IS_STORED &&
	    data_bytes + file->formats.long_bytes <= room_bytes)
		page->lost_events = load_long(file, data + data_bytes);
	return NULL;
}

struct error *dat_pages_next(struct dat_pages *pages, struct dat_page *ret)
{
	const struct dat_instance *instance = pages->instance;

	*ret = (struct dat_page){ .state = DAT_PAGE_DAMAGED };
	while (pages->at >= pages->block_end) {
		if (pages->offset >= pages->end) {
			ret->state = pages->is_cut ? DAT_PAGE_CUT : DAT_PAGE_NONE;
			return NULL;
		}
		pages->at = pages->block_end = 0;
		ret->offset = pages->block_offset = pages->offset;
		TRY(instance->is_compressed ? read_packed_block(pages, &ret->fault)
					    : read_plain_block(pages));
		if (ret->fault)
			return NULL;
	}

	const uint8_t *bytes = (const uint8_t *)pages->block.data + pages->at;
	size_t size_bytes = MIN(pages->block_end - pages->at, instance->page_bytes);

	ret->offset = pages->block_offset + (instance->is_compressed ? 0 : pages->at);
	pages->at += instance->page_bytes;
	ret->fault = parse_page(pages, bytes, size_bytes, ret);
	ret->state = ret->fault ? DAT_PAGE_DAMAGED : DAT_PAGE_GOOD;
	return NULL;
}
