#include "model/boot/timeline_disks.h"

/* A request that outlasts this many rests of its device is rare, and counts from the oldest. */
#define MOST_SPANS 4096

static void add_busy_time(struct timeline *timeline, uint32_t device, uint64_t begin_ns,
			  uint64_t end_ns)
{
	begin_ns = MAX(begin_ns, timeline->begin_ns);
	if (begin_ns >= end_ns)
		return;

	struct disk_totals *disk = KEYED_AT(&timeline->disks, device, 0);
	disk->amounts[DISK_BUSY_NS] += end_ns - begin_ns;
	timeline_add_to_series(timeline, &disk->busy, begin_ns, end_ns, 1);
}

/* Requests overlap, and are heard of in the order of their ends. Only what is new is added. */
static void note_request(struct disk_feed *feed, struct timeline *timeline, uint32_t device,
			 uint64_t begin_ns, uint64_t end_ns)
{
	struct busy_spans *busy = KEYED_AT(&feed->devices, device, 0);
	uint64_t until_ns = end_ns;

	begin_ns = MIN(MAX(begin_ns, busy->settled_ns), end_ns);
	while (busy->spans.count && VEC_LAST(&busy->spans).end_ns >= begin_ns) {
		struct gap earlier = busy->spans.items[--busy->spans.count];

		add_busy_time(timeline, device, earlier.end_ns, until_ns);
		until_ns = earlier.begin_ns;
	}
	add_busy_time(timeline, device, begin_ns, until_ns);
	VEC_PUSH(&busy->spans, (struct gap){ MIN(begin_ns, until_ns), end_ns });
	if (busy->spans.count < 2 * MOST_SPANS)
		return;
	busy->settled_ns = busy->spans.items[MOST_SPANS - 1].end_ns;
	busy->spans.count = MOST_SPANS;
	memcpy(busy->spans.items, busy->spans.items + MOST_SPANS, MOST_SPANS * sizeof(struct gap));
}

void disk_feed_add(struct disk_feed *feed, struct timeline *timeline,
		   const struct block_notice *done)
{
	uint64_t end_ns = done->event->time_ns, bytes = 0;
	uint64_t begin_ns = done->is_timed ? MIN(done->issued_ns, end_ns) : end_ns;
	bool is_read = done->operation == BLOCK_READ;

	note_request(feed, timeline, done->device, begin_ns, end_ns);
	if (!is_read && done->operation != BLOCK_WRITE)
		return;
	for (size_t i = 0; i < done->share_count && !done->error; i++) {
		uint64_t share_bytes = (uint64_t)done->shares[i].sectors * SECTOR_BYTES;

		bytes += share_bytes;
		if (done->is_lowest)
			timeline_add_use(timeline, done->shares[i].task, end_ns, end_ns,
					 is_read ? AMOUNT_READ_BYTES : AMOUNT_WRITTEN_BYTES,
					 share_bytes);
	}

	struct disk_totals *disk = KEYED_AT(&timeline->disks, done->device, 0);
	disk->amounts[is_read ? DISK_READS : DISK_WRITES] += !done->is_remainder;
	disk->amounts[is_read ? DISK_READ_BYTES : DISK_WRITTEN_BYTES] += bytes;
	begin_ns = MIN(begin_ns, end_ns - (end_ns > 0));
	if (!done->is_lowest)
		return;
	*(is_read ? &timeline->read_bytes : &timeline->written_bytes) += bytes;
	if (begin_ns < end_ns)
		timeline_add_level(timeline, is_read ? GAUGE_DISK_READ : GAUGE_DISK_WRITE, begin_ns,
				   end_ns, (double)bytes * 1e9 / (double)(end_ns - begin_ns));
}

void disk_feed_end(struct disk_feed *feed, struct timeline *timeline, uint64_t end_ns)
{
	struct series *busiest = &timeline->series[GAUGE_DISK_BUSY];

	for (enum gauge gauge = GAUGE_DISK_READ; gauge <= GAUGE_DISK_BUSY; gauge++)
		timeline_add_level(timeline, gauge, timeline->begin_ns, end_ns, 0);
	VEC_FOR_EACH(disk, &timeline->disks) {
		uint32_t device = (uint32_t)disk->key.major;
		enum device_layer layer = block_device_layer(feed->block, device);

		disk->is_virtual = layer != LAYER_DISK;
		if (layer != LAYER_PARTITION)
			disk->name = timeline_keep_text(timeline,
							block_device_name(feed->block, device));
		for (size_t step = 0; !disk->is_virtual && step < disk->busy.areas.count; step++) {
			double *most = VEC_REACH(&busiest->areas, step);

			*most = MAX(*most, disk->busy.areas.items[step]);
		}
	}
}

void disk_feed_deinit(struct disk_feed *feed)
{
	VEC_FOR_EACH(busy, &feed->devices)
		VEC_FREE(&busy->spans);
	KEYED_FREE(&feed->devices);
}
