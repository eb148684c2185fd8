/* Bios, which tasks submit, and requests, which disks take. */
#pragma once

#include "read/events/parts.h"

#define SECTOR_BYTES 512

enum block_operation {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_DISCARD,
	BLOCK_FLUSH,
	BLOCK_OTHER,
	BLOCK_OPERATION_COUNT
};

/*
 * A request that was in its device before the first event. pid: who submitted it; number: since
 * when; flags: the device; text: its sector, sectors and enum block_operation, in hexadecimal.
 */
#define NOTE_OPEN_REQUEST 22

/* Devices are packed as in the kernel: major << 20 | minor. */
struct block_fields {
	uint64_t sector;
	union {
		uint64_t other_sector; /* before a remap; of the second part of a split */
		uint64_t cgroup;       /* in whose queue it is held: the kernel's id */
	};
	uint32_t device;
	union {
		uint32_t old_device;
		uint32_t hierarchy; /* of that cgroup */
	};
	uint32_t sectors;
	uint8_t operation;
	bool is_metadata;
	bool flushes; /* it asks for the device's cache to be flushed or bypassed */
	bool appends; /* to a zone, or it may: `sector` is the zone's, until it completes */
	union {
		int32_t error;
		uint32_t tag; /* of one that is held: the low half of its address */
	};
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

/*
 * A bio comes here when io.max holds it back, and then once for each cgroup above, from a timer.
 * block_bio_queue comes only after the last.
 */
#define HOLD_PROBE \
	.reads = "kblame_bio_held", .traits = IS_PROBE | NEEDS_WHOLE_SYSTEM, \
	.finish = finish_held_bio, \
	PROBED_AT({ "throtl_add_bio_tg", \
		    "bio={bio}:x32 dev={bio->bi_bdev->bd_disk->part0->bd_dev}:u32 " \
		    "sector={bio->bi_iter.bi_sector}:u64 bytes={bio->bi_iter.bi_size}:u32 " \
		    "op={bio->bi_opf}:x32 cgroup={tg->pd.blkg->blkcg->css.cgroup->kn->id}:u64 " \
		    "root={tg->pd.blkg->blkcg->css.cgroup->root->hierarchy_id}:u32" }), \
	FIELDS(NEEDED("bio", event.block.tag, SLOT_32), NEEDED("dev", event.block.device, SLOT_32), \
	       NEEDED("sector", event.block.sector, SLOT_64), \
	       NEEDED("bytes", event.block.sectors, SLOT_32), NEEDED("op", scratch[1], SLOT_32), \
	       NEEDED("cgroup", event.block.cgroup, SLOT_64), \
	       NEEDED("root", event.block.hierarchy, SLOT_32))

#define BLOCK_EVENTS(EVENT, ALSO) \
	EVENT(EV_BIO_HELD, HOLD_PROBE) \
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
	EVENT(EV_KNOWN_REQUEST, .note = NOTE_OPEN_REQUEST) \
	EVENT(EV_KNOWN_DISK, .lttng = "lttng_statedump_block_device", \
	      FIELDS(NEEDED("dev", event.block.device, SLOT_32), \
		     NEEDED("diskname", event.block.name, SLOT_TEXT)))
/* clang-format on */
