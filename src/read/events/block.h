/* Bios, which tasks submit, and requests, which disks take. */
#pragma once

#include "read/events/parts.h"

enum block_operation {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_DISCARD,
	BLOCK_FLUSH,
	BLOCK_OTHER,
	BLOCK_OPERATION_COUNT
};

/* Devices are packed as in the kernel: major << 20 | minor. */
struct block_fields {
	uint64_t sector;
	uint64_t other_sector; /* before a remap; of the second part of a split */
	uint32_t device, old_device;
	uint32_t sectors;
	uint16_t operation;
	bool flushes; /* it asks for the device's cache to be flushed or bypassed */
	bool appends; /* to a zone, or it may: `sector` is the zone's, until it completes */
	int32_t error;
	union {
		arena_ref name; /* of a known disk */
		int32_t tid;	/* of the task that did it, if the event says; else 0 or less */
	};
};

/* clang-format off */
#define BLOCK_EVENT(name, traits) \
	"block", name, NEEDS_WHOLE_SYSTEM | (traits), \
	.prepare = prepare_block, .finish = finish_block, \
	FIELDS(NEEDED("dev", event.block.device, SLOT_32), \
	       NEEDED("sector", event.block.sector, SLOT_64), \
	       FIELD("nr_sector", event.block.sectors, SLOT_32), \
	       FIELD("old_dev", event.block.old_device, SLOT_32), \
	       FIELD("old_sector new_sector", event.block.other_sector, SLOT_64), \
	       FIELD("error errors", event.block.error, SLOT_32), \
	       FIELD("tid", event.block.tid, SLOT_32), \
	       FIELD("rwbs", scratch[1], SLOT_32), FIELD("rwbs", scratch[0], SLOT_TEXT), \
	       FIELD("tid", event.tid, SLOT_32), FIELD("comm", comm, SLOT_TEXT))

#define PRINTED_BIO PRINTED({ "%D %w %d + %d [%n]%*", "dev rwbs sector nr_sector comm", true })

#define PRINTED_REMAP \
	PRINTED({ "%D %w %d + %d <- (%D) %d%*", \
		  "dev rwbs sector nr_sector old_dev old_sector", true })

/* Linux 6.11 added the I/O priority. */
#define PRINTED_REQUEST_START \
	PRINTED({ "%D %w %d (%s) %d + %d [%n]%*", \
		  "dev rwbs bytes cmd sector nr_sector comm", true }, \
		{ "%D %w %d (%s) %d + %d %w [%n]%*", \
		  "dev rwbs bytes cmd sector nr_sector ioprio comm", true })

#define PRINTED_REQUEST_END \
	PRINTED({ "%D %w (%s) %d + %d [%d]%*", "dev rwbs cmd sector nr_sector error", true }, \
		{ "%D %w (%s) %d + %d %w [%d]%*", \
		  "dev rwbs cmd sector nr_sector ioprio error", true })

#define BLOCK_EVENTS(EVENT, ALSO) \
	EVENT(EV_BIO_QUEUE, BLOCK_EVENT("block_bio_queue", TAKES_STACK), PRINTED_BIO) \
	EVENT(EV_BIO_REMAP, BLOCK_EVENT("block_bio_remap", 0), PRINTED_REMAP, \
	      .reads = "block_bio_remap block_remap") \
	EVENT(EV_BIO_SPLIT, BLOCK_EVENT("block_split", 0), \
	      PRINTED({ "%D %w %d / %d [%n]%*", "dev rwbs sector new_sector comm", true })) \
	EVENT(EV_BIO_BACKMERGE, BLOCK_EVENT("block_bio_backmerge", 0), PRINTED_BIO) \
	EVENT(EV_BIO_FRONTMERGE, BLOCK_EVENT("block_bio_frontmerge", 0), PRINTED_BIO) \
	EVENT(EV_BIO_COMPLETE, BLOCK_EVENT("block_bio_complete", 0), \
	      PRINTED({ "%D %w %d + %d [%d]%*", "dev rwbs sector nr_sector error", true })) \
	EVENT(EV_REQUEST_INSERT, BLOCK_EVENT("block_rq_insert", 0), PRINTED_REQUEST_START) \
	EVENT(EV_REQUEST_MERGE, BLOCK_EVENT("block_rq_merge", 0), PRINTED_REQUEST_START) \
	EVENT(EV_REQUEST_REMAP, BLOCK_EVENT("block_rq_remap", 0), PRINTED_REMAP) \
	EVENT(EV_REQUEST_ISSUE, BLOCK_EVENT("block_rq_issue", 0), PRINTED_REQUEST_START) \
	EVENT(EV_REQUEST_REQUEUE, BLOCK_EVENT("block_rq_requeue", 0), PRINTED_REQUEST_END) \
	EVENT(EV_REQUEST_COMPLETE, BLOCK_EVENT("block_rq_complete", 0), PRINTED_REQUEST_END) \
	EVENT(EV_KNOWN_DISK, .lttng = "lttng_statedump_block_device", \
	      FIELDS(NEEDED("dev", event.block.device, SLOT_32), \
		     NEEDED("diskname", event.block.name, SLOT_TEXT)))
/* clang-format on */
