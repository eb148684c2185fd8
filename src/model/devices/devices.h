/* Block devices: their names, and how they are stacked, as far as their I/O has shown it. */
#pragma once

#include "model/core/model.h"
#include "model/devices/service.h"
#include "model/devices/transfers.h"

enum device_layer {
	LAYER_DISK,    /* it takes requests */
	LAYER_VIRTUAL, /* it takes requests, and other devices serve them: loop, multipath */
	LAYER_PARTITION,
	LAYER_VOLUME,	  /* it takes bios: device-mapper, md, zram */
	LAYER_UNFOLLOWED, /* it takes bios, and the trace has not shown what became of any */
};

struct block_share {
	task_id task; /* who dirtied the pages, else the submitter; TASK_UNKNOWN if not seen */
	uint32_t cpu; /* of the submitter */
	uint32_t sectors;
	task_id submitter;
	bool is_written_back; /* so `task` is the dirtier */
	struct block_origin origin;
};

struct device {
	const char *name;
	uint32_t below;
	bool has_below, has_several_below;
	bool takes_requests, takes_bios;
	bool is_followed; /* some bio of it was seen to go on or to end */
	uint32_t unfollowed_bios;
	bool is_on_files, is_mapped, is_memory; /* by its name */
	bool may_append, has_appended;
	uint64_t first_end_ns; /* of a request */

	uint32_t depth, depth_epoch; /* a loss starts a new epoch */
	uint64_t epoch_since_ns;
	uint64_t data_issued_ns;
	struct block_share flusher; /* who is to have the next flush */
	bool flusher_waits;
	struct block_hold flush_hold;
	struct service service;
};

struct device_entry {
	struct key key;
	struct device *device;
};

struct devices {
	struct model *model;
	KEYED(struct device_entry) all;
};

void devices_deinit(struct devices *devices);

/* A device never moves: nearly any step of a transfer may be the first to name another. */
static inline struct device *devices_at(struct devices *devices, uint32_t number)
{
	struct device_entry *entry = KEYED_AT(&devices->all, number, 0);

	if (UNLIKELY(!entry->device))
		entry->device = NEW(struct device);
	return entry->device;
}

void devices_set_name(struct devices *devices, uint32_t number, const char *name);
/* "sda1", or "8:1" if the trace has no name. It lasts as long as the model. */
const char *devices_name(struct devices *devices, uint32_t number);
enum device_layer devices_layer(struct devices *devices, uint32_t number);
/*
 * Whether it passes all its I/O on in a way that no event need show: through a file system, which
 * may also do so much later, or as whole requests.
 */
bool devices_hides_below(struct devices *devices, uint32_t number);
/* The name of the one device that it has passed I/O on to, or NULL. */
const char *devices_below(struct devices *devices, uint32_t number);
void devices_note_below(struct devices *devices, uint32_t upper, uint32_t lower);

static inline uint32_t device_major(uint32_t device)
{
	return device >> 20;
}

static inline uint32_t device_minor(uint32_t device)
{
	return device & 0xfffff;
}
