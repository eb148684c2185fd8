#include "record/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "record/sideband.h"

#define LOST_COUNT_AT 16
#define LARGEST_RECORD_BYTES (64 * KIB)
#define WRITE_BYTES (256 * KIB)

int ring_map(struct ring *ring, uint64_t size_bytes, bool overwrites)
{
	size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	/* The kernel overwrites only where the reader cannot say how far it has read. */
	void *memory =
		mmap(NULL, page_bytes + (size_t)size_bytes,
		     overwrites ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (memory == MAP_FAILED)
		return errno;
	ring->control = memory;
	ring->data = (const uint8_t *)memory + page_bytes;
	ring->size_bytes = size_bytes;
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control,
		       (size_t)(ring->data - (const uint8_t *)ring->control + ring->size_bytes));
	ring->control = NULL;
}

static uint64_t head_of(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* Records are aligned to eight bytes, so no eight aligned bytes wrap around. */
static const void *ring_at(const struct ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->size_bytes - 1));
}

static size_t bytes_before_wrap(const struct ring *ring, uint64_t position, uint64_t size_bytes)
{
	return (size_t)MIN(size_bytes, ring->size_bytes - (position & (ring->size_bytes - 1)));
}

static uint64_t word_at(const struct ring *ring, uint64_t position)
{
	return load_u64(ring_at(ring, position), false);
}

/* A brief sample starts with its time, where a whole one has its event's id. */
static uint64_t time_of_sample(const struct ring *ring, uint64_t at)
{
	uint64_t first = word_at(ring, at += sizeof(struct perf_event_header));

	return brevity_is_time(&ring->brevity, first)
		       ? first
		       : word_at(ring, at + offsetof(struct sample_head, time_ns) +
					       (ring->samples_have_ip ? 8 : 0));
}

/*
 * Steps over about WRITE_BYTES of records, counting the losses that they tell, but not over one
 * from edge_ns on. A loss is told after its gap, and so belongs with what came before.
 */
static uint64_t scan_records(struct ring *ring, uint64_t tail, uint64_t head, uint64_t edge_ns)
{
	struct ring_load load = ring->load;
	uint64_t at = tail;

	while (at != head && at - tail < WRITE_BYTES) {
		const struct perf_event_header *header = ring_at(ring, at);

		if (LIKELY(header->type == PERF_RECORD_SAMPLE)) {
			uint64_t time_ns = time_of_sample(ring, at);

			if (time_ns >= edge_ns)
				break;
			ring_load_add(&load, time_ns);
		} else if (header->type == PERF_RECORD_LOST) {
			ring->lost_events += word_at(ring, at + LOST_COUNT_AT);
		} else if (word_at(ring, at + header->size - sizeof(struct record_trailer) +
						 offsetof(struct record_trailer, time_ns)) >=
			   edge_ns) {
			break;
		}
		at += header->size;
	}
	ring->load = load;
	return at;
}

static void copy_out(const struct ring *ring, uint64_t position, uint64_t size_bytes,
		     struct buffer *into)
{
	size_t first_bytes = bytes_before_wrap(ring, position, size_bytes);

	buffer_add(into, ring_at(ring, position), first_bytes);
	buffer_add(into, ring->data, (size_t)size_bytes - first_bytes);
}

/* Appends the records as a file has them. */
static void take_records(struct ring *ring, uint64_t from, uint64_t until, uint64_t head,
			 struct buffer *into)
{
	CLEANUP(buffer_deinit) struct buffer joined = { 0 };
	size_t size_bytes = (size_t)(until - from), start = into->size;
	const void *records = ring_at(ring, from);

	if (bytes_before_wrap(ring, from, size_bytes) < size_bytes) {
		copy_out(ring, from, size_bytes, &joined);
		records = joined.data;
	}
	if (ring->brevity.events.count)
		brevity_complete(
			&ring->brevity, records, size_bytes,
			&(struct unread){ ring->data, ring->size_bytes, from, head, ring->cpu },
			into);
	else
		buffer_add(into, records, size_bytes);
	if (ring->aliases.list.count)
		aliases_apply(&ring->aliases,
			      &(struct buffer){ into->data + start, into->size - start });
}

static void write_records(struct ring *ring, uint64_t from, uint64_t until, uint64_t head,
			  struct buffer *scratch, struct perf_output *output)
{
	size_t size_bytes = (size_t)(until - from);

	if (!ring->brevity.events.count && !ring->aliases.list.count &&
	    bytes_before_wrap(ring, from, size_bytes) == size_bytes) {
		perf_output_add(output, ring_at(ring, from), size_bytes);
		return;
	}
	scratch->size = 0;
	take_records(ring, from, until, head, scratch);
	perf_output_add(output, scratch->data, scratch->size);
}

