/* The part of a trace's timeline that comes from block I/O. */
#pragma once

#include "model/boot/timeline.h"
#include "model/devices/block.h"

/* When one device has had requests, as far as those that are complete tell. */
struct busy_spans {
	struct key key;
	VEC(struct gap) spans; /* apart, and in order */
	uint64_t settled_ns;   /* earlier spans are forgotten */
};

struct disk_feed {
	struct block *block;
	KEYED(struct busy_spans) devices;
};

void disk_feed_add(struct disk_feed *feed, struct timeline *timeline,
		   const struct block_notice *done);
/* Names the devices, and says that the disks' gauges were recorded up to end_ns. */
void disk_feed_end(struct disk_feed *feed, struct timeline *timeline, uint64_t end_ns);
void disk_feed_deinit(struct disk_feed *feed);