bool ring_drain(struct ring *ring, struct buffer *scratch, struct perf_output *output)
{
	uint64_t head = head_of(ring), tail = ring->control->data_tail;

	if (head == tail)
		return false;
	/* Room goes back piece by piece, so a slow write does not hold all of it. */
	while (tail != head) {
		uint64_t until = scan_records(ring, tail, head, UINT64_MAX);

		write_records(ring, tail, until, head, scratch, output);
		tail = until;
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return true;
}

bool ring_drain_before(struct ring *ring, uint64_t edge_ns, struct buffer *into)
{
	uint64_t head = head_of(ring), tail = ring->control->data_tail;

	for (uint64_t until; (until = scan_records(ring, tail, head, edge_ns)) != tail;
	     tail = until) {
		take_records(ring, tail, until, head, into);
		/* Until the room is given back, more may come, and be dropped. */
		ring->was_full |= ring->size_bytes - (head_of(ring) - tail) < LARGEST_RECORD_BYTES;
		__atomic_store_n(&ring->control->data_tail, until, __ATOMIC_RELEASE);
	}
	return tail == head;
}

bool ring_peek(const struct ring *ring, void *into, size_t size_bytes)
{
	uint64_t tail = ring->control->data_tail;

	if (head_of(ring) == tail)
		return false;
	for (size_t at = 0; at < size_bytes; at += 8)
		memcpy((char *)into + at, ring_at(ring, tail + at), 8);
	return true;
}

const struct perf_event_header *ring_oldest(const struct ring *ring, struct buffer *scratch)
{
	uint64_t tail = ring->control->data_tail;
	const struct perf_event_header *header = ring_at(ring, tail);

	if (head_of(ring) == tail)
		return NULL;
	if (bytes_before_wrap(ring, tail, header->size) == header->size)
		return header;
	scratch->size = 0;
	copy_out(ring, tail, header->size, scratch);
	return (const void *)scratch->data;
}

uint64_t ring_count_loss(struct ring *ring, const struct perf_event_header *record)
{
	uint64_t count = load_u64((const char *)record + LOST_COUNT_AT, false);

	ring->lost_events += count;
	return count;
}

void ring_skip(struct ring *ring)
{
	uint64_t tail = ring->control->data_tail;
	const struct perf_event_header *header = ring_at(ring, tail);

	__atomic_store_n(&ring->control->data_tail, tail + header->size, __ATOMIC_RELEASE);
}

void ring_pause(const struct ring *ring, bool paused)
{
	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, paused);
}

static struct perf_event_header header_at(const struct ring_copy *copy, size_t start)
{
	struct perf_event_header header;

	memcpy(&header, copy->bytes.data + start, sizeof(header));
	return header;
}

static uint64_t time_of_record(const struct ring_copy *copy, size_t start)
{
	struct perf_event_header header = header_at(copy, start);
	const char *record = copy->bytes.data + start;

	if (header.type != PERF_RECORD_SAMPLE)
		return load_u64(record + header.size - sizeof(struct record_trailer) +
					offsetof(struct record_trailer, time_ns),
				false);
	return load_u64(record + sizeof(header) + offsetof(struct sample_head, time_ns) +
				(copy->samples_have_ip ? 8 : 0),
			false);
}

void ring_copy_paused(const struct ring *ring, struct ring_copy *ret)
{
	/* The head starts at 0 and falls. */
	uint64_t head = head_of(ring), size_bytes = MIN(-head, ring->size_bytes);

	*ret = (struct ring_copy){ .samples_have_ip = ring->samples_have_ip };
	copy_out(ring, head, size_bytes, &ret->bytes);

	/* An event that was under way at the pause may have spoilt the oldest bytes. */
	size_bytes =
		MIN(size_bytes, ring->size_bytes - MIN(head - head_of(ring), ring->size_bytes));
	size_t at = 0;
	while (at + sizeof(struct perf_event_header) <= size_bytes) {
		size_t record_bytes = header_at(ret, at).size;

		if (record_bytes < sizeof(struct record_trailer) || at + record_bytes > size_bytes)
			break;
		VEC_PUSH(&ret->starts, (uint32_t)at);
		at += record_bytes;
	}
	if (at != -head && ret->starts.count)
		ret->overwritten_before_ns = time_of_record(ret, VEC_LAST(&ret->starts));
}

void ring_copy_write(const struct ring_copy *copy, const struct aliases *aliases,
		     struct perf_output *output)
{
	CLEANUP(buffer_deinit) struct buffer forwards = { 0 };

	for (size_t i = copy->starts.count; i > 0; i--) {
		size_t start = copy->starts.items[i - 1];
		size_t end = start + header_at(copy, start).size;

		/* A loss is stored in one piece with the record after it, so those two are in
		 * order. */
		if (i > 1 && header_at(copy, copy->starts.items[i - 2]).type == PERF_RECORD_LOST)
			start = copy->starts.items[--i - 1];
		buffer_add(&forwards, copy->bytes.data + start, end - start);
	}
	aliases_apply(aliases, &forwards);
	perf_output_add(output, forwards.data, forwards.size);
}

void ring_copy_deinit(struct ring_copy *copy)
{
	buffer_deinit(&copy->bytes);
	VEC_FREE(&copy->starts);
}
